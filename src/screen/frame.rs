//! The cells and the cursor at one moment.

use std::sync::Arc;

use super::cell::Cell;
use super::glyphs::{Glyphs, is_stand_in};
use super::pen;
use super::row::Row;
use crate::term::Place;

#[derive(Clone)]
pub(super) struct Frame {
    pub(super) cols: usize,
    pub(super) rows: Vec<Row>,
    pub(super) glyphs: Glyphs,
    pub(super) cursor: Place,
    pub(super) cursor_visible: bool,
    pub(super) alternate: bool,
}

impl Frame {
    pub(super) fn cell(&self, col: usize, row: usize) -> Cell {
        let row = &self.rows[row];
        let (cell, mut text) = (row.cell(col), String::new());
        // The second half of a wide character is hidden if the first is.
        let head = match cell.width() {
            0 => row.cell(col.saturating_sub(1)),
            _ => {
                self.glyphs.push_text(cell.char(), &mut text);
                cell
            }
        };
        let style = pen::style(cell.pen(), self.glyphs.is_hidden(head.char()));
        Cell {
            text,
            width: cell.width(),
            style,
        }
    }

    /// Whether the cells and the cursors are equal. Rows that the two share are not read.
    pub(super) fn looks_like(&self, other: &Self) -> bool {
        let outline = |it: &Self| (it.cols, it.rows.len(), it.cursor, it.cursor_visible);
        outline(self) == outline(other)
            && (0..self.rows.len()).all(|row| self.row_looks_like(other, row))
    }

    fn row_looks_like(&self, other: &Self, row: usize) -> bool {
        let (ours, theirs) = (&self.rows[row], &other.rows[row]);
        let same_glyphs = self.glyphs.is_same_table(&other.glyphs);
        if Arc::ptr_eq(&ours.cells, &theirs.cells) || (same_glyphs && ours.cells == theirs.cells) {
            return true;
        }
        (0..ours.cells.len().max(theirs.cells.len())).all(|col| {
            let (a, b) = (ours.cell(col), theirs.cell(col));
            match is_stand_in(a.char()) || is_stand_in(b.char()) {
                true => self.cell(col, row) == other.cell(col, row),
                false => a == b,
            }
        })
    }
}
