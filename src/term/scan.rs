//! Scanners for the commonest output. They match slice patterns, which unoptimised cost a fraction of
//! what a parser, an iterator or indexing does.

use super::sequence::{MAX_VALUES, Sequence};
use super::style::Style;

const ESC: u8 = 0x1b;

/// Takes a whole control sequence off the start of `bytes`, if it has the usual form: perhaps a
/// private marker, numbers between semicolons, and an action. The numbers are stored in `values`.
pub(super) fn take_sequence<'a>(
    bytes: &mut &[u8],
    values: &'a mut [u16; MAX_VALUES],
) -> Option<Sequence<'a>> {
    let (intermediates, mut rest): (&[u8], _) = match *bytes {
        [ESC, b'[', b'?', rest @ ..] => (b"?", rest),
        [ESC, b'[', rest @ ..] => (b"", rest),
        _ => return None,
    };
    let mut count = 0;
    let mut value = 0_u32;
    loop {
        rest = match rest {
            [digit @ b'0'..=b'9', tail @ ..] if value < 1000 => {
                value = value * 10 + (*digit - b'0') as u32;
                tail
            }
            [b';', tail @ ..] if count + 1 < MAX_VALUES => {
                values[count] = value as u16;
                count += 1;
                value = 0;
                tail
            }
            [action @ b'@'..=b'~', tail @ ..] => {
                values[count] = value as u16;
                let has_numbers = bytes.len() - rest.len() > 2 + intermediates.len();
                *bytes = tail;
                return Some(Sequence {
                    has_numbers,
                    values: &values[..count + 1],
                    after_colon: 0,
                    intermediates,
                    action: *action as char,
                });
            }
            _ => return None,
        };
    }
}

/// Skips the commonest characters that take one column: ASCII, Latin and Cyrillic letters, and the lines
/// and blocks from U+2500 to U+25BF. Gives the rest of `bytes`, and how many characters it skipped.
pub(super) fn after_narrow(mut bytes: &[u8]) -> (&[u8], usize) {
    let mut count = 0;
    loop {
        while let [
            b' '..=b'~',
            b' '..=b'~',
            b' '..=b'~',
            b' '..=b'~',
            b' '..=b'~',
            b' '..=b'~',
            b' '..=b'~',
            b' '..=b'~',
            tail @ ..,
        ] = bytes
        {
            bytes = tail;
            count += 8;
        }
        while let [b' '..=b'~', tail @ ..] = bytes {
            bytes = tail;
            count += 1;
        }
        let before = count;
        while let [0xc3..=0xcb | 0xd0 | 0xd1, _, tail @ ..] | [0xe2, 0x94..=0x96, _, tail @ ..] =
            bytes
        {
            bytes = tail;
            count += 1;
        }
        if count == before {
            return (bytes, count);
        }
    }
}

/// Applies the colour sequence of at most two digits that `bytes` starts with, if it does, and gives what follows.
#[inline(always)]
pub(super) fn apply_short_colour<'a>(bytes: &'a [u8], style: &mut Style) -> Option<&'a [u8]> {
    let (code, tail) = match bytes {
        [ESC, b'[', b'm', tail @ ..] => (0, tail),
        [ESC, b'[', ones @ b'0'..=b'9', b'm', tail @ ..] => (*ones - b'0', tail),
        [
            ESC,
            b'[',
            tens @ b'0'..=b'9',
            ones @ b'0'..=b'9',
            b'm',
            tail @ ..,
        ] => ((*tens - b'0') * 10 + (*ones - b'0'), tail),
        _ => return None,
    };
    style.select_one(code as u16);
    Some(tail)
}

/// What follows the colour sequence that `bytes` starts with, if it does.
pub(crate) fn after_colour(bytes: &[u8]) -> Option<&[u8]> {
    let [ESC, b'[', rest @ ..] = bytes else {
        return None;
    };
    let mut rest = rest;
    while let [b'0'..=b';', tail @ ..] = rest {
        rest = tail;
    }
    match rest {
        [b'm', tail @ ..] => Some(tail),
        _ => None,
    }
}

/// The length of the start of `text` that only prints, colours and moves on to later lines.
pub(crate) fn plain_length(text: &str) -> usize {
    let mut rest = text.as_bytes();
    loop {
        rest = match rest {
            [
                b' '..=0xff,
                b' '..=0xff,
                b' '..=0xff,
                b' '..=0xff,
                tail @ ..,
            ]
            | [b' '..=0xff | b'\x07'..=b'\n' | b'\r', tail @ ..]
            | [ESC, b'[', b'K', tail @ ..] => tail,
            _ => match after_colour(rest) {
                Some(tail) => tail,
                None => return text.len() - rest.len(),
            },
        };
    }
}

/// How many bytes come before the first control.
pub(super) fn until_control(bytes: &[u8]) -> usize {
    let mut rest = bytes;
    while let [b' '..=0xff, tail @ ..] = rest {
        rest = tail;
    }
    bytes.len() - rest.len()
}
