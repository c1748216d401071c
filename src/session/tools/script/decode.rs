//! Reads what a real terminal sends back into the calls that would send the same.

use super::action::Action;
use crate::term::{Key, Mouse};

const PASTE_END: &[u8] = b"\x1b[201~";
const ESC: u8 = 0x1b;

/// What some input begins with.
#[derive(Debug, PartialEq)]
pub(crate) enum Decoded {
    /// An action, and how many bytes it has. A move with the left button held is a drag from that
    /// same cell.
    Action(Action, usize),
    /// So many bytes that no call stands for: a reply to a query, or a key or button that is let go.
    Other(usize),
    /// The start of a sequence or of a character.
    Unfinished,
    /// The start of a paste, whose rest may be long in coming.
    UnfinishedPaste,
}

/// A terminal writes each key at once, so an Escape that ends the input is the key itself.
pub(crate) fn decode(input: &[u8]) -> Decoded {
    match input {
        [ESC, b'[', b'M', rest @ ..] => match rest {
            [code, x, y, ..] => {
                let [code, x, y] = [code, x, y].map(|byte| byte.saturating_sub(32).into());
                sized(mouse(code, x, y), 6)
            }
            _ => Decoded::Unfinished,
        },
        [ESC, b'[', _, ..] => control_sequence(input),
        [ESC, b'O', letter @ b'A'..=b'Z', ..] => match lettered_key(*letter) {
            Some(key) => Decoded::Action(Action::Press(key), 3),
            None => as_it_is(&input[..3]),
        },
        [ESC, b']', b'0'..=b'9', ..] | [ESC, b'P', b'0'..=b'9' | b'>' | b'!', ..] => reply(input),
        [ESC, b'_', b'G', ..] => reply(input),
        [ESC, rest @ ..] if rest.first().is_some_and(|&next| next != ESC) => {
            match decode_plain(rest) {
                Decoded::Action(Action::Press(key), length) => press(key.alt(), 1 + length),
                Decoded::Action(Action::TypeKeys(text), _) => {
                    let c = text.chars().next().unwrap_or_default();
                    press(Key::Alt(c), 1 + c.len_utf8())
                }
                _ => press(Key::Esc, 1),
            }
        }
        _ => decode_plain(input),
    }
}

/// One character, so that the recorder sees what each does to the screen.
fn decode_plain(input: &[u8]) -> Decoded {
    let Some(chunk) = input.utf8_chunks().next() else {
        return Decoded::Unfinished;
    };
    match chunk.valid().chars().next() {
        Some(c) if c.is_control() => press(control_key(c), c.len_utf8()),
        Some(c) => Decoded::Action(Action::TypeKeys(c.into()), c.len_utf8()),
        None if std::str::from_utf8(input).is_err_and(|it| it.error_len().is_none()) => {
            Decoded::Unfinished
        }
        None => as_it_is(chunk.invalid()),
    }
}

fn control_key(c: char) -> Key {
    match c {
        '\r' => Key::Enter,
        '\t' => Key::Tab,
        '\x1b' => Key::Esc,
        '\x7f' => Key::Backspace,
        '\0' => Key::Ctrl(' '),
        '\x01'..='\x1f' => Key::Ctrl(char::from(c as u8 + 0x40).to_ascii_lowercase()),
        _ => Key::Char(c),
    }
}

/// An OSC, DCS or APC string, which ends with BEL or ST.
fn reply(input: &[u8]) -> Decoded {
    let is_end = |&at: &usize| input[at] == 7 || input[at - 1..=at] == *b"\x1b\\";
    match (2..input.len()).find(is_end) {
        Some(end) => Decoded::Other(end + 1),
        None => Decoded::Unfinished,
    }
}

fn control_sequence(input: &[u8]) -> Decoded {
    let Some(end) = (2..input.len()).find(|&at| !(0x20..0x40).contains(&input[at])) else {
        return Decoded::Unfinished;
    };
    if !input[end].is_ascii_graphic() {
        return as_it_is(&input[..end]);
    }
    let parameters = String::from_utf8_lossy(&input[2..end]);
    let length = end + 1;
    // The `part` of the parameter at `index`, as in `97:65;2`.
    let number = |index: usize, part: usize| -> Option<u32> {
        let parameter = parameters.trim_start_matches('<').split(';').nth(index)?;
        parameter.split(':').nth(part)?.parse().ok()
    };
    let [first, second, third] = [0, 1, 2].map(|index| number(index, 0).unwrap_or(0));
    let is_release = number(1, 1) == Some(3);
    let held = second.saturating_sub(1);
    let action = match (parameters.bytes().next(), input[end]) {
        (Some(b'?' | b'>' | b'='), _) | (_, b'R' | b'n' | b't' | b'y' | b'm') => None,
        (Some(b'<'), b'M') => mouse(first, second, third),
        (_, b'M') => mouse(first.saturating_sub(32), second, third),
        (None, gained @ (b'I' | b'O')) => Some(Action::Focus(gained == b'I')),
        (_, b'~') if first == 200 => return paste(input, length),
        _ if is_release => None,
        (_, b'~') if first == 27 => character(third, held, Some(third)),
        (_, b'u') => character(first, held, number(2, 0).or(number(0, 1))),
        (_, letter) => {
            let key = match letter {
                b'~' => numbered_key(first),
                _ => lettered_key(letter),
            };
            let Some(key) = key else {
                return as_it_is(&input[..length]);
            };
            Some(Action::Press(with(key, held)))
        }
    };
    sized(action, length)
}

fn paste(input: &[u8], start: usize) -> Decoded {
    let Some(length) = memchr::memmem::find(&input[start..], PASTE_END) else {
        return Decoded::UnfinishedPaste;
    };
    let text = String::from_utf8_lossy(&input[start..start + length]).replace('\r', "\n");
    Decoded::Action(Action::Paste(text), start + length + PASTE_END.len())
}

/// A key of the kitty protocol or of `modifyOtherKeys`. `typed` is its character with Shift.
fn character(code: u32, held: u32, typed: Option<u32>) -> Option<Action> {
    const SHIFT_ALT_CTRL: u32 = 7;
    let key = match code {
        57376..=57387 => Key::F((code - 57376 + 13) as u8),
        57399..=57408 => Key::Char(char::from_digit(code - 57399, 10)?),
        8 => Key::Backspace,
        57414 => Key::Enter,
        // The rest of the private use area is keys such as Shift itself.
        57344..=63743 => return None,
        _ => control_key(char::from_u32(code)?),
    };
    let typed = typed.and_then(char::from_u32);
    Some(match (key, held & SHIFT_ALT_CTRL, typed) {
        (Key::Char(_), 0 | 1, Some(typed)) | (Key::Char(typed), 0, None) => {
            Action::TypeKeys(typed.into())
        }
        (Key::Char(c), 1, None) if c.is_alphabetic() => {
            Action::TypeKeys(c.to_uppercase().collect())
        }
        _ => Action::Press(with(key, held)),
    })
}

fn lettered_key(letter: u8) -> Option<Key> {
    Some(match letter {
        b'A' => Key::Up,
        b'B' => Key::Down,
        b'C' => Key::Right,
        b'D' => Key::Left,
        b'H' => Key::Home,
        b'F' => Key::End,
        b'Z' => Key::BackTab,
        b'P'..=b'S' => Key::F(letter - b'O'),
        _ => return None,
    })
}

fn numbered_key(number: u32) -> Option<Key> {
    Some(match number {
        1 | 7 => Key::Home,
        2 => Key::Insert,
        3 => Key::Delete,
        4 | 8 => Key::End,
        5 => Key::PageUp,
        6 => Key::PageDown,
        11..=15 => Key::F(number as u8 - 10),
        17..=21 => Key::F(number as u8 - 11),
        23 | 24 => Key::F(number as u8 - 12),
        _ => return None,
    })
}

fn with(key: Key, held: u32) -> Key {
    hold(key, held, [Key::shift, Key::alt, Key::ctrl])
}

/// Applies each modifier whose bit is set in `held`.
fn hold<T>(plain: T, held: u32, modifiers: [fn(T) -> T; 3]) -> T {
    let pressed = (0..).zip(modifiers).filter(|(bit, _)| held >> bit & 1 != 0);
    pressed.fold(plain, |it, (_, modify)| modify(it))
}

/// `x` and `y` count from 1.
fn mouse(code: u32, x: u32, y: u32) -> Option<Action> {
    const MODIFIERS: u32 = 0b11100;
    let cell = |number: u32| u16::try_from(number.checked_sub(1)?).ok();
    let at = (cell(x)?, cell(y)?);
    let button = match code & !MODIFIERS {
        0 => Mouse::Left,
        1 => Mouse::Middle,
        2 => Mouse::Right,
        32 => return Some(Action::Drag { from: at, to: at }),
        35 => Mouse::Hover,
        64 => return Some(Action::Scroll { at, lines: -1 }),
        65 => return Some(Action::Scroll { at, lines: 1 }),
        _ => return None,
    };
    let modifiers = [Mouse::shift, Mouse::alt, Mouse::ctrl];
    Some(Action::Mouse(hold(button, code >> 2, modifiers), at))
}

fn sized(action: Option<Action>, length: usize) -> Decoded {
    action.map_or(Decoded::Other(length), |it| Decoded::Action(it, length))
}

fn press(key: Key, length: usize) -> Decoded {
    Decoded::Action(Action::Press(key), length)
}

fn as_it_is(bytes: &[u8]) -> Decoded {
    Decoded::Action(Action::Send(bytes.to_vec()), bytes.len())
}
