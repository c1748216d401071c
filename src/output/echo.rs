//! Finds the line feed that ends the echo of a typed line.

use super::tape::Tape;

pub(crate) struct Echo {
    /// The visible characters that have not come back yet, last first. They come in order, with
    /// whatever a line editor repaints between them.
    awaited: Vec<char>,
    scanned: u64,
    /// The kernel echoes, so every line feed before the whole line belongs to earlier output.
    certain: bool,
    /// The text offset after that line feed.
    pub(crate) end: Option<u64>,
}

impl Echo {
    pub(crate) fn new(line: &str, from: u64, certain: bool) -> Self {
        let awaited = line
            .chars()
            .rev()
            .filter(|c| !c.is_whitespace() && !c.is_control())
            .collect();
        Self {
            awaited,
            scanned: from,
            certain,
            end: None,
        }
    }

    /// Some line editors wrap a long line with a line feed of their own, at the right margin.
    pub(super) fn line_feed(&mut self, text: &Tape, at_margin: bool) {
        if self.end.is_some() {
            return;
        }
        for c in text.since(self.scanned).chars() {
            self.awaited.pop_if(|next| *next == c);
        }
        self.scanned = text.end();
        if self.awaited.is_empty() || !(self.certain || at_margin) {
            self.end = Some(text.end());
        }
    }
}
