//! Finds a pattern among the cells.

use std::ops::Range;

use super::Screen;
use crate::pattern::{Haystack, Matches, Needle, Pattern};
use crate::term::Place;

/// Some of the columns of one row.
pub(super) struct RowCols {
    pub(super) row: usize,
    pub(super) cols: Range<usize>,
}

pub(super) struct CellMatch {
    pub(super) start: Place,
    pub(super) spans: Vec<RowCols>,
}

/// Which of a row's trailing blanks a search sees as spaces.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blanks {
    None,
    BeforeCursor,
    All,
}

impl Blanks {
    /// Whether to search for this needle in the text with these blanks.
    fn suits(self, needle: &Needle) -> bool {
        match needle {
            Needle::Literal(text) if text.contains(' ') => self != Self::BeforeCursor,
            Needle::Literal(_) => self == Self::None,
            _ => self != Self::All,
        }
    }
}

/// A point in a row's text. It means the same whichever blanks are seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RowOffset {
    row: usize,
    byte: usize,
}

/// The screen's text with wrapped rows joined.
pub(super) struct Lines {
    pub(super) text: String,
    /// Where each row is in the text, without its newline.
    rows: Vec<Range<usize>>,
}

impl Lines {
    pub(super) fn new(screen: &Screen, blanks: Blanks) -> Self {
        let mut text = String::new();
        let mut rows = Vec::new();
        for (index, row) in screen.rows.iter().enumerate() {
            let shown = match blanks {
                _ if row.wraps => row.wrapped_length(screen.rows.get(index + 1)),
                Blanks::All => screen.cols,
                Blanks::BeforeCursor if index == screen.cursor.row => {
                    row.used().max(screen.cursor.col)
                }
                _ => row.used(),
            };
            let start = text.len();
            text += &row.text(shown);
            rows.push(start..text.len());
            if !row.wraps {
                text.push('\n');
            }
        }
        Self { text, rows }
    }
}

impl Haystack for Lines {
    type Point = RowOffset;

    fn text(&self) -> &str {
        &self.text
    }

    fn point(&self, offset: usize) -> RowOffset {
        let row = self.rows.partition_point(|row| row.start <= offset) - 1;
        let byte = offset - self.rows[row].start;
        RowOffset { row, byte }
    }

    fn offset(&self, point: RowOffset) -> Option<usize> {
        let row = &self.rows[point.row];
        match row.start + point.byte {
            offset if offset <= row.end => Some(offset),
            _ => self.rows.get(point.row + 1).map(|next| next.start),
        }
    }
}

/// The first `most` matches that do not overlap, in reading order.
pub(super) fn matches(screen: &Screen, pattern: &Pattern, most: usize) -> Vec<CellMatch> {
    let forms = [Blanks::None, Blanks::BeforeCursor, Blanks::All].into_iter();
    let forms = forms.filter(|blanks| pattern.needles().any(|needle| blanks.suits(needle)));
    let forms = Vec::from_iter(forms.map(|blanks| (blanks, Lines::new(screen, blanks))));
    let searches = pattern.needles().flat_map(|needle| {
        let suited = forms.iter().filter(|(blanks, _)| blanks.suits(needle));
        suited.map(move |(_, lines)| (needle, lines))
    });
    let searches: Vec<_> = searches.collect();
    let mut found = Vec::new();
    let mut columns = Columns::default();
    for (search, bytes) in Matches::new(searches.iter().copied(), 0).take(most) {
        let (_, lines) = searches[search];
        let span = |row| {
            let Range { start, end } = lines.rows[row];
            let within = |offset: usize| offset.clamp(start, end) - start;
            let cols = columns.of(screen, row, within(bytes.start)..within(bytes.end));
            RowCols { row, cols }
        };
        let rows = lines.point(bytes.start).row..=lines.point(bytes.end).row;
        let mut spans: Vec<_> = rows.map(span).collect();
        let start = Place::new(spans[0].row, spans[0].cols.start.min(screen.cols - 1));
        if bytes.is_empty() {
            spans.clear();
        }
        // The text ends with a newline, after which there is no cell for an empty match to be on.
        if bytes.start < lines.text.len() || found.is_empty() {
            found.push(CellMatch { start, spans });
        }
    }
    found
}

/// The cells of every match.
pub(super) fn spans(screen: &Screen, pattern: &Pattern) -> impl Iterator<Item = RowCols> + use<> {
    let found = matches(screen, pattern, usize::MAX);
    found.into_iter().flat_map(|found| found.spans)
}

/// Turns offsets in a row's text into columns. It remembers one row, since matches come in reading order.
#[derive(Default)]
struct Columns {
    row: Option<usize>,
    /// How many bytes of text come before each column, and before the row's end.
    starts: Vec<usize>,
}

impl Columns {
    /// The columns of the cells that hold any of these bytes.
    fn of(&mut self, screen: &Screen, row: usize, bytes: Range<usize>) -> Range<usize> {
        let cells = &screen.rows[row];
        if self.row.replace(row) != Some(row) {
            let mut length = 0;
            self.starts = vec![0];
            for col in 0..screen.cols {
                length += cells.cell(col).utf8().len();
                self.starts.push(length);
            }
        }
        let first = self.starts.partition_point(|&it| it <= bytes.start) - 1;
        let end = self.starts.partition_point(|&it| it < bytes.end);
        first
            ..screen
                .cols
                .min(end + usize::from(cells.cell(end).width() == 0))
    }
}
