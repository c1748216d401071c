//! The cells and the cursor at one moment.

use super::row::Row;
use crate::term::Place;

#[derive(Clone)]
pub(super) struct Frame {
    pub(super) cols: usize,
    pub(super) rows: Vec<Row>,
    pub(super) cursor: Place,
    pub(super) cursor_visible: bool,
    pub(super) alternate: bool,
}

impl Frame {
    /// Whether the cells and the cursors are equal. Rows that the two share are not read.
    pub(super) fn looks_like(&self, other: &Self) -> bool {
        let outline = |it: &Self| (it.cols, it.rows.len(), it.cursor, it.cursor_visible);
        outline(self) == outline(other)
            && self
                .rows
                .iter()
                .zip(&other.rows)
                .all(|(a, b)| a.looks_like(b))
    }
}
