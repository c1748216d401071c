//! The answer of `ask`: what a person sees between an input and the next prompt.

use std::ops::Range;

use super::grid::Grid;
use super::row::Row;
use super::search::{Blanks, Lines};
use super::surface::{Surface, TooLong};
use super::transcript::Transcript;
use crate::pattern::floor_boundary;
use crate::term::{Columns, Place, Terminal};

/// A transcript that also keeps the rows which leave a scrolling region below a header.
///
/// Its callers number rows from the start of the session, counting all that have scrolled away.
pub(crate) struct Answer {
    transcript: Transcript,
    /// The row that it was started on.
    first_row: usize,
    /// The row beneath the input, and any rows lower down to which the input has moved.
    input_end: usize,
    moved: Range<usize>,
    /// The index of the input's last row in the transcript, and its text when the answer began.
    input_index: usize,
    input_text: String,
}

impl Answer {
    /// Goes on from a terminal's state, on blank cells.
    pub(crate) fn new(terminal: Terminal) -> Self {
        Self {
            transcript: Transcript::new(Grid::resume(terminal)),
            first_row: 0,
            input_end: 0,
            moved: 0..0,
            input_index: 0,
            input_text: String::new(),
        }
    }

    pub(crate) fn start_at_cursor(&mut self) {
        self.start_at(self.transcript.screen_cursor());
    }

    pub(crate) fn start_on(&mut self, row: usize) {
        self.first_row = row;
        self.input_end = row;
        let scrolled = self.transcript.terminal().cursor.scrolled;
        self.start_at(Place::new(row.saturating_sub(scrolled), 0));
    }

    fn start_at(&mut self, start: Place) {
        self.transcript.start_at(start, true);
        self.input_index = start.row.saturating_sub(usize::from(start.col == 0));
        self.input_text = self.input_row().unwrap_or_default();
    }

    /// Says where the input is now, if the child has erased it or drawn it again.
    pub(crate) fn leave_out(&mut self, input_end: usize, moved: Range<usize>) {
        self.input_end = input_end;
        self.moved = moved;
    }

    /// Turns a caller's row number into an index in the transcript.
    fn index(&self, row: usize) -> usize {
        let scrollback = self.transcript.scrollback();
        let scrolled = self.transcript.terminal().cursor.scrolled;
        (row + scrollback.rows.len()).saturating_sub(scrolled + scrollback.pinned)
    }

    fn start(&self) -> Place {
        let beneath = Place::new(self.index(self.input_end), 0);
        let start = self.transcript.scrollback().start;
        match self.transcript.cursor() {
            // The prompt is asking again, with the input in it.
            Some(cursor) if cursor < beneath => start,
            // The answer has taken the input's place.
            _ if self.input_end < self.first_row => beneath,
            _ => beneath.max(start),
        }
    }

    /// The text that is now on the input's last row, unless that has scrolled away.
    fn input_row(&self) -> Option<String> {
        let gone = self.transcript.scrollback().rows.len();
        let shown = self.transcript.shown_rows();
        let row = shown.get(self.input_index.checked_sub(gone)?)?;
        Some(row.text(row.cells.len()).trim_end().to_owned())
    }

    /// Whether the answer has pushed the input off the screen, by scrolling or by a repaint that fills most
    /// of it. A program that draws only its latest screen, as tmux does, may then have left rows out.
    pub(crate) fn may_have_skipped_rows(&self) -> bool {
        let cursor = &self.transcript.terminal().cursor;
        let is_low = 2 * cursor.at.row >= cursor.rows;
        let is_replaced = |now: String| is_low && !now.starts_with(&self.input_text);
        self.input_row().is_none_or(is_replaced)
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
        let blanks = text.len() - text.trim_start_matches(' ').len();
        Ok(Some(text[blanks.min(start.col)..text.len() - 1].to_owned()))
    }

    /// That part of the text up to the cursor which is still on the screen.
    pub(crate) fn screen_before_cursor(&self) -> Result<Option<String>, TooLong> {
        let top = Place::new(self.transcript.scrollback().rows.len(), 0);
        self.text_to_cursor(top.max(self.start()))
    }

    /// All the text before a prompt of this many bytes, which ends at the cursor.
    pub(crate) fn all_before_prompt(&self, length: usize) -> Result<String, TooLong> {
        let start = self.start();
        let mut text = self.text_to_cursor(start)?.unwrap_or_default();
        let prompt = text.split_off(floor_boundary(&text, text.len().saturating_sub(length)));
        // An input that fills its last row exactly may wrap on to one more, which stays empty.
        let above = start.row.checked_sub(1).filter(|_| start.col == 0);
        let above = above.and_then(|row| self.transcript.rows().nth(row));
        if text.starts_with('\n') && above.is_some_and(|row| row.wraps) {
            text.remove(0);
        }
        // After an unfinished line, zsh and fish reach the next row by filling this one with spaces.
        if text.ends_with("  ") && prompt.columns() == self.transcript.screen_cursor().col {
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
