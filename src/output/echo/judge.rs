//! Judges each line of the text that follows Enter.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::input::{Input, Showing, end_of_prompt};
use crate::output::tape::Tape;
use crate::output::text::{Stroke, TextView};
use crate::output::visible::Gaps;

/// The output feeds it, and the reader that entered the line searches around its gaps.
pub(crate) type SharedEcho = Arc<Mutex<Echo>>;

/// The echo of one entered line.
pub(crate) struct Echo {
    input: Input,
    gaps: Gaps,
    /// The kernel's echo of the line, if that had not come by Enter.
    owed: Option<String>,
    ahead: Ahead,
    /// The prompt of the last line that was typed at a line editor, this one included.
    editors_prompt: Option<String>,
    was_alternate: bool,
    scanned: u64,
    line: Line,
    /// The last whole line that was left out.
    last_echo: Option<Judged>,
    drawing: Drawing,
    /// Something else has been drawn on the input's rows.
    is_displaced: bool,
    has_answer: bool,
    is_over: bool,
}

/// A line that is typed ahead of a line editor is echoed by the kernel, and later by the editor.
#[derive(Clone, Copy, PartialEq)]
enum Ahead {
    No,
    EditorToCome,
    EditorShowing,
}

/// The line of the text that is still open.
#[derive(Default)]
struct Line {
    start: u64,
    /// It began before Enter.
    is_carried_over: bool,
    /// Where its first visible character is, or else its line feed.
    row: Option<usize>,
    /// The lowest row that it has reached.
    last_row: usize,
    has_text: bool,
    /// It was begun with bracketed paste on, which is how a line editor makes itself known.
    is_in_editor: bool,
    /// The line before it held some of the echo.
    follows_echo: bool,
    /// It changes a cell of the input.
    is_new: bool,
}

/// The latest lines of echo that were drawn one beneath the other.
#[derive(Default)]
struct Drawing {
    letters: String,
    last_row: usize,
}

struct Judged {
    text: Range<u64>,
    row: usize,
}

enum Verdict {
    Echo,
    /// Only the typed text in it is echo.
    Quotes,
    Answer,
}

impl Echo {
    /// Begins at the end of the text, where Enter is about to be pressed.
    pub(crate) fn new(input: Input, owed: Option<String>, view: &TextView) -> Self {
        let (text, start) = (&view.text, view.text.end());
        let is_carried_over = !matches!(text.context(start), "" | "\n");
        // An echo that is late goes on from what has been shown of it.
        let recent = text.since(start.saturating_sub(input.longest_line()));
        let shown = match input.showing {
            Showing::Unknown => recent.rsplit('\n').next().map_or(0, str::len),
            _ => 0,
        };
        Self {
            input,
            gaps: Gaps::new(start),
            owed,
            ahead: Ahead::No,
            editors_prompt: None,
            was_alternate: view.terminal.modes.is_alternate(),
            scanned: start,
            line: Line {
                start: start - shown as u64,
                is_carried_over,
                ..Line::default()
            },
            last_echo: None,
            drawing: Drawing::default(),
            is_displaced: false,
            has_answer: false,
            is_over: false,
        }
    }

    /// The child showed the line itself.
    pub(crate) fn typed_at_editor(&mut self) {
        self.editors_prompt = Some(self.input.prompt.clone());
    }

    /// The child was not reading when the line was typed.
    pub(crate) fn typed_ahead(&mut self, editors_prompt: Option<String>) {
        (self.ahead, self.editors_prompt) = (Ahead::EditorToCome, editors_prompt);
    }

    pub(crate) fn editors_prompt(&self) -> Option<String> {
        self.editors_prompt.clone()
    }

    pub(crate) fn gaps(&self) -> &Gaps {
        &self.gaps
    }

    /// Takes in the text that is new, and tells whether more of it could be echo.
    pub(in crate::output) fn follow(&mut self, view: &TextView, strokes: &[Stroke]) -> bool {
        if self.is_over {
            return false;
        }
        let (text, cursor) = (&view.text, &view.terminal.cursor);
        for stroke in strokes {
            self.scan_to(text, stroke.text.start);
            let drawn = text.between(stroke.text.start, stroke.text.end);
            let is_visible = !drawn.trim().is_empty();
            if !self.line.has_text && (is_visible || drawn == "\n") {
                self.line.row =
                    Some(stroke.at.row + usize::from(is_visible && stroke.at.col >= cursor.cols));
            }
            self.line.is_in_editor |= is_visible && !self.line.has_text && stroke.is_in_editor;
            self.line.has_text |= is_visible;
            self.line.last_row = self.line.last_row.max(stroke.at.row);
            if self.is_on_input() && !self.line.is_new {
                self.line.is_new = !self.input.is_redrawn_by(drawn, stroke.at, cursor.cols);
            }
        }
        self.scan_to(text, text.end());
        self.collect_owed(text, text.end());
        self.gaps.decide_until(self.doubt_begins(text));
        let is_out_of_sight = self.input.last_row() < cursor.scrolled && self.has_answer;
        if self.owed.is_none()
            && self.ahead == Ahead::No
            && (is_out_of_sight || self.was_alternate != view.terminal.modes.is_alternate())
        {
            self.finish(text);
        }
        !self.is_over
    }

    /// Whether it matters if the child has come to rest: it may be asking again.
    pub(crate) fn awaits_rest(&self, view: &TextView) -> bool {
        !self.is_over
            && (self.gaps.decided() < view.text.end() || self.is_cursor_in_last_echo(view))
    }

    /// Whether the open line would be left out whole if it ended now.
    pub(crate) fn is_being_drawn(&self, view: &TextView) -> bool {
        self.is_cursor_in_last_echo(view)
            || matches!(
                self.verdict(view.text.since(self.line.start)),
                Verdict::Echo
            )
    }

    /// The child is at rest, so where the cursor is in the input, it is asking again. Only the typed
    /// text is echo there.
    pub(crate) fn settle(&mut self, view: &TextView) {
        let text = &view.text;
        if self.is_cursor_in_last_echo(view) {
            let line = self.last_echo.take().expect("the cursor is in it").text;
            self.gaps.narrow(line.end, &self.typed_in(text, line));
        }
        let open = self.line.start..text.end();
        let line = text.between(open.start, open.end);
        if !matches!(self.verdict(line), Verdict::Answer) || self.repeats_input(line) {
            self.typed_in(text, open)
                .into_iter()
                .for_each(|part| self.gaps.add(part));
        }
        self.gaps.decide_until(text.end());
        self.has_answer |= self.line.has_text;
    }

    /// The test types on. Once the child has answered, what it draws next belongs to that typing.
    pub(crate) fn note_typing(&mut self, view: &TextView) {
        if self.has_answer && !self.is_over {
            self.settle(view);
            self.finish(&view.text);
        }
    }

    /// Judges the open line as it stands, and nothing after it.
    pub(in crate::output) fn finish(&mut self, text: &Tape) {
        if !self.is_over {
            self.end_line(text, text.end());
            self.gaps.decide_until(u64::MAX);
            self.is_over = true;
        }
    }

    fn scan_to(&mut self, text: &Tape, end: u64) {
        while let Some(newline) = text.between(self.scanned, end).find('\n') {
            self.scanned += newline as u64 + 1;
            self.end_line(text, self.scanned);
        }
        self.scanned = end;
    }

    /// The kernel echoes in the midst of whatever the child is printing.
    fn collect_owed(&mut self, text: &Tape, end: u64) {
        let Some(owed) = &self.owed else { return };
        let from = text.boundary(
            self.gaps
                .decided()
                .saturating_sub(owed.len() as u64)
                .max(self.line.start),
        );
        if let Some(at) = text.between(from, end).find(owed.as_str()) {
            let (start, mut stop) = (from + at as u64, from + (at + owed.len()) as u64);
            stop += u64::from(text.between(stop, end).starts_with('\n'));
            self.gaps.add(start..stop);
            self.owed = None;
        }
    }

    fn end_line(&mut self, text: &Tape, end: u64) {
        self.collect_owed(text, end);
        let range = self.line.start..end;
        let line = text.between(range.start, end);
        let verdict = self.verdict(line);
        let follows_echo = !matches!(verdict, Verdict::Answer);
        if self.is_shown_by_editor(line) {
            self.ahead = Ahead::EditorShowing;
        } else if self.ahead == Ahead::EditorShowing && self.line.has_text {
            self.ahead = Ahead::No;
        }
        if self.line.has_text && !self.is_beneath_drawing() {
            self.drawing = Drawing::default();
        }
        match verdict {
            Verdict::Echo => {
                if self.line.has_text {
                    self.drawing.letters += &self.input.typed.letters_of(line);
                    self.drawing.last_row = self.line.last_row;
                }
                if let Some(row) = self
                    .line
                    .row
                    .filter(|_| self.line.has_text && self.gaps.decided() < end)
                {
                    self.last_echo = Some(Judged {
                        text: range.clone(),
                        row,
                    });
                }
                self.gaps.add(range);
            }
            verdict => {
                if let Verdict::Quotes = verdict {
                    self.typed_in(text, range)
                        .into_iter()
                        .for_each(|part| self.gaps.add(part));
                }
                self.has_answer |= self.line.has_text;
                self.is_displaced |=
                    self.is_on_input() && self.line.has_text && !self.line.is_carried_over;
            }
        }
        self.gaps.decide_until(end);
        self.line = Line {
            start: end,
            follows_echo,
            ..Line::default()
        };
    }

    fn verdict(&self, text: &str) -> Verdict {
        let (line, showing) = (&self.line, self.input.showing);
        let is_in_place = self.is_on_input() && !self.is_displaced;
        if !line.has_text {
            return if line.is_carried_over || is_in_place {
                Verdict::Echo
            } else {
                Verdict::Answer
            };
        } else if self.is_above_input() && self.input.is_summed_up_by(text) {
            // A prompt that takes its error away moves the input up.
            return Verdict::Echo;
        } else if !self.is_on_input() {
            // A prompt that writes over its input draws it again elsewhere. Otherwise this is the answer.
            let has_moved = self.is_displaced && self.repeats_input(text);
            return if has_moved || self.is_shown_by_editor(text) {
                Verdict::Quotes
            } else {
                Verdict::Answer
            };
        } else if text.len() as u64 > self.input.longest_line()
            || (showing == Showing::Never && !self.redraws_prompt(text))
            || self.follows_whole_input(text)
        {
            return Verdict::Answer;
        }
        if (is_in_place && !line.is_new) || self.input.is_restated_by(text) {
            Verdict::Echo
        } else if showing == Showing::Shown || !line.is_carried_over {
            Verdict::Quotes
        } else {
            Verdict::Answer
        }
    }

    /// A summary can take fewer rows than the input did, and the answer then begins on one of those.
    fn follows_whole_input(&self, text: &str) -> bool {
        self.is_beneath_drawing()
            && self.input.is_spelled_by(&self.drawing.letters)
            && !self.input.typed.trail().contains(text.trim())
    }

    fn is_beneath_drawing(&self) -> bool {
        self.line.row.is_some_and(|row| row > self.drawing.last_row)
    }

    fn redraws_prompt(&self, text: &str) -> bool {
        !self.line.is_carried_over
            && self.input.typed.letters_of(text) != self.input.typed.letters()
            && self.input.is_restated_by(text)
    }

    /// Whether the line is the prompt with the typed text after it, or a further row of that.
    fn repeats_input(&self, line: &str) -> bool {
        match self
            .input
            .after_prompt(line)
            .map(|end| line[end..].trim_start())
        {
            Some(rest) => rest.starts_with(self.input.typed.text()) || self.input.is_one_row(rest),
            None => self.may_go_on_with_input() && self.input.is_one_row(line),
        }
    }

    fn may_go_on_with_input(&self) -> bool {
        self.is_displaced && self.line.follows_echo && self.input.is_wrapped()
    }

    /// Where the part of the open line begins that may yet turn out to be echo.
    fn doubt_begins(&self, text: &Tape) -> u64 {
        let (start, typed) = (self.line.start, self.input.typed.text());
        let line = text.since(start);
        if line.len() as u64 > self.input.longest_line() {
            return text.end();
        } else if self.is_on_input()
            || self.is_above_input()
            || !self.line.has_text
            || self.may_go_on_with_input()
            || self.is_shown_by_editor(line)
        {
            return start;
        }
        let rest = self
            .input
            .after_prompt(line)
            .map_or("", |end| line[end..].trim_start());
        let may_repeat = typed.starts_with(rest) || (!typed.is_empty() && rest.starts_with(typed));
        text.end() - if may_repeat { rest.len() as u64 } else { 0 }
    }

    fn typed_in(&self, text: &Tape, range: Range<u64>) -> Vec<Range<u64>> {
        let line = text.between(range.start, range.end);
        let (typed, skipped) = (&self.input.typed, self.input.after_prompt(line));
        // Earlier typing may run straight into it, but then it follows the prompt.
        let rest = line[skipped.unwrap_or(0)..].trim_end();
        let places = match skipped {
            _ if self.input.is_one_row(rest) => {
                Vec::from_iter(Some(rest.len() - rest.trim_start().len()..rest.len()))
            }
            Some(end) => typed.places_in(&line[end..]).into_iter().take(1).collect(),
            None => typed.words_in(line),
        };
        let from = range.start + skipped.unwrap_or(0) as u64;
        places
            .into_iter()
            .map(|place| from + place.start as u64..from + place.end as u64)
            .collect()
    }

    fn is_on_input(&self) -> bool {
        self.line
            .row
            .is_some_and(|row| self.input.rows.contains(&row))
    }

    fn is_above_input(&self) -> bool {
        self.line
            .row
            .is_some_and(|row| row < *self.input.rows.start())
    }

    fn is_shown_by_editor(&self, line: &str) -> bool {
        let has_prompt = || end_of_prompt(self.editors_prompt.as_ref()?, line);
        self.ahead != Ahead::No && (self.line.is_in_editor || has_prompt().is_some())
    }

    fn is_cursor_in_last_echo(&self, view: &TextView) -> bool {
        let cursor = &view.terminal.cursor;
        self.last_echo
            .as_ref()
            .is_some_and(|last| last.row == cursor.scrolled + cursor.at.row)
    }
}
