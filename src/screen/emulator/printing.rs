//! Puts text into cells: wrapping, insert mode, and marks that join a cell.

use super::Emulator;
use crate::screen::buffer::Edit;
use crate::screen::cell::Cell;
use crate::term::{Join, MAX_CLUSTER, Terminal, TextRun};

/// What became of the last character, while wrapping is off.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unwrapped {
    Narrow,
    Wide,
    /// It was wide, and had no room.
    Dropped,
}

impl Emulator {
    /// A space with the current style and link, of which printed cells are copies.
    #[inline(always)]
    pub(super) fn model(&self) -> Cell {
        let cell = Cell::styled(self.terminal.pen.style);
        match &self.terminal.link {
            Some(link) => cell.with_link(link),
            None => cell,
        }
    }

    /// Draws a run that has one `char` for each cell, a row at a time, in cells that are like `model`.
    pub(super) fn draw(&mut self, mut run: TextRun<'_>, model: &Cell) {
        if self.terminal.cursor.no_wrap {
            return self.draw_without_wrapping(run, model);
        }
        loop {
            let cursor = &self.terminal.cursor;
            if cursor.at.col + run.count * run.width <= cursor.cols {
                return self.draw_on_row(run, model);
            }
            let room = (cursor.cols - cursor.at.col) / run.width;
            if room > 0 {
                self.draw_on_row(run.take_cells(room), model);
            }
            self.wrap(run.width, model);
            // A wide character has no room on a screen of one column.
            if run.width > self.terminal.cursor.cols {
                self.terminal.cursor.print(0, run.width);
                run.take_cells(1);
            }
        }
    }

    /// Each character that has no room overwrites the one before it. A wide one is dropped instead,
    /// unless it comes straight after a wide one that shows.
    fn draw_without_wrapping(&mut self, mut run: TextRun<'_>, model: &Cell) {
        if run.width == 1 || !self.terminal.last.is_fresh() {
            self.unwrapped = Unwrapped::Narrow;
        }
        while run.count > 0 {
            let cursor = &mut self.terminal.cursor;
            cursor.at = cursor.shown_at();
            let room = (cursor.cols - cursor.at.col) / run.width;
            if room > 0 {
                self.draw_on_row(run.take_cells(room.min(run.count)), model);
                if run.width == 2 {
                    self.unwrapped = Unwrapped::Wide;
                }
            } else {
                let cell = run.take_cells(1);
                if let (Unwrapped::Wide, Some(end @ 2..)) = (self.unwrapped, cursor.printed_to()) {
                    cursor.at.col = end - 2;
                    self.draw_on_row(cell, model);
                } else {
                    self.unwrapped = Unwrapped::Dropped;
                }
                self.terminal.cursor.at.col = self.terminal.cursor.cols - 1;
            }
            if self.recorder.is_none() && !self.terminal.modes.insert && run.count > 1 {
                run.take_cells(run.count - 1);
            }
        }
    }

    /// Draws `count` copies of a cell, at this width.
    pub(super) fn draw_copies(&mut self, cell: &Cell, count: usize, width: usize) {
        let first = cell.text().chars().next().unwrap_or(' ');
        let text = &first.to_string().repeat(count);
        self.draw(TextRun::new(text, count, width), cell);
    }

    #[inline(always)]
    fn draw_on_row(&mut self, run: TextRun<'_>, model: &Cell) {
        if self.recorder.is_some() && run.count > 0 {
            let at = self.terminal.cursor.at;
            self.before_drawing(at, at.with_col(at.col + run.count * run.width - 1));
        }
        let Terminal { cursor, modes, .. } = &mut self.terminal;
        let row = self.buffer.rows[cursor.at.row].edit();
        let col = cursor.at.col;
        let stored = row.cells.len();
        if modes.insert {
            row.insert(col..cursor.cols, run.count * run.width, model.style());
            self.work += cursor.cols;
        }
        row.print(col, run, model);
        self.work += 4 * run.count + row.cells.len() - stored;
        cursor.print(run.count, run.width);
    }

    /// Goes to the start of the next row, for a cell of `width` columns.
    fn wrap(&mut self, width: usize, model: &Cell) {
        let from = self.terminal.cursor.at;
        let scrolls = self.terminal.cursor.is_at_bottom();
        self.before_drawing(from, from);
        let cursor = &mut self.terminal.cursor;
        if let Some(recorder) = self.recorder.as_mut().filter(|_| scrolls) {
            recorder.note_scroll(cursor.region(), 1);
        }
        if width == 2 && from.col == cursor.cols {
            let row = self.buffer.rows[from.row].edit();
            row.pad(cursor.cols);
            row.keep_last_space();
        }
        // On the last row, below the scrolling region, the cursor wraps to the start of the same row.
        if scrolls || from.row + 1 < cursor.rows {
            self.buffer.wrap(cursor, model.style());
        }
        cursor.wrap(1);
        cursor.at.col = 0;
        self.work += 64 + cursor.cols;
    }

    /// Adds a character to a cell that is already drawn.
    pub(super) fn extend_cell(&mut self, join: Join) {
        let row = self.terminal.cursor.at.row;
        let new_width = self.terminal.cursor.return_to_joined(join);
        let Some(col) = self.buffer.cell_before(row, join.end) else {
            if let Some(width) = new_width {
                let blank = Cell::BLANK.with_text(if width == 2 { "\u{3000}" } else { " " });
                self.draw_copies(&blank, 1, width);
            }
            return;
        };
        // The cell keeps its own style, whatever the pen is by now.
        let old = self.buffer.rows[row].cell(col);
        let mut text = old.text().to_owned();
        if text.len() + join.mark.len_utf8() <= MAX_CLUSTER {
            text.push(join.mark);
        }
        let cell = old.with_text(&text);
        let Some(width) = new_width else {
            let row = self.buffer.rows[row].edit();
            row.pad(join.end);
            row.cells[col] = cell;
            return;
        };
        self.edit(if self.terminal.modes.insert {
            Edit::DeleteCells(cell.width())
        } else {
            Edit::EraseCells(cell.width())
        });
        self.draw_copies(&cell, 1, width);
        if col == 0 && width <= self.terminal.cursor.cols {
            let first = &mut self.buffer.rows[row].edit().cells[0];
            *first = first.with_printed_wide(cell.was_printed_wide());
        }
    }
}
