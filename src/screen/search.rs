//! Finds a pattern among the cells.

use std::ops::Range;

use super::Screen;
use crate::pattern::{Haystack, Matches, Needle, Pattern};
use crate::term::Place;

/// Some of the columns of one row.
pub(super) struct Span {
    pub(super) row: usize,
    pub(super) cols: Range<usize>,
}

pub(super) struct Found {
    pub(super) start: Place,
    pub(super) spans: Vec<Span>,
}

/// Which of a row's trailing blanks a search sees as spaces.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blanks {
    None,
    BeforeCursor,
    All,
}

impl Blanks {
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
pub(super) struct Point {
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
    type Point = Point;

    fn text(&self) -> &str {
        &self.text
    }

    fn point(&self, offset: usize) -> Point {
        let row = self.rows.partition_point(|row| row.start <= offset) - 1;
        Point {
            row,
            byte: offset - self.rows[row].start,
        }
    }

    fn offset(&self, point: Point) -> Option<usize> {
        let row = &self.rows[point.row];
        match row.start + point.byte {
            offset if offset <= row.end => Some(offset),
            _ => self.rows.get(point.row + 1).map(|next| next.start),
        }
    }
}

/// The first `most` matches that do not overlap, in reading order.
pub(super) fn matches(screen: &Screen, pattern: &Pattern, most: usize) -> Vec<Found> {
    let forms = [Blanks::None, Blanks::BeforeCursor, Blanks::All].into_iter();
    let forms = forms.filter(|blanks| pattern.needles().any(|needle| blanks.suits(needle)));
    let forms: Vec<_> = forms
        .map(|blanks| (blanks, Lines::new(screen, blanks)))
        .collect();
    let searches = pattern.needles().flat_map(|needle| {
        let suited = forms.iter().filter(|(blanks, _)| blanks.suits(needle));
        suited.map(move |(_, lines)| (needle, lines))
    });
    let searches: Vec<_> = searches.collect();
    let mut found = Vec::<Found>::new();
    let mut columns = Columns::new(screen);
    for (search, bytes) in Matches::new(searches.iter().copied(), 0).take(most) {
        let (_, lines) = searches[search];
        let start = lines.point(bytes.start);
        let end = lines.point(bytes.end);
        let place = Place {
            row: start.row,
            col: columns.containing(start).min(screen.cols - 1),
        };
        let spans = (start.row..=end.row).map(|row| {
            let within = &lines.rows[row];
            let byte = |offset: usize| offset.clamp(within.start, within.end) - within.start;
            let from = columns.containing(Point {
                row,
                byte: byte(bytes.start),
            });
            Span {
                row,
                cols: from..columns.after(Point {
                    row,
                    byte: byte(bytes.end),
                }),
            }
        });
        let spans = spans.filter(|_| !bytes.is_empty()).collect();
        // The text ends with a newline, after which there is no cell for an empty match to be on.
        if bytes.start < lines.text.len() || found.is_empty() {
            found.push(Found {
                start: place,
                spans,
            });
        }
    }
    found
}

/// Turns points into columns. It is quickest when they come in reading order.
struct Columns<'a> {
    screen: &'a Screen,
    row: Option<usize>,
    /// For each column of that row, where its cell's text starts.
    starts: Vec<usize>,
    length: usize,
}

impl<'a> Columns<'a> {
    fn new(screen: &'a Screen) -> Self {
        Self {
            screen,
            row: None,
            starts: Vec::new(),
            length: 0,
        }
    }

    fn measure(&mut self, row: usize) {
        if self.row.replace(row) == Some(row) {
            return;
        }
        self.starts.clear();
        let mut start = 0;
        self.length = 0;
        for col in 0..self.screen.cols {
            let cell = self.screen.rows[row].cell(col);
            if cell.width() > 0 {
                start = self.length;
                self.length += cell.utf8().len();
            }
            self.starts.push(start);
        }
    }

    /// The first column of the cell that holds the point.
    fn containing(&mut self, point: Point) -> usize {
        self.measure(point.row);
        if point.byte >= self.length {
            return self.screen.cols;
        }
        let start = self.starts[self.starts.partition_point(|&start| start <= point.byte) - 1];
        self.starts.partition_point(|&other| other < start)
    }

    /// The column after the last cell that has any text before the point.
    fn after(&mut self, point: Point) -> usize {
        self.measure(point.row);
        self.starts.partition_point(|&start| start < point.byte)
    }
}
