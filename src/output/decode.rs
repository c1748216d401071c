//! Parses valid text into the text view.

use super::text::TextView;
use crate::term::Parser;

/// What stands between the parser and the text view where ConPTY paints the output. It is a trait so
/// that other systems need not compile it.
pub(super) trait Repaints: Send {
    /// As [`Parser::feed`].
    fn feed(&mut self, parser: &mut Parser, text: &str, view: &mut TextView) -> usize;
    /// Whether something has come that a ConPTY which paints never sends.
    fn passes_through(&self) -> bool;
    fn is_holding(&self) -> bool;
    /// The view has not been resized yet.
    fn resize(&mut self, size: (u16, u16), view: &mut TextView);
    /// Nothing has come for a while.
    fn note_silence(&mut self, view: &mut TextView);
    /// Writes all that is held. It tells whether that ended a repaint in new text.
    fn release(&mut self, view: &mut TextView) -> bool;
}

#[derive(Default)]
pub(super) struct Decoder {
    parser: Parser,
    /// Set while the output is painted by ConPTY.
    pub(super) conpty: Option<Box<dyn Repaints>>,
}

impl Decoder {
    pub(super) fn is_between_sequences(&self) -> bool {
        self.parser.is_between_sequences()
    }

    /// Gives the offset at which the last synchronized update to open in `text` did so.
    pub(super) fn feed(&mut self, text: &str, view: &mut TextView) -> Option<usize> {
        let mut at = 0;
        let mut opened = None;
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
