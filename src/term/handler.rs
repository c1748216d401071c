//! What the parser finds in the output. The text view and the grid each follow it with a
//! [`Terminal`] of their own, so the two cursors move by the same code.

use super::cluster::Join;
use super::sequence::Sequence;
use super::terminal::Terminal;

/// Text that fills `count` cells of the same width, which is 1 or 2 columns.
#[derive(Clone, Copy)]
pub(crate) struct TextRun<'a> {
    pub(crate) text: &'a str,
    pub(crate) count: usize,
    pub(crate) width: usize,
}

impl<'a> TextRun<'a> {
    #[inline(always)]
    pub(crate) fn new(text: &'a str, count: usize, width: usize) -> Self {
        Self { text, count, width }
    }

    /// Splits off what comes before the trailing spaces, if anything does.
    #[cfg(any(windows, test))]
    pub(crate) fn take_words(&mut self) -> Option<Self> {
        let trailing = self.text.len() - self.text.trim_end_matches(' ').len();
        (trailing < self.count).then(|| self.take_cells(self.count - trailing))
    }

    /// Splits the first `count` cells off a run that has one character in each.
    pub(crate) fn take_cells(&mut self, count: usize) -> Self {
        let length = if self.text.len() == self.count {
            count
        } else {
            let next = self.text.char_indices().nth(count);
            next.map_or(self.text.len(), |(at, _)| at)
        };
        let (text, rest) = self.text.split_at(length);
        self.text = rest;
        self.count -= count;
        Self::new(text, count, self.width)
    }
}

/// Each method must also apply what it is given to the handler's terminal. The parser itself applies
/// what changes no cell and moves no cursor: colours, character sets, titles.
pub(crate) trait Handler {
    fn terminal(&mut self) -> &mut Terminal;

    /// Each character of the run has a cell of its own.
    fn print(&mut self, run: TextRun<'_>);

    /// Whether it can be given ASCII as it stands, in runs that go on across changes of colour.
    #[inline(always)]
    fn takes_plain_runs(&self) -> bool {
        false
    }

    /// Prints one cell's text, which may be several characters, `run.count` times.
    fn repeat(&mut self, run: TextRun<'_>);

    fn join(&mut self, join: Join);

    fn control(&mut self, byte: u8);

    fn sequence(&mut self, sequence: &Sequence<'_>);

    fn escape(&mut self, intermediates: &[u8], action: u8);

    /// The parser asks this after each sequence, and returns if it is true.
    fn wants_pause(&self) -> bool;
}
