//! `Screen`: what a person would see at one moment.

use std::fmt;
use std::sync::Arc;

use super::cell::{Cell, Clusters};
use super::picture::Picture;
use super::{escapes, svg};
use crate::error::or_panic;
use crate::pattern::{Needle, Pattern};
use crate::secrets::Secrets;

/// What a person would see at one moment. It does not change afterwards.
///
/// Positions are `(col, row)`, from 0. `Display` prints [`text`](Self::text) and nothing else, which
/// suits a snapshot:
///
/// ```no_run
/// # let app = expectty::Session::spawn(expectty::Spec::new("app")).unwrap();
/// let screen = app.expect_screen("3 files");
/// insta::assert_snapshot!(screen);
/// ```
///
/// Two screens are equal when their cells, cursors and titles are.
#[derive(Clone)]
pub struct Screen {
    pub(super) rows: Vec<Row>,
    pub(super) clusters: Arc<Clusters>,
    pub(super) cursor: (u16, u16),
    pub(super) cursor_visible: bool,
    pub(super) title: String,
    pub(super) secrets: Secrets,
}

#[derive(Clone)]
pub(super) struct Row {
    pub(super) cells: Vec<avt::Cell>,
    pub(super) wraps: bool,
}

impl Row {
    /// How many cells there are before the trailing blanks.
    fn used(&self) -> usize {
        let mut cells = &self.cells[..];
        while let [rest @ .., last] = cells {
            if last.char() != ' ' {
                break;
            }
            cells = rest;
        }
        cells.len()
    }
}

/// Which of a row's trailing blanks a search sees as spaces.
#[derive(Clone, Copy, PartialEq)]
enum Blanks {
    None,
    BeforeCursor,
    All,
}

impl Screen {
    /// The rows, joined by newlines, without trailing blanks and without trailing empty rows.
    pub fn text(&self) -> String {
        let rows: Vec<_> = (0..self.size().1).map(|row| self.row(row)).collect();
        rows.join("\n").trim_end_matches('\n').to_owned()
    }

    /// One row, without trailing blanks.
    ///
    /// # Panics
    ///
    /// If the screen has no such row.
    #[track_caller]
    pub fn row(&self, row: u16) -> String {
        let Some(found) = self.rows.get(usize::from(row)) else {
            panic!(
                "there is no row {row}: the screen has {}, counted from 0",
                self.rows.len()
            );
        };
        let mut text = String::new();
        self.push_text(&found.cells[..found.used()], &mut text);
        text
    }

    /// Whether [`find`](Self::find) finds the pattern.
    #[track_caller]
    pub fn contains(&self, pattern: impl Into<Pattern>) -> bool {
        self.find(pattern).is_some()
    }

    /// Where the pattern first matches, as `(col, row)`.
    ///
    /// Rows that the terminal wrapped count as one line. Blank cells can stand for the spaces at the
    /// end of a literal, so `"name? "` is found. For a regex, only those before the cursor can.
    ///
    /// # Panics
    ///
    /// If the pattern is invalid.
    #[track_caller]
    pub fn find(&self, pattern: impl Into<Pattern>) -> Option<(u16, u16)> {
        let pattern = pattern.into();
        or_panic(pattern.check(&self.secrets));
        self.locate(&pattern)
    }

    /// The cell at a position, or `None` outside the screen.
    pub fn cell(&self, col: u16, row: u16) -> Option<Cell> {
        let cell = self
            .rows
            .get(usize::from(row))?
            .cells
            .get(usize::from(col))?;
        let mut text = String::new();
        self.push_text(&[*cell], &mut text);
        Some(Cell {
            text,
            width: cell.width(),
            pen: *cell.pen(),
        })
    }

    /// The cursor's position, as `(col, row)`, whether it is visible or not.
    pub fn cursor(&self) -> (u16, u16) {
        self.cursor
    }

    /// Whether the cursor shows.
    pub fn is_cursor_visible(&self) -> bool {
        self.cursor_visible
    }

    /// The size, as `(cols, rows)`.
    pub fn size(&self) -> (u16, u16) {
        (self.rows[0].cells.len() as u16, self.rows.len() as u16)
    }

    /// The window's title, which is empty until the child sets one.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// A picture of the screen, with its colours, attributes and cursor. It needs no other file.
    ///
    /// What [`send_secret`](crate::View::send_secret) typed is masked.
    pub fn to_svg(&self) -> String {
        let mut image = String::new();
        let _ = svg::write(&mut image, &self.picture());
        image
    }

    /// The escapes that replace a terminal's contents with this screen, secrets masked.
    pub(crate) fn to_escapes(&self) -> String {
        escapes::render(&self.picture())
    }

    fn push_text(&self, cells: &[avt::Cell], text: &mut String) {
        for cell in cells {
            if cell.width() > 0 {
                self.clusters.push_text(cell.char(), text);
            }
        }
    }

    /// Whether the terminal wrapped this row on to the next.
    pub(crate) fn wraps(&self, row: u16) -> bool {
        self.rows[usize::from(row)].wraps
    }

    pub(crate) fn locate(&self, pattern: &Pattern) -> Option<(u16, u16)> {
        let mut places = Vec::new();
        for blanks in [Blanks::None, Blanks::BeforeCursor, Blanks::All] {
            let wants = |needle: &&Needle| match needle {
                Needle::Literal(text) if text.contains(' ') => blanks != Blanks::BeforeCursor,
                Needle::Literal(_) => blanks == Blanks::None,
                _ => blanks != Blanks::All,
            };
            if pattern.needles().any(|needle| wants(&needle)) {
                let (text, starts) = self.lines(blanks);
                let found = pattern
                    .needles()
                    .filter(wants)
                    .flat_map(|it| it.find(&text, 0));
                places.extend(found.map(|found| self.place(&starts, found.start)));
            }
        }
        places.into_iter().min_by_key(|&(col, row)| (row, col))
    }

    /// The text with wrapped rows joined, and where in it each row starts.
    fn lines(&self, blanks: Blanks) -> (String, Vec<usize>) {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for (index, row) in self.rows.iter().enumerate() {
            let cols = row.cells.len();
            let shown = match blanks {
                Blanks::All => cols,
                // A wide character that does not fit leaves the last cell blank.
                _ if row.wraps => {
                    let pushed = self
                        .rows
                        .get(index + 1)
                        .is_some_and(|it| it.cells[0].width() == 2);
                    row.used().max(cols - usize::from(pushed))
                }
                Blanks::BeforeCursor if index == usize::from(self.cursor.1) => {
                    row.used().max(self.cursor.0.into())
                }
                _ => row.used(),
            };
            starts.push(text.len());
            self.push_text(&row.cells[..shown], &mut text);
            if !row.wraps {
                text.push('\n');
            }
        }
        (text, starts)
    }

    fn place(&self, starts: &[usize], offset: usize) -> (u16, u16) {
        let row = starts.partition_point(|&start| start <= offset) - 1;
        let (cells, mut text) = (&self.rows[row].cells, String::new());
        let col = cells.iter().position(|cell| {
            self.push_text(&[*cell], &mut text);
            starts[row] + text.len() > offset
        });
        (col.unwrap_or(cells.len() - 1) as u16, row as u16)
    }

    fn picture(&self) -> Picture {
        let shown = |(index, row): (usize, &Row)| -> Vec<Cell> {
            let blank = avt::Cell::default();
            let end = row
                .cells
                .iter()
                .rposition(|cell| *cell != blank)
                .map_or(0, |last| last + 1);
            (0..end)
                .filter_map(|col| self.cell(col as u16, index as u16))
                .collect()
        };
        let mut rows: Vec<_> = self.rows.iter().enumerate().map(shown).collect();
        if !self.secrets.is_empty() {
            let mut pieces = Vec::new();
            let mut row_ends = vec!["\n".to_owned(); rows.len()];
            for (row, end) in rows.iter_mut().zip(&mut row_ends) {
                pieces.extend(row.iter_mut().map(|cell| &mut cell.text).chain([end]));
            }
            self.secrets.mask_pieces(pieces);
        }
        Picture {
            size: self.size(),
            rows,
            cursor: self.cursor,
            cursor_visible: self.cursor_visible,
            title: self.secrets.mask(&self.title),
        }
    }

    /// Each row without trailing blanks and with secrets masked, and `cursor` in the blank cell that
    /// the cursor is on.
    pub(crate) fn masked_lines(&self, cursor: char) -> Vec<String> {
        let mut lines: Vec<_> = (0..self.size().1).map(|row| self.row(row) + "\n").collect();
        self.secrets.mask_pieces(lines.iter_mut().collect());
        lines.iter_mut().for_each(|line| _ = line.pop());
        let (col, row) = (usize::from(self.cursor.0), usize::from(self.cursor.1));
        let cells = &self.rows[row].cells;
        let used = self.rows[row].used();
        let used = used + usize::from(used > 0 && cells[used - 1].width() == 2);
        if self.cursor_visible && col >= used {
            lines[row] += &format!("{}{cursor}", " ".repeat(col - used));
        }
        lines
    }
}

impl PartialEq for Screen {
    fn eq(&self, other: &Self) -> bool {
        let outline = |screen: &Self| (screen.size(), screen.cursor, screen.cursor_visible);
        let (cols, rows) = self.size();
        outline(self) == outline(other)
            && self.title == other.title
            && (0..rows).all(|row| (0..cols).all(|col| self.cell(col, row) == other.cell(col, row)))
    }
}

impl Eq for Screen {}

impl fmt::Display for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl fmt::Debug for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Screen")
            .field("size", &self.size())
            .field("cursor", &self.cursor)
            .field("title", &self.secrets.mask(&self.title))
            .field("text", &self.secrets.mask(&self.text()))
            .finish()
    }
}
