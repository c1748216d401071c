//! The kitty keyboard protocol: the flags that a child keeps on a stack, and what keys send under them.

use super::modifiers::{ALT, CTRL, SHIFT, control_code, with_alt};

const DISAMBIGUATE: u8 = 1;
const RELEASES: u8 = 2;
const SHIFTED_KEYS: u8 = 4;
const ALL_KEYS: u8 = 8;
const TEXT: u8 = 16;
const KNOWN: usize = 31;
/// As in kitty, a push onto a full stack drops the oldest entry.
const DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FlagStack {
    /// The flags in force come first. Entries that were never pushed are 0.
    entries: [u8; DEPTH],
}

impl FlagStack {
    pub(super) fn flags(&self) -> u8 {
        self.entries[0]
    }

    pub(super) fn push(&mut self, flags: usize) {
        self.entries.rotate_right(1);
        self.entries[0] = (flags & KNOWN) as u8;
    }

    pub(super) fn pop(&mut self, count: usize) {
        let count = count.min(DEPTH);
        self.entries[..count].fill(0);
        self.entries.rotate_left(count);
    }

    /// `how` is 1 to replace the flags, 2 to add these and 3 to remove them.
    pub(super) fn change(&mut self, flags: usize, how: usize) {
        let current = &mut self.entries[0];
        let flags = (flags & KNOWN) as u8;
        match how {
            1 => *current = flags,
            2 => *current |= flags,
            3 => *current &= !flags,
            _ => {}
        }
    }

    /// The escapes that give a real terminal's empty stack these entries.
    pub(super) fn to_escapes(self) -> String {
        let pushed = self.entries.iter().rev().skip_while(|&&flags| flags == 0);
        pushed.map(|flags| format!("\x1b[>{flags}u")).collect()
    }
}

#[derive(Clone, Copy)]
pub(super) enum Code {
    /// A key that types a character, which with Shift is not the key's own.
    Text { key: char, typed: char },
    /// Enter, Tab or Backspace. Alone, they send their usual byte, so that `reset` can still be typed.
    Legacy(char),
    /// Any other key: its number, and the letter that ends its sequence.
    Function(u32, char),
}

/// What pressing a key sends, or `None` if that is the same as without the protocol.
pub(super) fn press(code: Code, modifiers: u8, flags: u8) -> Option<String> {
    let is_usual = match code {
        _ if flags & ALL_KEYS != 0 => false,
        Code::Text { .. } if modifiers & !SHIFT == 0 => true,
        Code::Text { key, typed } => {
            let names_shifted_key = key != typed && flags & SHIFTED_KEYS != 0;
            flags & DISAMBIGUATE == 0 && !names_shifted_key && has_legacy_form(key, modifiers)
        }
        Code::Legacy(_) => modifiers == 0 || flags & (DISAMBIGUATE | RELEASES) == 0,
        Code::Function(27, _) => {
            flags & DISAMBIGUATE == 0 && (modifiers == 0 || flags & RELEASES == 0)
        }
        // xterm has other forms for F3 with a modifier, and for the keys from F13 on.
        Code::Function(_, letter) => {
            flags & (DISAMBIGUATE | RELEASES) == 0 && modifiers == 0 && letter != 'u'
        }
    };
    if is_usual {
        return None;
    }
    let fields = match code {
        Code::Text { typed, .. } if flags & TEXT != 0 && modifiers & !SHIFT == 0 => {
            let held = if modifiers == SHIFT { "2" } else { "" };
            format!(";{held};{}", u32::from(typed))
        }
        _ if modifiers == 0 => String::new(),
        _ => format!(";{}", modifiers + 1),
    };
    Some(sequence(code, flags, &fields))
}

/// Whether Ctrl or Alt with this text key can be sent without the protocol.
fn has_legacy_form(key: char, modifiers: u8) -> bool {
    match key {
        'a'..='z' => modifiers & (CTRL | SHIFT) != CTRL | SHIFT,
        ' ' => modifiers != CTRL | ALT | SHIFT,
        _ => key.is_ascii(),
    }
}

/// What a text key sends when [`press`] gives `None`. Ctrl is lost on a character with no code for it.
pub(super) fn legacy_text(typed: char, modifiers: u8) -> String {
    let code = control_code(typed).filter(|_| modifiers & CTRL != 0);
    with_alt(code.unwrap_or(typed), modifiers)
}

/// What letting go of a key sends, which is nothing unless the child has asked.
pub(super) fn release(code: Code, modifiers: u8, flags: u8) -> String {
    let is_silent = matches!(code, Code::Legacy(_)) && modifiers == 0 && flags & ALL_KEYS == 0;
    if flags & RELEASES == 0 || is_silent {
        return String::new();
    }
    sequence(code, flags, &format!(";{}:3", modifiers + 1))
}

fn sequence(code: Code, flags: u8, fields: &str) -> String {
    match code {
        Code::Text { key, typed } if key != typed && flags & SHIFTED_KEYS != 0 => {
            format!("\x1b[{}:{}{fields}u", u32::from(key), u32::from(typed))
        }
        Code::Text { key, .. } | Code::Legacy(key) => format!("\x1b[{}{fields}u", u32::from(key)),
        Code::Function(1, letter) if fields.is_empty() => format!("\x1b[{letter}"),
        Code::Function(number, letter) => format!("\x1b[{number}{fields}{letter}"),
    }
}
