//! Which parts of the text are the test's own typing, and whether a match is evidence in spite of them.

use std::ops::Range;

use super::finder::Finder;

/// Parts of the text, in order and apart.
#[derive(Default)]
pub(super) struct Ranges(Vec<Range<u64>>);

impl Ranges {
    pub(super) fn add(&mut self, mut new: Range<u64>) {
        let first = self.0.partition_point(|it| it.end < new.start);
        let last = self.0.partition_point(|it| it.start <= new.end);
        if first < last {
            new = new.start.min(self.0[first].start)..new.end.max(self.0[last - 1].end);
            self.0.drain(first..last);
        }
        self.0.insert(first, new);
    }

    pub(super) fn cut_before(&mut self, offset: u64) {
        self.0.retain(|it| it.end > offset);
    }

    /// The ranges that overlap this part.
    pub(super) fn touching(&self, part: &Range<u64>) -> &[Range<u64>] {
        let rest = &self.0[self.0.partition_point(|it| it.end <= part.start)..];
        &rest[..rest.partition_point(|it| it.start < part.end)]
    }

    pub(super) fn copy(&self, part: &Range<u64>) -> Self {
        Self(self.touching(part).to_vec())
    }

    pub(super) fn covers(&self, part: &Range<u64>) -> bool {
        matches!(self.touching(part), [it] if it.start <= part.start && part.end <= it.end)
    }
}

/// What a match is worth, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    /// It lies wholly in the typed characters and their line end.
    Echo,
    /// The pattern is satisfied by text that an editor and an answer could both have printed.
    Doubt,
    /// It spells some of a typed line, on a row that the child is still drawing.
    Undecided,
    Evidence,
}

/// What is known of the typing in a part of the text. It is a copy, so that a search needs no lock.
#[derive(Default)]
pub(crate) struct Typed {
    pub(super) echo: Ranges,
    pub(super) doubts: Ranges,
    pub(super) awaited: Vec<Awaited>,
}

/// A line, without its blanks, that may be drawn in the text which is not judged yet.
pub(super) struct Awaited {
    pub(super) line: String,
    pub(super) from: u64,
    /// It was typed ahead, so it may be drawn after other words, and a match may take those in too.
    pub(super) is_ahead: bool,
}

impl Typed {
    pub(crate) fn is_empty(&self) -> bool {
        self.echo.0.is_empty() && self.doubts.0.is_empty() && self.awaited.is_empty()
    }

    /// The weight of the best match in `text` from the index `from` on. That index is at `offset` in the output.
    pub(crate) fn best(
        &self,
        finder: &Finder,
        text: &str,
        from: usize,
        offset: u64,
    ) -> Option<Weight> {
        let mut best = None;
        for (_, found) in finder.matches(text, from) {
            let start = offset + (found.start - from) as u64;
            best = best.max(Some(self.weigh(finder, &text[found], start)));
            if best == Some(Weight::Evidence) {
                break;
            }
        }
        best
    }

    /// `matched` is the text of a match, which begins at this offset.
    pub(crate) fn weigh(&self, finder: &Finder, matched: &str, start: u64) -> Weight {
        let place = start..start + matched.len() as u64;
        let satisfies = |doubt: &Range<u64>| {
            let from = doubt.start.saturating_sub(start) as usize;
            let until = (doubt.end.min(place.end) - start) as usize;
            let part = &matched[from..until + usize::from(matched[until..].starts_with('\n'))];
            part == matched || finder.find(part, 0).is_some()
        };
        let may_spell = |awaited: &Awaited| {
            let spelled: String = matched.split_whitespace().collect();
            awaited.line.contains(&spelled) || (awaited.is_ahead && spelled.contains(&awaited.line))
        };
        let mut undecided = self.awaited.iter().filter(|it| it.from < place.end);
        let mut doubts = self.doubts.touching(&place).iter();
        if matched.is_empty() {
            Weight::Evidence
        } else if self.echo.covers(&place) {
            Weight::Echo
        } else if doubts.any(|it| !self.echo.covers(it) && satisfies(it)) {
            Weight::Doubt
        } else if undecided.any(may_spell) {
            Weight::Undecided
        } else {
            Weight::Evidence
        }
    }
}
