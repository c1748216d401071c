//! Answers the child's questions about the terminal, claiming only what it does.

use super::cursor::Cursor;
use super::modes::Modes;
use super::sequence::Sequence;
use super::theme::Theme;
use crate::spec::{CELL_HEIGHT, CELL_WIDTH};

/// A child that leaves this much unread gets no further replies until it reads.
const MAX_PENDING: usize = 64 << 10;
const VERSION: &str = concat!("\x1bP>|expectty(", env!("CARGO_PKG_VERSION"), ")\x1b\\");
const KITTY_FLAGS: &str = "the kitty keyboard protocol's flags";
const PIXELS: &str = "a size in pixels";
const SCHEME: &str = "the colour scheme";

#[derive(Clone)]
pub(crate) struct Queries {
    pub(crate) answered: bool,
    /// Replies that are not yet written to the child.
    pub(crate) pending: Vec<u8>,
    /// What the last query asked for, if it got no reply.
    pub(crate) unanswered: Option<&'static str>,
}

impl Queries {
    pub(super) fn new(answered: bool) -> Self {
        Self {
            answered,
            pending: Vec::new(),
            unanswered: None,
        }
    }

    pub(super) fn reply(&mut self, subject: &'static str, reply: &str) {
        if self.answered && self.pending.len() < MAX_PENDING {
            self.pending.extend(reply.as_bytes());
            self.unanswered = None;
        } else {
            self.leave_unanswered(subject);
        }
    }

    pub(super) fn leave_unanswered(&mut self, subject: &'static str) {
        self.unanswered = Some(subject);
    }

    pub(super) fn sequence(
        &mut self,
        sequence: &Sequence<'_>,
        cursor: &Cursor,
        modes: &Modes,
        theme: Theme,
    ) {
        let intermediates = sequence.intermediates;
        let private = if let [b'?', ..] = intermediates {
            "?"
        } else {
            ""
        };
        let number = sequence.parameter(0, 0);
        match (intermediates, sequence.action, number) {
            ([], 'n', 5) => self.reply("the terminal's status", "\x1b[0n"),
            ([] | b"?", 'n', 6) => {
                let row = cursor.row() + 1;
                let col = cursor.col() + 1;
                let reply = format!("\x1b[{private}{row};{col}R");
                self.reply("the cursor's position", &reply);
            }
            ([], 'c', 0) => self.identify(),
            (b">", 'c', 0) => self.reply("secondary device attributes", "\x1b[>1;10;0c"),
            (b">", 'q', 0) => self.reply("the terminal's version", VERSION),
            (b"=", 'c', 0) => self.reply("tertiary device attributes", "\x1bP!|00000000\x1b\\"),
            // The window is open, and fills the display.
            ([], 't', 11) => self.reply("the window's state", "\x1b[1t"),
            ([], 't', 13) => self.reply("the window's position", "\x1b[3;0;0t"),
            ([], 't', 14..=16 | 18 | 19) => {
                let cell_height = usize::from(CELL_HEIGHT);
                let cell_width = usize::from(CELL_WIDTH);
                let (subject, height, width) = match number {
                    14 | 15 => (PIXELS, cursor.rows * cell_height, cursor.cols * cell_width),
                    16 => (PIXELS, cell_height, cell_width),
                    _ => ("the window's size", cursor.rows, cursor.cols),
                };
                self.reply(subject, &format!("\x1b[{};{height};{width}t", number - 10));
            }
            // DECRQM.
            (b"?$" | b"$", 'p', _) => {
                let is_on = match (private, number) {
                    ("", 4) => Some(modes.insert),
                    ("", 20) => Some(modes.new_line),
                    // Modes 5 and 2048 have no effect, and are followed only to check that they are restored.
                    ("", _) | (_, 5 | 2048) => None,
                    // Mode 2031 reports changes of the colour scheme, so it needs a scheme.
                    (_, 2031) if theme.is_light().is_none() => None,
                    _ => modes.get(number as u16, cursor),
                };
                let state = match is_on {
                    Some(true) => 1,
                    Some(false) => 2,
                    // An emoji sequence is always kept in one cell, so that mode is on for good.
                    None if (private, number) == ("?", 2027) => 3,
                    None => 0,
                };
                let reply = format!("\x1b[{private}{number};{state}$y");
                self.reply("a mode's state", &reply);
            }
            ([], 't', 20 | 21) => self.leave_unanswered("the window's title"),
            (b"?", 'u', _) if modes.has_kitty => {
                self.reply(KITTY_FLAGS, &format!("\x1b[?{}u", modes.kitty_flags()));
            }
            (b"?", 'u', _) => self.leave_unanswered(KITTY_FLAGS),
            (b"?", 'n', 996) => match theme.is_light() {
                Some(false) => self.reply(SCHEME, "\x1b[?997;1n"),
                Some(true) => self.reply(SCHEME, "\x1b[?997;2n"),
                None => self.leave_unanswered(SCHEME),
            },
            (b"?", 'n' | 'S' | 'm', _) => self.leave_unanswered("an xterm feature's state"),
            _ => {}
        }
    }

    /// A VT220 with colour.
    pub(super) fn identify(&mut self) {
        self.reply("device attributes", "\x1b[?62;22c");
    }

    /// Answers XTGETTCAP and DECRQSS that what they ask for is not known. A program such as nvim would
    /// choose other colours after any other answer.
    pub(super) fn device_string(&mut self, intermediates: &[u8], action: char) {
        match (intermediates, action) {
            (b"+", 'q') => self.reply("a terminfo capability", "\x1bP0+r\x1b\\"),
            (b"$", 'q') => self.reply("a setting's value", "\x1bP0$r\x1b\\"),
            _ => {}
        }
    }
}
