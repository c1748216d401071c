//! One row of cells, and the edits that stay within it.

use std::ops::{Deref, Range};
use std::sync::Arc;

use super::cell::{Cell, CellKind};
use crate::term::{Style, TextRun};

/// A row that is shared by all the screens in which it is unchanged.
#[derive(Clone, Default)]
pub(super) struct Row(Arc<RowData>);

#[derive(Clone, Default)]
pub(super) struct RowData {
    /// A row that wraps has all its columns. Any other may stop early, and the rest is blank.
    pub(super) cells: Vec<Cell>,
    /// The terminal wrapped it, so the next row goes on with the same line.
    pub(super) wraps: bool,
}

/// The cells up to the last one that has any text or style.
pub(super) fn without_blanks(mut cells: &[Cell]) -> &[Cell] {
    while let [rest @ .., last] = cells {
        if !last.is_space() || *last.style() != Style::PLAIN {
            break;
        }
        cells = rest;
    }
    cells
}

impl Deref for Row {
    type Target = RowData;

    #[inline(always)]
    fn deref(&self) -> &RowData {
        &self.0
    }
}

impl Row {
    pub(super) fn new(cells: impl Into<Vec<Cell>>, wraps: bool) -> Self {
        let cells = cells.into();
        Self(Arc::new(RowData { cells, wraps }))
    }

    /// Copies the row first if it is shared.
    #[inline(always)]
    pub(super) fn edit(&mut self) -> &mut RowData {
        Arc::make_mut(&mut self.0)
    }

    pub(super) fn end_wrap(&mut self) {
        if self.wraps {
            self.edit().wraps = false;
        }
    }

    pub(super) fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether one could stand for the other, with its links and its wrap.
    pub(super) fn is_identical(&self, other: &Self) -> bool {
        let mut cells = self.cells.iter().zip(&other.cells);
        self.wraps == other.wraps
            && self.cells.len() == other.cells.len()
            && cells.all(|(a, b)| a.is_identical(b))
    }

    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Gives up its spare room, unless it is shared.
    pub(super) fn shrink(&mut self) {
        if let Some(data) = Arc::get_mut(&mut self.0) {
            data.cells.shrink_to_fit();
        }
    }

    /// About how much memory it takes, with what the allocator adds.
    pub(super) fn bytes(&self) -> usize {
        100 + self.cells.iter().map(Cell::bytes).sum::<usize>()
    }

    pub(super) fn looks_like(&self, other: &Self) -> bool {
        let mut cols = 0..self.cells.len().max(other.cells.len());
        self.is_shared_with(other) || cols.all(|col| self.cell(col) == other.cell(col))
    }
}

impl RowData {
    pub(super) fn cell(&self, col: usize) -> &Cell {
        static BLANK: Cell = Cell::BLANK;
        self.cells.get(col).unwrap_or(&BLANK)
    }

    /// How many columns there are before the trailing spaces.
    pub(super) fn used(&self) -> usize {
        let mut cells = &self.cells[..];
        while let [rest @ .., last] = cells {
            if !last.is_space() {
                break;
            }
            cells = rest;
        }
        cells.len()
    }

    /// How many of a wrapped row's columns belong to its line. A wide character that did not fit has
    /// left the last one blank.
    pub(super) fn wrapped_length(&self, next: Option<&Row>) -> usize {
        let has_gap = next.is_some_and(|next| next.cell(0).was_printed_wide());
        let length = self.cells.len().saturating_sub(has_gap.into());
        self.used().max(length)
    }

    /// The text of the first `cols` columns.
    pub(super) fn text(&self, cols: usize) -> String {
        let stored = cols.min(self.cells.len());
        let mut cells = &self.cells[..stored];
        let mut text = Vec::with_capacity(cols);
        while let [cell, rest @ ..] = cells {
            match cell.utf8() {
                [byte] => text.push(*byte),
                bytes => text.extend_from_slice(bytes),
            }
            cells = rest;
        }
        String::from_utf8(text).expect("cells hold whole characters") + &" ".repeat(cols - stored)
    }

    /// Makes the row at least this long.
    #[inline(always)]
    pub(super) fn pad(&mut self, cols: usize) {
        if self.cells.len() < cols {
            self.cells.resize(cols, Cell::BLANK);
        }
    }

    /// Blanks a wide character that lies across the edge before the column `edge`.
    #[inline(always)]
    pub(super) fn cut_at(&mut self, edge: usize, style: &Style) {
        let cells = &mut *self.cells;
        if edge < cells.len() && matches!(cells[edge].kind(), CellKind::SecondHalf) {
            cells[edge - 1..=edge].fill(Cell::blank(style));
        }
    }

    /// Writes a run from a column on, in cells that are like `model` but for their characters.
    pub(super) fn print(&mut self, col: usize, run: TextRun<'_>, model: &Cell) {
        let end = col + run.count * run.width;
        self.pad(end);
        self.cut_at(col, model.style());
        self.cut_at(end, model.style());
        model.print(run, &mut self.cells[col..end]);
    }

    /// Blanks some columns, and all of a wide character that is partly among them.
    pub(super) fn erase(&mut self, cols: Range<usize>, style: &Style) {
        self.cut_at(cols.start, style);
        self.cut_at(cols.end, style);
        if *style == Style::PLAIN && cols.end >= self.cells.len() && !self.wraps {
            self.cells.truncate(cols.start);
        } else {
            self.pad(cols.end);
            self.cells[cols].fill(Cell::blank(style));
        }
    }

    /// Inserts `count` blanks at the start of `cols`, and loses what they push past its end.
    pub(super) fn insert(&mut self, cols: Range<usize>, count: usize, style: &Style) {
        let count = count.min(cols.len());
        self.pad(cols.start);
        self.cut_at(cols.start, style);
        self.cut_at(cols.end - count, style);
        self.cells.truncate(cols.end - count);
        let blanks = vec![Cell::blank(style); count];
        self.cells.splice(cols.start..cols.start, blanks);
    }

    /// Deletes `count` cells at the start of `cols`, and adds as many blanks at its end.
    pub(super) fn delete(&mut self, cols: Range<usize>, count: usize, style: &Style) {
        let deleted = cols.start..cols.end.min(cols.start + count);
        self.pad(cols.end);
        self.cut_at(deleted.start, style);
        self.cut_at(deleted.end, style);
        self.cells.drain(deleted);
        self.cells.resize(cols.end, Cell::blank(style));
        self.wraps = false;
    }

    /// Says that a space in the last cell is text, although a wide character starts the next row.
    pub(super) fn keep_last_space(&mut self) {
        if let Some(last) = self.cells.last_mut().filter(|last| last.is_space()) {
            *last = last.with_kind(CellKind::KeptSpace);
        }
    }
}
