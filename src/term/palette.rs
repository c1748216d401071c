//! The terminal's own colours: which the child has changed, and what it is told of them.

use std::collections::BTreeSet;

use super::command::Command;
use super::query::Queries;
use super::theme::{Rgb, Theme};

/// The depth of xterm's stack of colours.
const MAX_SAVED: usize = 10;

/// A colour that OSC 10, 11 or 12 sets, and OSC 110, 111 or 112 resets.
#[derive(Clone, Copy, Default, PartialEq)]
enum Dynamic {
    #[default]
    Original,
    /// It has no value if the child gave a name, such as `red`.
    Changed(Option<Rgb>),
}

/// What the child has changed.
#[derive(Clone, Default)]
struct Changes {
    /// The foreground, the background and the cursor.
    dynamic: [Dynamic; 3],
    indexed: BTreeSet<u8>,
}

#[derive(Clone, Default)]
pub(super) struct Palette {
    changes: Changes,
    saved: Vec<Changes>,
    /// For each dynamic colour, its original value once a query has told it. A child that sets the
    /// same value unasked has only guessed it, and would guess wrong on another terminal.
    told: [Option<Rgb>; 3],
}

impl Palette {
    /// Applies an operating system command, if it is about colours. A reply ends as the command did.
    pub(super) fn command(&mut self, command: &Command, theme: Theme, queries: &mut Queries) {
        let (number, rest) = command.split();
        let rest = String::from_utf8_lossy(rest);
        let mut fields = rest.split(';');
        match String::from_utf8_lossy(number).parse().unwrap_or(0) {
            4 => {
                while let Some((index, value)) = fields.next().zip(fields.next()) {
                    match value {
                        "?" => queries.leave_unanswered("a palette colour"),
                        _ => self.changes.indexed.extend(index.parse::<u8>()),
                    }
                }
            }
            // Each further field is for the next colour.
            number @ 10..=12 => {
                for (which, field) in (number - 10..3).zip(fields) {
                    match field {
                        "" => {}
                        "?" => self.report(which, theme, command.terminator(), queries),
                        _ => self.set(which, parse(field)),
                    }
                }
            }
            104 if rest.is_empty() => self.changes.indexed.clear(),
            104 => {
                for index in fields.filter_map(|index| index.parse().ok()) {
                    self.changes.indexed.remove(&index);
                }
            }
            number @ 110..=112 => self.changes.dynamic[number - 110] = Dynamic::Original,
            // kitty's forms of XTPUSHCOLORS and XTPOPCOLORS.
            30001 => self.push(),
            30101 => self.pop(),
            _ => {}
        }
    }

    fn set(&mut self, which: usize, value: Option<Rgb>) {
        self.changes.dynamic[which] = if value.is_some() && value == self.told[which] {
            Dynamic::Original
        } else {
            Dynamic::Changed(value)
        };
    }

    fn report(&mut self, which: usize, theme: Theme, end: &str, queries: &mut Queries) {
        let (subject, original) = match which {
            0 => ("the foreground colour", theme.foreground()),
            1 => ("the background colour", theme.background()),
            _ => return queries.leave_unanswered("the cursor's colour"),
        };
        let now = self.changes.dynamic[which];
        let [r, g, b] = match now {
            Dynamic::Changed(Some(value)) => value,
            _ => original,
        };
        let value = format!("rgb:{r:02x}{r:02x}/{g:02x}{g:02x}/{b:02x}{b:02x}");
        queries.reply(subject, &format!("\x1b]{};{value}{end}", 10 + which));
        if now == Dynamic::Original && queries.unanswered.is_none() {
            self.told[which] = Some(original);
        }
    }

    pub(super) fn push(&mut self) {
        if self.saved.len() == MAX_SAVED {
            self.saved.remove(0);
        }
        self.saved.push(self.changes.clone());
    }

    pub(super) fn pop(&mut self) {
        if let Some(saved) = self.saved.pop() {
            self.changes = saved;
        }
    }

    pub(super) fn reset(&mut self) {
        self.changes = Changes::default();
    }

    /// Each thing that may be left changed, with its name.
    pub(super) fn unrestored(&self) -> [(bool, &'static str); 4] {
        let [foreground, background, cursor] =
            self.changes.dynamic.map(|it| it != Dynamic::Original);
        [
            (!self.changes.indexed.is_empty(), "palette changed"),
            (foreground, "foreground colour changed"),
            (background, "background colour changed"),
            (cursor, "cursor colour changed"),
        ]
    }
}

/// Reads `rgb:R/G/B` or `#RGB`, with one to four hexadecimal digits for each part.
fn parse(color: &str) -> Option<Rgb> {
    let parts: Vec<_> = match color.strip_prefix('#') {
        Some(digits) if digits.is_ascii() && digits.len() % 3 == 0 => {
            let length = digits.len() / 3;
            (0..3)
                .map(|part| &digits[part * length..][..length])
                .collect()
        }
        _ => color.strip_prefix("rgb:")?.split('/').collect(),
    };
    let byte = |part: &str| {
        let value = u16::from_str_radix(part, 16).ok()?;
        match part.len() {
            1 => Some(value as u8 * 17),
            length @ 2..=4 => Some((value >> (4 * length - 8)) as u8),
            _ => None,
        }
    };
    let [r, g, b] = parts[..] else { return None };
    Some([byte(r)?, byte(g)?, byte(b)?])
}

#[cfg(test)]
mod tests;
