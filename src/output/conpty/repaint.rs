//! Finds the new text in a repaint of the whole screen.
//!
//! The repaint's lines are laid beside those that the screen showed before it. They are the same
//! lines in the same order, except that some may have left the top, and that the child may have
//! changed or added some meanwhile. Only those go to the text view.

use super::spot::Spot;
use crate::output::text::TextView;
use crate::screen::ScreenLines;
use crate::term::{Columns, Join, Place, TextRun};

pub(super) struct Repaint {
    old: ScreenLines,
    /// The candidates for how many old lines have left the top. Each line that matches narrows them.
    shifts: Vec<usize>,
    /// Some line has matched an old one.
    has_matched: bool,
    /// The number of the repaint's line that the cursor is on.
    index: usize,
    line: Option<PaintedLine>,
    /// The text view ends in something that this repaint wrote.
    has_written: bool,
}

/// A line that is being painted.
struct PaintedLine {
    start: Spot,
    text: String,
    /// Where its text ends, with and without the trailing spaces.
    end: Place,
    words_end: Place,
    /// How much of it the text view has been given.
    written: usize,
}

impl Repaint {
    pub(super) fn new(old: ScreenLines) -> Self {
        Self {
            shifts: (0..old.lines.len()).collect(),
            old,
            has_matched: false,
            index: 0,
            line: None,
            has_written: false,
        }
    }

    pub(super) fn print(&mut self, mut run: TextRun<'_>, view: &mut TextView) {
        let start = Spot::of(view);
        let at = view.terminal.cursor.at;
        let new = || PaintedLine {
            start,
            text: String::new(),
            end: at,
            words_end: at,
            written: 0,
        };
        let line = self.line.get_or_insert_with(new);
        line.text += &" ".repeat(at.col.saturating_sub(line.end.col));
        line.text += run.text;
        let cursor = &mut view.terminal.cursor;
        if let Some(words) = run.take_words() {
            cursor.print(words.count, words.width);
            line.words_end = cursor.at;
        }
        if run.count > 0 {
            cursor.print(run.count, 1);
        }
        line.end = cursor.at;
    }

    pub(super) fn join(&mut self, join: Join, view: &mut TextView) {
        view.terminal.cursor.join(join);
        if let Some(line) = &mut self.line {
            line.text.push(join.mark);
            line.end = view.terminal.cursor.at;
            line.words_end = line.end;
        }
    }

    /// The cursor has gone down by `rows`, to another line.
    pub(super) fn go_down(&mut self, rows: usize, view: &mut TextView) {
        self.end_line(view);
        self.index += rows;
    }

    /// Nothing has come for a while, so an unfinished line that is plainly new must not wait.
    pub(super) fn note_silence(&mut self, view: &mut TextView) {
        let Some(mut line) = self.line.take() else {
            return;
        };
        let text = line.text.trim_end_matches(' ');
        let may_be_old = |shift: &usize| self.old_line(*shift).contains(text);
        if line.written > 0 || !self.shifts.iter().any(may_be_old) {
            self.write(&mut line, view);
        }
        self.line = Some(line);
    }

    /// Tells whether the text view ends in new text.
    pub(super) fn finish(mut self, view: &mut TextView) -> bool {
        self.end_line(view);
        self.has_written
    }

    fn old_line(&self, shift: usize) -> &str {
        let line = self.old.lines.get(self.index + shift);
        line.map_or("", String::as_str)
    }

    fn end_line(&mut self, view: &mut TextView) {
        let Some(mut line) = self.line.take().filter(|it| it.words_end != it.start.at) else {
            return;
        };
        let is_cut = line.words_end.col + 1 >= view.terminal.cursor.cols;
        let text = line.text.trim_end_matches(' ');
        let is_old = |shift: &usize| {
            let old = self.old_line(*shift).trim_end_matches(' ');
            // The top of the screen may cut off a line's start, and its edge the line's end.
            old == text
                || (self.index == 0
                    && old.len() > text.len()
                    && old.ends_with(text)
                    && old.columns() > view.terminal.cursor.cols)
                || (is_cut && old.starts_with(text))
        };
        let shifts: Vec<_> = self.shifts.iter().copied().filter(is_old).collect();
        if line.written > 0 || shifts.is_empty() {
            return self.write(&mut line, view);
        }
        self.shifts = shifts;
        self.has_matched = true;
        if std::mem::take(&mut self.has_written) {
            view.end_line(1);
        }
        // The text so far ends at the old cursor, which is on this line or so many lines below it.
        let cursor = &self.old.cursor;
        match cursor.line.checked_sub(self.index + self.shifts[0]) {
            Some(0) => {
                let old_words = self.old_line(self.shifts[0]).trim_end_matches(' ');
                let past_words = cursor.col.saturating_sub(old_words.columns());
                view.resume_at(line.words_end.with_col(line.words_end.col + past_words));
            }
            Some(below) => view.resume_at(Place::new(line.words_end.row + below, cursor.col)),
            None => {}
        }
    }

    /// Gives the text view what is new of a line.
    fn write(&mut self, line: &mut PaintedLine, view: &mut TextView) {
        let has_cursor = |shift: &usize| self.index + shift == self.old.cursor.line;
        let shift = self.shifts.iter().copied().find(has_cursor);
        let before = shift.map_or("", |shift| self.old_line(shift));
        let is_continued = !before.is_empty() && !self.has_written && line.text.starts_with(before);
        if line.written == 0 && is_continued {
            line.written = before.len();
            self.shifts = Vec::from_iter(shift);
            self.has_matched = true;
        } else if line.written == 0 && !self.has_matched {
            // The first line may have changed in place. If the second is new too, all the old ones
            // have scrolled away, and a line further down that equals one must not be taken for it.
            self.shifts.truncate(usize::from(!self.has_written));
        }
        let new = line.text[line.written..].trim_end_matches(' ');
        if new.is_empty() {
            return;
        }
        if line.written > 0 {
            view.resume_at(line.start.at);
        }
        line.start.visit(view, |view| view.append(new));
        view.resume_at(line.words_end);
        line.written += new.len();
        self.has_written = true;
    }
}
