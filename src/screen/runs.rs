//! Cuts a screen into runs of one style.

use super::Screen;
use super::cell::Cell;
use super::row::without_blanks;

/// Neighbouring cells of one row that have the same style.
pub(super) struct StyledRun<'a> {
    pub(super) col: usize,
    pub(super) row: usize,
    pub(super) cells: &'a [Cell],
}

impl Screen {
    /// The runs in reading order, without the plain blanks at the end of each row.
    pub(super) fn runs(&self) -> impl Iterator<Item = StyledRun<'_>> {
        self.rows.iter().enumerate().flat_map(|(row, stored)| {
            let cells = without_blanks(&stored.cells);
            StyledRun { col: 0, row, cells }.split(|a, b| b.width() == 0 || a.style() == b.style())
        })
    }
}

impl StyledRun<'_> {
    /// Cuts the run between neighbours that are not `joined`.
    pub(super) fn split(self, joined: fn(&Cell, &Cell) -> bool) -> impl Iterator<Item = Self> {
        let Self { mut col, row, .. } = self;
        self.cells.chunk_by(joined).map(move |cells| {
            let part = StyledRun { col, row, cells };
            col += cells.len();
            part
        })
    }

    pub(super) fn text(&self) -> String {
        self.cells.iter().map(Cell::text).collect()
    }
}
