//! The text view: output without its escape sequences.
//!
//! It only grows. It remembers the place on screen where its text ends, and compares the cursor with
//! that before each character: ahead is a gap, and behind is a repaint, which starts a new line.

use unicode_width::UnicodeWidthChar;
use vte::Params;

use super::tape::Tape;
use crate::term::{MAX_REPEAT, Place, Terminal, parameter};

/// A run of the text, or a line feed, and where the child put it.
pub(super) struct Stroke {
    pub(super) text: std::ops::Range<u64>,
    /// Its row counts those that have scrolled away.
    pub(super) at: Place,
}

pub(crate) struct TextView {
    pub(crate) terminal: Terminal,
    pub(super) text: Tape,
    /// Kept only while an echo is being watched for.
    pub(super) strokes: Option<Vec<Stroke>>,
    /// Set by each call that vte makes on its way back to the ground state.
    pub(super) at_ground: bool,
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
            strokes: None,
            at_ground: false,
            end: Place::default(),
            line_open: false,
            line_gone: false,
        }
    }

    pub(crate) fn resize(&mut self, (cols, rows): (u16, u16), at: Place) {
        self.line_gone |= self.line_open && self.terminal.cursor.at != self.end;
        self.terminal.cursor.resize(cols.into(), rows.into(), at);
        self.end = at;
    }

    pub(super) fn print_ascii(&mut self, run: &str) {
        self.append(run);
        self.terminal.cursor.print_narrow(run.len());
        self.end = self.terminal.cursor.at;
    }

    pub(super) fn print_non_ascii(&mut self, run: &str) {
        if run.as_bytes().contains(&0xC2) {
            return run.chars().for_each(|c| vte::Perform::print(self, c));
        }
        self.append(run);
        for c in run.chars() {
            self.pass_over(c);
        }
        self.end = self.terminal.cursor.at;
    }

    fn pass_over(&mut self, c: char) {
        let cursor = &mut self.terminal.cursor;
        // Most alphabets end below the first combining mark, or lie in the Cyrillic block.
        match c {
            ' '..='~' | '\u{ae}'..='\u{2ff}' | '\u{400}'..='\u{482}' => cursor.print_narrow(1),
            _ => match c.width() {
                Some(0) => {}
                Some(2) => cursor.print_wide(),
                _ => cursor.print_narrow(1),
            },
        }
    }

    fn append(&mut self, run: &str) {
        let at = self.terminal.cursor.at;
        if self.line_gone || at.col != self.end.col || at.row != self.end.row {
            if self.line_gone || at < self.end {
                self.end_line(usize::from(self.line_open));
            } else {
                self.fill_gap();
            }
        }
        self.push_stroke(run);
        self.line_open = true;
    }

    fn push_stroke(&mut self, run: &str) {
        if let Some(strokes) = &mut self.strokes {
            let (start, cursor) = (self.text.end(), &self.terminal.cursor);
            let at = Place {
                row: cursor.scrolled + cursor.at.row,
                ..cursor.at
            };
            strokes.push(Stroke {
                text: start..start + run.len() as u64,
                at,
            });
        }
        self.text.kept.push_str(run);
    }

    fn end_line(&mut self, newlines: usize) {
        self.text.kept.push_str(&"\n".repeat(newlines));
        (self.line_open, self.line_gone) = (false, false);
    }

    fn fill_gap(&mut self) {
        let at = self.terminal.cursor.at;
        if self.line_gone || at <= self.end {
            return;
        }
        if at.row > self.end.row {
            self.end_line(at.row - self.end.row);
            self.end.col = 0;
        }
        self.text.kept.push_str(&" ".repeat(at.col - self.end.col));
        self.line_open |= at.col > self.end.col;
        self.end = at;
    }

    pub(super) fn control(&mut self, byte: u8) {
        let cursor = &mut self.terminal.cursor;
        match byte {
            b'\r' => {
                cursor.at.col = 0;
                if !self.line_open && cursor.at.row == self.end.row {
                    self.end.col = 0;
                }
            }
            b'\n' | 0x0b | 0x0c => {
                if cursor.at.row > self.end.row && !self.line_gone {
                    let skipped = cursor.at.row - self.end.row;
                    self.end_line(skipped);
                }
                self.push_stroke("\n");
                (self.line_open, self.line_gone) = (false, false);
                self.terminal.cursor.line_feed();
                if self.terminal.modes.new_line {
                    self.terminal.cursor.at.col = 0;
                }
                self.end = self.terminal.cursor.at;
            }
            b'\t' => {
                self.append("\t");
                self.terminal.cursor.tab(1);
                self.end = self.terminal.cursor.at;
            }
            0x08 => cursor.back(1),
            _ => {}
        }
    }

    fn repeat(&mut self, count: usize) {
        let last = self
            .text
            .kept
            .chars()
            .next_back()
            .filter(|c| !c.is_control());
        let Some(last) = last.filter(|_| self.terminal.cursor.at.col > 0) else {
            return;
        };
        let run = last.to_string().repeat(count.min(MAX_REPEAT.into()));
        if last.is_ascii() {
            self.print_ascii(&run)
        } else {
            self.print_non_ascii(&run)
        }
    }

    /// Whether a sequence erases or moves the last character of the text.
    fn disturbs_line(&self, action: char, scope: usize) -> bool {
        let (at, end) = (self.terminal.cursor.at, self.end);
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

impl vte::Perform for TextView {
    fn print(&mut self, c: char) {
        if !c.is_control() {
            self.append(c.encode_utf8(&mut [0; 4]));
            self.pass_over(c);
            self.end = self.terminal.cursor.at;
        }
    }

    fn execute(&mut self, byte: u8) {
        self.at_ground |= matches!(byte, 0x18 | 0x1a);
        self.control(byte);
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], ignore: bool, action: char) {
        self.at_ground = true;
        if ignore {
            return;
        }
        let was_alternate = self.terminal.modes.is_alternate();
        self.terminal.control(params, intermediates, action);
        self.line_gone |= self.line_open && was_alternate != self.terminal.modes.is_alternate();
        match (intermediates, action) {
            ([], 'H' | 'm') => {}
            ([], 'C') => self.fill_gap(),
            ([b'?'], 'h') if params.iter().any(|mode| mode == [25]) => self.fill_gap(),
            ([], 'b') => self.repeat(parameter(params, 0, 1)),
            ([], _) => {
                self.line_gone |=
                    self.line_open && self.disturbs_line(action, parameter(params, 0, 0));
            }
            _ => {}
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, action: u8) {
        self.at_ground = true;
        match (intermediates, action) {
            ([], b'D') => self.control(b'\n'),
            ([], b'E') => b"\n\r".iter().for_each(|&control| self.control(control)),
            ([], b'M') => self.line_gone |= self.terminal.cursor.reverse_feed() && self.line_open,
            ([], _) => {
                self.terminal.escape(action);
                self.line_gone |= self.line_open && action == b'c';
            }
            _ => {}
        }
    }

    fn osc_dispatch(&mut self, parts: &[&[u8]], ended_by_bell: bool) {
        self.at_ground = ended_by_bell;
        self.terminal.command(parts, ended_by_bell);
    }

    fn hook(&mut self, _: &Params, intermediates: &[u8], _: bool, action: char) {
        self.terminal.device_string(intermediates, action);
    }

    fn terminated(&self) -> bool {
        self.at_ground
    }
}
