//! The cells of one screen, main or alternate. This is the only place that drives avt.
//!
//! avt stores, edits and scrolls the cells, but it reads none of the child's sequences, since it
//! gets several of them wrong. It is told a place and a pen before each change. It has only the rows
//! down to the lowest one that was drawn on, so a large screen costs little until it is filled.

use std::mem;
use std::ops::Range;

use avt::ansi::{AnsiMode, CursorPresentation, EdScope, ElScope, Function, SgrOp};
use avt::{Observation, Observer, Operation};

use super::pen;
use super::row::{Row, without_blanks};
use crate::term::{Cursor, Place, Style};

/// A change to the cells at the cursor.
#[derive(Clone, Copy)]
pub(super) enum Edit {
    EraseBelow,
    EraseAbove,
    EraseAll,
    EraseRight,
    EraseLeft,
    EraseRow,
    EraseCells(u16),
    InsertCells(u16),
    DeleteCells(u16),
    InsertRows(u16),
    DeleteRows(u16),
    ScrollUp(u16),
    ScrollDown(u16),
}

pub(super) struct Sheet {
    cells: avt::Terminal,
    cols: usize,
    /// The rows that avt has, each with the copy that was last taken of it if that is still right.
    copies: Vec<Option<Row>>,
    /// The copies of this many rows from the top are stale as well, because they have scrolled.
    moved: usize,
    /// What avt has been told. The place is the one after `unprinted`.
    at: Place,
    style: Style,
    margins: Option<Range<usize>>,
    inserting: bool,
    /// Neighbouring runs are printed in one call, which is much faster.
    unprinted: String,
    /// How many cells were added in this step of the drawing.
    pub(super) grown: usize,
    /// The rows that have left the top, if they are wanted.
    pub(super) departed: Option<Vec<Row>>,
}

impl Sheet {
    pub(super) fn new(cols: usize) -> Self {
        // avt makes an alternate screen of its first size, which is never used here.
        let mut cells = avt::Terminal::new(1, 1).expect("1x1 is a valid size");
        cells.resize(cols, 1);
        Self {
            cells,
            cols,
            copies: vec![Some(Row::default())],
            moved: 0,
            at: Place::default(),
            style: Style::PLAIN,
            margins: None,
            inserting: false,
            unprinted: String::new(),
            grown: 0,
            departed: None,
        }
    }

    /// A sheet that shows these rows, none of which is longer than `cols`.
    pub(super) fn with_rows(cols: usize, rows: &[Row]) -> Self {
        let mut sheet = Self::new(cols);
        sheet.grow(rows.len());
        let mut text = String::new();
        for (index, row) in rows.iter().enumerate() {
            let mut at = Place { row: index, col: 0 };
            for run in without_blanks(&row.cells).chunk_by(|a, b| a.pen() == b.pen()) {
                text.clear();
                text.extend(
                    run.iter()
                        .filter(|cell| cell.width() > 0)
                        .map(avt::Cell::char),
                );
                sheet.print(
                    &text,
                    at,
                    at.col + run.len(),
                    &pen::style(run[0].pen(), false),
                );
                at.col += run.len();
            }
            if row.wraps && index + 1 < rows.len() {
                sheet.print_past_end(index, &Style::PLAIN);
            }
        }
        sheet
    }

    /// Prints text that fits on the row, and ends at the column `end`.
    pub(super) fn print(&mut self, text: &str, at: Place, end: usize, style: &Style) {
        self.go_to(at);
        self.select(style);
        self.unprinted.push_str(text);
        self.at.col = end;
        self.copies[at.row] = None;
    }

    /// Marks the cursor's row as wrapped, and scrolls if it is the bottom one.
    pub(super) fn wrap(&mut self, cursor: &Cursor, style: &Style) {
        let Place { row, .. } = cursor.at;
        let scrolls = cursor.is_at_bottom();
        if !scrolls && row + 1 == cursor.rows {
            return;
        }
        self.set_margins(cursor, if scrolls { cursor.rows } else { row + 2 });
        self.print_past_end(row, &style.erased());
        if scrolls {
            self.moved = self.moved.max(cursor.region().end);
        }
    }

    /// Only printing makes avt wrap. What follows overwrites this space, or has made room for it.
    fn print_past_end(&mut self, row: usize, style: &Style) {
        self.go_to(Place {
            row,
            col: self.cols,
        });
        self.select(style);
        self.unprinted.push(' ');
        self.flush();
        self.at = self.avt_place();
        (self.copies[row], self.copies[self.at.row]) = (None, None);
    }

    pub(super) fn set_inserting(&mut self, on: bool) {
        if on != self.inserting {
            self.inserting = on;
            let modes = vec![AnsiMode::Insert].into();
            self.run(if on {
                Function::Sm(modes)
            } else {
                Function::Rm(modes)
            });
        }
    }

    /// Tells about how many cells it changed.
    pub(super) fn edit(&mut self, edit: Edit, cursor: &Cursor, style: &Style) -> usize {
        let (mut at, erased) = (cursor.at, style.erased());
        if matches!(edit, Edit::EraseAll) {
            at = Place::default();
        }
        let row = at.row..at.row + 1;
        let (function, changed) = match edit {
            // avt's own way to erase everything scrolls it away first.
            Edit::EraseBelow | Edit::EraseAll => {
                if erased != Style::PLAIN {
                    self.grow(cursor.rows);
                }
                let end = self.copies.len().max(row.end);
                (Function::Ed(EdScope::Below), at.row..end)
            }
            Edit::EraseAbove => (Function::Ed(EdScope::Above), 0..row.end),
            Edit::EraseRight => (Function::El(ElScope::ToRight), row),
            Edit::EraseLeft => (Function::El(ElScope::ToLeft), row),
            Edit::EraseRow => (Function::El(ElScope::All), row),
            Edit::EraseCells(count) => (Function::Ech(count), row),
            Edit::InsertCells(count) => (Function::Ich(count), row),
            Edit::DeleteCells(count) => (Function::Dch(count), row),
            Edit::ScrollUp(count) | Edit::ScrollDown(count) => {
                self.set_margins(cursor, cursor.rows);
                self.select(&erased);
                let up = matches!(edit, Edit::ScrollUp(_));
                self.run(if up {
                    Function::Su(count)
                } else {
                    Function::Sd(count)
                });
                self.moved = self.moved.max(cursor.region().end);
                return self.cols * cursor.rows.min(count.into());
            }
            Edit::InsertRows(count) | Edit::DeleteRows(count) => {
                self.set_margins(cursor, cursor.rows);
                let insert = matches!(edit, Edit::InsertRows(_));
                let function = if insert {
                    Function::Il(count)
                } else {
                    Function::Dl(count)
                };
                (function, at.row..cursor.rows)
            }
        };
        self.go_to(at);
        self.select(&erased);
        // A row that is deleted at the top has not scrolled away, though avt treats it so.
        self.flush();
        self.cells.execute(function);
        self.at = self.avt_place();
        self.copies[changed.clone()].fill(None);
        self.cols * changed.len()
    }

    /// The cell that ends just before the column `end`, and the column at which it starts.
    pub(super) fn cell_before(&mut self, row: usize, end: usize) -> Option<(avt::Cell, usize)> {
        self.grow(row + 1);
        self.flush();
        let behind = self.cells.screen().row(row)?.cells().get(..end)?;
        let col = behind.iter().rposition(|cell| cell.width() > 0)?;
        (col + usize::from(behind[col].width()) == end).then(|| (behind[col], col))
    }

    /// The rows from the top, down to the lowest that was drawn on.
    pub(super) fn rows(&mut self) -> Vec<Row> {
        self.flush();
        self.copies[..mem::take(&mut self.moved)].fill(None);
        let rows = self.cells.screen().visible_rows().zip(&mut self.copies);
        let copied = rows.map(|(row, copy)| {
            let copy = copy.get_or_insert_with(|| Row::new(row.cells(), false));
            // An edit of the row below can end the wrap without touching this row's cells.
            copy.wraps = row.wraps_to_next();
            copy.clone()
        });
        copied.collect()
    }

    fn grow(&mut self, rows: usize) {
        if rows > self.copies.len() {
            self.run(Operation::Resize {
                cols: self.cols,
                rows,
            });
            self.grown += self.cols * (rows - self.copies.len());
            self.copies.resize(rows, Some(Row::default()));
            self.margins = None;
        }
    }

    /// Gives avt at least `rows` rows, and the cursor's margins.
    fn set_margins(&mut self, cursor: &Cursor, rows: usize) {
        let wanted = cursor.has_margins().then(|| cursor.region());
        self.grow(if wanted.is_some() { cursor.rows } else { rows });
        if wanted != self.margins {
            let region = cursor.region();
            let bottom = if wanted.is_some() {
                region.end as u16
            } else {
                0
            };
            self.run(Function::Decstbm(region.start as u16 + 1, bottom));
            (self.at, self.margins) = (Place::default(), wanted);
        }
    }

    fn go_to(&mut self, at: Place) {
        if at.col == self.at.col && at.row == self.at.row {
            return;
        }
        self.grow(at.row + 1);
        let (row, col) = (at.row as u16 + 1, at.col as u16);
        if at.col < self.cols {
            self.run(Function::Cup(row, col + 1));
        } else {
            // Only this puts the cursor past the last column. It also changes the pen.
            let place = CursorPresentation {
                row,
                col,
                origin_mode: false,
                pending_wrap: true,
            };
            self.run(Function::Decrsps(place));
            self.run(Function::Sgr(vec![SgrOp::Reset].into()));
            self.style = Style::PLAIN;
        }
        self.at = at;
    }

    fn select(&mut self, style: &Style) {
        if *style != self.style {
            self.run(pen::change(&self.style, style));
            self.style = *style;
        }
    }

    fn avt_place(&self) -> Place {
        let cursor = self.cells.cursor();
        Place {
            row: cursor.row,
            col: cursor.col,
        }
    }

    fn flush(&mut self) {
        if !self.unprinted.is_empty() {
            let print = Function::Print(self.unprinted.as_str().into());
            self.cells
                .execute_with(print, Departures(&mut self.departed));
            self.unprinted.clear();
        }
    }

    fn run<'a>(&mut self, operation: impl Into<Operation<'a>>) {
        self.flush();
        self.cells
            .execute_with(operation.into(), Departures(&mut self.departed));
    }
}

/// Keeps the rows that leave the top.
struct Departures<'a>(&'a mut Option<Vec<Row>>);

impl Observer for Departures<'_> {
    type Output = ();

    fn evicted(&mut self, _: &mut Observation<'_>, row: &avt::Row) {
        if let Some(departed) = self.0 {
            // A wrapped row keeps its blanks, which belong to its line at any later width.
            let wraps = row.wraps_to_next();
            let cells = if wraps {
                row.cells()
            } else {
                without_blanks(row.cells())
            };
            departed.push(Row::new(cells, wraps));
        }
    }

    fn end(&mut self, _: &mut Observation<'_>) {}
}
