//! Answers the child's questions about the terminal, claiming only what it does.

use vte::Params;

use super::terminal::{Terminal, parameter};

/// The default colours, as queries report them and as an SVG shows them.
pub(crate) const FOREGROUND: [u8; 3] = [0xe5, 0xe5, 0xe5];
pub(crate) const BACKGROUND: [u8; 3] = [0x00, 0x00, 0x00];
/// A child that leaves this much unread gets no further replies until it reads.
const MAX_PENDING: usize = 64 << 10;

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

    fn ask(&mut self, subject: &'static str, reply: Option<String>) {
        self.unanswered = Some(subject);
        if let Some(reply) = reply.filter(|_| self.answered && self.pending.len() < MAX_PENDING) {
            self.pending.extend(reply.as_bytes());
            self.unanswered = None;
        }
    }
}

impl Terminal {
    pub(super) fn control_query(&mut self, params: &Params, intermediates: &[u8], action: char) {
        let number = parameter(params, 0, 0);
        let (cols, rows) = self.size();
        let (subject, reply) = match (intermediates, action, number) {
            ([], 'n', 5) => ("the terminal's status", Some("\x1b[0n".to_owned())),
            ([] | b"?", 'n', 6) => {
                let (row, col) = self.cursor.reported();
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
                let state = match number {
                    6 => Some(self.cursor.origin),
                    7 => Some(!self.cursor.no_wrap),
                    _ => self.modes.get(number as u16),
                };
                ("a mode's state", Some(mode_report("?", number, state)))
            }
            (b"$", 'p', _) => {
                let state = (number == 20).then_some(self.modes.new_line);
                ("a mode's state", Some(mode_report("", number, state)))
            }
            ([], 't', 14..=16) => ("a size in pixels", None),
            ([], 't', 11 | 13 | 20 | 21) => ("the window's state or title", None),
            (b"?", 'u', _) => ("the kitty keyboard protocol's flags", None),
            (b"=", 'c', _) => ("tertiary device attributes", None),
            (b"?", 'n' | 'S' | 'm', _) => ("an xterm feature's state", None),
            _ => return,
        };
        self.queries.ask(subject, reply);
    }

    pub(super) fn command_query(&mut self, parts: &[&[u8]], ended_by_bell: bool) {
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
            [b"52", ..] => ("the clipboard", None),
            [b"4" | b"12", ..] => ("a palette colour", None),
            _ => return,
        };
        self.queries.ask(subject, reply);
    }

    /// The start of a device control string.
    pub(crate) fn device_string(&mut self, intermediates: &[u8], action: char) {
        match (intermediates, action) {
            (b"+", 'q') => self.queries.ask("a terminfo capability", None),
            (b"$", 'q') => self.queries.ask("a setting's value", None),
            _ => {}
        }
    }
}

fn mode_report(private: &str, number: usize, state: Option<bool>) -> String {
    let state = state.map_or(0, |on| if on { 1 } else { 2 });
    format!("\x1b[{private}{number};{state}$y")
}
