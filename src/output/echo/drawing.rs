//! Where the input was last drawn, and how much of it.

use std::ops::Range;

use crate::output::printed::{Erasure, PrintedLine};

/// One appearance of the input. Its rows are counted from the first row that ever was on the screen.
#[derive(Clone, Default)]
pub(super) struct Drawing {
    pub(super) state: Presence,
    pub(super) rows: Range<usize>,
    /// The row on which it was last begun.
    pub(super) first: usize,
    /// How much of the typed text is still to be drawn, and how much was before its last row.
    pub(super) left: usize,
    pub(super) left_before: usize,
    /// It begins with a part that occurs more than once in the typed text, so `left` is a guess.
    pub(super) is_guess: bool,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum Presence {
    #[default]
    Standing,
    Erased(Erasure),
    /// An answer has taken its place.
    Replaced,
}

impl Drawing {
    pub(super) fn new(top: usize, rows: Range<usize>, left: usize, left_before: usize) -> Self {
        Self {
            rows: top..rows.end,
            first: rows.start,
            left,
            left_before,
            ..Self::default()
        }
    }

    /// Begins again on this line, unless the line only repaints the start of what is there.
    pub(super) fn begin(&mut self, at: &PrintedLine, left: usize, length: usize) {
        let row = at.place.row;
        // A child cannot reach a row that has scrolled away, so its repaint lands lower.
        let is_standing = self.state == Presence::Standing && self.rows.start >= at.top;
        if !is_standing || !(self.rows.start..=self.first).contains(&row) {
            *self = Self::new(row, row..row, left, length);
        } else if left <= self.left {
            *self = Self::new(self.rows.start, row..row, left, length);
        }
    }

    /// Tells whether the erasure has taken it away.
    pub(super) fn erase(&mut self, rows: &Range<usize>, how: Erasure, top: usize) -> bool {
        let is_hit = self.state == Presence::Standing && rows.contains(&self.first.max(top));
        let is_erased = is_hit || how > Erasure::Rows;
        if is_erased {
            self.state = Presence::Erased(how);
        }
        is_erased
    }

    pub(super) fn is_beneath(&self, at: &PrintedLine) -> bool {
        let is_lower = at.place.row >= self.rows.end || at.is_carried_over;
        self.state == Presence::Standing && is_lower && !self.falls_short(at)
    }

    /// Whether the child tried to move up to a row that has scrolled away, and so landed on the top row.
    pub(super) fn falls_short(&self, at: &PrintedLine) -> bool {
        at.follows_rise && self.rows.start < at.place.row
    }
}
