//! Answers the child's questions about the terminal, claiming only what it does.

use super::cursor::Cursor;
use super::modes::Modes;
use super::palette::Theme;
use super::sequence::Sequence;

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

    pub(super) fn sequence(
        &mut self,
        sequence: &Sequence<'_>,
        cursor: &Cursor,
        modes: &Modes,
        theme: Theme,
    ) {
        let intermediates = sequence.intermediates;
        let number = sequence.parameter(0, 0);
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
                // These are followed only to see that they are restored. A scheme never changes, so
                // a terminal that has one sends all the reports that mode 2031 asks for.
                let is_claimed = match number {
                    5 | 2048 => false,
                    2031 => theme.is_light().is_some(),
                    _ => true,
                };
                let state = modes.get(number as u16, cursor).filter(|_| is_claimed);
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
            (b"?", 'n', 996) => (
                "the colour scheme",
                theme
                    .is_light()
                    .map(|is_light| format!("\x1b[?997;{}n", 1 + u8::from(is_light))),
            ),
            (b"=", 'c', _) => ("tertiary device attributes", None),
            (b"?", 'n' | 'S' | 'm', _) => ("an xterm feature's state", None),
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
