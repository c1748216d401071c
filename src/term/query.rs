//! Answers the child's questions about the terminal, claiming only what it does.

use super::cursor::Cursor;
use super::modes::Modes;
use super::sequence::Sequence;
use super::theme::Theme;

/// A child that leaves this much unread gets no further replies until it reads.
const MAX_PENDING: usize = 64 << 10;
const VERSION: &str = concat!("\x1bP>|expectty(", env!("CARGO_PKG_VERSION"), ")\x1b\\");
const KITTY_FLAGS: &str = "the kitty keyboard protocol's flags";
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
            // A VT220 with colour.
            ([], 'c', 0) => self.reply("device attributes", "\x1b[?62;22c"),
            (b">", 'c', 0) => self.reply("secondary device attributes", "\x1b[>1;10;0c"),
            (b">", 'q', 0) => self.reply("the terminal's version", VERSION),
            ([], 't', 18 | 19) => {
                let reply = format!("\x1b[{};{};{}t", number - 10, cursor.rows, cursor.cols);
                self.reply("the window's size", &reply);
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
                let state = is_on.map_or(0, |on| if on { 1 } else { 2 });
                let reply = format!("\x1b[{private}{number};{state}$y");
                self.reply("a mode's state", &reply);
            }
            ([], 't', 14..=16) => self.leave_unanswered("a size in pixels"),
            ([], 't', 11 | 13 | 20 | 21) => self.leave_unanswered("the window's state or title"),
            (b"?", 'u', _) if modes.has_kitty => {
                self.reply(KITTY_FLAGS, &format!("\x1b[?{}u", modes.kitty_flags()));
            }
            (b"?", 'u', _) => self.leave_unanswered(KITTY_FLAGS),
            (b"?", 'n', 996) => match theme.is_light() {
                Some(false) => self.reply(SCHEME, "\x1b[?997;1n"),
                Some(true) => self.reply(SCHEME, "\x1b[?997;2n"),
                None => self.leave_unanswered(SCHEME),
            },
            (b"=", 'c', _) => self.leave_unanswered("tertiary device attributes"),
            (b"?", 'n' | 'S' | 'm', _) => self.leave_unanswered("an xterm feature's state"),
            _ => {}
        }
    }

    /// Notes the start of a device control string, if it is XTGETTCAP or DECRQSS.
    pub(super) fn device_string(&mut self, intermediates: &[u8], action: char) {
        match (intermediates, action) {
            (b"+", 'q') => self.leave_unanswered("a terminfo capability"),
            (b"$", 'q') => self.leave_unanswered("a setting's value"),
            _ => {}
        }
    }
}
