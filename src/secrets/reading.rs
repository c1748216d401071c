//! Reads the characters of a text that could belong to a secret. White space and controls never do.

pub(super) const ESC: u8 = 0x1b;

/// A text is read in both ways, since a secret may itself hold what looks like an escape or a border.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// Each character stands for itself, also within an escape sequence.
    Verbatim,
    /// Escape sequences and borders are passed over, `%40` and `\u0040` are `@`, and a character that
    /// is printed again at the margin counts once.
    Decoded,
}

/// A character, and the bytes of the text that stand for it.
#[derive(Clone, Copy, Default)]
pub(super) struct Symbol {
    pub(super) c: char,
    pub(super) start: usize,
    pub(super) end: usize,
    /// It is in an escape sequence, and does not come just after the Escape.
    pub(super) is_in_sequence: bool,
}

impl Reading {
    /// A recording's two mebibytes pass through this loop unoptimised, so it calls little for ASCII.
    pub(super) fn read(self, text: &str, mut take: impl FnMut(&Symbol)) {
        let decodes = self == Self::Decoded;
        let bytes = text.as_bytes();
        let length = bytes.len();
        // A symbol is held back until the next, which may turn out to repeat it.
        let mut last = Symbol::default();
        let mut sequence = 0..0;
        let mut end = 0;
        while end < length {
            let start = end;
            end += 1;
            let c = match bytes[start] {
                ESC => {
                    sequence = start + 2..start + sequence_length(&bytes[start..]);
                    end = if decodes { sequence.end } else { end };
                    continue;
                }
                ..=b' ' | 0x7f => continue,
                b'%' | b'\\' | b'|' | 0x80.. => {
                    let first = text[start..].chars().next().unwrap_or_default();
                    end = start + first.len_utf8();
                    let mut rest = Lookahead { text, at: end };
                    match decodes.then(|| rest.unescape(first)) {
                        Some(Some(c)) => {
                            end = rest.at;
                            c
                        }
                        Some(None) if is_border(first) => continue,
                        _ => first,
                    }
                }
                byte => byte as char,
            };
            if matches!(c, '\0'..=' ' | '\x7f'..='\u{9f}') {
                continue;
            }
            if decodes && c == last.c && returns_to_margin(&text[last.end..start]) {
                last.end = end;
                continue;
            }
            if last.end > 0 {
                take(&last);
            }
            last = Symbol {
                c,
                start,
                end,
                is_in_sequence: sequence.start <= start && start < sequence.end,
            };
        }
        if last.end > 0 {
            take(&last);
        }
    }
}

/// Whether programs put this character around text, or into it: a box, or an escaping backslash.
fn is_border(c: char) -> bool {
    matches!(c, '|' | '\\' | '\u{2500}'..='\u{259f}')
}

/// Whether this is what readline or ConPTY sends before it prints a row's last character again.
fn returns_to_margin(gap: &str) -> bool {
    !gap.is_empty() && gap.contains('\r') && !gap.ends_with(['\n', ' ']) && !gap.contains(is_border)
}

/// The length of the escape sequence that `bytes` starts with. The body of a string sequence, such
/// as a title, is text, and so is all that follows the Escape in a sequence that is broken off.
pub(super) fn sequence_length(bytes: &[u8]) -> usize {
    let is_control = matches!(bytes, [_, b'[', ..]);
    let mut at = if is_control { 2 } else { 1 };
    while at < bytes.len() {
        match bytes[at] {
            b' '..=b'/' => at += 1,
            b'0'..=b'?' if is_control => at += 1,
            b'0'..=b'~' => return at + 1,
            _ => return 1,
        }
    }
    at
}

/// Reads the rest of a percent or JSON escape, which may itself be wrapped or coloured.
struct Lookahead<'a> {
    text: &'a str,
    at: usize,
}

impl Lookahead<'_> {
    /// The character whose escape begins with `first`, if one does.
    fn unescape(&mut self, first: char) -> Option<char> {
        match first {
            '%' => self.percent(),
            '\\' => self.backslash(),
            _ => None,
        }
    }

    fn percent(&mut self) -> Option<char> {
        let mut bytes = vec![self.hex(2)? as u8];
        for _ in 1..bytes[0].leading_ones() {
            self.expect('%')?;
            bytes.push(self.hex(2)? as u8);
        }
        std::str::from_utf8(&bytes).ok()?.chars().next()
    }

    fn backslash(&mut self) -> Option<char> {
        if self.text[self.at..].starts_with(['b', 'f', 'n', 'r', 't']) {
            return self.next().map(|_| ' ');
        }
        let c = self.next()?;
        if c != 'u' {
            return c.is_ascii_punctuation().then_some(c);
        }
        let unit = self.hex(4)?;
        char::from_u32(unit.into()).or_else(|| {
            self.expect('\\')?;
            self.expect('u')?;
            char::decode_utf16([unit, self.hex(4)?]).next()?.ok()
        })
    }

    fn hex(&mut self, digits: usize) -> Option<u16> {
        (0..digits).try_fold(0, |sum, _| {
            Some(sum * 16 + self.next()?.to_digit(16)? as u16)
        })
    }

    fn expect(&mut self, wanted: char) -> Option<()> {
        (self.next()? == wanted).then_some(())
    }

    fn next(&mut self) -> Option<char> {
        loop {
            let rest = &self.text[self.at..];
            let c = rest.chars().next()?;
            self.at += match c {
                '\x1b' => sequence_length(rest.as_bytes()),
                _ => c.len_utf8(),
            };
            if c > ' ' && (c.is_ascii() || !is_border(c)) {
                return Some(c);
            }
        }
    }
}
