//! The text view: output without its escape sequences.
//!
//! It only grows. It remembers the place on screen where its text ends, and compares the cursor with
//! that before each character: ahead is a gap, and behind is a repaint, which starts a new line.

use super::printed::{Erasure, PrintLog, PrintedLine};
use super::tape::Tape;
use crate::term::{Handler, Join, Place, Reflowed, Sequence, Terminal, TextRun};

const SPACES: &str = "                                ";
const NEWLINES: &str = "\n\n\n\n\n\n\n\n";

pub(crate) struct TextView {
    pub(crate) terminal: Terminal,
    pub(super) text: Tape,
    /// Kept only while an echo is being watched for.
    pub(super) log: Option<PrintLog>,
    /// The last sequence opened a synchronized update.
    opened_update: bool,
    end: Place,
    /// The last line has text on it.
    line_open: bool,
    /// That text was erased or moved, so nothing may join it.
    line_gone: bool,
}

impl TextView {
    pub(super) fn new(terminal: Terminal) -> Self {
        Self {
            terminal,
            text: Tape::default(),
            log: None,
            opened_update: false,
            end: Place::default(),
            line_open: false,
            line_gone: false,
        }
    }

    pub(super) fn resize(&mut self, size: (u16, u16), places: Reflowed) {
        self.leave_at(self.terminal.cursor.at);
        self.terminal.resize(size, places);
        self.end = places.at;
    }

    pub(super) fn take_opened_update(&mut self) -> bool {
        std::mem::take(&mut self.opened_update)
    }

    /// The place on the screen where the text ends.
    #[cfg(any(windows, test))]
    pub(super) fn text_end(&self) -> Place {
        self.end
    }

    /// Says that the text's end is now at this place, because it has been drawn again.
    #[cfg(any(windows, test))]
    pub(super) fn resume_at(&mut self, end: Place) {
        let cols = self.terminal.cursor.cols;
        self.end = Place {
            col: end.col.min(cols),
            ..end
        };
    }

    /// Says that the rows are about to move, while the cursor is at this place.
    pub(super) fn leave_at(&mut self, cursor: Place) {
        self.line_gone |= self.line_open && cursor != self.end;
        self.end = cursor;
    }

    pub(super) fn append(&mut self, run: &str) {
        let at = self.terminal.cursor.at;
        if self.line_gone || at.col != self.end.col || at.row != self.end.row {
            if self.line_gone || at < self.end {
                self.end_line(usize::from(self.line_open));
            } else {
                self.fill_gap();
            }
        }
        self.text.kept.push_str(run);
        if let Some(log) = &mut self.log {
            log.print(run, self.text.end(), &self.terminal);
        }
        self.line_open = true;
    }

    /// The last line, which has not ended, as far as it is logged.
    pub(super) fn open_line(&self) -> PrintedLine {
        let mut open = self
            .log
            .as_ref()
            .map(|log| log.open.clone())
            .unwrap_or_default();
        open.text.end = self.text.end();
        open
    }

    fn log_erasure(&mut self, how: Erasure) {
        if let Some(log) = &mut self.log {
            log.erase(0..self.terminal.cursor.rows, how, &self.terminal);
        }
    }

    /// Adds `count` bytes from a run of equal ones. Unoptimised, `str::repeat` is several times slower.
    fn push_copies(&mut self, run: &str, mut count: usize) {
        while count > 0 {
            let length = if count < run.len() { count } else { run.len() };
            self.text.kept.push_str(&run[..length]);
            count -= length;
        }
    }

    pub(super) fn end_line(&mut self, newlines: usize) {
        self.push_copies(NEWLINES, newlines);
        if let Some(log) = self.log.as_mut().filter(|_| newlines > 0) {
            log.end_line(self.text.end(), false, &self.terminal);
        }
        self.line_open = false;
        self.line_gone = false;
    }

    pub(super) fn fill_gap(&mut self) {
        let at = self.terminal.cursor.at;
        if self.line_gone || at <= self.end {
            return;
        }
        if at.row > self.end.row {
            self.end_line(at.row - self.end.row);
            self.end.col = 0;
        }
        self.push_copies(SPACES, at.col - self.end.col);
        self.line_open |= at.col > self.end.col;
        self.end = at;
    }

    /// Ends the line, and moves the cursor with `feed`.
    fn line_feed(&mut self, feed: fn(&mut Terminal)) {
        let row = self.terminal.cursor.at.row;
        if row > self.end.row && !self.line_gone {
            self.end_line(row - self.end.row);
        }
        self.text.kept.push('\n');
        if let Some(log) = &mut self.log {
            log.end_line(self.text.end(), true, &self.terminal);
        }
        self.line_open = false;
        self.line_gone = false;
        feed(&mut self.terminal);
        self.end = self.terminal.cursor.at;
    }

    /// Whether a sequence erases or moves the last character of the text.
    fn disturbs_line(&self, action: char, scope: usize) -> bool {
        let at = self.terminal.cursor.at;
        let end = self.end;
        match (action, scope) {
            ('J', 0) => at < end,
            ('K', 0) | ('@' | 'P', _) => at.row == end.row && at < end,
            ('X', _) => at.row == end.row && at < end && at.col + scope.max(1) >= end.col,
            ('J' | 'K', 1) => at.row == end.row && at.col + 1 >= end.col,
            ('K', 2) => at.row == end.row,
            ('L' | 'M', _) => at.row <= end.row,
            ('J', 2) | ('S' | 'T', _) => true,
            _ => false,
        }
    }
}

impl Handler for TextView {
    #[inline(always)]
    fn terminal(&mut self) -> &mut Terminal {
        &mut self.terminal
    }

    #[inline(always)]
    fn print(&mut self, run: TextRun<'_>) {
        self.append(run.text);
        self.terminal.cursor.print(run.count, run.width);
        self.end = self.terminal.cursor.at;
    }

    #[inline(always)]
    fn takes_plain_runs(&self) -> bool {
        self.log.is_none() && self.terminal.pen.charsets.are_plain()
    }

    fn repeat(&mut self, run: TextRun<'_>) {
        let text = &run.text.repeat(run.count);
        self.print(TextRun { text, ..run });
    }

    fn join(&mut self, join: Join) {
        self.append(join.mark.encode_utf8(&mut [0; 4]));
        self.terminal.cursor.join(join);
        self.end = self.terminal.cursor.at;
    }

    fn control(&mut self, byte: u8) {
        match byte {
            b'\r' => {
                self.terminal.control(byte);
                if !self.line_open && self.terminal.cursor.at.row == self.end.row {
                    self.end.col = 0;
                }
            }
            b'\t' => {
                self.append("\t");
                self.terminal.control(byte);
                self.end = self.terminal.cursor.at;
            }
            0x08 => self.terminal.control(byte),
            _ => self.line_feed(|terminal| terminal.control(b'\n')),
        }
    }

    fn sequence(&mut self, sequence: &Sequence<'_>) {
        let modes = &self.terminal.modes;
        let was_alternate = modes.is_alternate();
        let was_updating = modes.is_updating();
        self.terminal.sequence(sequence);
        self.opened_update = self.terminal.modes.is_updating() && !was_updating;
        if was_alternate != self.terminal.modes.is_alternate() {
            self.line_gone |= self.line_open;
            self.log_erasure(Erasure::Switched);
        } else if (sequence.intermediates, sequence.action) == (b"?", 'h')
            && sequence.values.contains(&1049)
        {
            self.line_gone |= self.line_open;
            self.log_erasure(Erasure::Cleared);
        } else if let Some(log) = &mut self.log {
            log.sequence(sequence, &self.terminal);
        }
        match (sequence.intermediates, sequence.action) {
            ([], 'H') => {}
            ([], 'C') => self.fill_gap(),
            ([b'?'], 'h') if sequence.values.contains(&25) => self.fill_gap(),
            ([], action) => {
                self.line_gone |=
                    self.line_open && self.disturbs_line(action, sequence.parameter(0, 0));
            }
            _ => {}
        }
    }

    fn escape(&mut self, intermediates: &[u8], action: u8) {
        match (intermediates, action) {
            ([], b'D') => self.line_feed(|terminal| terminal.cursor.index()),
            ([], b'E') => b"\n\r".iter().for_each(|&byte| self.control(byte)),
            _ => {
                let moves_text =
                    action == b'c' || (action == b'M' && self.terminal.cursor.is_at_top());
                self.line_gone |= self.line_open && intermediates.is_empty() && moves_text;
                if intermediates.is_empty() && action == b'c' {
                    self.log_erasure(Erasure::Cleared);
                }
                self.terminal.escape(intermediates, action);
            }
        }
    }

    fn wants_pause(&self) -> bool {
        self.opened_update
    }
}
