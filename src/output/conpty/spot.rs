//! Lets text that was held back be written where it was drawn.

use crate::output::text::TextView;
use crate::term::Place;

/// Where the cursor was at some moment.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub(super) at: Place,
    scrolled: usize,
}

impl Spot {
    pub(super) fn of(view: &TextView) -> Self {
        let cursor = &view.terminal.cursor;
        Self {
            at: cursor.at,
            scrolled: cursor.scrolled,
        }
    }

    /// Acts on the view with its cursor here, and then puts the cursor back.
    pub(super) fn visit(self, view: &mut TextView, act: impl FnOnce(&mut TextView)) {
        let now = Self::of(view);
        self.place_cursor(view);
        act(view);
        now.place_cursor(view);
    }

    fn place_cursor(self, view: &mut TextView) {
        let cursor = &mut view.terminal.cursor;
        cursor.at = self.at;
        cursor.scrolled = self.scrolled;
    }
}
