//! `strip_ansi`.

/// Removes escape sequences and control characters from output that did not come from a terminal.
///
/// Newlines and tabs stay, and invalid UTF-8 becomes U+FFFD. It ignores what cursor moves mean, so for
/// a terminal's output use [`text`](crate::View::text).
///
/// ```
/// assert_eq!(expectty::strip_ansi("\x1b[31merror\x1b[0m:\tno file\r\n"), "error:\tno file\n");
/// ```
#[must_use]
pub fn strip_ansi(output: impl AsRef<[u8]>) -> String {
    match std::str::from_utf8(output.as_ref()) {
        Ok(text) => strip(text),
        Err(_) => strip(&String::from_utf8_lossy(output.as_ref())),
    }
}

/// Unoptimised, the library takes a second for four megabytes, so it gets only the unusual sequences.
fn strip(text: &str) -> String {
    let mut plain = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let run = rest;
        while let [
            b' '..=b'~',
            b' '..=b'~',
            b' '..=b'~',
            b' '..=b'~',
            tail @ ..,
        ]
        | [
            b' '..=b'~' | b'\n' | b'\t' | 0x80..=0xc1 | 0xc3..,
            tail @ ..,
        ]
        | [0xc2, 0xa0..=0xff, tail @ ..] = rest
        {
            rest = tail;
        }
        if rest.len() < run.len() {
            plain.extend_from_slice(run.split_at(run.len() - rest.len()).0);
        }
        rest = match rest {
            [] => return String::from_utf8(plain).expect("only whole characters are removed"),
            [0x1b, body @ ..] => match after_usual_sequence(body) {
                Some(tail) => tail,
                None => {
                    // The next Escape ends any sequence, so this part can be read on its own.
                    let start = text.len() - rest.len();
                    let length = memchr::memchr(0x1b, body).unwrap_or(body.len());
                    plain.extend(strip_slowly(&text[start..=start + length]).as_bytes());
                    &body[length..]
                }
            },
            [0xc2, _, tail @ ..] | [_, tail @ ..] => tail,
        };
    }
}

/// What follows a well-formed sequence, given what follows its Escape.
fn after_usual_sequence(body: &[u8]) -> Option<&[u8]> {
    let mut rest = body;
    match rest {
        [b'[', tail @ ..] => {
            rest = tail;
            while let [b' '..=b'?', tail @ ..] = rest {
                rest = tail;
            }
            let [b'@'..=b'~', tail @ ..] = rest else {
                return None;
            };
            Some(tail)
        }
        [b']', ..] => {
            while let [b' '..=0xff, tail @ ..] = rest {
                rest = tail;
            }
            matches!(rest, [0x07 | 0x1b, ..]).then_some(rest)
        }
        [b'P' | b'X' | b'^' | b'_', ..] => None,
        [b' '..=b'/', b'0'..=b'~', tail @ ..] | [b'0'..=b'~', tail @ ..] => Some(tail),
        _ => None,
    }
}

pub(super) fn strip_slowly(text: &str) -> String {
    // The stripper drops tabs and keeps DEL, so DEL carries the tabs through it.
    let disguised = text.replace('\x7f', "").replace('\t', "\x7f");
    strip_ansi_escapes::strip_str(disguised).replace('\x7f', "\t")
}
