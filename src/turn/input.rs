//! The last input, and whether what the child has shown since is an answer or only its echo.

use crate::output::{Ends, Finder, Match, Stream};
use crate::screen::Watched;

/// At most this much of an input is kept. The echo of a longer one is then taken for an answer.
const MAX_TYPED: usize = 64 << 10;

/// Inputs of one kind in a row can mean something together, as a chord or a double click does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum InputKind {
    Key,
    Click,
    Resize,
    Other,
}

impl InputKind {
    /// The kind of text that the test sends. A single character counts as a key.
    pub(crate) fn of_text(bytes: &[u8]) -> Self {
        let is_one =
            bytes.len() <= 4 && std::str::from_utf8(bytes).is_ok_and(|it| it.chars().count() == 1);
        if is_one {
            Self::of_key(bytes)
        } else {
            Self::Other
        }
    }

    /// The kind of what a key sends. Enter does not count as a key, since it ends a row of them.
    pub(crate) fn of_key(bytes: &[u8]) -> Self {
        if has_enter(bytes) {
            Self::Other
        } else {
            Self::Key
        }
    }
}

/// Enter is also `CSI 13 u` and `CSI 27;m;13 ~` in the two keyboard protocols.
fn has_enter(bytes: &[u8]) -> bool {
    memchr::memchr2(b'\r', b'\n', bytes).is_some()
        || matches!(
            bytes,
            [0x1b, b'[', b'1', b'3', .., b'u'] | [0x1b, .., b';', b'1', b'3', b'~']
        )
}

/// An input or a resize. The default stands for the start.
#[derive(Default)]
pub(crate) struct Input {
    typed: Vec<u8>,
    /// Where the output ended before it.
    ends: Ends,
}

/// What the screen has gained since an input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reply {
    /// Nothing, or only the echo of a line.
    Nothing,
    /// Only the keys that were typed, which for a text field may be the whole answer.
    Keys,
    Answer,
}

impl Input {
    pub(crate) fn new(bytes: &[u8], ends: Ends) -> Self {
        let pasted = bytes.strip_prefix(b"\x1b[200~");
        let pasted = pasted.and_then(|it| it.strip_suffix(b"\x1b[201~"));
        let typed = pasted.unwrap_or(bytes);
        Self {
            typed: typed[..typed.len().min(MAX_TYPED)].to_vec(),
            ends,
        }
    }

    pub(crate) fn length(&self) -> usize {
        self.typed.len()
    }

    pub(crate) fn offset(&self, stream: Stream) -> u64 {
        self.ends[stream.source].of(stream.form)
    }

    /// The characters that an echo shows, without the blanks, which an editor and a wrap can change.
    fn spelling(&self) -> String {
        let mut spelling = String::new();
        for c in String::from_utf8_lossy(&self.typed).chars() {
            match c {
                _ if c.is_whitespace() => {}
                // The kernel shows a control character as `^C`.
                ..' ' => spelling.extend(['^', char::from(c as u8 + b'@')]),
                _ => spelling.push(c),
            }
        }
        spelling
    }

    /// Compares the screens from before and after the input. `has_written` tells whether there has been
    /// any output since.
    pub(crate) fn reply(&self, before: &Watched, now: &Watched, has_written: bool) -> Reply {
        let is_resized = before.screen.size() != now.screen.size();
        if !has_written || (!is_resized && now.change_since(before).is_none()) {
            Reply::Nothing
        } else if self.typed.is_empty() || !now.adds_only(before, &self.spelling()) {
            Reply::Answer
        } else if has_enter(&self.typed) {
            Reply::Nothing
        } else {
            Reply::Keys
        }
    }

    /// Whether the echo alone would satisfy a pattern.
    pub(crate) fn satisfies(&self, finder: &Finder) -> bool {
        let typed = String::from_utf8_lossy(&self.typed);
        finder.find(&typed, 0).is_some()
    }

    /// Whether a match may be the echo. `since` is the output from the input to the end of the match.
    pub(crate) fn may_have_echoed(&self, found: &Match, since: &str) -> bool {
        let start = since.len().saturating_sub(found.as_str().len());
        let (before, matched) = since.split_at(crate::pattern::floor_boundary(since, start));
        let typed = String::from_utf8_lossy(&self.typed);
        let is_echo_over = !typed.trim().is_empty() && before.contains(typed.trim());
        matched.trim().is_empty() || (typed.contains(matched.trim()) && !is_echo_over)
    }
}
