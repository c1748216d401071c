//! Base64, in which programs print credentials and copy to the clipboard.

const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub(super) fn to_base64(bytes: &[u8]) -> String {
    let mut text = String::new();
    for group in bytes.chunks(3) {
        let mut padded = [0; 4];
        padded[1..=group.len()].copy_from_slice(group);
        let bits = u32::from_be_bytes(padded) as usize;
        for index in 0..4 {
            let digit = DIGITS[(bits >> (18 - 6 * index)) & 63] as char;
            text.push(if index <= group.len() { digit } else { '=' });
        }
    }
    text
}

/// Gives `None` for anything but Base64. The padding may be left out.
pub(crate) fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    let ([digits @ .., b'=', b'='] | [digits @ .., b'='] | digits) = text;
    let mut bytes = Vec::with_capacity(digits.len());
    let mut bits = 0_u32;
    let mut count = 0;
    for &digit in digits {
        let value = match digit {
            b'A'..=b'Z' => digit - b'A',
            b'a'..=b'z' => digit - b'a' + 26,
            b'0'..=b'9' => digit - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            _ => return None,
        };
        bits = (bits << 6) | value as u32;
        count += 6;
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    Some(bytes)
}
