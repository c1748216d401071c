//! A screen as it may be shown to others: with secrets masked, in runs of one style.

use super::cell::Cell;

pub(super) struct Picture {
    pub(super) size: (u16, u16),
    /// Each row, up to its last cell that shows anything.
    pub(super) rows: Vec<Vec<Cell>>,
    pub(super) cursor: (u16, u16),
    pub(super) cursor_visible: bool,
    pub(super) title: String,
}

/// Neighbouring cells of one row that have the same style.
pub(super) struct StyledRun<'a> {
    pub(super) col: usize,
    pub(super) row: usize,
    pub(super) cells: &'a [Cell],
}

impl Picture {
    pub(super) fn runs(&self) -> impl Iterator<Item = StyledRun<'_>> {
        self.rows.iter().enumerate().flat_map(|(row, cells)| {
            StyledRun { col: 0, row, cells }.split(|a, b| b.width() == 0 || a.style() == b.style())
        })
    }
}

impl<'a> StyledRun<'a> {
    /// Cuts the run between neighbours that are not `joined`.
    pub(super) fn split(
        self,
        joined: fn(&Cell, &Cell) -> bool,
    ) -> impl Iterator<Item = StyledRun<'a>> {
        let Self { mut col, row, .. } = self;
        self.cells.chunk_by(joined).map(move |cells| {
            col += cells.len();
            StyledRun {
                col: col - cells.len(),
                row,
                cells,
            }
        })
    }
}
