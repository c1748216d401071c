//! The modifier keys, as the bits that keyboard sequences give them, and what Shift does to a key.

use std::fmt;

pub(super) const SHIFT: u8 = 1;
pub(super) const ALT: u8 = 2;
pub(super) const CTRL: u8 = 4;

/// Writes the calls that add these modifiers, such as `.ctrl().shift()`.
pub(super) fn write_calls(f: &mut fmt::Formatter<'_>, modifiers: u8) -> fmt::Result {
    let held = [(CTRL, ".ctrl()"), (ALT, ".alt()"), (SHIFT, ".shift()")].into_iter();
    held.filter(|(bit, _)| modifiers & bit != 0)
        .try_for_each(|(_, call)| f.write_str(call))
}

/// Puts an escape before the key if Alt is held.
pub(super) fn with_alt(key: impl fmt::Display, modifiers: u8) -> String {
    if modifiers & ALT != 0 {
        format!("\x1b{key}")
    } else {
        key.to_string()
    }
}

/// The control character that both xterm and kitty make of Ctrl with `c`.
pub(super) fn control_code(c: char) -> Option<char> {
    Some(match c {
        '@'..='_' | 'a'..='z' | '~' => char::from(c as u8 & 0x1f),
        ' ' | '2' => '\0',
        '3'..='7' => char::from(c as u8 - b'3' + 0x1b),
        '/' => '\x1f',
        '?' | '8' => '\x7f',
        _ => return None,
    })
}

/// The keys of a US keyboard that are not letters, and what each types with Shift.
const UNSHIFTED: &str = r"`1234567890-=[]\;',./";
const SHIFTED: &str = r#"~!@#$%^&*()_+{}|:"<>?"#;

/// How a person types a character with modifiers, on a US keyboard.
#[derive(Clone, Copy)]
pub(super) struct Stroke {
    /// What the key types by itself.
    pub(super) key: char,
    /// What it types with or without the Shift in `modifiers`. It is `None` for Shift with a symbol
    /// that a US keyboard lacks.
    pub(super) typed: Option<char>,
    pub(super) modifiers: u8,
}

impl Stroke {
    pub(super) fn new(c: char, modifiers: u8) -> Self {
        let small = only(c.to_lowercase()).unwrap_or(c);
        let (key, typed, shift) = match translate(c, SHIFTED, UNSHIFTED) {
            Some(key) => (key, Some(c), SHIFT),
            // By custom `Ctrl('C')` names the same key as `Ctrl('c')`.
            None if modifiers & (CTRL | SHIFT) == CTRL => (small, Some(small), 0),
            None if small != c => (small, Some(c), SHIFT),
            None if modifiers & SHIFT == 0 || c == ' ' => (c, Some(c), 0),
            None if c.is_alphabetic() => (c, only(c.to_uppercase()).or(Some(c)), 0),
            None => (c, translate(c, UNSHIFTED, SHIFTED), 0),
        };
        Self {
            key,
            typed,
            modifiers: modifiers | shift,
        }
    }
}

fn translate(c: char, from: &str, to: &str) -> Option<char> {
    from.find(c).map(|index| char::from(to.as_bytes()[index]))
}

fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
    chars.next().filter(|_| chars.len() == 0)
}
