//! Mends what ConPTY does at the right margin.
//!
//! It pads a row that ends near the margin with spaces. And when a line wraps on the bottom row, it
//! sends a line feed, goes back up, and prints the last cell again so that the terminal wraps.

use super::spot::Spot;
use crate::output::text::TextView;
use crate::term::{Handler, Join, Sequence, TextRun};

/// ConPTY erases a longer run of blanks instead of printing it.
const MAX_PADDING: usize = 8;

#[derive(Default)]
pub(super) struct Margin {
    /// Spaces that may turn out to be padding.
    spaces: Option<Spaces>,
    wrap: Wrap,
    /// The first character of the last cell that was printed.
    last: Option<char>,
}

#[derive(Clone, Copy)]
struct Spaces {
    from: Spot,
    count: usize,
}

/// How far the output has gone along the shape of a wrap on the bottom row.
#[derive(Clone, Copy, Default)]
enum Wrap {
    #[default]
    No,
    /// The line feed that was sent from this spot is held.
    Fed(Spot),
    /// The cursor has also gone back to the last cell.
    Returned(Spot),
    /// That cell has been printed again, and any marks of it may follow.
    Repeated,
}

impl Margin {
    pub(super) fn is_holding(&self) -> bool {
        self.spaces.is_some() || self.is_holding_line_feed()
    }

    fn is_holding_line_feed(&self) -> bool {
        matches!(self.wrap, Wrap::Fed(_) | Wrap::Returned(_))
    }

    fn is_padded(&self, view: &TextView) -> bool {
        let cols = view.terminal.cursor.cols;
        self.spaces
            .is_some_and(|it| it.from.at.col + it.count == cols)
    }

    /// Nothing has come for a while. Spaces that fill the row stay held, since only a wrap can show
    /// that they are text.
    pub(super) fn note_silence(&mut self, view: &mut TextView) {
        if !self.is_padded(view) || self.is_holding_line_feed() {
            self.release(view);
        }
    }

    /// Drops the padding of a row that has ended, and writes whatever else is held.
    pub(super) fn release(&mut self, view: &mut TextView) {
        if self.is_padded(view) {
            self.spaces = None;
        }
        self.write_spaces(view);
        if let Wrap::Fed(from) | Wrap::Returned(from) = std::mem::take(&mut self.wrap) {
            from.visit(view, |view| view.control(b'\n'));
        }
    }

    fn write_spaces(&mut self, view: &mut TextView) {
        if let Some(Spaces { from, count }) = self.spaces.take() {
            let text = " ".repeat(count);
            from.visit(view, |view| view.print(TextRun::new(&text, count, 1)));
        }
    }

    pub(super) fn print(&mut self, mut run: TextRun<'_>, view: &mut TextView) {
        let first = run.text.chars().next();
        match self.wrap {
            Wrap::Returned(_) if first == self.last => {
                self.write_spaces(view);
                view.terminal.cursor.print(1, run.width);
                view.resume_at(view.terminal.cursor.at);
                self.wrap = Wrap::Repeated;
                run.take_cells(1);
                if run.count == 0 {
                    return;
                }
            }
            Wrap::Fed(_) | Wrap::Returned(_) => self.release(view),
            _ => {}
        }
        self.wrap = Wrap::No;
        if let Some(words) = run.take_words() {
            self.write_spaces(view);
            self.last = words.text.chars().next_back();
            view.print(words);
        }
        if run.count > 0 {
            self.print_spaces(run, view);
        }
    }

    fn print_spaces(&mut self, run: TextRun<'_>, view: &mut TextView) {
        let col = view.terminal.cursor.at.col;
        let cols = view.terminal.cursor.cols;
        let follows_space = self.last.replace(' ') == Some(' ');
        let may_pad = self.spaces.is_some() || (!follows_space && col + MAX_PADDING >= cols);
        if may_pad && col + run.count <= cols {
            let from = Spot::of(view);
            self.spaces.get_or_insert(Spaces { from, count: 0 }).count += run.count;
            view.terminal.cursor.print(run.count, 1);
        } else {
            self.write_spaces(view);
            view.print(run);
        }
    }

    pub(super) fn join(&mut self, join: Join, view: &mut TextView) {
        if let Wrap::Repeated = self.wrap {
            view.terminal.cursor.join(join);
            return view.resume_at(view.terminal.cursor.at);
        }
        self.write_spaces(view);
        self.release(view);
        view.join(join);
    }

    pub(super) fn control(&mut self, byte: u8, view: &mut TextView) {
        let cursor = &view.terminal.cursor;
        let is_full = self.is_padded(view) || view.text_end() == cursor.at.with_col(cursor.cols);
        let is_open = !self.is_holding_line_feed();
        match byte {
            b'\r' if is_open && is_full => view.control(byte),
            b'\n' if is_open && is_full && cursor.is_at_bottom() && cursor.at.col == 0 => {
                self.wrap = Wrap::Fed(Spot::of(view));
                view.terminal.control(byte);
            }
            _ => self.end_row_text(view, |view| view.control(byte)),
        }
    }

    pub(super) fn sequence(&mut self, sequence: &Sequence<'_>, view: &mut TextView) {
        let cursor = &view.terminal.cursor;
        let cols = cursor.cols;
        let rows = cursor.rows;
        let first = sequence.parameter(0, 1);
        let second = sequence.parameter(1, 1);
        match (sequence.intermediates, sequence.action, self.wrap) {
            (b"?", 'l', _) if sequence.values == [25] => view.sequence(sequence),
            ([], 'H', Wrap::Fed(from)) if first + 1 == rows && second + 1 >= cols => {
                self.wrap = Wrap::Returned(from);
                view.terminal.sequence(sequence);
            }
            // With the cursor hidden, a frame ends where the erased rest of its last row does.
            ([], 'C', _) if cursor.at.col + first >= cols && view.terminal.modes.hidden_cursor => {
                self.release(view);
                view.terminal.sequence(sequence);
            }
            _ => self.end_row_text(view, |view| view.sequence(sequence)),
        }
    }

    /// Passes on something that ends the row's text.
    fn end_row_text(&mut self, view: &mut TextView, act: impl FnOnce(&mut TextView)) {
        let was_padded = self.is_padded(view);
        let before = view.terminal.cursor.at;
        self.release(view);
        self.last = None;
        act(view);
        let at = view.terminal.cursor.at;
        if was_padded && at.row == before.row && at.col < before.col {
            // The cursor has come back to the end of a prompt, whose space went with the padding.
            view.fill_gap();
        }
    }
}
