//! Finds the input on the screen, just before Enter.

use std::ops::RangeInclusive;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::typed::Typed;
use crate::screen::Screen;
use crate::term::Place;

/// A wrapped input's first row holds this many of its letters, unless it is very narrow.
const OPENING: usize = 6;

/// A screen, and how many rows had scrolled away above it. Rows here count those too.
pub(crate) struct Sight {
    pub(crate) screen: Screen,
    pub(crate) scrolled: usize,
}

impl Sight {
    /// Whether the cursor has gone further down than one character could take it.
    pub(crate) fn is_below(&self, before: &Self) -> bool {
        let from = before.cursor();
        self.cursor().row > from.row + usize::from(from.col + 2 >= before.cols())
    }

    /// How much of `text`, which the child printed for a key that it acted on at once, is its echo.
    pub(crate) fn echo_of_key(&self, now: &Self, key: &str, text: &str) -> usize {
        let (row, start) = (self.cursor().row, text.len() - text.trim_start().len());
        let line = text[start..]
            .split_inclusive('\n')
            .next()
            .unwrap_or_default();
        let is_shown = self.row(row) != now.row(row) && line.contains(key);
        if is_shown { start + line.len() } else { 0 }
    }

    fn rows(&self) -> std::ops::Range<usize> {
        self.scrolled..self.scrolled + usize::from(self.screen.size().1)
    }

    fn row(&self, row: usize) -> String {
        match self.rows().contains(&row) {
            true => self.screen.row((row - self.scrolled) as u16),
            false => String::new(),
        }
    }

    fn cursor(&self) -> Place {
        let (col, row) = self.screen.cursor();
        Place {
            row: self.scrolled + usize::from(row),
            col: col.into(),
        }
    }

    fn cols(&self) -> usize {
        self.screen.size().0.into()
    }

    /// The first of the rows that wrap on to this one.
    fn line_start(&self, mut row: usize) -> usize {
        while row > self.scrolled && self.screen.wraps((row - 1 - self.scrolled) as u16) {
            row -= 1;
        }
        row
    }
}

/// Whether the child shows what is typed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Showing {
    Shown,
    /// Not so far. A remote end, for one, may still do so.
    Unknown,
    Never,
}

/// The rows that hold a prompt and what was typed at it.
pub(crate) struct Input {
    pub(super) typed: Typed,
    pub(super) showing: Showing,
    pub(super) rows: RangeInclusive<usize>,
    /// What the rows show before the typed text.
    pub(super) prompt: String,
    /// Their cells that are not blank, in reading order.
    cells: Vec<(Place, char)>,
}

impl Input {
    /// Finds `typed` on rows that have changed since `before`, if that is given.
    pub(crate) fn find(typed: &str, before: Option<&Sight>, now: &Sight) -> Option<Self> {
        let typed = Typed::new(typed);
        let (mut letters, mut starts) = (String::new(), Vec::new());
        for row in now.rows() {
            starts.push(letters.len());
            letters += &typed.letters_of(&now.row(row));
        }
        let row_of = |at| now.scrolled + starts.partition_point(|&start| start <= at) - 1;
        let length = Some(typed.letters().len()).filter(|&length| length > 0)?;
        let is_new = |row| before.is_none_or(|before| before.row(row) != now.row(row));
        let places = letters
            .rmatch_indices(typed.letters())
            .map(|(at, _)| row_of(at)..=row_of(at + length - 1));
        // The cursor is usually in the input. A prompt that draws its own leaves it somewhere near.
        let rows = places
            .filter(|rows| rows.clone().any(is_new))
            .min_by_key(|rows| {
                let cursor = now.cursor().row;
                let is_word = !typed
                    .words_in(&rows.clone().map(|row| now.row(row)).collect::<String>())
                    .is_empty();
                (
                    !rows.contains(&cursor),
                    !is_word,
                    rows.end().abs_diff(cursor),
                )
            })?;
        // Closing punctuation can wrap on to rows that have no letter.
        let is_trail = |&row: &usize| {
            let shown = now.row(row);
            !shown.is_empty() && typed.trail().contains(shown.trim_start())
        };
        let last = (*rows.end() + 1..).take_while(is_trail).last();
        let (first, last) = (now.line_start(*rows.start()), last.unwrap_or(*rows.end()));
        let line: String = (first..=last).map(|row| now.row(row)).collect();
        let start = typed.places_in(&line).pop().map_or(0, |place| place.start);
        Some(Self::new(
            typed,
            Showing::Shown,
            first..=last,
            line[..start].to_owned(),
            now,
        ))
    }

    /// For input that cannot be found: it is taken to begin at the cursor.
    pub(crate) fn at_cursor(typed: &str, showing: Showing, before: &Sight, now: &Sight) -> Self {
        let cursor = before.cursor();
        let first = before.line_start(cursor.row);
        let prompt = (first..=cursor.row).map(|row| before.row(row)).collect();
        let last = match showing {
            Showing::Shown => now.cursor().row.max(cursor.row),
            Showing::Unknown => {
                cursor.row + (cursor.col + typed.width()).saturating_sub(1) / now.cols()
            }
            Showing::Never => cursor.row,
        };
        Self::new(Typed::new(typed), showing, first..=last, prompt, now)
    }

    fn new(
        typed: Typed,
        showing: Showing,
        rows: RangeInclusive<usize>,
        prompt: String,
        now: &Sight,
    ) -> Self {
        let mut cells = Vec::new();
        for row in now.rows().filter(|row| rows.contains(row)) {
            cells.extend(placed(&now.row(row), Place { row, col: 0 }, now.cols()));
        }
        Self {
            typed,
            showing,
            rows,
            prompt,
            cells,
        }
    }

    pub(crate) fn showing(&self) -> Showing {
        self.showing
    }

    /// The input's last row, counting the rows that have scrolled away.
    pub(crate) fn last_row(&self) -> usize {
        *self.rows.end()
    }

    /// A line longer than this cannot be a drawing of the input.
    pub(super) fn longest_line(&self) -> u64 {
        (16 << 10) + 4 * (self.prompt.len() + self.typed.text().len()) as u64
    }

    /// Whether drawing `text` there leaves the cells as they were.
    pub(super) fn is_redrawn_by(&self, text: &str, at: Place, cols: usize) -> bool {
        placed(text, at, cols).all(|cell| self.cells.binary_search(&cell).is_ok())
    }

    /// Whether the line is the input in another dress, as `✔ Name · tom` is for `? Name › tom`.
    pub(super) fn is_restated_by(&self, line: &str) -> bool {
        let (typed, letters) = (self.typed.letters(), self.typed.letters_of(line));
        let prompt = self.typed.letters_of(&self.prompt);
        if typed.is_empty() {
            return !letters.is_empty() && prompt.starts_with(&letters);
        }
        // An editor may add a suggestion or a right-hand prompt, and a summary may drop a default.
        let is_whole = (!prompt.is_empty() || self.after_prompt(line).is_some())
            && letters.starts_with(&(prompt.clone() + typed))
            || letters
                .strip_suffix(typed)
                .is_some_and(|head| prompt.starts_with(head));
        let opening: String = typed.chars().take(OPENING).collect();
        let is_inner = letters.len() >= opening.len() && typed.contains(&letters);
        let is_piece = letters.contains(&opening)
            || is_inner
            || (!letters.is_empty() && typed.ends_with(&letters));
        is_whole || (self.is_wrapped() && is_piece)
    }

    /// Whether the line has the prompt, or its words, and then the typed text.
    pub(super) fn is_summed_up_by(&self, line: &str) -> bool {
        let (typed, letters) = (self.typed.letters(), self.typed.letters_of(line));
        let has_prompt = self.after_prompt(line).is_some() || !letters.starts_with(typed);
        has_prompt && !typed.is_empty() && letters.contains(typed) && self.is_restated_by(line)
    }

    /// Whether these are the letters of the prompt and of all that was typed, and no others.
    pub(super) fn is_spelled_by(&self, letters: &str) -> bool {
        let head = letters.strip_suffix(self.typed.letters());
        !letters.is_empty() && head == Some(&self.typed.letters_of(&self.prompt))
    }

    pub(super) fn is_wrapped(&self) -> bool {
        self.rows.start() != self.rows.end()
    }

    /// Whether this is one row's share of the typed text, where the prompt breaks the rows itself.
    pub(super) fn is_one_row(&self, text: &str) -> bool {
        let (typed, letters) = (self.typed.letters(), self.typed.letters_of(text));
        self.is_wrapped() && (1..typed.len()).contains(&letters.len()) && typed.contains(&letters)
    }

    pub(super) fn after_prompt(&self, line: &str) -> Option<usize> {
        end_of_prompt(&self.prompt, line)
    }
}

/// Where the prompt ends in a line that begins with it. A blank prompt begins none.
pub(super) fn end_of_prompt(prompt: &str, line: &str) -> Option<usize> {
    let mut shown = line.char_indices().filter(|(_, c)| !c.is_whitespace());
    let mut end = None;
    for wanted in prompt.chars().filter(|c| !c.is_whitespace()) {
        let (at, c) = shown.next().filter(|&(_, c)| c == wanted)?;
        end = Some(at + c.len_utf8());
    }
    end
}

/// The characters of `text` that show, each with its place when it is drawn from `at` on.
fn placed(text: &str, mut at: Place, cols: usize) -> impl Iterator<Item = (Place, char)> {
    text.chars().filter_map(move |c| {
        let width = c.width().filter(|&width| width > 0)?;
        if at.col + width > cols {
            at = Place {
                row: at.row + 1,
                col: 0,
            };
        }
        let place = at;
        at.col += width;
        (c != ' ').then_some((place, c))
    })
}
