//! Scanners for the commonest output. They match slice patterns, which unoptimised cost a fraction of
//! what a parser, an iterator or indexing does.

/// What follows the colour sequence that `bytes` starts with, if it does.
pub(crate) fn after_colour(bytes: &[u8]) -> Option<&[u8]> {
    let [0x1b, b'[', rest @ ..] = bytes else {
        return None;
    };
    let mut rest = rest;
    while let [b'0'..=b';', tail @ ..] = rest {
        rest = tail;
    }
    if let [b'm', tail @ ..] = rest {
        Some(tail)
    } else {
        None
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
            | [0x1b, b'[', b'K', tail @ ..] => tail,
            _ => match after_colour(rest) {
                Some(tail) => tail,
                None => return text.len() - rest.len(),
            },
        };
    }
}

/// How many bytes come before the first escape.
pub(crate) fn until_escape(bytes: &[u8]) -> usize {
    let mut rest = bytes;
    while let [0..=0x1a | 0x1c..=0xff, tail @ ..] = rest {
        rest = tail;
    }
    bytes.len() - rest.len()
}
