//! Keys, and the bytes that a terminal sends for them.

use std::fmt;

use super::kitty::{self, Code};
use super::modes::Modes;
use super::modifiers::{self, ALT, CTRL, SHIFT, Stroke, with_alt};

const F5_TO_F12: [u32; 8] = [15, 17, 18, 19, 20, 21, 23, 24];
const NO_SHIFTED: &str = "what Shift gives depends on the keyboard, so name the shifted character";

/// A key for [`press`](crate::View::press).
///
/// ```
/// # use expectty::Key;
/// let word_left = Key::Left.ctrl();
/// assert_eq!(Key::Char('r').ctrl(), Key::Ctrl('r'));
/// ```
///
/// The kitty protocol and xterm's `modifyOtherKeys` tell a program whether Shift was held. There a US
/// keyboard is assumed, so `Alt('<')` is Alt and Shift with the comma, and `Char('1').ctrl().shift()`
/// is `Ctrl('!')`. Without them only the character is sent, and Shift with a digit or a symbol is
/// refused. `Ctrl('C')` is always the same key as `Ctrl('c')`.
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
    /// Escape. What is typed next waits until the child has read it, so that the two are not read as
    /// Alt with a key. On Linux it also waits out the child's own timer of up to a second for the rest
    /// of a sequence, and elsewhere 60 ms.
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
            _ => {
                let named = NAMED.iter().find(|key| **key == self);
                (Base::Named(named.expect("all are listed")), 0)
            }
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

    /// What the key sends under these modes, or the reason that no terminal sends it.
    pub(crate) fn encode(self, modes: &Modes) -> Result<String, &'static str> {
        let chord = self.chord();
        if let Base::F(0 | 25..) = chord.base {
            return Err("function keys go from 1 to 24");
        }
        match modes.kitty_flags() {
            0 => chord.encode_as_xterm(modes),
            flags => chord.encode_as_kitty(flags, modes),
        }
    }
}

impl Base {
    /// The number and the final character of the sequence for a function, arrow or editing key.
    fn function_code(self) -> (u32, char) {
        match self {
            Self::F(number @ 1..=4) => (1, char::from(b'O' + number)),
            Self::F(number) => (F5_TO_F12[usize::from(number) - 5], '~'),
            Self::Named(Key::Up) => (1, 'A'),
            Self::Named(Key::Down) => (1, 'B'),
            Self::Named(Key::Right) => (1, 'C'),
            Self::Named(Key::Left) => (1, 'D'),
            Self::Named(Key::Home) => (1, 'H'),
            Self::Named(Key::End) => (1, 'F'),
            Self::Named(Key::Insert) => (2, '~'),
            Self::Named(Key::Delete) => (3, '~'),
            Self::Named(Key::PageUp) => (5, '~'),
            _ => (6, '~'),
        }
    }
}

impl Chord {
    fn encode_as_kitty(self, flags: u8, modes: &Modes) -> Result<String, &'static str> {
        let mut modifiers = self.modifiers;
        let code = match self.base {
            Base::Char('\r') | Base::Named(Key::Enter) => Code::Legacy('\r'),
            Base::Char('\t') | Base::Named(Key::Tab) => Code::Legacy('\t'),
            Base::Char('\x7f') | Base::Named(Key::Backspace) => Code::Legacy('\x7f'),
            Base::Char('\x1b') | Base::Named(Key::Esc) => Code::Function(27, 'u'),
            Base::Char(c) if c.is_control() => return self.encode_as_xterm(modes),
            Base::Char(c) => {
                let stroke = Stroke::new(c, modifiers);
                modifiers = stroke.modifiers;
                if stroke.typed.is_none() && modifiers == SHIFT {
                    return Err(NO_SHIFTED);
                }
                let key = stroke.key;
                let typed = stroke.typed.unwrap_or(key);
                Code::Text { key, typed }
            }
            Base::F(3) => Code::Function(13, '~'),
            Base::F(number @ 13..) => Code::Function(57376 + u32::from(number) - 13, 'u'),
            base => {
                let (number, end) = base.function_code();
                Code::Function(number, end)
            }
        };
        let press = match (kitty::press(code, modifiers, flags), code) {
            (Some(press), _) => press,
            (None, Code::Text { typed, .. }) => kitty::legacy_text(typed, modifiers),
            (None, _) => self.encode_as_xterm(&Modes {
                other_keys: 0,
                ..*modes
            })?,
        };
        Ok(press + &kitty::release(code, modifiers, flags))
    }

    fn encode_as_xterm(self, modes: &Modes) -> Result<String, &'static str> {
        let Self { base, modifiers } = self;
        Ok(match base {
            Base::Char(c) => character(c, modifiers, modes)?,
            Base::F(number @ 13..) => function_key(Base::F(number - 12), modifiers | SHIFT, true),
            Base::F(_) => function_key(base, modifiers, true),
            Base::Named(Key::Backspace) => {
                let sends_bs = modes.backspace_sends_bs != (modifiers & CTRL != 0);
                let code = if sends_bs { '\x08' } else { '\x7f' };
                if modes.other_keys >= 2 && modifiers & !CTRL != 0 {
                    other_key(code, modifiers)
                } else {
                    with_alt(code, modifiers)
                }
            }
            Base::Named(Key::Tab)
                if modifiers == SHIFT || (modifiers & SHIFT != 0 && modes.other_keys < 2) =>
            {
                with_alt("\x1b[Z", modifiers)
            }
            Base::Named(Key::Tab) => control_key('\t', modifiers, modes),
            Base::Named(Key::Enter) => match control_key('\r', modifiers, modes) {
                code if modes.new_line && code.ends_with('\r') => code + "\n",
                code => code,
            },
            Base::Named(Key::Esc) => control_key('\x1b', modifiers, modes),
            Base::Named(_) => function_key(base, modifiers, modes.application_cursor),
        })
    }
}

fn function_key(base: Base, modifiers: u8, uses_ss3: bool) -> String {
    match (base.function_code(), modifiers) {
        ((1, letter), 0) if uses_ss3 => format!("\x1bO{letter}"),
        ((1, letter), 0) => format!("\x1b[{letter}"),
        ((number, end), 0) => format!("\x1b[{number}{end}"),
        ((number, end), _) => format!("\x1b[{number};{}{end}", modifiers + 1),
    }
}

/// The form that `modifyOtherKeys` asks for.
fn other_key(c: char, modifiers: u8) -> String {
    format!("\x1b[27;{};{}~", modifiers + 1, u32::from(c))
}

/// Tab, Enter or Escape. At its first level, `modifyOtherKeys` leaves the well-known forms alone.
fn control_key(c: char, modifiers: u8, modes: &Modes) -> String {
    let is_well_known = match c {
        '\x1b' => modifiers & ALT == 0 || modifiers == ALT,
        _ => modifiers & !CTRL == ALT,
    };
    match (modes.other_keys, modifiers) {
        (0, _) | (_, 0) => with_alt(c, modifiers),
        (1, _) if is_well_known => with_alt(c, modifiers),
        _ => other_key(c, modifiers),
    }
}

fn character(c: char, modifiers: u8, modes: &Modes) -> Result<String, &'static str> {
    let stroke = Stroke::new(c, modifiers);
    let typed = stroke.typed.ok_or(NO_SHIFTED)?;
    let is_shifted_symbol = typed != c && !c.is_alphabetic();
    if modes.other_keys == 0 && is_shifted_symbol {
        return Err(NO_SHIFTED);
    }
    // Shift alone is reported only with the characters that Ctrl has a code for.
    let is_text = modifiers == 0 || (modifiers == SHIFT && !matches!(typed, ' ' | '@'..='~'));
    if modes.other_keys >= 2 && !is_text {
        return Ok(other_key(typed, stroke.modifiers));
    }
    let sent = match typed {
        _ if modifiers & CTRL == 0 => Some(typed),
        '`' | '{'..='}' => Some(char::from(typed as u8 & 0x1f)),
        _ => modifiers::control_code(typed),
    };
    match sent {
        Some(sent) => Ok(with_alt(sent, modifiers)),
        None if modes.other_keys > 0 => Ok(other_key(typed, stroke.modifiers)),
        None => Err("a terminal has no code for Ctrl with that character"),
    }
}

impl fmt::Debug for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.base {
            Base::Named(key) => write!(f, "{key:?}")?,
            Base::F(number) => write!(f, "F({number})")?,
            Base::Char(c) => write!(f, "Char({c:?})")?,
        }
        modifiers::write_calls(f, self.modifiers)
    }
}

#[cfg(test)]
mod tests;
