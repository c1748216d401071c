//! Decodes the text that raw output carries in another form: a copy, which is in base64, and a link's
//! target, in which any byte may be written as `%` and two digits.

use std::ops::Range;

/// A text that is nothing but this much base64 is the middle of a copy.
const LONG: usize = 4096;

/// The bytes of a copy or a link, and where in the raw text they are.
pub(super) enum Decoded {
    /// With the offset of each digit.
    Copy(Vec<u8>, Vec<usize>),
    /// With the offset of each byte, and that of the end.
    Link(Vec<u8>, Vec<usize>),
}

impl Decoded {
    pub(super) fn bytes(&self) -> &[u8] {
        let (Self::Copy(bytes, _) | Self::Link(bytes, _)) = self;
        bytes
    }

    /// The part of the raw text that stands for a byte.
    pub(super) fn source(&self, byte: usize) -> Range<usize> {
        match self {
            Self::Copy(_, digits) => digits[byte * 4 / 3]..digits[byte * 4 / 3 + 1] + 1,
            Self::Link(_, starts) => starts[byte]..starts[byte + 1],
        }
    }
}

/// Each copy and each link in `raw`, as far as it has them.
pub(super) fn payloads(raw: &str) -> impl Iterator<Item = Decoded> {
    let bytes = raw.as_bytes();
    let after = move |introducer: &'static str| {
        memchr::memmem::find_iter(bytes, introducer).map(move |at| at + introducer.len())
    };
    let copies = after("\x1b]52;").filter_map(move |at| {
        let selection = bytes[at..].iter().take(16).position(|&byte| byte == b';')?;
        Some(decode_copy(bytes, at + selection + 1, 0))
    });
    // An excerpt or a recording may start within a copy, at any place in a group of four digits.
    let starts_within = match raw[end_of_base64(bytes, 0)..]
        .trim_start_matches('=')
        .as_bytes()
    {
        [0x07, ..] | [0x1b, b'\\', ..] => true,
        // A screen's text has line feeds alone, which raw output does not.
        [] | [0x1b] => raw.len() >= LONG && (raw.contains('\r') || !raw.contains('\n')),
        _ => false,
    };
    let rests = (0..if starts_within { 4 } else { 0 }).map(move |skip| decode_copy(bytes, 0, skip));
    let links = after("\x1b]8;").filter_map(move |at| decode_link(bytes, at));
    copies.chain(rests).chain(links)
}

/// Line ends may come between the digits, as the `base64` program writes them.
fn end_of_base64(raw: &[u8], from: usize) -> usize {
    let mut rest = &raw[from..];
    while let [
        b'a'..=b'z' | b'A'..=b'Z' | b'/'..=b'9' | b'+' | b'\r' | b'\n',
        tail @ ..,
    ] = rest
    {
        rest = tail;
    }
    raw.len() - rest.len()
}

/// Decodes the digits from an offset on, but for the first `skip`.
fn decode_copy(raw: &[u8], from: usize, skip: usize) -> Decoded {
    let digits = (from..end_of_base64(raw, from)).filter(|&at| raw[at] > b' ');
    let digits: Vec<_> = digits.skip(skip).collect();
    let text: Vec<_> = digits.iter().map(|&at| raw[at]).collect();
    Decoded::Copy(from_base64(&text).unwrap_or_default(), digits)
}

/// Gives `None` if nothing in the link is encoded.
fn decode_link(raw: &[u8], start: usize) -> Option<Decoded> {
    let end = start
        + raw[start..]
            .iter()
            .take_while(|&&byte| byte >= b' ')
            .count();
    let mut rest = &raw[start..end];
    let mut bytes = Vec::new();
    let mut starts = vec![start];
    rest.contains(&b'%').then_some(())?;
    let hex = |byte: &u8| char::from(*byte).to_digit(16);
    while let [first, tail @ ..] = rest {
        let escaped = match rest {
            [b'%', high, low, ..] => hex(high).zip(hex(low)),
            _ => None,
        };
        rest = if escaped.is_some() { &tail[2..] } else { tail };
        bytes.push(escaped.map_or(*first, |(high, low)| (high * 16 + low) as u8));
        starts.push(end - rest.len());
    }
    Some(Decoded::Link(bytes, starts))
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
    let mut bytes = Vec::with_capacity(digits.len());
    let mut rest = digits;
    let mut bits = 0_u32;
    let mut count = 0;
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
