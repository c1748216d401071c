//! One call of a test, as Rust source.

use std::fmt;

use crate::term::{Key, Mouse};

/// Stands where the person has to write a secret.
const BLANK: &str = "FILL IN";

/// A call on a session that is named `app`. `Display` prints the statement, on one line. Text is
/// written as `Debug` writes it, which is a literal whatever the text holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    Press(Key),
    TypeKeys(String),
    Enter(String),
    Paste(String),
    Send(Vec<u8>),
    SendSecret,
    /// A secret that Enter did not end.
    TypeSecret,
    Mouse(Mouse, (u16, u16)),
    Drag {
        from: (u16, u16),
        to: (u16, u16),
    },
    Scroll {
        at: (u16, u16),
        lines: i32,
    },
    Focus(bool),
    Resize(u16, u16),
    ExpectScreen(String),
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("app.")?;
        match self {
            Self::Press(key) => write!(f, "press(Key::{})", key.name()),
            Self::TypeKeys(text) => write!(f, "type_keys({text:?})"),
            Self::Enter(line) => write!(f, "enter({line:?})"),
            Self::Paste(text) => write!(f, "paste({text:?})"),
            Self::Send(bytes) => write!(f, "send(b\"{}\")", bytes.escape_ascii()),
            Self::SendSecret => write!(f, "send_secret({BLANK:?})"),
            Self::TypeSecret => write!(f, "type_keys({BLANK:?})"),
            Self::Mouse(Mouse::Left, (col, row)) => write!(f, "click({col}, {row})"),
            Self::Mouse(mouse, (col, row)) => {
                write!(f, "mouse(expectty::Mouse::{}, {col}, {row})", mouse.name())
            }
            Self::Drag { from, to } => write!(f, "drag({from:?}, {to:?})"),
            Self::Scroll { at, lines } => write!(f, "scroll({}, {}, {lines})", at.0, at.1),
            Self::Focus(gained) => write!(f, "focus({gained})"),
            Self::Resize(cols, rows) => write!(f, "resize({cols}, {rows})"),
            Self::ExpectScreen(text) => write!(f, "expect_screen({text:?})"),
        }?;
        f.write_str(";")
    }
}
