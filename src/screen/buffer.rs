//! The rows of the main or the alternate screen, and the edits that span them.

use std::mem;
use std::ops::Range;

use super::cell::Cell;
use super::rewrap;
use super::row::Row;
use super::scrollback::Scrollback;
use crate::term::{Cursor, Place, Reflowed, Style};

/// A change to the cells at the cursor.
#[derive(Clone, Copy)]
pub(super) enum Edit {
    /// ED 0, 1 and 2.
    EraseBelow,
    EraseAbove,
    EraseAll,
    /// EL 0, 1 and 2.
    EraseRight,
    EraseLeft,
    EraseRow,
    /// ECH, ICH and DCH.
    EraseCells(usize),
    InsertCells(usize),
    DeleteCells(usize),
    /// IL and DL, with the cursor in the scrolling region.
    InsertRows(usize),
    DeleteRows(usize),
    /// SU and SD, and a line feed at the edge of the scrolling region.
    ScrollUp(usize),
    ScrollDown(usize),
}

impl Edit {
    /// The first and the last of the cells that it changes, if any. A scroll upwards counts as none.
    pub(super) fn extent(self, cursor: &Cursor) -> Option<(Place, Place)> {
        let at = cursor.at;
        let region = cursor.region();
        let start_of = |row| Place::new(row, 0);
        let end_of = |row| Place::new(row, cursor.cols - 1);
        let (first, last) = match self {
            Self::EraseBelow => (at, end_of(cursor.rows - 1)),
            Self::EraseAbove => (start_of(0), at),
            Self::EraseAll => (start_of(0), end_of(cursor.rows - 1)),
            Self::EraseRight | Self::InsertCells(_) | Self::DeleteCells(_) => (at, end_of(at.row)),
            Self::EraseLeft => (start_of(at.row), at),
            Self::EraseRow => (start_of(at.row), end_of(at.row)),
            Self::EraseCells(count) => (at, end_of(at.row).min(at.with_col(at.col + count - 1))),
            Self::InsertRows(_) | Self::DeleteRows(_) => (start_of(at.row), end_of(region.end - 1)),
            Self::ScrollDown(_) => (start_of(region.start), end_of(region.end - 1)),
            Self::ScrollUp(_) => return None,
        };
        (first <= last).then_some((first, last))
    }
}

#[derive(Clone)]
pub(super) struct Buffer {
    pub(super) rows: Vec<Row>,
    cols: usize,
    /// The rows that have left the top, if they are wanted.
    pub(super) scrollback: Option<Scrollback>,
}

impl Buffer {
    pub(super) fn new(cursor: &Cursor) -> Self {
        Self {
            rows: vec![Row::default(); cursor.rows],
            cols: cursor.cols,
            scrollback: None,
        }
    }

    /// Resizes the main screen, whose lines are wrapped anew, and gives the cursors' new places.
    pub(super) fn reflow(&mut self, cols: usize, height: usize, places: Reflowed) -> Reflowed {
        let resized = if cols == self.cols {
            rewrap::change_height(&self.rows, height, places)
        } else {
            rewrap::reflow(&self.rows, cols, height, places)
        };
        if let Some(scrollback) = &mut self.scrollback {
            scrollback.resize(&self.rows, resized.scrollback, &resized.shown);
        }
        self.rows = resized.shown;
        self.set_size(cols, height);
        resized.places
    }

    /// Resizes the alternate screen, whose rows are cut, and gives the cursor's new place.
    pub(super) fn clip(&mut self, cols: usize, height: usize, mut at: Place) -> Place {
        let top = (at.row + 1).saturating_sub(height);
        self.rows.drain(..top);
        self.rows.truncate(height);
        if cols != self.cols {
            for row in &mut self.rows {
                let fitting = cols - usize::from(row.cell(cols).width() == 0);
                *row = Row::new(&row.cells[..fitting.min(row.cells.len())], false);
            }
            at.col = at.col.min(cols - 1);
        }
        self.set_size(cols, height);
        Place::new(at.row - top, at.col)
    }

    fn set_size(&mut self, cols: usize, height: usize) {
        self.end_wrap_above(self.rows.len());
        self.rows.resize(height, Row::default());
        self.cols = cols;
    }

    /// Applies an edit, and gives a rough count of the cells that it changed.
    pub(super) fn edit(&mut self, edit: Edit, cursor: &Cursor, style: &Style) -> usize {
        let Place { row, col } = cursor.at;
        let cols = self.cols;
        let style = &style.erased();
        let region = cursor.region();
        let below = row..region.end;
        match edit {
            Edit::EraseBelow => {
                self.erase_in_row(row, col..cols, style);
                return self.erase_rows(row + 1..cursor.rows, style) + cols;
            }
            Edit::EraseAbove => {
                self.edit(Edit::EraseLeft, cursor, style);
                return self.erase_rows(0..row, style) + cols;
            }
            Edit::EraseAll => {
                if let Some(scrollback) = &mut self.scrollback {
                    scrollback.note_screen_erased();
                }
                return self.erase_rows(0..cursor.rows, style);
            }
            Edit::EraseRight => self.erase_in_row(row, col..cols, style),
            Edit::EraseLeft => self.rows[row].edit().erase(0..cols.min(col + 1), style),
            Edit::EraseRow => self.erase_in_row(row, 0..cols, style),
            Edit::EraseCells(_) if col == cols => {}
            Edit::EraseCells(count) => self.erase_in_row(row, col..cols.min(col + count), style),
            Edit::InsertCells(count) => self.rows[row].edit().insert(col..cols, count, style),
            Edit::DeleteCells(count) => self.rows[row].edit().delete(col..cols, count, style),
            Edit::InsertRows(count) => return self.shift_down(below, count, style),
            Edit::ScrollDown(count) => return self.shift_down(region, count, style),
            Edit::DeleteRows(count) => {
                self.rows[below.end - 1].end_wrap();
                return cols * self.shift_up(below, count, style).len();
            }
            Edit::ScrollUp(count) => {
                self.rows[region.end - 1].end_wrap();
                return self.scroll_up(region, count, style);
            }
        }
        cols
    }

    pub(super) fn clear_scrollback(&mut self) {
        self.scrollback.iter_mut().for_each(Scrollback::clear);
    }

    /// Makes the cursor's row go on in the next, and scrolls if it is the bottom one.
    pub(super) fn wrap(&mut self, cursor: &Cursor, style: &Style) {
        let row = self.rows[cursor.at.row].edit();
        row.pad(self.cols);
        row.wraps = true;
        if cursor.is_at_bottom() {
            self.scroll_up(cursor.region(), 1, &style.erased());
        }
    }

    /// The column at which the cell starts that covers the column before `end`.
    pub(super) fn cell_before(&self, row: usize, end: usize) -> Option<usize> {
        let col = end.checked_sub(1)?;
        Some(col - usize::from(self.rows[row].cell(col).width() == 0))
    }

    fn erase_in_row(&mut self, row: usize, cols: Range<usize>, style: &Style) {
        if cols.len() == self.cols {
            // A row that a frame shares need not be copied first.
            self.rows[row] = self.blank_row(style);
            return;
        }
        let row = self.rows[row].edit();
        row.wraps &= cols.end < self.cols;
        row.erase(cols, style);
    }

    fn erase_rows(&mut self, rows: Range<usize>, style: &Style) -> usize {
        let blank = self.blank_row(style);
        let count = rows.len();
        self.rows[rows].fill(blank);
        self.cols * count
    }

    fn blank_row(&self, style: &Style) -> Row {
        if *style == Style::PLAIN {
            Row::default()
        } else {
            Row::new(vec![Cell::blank(style); self.cols], false)
        }
    }

    fn scroll_up(&mut self, region: Range<usize>, count: usize, style: &Style) -> usize {
        let gone = self.shift_up(region.clone(), count, style);
        let work = self.cols * gone.len();
        if let Some(scrollback) = &mut self.scrollback {
            scrollback.add(&self.rows[..region.start], gone);
        }
        work
    }

    /// Gives the rows that leave the top of the range.
    fn shift_up(&mut self, rows: Range<usize>, count: usize, style: &Style) -> Vec<Row> {
        self.end_wrap_above(rows.start);
        let mut gone = vec![self.blank_row(style); count.min(rows.len())];
        for row in &mut gone {
            let blank = mem::replace(row, self.rows.remove(rows.start));
            self.rows.insert(rows.end - 1, blank);
        }
        gone
    }

    fn shift_down(&mut self, rows: Range<usize>, count: usize, style: &Style) -> usize {
        let blank = self.blank_row(style);
        let count = count.min(rows.len());
        for _ in 0..count {
            self.rows.remove(rows.end - 1);
            self.rows.insert(rows.start, blank.clone());
        }
        self.end_wrap_above(rows.start);
        self.end_wrap_above(rows.end);
        self.cols * count
    }

    fn end_wrap_above(&mut self, row: usize) {
        if row > 0 {
            self.rows[row - 1].end_wrap();
        }
    }
}
