//! Follows the text from where a line is typed, has each line of it judged, and tells which parts are echo.

use std::mem;
use std::ops::Range;

use super::drawing::{Drawing, Presence};
use super::input::{InputLayout, Showing};
use super::judge::{Judge, Trust, Verdict};
use super::spelling::{InputLine, Piece, squeezed};
use crate::output::gaps::{Gaps, RowGaps};
use crate::output::printed::{Erasure, PrintEvent, PrintedLine};
use crate::output::text::TextView;
use crate::output::typed::Awaited;

/// A line that is longer than the input by this much cannot be a drawing of it. And once the input has left the
/// screen, a new drawing of it is watched for only during this much of the answer.
const REACH: u64 = 64 << 10;
/// The longest line that a kernel takes in line mode.
const KERNEL_LINE: u64 = 4096;

/// The echo of one typed line.
pub(crate) struct Echo {
    phase: Phase,
    judge: Judge,
    /// The typed text that has been found since the session last asked.
    found: Vec<(Range<u64>, Trust)>,
    /// What the reader that entered the line leaves out, which has the prompts too.
    pub(in crate::output) gaps: Gaps,
    pub(crate) rows: RowGaps,
    /// The runs of text whose echo the kernel still holds.
    unechoed: Vec<String>,
    /// The parts of the drawing's first line that were not typed.
    untyped: Vec<Range<u64>>,
    drawn_at: u64,
    /// The earlier drawing, which is taken up again if the latest one turns out to be an answer.
    fallback: Option<Drawing>,
}

/// How much of a line has been drawn.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Progress {
    None,
    Begun,
    Whole,
}

enum Phase {
    /// It is not known yet whether the line is read at once, so nothing is judged.
    Pressing(Vec<PrintEvent>),
    Unanswered,
    Answered,
    Over,
}

impl Echo {
    /// Begins where the line is about to be typed. `latest` is the echo of the line before it.
    pub(in crate::output) fn new(
        input: InputLayout,
        latest: Option<&Self>,
        view: &TextView,
    ) -> Self {
        let mut ahead = latest.map(|it| it.judge.ahead.clone()).unwrap_or_default();
        let mut unechoed = Vec::new();
        match latest {
            Some(latest) if input.is_behind => unechoed.clone_from(&latest.unechoed),
            _ => ahead.note_read(ahead.lines.len()),
        }
        input.unread.iter().for_each(|line| ahead.push(line));
        let mut typing = input.typing.split(['\r', '\n']);
        let mut left = squeezed(typing.next().unwrap_or_default()).len();
        ahead.push_with(&input.line.typed, typing);
        let mut lines = Vec::new();
        if input.showing == Showing::Kernel {
            // The kernel acts on a control character, or spells it in a way of its own.
            let runs = input.typing.split(|c: char| c.is_control() && c != '\t');
            unechoed.extend(runs.filter(|it| !it.is_empty()).map(str::to_owned));
            left = 0;
        } else if let Some(latest) = latest.filter(|it| it.may_go_on()) {
            lines.clone_from(&latest.judge.lines);
        }
        lines.extend(input.above);
        let mut judge = Judge {
            lines,
            showing: input.showing,
            ahead,
            unplaced: input.unplaced,
            ..Judge::default()
        };
        judge.add_line(input.line, input.rows, left);
        Self {
            phase: Phase::Unanswered,
            judge,
            found: Vec::new(),
            gaps: Gaps::new(view.text.end(), None),
            rows: RowGaps::new(0..0, false),
            unechoed,
            untyped: Vec::new(),
            drawn_at: view.text.end(),
            fallback: None,
        }
    }

    /// Whether an editor has taken the line and not answered, so that the next line may continue the same input.
    fn may_go_on(&self) -> bool {
        matches!(self.phase, Phase::Unanswered) && self.judge.showing != Showing::Kernel
    }

    /// How much of the line the child has drawn.
    pub(crate) fn progress(&self) -> Progress {
        if self.judge.showing == Showing::Kernel || self.judge.is_unshown() {
            Progress::None
        } else if self.judge.is_under_way() {
            Progress::Begun
        } else {
            Progress::Whole
        }
    }

    pub(crate) fn has_prompt(&self) -> bool {
        !self.judge.line().prompt.is_blank()
    }

    /// A reader is about to press Enter, and leaves out these gaps from here on.
    pub(in crate::output) fn enter(&mut self, showing: Showing, gaps: Gaps, view: &TextView) {
        let cursor = &view.terminal.cursor;
        let drawing = &mut self.judge.drawing;
        if !matches!(showing, Showing::Unread | Showing::Late) {
            if drawing.left > 0 {
                // What the child has drawn in the line's place is taken to end at the cursor.
                drawing.rows.end = drawing.rows.end.max(cursor.scrolled + cursor.at.row + 1);
            }
            drawing.state = Presence::Standing;
            drawing.left = 0;
        }
        self.rows = RowGaps::new(drawing.first..drawing.rows.end, showing.is_on_screen());
        self.judge.unplaced.take_if(|_| showing == Showing::Never);
        self.judge.showing = showing;
        self.gaps = gaps;
        self.untyped.clear();
        self.await_reading();
        if showing != Showing::Kernel {
            self.note_reading(showing != Showing::Unread, view);
        }
    }

    /// Enter is about to be pressed, so nothing is judged until `note_reading`.
    pub(crate) fn await_reading(&mut self) {
        self.phase = Phase::Pressing(Vec::new());
    }

    /// Says whether the child read the line at once. If so, no editor is still to come to it.
    pub(crate) fn note_reading(&mut self, was_read: bool, view: &TextView) {
        let Phase::Pressing(events) = &mut self.phase else {
            return;
        };
        let events = mem::take(events);
        if was_read {
            let prompt = self.judge.line().prompt.clone();
            let line_mode = self.judge.showing == Showing::Kernel;
            self.judge.ahead.note_read_at_once(prompt, line_mode);
        }
        self.phase = Phase::Unanswered;
        self.follow(view, &events);
    }

    /// How many lines were typed ahead that no editor has drawn, and the last prompt in line mode.
    pub(crate) fn lines_ahead(&self) -> (usize, &str) {
        (self.judge.ahead.unread(), &self.judge.ahead.line_mode.head)
    }

    pub(crate) fn is_watching(&self) -> bool {
        !matches!(self.phase, Phase::Over)
    }

    pub(in crate::output) fn is_unshown(&self) -> bool {
        let is_unshown = self.judge.is_unshown() || !self.unechoed.is_empty();
        is_unshown && self.is_watching() && self.judge.ahead.unread() == 0
    }

    /// Gives the typed text that it has found, but keeps what may have to be taken back.
    pub(in crate::output) fn take_found(&mut self) -> Vec<(Range<u64>, Trust)> {
        let held = self.found.iter().position(|it| it.1 == Trust::IfAskedAgain);
        let count = held.filter(|_| self.fallback.is_some());
        self.found
            .drain(..count.unwrap_or(self.found.len()))
            .collect()
    }

    /// The lines that it may yet find.
    pub(in crate::output) fn awaited(&self) -> impl Iterator<Item = Awaited> {
        let due = self.judge.ahead.lines.iter();
        let lines = due.map(|due| (&due.typed, !due.is_read));
        let lines = lines.chain([(&self.judge.typed, false)]);
        lines.map(|(line, is_ahead)| Awaited {
            line: line.clone(),
            from: self.gaps.decided(),
            is_ahead,
        })
    }

    /// The test is about to type. If the child has answered, what it draws from now on belongs to that.
    pub(crate) fn finish_if_answered(&mut self, view: &TextView) {
        let is_answered = matches!(self.phase, Phase::Answered) || self.is_answering(view);
        if is_answered && self.judge.ahead.unread() == 0 {
            self.finish(view);
            self.judge.ahead.lines.clear();
        }
    }

    /// An answer counts before its line has ended, once the reader can see it.
    fn is_answering(&self, view: &TextView) -> bool {
        let open = view.open_line();
        let text = view.text.between(open.text.start, self.gaps.decided());
        matches!(self.phase, Phase::Unanswered)
            && !self.is_due()
            && !open.is_carried_over
            && self.judge.drawing.is_beneath(&open)
            && self.judge.says_something(text)
            && self.judge.line().prompt.strip(text).is_none()
    }

    /// Whether a line that was typed ahead, or the kernel's echo, is still to appear.
    fn is_due(&self) -> bool {
        !self.judge.ahead.lines.is_empty() || !self.unechoed.is_empty()
    }

    /// The rows have moved, so the input may be drawn again anywhere.
    pub(in crate::output) fn note_resize(&mut self) {
        self.judge.drawing.state = Presence::Replaced;
    }

    pub(in crate::output) fn follow(&mut self, view: &TextView, events: &[PrintEvent]) {
        if let Phase::Pressing(waiting) = &mut self.phase {
            return waiting.extend_from_slice(events);
        }
        for event in events {
            match event {
                PrintEvent::Line(line) => self.take(view, line),
                PrintEvent::Erased { rows, how, top } => self.erase(rows, *how, *top),
            }
        }
        let open = view.open_line();
        let drawing = &self.judge.drawing;
        let is_gone = drawing.state != Presence::Standing
            || drawing.rows.end <= view.terminal.cursor.scrolled;
        if is_gone && !self.is_due() && open.text.end - self.drawn_at > REACH {
            self.finish(view);
        } else if self.is_too_long(&open) {
            // Only the end of it is new, and a search of all of it at each read would be quadratic.
            let start = self.gaps.decided().saturating_sub(KERNEL_LINE);
            let text = view.text.boundary(start)..open.text.end;
            self.take_unechoed(view, &PrintedLine { text, ..open });
            self.gaps.decide_until(view.text.end());
        } else if !self.is_due()
            && drawing.left == 0
            && open.has_text
            && self.judge.drawing.is_beneath(&open)
        {
            // Beneath the input, only a prompt that asks again can show the typed text as echo.
            let text = view.text.since(open.text.start);
            let InputLine { prompt, typed } = self.judge.line();
            let again = Piece::find(text, typed, &|it| prompt.is(it.head));
            let length = again.map_or(text.len(), |it| it.place.start);
            self.gaps.decide_until(open.text.start + length as u64);
        }
    }

    /// Whether there is something to judge once the child is asleep: text that is kept back, or a prompt that may be
    /// asking again.
    pub(crate) fn awaits_sleep(&self, view: &TextView) -> bool {
        matches!(self.phase, Phase::Unanswered | Phase::Answered)
            && (self.decided() < view.text.end() || self.has_cursor(view))
    }

    /// The offset up to which the text is judged.
    pub(crate) fn decided(&self) -> u64 {
        self.gaps.decided()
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
            let held = self.gaps.decided();
            self.gaps.restore(held..u64::MAX);
            self.found.retain(|it| it.0.end <= held);
            self.judge.drawing = drawing;
            self.untyped = Vec::new();
            self.phase = Phase::Answered;
        }
        self.gaps.hold(false);
    }

    pub(in crate::output) fn finish(&mut self, view: &TextView) {
        self.decide(view);
        self.gaps.decide_until(u64::MAX);
        self.phase = Phase::Over;
    }

    /// Whether the cursor is in a drawing whose prompt is left out.
    fn has_cursor(&self, view: &TextView) -> bool {
        let cursor = &view.terminal.cursor;
        let drawing = &self.judge.drawing;
        let is_in_it = drawing.rows.contains(&(cursor.scrolled + cursor.at.row));
        is_in_it && drawing.state == Presence::Standing && !self.untyped.is_empty()
    }

    fn is_too_long(&self, line: &PrintedLine) -> bool {
        line.text.end - line.text.start > REACH + 4 * self.judge.typed.len() as u64
    }

    fn erase(&mut self, rows: &Range<usize>, how: Erasure, top: usize) {
        if self.judge.drawing.erase(rows, how, top) {
            self.fallback = None;
            self.gaps.hold(false);
            self.rows.erase(rows.start, how);
        }
    }

    /// The kernel echoes in the midst of whatever the child is printing. Tells whether it has here.
    fn take_unechoed(&mut self, view: &TextView, at: &PrintedLine) -> bool {
        let whole = view.text.between(at.text.start, at.text.end);
        let mut rest = whole;
        while let Some(found) = self.unechoed.first().and_then(|run| rest.find(run)) {
            let start = at.text.end - (rest.len() - found) as u64;
            rest = &rest[found + self.unechoed.remove(0).len()..];
            let end = at.text.end - rest.strip_prefix('\n').unwrap_or(rest).len() as u64;
            self.gaps.add(start..end);
            self.found.push((start..end, Trust::Sure));
        }
        if rest.len() < whole.len() {
            let rows = at.place.row..at.last_row + 1;
            self.rows = RowGaps::new(rows.clone(), true);
            self.judge.drawing = Drawing::new(rows.start, rows, 0, 0);
        }
        rest.len() < whole.len()
    }

    /// Whether a line is plainly more of the answer. It is a short cut, since a dashboard beneath the input draws
    /// such lines without end.
    fn is_more_answer(&self, text: &str, at: &PrintedLine) -> bool {
        matches!(self.phase, Phase::Answered)
            && !self.is_due()
            && self.judge.drawing.left == 0
            && self.judge.drawing.is_beneath(at)
            && self.judge.unplaced.is_none()
            && self.judge.line().prompt.strip(text).is_none()
    }

    /// Judges a line, and leaves out what is echo in it.
    fn take(&mut self, view: &TextView, at: &PrintedLine) {
        let text = view.text.between(at.text.start, at.text.end);
        if text.is_empty() || self.is_more_answer(text, at) || self.take_unechoed(view, at) {
            return self.gaps.decide_until(at.text.end);
        }
        let verdict = if self.is_too_long(at) {
            Verdict::Answer
        } else {
            self.judge.verdict(text, at)
        };
        let drawing = &mut self.judge.drawing;
        match verdict {
            Verdict::Answer => self.take_answer(text, at),
            Verdict::Fragment => self.take_fragment(text, at),
            Verdict::Row(piece, before) => {
                drawing.left = piece.left.min(drawing.left);
                drawing.left_before = before;
                drawing.state = Presence::Standing;
                self.note_typed(at, &piece, Trust::Sure);
                self.extend(at);
            }
            Verdict::Opening(piece, trust) => self.take_opening(at, &piece, trust),
            Verdict::Window { piece, is_guess } => {
                self.take_opening(at, &piece, Trust::Sure);
                self.judge.drawing.is_guess = is_guess;
            }
            Verdict::Found(piece, line) => {
                self.judge.lines.pop();
                self.judge
                    .add_line(line, at.place.row..at.place.row, piece.left);
                self.take_opening(at, &piece, Trust::Sure);
            }
            Verdict::Due(index, piece) => self.take_due(index, &piece, at),
        }
        self.gaps.decide_until(at.text.end);
    }

    fn take_fragment(&mut self, text: &str, at: &PrintedLine) {
        let typed = self.judge.line().prompt.strip(text).unwrap_or(text.trim());
        let start = at.text.start + (text.trim_end().len() - typed.len()) as u64;
        if !typed.is_empty() || !at.has_text {
            self.found.push((start..at.text.end, Trust::Sure));
        }
        let drawing = &mut self.judge.drawing;
        if typed.contains(char::is_alphanumeric) && drawing.state == Presence::Erased(Erasure::Rows)
        {
            drawing.state = Presence::Standing;
            drawing.rows.end = at.last_row;
        }
        if at.has_text && drawing.state == Presence::Standing {
            self.extend(at);
        }
        self.gaps.add(at.text.clone());
    }

    fn take_answer(&mut self, text: &str, at: &PrintedLine) {
        if let Some(piece) = self.judge.ahead.take_appearance(text) {
            self.note_typed(at, &piece, Trust::Doubtful);
        }
        let is_beneath = self.judge.drawing.is_beneath(at);
        let is_over = !is_beneath && text.contains(char::is_alphanumeric);
        if is_over || self.judge.says_something(text) {
            self.phase = Phase::Answered;
        }
        let drawing = &mut self.judge.drawing;
        let has_place =
            self.judge.unplaced.is_none() && drawing.state <= Presence::Erased(Erasure::Rows);
        if is_over && has_place && (drawing.first..drawing.rows.end).contains(&at.place.row) {
            drawing.state = Presence::Replaced;
            self.rows.erase(at.place.row, Erasure::Rows);
        }
    }

    /// An editor has begun to draw a line that was typed ahead, so that line becomes the last of the input.
    fn take_due(&mut self, index: usize, piece: &Piece<'_>, at: &PrintedLine) {
        if !self.may_go_on() {
            self.judge.lines.clear();
        }
        let line = self.judge.ahead.take_line(index, piece.head);
        self.judge.lines.retain(|it| it.typed != line.typed);
        self.judge
            .add_line(line, at.place.row..at.place.row, piece.left);
        self.judge.showing = Showing::Child;
        self.rows = RowGaps::new(at.place.row..at.place.row, true);
        self.phase = Phase::Unanswered;
        self.take_opening(at, piece, Trust::Sure);
    }

    /// Notes the typed text in a line, with the line's end if nothing else comes before that.
    fn note_typed(&mut self, at: &PrintedLine, piece: &Piece<'_>, trust: Trust) {
        let start = at.text.start + piece.place.start as u64;
        let end = match piece.tail.trim() {
            "" => at.text.end,
            _ => at.text.start + piece.place.end as u64,
        };
        self.found
            .extend((start < end).then_some((start..end, trust)));
    }

    /// Takes a line that has the prompt, or something like it, and the start of the typed text.
    fn take_opening(&mut self, at: &PrintedLine, piece: &Piece<'_>, trust: Trust) {
        let Range { start, end } = at.text.clone();
        let prompt = &self.judge.line().prompt;
        let typed = start + piece.place.start as u64..start + piece.place.end as u64;
        // What an earlier command left before the prompt is no echo, and nor are words after the line.
        let own = piece.head.rfind(prompt.head.trim());
        let own = own.filter(|&at| !prompt.is_blank() && !self.judge.covers(&piece.head[..at]));
        let from = start + own.unwrap_or(0) as u64;
        // A new prompt may have been let through before the line followed it, and then keeps its line end.
        let is_all = self.judge.covers(piece.tail) && !self.gaps.has_shown(from);
        let until = if is_all { end } else { typed.end };
        if trust == Trust::IfAskedAgain && self.fallback.is_none() {
            self.fallback = Some(self.judge.drawing.clone());
            self.gaps.hold(true);
        }
        self.untyped = vec![from..typed.start, typed.end..until];
        self.note_typed(at, piece, trust);
        if trust != Trust::Doubtful {
            self.gaps.add(from..until);
        }
        self.gaps.decide_until(end);
        self.judge
            .drawing
            .begin(at, piece.left, self.judge.typed.len());
        self.drawn_at = start;
        self.extend(at);
    }

    /// Adds a line of the text to the drawing.
    fn extend(&mut self, at: &PrintedLine) {
        let judge = &mut self.judge;
        judge.unplaced = None;
        if let Some(line) = judge.lines.last().filter(|_| judge.drawing.left == 0) {
            judge.ahead.note_drawn(line);
        }
        judge.drawing.rows.end = judge.drawing.rows.end.max(at.last_row + 1);
        if self.fallback.is_none() {
            self.rows.stand(judge.drawing.rows.clone());
        }
        self.gaps.add(at.text.clone());
    }
}
