//! Judges one line of the text by where the input stands and by what the line spells.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::spelling::{Piece, Prompt, squeezed, words};
use crate::output::printed::{Ending, Erasure, Printed};
use crate::term::Place;

/// This many lines of an input are remembered, and as many that only perhaps are due.
pub(super) const MAX_LINES: usize = 256;

/// All that a verdict depends on.
#[derive(Default)]
pub(super) struct Judge {
    /// The input's last line, squeezed, with its prompt; and the rows of its other lines.
    pub(super) typed: String,
    pub(super) prompt: Prompt,
    pub(super) above: Vec<String>,
    pub(super) drawing: Drawing,
    /// The lines that an editor may still draw, in order, each with the weakest sign that will do.
    pub(super) due: Vec<(String, Sign)>,
    /// The last prompts at which an editor showed a line, and at which one was read in line mode.
    pub(super) editor: Option<Prompt>,
    pub(super) line_mode: Prompt,
    /// That editor set no mode that marks its drawing, so any words may be its next prompt.
    pub(super) is_editor_plain: bool,
}

/// Where the input was last drawn.
#[derive(Clone, Default)]
pub(super) struct Drawing {
    pub(super) state: State,
    pub(super) rows: Range<usize>,
    /// The row on which its last line begins.
    pub(super) first: usize,
    /// How much of the typed text is still to be drawn, and how much was before its last row.
    pub(super) left: usize,
    pub(super) left_before: usize,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum State {
    #[default]
    Standing,
    Erased(Erasure),
    /// An answer has taken its place.
    Replaced,
}

/// What shows a line of text to be an editor's drawing of a line that was typed ahead.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sign {
    KnownPrompt,
    /// It is drawn as only an editor draws, with no words before the line, or with any.
    Frame,
    Editing,
    /// It looks like a prompt and the line, which is enough for doubt.
    Shape,
    /// So is the line alone, if its prompt was there already.
    Alone,
}

pub(super) enum Verdict<'a> {
    Answer,
    /// A bit of the input in its place, as when its first word is coloured.
    Fragment,
    /// One of the input's earlier lines, which begins a new drawing.
    Above,
    /// A further row of the drawing, which had this much left before it.
    Row(Piece<'a>, usize),
    /// The start of a new drawing.
    Opening(Piece<'a>, Trust),
    /// The start of the drawing of this line that was due.
    Due(Piece<'a>, usize, Sign),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trust {
    Sure,
    /// It is echo if the cursor comes to rest in it, since the prompt is then asking again.
    IfAskedAgain,
    /// An editor and an answer could both have printed it.
    Doubtful,
}

impl Judge {
    pub(super) fn verdict<'a>(&self, text: &'a str, at: &Printed) -> Verdict<'a> {
        let (state, is_beneath) = (self.drawing.state, self.is_beneath(at));
        let is_in_place = self.drawing.rows.contains(&at.place.row);
        if !at.has_text {
            let is_its_row = is_in_place && state <= State::Erased(Erasure::Rows);
            return echo_if(at.is_carried_over || is_its_row);
        } else if let Some(row) = self.row(text, at) {
            return row;
        } else if is_beneath && self.due.is_empty() && self.prompt.strip(text).is_none() {
            return Verdict::Answer;
        }
        let opening = self.opening(text, at);
        let is_near = !is_beneath && state <= State::Erased(Erasure::FromTop);
        let after_prompt = self.prompt.strip(text);
        match opening {
            Some((piece, Trust::Sure)) => Verdict::Opening(piece, Trust::Sure),
            // A prompt with nothing typed at it is asking again, unless the rest is drawn over it.
            _ if after_prompt.is_some_and(|rest| self.prompt.covers(rest)) => {
                echo_if(!is_beneath && at.ending == Ending::Overdrawn)
            }
            _ if is_near && self.is_fragment(text, at) => Verdict::Fragment,
            _ if is_near && self.is_above(text) => Verdict::Above,
            _ => {
                let window = window(text, &self.typed, at).filter(|_| is_near);
                let opening = window.map(|piece| (piece, Trust::Sure)).or(opening);
                let opening = opening.map(|(piece, trust)| Verdict::Opening(piece, trust));
                self.due(text, at).or(opening).unwrap_or(Verdict::Answer)
            }
        }
    }

    /// Whether an unfinished line is echo, or could be the start of a drawing of the input.
    pub(super) fn may_become_echo(&self, text: &str, at: &Printed) -> bool {
        let (head, is_near) = (&self.prompt.head, !self.is_beneath(at));
        // A prompt in another style, as in a summary, may be wider.
        let begins_prompt = text.trim().width() <= 2 * head.width()
            && words(text).all(|word| head.contains(word) || self.prompt.covers(word));
        let is_cut_short = |it: &Piece<'_>| {
            it.left > 0 && it.tail.trim().is_empty() && !it.head.ends_with(char::is_alphanumeric)
        };
        let ends_in_part_of = |typed: &str| Piece::find(text, typed, is_cut_short).is_some();
        (is_near && (begins_prompt || ends_in_part_of(&self.typed)))
            || self.due.iter().any(|due| ends_in_part_of(&due.0))
            || !matches!(self.verdict(text, at), Verdict::Answer)
    }

    /// Makes the line that was due at this index the input's last.
    pub(super) fn take_due(&mut self, index: usize, sign: Sign, head: Option<&str>) {
        self.due.drain(..index);
        if !self.prompt.is_blank() {
            let row = squeezed(&self.prompt.head) + &self.typed;
            self.above.truncate(MAX_LINES);
            self.above.insert(0, row);
        }
        (self.typed, self.drawing.state) = (self.due[0].0.clone(), State::Replaced);
        if let (Some(known), Sign::KnownPrompt) = (&self.editor, sign) {
            self.prompt = known.clone();
            self.due.remove(0);
        } else if let Some(head) = head {
            self.prompt = Prompt::new(head, "");
        }
    }

    pub(super) fn is_beneath(&self, at: &Printed) -> bool {
        // Once the first row of a long line has scrolled away, each repaint lands a little lower.
        let is_cut = self.drawing.first < at.top && is_long(&self.typed, at);
        let slack = if is_cut { 3 } else { 0 };
        let is_lower = at.place.row >= self.drawing.rows.end + slack || at.is_carried_over;
        self.drawing.state == State::Standing && is_lower
    }

    /// The next row of a drawing that is under way, or its last row once more.
    fn row<'a>(&self, text: &'a str, at: &Printed) -> Option<Verdict<'a>> {
        let (drawing, row) = (&self.drawing, at.place.row);
        let is_begun = drawing.left < self.typed.len() || !self.above.is_empty();
        let lefts = match row + 1 {
            _ if drawing.state != State::Standing || drawing.left == 0 => return None,
            end if end == drawing.rows.end => [drawing.left_before, drawing.left],
            _ if row == drawing.rows.end && is_begun => [drawing.left; 2],
            _ => return None,
        };
        lefts.into_iter().find_map(|left| {
            let rest = &self.typed[self.typed.len() - left..];
            let check = |it: &Piece<'_>| self.prompt.covers(it.head) && self.prompt.covers(it.tail);
            Some(Verdict::Row(Piece::find(text, rest, check)?, left))
        })
    }

    /// The start of the input's last line, drawn again.
    fn opening<'a>(&self, text: &'a str, at: &Printed) -> Option<(Piece<'a>, Trust)> {
        use {Erasure::*, State::*, Trust::*};
        let (prompt, is_in_place) = (&self.prompt, self.drawing.rows.contains(&at.place.row));
        // After the prompt and the whole line may come an editor's suggestion, or a complaint.
        let is_like = |it: &Piece<'_>| match prompt.covers(it.tail) {
            true => {
                prompt.covers(it.head) || (it.left == 0 && it.head.width() == prompt.head.width())
            }
            false => it.left == 0 && prompt.is(it.head),
        };
        let piece = Piece::find(text, &self.typed, is_like)?;
        let head = piece.head.trim();
        let is_after_prompt = head.is_empty() && at.place.col == prompt.head.width().max(1);
        let is_restyled =
            head.contains(|c: char| c.is_alphabetic() || (c != ' ' && prompt.head.contains(c)));
        let is_alone = is_in_place && piece.left == 0 && !piece.place.is_empty();
        let trust = match self.drawing.state {
            _ if self.is_beneath(at) => {
                (prompt.is(head) && !piece.place.is_empty()).then_some(IfAskedAgain)?
            }
            _ if prompt.is(head) || is_after_prompt => Sure,
            // `[N] $ tom` over `[I] $ tom` may be the prompt in another mode, or an error.
            state if !prompt.covers(head) => {
                let ends_alike = head.chars().last() == prompt.head.trim_end().chars().last();
                (is_alone && ends_alike && state <= Erased(FromTop)).then_some(Doubtful)?
            }
            // `Name: tom` on a cleared screen may be the summary of `Your name? tom`, or a result.
            Erased(Cleared | Switched) => (is_restyled && piece.left == 0).then_some(Doubtful)?,
            // `✔ Name · tom` after `? Name › tom`.
            _ if is_restyled => Sure,
            Standing | Erased(Rows) if is_in_place && prompt.is_blank() => Sure,
            // `✔ tom` in the input's place is a summary, but `tom` may be the line that `cat` repeats.
            Standing | Erased(Rows) if is_alone => {
                if head.is_empty() {
                    Doubtful
                } else {
                    Sure
                }
            }
            // From the top, an editor that has no prompt, or a passing one, repaints as a program clears.
            Erased(FromTop)
                if is_alone && self.editor.is_some() && piece.tail.trim().is_empty() =>
            {
                (prompt.is_blank() || !head.is_empty()).then_some(Doubtful)?
            }
            _ => return None,
        };
        Some((piece, trust))
    }

    fn is_fragment(&self, text: &str, at: &Printed) -> bool {
        let (Place { row, col }, drawing) = (at.place, &self.drawing);
        let is_above = |word| self.above.iter().any(|row| row.contains(word));
        let is_shown = |it| self.typed.contains(it) || self.prompt.covers(it) || is_above(it);
        let is_bit = match drawing.rows.contains(&row) && (row, col) != (drawing.first, 0) {
            true => words(text).all(is_shown),
            false => row >= drawing.rows.end && part(text, &self.typed, at).is_some(),
        };
        is_bit && drawing.state == State::Standing
    }

    fn is_above(&self, text: &str) -> bool {
        let shown = squeezed(text);
        let is_alike = |row: &&String| row.starts_with(&shown) || shown.starts_with(*row);
        let mut rows = self.above.iter().filter(is_alike);
        !self.prompt.covers(text) && rows.any(|row| words(row).next().is_some())
    }

    /// The start of an editor's drawing of a line that was typed ahead of it.
    fn due<'a>(&self, text: &'a str, at: &Printed) -> Option<Verdict<'a>> {
        let mut due = self.due.iter().enumerate();
        due.find_map(|(index, (typed, weakest))| {
            let window = || Some((window(text, typed, at)?, Sign::Frame));
            let (piece, sign) = self.start(text, typed, at).or_else(window)?;
            (sign <= *weakest).then_some(Verdict::Due(piece, index, sign))
        })
    }

    /// An answer such as `got tom`, which an editor that is new to us could have drawn too.
    pub(super) fn quote<'a>(&self, text: &'a str) -> Option<Piece<'a>> {
        let is_quote = |it: &Piece<'_>| it.ends_line() && !it.head.trim().is_empty();
        let mut ahead = self.due.iter().filter(|due| due.1 >= Sign::Shape);
        let piece = ahead.find_map(|due| Piece::find(text, &due.0, is_quote))?;
        self.line_mode.strip(text).is_none().then_some(piece)
    }

    fn start<'a>(&self, text: &'a str, typed: &str, at: &Printed) -> Option<(Piece<'a>, Sign)> {
        let is_edited = at.is_edited || at.ending == Ending::Overdrawn;
        let editor = self.editor.as_ref().filter(|it| !it.is_blank());
        let is_plain = self.is_editor_plain && editor.is_some();
        let sign = |it: &Piece<'_>| {
            let (head, is_all) = (it.head.trim_end(), it.ends_line());
            // An earlier command may have left its last line unfinished.
            let known = editor.filter(|known| known.is(head) || head.ends_with(known.head.trim()));
            if known.is_some_and(|known| it.left == 0 || known.covers(it.tail)) {
                Some(Sign::KnownPrompt)
            } else if words(it.tail).next().is_some() || it.head.ends_with(char::is_alphanumeric) {
                None
            } else if head.is_empty() && at.place.col == 0 {
                // An editor that has read several lines at once may show them all after one prompt.
                let is_next = at.place.row == self.drawing.rows.end && !self.prompt.is_blank();
                let is_by_editor = at.is_edited || at.ending == Ending::ByEditor;
                let alone = is_all.then_some(if is_plain { Sign::Shape } else { Sign::Alone });
                (is_next && is_by_editor).then_some(Sign::Frame).or(alone)
            } else if is_edited {
                Some(words(head).next().map_or(Sign::Frame, |_| Sign::Editing))
            } else {
                // `got tom` and `Hello, tom` are unlike prompts, and so is what follows one in line mode.
                let is_prompt = head.ends_with(|c: char| !c.is_alphanumeric() && c != ',')
                    || (is_plain && !head.is_empty());
                (is_prompt && is_all && self.line_mode.strip(text).is_none()).then_some(Sign::Shape)
            }
        };
        let piece = Piece::find(text, typed, |it| sign(it).is_some())?;
        sign(&piece).map(|sign| (piece, sign))
    }
}

/// Whether an editor draws, and the line is too long for one row.
fn is_long(typed: &str, at: &Printed) -> bool {
    at.is_edited && typed.width() > at.cols / 2
}

/// Some of a long line, and not all, as an editor draws it.
fn part<'a>(text: &'a str, typed: &str, at: &Printed) -> Option<Piece<'a>> {
    let shown = is_long(typed, at).then(|| text.trim_matches(|c: char| !c.is_alphanumeric()))?;
    let from = typed.find(&squeezed(shown))?;
    Piece::find(text, &typed[from..], |it| from > 0 || it.left > 0)
}

/// A part that is most of a row, from an editor that has no room for the line's start.
fn window<'a>(text: &'a str, typed: &str, at: &Printed) -> Option<Piece<'a>> {
    part(text, typed, at).filter(|_| text.trim().width() > at.cols / 2)
}

fn echo_if(is_echo: bool) -> Verdict<'static> {
    match is_echo {
        true => Verdict::Fragment,
        false => Verdict::Answer,
    }
}
