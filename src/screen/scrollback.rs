//! The rows that have scrolled away.

use super::rewrap::InLine;
use super::row::{Row, without_blanks};
use crate::term::Place;

/// The rows that have left the top of the main screen, for a transcript. The transcript's rows are these,
/// followed by the screen's own from `pinned` on.
#[derive(Clone)]
pub(super) struct Scrollback {
    pub(super) rows: Vec<Row>,
    /// Where the transcript starts among its rows.
    pub(super) start: Place,
    /// Whether to keep the rows that leave a scrolling region below a header, which a terminal loses.
    keeps_regions: bool,
    /// How many rows at the top of the screen are such a header. They were copied into `rows` when the
    /// region first scrolled, so that each row keeps its number and its order.
    pub(super) pinned: usize,
}

impl Scrollback {
    pub(super) const fn new(start: Place, keeps_regions: bool) -> Self {
        Self {
            rows: Vec::new(),
            start,
            keeps_regions,
            pinned: 0,
        }
    }

    /// Once the starting place is erased, whatever is drawn above it is newer than the start.
    pub(super) fn note_screen_erased(&mut self) {
        self.start = self.start.min(Place::new(self.rows.len(), 0));
        self.pinned = 0;
    }

    pub(super) fn clear(&mut self) {
        self.start = self.start.max(Place::new(self.rows.len(), 0));
        self.start.row -= self.rows.len();
        self.rows.clear();
    }

    /// Takes the rows that have left the top of the region below `header`.
    pub(super) fn add(&mut self, header: &[Row], gone: Vec<Row>) {
        if !header.is_empty() && !self.keeps_regions {
            return;
        }
        self.rows.extend(header.iter().skip(self.pinned).cloned());
        self.pinned = self.pinned.max(header.len());
        for mut row in gone {
            if self.pinned > header.len() {
                // The row belonged to an earlier, taller header, and was copied then.
                self.pinned -= 1;
                continue;
            }
            // A wrapped row keeps its blanks, which belong to its line at any later width.
            if !row.wraps {
                let cells = &mut row.edit().cells;
                cells.truncate(without_blanks(cells).len());
                cells.shrink_to_fit();
            }
            self.rows.push(row);
        }
    }

    /// Follows a resize, which has laid the `old` rows out as those that are `gone` and those `shown`.
    pub(super) fn resize(&mut self, old: &[Row], gone: Vec<Row>, shown: &[Row]) {
        let first = InLine::of(Place::new(self.pinned, 0), old);
        let pinned = first.among(&[&gone, shown].concat()).row;
        self.pinned = pinned.saturating_sub(gone.len()).min(shown.len());
        self.rows.extend(gone.into_iter().skip(pinned));
    }
}
