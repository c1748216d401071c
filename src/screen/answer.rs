//! The answer of `ask`: what a person sees between an input and the next prompt.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::grid::Grid;
use super::row::Row;
use super::scrollback::Scrollback;
use super::search::{Blanks, Lines};
use super::surface::{Surface, TooLong};
use super::transcript::Transcript;
use crate::pattern::floor_boundary;
use crate::term::{Place, Terminal};

/// A transcript that also keeps the rows which leave a scrolling region below a header.
pub(crate) struct Answer {
    transcript: Transcript,
    /// The row that it was started on. These count the rows that have scrolled away.
    first_row: usize,
    /// The row beneath the input, and any rows lower down to which the input has moved.
    input_end: usize,
    moved: Range<usize>,
    /// The input's last row among the transcript's, and its text when the answer began.
    input_row: (usize, String),
}

impl Answer {
    /// Goes on from a terminal's state, on blank cells.
    pub(crate) fn new(terminal: Terminal) -> Self {
        Self {
            transcript: Transcript::new(Grid::resume(terminal)),
            first_row: 0,
            input_end: 0,
            moved: 0..0,
            input_row: Default::default(),
        }
    }

    pub(crate) fn start_at_cursor(&mut self) {
        self.start_at(self.transcript.grid.emulator.main_cursor());
    }

    /// Starts on this row, which counts the rows that have scrolled away.
    pub(crate) fn start_on(&mut self, row: usize) {
        (self.first_row, self.input_end) = (row, row);
        let row = row.saturating_sub(self.transcript.grid.emulator.terminal.cursor.scrolled);
        self.start_at(Place { row, col: 0 });
    }

    /// Says where the input is now, if the child has erased it or drawn it again.
    pub(crate) fn leave_out(&mut self, input_end: usize, moved: Range<usize>) {
        (self.input_end, self.moved) = (input_end, moved);
    }

    /// The number among the transcript's rows of one that counts all those that have scrolled away.
    fn index(&self, row: usize) -> usize {
        let emulator = &self.transcript.grid.emulator;
        let (gone, shown) = self.transcript.rows();
        let pinned = emulator.main().rows.len() - shown.len();
        (row + gone.len()).saturating_sub(emulator.terminal.cursor.scrolled + pinned)
    }

    fn start(&self) -> Place {
        let row = self.index(self.input_end);
        let beneath = Place { row, col: 0 };
        let start = self.transcript.start();
        match self.transcript.cursor() {
            // The prompt is asking again, with the input in it.
            Some(cursor) if cursor < beneath => start,
            // The answer has taken the input's place.
            _ if self.input_end < self.first_row => beneath,
            _ => beneath.max(start),
        }
    }

    fn start_at(&mut self, start: Place) {
        self.transcript
            .start_at(start, Scrollback::of_every_region());
        let row = start.row.saturating_sub(usize::from(start.col == 0));
        self.input_row = (row, self.shown_row(row).unwrap_or_default());
    }

    /// The text of one of the transcript's rows, unless that has scrolled away.
    fn shown_row(&self, row: usize) -> Option<String> {
        let (gone, shown) = self.transcript.rows();
        let row = shown.get(row.checked_sub(gone.len())?)?;
        Some(row.text(row.cells.len()).trim_end().to_owned())
    }

    /// Whether the answer has pushed the input off the screen, by scrolling or by a repaint that fills most
    /// of it. A program that draws only its latest screen, as tmux does, may then have left rows out.
    pub(crate) fn may_have_skipped_rows(&self) -> bool {
        let (row, input) = &self.input_row;
        let cursor = &self.transcript.grid.emulator.terminal.cursor;
        let is_replaced = |now: String| !now.starts_with(input) && 2 * cursor.at.row >= cursor.rows;
        self.shown_row(*row).is_none_or(is_replaced)
    }

    /// The text from `start` to the cursor with wrapped rows joined, unless the cursor is before it.
    fn text_to_cursor(&self, start: Place) -> Result<Option<String>, TooLong> {
        if self.transcript.cursor().is_none_or(|cursor| cursor < start) {
            return Ok(None);
        }
        let mut screen = self.transcript.screen_from(start)?;
        let Place { row, col } = screen.cursor;
        screen.rows.truncate(row + 1);
        let last = &mut screen.rows[row];
        *last = Row::new(&last.cells[..col.min(last.cells.len())], false);
        let within = |row| self.index(row).saturating_sub(start.row);
        let moved = within(self.moved.start)..within(self.moved.end);
        if moved.end <= row {
            screen.cursor.row -= screen.rows.drain(moved).len();
        }
        let text = Lines::new(&screen, Blanks::BeforeCursor).text;
        let blanked = text
            .bytes()
            .take(start.col)
            .take_while(|&byte| byte == b' ')
            .count();
        Ok(Some(text[blanked..text.len() - 1].to_owned()))
    }

    /// That part of the text up to the cursor which is still on the screen.
    pub(crate) fn screen_before_cursor(&self) -> Result<Option<String>, TooLong> {
        let top = Place {
            row: self.transcript.rows().0.len(),
            col: 0,
        };
        self.text_to_cursor(top.max(self.start()))
    }

    /// All the text before a prompt of this many bytes, which ends at the cursor.
    pub(crate) fn all_before_prompt(&self, length: usize) -> Result<String, TooLong> {
        let mut text = self.text_to_cursor(self.start())?.unwrap_or_default();
        let prompt = text.split_off(floor_boundary(&text, text.len().saturating_sub(length)));
        // An input that fills its last row exactly may wrap on to one more, which stays empty.
        let start = self.start();
        let above = start.row.checked_sub(1).filter(|_| start.col == 0);
        let above = above.and_then(|row| self.transcript.all_rows().into_iter().nth(row));
        if text.starts_with('\n') && above.is_some_and(|row| row.wraps) {
            text.remove(0);
        }
        // After an unfinished line, zsh and fish reach the next row by filling this one with spaces.
        if text.ends_with("  ") && prompt.width() == self.transcript.grid.emulator.main_cursor().col
        {
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        Ok(text)
    }
}

impl Surface for Answer {
    fn step(&mut self, raw: &str) -> Result<usize, TooLong> {
        self.transcript.step(raw)
    }

    fn resize(&mut self, size: (u16, u16)) -> Result<(), TooLong> {
        self.transcript.resize(size)
    }
}

#[cfg(test)]
mod tests;
