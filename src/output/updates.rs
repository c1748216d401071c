//! Where the synchronized updates (mode 2026) lie in the raw output.
//!
//! An update hides the output from its opening on, until the child closes it or it *times out*. The bytes
//! do not show a timeout, so whatever must depend on them alone asks for `unclosed`, and not for `open`.

use std::ops::Range;

use crate::term::{Modes, UpdateTimeout};

#[derive(Default)]
pub(crate) struct Updates {
    /// Where the update that now hides the output began.
    open: Option<u64>,
    /// Where the first update that the child has not closed began, even if it has timed out.
    unclosed: Option<u64>,
    /// From each timeout to the next opening, in order. The last may have no end yet.
    timeouts: Vec<Range<u64>>,
}

impl Updates {
    /// Follows a piece of output. `opened` is its last opening, and `modes` are those at its end.
    pub(super) fn follow(&mut self, opened: Option<u64>, modes: &Modes) {
        if let Some(offset) = opened {
            self.open = Some(offset);
            if modes.update_timeout == UpdateTimeout::None {
                self.unclosed = Some(offset);
            }
            if let Some(last) = self.timeouts.last_mut() {
                last.end = last.end.min(offset);
            }
        }
        if !modes.synchronized {
            self.close();
        }
    }

    pub(super) fn close(&mut self) {
        self.open = None;
        self.unclosed = None;
    }

    pub(super) fn time_out(&mut self, offset: u64) {
        self.open = None;
        self.timeouts.push(offset..u64::MAX);
    }

    pub(super) fn cut_before(&mut self, offset: u64) {
        self.timeouts.retain(|it| it.end > offset);
    }

    pub(crate) fn open(&self) -> Option<u64> {
        self.open
    }

    pub(crate) fn unclosed(&self) -> Option<u64> {
        self.unclosed
    }

    /// The offsets of the timeouts that are in force anywhere from `from` to `until`.
    pub(crate) fn timeouts(&self, from: u64, until: u64) -> Vec<u64> {
        let all = self.timeouts.iter();
        let in_force = all.filter(|it| it.end > from && it.start <= until);
        in_force.map(|it| it.start).collect()
    }
}
