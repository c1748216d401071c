//! A screen as lines of text, which the reader of ConPTY's output compares a repaint with.

use super::grid::Grid;
use super::rewrap::InLine;
use super::search::{Blanks, Lines};
use crate::secrets::Secrets;
use crate::term::Place;

pub(crate) struct ScreenLines {
    /// Wrapped rows are joined. The cursor's line reaches at least to the cursor.
    pub(crate) lines: Vec<String>,
    pub(crate) cursor: InLine,
}

impl ScreenLines {
    /// The cursor is taken to be at this place.
    pub(crate) fn of(grid: &Grid, cursor: Place) -> Self {
        let mut screen = grid.screen(Secrets::default());
        screen.cursor = cursor;
        let text = Lines::new(&screen, Blanks::BeforeCursor).text;
        Self {
            lines: text.lines().map(str::to_owned).collect(),
            cursor: InLine::of(cursor, &screen.rows),
        }
    }
}
