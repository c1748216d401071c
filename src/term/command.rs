//! An operating system command (OSC), such as a title, a link or a copy.
//!
//! It is gathered here and not by vte, which has no limit on its length, and drops what follows its
//! sixteenth semicolon.

use std::sync::Arc;

/// The most text in one copy.
pub(crate) const MAX_COPY: usize = 4 << 20;
/// The longest command of any other kind.
pub(crate) const MAX_COMMAND: usize = 8 << 10;

#[derive(Default)]
pub(super) struct Command {
    bytes: Vec<u8>,
    pub(super) is_cut: bool,
    pub(super) ended_by_bell: bool,
}

impl Command {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        let limit = match *self.bytes {
            [b'5', b'2', b';', ..] => MAX_COPY / 3 * 4 + MAX_COMMAND,
            _ => MAX_COMMAND,
        };
        if self.bytes.len() > limit {
            self.bytes.truncate(limit);
            self.is_cut = true;
        }
    }

    pub(super) fn terminator(&self) -> &'static str {
        if self.ended_by_bell { "\x07" } else { "\x1b\\" }
    }

    /// The number that it starts with, and the rest.
    pub(super) fn split(&self) -> (&[u8], &[u8]) {
        first_field(&self.bytes).unwrap_or((&self.bytes, b""))
    }
}

/// What comes before the first semicolon, and what after it.
pub(super) fn first_field(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let at = bytes.iter().position(|&byte| byte == b';')?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

/// The text of a link or a copy.
#[derive(Clone, PartialEq)]
pub(crate) enum Payload {
    Whole(Arc<str>),
    /// It was longer than its limit. None of it is kept, since a part must not pass for the whole.
    TooLong,
}

impl Payload {
    pub(super) fn new(bytes: &[u8], is_cut: bool) -> Self {
        if is_cut || bytes.len() > MAX_COPY {
            Self::TooLong
        } else {
            Self::Whole(String::from_utf8_lossy(bytes).into())
        }
    }
}
