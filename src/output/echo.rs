//! Finds the line feed that ends the echo of a typed line.
//!
//! That is the first, unless the line reaches the right margin. Then some line editors wrap it with
//! line feeds of their own, and use more of them to move down over its rows.

use unicode_width::UnicodeWidthStr;

use super::tape::Tape;
use super::text::TextView;
use crate::term::{Cursor, Place};

/// Its rows count those that have scrolled away too.
pub(crate) struct Echo {
    /// The visible characters that have not come back yet, last first. They come in order, with
    /// whatever a line editor repaints between them.
    awaited: Vec<char>,
    scanned: u64,
    /// The kernel echoes, so every line feed before the whole line belongs to earlier output.
    certain: bool,
    /// Where the line's text must end, at the earliest.
    goal: Place,
    /// Where text last ended, and the lowest row that it did on.
    printed: Place,
    lowest_row: usize,
    /// The text offset after that line feed.
    pub(crate) end: Option<u64>,
}

impl Echo {
    pub(crate) fn new(line: &str, view: &TextView, certain: bool) -> Self {
        let visible = line
            .chars()
            .filter(|c| !c.is_whitespace() && !c.is_control());
        let cursor = &view.terminal.cursor;
        let (row, cells) = (
            cursor.scrolled + cursor.at.row,
            cursor.at.col + line.width(),
        );
        let wraps = cells.saturating_sub(1) / cursor.cols;
        Self {
            awaited: visible.rev().collect(),
            scanned: view.text.end(),
            certain,
            goal: Place {
                row: row + wraps,
                col: cells - wraps * cursor.cols,
            },
            printed: Place { row, col: 0 },
            lowest_row: row,
            end: None,
        }
    }

    /// `cursor` has not yet moved for it, and `text_end` is the place of the text before it.
    pub(super) fn line_feed(&mut self, text: &Tape, text_end: Place, cursor: &Cursor) {
        if self.end.is_some() {
            return;
        }
        for c in text.since(self.scanned).chars().filter(|&c| c != '\n') {
            self.awaited.pop_if(|next| *next == c);
            self.printed = Place {
                row: cursor.scrolled + text_end.row,
                ..text_end
            };
        }
        self.scanned = text.end();
        self.lowest_row = self.lowest_row.max(self.printed.row);
        let row = cursor.scrolled + cursor.at.row;
        let is_end = if self.certain {
            self.awaited.is_empty()
        } else if row < self.lowest_row.min(self.goal.row) {
            false
        } else {
            let at_margin = row == self.printed.row && self.printed.col + 1 >= cursor.cols;
            !at_margin || (self.awaited.is_empty() && self.printed >= self.goal)
        };
        self.end = is_end.then(|| text.end());
    }

    /// ConPTY may turn the child's line feed into a move. One before the whole line is back is a repaint's.
    pub(super) fn moved_down(&mut self, text: &Tape, text_end: Place, cursor: &Cursor) {
        if self.end.is_none() {
            self.line_feed(text, text_end, cursor);
            self.end = self.end.filter(|_| self.awaited.is_empty());
        }
    }

    /// An editor that goes straight back up is still painting: its line feed made room for a wide line,
    /// or wrapped one that fills its last row exactly.
    pub(super) fn cursor_rose(&mut self, text: &Tape, cursor: &Cursor, is_relative: bool) {
        let Some(end) = self.end.filter(|_| !self.certain) else {
            return;
        };
        let painting =
            self.printed.row < self.goal.row || (is_relative && self.goal.col == cursor.cols);
        if painting && text.since(end).bytes().all(|byte| byte == b'\n') {
            self.end = None;
        }
    }
}
