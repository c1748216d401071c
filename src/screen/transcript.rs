//! The main screen together with the rows that have left its top, from a starting place on.

use unicode_width::UnicodeWidthStr;

use super::Screen;
use super::grid::Grid;
use super::rewrap::{InLine, rewrap};
use super::row::{Row, without_blanks};
use super::search::{Blanks, Lines};
use super::surface::{Surface, TooLong};
use crate::pattern::floor_boundary;
use crate::secrets::Secrets;
use crate::term::{Place, Style, Terminal};

pub(crate) const MAX_ROWS: usize = 60_000;
pub(crate) const MAX_CELLS: usize = 8_000_000;

pub(crate) struct Transcript {
    grid: Grid,
    scrollback: Vec<Row>,
    /// Its row counts from the first of the scrollback. Nothing is kept until it is set.
    start: Option<Place>,
}

impl Transcript {
    /// Goes on from a terminal's state, on blank cells.
    pub(crate) fn new(terminal: Terminal) -> Self {
        Self {
            grid: Grid::resume(terminal),
            scrollback: Vec::new(),
            start: None,
        }
    }

    pub(crate) fn start_at_cursor(&mut self) {
        self.start_at(self.grid.emulator.main_cursor());
    }

    /// Starts on the row below this one, which counts the rows that have scrolled away.
    pub(crate) fn start_below(&mut self, row: usize) {
        let scrolled = self.grid.emulator.terminal.cursor.scrolled;
        self.start_at(Place {
            row: (row + 1).saturating_sub(scrolled),
            col: 0,
        });
    }

    fn start_at(&mut self, start: Place) {
        self.grid.emulator.keep_scrollback();
        self.start = Some(start);
    }

    fn collect(&mut self) -> Result<(), TooLong> {
        let Some(start) = &mut self.start else {
            return Ok(());
        };
        self.scrollback.extend(self.grid.emulator.take_scrollback());
        let cleared = self.grid.emulator.take_cleared();
        // Once the starting place is erased, what is drawn above it is newer than the start.
        let top = Place {
            row: self.scrollback.len(),
            col: 0,
        };
        if cleared.screen {
            *start = top.min(*start);
        }
        if cleared.scrollback {
            *start = top.max(*start);
            start.row -= top.row;
            self.scrollback.clear();
        }
        match self.scrollback.len().saturating_sub(start.row) > self.most_rows() {
            true => Err(TooLong),
            false => Ok(()),
        }
    }

    fn cols(&self) -> usize {
        self.grid.emulator.terminal.cursor.cols
    }

    fn most_rows(&self) -> usize {
        MAX_ROWS.min(MAX_CELLS / self.cols())
    }

    fn all_rows(&self) -> Vec<Row> {
        [
            self.scrollback.clone(),
            self.grid.emulator.main().rows.clone(),
        ]
        .concat()
    }

    /// The rows from the start down to the last that shows anything or has the cursor.
    fn screen_from(&self, mut start: Place) -> Result<Screen, TooLong> {
        let (cols, mut cursor) = (self.cols(), self.grid.emulator.main_cursor());
        let passed = start.row.min(self.scrollback.len());
        let mut rows = [&self.scrollback[passed..], &self.grid.emulator.main().rows].concat();
        cursor.row += self.scrollback.len() - passed;
        start.row -= passed;
        rows.drain(..start.row.min(rows.len()));
        if let Some(first) = rows.first_mut() {
            let before = start.col.min(first.cells.len());
            first.edit().erase(0..before, &Style::PLAIN);
        }
        let has_cursor = cursor.row >= start.row;
        cursor.row = cursor.row.saturating_sub(start.row);
        let in_line = InLine::of(cursor, &rows);
        let mut rows = rewrap(
            &rows,
            cols,
            self.most_rows() + self.grid.emulator.terminal.cursor.rows,
        );
        let cursor = in_line.among(&rows);
        let last = rows
            .iter()
            .rposition(|row| !without_blanks(&row.cells).is_empty());
        rows.resize(last.unwrap_or(0).max(cursor.row) + 1, Row::default());
        if rows.len() > self.most_rows() {
            return Err(TooLong);
        }
        let modes = self.grid.emulator.terminal.modes;
        Ok(Screen {
            rows,
            cursor,
            cursor_visible: has_cursor && !modes.hidden_cursor && !modes.is_alternate(),
            alternate: false,
            ..self.grid.screen(Secrets::default())
        })
    }

    /// The text from `start` to the cursor with wrapped rows joined, unless the cursor is before it.
    fn text_to_cursor(&mut self, start: Place) -> Result<Option<String>, TooLong> {
        let mut cursor = self.grid.emulator.main_cursor();
        cursor.row += self.scrollback.len();
        if cursor < start {
            return Ok(None);
        }
        let mut screen = self.screen_from(start)?;
        let Place { row, col } = screen.cursor;
        screen.rows.truncate(row + 1);
        let last = &mut screen.rows[row];
        *last = Row::new(&last.cells[..col.min(last.cells.len())], false);
        let text = Lines::new(&screen, Blanks::BeforeCursor).text;
        let blanked = text
            .bytes()
            .take(start.col)
            .take_while(|&byte| byte == b' ')
            .count();
        Ok(Some(text[blanked..text.len() - 1].to_owned()))
    }

    /// That part of the text up to the cursor which is still on the screen.
    pub(crate) fn screen_before_cursor(&mut self) -> Result<Option<String>, TooLong> {
        let top = Place {
            row: self.scrollback.len(),
            col: 0,
        };
        self.text_to_cursor(top.max(self.start.unwrap_or_default()))
    }

    /// All the text before a prompt of this many bytes, which ends at the cursor.
    pub(crate) fn all_before_prompt(&mut self, length: usize) -> Result<String, TooLong> {
        let mut text = self
            .text_to_cursor(self.start.unwrap_or_default())?
            .unwrap_or_default();
        let prompt = text.split_off(floor_boundary(&text, text.len().saturating_sub(length)));
        // An input that fills its last row exactly may wrap on to one more, which stays empty.
        let start = self.start.unwrap_or_default();
        let above = start.row.checked_sub(1).filter(|_| start.col == 0);
        let above = above.and_then(|row| self.all_rows().into_iter().nth(row));
        if text.starts_with('\n') && above.is_some_and(|row| row.wraps) {
            text.remove(0);
        }
        // After an unfinished line, zsh and fish reach the next row by filling this one with spaces.
        if text.ends_with("  ") && prompt.width() == self.grid.emulator.main_cursor().col {
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        Ok(text)
    }

    pub(crate) fn screen(&mut self, secrets: Secrets) -> Result<Screen, TooLong> {
        let mut screen = self.screen_from(self.start.unwrap_or_default())?;
        screen.cursor.col = screen.cursor.col.min(screen.cols - 1);
        Ok(Screen { secrets, ..screen })
    }
}

impl Surface for Transcript {
    fn step(&mut self, raw: &str) -> Result<usize, TooLong> {
        let taken = self.grid.step(raw);
        self.collect()?;
        Ok(taken)
    }

    fn resize(&mut self, size: (u16, u16)) -> Result<(), TooLong> {
        let start = self.start.map(|start| InLine::of(start, &self.all_rows()));
        self.grid.resize(size);
        self.scrollback.extend(self.grid.emulator.take_scrollback());
        self.start = start.map(|start| start.among(&self.all_rows()));
        self.collect()
    }
}

#[cfg(test)]
mod tests;
