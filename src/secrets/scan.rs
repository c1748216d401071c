//! Finds the characters of a text that must be hidden.
//!
//! The scan passes over white space, escape sequences and borders, so a secret that is wrapped,
//! coloured or boxed reads as one run. A run is hidden if it is a whole secret, or long, or has
//! [`SHORT`] characters and is not part of some other word.

use std::ops::Range;

use super::runs::{EMPTY, LONG, Run, Runs, child, is_border, shows};

pub(super) const ESC: u8 = 0x1b;
/// Masking shorter runs than this would mask too much innocent text.
const SHORT: usize = 3;
/// Stands for the later bytes of a hidden character. No UTF-8 text holds it.
const GONE: u8 = 0xff;

/// Whether more of a text is to come.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Open,
    Closed,
}

/// A text, and a copy with the same offsets in which characters are hidden.
pub(super) struct Stars<'a> {
    text: &'a str,
    copy: Box<[u8]>,
}

/// Where one of the last characters of a run is.
#[derive(Clone, Copy, Default)]
struct Letter {
    at: usize,
    /// Where it was printed again, as readline and ConPTY do at the margin. Otherwise it is `at`.
    again: usize,
    /// Something that the scan passes over comes just before it.
    follows_gap: bool,
}

impl<'a> Stars<'a> {
    /// A recording's two mebibytes pass through this loop unoptimised, so it calls little.
    pub(super) fn over_runs(text: &'a str, runs: &Runs, ending: Ending) -> Self {
        let bytes = text.as_bytes();
        let all = &runs.all[..];
        let mut stars = Self {
            text,
            copy: bytes.into(),
        };
        let has_short_secret = all.iter().any(|run| run.is_secret && run.length < SHORT);
        let mut recent = Recent::default();
        // The longest run that the text ends with so far, and where its last character ends.
        let mut run = EMPTY;
        let mut run_end = 0;
        let mut next = 0;
        let length = bytes.len();
        while next < length {
            let at = next;
            next += 1;
            let c = match bytes[at] {
                ESC => {
                    next = at + escape_length(&bytes[at..]);
                    continue;
                }
                ..=b' ' | 0x7f => continue,
                b'|' | b'\\' | 0x80.. => {
                    let c = char_at(text, at);
                    next = at + c.len_utf8();
                    if !shows(c) || (is_border(c) && !runs.borders.contains(c)) {
                        continue;
                    }
                    c
                }
                byte => byte as char,
            };
            let before = run;
            let mut longer = EMPTY;
            while run != EMPTY {
                longer = child(all, run, c);
                if longer != EMPTY {
                    break;
                }
                run = all[run].shorter;
            }
            let follows_gap = at != run_end;
            if follows_gap
                && all[before].last == c
                && all[before].length > 1
                && !all[before].ends_secret
                && all[longer].length <= all[before].length.min(LONG - 1)
                && text[run_end..at].contains(['\r', '\n'])
            {
                let letter = &mut recent.letters[recent.count % LONG];
                (letter.again, letter.follows_gap) = (at, true);
                run = before;
            } else {
                run = match c {
                    _ if longer != EMPTY => longer,
                    ..='\x7f' => runs.ascii[c as usize],
                    _ => child(all, EMPTY, c),
                };
                recent.count += 1;
                recent.letters[recent.count % LONG] = Letter {
                    at,
                    again: at,
                    follows_gap,
                };
            }
            run_end = next;
            if all[run].length >= SHORT || (has_short_secret && run != EMPTY) {
                stars.judge(all, run, &recent, next);
            }
        }
        if ending == Ending::Open {
            while run != EMPTY && !all[run].begins_secret {
                run = all[run].shorter;
            }
            stars.hide_last(all[run].length, &recent);
        }
        stars
    }

    /// Hides the longest of the runs that end at `end` which gives a secret away.
    fn judge(&mut self, all: &[Run], mut index: usize, recent: &Recent, end: usize) {
        let text = self.text;
        let ends_word = || !text[end..].starts_with(char::is_alphanumeric);
        while index != EMPTY {
            let run = &all[index];
            let starts_word = || {
                let first = recent.back(run.length - 1);
                first.follows_gap || !text[..first.at].ends_with(char::is_alphanumeric)
            };
            if run.length == LONG
                || run.is_secret
                || (run.length >= SHORT
                    && (run.ends_secret || ends_word())
                    && (run.begins_secret || starts_word()))
            {
                return self.hide_last(run.length, recent);
            }
            index = run.shorter;
        }
    }

    fn hide_last(&mut self, mut count: usize, recent: &Recent) {
        while count > 0 {
            count -= 1;
            let letter = recent.back(count);
            self.hide(letter.at);
            self.hide(letter.again);
        }
    }

    fn hide(&mut self, mut at: usize) {
        self.copy[at] = b'*';
        at += 1;
        while at < self.copy.len() && self.copy[at] & 0xc0 == 0x80 {
            self.copy[at] = GONE;
            at += 1;
        }
    }

    /// Hides a whole secret even where it reads as part of an escape sequence, as it does after the
    /// Escape key. A very short one is left elsewhere, since it would spoil true sequences.
    pub(super) fn hide_verbatim(&mut self, secret: &str) {
        let is_short = secret.len() <= SHORT;
        for (start, _) in self.text.match_indices(secret) {
            if !is_short || self.text.as_bytes()[..start].ends_with(&[ESC]) {
                for (at, _) in secret.match_indices(shows) {
                    self.hide(start + at);
                }
            }
        }
    }

    /// Hides each character that starts in this part, but for line ends.
    pub(super) fn hide_all(&mut self, part: Range<usize>) {
        for at in part {
            if self.text.is_char_boundary(at) && self.copy[at] >= b' ' {
                self.hide(at);
            }
        }
    }

    /// The offsets of the bytes that are hidden.
    pub(super) fn hidden(&self) -> impl Iterator<Item = usize> {
        let bytes = self.text.as_bytes();
        let length = if self.change(0..bytes.len()) {
            bytes.len()
        } else {
            0
        };
        (0..length).filter(move |&at| self.copy[at] != bytes[at])
    }

    /// Whether anything in this part of the text is hidden.
    pub(super) fn change(&self, part: Range<usize>) -> bool {
        self.copy[part.clone()] != self.text.as_bytes()[part]
    }

    pub(super) fn masked(&self, part: Range<usize>) -> String {
        let bytes = &self.copy[part];
        match std::str::from_utf8(bytes) {
            Ok(text) => text.to_owned(),
            Err(_) => bytes.utf8_chunks().map(|chunk| chunk.valid()).collect(),
        }
    }
}

/// The last characters that the scan has read.
#[derive(Default)]
struct Recent {
    letters: [Letter; LONG],
    count: usize,
}

impl Recent {
    fn back(&self, steps: usize) -> Letter {
        self.letters[(self.count - steps) % LONG]
    }
}

fn char_at(text: &str, at: usize) -> char {
    text[at..].chars().next().unwrap_or_default()
}

/// The length of the escape sequence that `bytes` starts with. The body of a string sequence, such
/// as a title, is text, and so is all that follows the Escape in a sequence that is broken off.
fn escape_length(bytes: &[u8]) -> usize {
    let (is_control, mut at) = match bytes {
        [_, b'[', ..] => (true, 2),
        _ => (false, 1),
    };
    while at < bytes.len() {
        match bytes[at] {
            b' '..=b'/' => at += 1,
            b'0'..=b'?' if is_control => at += 1,
            b'0'..=b'~' => return at + 1,
            _ => return 1,
        }
    }
    at
}

pub(super) fn without_escapes(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some(at) = text.find('\x1b') {
        plain += &text[..at];
        text = &text[at + escape_length(&text.as_bytes()[at..])..];
    }
    plain + text
}
