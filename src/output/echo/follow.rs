//! Follows the text after Enter, has each line judged, and keeps the gaps that a reader leaves out.

use std::mem;
use std::ops::Range;

use super::input::{Input, Showing};
use super::judge::{Drawing, Judge, MAX_LINES, Sign, State, Trust, Verdict};
use super::spelling::{Piece, squeezed};
use crate::output::gaps::{Gaps, RowGaps};
use crate::output::printed::{Erasure, Event, Printed};
use crate::output::text::TextView;

/// A line that is longer than the input by this much is no drawing of it. Nor is an input that is out
/// of sight watched for after this much of an answer.
const REACH: u64 = 64 << 10;
/// The longest line that a kernel takes in line mode.
const KERNEL_LINE: u64 = 4096;

/// The echo of what one reader has entered.
pub(crate) struct Echo {
    phase: Phase,
    judge: Judge,
    pub(in crate::output) gaps: Gaps,
    pub(in crate::output) rows: RowGaps,
    /// The lines whose echo the kernel still holds.
    unechoed: Vec<String>,
    /// The parts of the drawing's first line that were not typed.
    untyped: Vec<Range<u64>>,
    drawn_at: u64,
    /// The drawing that stays the input's if the one after it turns out to be an answer.
    fallback: Option<Drawing>,
}

enum Phase {
    /// It is not known yet whether the line is read in line mode, so nothing is judged.
    Pressing(Vec<Event>),
    Unanswered,
    Answered,
    Over,
}

impl Echo {
    /// Begins where Enter is about to be pressed. `latest` is any reader's, and `last` this one's.
    pub(in crate::output) fn new(
        input: Input,
        latest: Option<&Self>,
        last: Option<&Self>,
        view: &TextView,
    ) -> Self {
        let (mut judge, showing) = (Judge::default(), input.showing);
        let (at, modes) = (view.text.end(), &view.terminal.modes);
        if let Some(Self { judge: known, .. }) = latest {
            (judge.editor, judge.line_mode) = (known.editor.clone(), known.line_mode.clone());
            judge.is_editor_plain = known.is_editor_plain;
        }
        let sign = match showing {
            Showing::Kernel if input.has_prompt() => Some(Sign::Alone),
            Showing::Kernel | Showing::Unread => Some(Sign::Shape),
            Showing::Disguised | Showing::Late => Some(Sign::Frame),
            // Behind `ssh` or tmux, only the lack of a prompt shows that a line is typed ahead.
            Showing::Child => input.prompt.is_blank().then_some(Sign::KnownPrompt),
            Showing::Never => None,
        };
        if showing == Showing::Child && (sign.is_none() || judge.editor.is_none()) {
            judge.editor = Some(input.prompt.clone());
            judge.is_editor_plain = !modes.bracketed_paste && !modes.hidden_cursor;
        }
        let (mut due, mut unechoed) = (Vec::new(), Vec::new());
        if let Some(last) = last.filter(|last| sign.is_some() && last.is_watching()) {
            (due, unechoed) = (last.judge.due.clone(), last.unechoed.clone());
        }
        // Of lines that the child has read, only an editor can have any left to draw.
        for (_, sign) in due.iter_mut().filter(|_| !input.is_behind) {
            *sign = Sign::Editing.min(*sign);
        }
        let unsure = due.iter().take_while(|due| due.1 < Sign::Shape).count();
        due.drain(..unsure.saturating_sub(MAX_LINES));
        if let Some(sign) = sign {
            let other = |line: &String| (squeezed(line), sign.min(Sign::Editing));
            due.extend(input.unread.iter().map(other));
            due.push((input.typed.clone(), sign));
        }
        due.retain(|due| !due.0.is_empty());
        judge.due = due;
        unechoed.extend(input.unechoed);
        let (first, drawing) = (input.rows.start, &mut judge.drawing);
        (drawing.rows, drawing.first) = (first - input.above.len()..input.rows.end, first);
        if showing.is_to_come() {
            (drawing.left, drawing.left_before) = (input.typed.len(), input.typed.len());
        }
        (judge.typed, judge.prompt, judge.above) = (input.typed, input.prompt, input.above);
        Self {
            phase: match showing {
                Showing::Kernel => Phase::Pressing(Vec::new()),
                _ => Phase::Unanswered,
            },
            judge,
            gaps: Gaps::new(at, last.map(|last| &last.gaps)),
            rows: RowGaps::new(input.rows, showing.is_on_screen()),
            unechoed,
            untyped: Vec::new(),
            drawn_at: at,
            fallback: None,
        }
    }

    /// How many lines were typed ahead that no editor has drawn, and the last prompt in line mode.
    pub(crate) fn lines_ahead(&self) -> (usize, &str) {
        let ahead = self.judge.due.iter().filter(|due| due.1 >= Sign::Shape);
        (ahead.count(), &self.judge.line_mode.head)
    }

    pub(in crate::output) fn is_watching(&self) -> bool {
        !matches!(self.phase, Phase::Over)
    }

    /// Whether what the child draws after further typing belongs to that typing.
    pub(in crate::output) fn is_answered(&self, view: &TextView) -> bool {
        // An answer counts before its line has ended, once the reader can see it.
        let (open, seen) = (view.open_line(), self.gaps.decided());
        let text = view.text.between(open.text.start, seen);
        let is_answering = matches!(self.phase, Phase::Unanswered)
            && self.judge.due.is_empty()
            && self.unechoed.is_empty()
            && !open.is_carried_over
            && self.judge.is_beneath(&open)
            && text.contains(char::is_alphanumeric)
            && self.judge.prompt.strip(text).is_none();
        (is_answering || matches!(self.phase, Phase::Answered)) && self.lines_ahead().0 == 0
    }

    /// Says whether the child read the line at once, in line mode. If so, no editor is to draw it.
    pub(crate) fn note_reading(&mut self, was_read: bool, view: &TextView) {
        if let Phase::Pressing(events) = &mut self.phase {
            let (events, judge) = (mem::take(events), &mut self.judge);
            if was_read {
                // With no prompt yet, an editor may have come just in time to read it.
                judge
                    .due
                    .retain(|due| judge.prompt.is_blank() && due.0 == judge.typed);
                judge.due.truncate(usize::from(judge.editor.is_some()));
                judge.due.iter_mut().for_each(|it| it.1 = Sign::KnownPrompt);
                judge.line_mode = judge.prompt.clone();
            }
            self.phase = Phase::Unanswered;
            self.follow(view, &events);
        }
    }

    /// The rows have moved, so the input may be drawn again anywhere.
    pub(in crate::output) fn note_resize(&mut self) {
        self.judge.drawing.state = State::Replaced;
    }

    pub(in crate::output) fn follow(&mut self, view: &TextView, events: &[Event]) {
        match &mut self.phase {
            Phase::Pressing(waiting) => return waiting.extend_from_slice(events),
            Phase::Over => return,
            _ => {}
        }
        for event in events {
            match event {
                Event::Line(line) => self.take(view, line),
                Event::Erased { rows, how, top } => self.erase(rows, *how, *top),
            }
        }
        let (open, drawing) = (view.open_line(), &self.judge.drawing);
        let is_gone =
            drawing.state != State::Standing || drawing.rows.end <= view.terminal.cursor.scrolled;
        let is_due = !self.judge.due.is_empty() || !self.unechoed.is_empty();
        if is_gone && !is_due && open.text.end - self.drawn_at > REACH {
            self.finish(view);
        } else if self.is_too_long(&open) {
            // Only the end of it is new, and a search of all of it at each read would be quadratic.
            let start = view
                .text
                .boundary(self.gaps.decided().saturating_sub(KERNEL_LINE));
            self.take_unechoed(
                view,
                &Printed {
                    text: start..open.text.end,
                    ..open
                },
            );
            self.gaps.decide_until(view.text.end());
        } else if !is_due && drawing.left == 0 && open.has_text && self.judge.is_beneath(&open) {
            // Beneath the input, only a prompt that asks again can show the typed text as echo.
            let (text, judge) = (view.text.since(open.text.start), &self.judge);
            let again = Piece::find(text, &judge.typed, |it| judge.prompt.is(it.head));
            let length = again.map_or(text.len(), |it| it.place.start);
            self.gaps.decide_until(open.text.start + length as u64);
        }
    }

    /// Whether it matters if the child has fallen asleep: it may be asking again.
    pub(crate) fn awaits_sleep(&self, view: &TextView) -> bool {
        matches!(self.phase, Phase::Unanswered | Phase::Answered)
            && (self.gaps.decided() < view.text.end() || self.has_cursor(view))
    }

    /// Whether the child seems to be in the middle of the echo.
    pub(crate) fn is_being_drawn(&self, view: &TextView) -> bool {
        let open = view.open_line();
        let text = view.text.since(open.text.start);
        self.has_cursor(view) || self.fallback.is_some() || self.judge.may_become_echo(text, &open)
    }

    /// Judges all that is kept back, since the child has stopped drawing. If the cursor is in the input,
    /// the prompt is asking again, and only the typed text is echo.
    pub(crate) fn decide(&mut self, view: &TextView) {
        self.note_reading(false, view);
        self.take(view, &view.open_line());
        let fallback = self.fallback.take();
        if self.has_cursor(view) {
            let untyped = self.untyped.drain(..);
            untyped.for_each(|part| self.gaps.restore(part));
        } else if let Some(drawing) = fallback {
            self.gaps.restore(self.gaps.decided()..u64::MAX);
            (self.judge.drawing, self.untyped, self.phase) = (drawing, Vec::new(), Phase::Answered);
        }
        self.gaps.hold(false);
    }

    pub(in crate::output) fn finish(&mut self, view: &TextView) {
        if self.is_watching() {
            self.decide(view);
            self.gaps.decide_until(u64::MAX);
            self.phase = Phase::Over;
        }
    }

    /// Whether the cursor is in a drawing whose prompt is left out.
    fn has_cursor(&self, view: &TextView) -> bool {
        let (cursor, drawing) = (&view.terminal.cursor, &self.judge.drawing);
        let is_in_it = drawing.rows.contains(&(cursor.scrolled + cursor.at.row));
        is_in_it && drawing.state == State::Standing && !self.untyped.is_empty()
    }

    fn is_too_long(&self, line: &Printed) -> bool {
        line.text.end - line.text.start > REACH + 4 * self.judge.typed.len() as u64
    }

    fn erase(&mut self, rows: &Range<usize>, how: Erasure, top: usize) {
        // A child cannot reach a row that has scrolled away, and erases the top one instead.
        let drawing = &mut self.judge.drawing;
        let is_hit = drawing.state == State::Standing && rows.contains(&drawing.first.max(top));
        if is_hit && how == Erasure::Rows {
            // An answer is not erased as soon as it is drawn.
            self.gaps.drop_doubts(self.drawn_at);
        }
        if is_hit || how > Erasure::Rows {
            (drawing.state, self.fallback) = (State::Erased(how), None);
            self.gaps.hold(false);
            self.rows.erase(rows.start, how);
        }
    }

    /// The kernel echoes in the midst of whatever the child is printing. Tells whether it has here.
    fn take_unechoed(&mut self, view: &TextView, at: &Printed) -> bool {
        let text = view.text.between(at.text.start, at.text.end);
        let Some(found) = self.unechoed.first().and_then(|line| text.find(line)) else {
            return false;
        };
        let after = &text[found + self.unechoed.remove(0).len()..];
        let end = at.text.end - after.strip_prefix('\n').unwrap_or(after).len() as u64;
        self.gaps.add(at.text.start + found as u64..end);
        self.rows = RowGaps::new(at.place.row..at.last_row + 1, true);
        true
    }

    /// Judges a line, and leaves out what is echo in it.
    fn take(&mut self, view: &TextView, at: &Printed) {
        let (whole, row) = (at.text.clone(), at.place.row);
        let text = view.text.between(whole.start, whole.end);
        if self.take_unechoed(view, at) {
            return self.gaps.decide_until(whole.end);
        }
        let is_beneath = self.judge.is_beneath(at);
        let verdict = match self.is_too_long(at) {
            true => Verdict::Answer,
            false => self.judge.verdict(text, at),
        };
        let drawing = &mut self.judge.drawing;
        match verdict {
            Verdict::Answer if !text.contains(char::is_alphanumeric) => {}
            Verdict::Answer => {
                let is_over_it = (drawing.first..drawing.rows.end).contains(&row) && !is_beneath;
                if is_over_it && drawing.state <= State::Erased(Erasure::Rows) {
                    drawing.state = State::Replaced;
                    self.rows.erase(row, Erasure::Rows);
                }
                if let Some(Piece { head, place, .. }) = self.judge.quote(text) {
                    let at = |index: usize| whole.start + index as u64;
                    let words = head.trim_end_matches(|c: char| !c.is_alphanumeric());
                    (self.gaps).add_quote(at(words.len()), at(place.start)..at(place.end));
                }
                self.phase = Phase::Answered;
            }
            Verdict::Fragment if at.has_text && drawing.state == State::Standing => self.extend(at),
            Verdict::Fragment => self.gaps.add(whole.clone()),
            Verdict::Above => self.begin(at, self.judge.typed.len()),
            Verdict::Row(piece, before) => {
                (drawing.left, drawing.left_before) = (piece.left.min(drawing.left), before);
                self.extend(at);
            }
            Verdict::Opening(piece, trust) => self.open(at, &piece, trust),
            Verdict::Due(piece, index, sign) => {
                let has_prompt = piece.place.start + at.place.col > 0;
                self.judge
                    .take_due(index, sign, has_prompt.then_some(piece.head));
                (self.rows, self.phase) = (RowGaps::new(row..row, true), Phase::Unanswered);
                match sign {
                    Sign::Shape | Sign::Alone => self.open(at, &piece, Trust::Doubtful),
                    _ => self.open(at, &piece, Trust::Sure),
                }
            }
        }
        self.gaps.decide_until(whole.end);
    }

    /// Takes a line that has the prompt, or something like it, and the start of the typed text.
    fn open(&mut self, at: &Printed, piece: &Piece<'_>, trust: Trust) {
        let (Range { start, end }, prompt) = (at.text.clone(), &self.judge.prompt);
        let typed = start + piece.place.start as u64..start + piece.place.end as u64;
        // What an earlier command left before the prompt is no echo, and nor are words after the line.
        let own = piece.head.rfind(prompt.head.trim());
        let own = own.filter(|&at| !prompt.is_blank() && !prompt.covers(&piece.head[..at]));
        let from = start + own.unwrap_or(0) as u64;
        let is_all = prompt.covers(piece.tail);
        // A new prompt may have been let through before the line followed it, and then keeps its line end.
        let is_shown = self.gaps.has_shown(from);
        let until = if is_all && !is_shown { end } else { typed.end };
        if trust == Trust::IfAskedAgain && self.fallback.is_none() {
            self.fallback = Some(self.judge.drawing.clone());
            self.gaps.hold(true);
        }
        self.untyped = vec![from..typed.start, typed.end..until];
        match trust {
            Trust::Doubtful => self.gaps.add_doubt(typed),
            _ => self.gaps.add(from..until),
        }
        self.gaps.decide_until(end);
        self.begin(at, piece.left);
    }

    /// Makes the line the first of the drawing, unless it only begins to repaint one that stands.
    fn begin(&mut self, at: &Printed, left: usize) {
        let (drawing, row) = (&mut self.judge.drawing, at.place.row);
        let is_on_it = (drawing.rows.start..=drawing.first).contains(&row);
        if drawing.state != State::Standing || !is_on_it || left <= drawing.left {
            (drawing.state, drawing.rows, drawing.first) = (State::Standing, row..row, row);
            (drawing.left, drawing.left_before) = (left, self.judge.typed.len());
        }
        self.drawn_at = at.text.start;
        self.extend(at);
    }

    fn extend(&mut self, at: &Printed) {
        let (judge, end) = (&mut self.judge, at.last_row + 1);
        let is_drawn = judge.drawing.left == 0 && !judge.prompt.is_blank();
        if let Some((_, sign)) = judge
            .due
            .first_mut()
            .filter(|it| is_drawn && it.0 == judge.typed)
        {
            *sign = Sign::KnownPrompt;
        }
        let drawing = &mut judge.drawing;
        drawing.rows.end = drawing.rows.end.max(end);
        if self.fallback.is_none() {
            self.rows.stand(drawing.rows.clone());
        }
        self.gaps.add(at.text.clone());
    }
}
