//! A string that grows at one end and is cut at the other, with offsets that never change.

use crate::pattern::floor_boundary;

#[derive(Default)]
pub(crate) struct Tape {
    pub(super) kept: String,
    /// The offset of the first byte of `kept`.
    pub(super) start: u64,
}

impl Tape {
    pub(crate) fn start(&self) -> u64 {
        self.start
    }

    pub(crate) fn end(&self) -> u64 {
        self.start + self.kept.len() as u64
    }

    /// The nearest offset, not after `at` unless that was cut, that `since` can start from.
    pub(crate) fn boundary(&self, at: u64) -> u64 {
        self.start + self.index(at) as u64
    }

    fn index(&self, at: u64) -> usize {
        floor_boundary(&self.kept, at.saturating_sub(self.start) as usize)
    }

    /// What is kept from `at` on.
    pub(crate) fn since(&self, at: u64) -> &str {
        &self.kept[self.index(at)..]
    }

    /// What is kept of the range, to the nearest whole characters.
    pub(crate) fn between(&self, from: u64, to: u64) -> &str {
        &self.kept[self.index(from)..self.index(to.max(from))]
    }

    /// The character before `at`, which tells whether a line or a word starts there.
    pub(crate) fn context(&self, at: u64) -> &str {
        self.between(at.saturating_sub(1), at)
    }

    pub(super) fn cut_before(&mut self, at: u64) {
        let length = self.index(at);
        self.kept.drain(..length);
        self.start += length as u64;
    }
}
