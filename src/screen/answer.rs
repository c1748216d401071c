//! The answer of `ask`: what a person sees between an input and the next prompt.

use unicode_width::UnicodeWidthStr;

use super::row::Row;
use super::scrollback::Scrollback;
use super::search::{Blanks, Lines};
use super::surface::{Surface, TooLong};
use super::transcript::Transcript;
use crate::pattern::floor_boundary;
use crate::term::{Place, Terminal};

/// A transcript that also keeps the rows which leave a scrolling region below a header.
pub(crate) struct Answer(Transcript);

impl Answer {
    /// Goes on from a terminal's state, on blank cells.
    pub(crate) fn new(terminal: Terminal) -> Self {
        Self(Transcript::new(terminal))
    }

    pub(crate) fn start_at_cursor(&mut self) {
        self.start_at(self.0.grid.emulator.main_cursor());
    }

    /// Starts on the row below this one, which counts the rows that have scrolled away.
    pub(crate) fn start_below(&mut self, row: usize) {
        let scrolled = self.0.grid.emulator.terminal.cursor.scrolled;
        self.start_at(Place {
            row: (row + 1).saturating_sub(scrolled),
            col: 0,
        });
    }

    fn start_at(&mut self, start: Place) {
        self.0.start_at(start, Scrollback::of_every_region());
    }

    /// The text from `start` to the cursor with wrapped rows joined, unless the cursor is before it.
    fn text_to_cursor(&self, start: Place) -> Result<Option<String>, TooLong> {
        if self.0.cursor().is_none_or(|cursor| cursor < start) {
            return Ok(None);
        }
        let mut screen = self.0.screen_from(start)?;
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
    pub(crate) fn screen_before_cursor(&self) -> Result<Option<String>, TooLong> {
        let top = Place {
            row: self.0.rows().0.len(),
            col: 0,
        };
        self.text_to_cursor(top.max(self.0.start()))
    }

    /// All the text before a prompt of this many bytes, which ends at the cursor.
    pub(crate) fn all_before_prompt(&self, length: usize) -> Result<String, TooLong> {
        let mut text = self.text_to_cursor(self.0.start())?.unwrap_or_default();
        let prompt = text.split_off(floor_boundary(&text, text.len().saturating_sub(length)));
        // An input that fills its last row exactly may wrap on to one more, which stays empty.
        let start = self.0.start();
        let above = start.row.checked_sub(1).filter(|_| start.col == 0);
        let above = above.and_then(|row| self.0.all_rows().into_iter().nth(row));
        if text.starts_with('\n') && above.is_some_and(|row| row.wraps) {
            text.remove(0);
        }
        // After an unfinished line, zsh and fish reach the next row by filling this one with spaces.
        if text.ends_with("  ") && prompt.width() == self.0.grid.emulator.main_cursor().col {
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        Ok(text)
    }
}

impl Surface for Answer {
    fn step(&mut self, raw: &str) -> Result<usize, TooLong> {
        self.0.step(raw)
    }

    fn resize(&mut self, size: (u16, u16)) -> Result<(), TooLong> {
        self.0.resize(size)
    }
}

#[cfg(test)]
mod tests;
