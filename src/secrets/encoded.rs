//! Decodes the text of a copy, which is in base64.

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
