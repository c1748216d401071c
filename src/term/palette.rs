//! The terminal's own colours: which the child has changed, and what it is told of them.

use std::collections::{HashMap, HashSet};

use super::command::Command;
use super::query::Queries;
use super::theme::{Rgb, Theme};

/// The depth of xterm's stack of colours.
const MAX_SAVED: usize = 10;

/// A colour that the child can set and ask for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Indexed(u8),
    Foreground,
    Background,
    Cursor,
}

/// The colours that OSC 10, 11 and 12 set, and OSC 110, 111 and 112 reset.
const DYNAMIC: [Slot; 3] = [Slot::Foreground, Slot::Background, Slot::Cursor];

impl Slot {
    fn original(self, theme: Theme) -> Rgb {
        match self {
            Self::Indexed(index) => Theme::indexed(index),
            Self::Foreground | Self::Cursor => theme.foreground(),
            Self::Background => theme.background(),
        }
    }
}

/// What the child has changed. A colour has no value if the child gave a name, such as `red`.
type Changes = HashMap<Slot, Option<Rgb>>;

#[derive(Clone, Default)]
pub(super) struct Palette {
    changes: Changes,
    saved: Vec<Changes>,
    /// The colours whose original value a query has told. A child that sets the same value unasked has
    /// only guessed it, and would guess wrong on another terminal.
    told: HashSet<Slot>,
}

impl Palette {
    /// Applies an operating system command, if it is about colours. A reply ends as the command did.
    pub(super) fn command(&mut self, command: &Command, theme: Theme, queries: &mut Queries) {
        let (number, rest) = command.split();
        let rest = String::from_utf8_lossy(rest);
        let mut fields = rest.split(';');
        let mut apply = |slot, field| match field {
            "" => {}
            "?" => self.report(slot, theme, command.terminator(), queries),
            _ => self.set(slot, parse(field), theme),
        };
        match String::from_utf8_lossy(number).parse().unwrap_or(0) {
            4 => {
                while let Some((index, field)) = fields.next().zip(fields.next()) {
                    if let Ok(index) = index.parse() {
                        apply(Slot::Indexed(index), field);
                    }
                }
            }
            // Each further field is for the next colour.
            number @ 10..=12 => {
                for (slot, field) in DYNAMIC[number - 10..].iter().zip(fields) {
                    apply(*slot, field);
                }
            }
            104 if rest.is_empty() => self.reset_indexed(),
            104 => {
                for index in fields.filter_map(|index| index.parse().ok()) {
                    self.changes.remove(&Slot::Indexed(index));
                }
            }
            number @ 110..=112 => drop(self.changes.remove(&DYNAMIC[number - 110])),
            // kitty's forms of XTPUSHCOLORS and XTPOPCOLORS.
            30001 => self.push(),
            30101 => self.pop(),
            _ => {}
        }
    }

    fn set(&mut self, slot: Slot, value: Option<Rgb>, theme: Theme) {
        if value == Some(slot.original(theme)) && self.told.contains(&slot) {
            self.changes.remove(&slot);
        } else {
            self.changes.insert(slot, value);
        }
    }

    fn report(&mut self, slot: Slot, theme: Theme, end: &str, queries: &mut Queries) {
        let (subject, number) = match slot {
            Slot::Indexed(index) => ("a palette colour", format!("4;{index}")),
            Slot::Foreground => ("the foreground colour", "10".into()),
            Slot::Background => ("the background colour", "11".into()),
            Slot::Cursor => ("the cursor's colour", "12".into()),
        };
        let changed = self.changes.get(&slot).copied();
        let [r, g, b] = changed.flatten().unwrap_or(slot.original(theme));
        let value = format!("rgb:{r:02x}{r:02x}/{g:02x}{g:02x}/{b:02x}{b:02x}");
        queries.reply(subject, &format!("\x1b]{number};{value}{end}"));
        if changed.is_none() && queries.unanswered.is_none() {
            self.told.insert(slot);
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
        self.changes.clear();
    }

    pub(super) fn reset_indexed(&mut self) {
        self.changes.retain(|slot, _| DYNAMIC.contains(slot));
    }

    /// Each thing that may be left changed, with its name.
    pub(super) fn unrestored(&self) -> [(bool, &'static str); 4] {
        let [foreground, background, cursor] = DYNAMIC.map(|it| self.changes.contains_key(&it));
        let indexed = self.changes.keys().any(|slot| !DYNAMIC.contains(slot));
        [
            (indexed, "palette changed"),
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
