//! A tape as one reader sees it: without the echo of the line that it entered.

use std::ops::Range;

use super::tape::Tape;

/// The parts of the text that a reader leaves out.
#[derive(Debug)]
pub(crate) struct Gaps {
    /// Where Enter was pressed. The reader takes this for the start of a line.
    origin: u64,
    /// In order, and apart.
    gaps: Vec<Gap>,
    /// What follows this may yet turn out to be echo, so the reader does not see it yet.
    decided: u64,
    /// Goes up when a gap changes, which shifts the offsets after it.
    revision: u64,
}

#[derive(Debug)]
struct Gap {
    range: Range<u64>,
    /// Where it falls in the visible text.
    visible_at: u64,
}

impl Gaps {
    const NONE: &Self = &Self {
        origin: u64::MAX,
        gaps: Vec::new(),
        decided: u64::MAX,
        revision: 0,
    };

    pub(super) fn new(origin: u64) -> Self {
        Self {
            origin,
            gaps: Vec::new(),
            decided: origin,
            revision: 0,
        }
    }

    pub(super) fn decided(&self) -> u64 {
        self.decided
    }

    /// Lets the reader see what has not been left out before this offset.
    pub(super) fn decide_until(&mut self, offset: u64) {
        self.decided = self.decided.max(offset);
    }

    /// Leaves out as much of the range as is undecided.
    pub(super) fn add(&mut self, range: Range<u64>) {
        self.push(range.start.max(self.decided)..range.end);
        self.decide_until(range.end);
    }

    fn push(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            let visible_at = self.to_visible(range.start);
            self.gaps.push(Gap { range, visible_at });
        }
    }

    /// Puts `parts` of the gap that ends at `end` in its place.
    pub(super) fn narrow(&mut self, end: u64, parts: &[Range<u64>]) {
        let mut later = self
            .gaps
            .split_off(self.gaps.partition_point(|gap| gap.range.end < end))
            .into_iter();
        let Some(Gap { range, .. }) = later.next() else {
            return;
        };
        parts
            .iter()
            .for_each(|part| self.push(part.start.max(range.start)..part.end));
        later.for_each(|gap| self.push(gap.range));
        self.revision += 1;
    }

    fn to_visible(&self, real: u64) -> u64 {
        let earlier = &self.gaps[..self.gaps.partition_point(|gap| gap.range.start < real)];
        earlier.last().map_or(real, |gap| {
            gap.visible_at + real.saturating_sub(gap.range.end)
        })
    }

    /// The real offset, counted on from the first `count` gaps.
    fn to_real(&self, visible: u64, count: usize) -> u64 {
        self.gaps[..count]
            .last()
            .map_or(visible, |gap| gap.range.end + (visible - gap.visible_at))
    }
}

/// A tape without its gaps. Its offsets count only what is visible.
#[derive(Clone, Copy)]
pub(crate) struct Visible<'a> {
    tape: &'a Tape,
    gaps: &'a Gaps,
}

impl<'a> Visible<'a> {
    pub(crate) fn new(tape: &'a Tape, gaps: Option<&'a Gaps>) -> Self {
        Self {
            tape,
            gaps: gaps.unwrap_or(Gaps::NONE),
        }
    }

    /// Offsets from two different revisions cannot be compared.
    pub(crate) fn revision(self) -> u64 {
        self.gaps.revision
    }

    pub(crate) fn offset_of(self, real: u64) -> u64 {
        self.gaps.to_visible(real)
    }

    /// The tape's offset just after the visible text before `offset`.
    pub(crate) fn real_offset(self, offset: u64) -> u64 {
        let count = self
            .gaps
            .gaps
            .partition_point(|gap| gap.visible_at < offset);
        self.gaps.to_real(offset, count)
    }

    pub(crate) fn start(self) -> u64 {
        self.offset_of(self.tape.start())
    }

    pub(crate) fn end(self) -> u64 {
        self.offset_of(self.decided())
    }

    /// The tape's offset up to which it is known what is echo.
    pub(crate) fn decided(self) -> u64 {
        self.tape.end().min(self.gaps.decided)
    }

    /// The first offset from this one on that is not inside a character.
    pub(crate) fn next_boundary(self, offset: u64) -> u64 {
        let is_inside =
            |&at: &u64| at > self.start() && at < self.end() && self.context(at).is_empty();
        (offset..).find(|at| !is_inside(at)).unwrap_or(offset)
    }

    /// The character before `offset`, which tells whether a line or a word starts there.
    pub(crate) fn context(self, offset: u64) -> &'a str {
        match self.real_offset(offset) {
            real if real == self.gaps.origin => "\n",
            real => self.tape.context(real),
        }
    }

    /// The text from `from` to `to`, or to the next gap if that comes first.
    pub(crate) fn stretch(self, from: u64, to: u64) -> &'a str {
        let count = self.gaps.gaps.partition_point(|gap| gap.visible_at <= from);
        let to = self
            .gaps
            .gaps
            .get(count)
            .map_or(to, |gap| gap.visible_at.min(to));
        let start = self.gaps.to_real(from, count);
        self.tape.between(start, start + to.saturating_sub(from))
    }

    pub(crate) fn copy(self, from: u64, to: u64) -> String {
        let mut text = String::new();
        loop {
            match self.stretch(from + text.len() as u64, to) {
                "" => return text,
                stretch => text += stretch,
            }
        }
    }
}
