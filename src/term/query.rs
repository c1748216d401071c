//! Answers the child's questions about the terminal, claiming only what it does.

use super::cursor::Cursor;
use super::modes::Modes;
use super::sequence::Sequence;

/// The default colours, as queries report them and as an SVG shows them.
pub(crate) const FOREGROUND: [u8; 3] = [0xe5, 0xe5, 0xe5];
pub(crate) const BACKGROUND: [u8; 3] = [0x00, 0x00, 0x00];
/// A child that leaves this much unread gets no further replies until it reads.
const MAX_PENDING: usize = 64 << 10;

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

    pub(super) fn ask(&mut self, subject: &'static str, reply: Option<String>) {
        self.unanswered = Some(subject);
        if let Some(reply) = reply.filter(|_| self.answered && self.pending.len() < MAX_PENDING) {
            self.pending.extend(reply.as_bytes());
            self.unanswered = None;
        }
    }

    pub(super) fn sequence(&mut self, sequence: &Sequence<'_>, cursor: &Cursor, modes: &Modes) {
        let (intermediates, number) = (sequence.intermediates, sequence.parameter(0, 0));
        let Cursor { cols, rows, .. } = cursor;
        let (subject, reply) = match (intermediates, sequence.action, number) {
            ([], 'n', 5) => ("the terminal's status", Some("\x1b[0n".to_owned())),
            ([] | b"?", 'n', 6) => {
                let (row, col) = cursor.reported();
                let private = if intermediates.is_empty() { "" } else { "?" };
                (
                    "the cursor's position",
                    Some(format!("\x1b[{private}{row};{col}R")),
                )
            }
            // A VT220 with colour.
            ([], 'c', 0) => ("device attributes", Some("\x1b[?62;22c".to_owned())),
            (b">", 'c', 0) => (
                "secondary device attributes",
                Some("\x1b[>1;10;0c".to_owned()),
            ),
            (b">", 'q', 0) => {
                let name = concat!("\x1bP>|expectty(", env!("CARGO_PKG_VERSION"), ")\x1b\\");
                ("the terminal's version", Some(name.to_owned()))
            }
            ([], 't', 18 | 19) => (
                "the window's size",
                Some(format!("\x1b[{};{rows};{cols}t", number - 10)),
            ),
            (b"?$", 'p', _) => {
                let state = modes.get(number as u16, cursor);
                ("a mode's state", Some(mode_report("?", number, state)))
            }
            (b"$", 'p', _) => {
                let state = match number {
                    4 => Some(modes.insert),
                    20 => Some(modes.new_line),
                    _ => None,
                };
                ("a mode's state", Some(mode_report("", number, state)))
            }
            ([], 't', 14..=16) => ("a size in pixels", None),
            ([], 't', 11 | 13 | 20 | 21) => ("the window's state or title", None),
            (b"?", 'u', _) => (
                "the kitty keyboard protocol's flags",
                modes
                    .has_kitty
                    .then(|| format!("\x1b[?{}u", modes.kitty_flags())),
            ),
            (b"=", 'c', _) => ("tertiary device attributes", None),
            (b"?", 'n' | 'S' | 'm', _) => ("an xterm feature's state", None),
            _ => return,
        };
        self.ask(subject, reply);
    }

    pub(super) fn command(&mut self, parts: &[&[u8]], ended_by_bell: bool) {
        let end = if ended_by_bell { "\x07" } else { "\x1b\\" };
        let colour = |number: u8, [r, g, b]: [u8; 3]| {
            format!("\x1b]{number};rgb:{r:02x}{r:02x}/{g:02x}{g:02x}/{b:02x}{b:02x}{end}")
        };
        let (subject, reply) = match parts {
            [b"10", b"?"] => ("the foreground colour", Some(colour(10, FOREGROUND))),
            [b"11", b"?"] => ("the background colour", Some(colour(11, BACKGROUND))),
            [b"10", b"?", b"?"] => (
                "both default colours",
                Some(colour(10, FOREGROUND) + &colour(11, BACKGROUND)),
            ),
            [b"4" | b"12", ..] => ("a palette colour", None),
            _ => return,
        };
        self.ask(subject, reply);
    }

    /// The start of a device control string.
    pub(super) fn device_string(&mut self, intermediates: &[u8], action: char) {
        match (intermediates, action) {
            (b"+", 'q') => self.ask("a terminfo capability", None),
            (b"$", 'q') => self.ask("a setting's value", None),
            _ => {}
        }
    }
}

fn mode_report(private: &str, number: usize, state: Option<bool>) -> String {
    let state = state.map_or(0, |on| if on { 1 } else { 2 });
    format!("\x1b[{private}{number};{state}$y")
}
