//! Parses valid text into the text view.

use super::text::TextView;
use crate::term::Parser;

#[derive(Default)]
pub(super) struct Decoder {
    parser: Parser,
}

impl Decoder {
    pub(super) fn is_between_sequences(&self) -> bool {
        self.parser.is_between_sequences()
    }

    /// Gives the offset at which the last synchronized update to open in `text` did so.
    pub(super) fn feed(&mut self, text: &str, view: &mut TextView) -> Option<usize> {
        let (mut at, mut opened) = (0, None);
        while at < text.len() {
            at += self.parser.feed(&text[at..], view);
            if view.take_opened_update() {
                opened = Some(at);
            }
        }
        opened
    }
}
