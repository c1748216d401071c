//! Recognises a prompt and typed text, however they are spaced, wrapped or framed.

use crate::term::Columns;
use std::ops::Range;

/// Typed text is tried at this many places in a line, which keeps the search linear.
const MAX_STARTS: usize = 64;

/// What a row shows before the typed text, and after it.
#[derive(Clone, Default)]
pub(super) struct Prompt {
    pub(super) head: String,
    pub(super) tail: String,
}

impl Prompt {
    pub(super) fn new(head: &str, tail: &str) -> Self {
        let head = head.to_owned();
        let tail = tail.to_owned();
        Self { head, tail }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.head.trim().is_empty()
    }

    /// What follows it in a text that begins with it. A clock or a counter in it may have moved on.
    pub(super) fn strip<'a>(&self, mut text: &'a str) -> Option<&'a str> {
        for wanted in self.head.chars().filter(|c| !c.is_whitespace()) {
            let is_alike = |c: char| c == wanted || (c.is_numeric() && wanted.is_numeric());
            text = text.trim_start().strip_prefix(is_alike)?;
        }
        (!self.is_blank()).then(|| text.trim())
    }

    pub(super) fn is(&self, text: &str) -> bool {
        self.strip(text) == Some("")
    }

    /// Whether the text has no words of its own.
    pub(super) fn covers(&self, text: &str) -> bool {
        words(text).all(|word| self.has(word))
    }

    pub(super) fn has(&self, word: &str) -> bool {
        let is_number = |word: &str| word.chars().all(char::is_numeric);
        let mut own = words(&self.head).chain(words(&self.tail));
        own.any(|it| it.eq_ignore_ascii_case(word) || (is_number(it) && is_number(word)))
    }
}

/// One line of an input, with its text [`squeezed`].
#[derive(Clone, Default)]
pub(super) struct InputLine {
    pub(super) prompt: Prompt,
    pub(super) typed: String,
}

/// A start of the typed text in a line, with what comes before and after it.
pub(super) struct Piece<'a> {
    pub(super) head: &'a str,
    pub(super) tail: &'a str,
    pub(super) place: Range<usize>,
    /// How many bytes of the typed text are missing from it.
    pub(super) left: usize,
}

impl<'a> Piece<'a> {
    /// The longest one that passes the check. `typed` is [`squeezed`].
    pub(super) fn find(text: &'a str, typed: &str, check: &dyn Fn(&Self) -> bool) -> Option<Self> {
        let Some(first) = typed.chars().next() else {
            return Some(Self::at(text, text.trim_end().len(), typed)).filter(check);
        };
        let starts = text.match_indices(first).take(MAX_STARTS);
        let pieces = starts.map(|(start, _)| Self::at(text, start, typed));
        pieces.filter(check).max_by_key(|it| typed.len() - it.left)
    }

    /// Finds a row that an editor has filled with the middle of a long line, which it scrolls sideways.
    pub(super) fn window(text: &'a str, typed: &str, cols: usize) -> Option<Self> {
        let shown = text.trim_matches(|c: char| !c.is_alphanumeric());
        let from = (shown.columns() > cols / 2).then(|| typed.find(&squeezed(shown)))??;
        Self::find(text, &typed[from..], &|it| from > 0 || it.left > 0)
    }

    /// Whether all of the typed text is there, with nothing after it.
    pub(super) fn ends_line(&self) -> bool {
        self.left == 0 && self.tail.trim().is_empty()
    }

    fn at(text: &'a str, start: usize, typed: &str) -> Self {
        let mut tail = &text[start..];
        let mut left = typed.len();
        for c in typed.chars() {
            let Some(rest) = tail.trim_start().strip_prefix(c) else {
                break;
            };
            tail = rest;
            left -= c.len_utf8();
        }
        let head = &text[..start];
        let place = start..text.len() - tail.len();
        Self {
            head,
            tail,
            place,
            left,
        }
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| !c.is_alphanumeric());
    parts.filter(|word| !word.is_empty())
}

/// The text without its whitespace, which editors add and drop.
pub(super) fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}
