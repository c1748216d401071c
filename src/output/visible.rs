//! A tape as one reader sees it: without the echo of the line that it entered.

use std::ops::Range;

use super::gaps::Gaps;
use super::tape::Tape;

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

    /// The parts of the tape that are left out.
    pub(crate) fn gaps(self) -> impl DoubleEndedIterator<Item = Range<u64>> {
        self.gaps.gaps.iter().map(|gap| gap.range.clone())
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
        self.tape.end().min(self.gaps.decided())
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
