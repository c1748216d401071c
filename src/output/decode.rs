//! Parses valid text into the text view.

use super::conpty::Conpty;
use super::text::TextView;
use crate::term::Parser;

#[derive(Default)]
pub(super) struct Decoder {
    parser: Parser,
    /// Set while the output is painted by ConPTY.
    pub(super) conpty: Option<Box<Conpty>>,
}

impl Decoder {
    pub(super) fn is_between_sequences(&self) -> bool {
        self.parser.is_between_sequences()
    }

    /// Gives the offset at which the last synchronized update to open in `text` did so.
    pub(super) fn feed(&mut self, text: &str, view: &mut TextView) -> Option<usize> {
        let (mut at, mut opened) = (0, None);
        while at < text.len() {
            at += match &mut self.conpty {
                Some(conpty) => conpty.feed(&mut self.parser, &text[at..], view),
                None => self.parser.feed(&text[at..], view),
            };
            if self.conpty.as_ref().is_some_and(|it| it.passes_through()) {
                self.drop_conpty(view);
            }
            if view.take_opened_update() {
                opened = Some(at);
            }
        }
        opened
    }

    pub(super) fn drop_conpty(&mut self, view: &mut TextView) {
        if let Some(mut conpty) = self.conpty.take() {
            conpty.release(view);
        }
    }
}
