//! Slides a window over a text, and puts stars in place of each fragment of a secret.

use std::ops::Range;

use super::fragments::{Fragments, LONGEST, Window};
use super::reading::{ESC, Reading, Symbol, sequence_length};

/// A secret that is this short is not masked within an escape sequence, since it would spoil true ones.
const VERY_SHORT: usize = 3;
/// Stands for the later bytes of a masked character. No UTF-8 text holds it.
const GONE: u8 = 0xff;

/// Whether more of a text is to come.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Open,
    Closed,
}

/// A text, and a copy with the same offsets in which the secrets are masked.
pub(super) struct Stars<'a> {
    text: &'a str,
    copy: Box<[u8]>,
}

impl<'a> Stars<'a> {
    pub(super) fn new(text: &'a str, fragments: &Fragments, ending: Ending) -> Self {
        let copy = text.as_bytes().into();
        let mut stars = Self { text, copy };
        stars.scan(fragments, Reading::Verbatim, ending);
        stars.scan(fragments, Reading::Decoded, ending);
        stars
    }

    fn scan(&mut self, fragments: &Fragments, reading: Reading, ending: Ending) {
        let mut window = Window::default();
        // The symbols in the window, as a ring.
        let mut recent = [Symbol::default(); LONGEST];
        let mut count = 0;
        // The symbols that the last fragment took in, which need not be masked again.
        let mut masked = 0..0;
        reading.read(self.text, |symbol| {
            window.push(symbol.c);
            recent[count % LONGEST] = *symbol;
            count += 1;
            let mut length = fragments.longest_at_end(window);
            // At the start of the text the window is not full, and a short fragment can pass for a longer one.
            if length > count {
                length = count;
            }
            let first = count - length;
            if length > VERY_SHORT || (length > 0 && !recent[first % LONGEST].is_in_sequence) {
                let overlaps = masked.start <= first && first < masked.end;
                let mut index = if overlaps { masked.end } else { first };
                while index < count {
                    self.mask(&recent[index % LONGEST]);
                    index += 1;
                }
                masked = first..count;
            }
        });
        if ending == Ending::Open && reading == Reading::Decoded {
            for index in count - fragments.longest_start_at_end(window)..count {
                self.mask(&recent[index % LONGEST]);
            }
        }
    }

    fn mask(&mut self, symbol: &Symbol) {
        let bytes = self.text.as_bytes();
        let mut at = symbol.start;
        while at < symbol.end {
            match bytes[at] {
                ESC => at += sequence_length(&bytes[at..]) - 1,
                ..=b' ' => {}
                0x80..=0xbf => self.copy[at] = GONE,
                _ => self.copy[at] = b'*',
            }
            at += 1;
        }
    }

    /// A part of the text, masked.
    pub(super) fn part(&self, part: Range<usize>) -> String {
        let bytes = &self.copy[part];
        match std::str::from_utf8(bytes) {
            Ok(text) => text.to_owned(),
            Err(_) => bytes.utf8_chunks().map(|chunk| chunk.valid()).collect(),
        }
    }
}
