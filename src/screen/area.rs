//! Masks, filters and crops parts of a screen.

use std::fmt;
use std::ops::{Bound, Range, RangeBounds};

use super::Screen;
use super::cell::Cell;
use super::row::{Row, RowData};
use super::search::RowCols;
use crate::term::Place;

const MASK: &str = "▒";

/// A rectangle that lies within a screen.
pub(super) struct Area {
    cols: Range<usize>,
    rows: Range<usize>,
}

impl Area {
    pub(super) fn within(
        screen: &Screen,
        cols: &impl RangeBounds<u16>,
        rows: &impl RangeBounds<u16>,
    ) -> Self {
        Self {
            cols: clamp(cols, screen.cols),
            rows: clamp(rows, screen.rows.len()),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.cols.is_empty() || self.rows.is_empty()
    }

    pub(super) fn spans(&self) -> impl Iterator<Item = RowCols> {
        self.rows.clone().map(|row| RowCols {
            row,
            cols: self.cols.clone(),
        })
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "columns {:?} and rows {:?}", self.cols, self.rows)
    }
}

fn clamp(bounds: &impl RangeBounds<u16>, length: usize) -> Range<usize> {
    let start = match bounds.start_bound() {
        Bound::Included(&first) => first.into(),
        Bound::Excluded(&before) => usize::from(before) + 1,
        Bound::Unbounded => 0,
    };
    let end = match bounds.end_bound() {
        Bound::Included(&last) => usize::from(last) + 1,
        Bound::Excluded(&after) => after.into(),
        Bound::Unbounded => length,
    };
    start.min(length)..end.min(length)
}

/// Blanks each wide character that lies across an edge of these columns. It keeps its style.
fn cut_around(row: &mut RowData, cols: &Range<usize>) {
    for edge in [cols.start, cols.end] {
        let style = *row.cell(edge).style();
        row.cut_at(edge, &style);
    }
}

pub(super) fn mask(screen: &Screen, spans: impl Iterator<Item = RowCols>) -> Screen {
    let mut masked = screen.with_secrets_marked();
    for RowCols { row, cols } in spans.filter(|span| !span.cols.is_empty()) {
        let row = masked.rows[row].edit();
        row.pad(cols.end);
        cut_around(row, &cols);
        for cell in &mut row.cells[cols] {
            *cell = cell.masked(MASK);
        }
    }
    masked
}

pub(super) fn only(screen: &Screen, keeps: impl Fn(&Cell) -> bool) -> Screen {
    let mut kept = screen.with_secrets_marked();
    let mut is_kept = true;
    for cell in kept.rows.iter_mut().flat_map(|row| &mut row.edit().cells) {
        if cell.width() > 0 {
            is_kept = keeps(cell);
        }
        if !is_kept {
            *cell = Cell::BLANK;
        }
    }
    kept
}

pub(super) fn crop(screen: &Screen, area: &Area) -> Screen {
    let Area { cols, rows } = area;
    let screen = screen.with_secrets_marked();
    let is_whole_width = cols.len() == screen.cols;
    let cut = |row: &Row| {
        let mut row = RowData::clone(row);
        cut_around(&mut row, cols);
        row.cells.truncate(cols.end);
        let cells = row.cells.get(cols.start..).unwrap_or_default();
        // Rows that have lost columns no longer join up.
        Row::new(cells, row.wraps && is_whole_width)
    };
    let mut cropped: Vec<_> = screen.rows[rows.clone()].iter().map(cut).collect();
    cropped[rows.len() - 1].end_wrap();
    let Place { col, row } = screen.cursor;
    let has_cursor = cols.contains(&col) && rows.contains(&row);
    let cursor = has_cursor.then(|| Place::new(row - rows.start, col - cols.start));
    Screen {
        cols: cols.len(),
        rows: cropped,
        cursor: cursor.unwrap_or_default(),
        cursor_visible: screen.cursor_visible && has_cursor,
        ..screen
    }
}

#[cfg(test)]
mod tests;
