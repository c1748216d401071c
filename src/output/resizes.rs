//! The resizes that lie within the history, which a second drawing of the output must repeat.

use std::collections::VecDeque;

#[derive(Clone, Copy)]
pub(crate) struct Resize {
    /// Where the raw output ended when it was made.
    pub(crate) offset: u64,
    pub(crate) size: (u16, u16),
}

#[derive(Default)]
pub(crate) struct Resizes {
    kept: VecDeque<Resize>,
    /// How many have gone with the history.
    dropped: usize,
}

impl Resizes {
    pub(super) fn push(&mut self, resize: Resize) {
        self.kept.push_back(resize);
    }

    pub(super) fn cut_before(&mut self, offset: u64) {
        let count = self.kept.partition_point(|it| it.offset < offset);
        self.kept.drain(..count);
        self.dropped += count;
    }

    pub(crate) fn count(&self) -> usize {
        self.dropped + self.kept.len()
    }

    /// The resize that followed `count` earlier ones, if there has been one.
    pub(crate) fn after(&self, count: usize) -> Option<Resize> {
        self.kept.get(count.checked_sub(self.dropped)?).copied()
    }
}
