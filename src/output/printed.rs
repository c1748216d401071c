//! Where and how the child draws each line of the text. It is logged only while an echo is watched for.

use std::mem;
use std::ops::Range;

use crate::term::{Columns, Place, Sequence, Terminal};

/// A line that is still open keeps at most this many erasures waiting.
const MAX_WAITING: usize = 1024;

#[derive(Default)]
pub(crate) struct PrintLog {
    pub(super) events: Vec<PrintEvent>,
    /// The line that has not ended yet.
    pub(super) open: PrintedLine,
    /// An erasure is logged after the line that was drawn before it.
    waiting: Vec<PrintEvent>,
    /// Since the last text, the child has put the cursor in a column as an editor does.
    chose_column: bool,
    /// The last sequence put the cursor in a place that it named.
    chose_place: bool,
    /// Since the last text, the child has moved the cursor up to the top row.
    has_risen: bool,
}

/// Rows here count those that have scrolled away, and `top` is the first that is in sight.
#[derive(Clone)]
pub(super) enum PrintEvent {
    Line(PrintedLine),
    /// These rows were erased from their start, or moved.
    Erased {
        rows: Range<usize>,
        how: Erasure,
        top: usize,
    },
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Erasure {
    Rows,
    /// After a move to the top row, from there down. Some editors repaint so, and some programs clear.
    FromTop,
    Cleared,
    /// The screen has given way to the other one.
    Switched,
}

/// A line of the text. Its rows are counted as a [`PrintEvent`]'s are.
#[derive(Clone, Default)]
pub(super) struct PrintedLine {
    pub(super) text: Range<u64>,
    /// The place of its first visible character, or else of its line feed.
    pub(super) place: Place,
    pub(super) last_row: usize,
    pub(super) top: usize,
    pub(super) cols: usize,
    pub(super) has_text: bool,
    /// It is the rest of the line on which Enter was pressed.
    pub(super) is_carried_over: bool,
    /// It is drawn as line editors draw: with bracketed paste on, with the cursor hidden, or from a
    /// column that the child has named.
    pub(super) is_edited: bool,
    /// It begins where a move up has ended on the top row.
    pub(super) follows_rise: bool,
    /// The child went back to draw over it.
    pub(super) is_overdrawn: bool,
}

impl PrintLog {
    /// Takes the text from this offset on for the open line.
    pub(super) fn restart(&mut self, start: u64, is_carried_over: bool) {
        self.events.append(&mut self.waiting);
        self.open = PrintedLine {
            text: start..start,
            is_carried_over,
            ..PrintedLine::default()
        };
    }

    /// The run is about to be drawn at the cursor, and ends at this offset of the text.
    pub(super) fn print(&mut self, run: &str, end: u64, terminal: &Terminal) {
        let Terminal { cursor, modes, .. } = terminal;
        let open = &mut self.open;
        let place = |text: &str, back: usize| {
            let col = (cursor.at.col + text.columns()).saturating_sub(back);
            Place {
                row: cursor.scrolled + cursor.at.row + col / cursor.cols,
                col: col % cursor.cols,
            }
        };
        let shown = run.trim_end();
        let chose_column = mem::take(&mut self.chose_column);
        if !open.has_text {
            open.follows_rise = mem::take(&mut self.has_risen) && cursor.at.row == 0;
            open.place = place(&shown[..shown.len() - shown.trim_start().len()], 0);
        }
        if !shown.is_empty() {
            // Measuring is slow, and a run that has few bytes cannot reach the margin.
            let may_wrap = cursor.at.col + shown.len() > cursor.cols;
            open.last_row = if may_wrap {
                place(shown, 1).row
            } else {
                cursor.scrolled + cursor.at.row
            };
            open.has_text = true;
            open.is_edited |= modes.bracketed_paste || modes.hidden_cursor || chose_column;
        }
        open.text.end = end;
        open.top = cursor.scrolled;
        open.cols = cursor.cols;
    }

    /// The open line ends at this offset, by a line feed or because the cursor has gone elsewhere.
    pub(super) fn end_line(&mut self, end: u64, is_fed: bool, terminal: &Terminal) {
        let open = &mut self.open;
        let row = terminal.cursor.scrolled + terminal.cursor.at.row;
        if !open.has_text {
            open.place.row = row;
        }
        open.text.end = end;
        open.is_overdrawn = !is_fed && row <= open.last_row;
        self.chose_column &= !is_fed;
        self.events.push(PrintEvent::Line(mem::take(open)));
        self.restart(end, false);
    }

    /// The sequence has just been applied.
    pub(super) fn sequence(&mut self, sequence: &Sequence<'_>, terminal: &Terminal) {
        let Place { row, col } = terminal.cursor.at;
        let height = terminal.cursor.rows;
        let chose_place = mem::replace(&mut self.chose_place, matches!(sequence.action, 'H' | 'f'));
        self.has_risen |= sequence.action == 'A' && row == 0;
        let (rows, how) = match (
            sequence.intermediates,
            sequence.action,
            sequence.parameter(0, 0),
        ) {
            ([], 'J', 2) => (0..height, Erasure::Cleared),
            ([], 'J', 0) if (row, col) == (0, 0) && chose_place => (0..height, Erasure::FromTop),
            ([], 'J', 0) => (row + col.min(1)..height, Erasure::Rows),
            ([], 'J', 1) => (0..row + 1, Erasure::Rows),
            ([], 'K', scope) if scope > 0 || col == 0 => (row..row + 1, Erasure::Rows),
            ([], 'L' | 'M', _) => (row..height, Erasure::Rows),
            (_, action, _) => return self.chose_column |= action == 'G' && col > 0,
        };
        self.erase(rows, how, terminal);
    }

    pub(super) fn erase(&mut self, rows: Range<usize>, how: Erasure, terminal: &Terminal) {
        let top = terminal.cursor.scrolled;
        let event = PrintEvent::Erased {
            rows: top + rows.start..top + rows.end,
            how,
            top,
        };
        if !self.open.has_text {
            self.events.push(event);
        } else if self.waiting.len() < MAX_WAITING {
            self.waiting.push(event);
        }
    }
}
