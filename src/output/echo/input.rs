//! What is known of an input before a line of it is typed: its prompt, and where that stands.

use std::ops::Range;

use super::spelling::{InputLine, Piece, Prompt, squeezed};
use crate::output::text::TextView;
use crate::screen::Screen;
use crate::term::Columns;

/// A prompt is followed back over this many cells of the rows that wrap on to the input.
const MAX_PROMPT: usize = 2048;

/// A screen, and how many rows had scrolled away above it. Rows here count those too.
#[derive(Clone)]
pub(crate) struct Sight {
    pub(crate) screen: Screen,
    pub(crate) scrolled: usize,
}

impl Sight {
    pub(crate) fn row(&self, row: usize) -> String {
        match row.checked_sub(self.scrolled) {
            Some(row) if row < self.screen.size().1.into() => self.screen.row(row as u16),
            _ => String::new(),
        }
    }

    /// The cursor's row.
    pub(crate) fn cursor(&self) -> usize {
        self.scrolled + usize::from(self.screen.cursor().1)
    }

    /// What comes before a line on this row, if the row has all of that line or is filled with its start.
    fn prompt_of(&self, typed: &str, row: usize) -> Option<Prompt> {
        let text = self.row(row);
        let is_wide = |it: &Piece<'_>| it.place.len() > usize::from(self.screen.size().0) / 4;
        let is_line = |it: &Piece<'_>| it.tail.trim().is_empty() && (it.left == 0 || is_wide(it));
        Piece::find(&text, typed, &is_line).map(|it| Prompt::new(it.head, ""))
    }

    /// The rows that wrap on to the cursor's and that one, and their text before and after the cursor.
    fn line_at_cursor(&self) -> (Range<usize>, Prompt) {
        let wraps = |row: &usize| self.screen.wraps((row - self.scrolled) as u16);
        let most = MAX_PROMPT / usize::from(self.screen.size().0);
        let above = (self.scrolled..self.cursor()).rev().take(most);
        let first = above.take_while(wraps).last().unwrap_or(self.cursor());
        let col = usize::from(self.screen.cursor().0);
        let mut row = self.row(self.cursor()) + &" ".repeat(col + 1);
        let mut width = 0;
        let past_cursor = row.find(|c: char| {
            width += c.columns();
            width > col
        });
        let tail = row.split_off(past_cursor.unwrap_or(0));
        let head = String::from_iter((first..self.cursor()).map(|row| self.row(row))) + &row;
        (first..self.cursor() + 1, Prompt { head, tail })
    }
}

/// Who shows what was typed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Showing {
    /// The terminal is in line mode.
    Kernel,
    /// The child has drawn it, or something else for it, such as a mask.
    #[default]
    Child,
    /// Nobody so far, since the child has not read it, or may not have.
    Unread,
    /// Nobody so far, though the child has read it. A remote end, for one, may still do so.
    Late,
    Never,
}

impl Showing {
    pub(crate) fn is_on_screen(self) -> bool {
        matches!(self, Self::Kernel | Self::Child)
    }
}

#[derive(Default)]
pub(crate) struct InputLayout {
    pub(super) showing: Showing,
    /// The line, with any earlier typing that it shows, and its rows.
    pub(super) line: InputLine,
    pub(super) rows: Range<usize>,
    /// Its earlier lines that calls such as `paste` have typed.
    pub(super) above: Vec<InputLine>,
    /// What is still to be typed.
    pub(super) typing: String,
    pub(super) unplaced: Option<Unplaced>,
    /// Earlier input may still be unread, and these are the lines of it that nothing follows yet.
    pub(crate) is_behind: bool,
    pub(crate) unread: Vec<String>,
}

/// What is kept of a prompt that may not be at the cursor, until its first drawing shows where it is.
pub(super) struct Unplaced {
    /// The screen before the typing.
    pub(super) screen: Sight,
    /// The earlier typing, if that is not before the cursor. It may have gone to another prompt.
    pub(super) earlier: String,
}

impl InputLayout {
    /// For text that the child is to draw, after the `earlier` typing on its line and the lines `above`.
    pub(crate) fn for_child(above: &[String], earlier: &str, typing: &str, now: &Sight) -> Self {
        let (rows, prompt) = now.line_at_cursor();
        let (mut input, earlier) = Self::new(Showing::Unread, prompt, rows, earlier, typing);
        let prompt = &input.line.prompt;
        if !now.screen.is_cursor_visible() || prompt.is_blank() || !earlier.is_empty() {
            let screen = now.clone();
            input.unplaced = Some(Unplaced { screen, earlier });
        }
        let mut rows = (now.scrolled..input.rows.start).rev();
        for typed in above.iter().rev() {
            let typed = squeezed(typed);
            let mut higher = rows.clone();
            let found = higher.find_map(|row| now.prompt_of(&typed, row));
            if found.is_some() {
                rows = higher;
            }
            let prompt = found.unwrap_or_else(|| input.line.prompt.clone());
            input.above.insert(0, InputLine { prompt, typed });
        }
        input
    }

    /// The same in line mode, where the text tells enough, so that no screen has to be drawn.
    pub(crate) fn for_kernel(earlier: &str, typing: &str, view: &TextView) -> Self {
        let recent = view.text.end().saturating_sub(MAX_PROMPT as u64);
        let recent = view.text.since(recent);
        let start = memchr::memrchr(b'\n', recent.as_bytes()).map_or(0, |at| at + 1);
        let prompt = Prompt::new(&recent[start..], "");
        let row = view.terminal.cursor.scrolled + view.terminal.cursor.at.row;
        let (mut input, earlier) =
            Self::new(Showing::Kernel, prompt, row..row + 1, earlier, typing);
        // The terminal still holds it, though the child has printed something since.
        input.line.typed.insert_str(0, &earlier);
        input
    }

    /// Earlier typing that is at the end of the prompt is taken for part of the line. Any other is given back.
    fn new(
        showing: Showing,
        mut prompt: Prompt,
        rows: Range<usize>,
        earlier: &str,
        typing: &str,
    ) -> (Self, String) {
        let mut earlier = squeezed(earlier);
        let mut typed = squeezed(typing.split(['\r', '\n']).next().unwrap_or_default());
        if let Some(piece) = Piece::find(&prompt.head, &earlier, &|it| {
            it.ends_line() && !it.place.is_empty()
        }) {
            // The terminal has shown it too, if it came before the editor had left line mode.
            let head = piece.head.strip_suffix(&prompt.head[piece.place.clone()]);
            prompt.head.truncate(head.unwrap_or(piece.head).len());
            typed.insert_str(0, &std::mem::take(&mut earlier));
        }
        let input = Self {
            showing,
            line: InputLine { prompt, typed },
            rows,
            typing: typing.to_owned(),
            ..Self::default()
        };
        (input, earlier)
    }
}
