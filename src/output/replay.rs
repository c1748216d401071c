//! What it takes to draw the output again from a point in its middle.

use std::collections::VecDeque;

use crate::term::Terminal;

/// How much raw output lies between two checkpoints.
const SPACING: u64 = 64 << 10;

/// The terminal's state at a raw offset that lies between two sequences.
#[derive(Clone)]
pub(crate) struct Checkpoint {
    pub(crate) offset: u64,
    pub(crate) terminal: Terminal,
    /// How many resizes came before it.
    pub(crate) resizes: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Resize {
    pub(crate) offset: u64,
    pub(crate) size: (u16, u16),
}

pub(crate) struct Replay {
    checkpoints: VecDeque<Checkpoint>,
    next_due: u64,
    resizes: VecDeque<Resize>,
    /// How many resizes have gone with the history.
    dropped_resizes: usize,
}

impl Replay {
    pub(super) fn new(terminal: &Terminal) -> Self {
        let mut replay = Self {
            checkpoints: VecDeque::new(),
            next_due: 0,
            resizes: VecDeque::new(),
            dropped_resizes: 0,
        };
        replay.pass(0, terminal);
        replay
    }

    /// Is told of offsets that lie between two sequences, and keeps a few.
    pub(super) fn pass(&mut self, offset: u64, terminal: &Terminal) {
        if offset >= self.next_due {
            self.checkpoints
                .push_back(self.checkpoint(offset, terminal));
            self.next_due = offset + SPACING;
        }
    }

    pub(super) fn checkpoint(&self, offset: u64, terminal: &Terminal) -> Checkpoint {
        let resizes = self.dropped_resizes + self.resizes.len();
        Checkpoint {
            offset,
            terminal: terminal.without_replies(),
            resizes,
        }
    }

    pub(super) fn add_resize(&mut self, resize: Resize) {
        self.resizes.push_back(resize);
    }

    pub(super) fn cut_before(&mut self, offset: u64) {
        self.checkpoints.retain(|it| it.offset >= offset);
        let count = self.resizes.partition_point(|it| it.offset < offset);
        self.resizes.drain(..count);
        self.dropped_resizes += count;
    }

    /// Where to start in order to reach `offset`. It is not the nearest checkpoint but the one before,
    /// so that what the screen showed at `offset` is drawn again too.
    pub(crate) fn before(&self, offset: u64) -> Option<Checkpoint> {
        let count = self.checkpoints.partition_point(|it| it.offset <= offset);
        let index = count.checked_sub(1)?.saturating_sub(1);
        self.checkpoints.get(index).cloned()
    }

    /// The resize that followed `count` earlier ones, if there has been one.
    pub(crate) fn resize_after(&self, count: usize) -> Option<Resize> {
        self.resizes
            .get(count.checked_sub(self.dropped_resizes)?)
            .copied()
    }
}
