//! Masks and crops parts of a frame.

use std::fmt;
use std::ops::{Bound, Range, RangeBounds};

use super::frame::Frame;
use super::pen;
use super::row::Row;
use super::search::Span;
use crate::term::Place;

const MASK: char = '▒';

/// A rectangle that lies within a frame.
pub(super) struct Area {
    cols: Range<usize>,
    rows: Range<usize>,
}

impl Area {
    pub(super) fn within(
        frame: &Frame,
        cols: &impl RangeBounds<u16>,
        rows: &impl RangeBounds<u16>,
    ) -> Self {
        Self {
            cols: clamp(cols, frame.cols),
            rows: clamp(rows, frame.rows.len()),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.cols.is_empty() || self.rows.is_empty()
    }

    pub(super) fn spans(&self) -> impl Iterator<Item = Span> {
        self.rows.clone().map(|row| Span {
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

/// Blanks a wide character that lies across the edge before the column `edge`.
fn cut_at(cells: &mut [avt::Cell], edge: usize) {
    if cells.get(edge).is_some_and(|cell| cell.width() == 0) {
        let blank = pen::cell_like(&cells[edge], ' ');
        cells[edge - 1..=edge].fill(blank);
    }
}

/// The spans come in the order of their rows.
pub(super) fn mask(frame: &Frame, spans: impl Iterator<Item = Span>) -> Frame {
    let spans: Vec<_> = spans.filter(|span| !span.cols.is_empty()).collect();
    let (mut masked, mut mask) = (frame.clone(), pen::cell_like(&avt::Cell::default(), MASK));
    for spans in spans.chunk_by(|a, b| a.row == b.row) {
        let row = &mut masked.rows[spans[0].row];
        let mut cells = row.cells.to_vec();
        cells.resize(frame.cols, avt::Cell::default());
        for Span { cols, .. } in spans {
            cut_at(&mut cells, cols.start);
            cut_at(&mut cells, cols.end);
            for cell in &mut cells[cols.clone()] {
                if cell.pen() != mask.pen() {
                    mask = pen::cell_like(cell, MASK);
                }
                *cell = mask;
            }
        }
        *row = Row::new(&cells, row.wraps);
    }
    masked
}

pub(super) fn crop(frame: &Frame, area: &Area) -> Frame {
    let Area { cols, rows } = area;
    let is_whole_width = cols.len() == frame.cols;
    let cut = |row: &Row| {
        let mut cells = row.cells.to_vec();
        cut_at(&mut cells, cols.start);
        cut_at(&mut cells, cols.end);
        cells.truncate(cols.end);
        // Rows that have lost columns no longer join up.
        Row::new(
            cells.get(cols.start..).unwrap_or_default(),
            row.wraps && is_whole_width,
        )
    };
    let mut cropped: Vec<_> = frame.rows[rows.clone()].iter().map(cut).collect();
    cropped[rows.len() - 1].wraps = false;
    let Place { col, row } = frame.cursor;
    let has_cursor = cols.contains(&col) && rows.contains(&row);
    let cursor = has_cursor.then(|| Place {
        col: col - cols.start,
        row: row - rows.start,
    });
    Frame {
        cols: cols.len(),
        rows: cropped,
        glyphs: frame.glyphs.clone(),
        cursor: cursor.unwrap_or_default(),
        cursor_visible: frame.cursor_visible && has_cursor,
        alternate: frame.alternate,
    }
}
