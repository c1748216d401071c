//! Judges one line of the text by where the input stands and by what the line spells.

use std::ops::Range;

use super::ahead::Ahead;
use super::drawing::{Drawing, Presence};
use super::input::{Showing, Unplaced};
use super::spelling::{InputLine, Piece, Prompt, squeezed, words};
use crate::output::printed::{Erasure, PrintedLine};
use crate::term::{Columns, Place};

/// An input is taken to have at most this many earlier lines.
const MAX_LINES: usize = 256;

/// All that a verdict depends on.
#[derive(Default)]
pub(super) struct Judge {
    /// The input's lines, of which there is at least one, and the text of them all.
    pub(super) lines: Vec<InputLine>,
    pub(super) typed: String,
    pub(super) showing: Showing,
    pub(super) drawing: Drawing,
    pub(super) ahead: Ahead,
    pub(super) unplaced: Option<Unplaced>,
}

pub(super) enum Verdict<'a> {
    Answer,
    /// A bit of the input in its place, as when its first word is coloured.
    Fragment,
    /// A further row of the drawing. So many bytes of the typed text were still to be drawn before it.
    Row(Piece<'a>, usize),
    /// The start of a new drawing.
    Opening(Piece<'a>, Trust),
    /// The same from an editor that has no room for the input's start.
    Window {
        piece: Piece<'a>,
        is_guess: bool,
    },
    /// The first drawing by a prompt that is not at the cursor.
    Found(Piece<'a>, InputLine),
    /// The start of a drawing of the line at this index among those that were typed ahead.
    Due(usize, Piece<'a>),
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::output) enum Trust {
    Sure,
    /// It is echo if the cursor comes to rest in it, since the prompt is then asking again.
    IfAskedAgain,
    /// An editor and an answer could both have printed it.
    Doubtful,
}

impl Judge {
    /// The line that is being typed.
    pub(super) fn line(&self) -> &InputLine {
        &self.lines[self.lines.len() - 1]
    }

    /// Takes this for the input's last line, on these rows, with this much of it still to be drawn.
    pub(super) fn add_line(&mut self, line: InputLine, rows: Range<usize>, left: usize) {
        self.lines
            .drain(..self.lines.len().saturating_sub(MAX_LINES));
        let top = rows.start.saturating_sub(self.lines.len());
        self.drawing = Drawing::new(top, rows, left, left);
        self.lines.push(line);
        self.typed = self.lines.iter().map(|line| &*line.typed).collect();
    }

    /// Whether the text has no words but those of the input's prompts.
    pub(super) fn covers(&self, text: &str) -> bool {
        words(text).all(|word| self.lines.iter().any(|line| line.prompt.has(word)))
    }

    /// Whether the text is an answer, and not just a prompt for more of the input. A number is an answer, though the
    /// prompt may have one too.
    pub(super) fn says_something(&self, text: &str) -> bool {
        let is_prompt = text.contains(char::is_alphabetic) && self.covers(text);
        text.contains(char::is_alphanumeric) && !is_prompt
    }

    /// Whether none of the last line has been drawn.
    pub(super) fn is_unshown(&self) -> bool {
        let Drawing {
            left, left_before, ..
        } = self.drawing;
        left > 0 && left == left_before && left == self.line().typed.len()
    }

    /// Whether some of the last line has been drawn, but not all.
    pub(super) fn is_under_way(&self) -> bool {
        self.drawing.left > 0 && !self.is_unshown()
    }

    pub(super) fn verdict<'a>(&self, text: &'a str, at: &PrintedLine) -> Verdict<'a> {
        let Drawing { state, rows, .. } = &self.drawing;
        let is_beneath = self.drawing.is_beneath(at);
        let is_in_place = rows.contains(&at.place.row);
        let is_near = !is_beneath && *state <= Presence::Erased(Erasure::FromTop);
        let after_prompt = self.line().prompt.strip(text);
        if !at.has_text {
            let is_its_row = is_in_place && *state <= Presence::Erased(Erasure::Rows);
            return echo_if(at.is_carried_over || is_its_row);
        } else if let Some(verdict) = self
            .found_elsewhere(text, at)
            .or_else(|| self.row(text, at))
        {
            return verdict;
        }
        let opening = if is_beneath {
            after_prompt.and_then(|_| self.opening(self.line(), text, at))
        } else {
            self.in_any_line(|line| self.opening(line, text, at))
        };
        let is_lower_row = is_in_place && at.place.row > rows.start;
        if let Some((piece, Trust::Sure)) = opening {
            Verdict::Opening(piece, Trust::Sure)
        } else if after_prompt.is_some_and(|rest| self.covers(rest)) && !is_lower_row {
            // A prompt with nothing typed at it is asking again, unless the rest is drawn over it.
            echo_if(!is_beneath && at.is_overdrawn)
        } else if let Some(window) = is_near.then(|| self.window(text, at)).flatten() {
            window
        } else if self.is_fragment(text, at) {
            Verdict::Fragment
        } else if let Some((index, piece)) = self.ahead.drawn(text, at, is_near) {
            Verdict::Due(index, piece)
        } else {
            opening.map_or(Verdict::Answer, |it| Verdict::Opening(it.0, it.1))
        }
    }

    /// Whether an unfinished line is echo, or could be the start of a drawing of the input.
    pub(super) fn may_become_echo(&self, text: &str, at: &PrintedLine) -> bool {
        let InputLine { prompt, typed } = self.line();
        let is_near = !self.drawing.is_beneath(at);
        // A prompt in another style, as in a summary, may be wider.
        let begins_prompt = text.trim().columns() <= 2 * prompt.head.columns()
            && words(text).all(|word| prompt.head.contains(word) || self.covers(word));
        let is_at_end =
            |it: &Piece<'_>| it.tail.trim().is_empty() && !it.head.ends_with(char::is_alphanumeric);
        let ends_in_part_of = |typed: &str| Piece::find(text, typed, &is_at_end).is_some();
        (is_near && (begins_prompt || ends_in_part_of(typed)))
            || (self.ahead.lines.iter()).any(|due| ends_in_part_of(&due.typed))
            || !matches!(self.verdict(text, at), Verdict::Answer)
    }

    /// Whether a piece is only a part of a prompt, as the `3` of `In [3]:` is.
    fn is_in_prompt(&self, text: &str, piece: &Piece<'_>, at: &PrintedLine) -> bool {
        let col = at.place.col + piece.head.trim_start().columns();
        let end = col + text[piece.place.clone()].columns().max(1);
        let mut prompts = self.lines.iter().map(|line| &line.prompt);
        prompts.any(|it| end <= it.head.trim_end().columns() && it.strip(text).is_some())
    }

    /// Finds the input where the prompt is not at the cursor: a row has gained the start of the line and no other
    /// words, away from the cursor or after an erasure.
    fn found_elsewhere<'a>(&self, text: &'a str, at: &PrintedLine) -> Option<Verdict<'a>> {
        let Unplaced { screen, earlier } = self.unplaced.as_ref()?;
        let old = Prompt::new(&screen.row(at.place.row), "");
        let is_over = match self.drawing.state {
            Presence::Standing if at.place.row == screen.cursor() => false,
            Presence::Standing => {
                at.place.row < screen.cursor() || !old.is_blank() || screen.screen.is_alternate()
            }
            state => state == Presence::Erased(Erasure::Rows),
        };
        let new = &self.line().typed;
        let whole = earlier.clone() + &self.line().typed;
        let is_gain = |it: &Piece<'_>| {
            let has_new = (it.left < new.len() || it.place.len() > at.cols / 2) && !old.is(text);
            let has_all = it.left == 0 && !earlier.is_empty() && (new.is_empty() || !old.is(text));
            is_over && (has_new || has_all) && old.covers(it.head) && old.covers(it.tail)
        };
        [whole, new.clone()].into_iter().find_map(|typed| {
            let piece = Piece::find(text, &typed, &|it| !it.place.is_empty() && is_gain(it))?;
            let prompt = Prompt::new(piece.head, piece.tail);
            Some(Verdict::Found(piece, InputLine { prompt, typed }))
        })
    }

    /// The next row of a drawing that is under way, or its last row once more.
    fn row<'a>(&self, text: &'a str, at: &PrintedLine) -> Option<Verdict<'a>> {
        let drawing = &self.drawing;
        let row = at.place.row;
        // An editor may draw the last character of a row again as it wraps.
        let last = self.typed[..self.typed.len() - drawing.left]
            .chars()
            .next_back();
        let again = drawing.left + last.map_or(0, char::len_utf8);
        let lefts = match row + 1 {
            _ if drawing.state > Presence::Erased(Erasure::Rows) || drawing.left == 0 => {
                return None;
            }
            _ if drawing.is_guess && !at.is_edited => return None,
            end if end == drawing.rows.end => [drawing.left_before, drawing.left, again],
            _ if row >= drawing.rows.end && self.is_under_way() => {
                [drawing.left, drawing.left, again]
            }
            _ => return None,
        };
        // An editor may put a suggestion after what has been typed so far.
        let may_suggest = at.is_edited && row < drawing.rows.end && !self.is_spelled(text);
        let check = |it: &Piece<'_>| {
            let is_alone = self.covers(it.head) && (may_suggest || self.covers(it.tail));
            is_alone && !self.is_in_prompt(text, it, at)
        };
        let rows = lefts.into_iter().filter_map(|left| {
            let rest = &self.typed[self.typed.len() - left..];
            Some((Piece::find(text, rest, &check)?, left))
        });
        let (piece, left) = rows.min_by_key(|(piece, _)| piece.tail.len())?;
        Some(Verdict::Row(piece, left))
    }

    /// Finds a piece of one of the input's lines. The lines after that one count as still to be drawn.
    fn in_any_line<'a, T>(
        &self,
        find: impl Fn(&InputLine) -> Option<(Piece<'a>, T)>,
    ) -> Option<(Piece<'a>, T)> {
        let mut lines = self.lines.iter().enumerate().rev();
        let (index, (mut piece, more)) = lines.find_map(|(at, line)| Some((at, find(line)?)))?;
        let later = self.lines[index + 1..].iter().map(|line| line.typed.len());
        piece.left += later.sum::<usize>();
        Some((piece, more))
    }

    /// The start of a line, drawn again.
    fn opening<'a>(
        &self,
        line: &InputLine,
        text: &'a str,
        at: &PrintedLine,
    ) -> Option<(Piece<'a>, Trust)> {
        use {Erasure::*, Presence::*, Trust::*};
        let prompt = &line.prompt;
        let is_in_place = self.drawing.rows.contains(&at.place.row);
        // After the prompt and the whole line may come an editor's suggestion, or a complaint.
        let is_like = |it: &Piece<'_>| {
            if self.is_in_prompt(text, it, at) && !it.place.is_empty() {
                false
            } else if self.covers(it.tail) {
                self.covers(it.head) || (it.left == 0 && it.head.columns() == prompt.head.columns())
            } else {
                (it.left == 0 || (self.drawing.left > 0 && at.is_edited)) && prompt.is(it.head)
            }
        };
        let piece = Piece::find(text, &line.typed, &is_like)?;
        let head = piece.head.trim();
        let is_after_prompt = head.is_empty() && at.place.col == prompt.head.columns().max(1);
        let is_restyled =
            head.contains(|c: char| c.is_alphabetic() || (c != ' ' && prompt.head.contains(c)));
        let is_alone = is_in_place && piece.left == 0 && !piece.place.is_empty();
        let trust = match self.drawing.state {
            _ if self.drawing.is_beneath(at) => {
                let trust = (self.drawing.left == 0).then_some(IfAskedAgain);
                (prompt.is(head) && !piece.place.is_empty()).then(|| trust.unwrap_or(Sure))?
            }
            _ if prompt.is(head) || is_after_prompt => Sure,
            // `[N] $ tom` over `[I] $ tom` may be the prompt in another mode, or an error.
            state if !self.covers(head) => {
                let ends_alike = head.chars().last() == prompt.head.trim_end().chars().last();
                (is_alone && ends_alike && state <= Erased(FromTop)).then_some(Doubtful)?
            }
            // `Name: tom` on a cleared screen may be the summary of `Your name? tom`, or a result.
            Erased(Cleared | Switched) => (is_restyled && piece.left == 0).then_some(Doubtful)?,
            // `✔ Name · tom` after `? Name › tom`.
            _ if is_restyled => Sure,
            Standing | Erased(Rows) if is_in_place && prompt.is_blank() => Sure,
            // `✔ tom` in the input's place is a summary, but `tom` may be the line that `cat` repeats.
            Standing | Erased(Rows) if is_alone && head.is_empty() => Doubtful,
            Standing | Erased(Rows) if is_alone => Sure,
            // From the top, an editor that has no prompt, or a passing one, repaints as a program clears.
            Erased(FromTop)
                if is_alone && self.showing != Showing::Kernel && piece.tail.trim().is_empty() =>
            {
                (prompt.is_blank() || !head.is_empty()).then_some(Doubtful)?
            }
            _ => return None,
        };
        Some((piece, trust))
    }

    /// Whether the text is a bit of the input that an editor has drawn again in its place.
    fn is_fragment(&self, text: &str, at: &PrintedLine) -> bool {
        let Place { row, col } = at.place;
        let drawing = &self.drawing;
        let longest = self.lines.iter().map(|line| line.typed.columns()).max();
        let is_long = longest >= Some(at.cols);
        let is_start = (row, col) == (drawing.first, 0) && !is_long;
        let fits = drawing.left > 0 || at.last_row < drawing.rows.end;
        let is_within =
            (drawing.rows.contains(&row) && fits && !is_start && !self.drawing.is_beneath(at))
                || (drawing.falls_short(at) && col > 0);
        // An editor that scrolls a long line in a window of its own moves rows about as it goes.
        let is_moved = self.is_under_way() && at.is_edited && longest > Some(at.cols / 2);
        let is_possible = match drawing.state {
            Presence::Standing => is_moved || (is_within && drawing.left < self.typed.len()),
            Presence::Erased(Erasure::Rows) => {
                is_moved || (is_within && (is_long || row > drawing.first))
            }
            state => is_moved && state == Presence::Erased(Erasure::FromTop),
        };
        is_possible && self.is_spelled(text)
    }

    /// Whether the text has no words but those of the prompts, and parts of what was typed.
    fn is_spelled(&self, text: &str) -> bool {
        words(text).all(|word| self.typed.contains(word) || self.covers(word))
    }

    /// The middle of a long line, from an editor that scrolls it sideways.
    fn window<'a>(&self, text: &'a str, at: &PrintedLine) -> Option<Verdict<'a>> {
        let Drawing {
            state, rows, left, ..
        } = &self.drawing;
        let is_repaint = *state == Presence::Standing && *left == 0 && rows.contains(&at.place.row);
        if is_repaint || (!at.is_edited && *state > Presence::Erased(Erasure::Rows)) {
            return None;
        }
        let (piece, ()) =
            self.in_any_line(|it| Some((Piece::window(text, &it.typed, at.cols)?, ())))?;
        if self.lines.iter().any(|line| line.typed == squeezed(text)) {
            return None;
        }
        let shown = squeezed(&text[piece.place.clone()]);
        let is_guess = at.is_edited && self.typed.find(&shown) != self.typed.rfind(&shown);
        Some(Verdict::Window { piece, is_guess })
    }
}

fn echo_if(is_echo: bool) -> Verdict<'static> {
    if is_echo {
        Verdict::Fragment
    } else {
        Verdict::Answer
    }
}
