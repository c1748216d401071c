//! Finds the input on the screen, just before Enter.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::spelling::{Prompt, squeezed, words};
use crate::pty::Deadline;
use crate::screen::Screen;

/// A prompt is followed back over this many cells of the rows that wrap on to the input.
const MAX_PROMPT: usize = 2048;

/// A screen, and how many rows had scrolled away above it. Rows here count those too.
#[derive(Clone)]
pub(crate) struct Sight {
    pub(crate) screen: Screen,
    pub(crate) scrolled: usize,
    /// The raw offset that it is drawn up to.
    pub(crate) drawn: u64,
    /// When a search of it gives up.
    pub(crate) deadline: Deadline,
}

impl Sight {
    /// Whether the cursor has gone further down than one character could take it.
    pub(crate) fn is_below(&self, before: &Self) -> bool {
        let is_at_margin = before.screen.cursor().0 + 2 >= before.screen.size().0;
        self.cursor() > before.cursor() + usize::from(is_at_margin)
    }

    /// How much of `text`, which the child printed for a key that it acted on at once, is its echo.
    pub(crate) fn echo_of_key(&self, now: &Self, key: &str, text: &str) -> usize {
        let (row, rest) = (self.cursor(), text.trim_start());
        let line = rest.split_inclusive('\n').next().unwrap_or_default();
        let is_shown = self.row(row) != now.row(row) && line.contains(key);
        usize::from(is_shown) * (text.len() - rest.len() + line.len())
    }

    fn row(&self, row: usize) -> String {
        match row.checked_sub(self.scrolled) {
            Some(row) if row < self.screen.size().1.into() => self.screen.row(row as u16),
            _ => String::new(),
        }
    }

    /// The cursor's row.
    fn cursor(&self) -> usize {
        self.scrolled + usize::from(self.screen.cursor().1)
    }

    /// The first of the rows that wrap on to this one, and their text.
    fn line_before(&self, row: usize) -> (usize, String) {
        let wraps = |row: &usize| self.screen.wraps((row - self.scrolled) as u16);
        let most = MAX_PROMPT / usize::from(self.screen.size().0);
        let above = (self.scrolled..row).rev().take(most).take_while(wraps);
        let first = above.last().unwrap_or(row);
        (first, (first..row).map(|row| self.row(row)).collect())
    }

    /// Finds typed text that ends on this row. It goes by letters and digits, since frames come between
    /// its rows.
    fn line_ending_on(&self, last: usize, typed: &str) -> Option<(Prompt, usize)> {
        let has_letters = typed.contains(char::is_alphanumeric);
        let counts = |c: char| c.is_alphanumeric() || !(has_letters || c.is_whitespace());
        let letters = |text: &str| text.replace(|c| !counts(c), "");
        let (wanted, mut text, mut first) = (letters(typed), self.row(last), last);
        let mut shown = letters(&text);
        let on_last = Some(shown.len()).filter(|&length| length > 0 && !wanted.is_empty())?;
        // Whole rows above the last must be part of it, so a wrong guess ends soon.
        while first > self.scrolled && shown.len() < wanted.len() + on_last - 1 {
            if first + 1 == last && !wanted.contains(&shown[..shown.len() - on_last]) {
                break;
            }
            first -= 1;
            text.insert_str(0, &self.row(first));
            shown.insert_str(0, &letters(&self.row(first)));
        }
        let at = shown.rfind(&wanted)?;
        let mut places = Vec::new();
        for (at, c) in text.char_indices().filter(|&(_, c)| counts(c)) {
            places.extend(at..at + c.len_utf8());
        }
        let (mut start, end) = (places[at], places[at + wanted.len() - 1] + 1);
        let tail = text
            .get(end..)
            .filter(|it| it.len() < self.row(last).len())?;
        while start >= self.row(first).len() {
            (start, first) = (start - self.row(first).len(), first + 1);
        }
        let ((top, above), row) = (self.line_before(first), self.row(first));
        let head = row[..start].strip_suffix(&typed[..typed.find(counts)?]);
        let head = above + head.unwrap_or(&row[..start]);
        Some((Prompt::new(&head, tail), top))
    }
}

/// Who shows what was typed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Showing {
    /// The terminal is in line mode.
    Kernel,
    #[default]
    Child,
    /// The child has drawn something else for it, such as a mask or the end of a long line.
    Disguised,
    /// Nobody so far, since the child has not read it, or may not have.
    Unread,
    /// Nobody so far, though the child has read it. A remote end, for one, may still do so.
    Late,
    Never,
}

impl Showing {
    pub(crate) fn is_on_screen(self) -> bool {
        !self.is_to_come() && self != Self::Never
    }

    pub(crate) fn is_to_come(self) -> bool {
        matches!(self, Self::Unread | Self::Late)
    }
}

/// The prompt and what was typed at it.
#[derive(Default)]
pub(crate) struct Input {
    pub(crate) showing: Showing,
    /// Its last line: where that is, its prompt, and its text, squeezed.
    pub(crate) rows: Range<usize>,
    pub(super) prompt: Prompt,
    pub(super) typed: String,
    /// The rows of its other lines, squeezed.
    pub(super) above: Vec<String>,
    /// The kernel's echo, if that has not come yet.
    pub(crate) unechoed: Option<String>,
    /// Earlier input may still be unread, and these are the lines of it that `enter` did not type.
    pub(crate) is_behind: bool,
    pub(crate) unread: Vec<String>,
}

impl Input {
    /// Finds `typed` on rows that have changed since `before`, if that is given.
    pub(crate) fn find(typed: &str, before: Option<&Sight>, now: &Sight) -> Option<Self> {
        let (cursor, height) = (now.cursor(), now.screen.size().1);
        let is_new = |row| before.is_none_or(|before| before.row(row) != now.row(row));
        // Closing punctuation can wrap on to rows that have no letter.
        let trail = squeezed(typed.rsplit(char::is_alphanumeric).next()?);
        let is_trail = |shown: &str| !shown.is_empty() && trail.contains(shown);
        // The cursor is usually in the input. A prompt that draws its own leaves it somewhere near.
        let mut rows: Vec<_> = (now.scrolled..).take(height.into()).collect();
        rows.sort_by_key(|row| row.abs_diff(cursor));
        let rows = rows.into_iter().take_while(|_| !now.deadline.has_passed());
        let rows = rows.filter(|&last| is_new(last) || is_new(last + 1));
        let mut found = rows.filter_map(|last| {
            let (prompt, first) = now.line_ending_on(last, typed)?;
            let rows = first..(last + 1..).find(|&row| !is_trail(&squeezed(&now.row(row))))?;
            rows.clone().any(is_new).then_some((prompt, rows))
        });
        let is_likely = |(Prompt { head, tail }, rows): &(Prompt, Range<usize>)| {
            let is_in_word =
                head.ends_with(char::is_alphanumeric) || tail.starts_with(char::is_alphanumeric);
            // Keys that came before the prompt left line mode were echoed where its cursor rests.
            let is_left_over = (rows.start, head.width()) == (cursor, now.screen.cursor().0.into());
            !is_left_over && (rows.contains(&cursor) || !is_in_word)
        };
        let (prompt, rows) = match found.next()? {
            nearest if is_likely(&nearest) => nearest,
            nearest => found.find(is_likely).unwrap_or(nearest),
        };
        Some(Self::new(prompt, typed, rows))
    }

    /// For input that cannot be found: it is taken to begin at the cursor.
    pub(crate) fn at_cursor(typed: &str, showing: Showing, before: &Sight, now: &Sight) -> Self {
        let (cursor, last) = (before.cursor(), now.cursor());
        let (first, above) = before.line_before(cursor);
        let prompt = Prompt::new(&(above + &before.row(cursor)), "");
        let input = Self::new(prompt, typed, first..last.max(cursor) + 1);
        Self { showing, ..input }
    }

    pub(crate) fn has_prompt(&self) -> bool {
        !self.prompt.is_blank()
    }

    fn new(prompt: Prompt, typed: &str, rows: Range<usize>) -> Self {
        let mut input = Self::default();
        (input.prompt, input.typed, input.rows) = (prompt, squeezed(typed), rows);
        input
    }

    /// Takes in those of the earlier lines that stand right above it, as an unfinished input's do.
    pub(crate) fn add_lines_above(&mut self, earlier: &[String], now: &Sight) {
        let (mut top, has_words) = (self.rows.start, |text: &str| words(text).next().is_some());
        for typed in earlier.iter().rev().filter(|it| has_words(it)) {
            let last = (now.scrolled..top).rfind(|&row| has_words(&now.row(row)));
            match last.and_then(|row| now.line_ending_on(row, typed)) {
                Some((_, first)) => top = first,
                None => break,
            }
        }
        let rows = (top..self.rows.start).map(|row| squeezed(&now.row(row)));
        self.above = rows.collect();
    }
}
