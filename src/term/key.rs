//! Keys, and the bytes that xterm sends for them.

use std::fmt;

use super::Modes;

const SHIFT: u8 = 1;
const ALT: u8 = 2;
const CTRL: u8 = 4;

/// A key for [`press`](crate::View::press).
///
/// ```
/// # use expectty::Key;
/// let word_left = Key::Left.ctrl();
/// assert_eq!(Key::Char('r').ctrl(), Key::Ctrl('r'));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Key {
    /// Enter, or Return.
    Enter,
    /// Tab.
    Tab,
    /// Shift with Tab.
    BackTab,
    /// Backspace.
    Backspace,
    /// Delete, which erases forwards.
    Delete,
    /// Insert.
    Insert,
    /// Escape. What is typed next waits a moment, so that the two are not read as Alt with a key.
    Esc,
    /// The up arrow.
    Up,
    /// The down arrow.
    Down,
    /// The left arrow.
    Left,
    /// The right arrow.
    Right,
    /// Home.
    Home,
    /// End.
    End,
    /// Page Up.
    PageUp,
    /// Page Down.
    PageDown,
    /// A function key, from 1 to 24.
    F(u8),
    /// A character.
    Char(char),
    /// Ctrl with a character.
    Ctrl(char),
    /// Alt with a character.
    Alt(char),
    #[doc(hidden)]
    Modified(Chord),
}

/// A key with modifiers. Only [`Key`]'s methods make one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Chord {
    base: Base,
    modifiers: u8,
}

/// An unmodified `Key`, in a form that a `Key` can contain and still be `Copy`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Base {
    Named(&'static Key),
    F(u8),
    Char(char),
}

impl Key {
    /// The key with Ctrl held.
    #[must_use]
    pub fn ctrl(self) -> Self {
        self.with(CTRL)
    }

    /// The key with Alt held.
    #[must_use]
    pub fn alt(self) -> Self {
        self.with(ALT)
    }

    /// The key with Shift held.
    #[must_use]
    pub fn shift(self) -> Self {
        self.with(SHIFT)
    }

    fn with(self, modifier: u8) -> Self {
        let Chord { base, modifiers } = self.chord();
        match (base, modifiers | modifier) {
            (Base::Char(c), CTRL) => Self::Ctrl(c),
            (Base::Char(c), ALT) => Self::Alt(c),
            (Base::Named(Self::Tab), SHIFT) => Self::BackTab,
            (base, modifiers) => Self::Modified(Chord { base, modifiers }),
        }
    }

    fn chord(self) -> Chord {
        use Key::*;
        static NAMED: &[Key] = &[
            Enter, Tab, Backspace, Delete, Insert, Esc, Up, Down, Left, Right, Home, End, PageUp,
            PageDown,
        ];
        let (base, modifiers) = match self {
            Modified(chord) => return chord,
            BackTab => (Base::Named(&Tab), SHIFT),
            F(number) => (Base::F(number), 0),
            Char(c) => (Base::Char(c), 0),
            Ctrl(c) => (Base::Char(c), CTRL),
            Alt(c) => (Base::Char(c), ALT),
            _ => (
                Base::Named(
                    NAMED
                        .iter()
                        .find(|key| **key == self)
                        .expect("all are listed"),
                ),
                0,
            ),
        };
        Chord { base, modifiers }
    }

    /// The key's name, without the wrapper that holds its modifiers.
    pub(crate) fn name(self) -> String {
        match self {
            Self::Modified(chord) => format!("{chord:?}"),
            _ => format!("{self:?}"),
        }
    }

    /// Fails with the reason that no terminal sends it.
    pub(crate) fn encode(self, modes: &Modes) -> Result<String, &'static str> {
        let Chord { base, modifiers } = self.chord();
        let letter = |letter: char, application: bool, modifiers: u8| match modifiers {
            0 if application => format!("\x1bO{letter}"),
            0 => format!("\x1b[{letter}"),
            _ => format!("\x1b[1;{}{letter}", modifiers + 1),
        };
        let arrow = |name: char| letter(name, modes.application_cursor, modifiers);
        let tilde = |number: u8, modifiers: u8| match modifiers {
            0 => format!("\x1b[{number}~"),
            _ => format!("\x1b[{number};{}~", modifiers + 1),
        };
        Ok(match base {
            Base::Char(c) => character(c, modifiers, modes)?,
            Base::F(number @ 1..=24) => {
                let modifiers = if number > 12 {
                    modifiers | SHIFT
                } else {
                    modifiers
                };
                match usize::from(number - 1) % 12 {
                    index @ ..4 => letter(['P', 'Q', 'R', 'S'][index], true, modifiers),
                    index => tilde([15, 17, 18, 19, 20, 21, 23, 24][index - 4], modifiers),
                }
            }
            Base::F(_) => return Err("function keys go from 1 to 24"),
            Base::Named(Self::Up) => arrow('A'),
            Base::Named(Self::Down) => arrow('B'),
            Base::Named(Self::Right) => arrow('C'),
            Base::Named(Self::Left) => arrow('D'),
            Base::Named(Self::Home) => arrow('H'),
            Base::Named(Self::End) => arrow('F'),
            Base::Named(Self::Insert) => tilde(2, modifiers),
            Base::Named(Self::Delete) => tilde(3, modifiers),
            Base::Named(Self::PageUp) => tilde(5, modifiers),
            Base::Named(Self::PageDown) => tilde(6, modifiers),
            Base::Named(Self::Backspace) => {
                let sends_bs = modes.backspace_sends_bs != (modifiers & CTRL != 0);
                with_alt(if sends_bs { "\x08" } else { "\x7f" }, modifiers)
            }
            Base::Named(Self::Tab) if modifiers & SHIFT != 0 => with_alt("\x1b[Z", modifiers),
            Base::Named(Self::Tab) => control_key('\t', modifiers, modes),
            Base::Named(Self::Enter) => control_key('\r', modifiers, modes),
            Base::Named(_) => control_key('\x1b', modifiers, modes),
        })
    }
}

fn with_alt(key: impl fmt::Display, modifiers: u8) -> String {
    if modifiers & ALT != 0 {
        format!("\x1b{key}")
    } else {
        key.to_string()
    }
}

/// The form that `modifyOtherKeys` asks for.
fn other_key(c: char, modifiers: u8) -> String {
    format!("\x1b[27;{};{}~", modifiers + 1, u32::from(c))
}

fn control_key(c: char, modifiers: u8, modes: &Modes) -> String {
    match (modes.other_keys, modifiers) {
        (0, _) | (_, 0) | (1, ALT) => with_alt(c, modifiers),
        _ => other_key(c, modifiers),
    }
}

fn character(mut c: char, modifiers: u8, modes: &Modes) -> Result<String, &'static str> {
    if modifiers & SHIFT != 0 {
        if !c.is_alphabetic() && c != ' ' {
            return Err("what Shift gives depends on the keyboard, so name the shifted character");
        }
        let mut upper = c.to_uppercase();
        c = upper.next().filter(|_| upper.len() == 0).unwrap_or(c);
    }
    if modes.other_keys >= 2 && modifiers & !SHIFT != 0 {
        return Ok(other_key(c, modifiers));
    }
    if modifiers & CTRL != 0 {
        c = match c {
            '@'..='~' => char::from(c as u8 & 0x1f),
            ' ' | '2' => '\0',
            '3'..='7' => char::from(c as u8 - b'3' + 0x1b),
            '/' => '\x1f',
            '?' | '8' => '\x7f',
            _ if modes.other_keys > 0 => return Ok(other_key(c, modifiers)),
            _ => return Err("a terminal has no code for Ctrl with that character"),
        };
    }
    Ok(with_alt(c, modifiers))
}

impl fmt::Debug for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.base {
            Base::Named(key) => write!(f, "{key:?}")?,
            Base::F(number) => write!(f, "F({number})")?,
            Base::Char(c) => write!(f, "Char({c:?})")?,
        }
        let held = [(CTRL, ".ctrl()"), (ALT, ".alt()"), (SHIFT, ".shift()")].into_iter();
        held.filter(|(bit, _)| self.modifiers & bit != 0)
            .try_for_each(|(_, call)| f.write_str(call))
    }
}
