//! Decodes the text that raw output carries in another form: a copy, which is in base64, and a link's
//! target, in which any byte may be written as `%` and two digits.

use std::ops::Range;

/// Base64 this long at the very start of a text is the rest of a copy. No row of a screen is as long.
const LONG_REST: usize = 2048;

/// Bytes, and for each the part of the raw text that stands for it.
#[derive(Default)]
pub(super) struct Decoded {
    pub(super) bytes: Vec<u8>,
    pub(super) sources: Vec<Range<usize>>,
}

/// Each copy and each link in `raw`, as far as it has them.
pub(super) fn payloads(raw: &str) -> impl Iterator<Item = Decoded> {
    let bytes = raw.as_bytes();
    let after = move |introducer: &'static [u8]| {
        memchr::memmem::find_iter(bytes, introducer).map(move |at| at + introducer.len())
    };
    let copies = after(b"\x1b]52;").filter_map(move |at| {
        let selection = bytes[at..].iter().take(16).position(|&byte| byte == b';')?;
        Some(decode_copy(bytes, &digits(bytes, at + selection + 1)))
    });
    // An excerpt or a recording may start within a copy, at any place in a group of four digits.
    let rest = digits(bytes, 0);
    let end = rest
        .last()
        .map_or("", |&last| raw[last + 1..].trim_start_matches('='));
    let is_rest = end.starts_with('\x07') || end.starts_with("\x1b\\") || has_long_line(&rest);
    let starts = 0..if is_rest { rest.len().min(4) } else { 0 };
    let rests = starts.map(move |start| decode_copy(bytes, &rest[start..]));
    let links = after(b"\x1b]8;").filter_map(move |at| decode_link(bytes, at));
    copies.chain(rests).chain(links)
}

/// Whether the digits are many, and on one line or on lines as the `base64` program cuts them.
fn has_long_line(digits: &[usize]) -> bool {
    let mut lines = digits[..digits.len().min(LONG_REST)].chunk_by(|a, b| a + 1 == *b);
    digits.len() >= LONG_REST
        && lines
            .nth(1)
            .is_none_or(|line| matches!(line.len(), 64 | 76))
}

/// The offsets of the digits of base64 from `from` on. Line ends may come between them.
fn digits(raw: &[u8], mut from: usize) -> Vec<usize> {
    let mut digits = Vec::new();
    while from < raw.len() {
        match raw[from] {
            b'\r' | b'\n' => {}
            byte if base64_digit(byte) < 64 => digits.push(from),
            _ => break,
        }
        from += 1;
    }
    digits
}

fn decode_copy(raw: &[u8], digits: &[usize]) -> Decoded {
    let text: Vec<_> = digits.iter().map(|&at| raw[at]).collect();
    let bytes = from_base64(&text).unwrap_or_default();
    let sources = (0..bytes.len()).map(|byte| digits[byte * 4 / 3]..digits[byte * 4 / 3 + 1] + 1);
    Decoded {
        sources: sources.collect(),
        bytes,
    }
}

/// Gives `None` if nothing in the link is encoded.
fn decode_link(raw: &[u8], start: usize) -> Option<Decoded> {
    let length = raw[start..]
        .iter()
        .take_while(|&&byte| byte >= b' ')
        .count();
    let (mut rest, mut decoded) = (&raw[start..start + length], Decoded::default());
    memchr::memchr(b'%', rest)?;
    let hex = |byte: &u8| char::from(*byte).to_digit(16);
    while let [first, tail @ ..] = rest {
        let escaped = match rest {
            [b'%', high, low, ..] => hex(high).zip(hex(low)),
            _ => None,
        };
        let from = start + length - rest.len();
        rest = if escaped.is_some() { &tail[2..] } else { tail };
        decoded
            .bytes
            .push(escaped.map_or(*first, |(high, low)| (high * 16 + low) as u8));
        decoded.sources.push(from..start + length - rest.len());
    }
    Some(decoded)
}

/// A digit's value, or 64 for any other byte.
fn base64_digit(byte: u8) -> u8 {
    match byte {
        b'A'..=b'Z' => byte - b'A',
        b'a'..=b'z' => byte - b'a' + 26,
        b'0'..=b'9' => byte - b'0' + 52,
        b'+' => 62,
        b'/' => 63,
        _ => 64,
    }
}

/// Gives `None` for anything but base64. The padding may be left out.
pub(crate) fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    let ([digits @ .., b'=', b'='] | [digits @ .., b'='] | digits) = text;
    let (mut bytes, mut rest) = (Vec::with_capacity(digits.len()), digits);
    let (mut bits, mut count) = (0_u32, 0);
    while let [digit, tail @ ..] = rest {
        let value @ ..64 = base64_digit(*digit) else {
            return None;
        };
        (bits, count, rest) = (bits << 6 | value as u32, count + 6, tail);
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    Some(bytes)
}
