//! [`Screen`], and the [`Grid`] that draws one from raw output. There is no I/O here.

mod answer;
mod area;
mod buffer;
mod cell;
mod changes;
mod css;
mod emulator;
mod escapes;
mod frames;
mod grid;
mod recorder;
mod redact;
mod rewrap;
mod row;
mod runs;
#[cfg(any(windows, test))]
mod screen_lines;
mod scrollback;
mod search;
mod skip;
mod spans;
mod styled;
mod surface;
mod svg;
#[cfg(test)]
pub(crate) mod tests;
mod transcript;

use std::fmt;
use std::ops::RangeBounds;

pub(crate) use answer::Answer;
pub use cell::Cell;
pub(crate) use changes::{Change, Watched};
pub(crate) use frames::Frames;
pub(crate) use grid::Grid;
pub(crate) use recorder::MAX_FRAME_BYTES;
#[cfg(any(windows, test))]
pub(crate) use screen_lines::ScreenLines;
pub(crate) use spans::{RowChange, Span};
pub(crate) use surface::{Surface, TooLong};
pub(crate) use transcript::{MAX_CELLS, MAX_ROWS, Transcript};

use crate::error::or_panic;
use crate::pattern::Pattern;
use crate::secrets::Secrets;
pub use crate::term::CursorShape;
use crate::term::{MAX_COPY, Payload, Place, Terminal, WindowStatus};
use area::Area;
use row::Row;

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
/// Two screens are equal when their cells, cursors and titles are. Links, bells, the clipboard and
/// the cursor's shape do not count.
#[derive(Clone)]
pub struct Screen {
    cols: usize,
    rows: Vec<Row>,
    cursor: Place,
    cursor_visible: bool,
    alternate: bool,
    status: WindowStatus,
    secrets: Secrets,
}

impl Screen {
    fn of(terminal: &Terminal, rows: Vec<Row>, secrets: Secrets) -> Self {
        let Terminal { cursor, modes, .. } = terminal;
        Self {
            cols: cursor.cols,
            rows,
            cursor: cursor.shown_at(),
            cursor_visible: !modes.hidden_cursor,
            alternate: modes.is_alternate(),
            status: terminal.status.clone(),
            secrets,
        }
    }

    /// The rows, joined by newlines, without trailing blanks and without trailing empty rows.
    #[must_use]
    pub fn text(&self) -> String {
        let rows: Vec<_> = (0..self.size().1).map(|row| self.row(row)).collect();
        rows.join("\n").trim_end_matches('\n').to_owned()
    }

    /// One row, without trailing blanks.
    ///
    /// # Panics
    ///
    /// If the screen has no such row.
    #[must_use]
    #[track_caller]
    pub fn row(&self, row: u16) -> String {
        let count = self.rows.len();
        let Some(found) = self.rows.get(usize::from(row)) else {
            panic!("there is no row {row}: the screen has {count}, counted from 0");
        };
        let mut text = found.text(found.used());
        text.truncate(text.trim_end_matches(' ').len());
        text
    }

    /// Whether [`find`](Self::find) finds the pattern.
    #[must_use = "this checks nothing by itself: assert it, or call `expect_screen`"]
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
    #[must_use]
    #[track_caller]
    pub fn find(&self, pattern: impl Into<Pattern>) -> Option<(u16, u16)> {
        self.locate(&self.checked(pattern))
    }

    /// Where each match starts, as `(col, row)`, in reading order. Matches do not overlap. The rules
    /// of [`find`](Self::find) apply.
    #[must_use]
    #[track_caller]
    pub fn find_all(&self, pattern: impl Into<Pattern>) -> Vec<(u16, u16)> {
        let found = search::matches(self, &self.checked(pattern), usize::MAX);
        found.iter().map(|found| position(found.start)).collect()
    }

    /// The cell at a position, or `None` outside the screen.
    #[must_use]
    pub fn cell(&self, col: u16, row: u16) -> Option<Cell> {
        let (cols, rows) = self.size();
        (col < cols && row < rows).then(|| self.rows[usize::from(row)].cell(col.into()).clone())
    }

    /// The cursor's position, as `(col, row)`, whether it is visible or not.
    #[must_use]
    pub fn cursor(&self) -> (u16, u16) {
        position(self.cursor)
    }

    /// Whether the cursor shows.
    #[must_use]
    pub fn is_cursor_visible(&self) -> bool {
        self.cursor_visible
    }

    /// The shape that the child has last asked the cursor to have.
    #[must_use]
    pub fn cursor_shape(&self) -> CursorShape {
        self.status.cursor_shape
    }

    /// The size, as `(cols, rows)`.
    #[must_use]
    pub fn size(&self) -> (u16, u16) {
        (self.cols as u16, self.rows.len() as u16)
    }

    /// The window's title, which is empty until the child sets one.
    #[must_use]
    pub fn title(&self) -> &str {
        &self.status.title
    }

    /// How often the bell has rung since the child started.
    #[must_use]
    pub fn bells(&self) -> usize {
        self.status.bells
    }

    /// The text that the child has last copied through the terminal (OSC 52), to any selection.
    ///
    /// It is `None` before the first copy, and after one that is not base64, which empties a
    /// terminal's clipboard. The child can never read it back.
    ///
    /// # Panics
    ///
    /// If that copy was larger than 4 MiB.
    #[must_use]
    #[track_caller]
    pub fn clipboard(&self) -> Option<&str> {
        match self.status.clipboard.as_ref()? {
            Payload::Whole(text) => Some(text),
            Payload::TooLong => panic!(
                "the child's last copy was not kept: it is larger than {} MiB",
                MAX_COPY >> 20
            ),
        }
    }

    /// Whether this is the alternate screen, which full-screen programs draw on.
    #[must_use]
    pub fn is_alternate(&self) -> bool {
        self.alternate
    }

    /// The screen with each cell of every match replaced by `▒`, for what differs from run to run.
    /// Nothing moves, and the cells keep their styles.
    ///
    /// ```no_run
    /// # use expectty::{Session, Spec, re};
    /// # let app = Session::spawn(Spec::new("app")).unwrap();
    /// insta::assert_snapshot!(app.screen().mask(re(r"\d\d:\d\d:\d\d")));
    /// ```
    ///
    /// # Panics
    ///
    /// If the pattern is invalid.
    #[must_use]
    #[track_caller]
    pub fn mask(&self, pattern: impl Into<Pattern>) -> Screen {
        area::mask(self, search::spans(self, &self.checked(pattern)))
    }

    /// The screen with each cell of an area replaced by `▒`, as in `mask_area(70.., 0..1)`.
    ///
    /// The area is clamped to the screen. If its edge cuts a wide character, the half outside becomes
    /// blank.
    #[must_use]
    pub fn mask_area(&self, cols: impl RangeBounds<u16>, rows: impl RangeBounds<u16>) -> Screen {
        let area = Area::within(self, &cols, &rows);
        area::mask(self, area.spans())
    }

    /// The screen with only the cells that `keeps` accepts, and every other one blank, to search by
    /// style. Nothing moves, and both halves of a wide character go by the first.
    ///
    /// ```no_run
    /// # use expectty::{Cell, Session, Spec};
    /// # let app = Session::spawn(Spec::new("app")).unwrap();
    /// assert!(app.screen().only(Cell::is_inverse).contains("banana"));
    /// ```
    #[must_use]
    pub fn only(&self, keeps: impl Fn(&Cell) -> bool) -> Screen {
        area::only(self, keeps)
    }

    /// An area as a screen of its own, with positions counted from its corner.
    ///
    /// The area is clamped to the screen. Half of a wide character becomes blank, and a cursor outside
    /// the area is hidden.
    ///
    /// # Panics
    ///
    /// If the area has no cell.
    #[must_use]
    #[track_caller]
    pub fn crop(&self, cols: impl RangeBounds<u16>, rows: impl RangeBounds<u16>) -> Screen {
        let area = Area::within(self, &cols, &rows);
        let (cols, rows) = self.size();
        assert!(
            !area.is_empty(),
            "there is nothing to crop: {area} of the {cols}x{rows} screen"
        );
        area::crop(self, &area)
    }

    /// The text and then its styles, for a snapshot. Each run of cells that is not plain has one
    /// line, with its `(col, row)`, its text and its style:
    ///
    /// ```text
    /// error: no such file
    /// -- styles --
    /// (0, 0) "error" bold red
    /// ```
    ///
    /// The line `-- styles --` is there only if a cell has a style. A run is of neighbouring cells in one row, and the runs
    /// come in reading order.
    ///
    /// | Part | Form |
    /// | --- | --- |
    /// | The place | `(col, row)` of the first cell, from 0 |
    /// | The text | Between double quotes, with its spaces, and with nothing escaped |
    /// | The attributes | Any of `bold`, `dim`, `italic`, `underlined`, `blinking`, `inverse`, `hidden` and `struck`, in that order |
    /// | The text's colour | Left out if it is the default |
    /// | The background | The same, after `on` |
    ///
    /// A colour is `black`, `red`, `green`, `yellow`, `blue`, `magenta`, `cyan` or `white`, one of those after
    /// `bright`, `color 16` to `color 255`, or `#rrggbb`.
    ///
    /// Equal cells give equal text, so `\e[31m` and `\e[38;5;1m` are both `red`, and a curly underline is `underlined`. Links,
    /// the cursor and the title are left out. What [`send_secret`](crate::View::send_secret) typed in this session is masked.
    #[must_use]
    pub fn styled(&self) -> impl fmt::Display + fmt::Debug + use<> {
        styled::render(&self.redacted())
    }

    /// A picture of the screen, with its colours, attributes and cursor. It needs no other file.
    ///
    /// What [`send_secret`](crate::View::send_secret) typed is masked.
    #[must_use]
    pub fn to_svg(&self) -> String {
        svg::render(&self.redacted())
    }

    /// The escapes that replace a terminal's contents with this screen, secrets masked.
    pub(crate) fn to_escapes(&self) -> String {
        escapes::render(&self.redacted())
    }

    /// Whether the terminal wrapped this row on to the next.
    pub(crate) fn wraps(&self, row: u16) -> bool {
        self.rows[usize::from(row)].wraps
    }

    /// How many cells it stores, which leaves out the plain blanks at the ends of its rows.
    pub(crate) fn filled_cells(&self) -> usize {
        self.rows.iter().map(|row| row.cells.len()).sum()
    }

    /// The screen with only its first and last rows, up to so many cells of text at each end.
    pub(crate) fn ends(&self, cells: usize) -> Self {
        let fitting = |rows: &mut dyn Iterator<Item = &Row>| {
            let sums = rows.scan(0, |sum, row| {
                *sum += row.used();
                Some(*sum)
            });
            sums.take_while(|&sum| sum <= cells).count()
        };
        let mut ends = self.clone();
        let top = fitting(&mut ends.rows.iter());
        let bottom = ends.rows.len() - fitting(&mut ends.rows[top..].iter().rev());
        ends.rows[top..bottom].fill(Row::default());
        ends
    }

    pub(crate) fn cell_count(&self) -> usize {
        self.cols * self.rows.len()
    }

    pub(crate) fn locate(&self, pattern: &Pattern) -> Option<(u16, u16)> {
        let found = search::matches(self, pattern, 1);
        found.first().map(|found| position(found.start))
    }

    /// How many matches there are, up to `most`.
    pub(crate) fn count(&self, pattern: &Pattern, most: usize) -> usize {
        search::matches(self, pattern, most).len()
    }

    /// How many rows have text.
    pub(crate) fn filled_rows(&self) -> usize {
        self.rows.iter().filter(|row| row.used() > 0).count()
    }

    /// The same screen, which also masks the secrets that have been typed since it was drawn.
    pub(crate) fn with_secrets(self, secrets: Secrets) -> Self {
        Self { secrets, ..self }
    }

    #[track_caller]
    fn checked(&self, pattern: impl Into<Pattern>) -> Pattern {
        let pattern = pattern.into();
        or_panic(pattern.check(&self.secrets));
        pattern
    }

    /// Each row without trailing blanks and with secrets masked, and `cursor` in the blank cell that
    /// the cursor is on.
    pub(crate) fn masked_lines(&self, cursor: char) -> Vec<String> {
        let shown = self.redacted();
        let mut lines: Vec<_> = (0..self.size().1).map(|row| shown.row(row)).collect();
        let Place { col, row } = self.cursor;
        let used = self.rows[row].used();
        if self.is_cursor_visible() && col >= used {
            lines[row] += &format!("{}{cursor}", " ".repeat(col - used));
        }
        lines
    }
}

fn position(place: Place) -> (u16, u16) {
    (place.col as u16, place.row as u16)
}

impl PartialEq for Screen {
    fn eq(&self, other: &Self) -> bool {
        let mut rows = self.rows.iter().zip(&other.rows);
        self.size() == other.size()
            && self.cursor == other.cursor
            && self.cursor_visible == other.cursor_visible
            && self.title() == other.title()
            && rows.all(|(a, b)| a.looks_like(b))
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
        let shown = self.redacted();
        f.debug_struct("Screen")
            .field("size", &self.size())
            .field("cursor", &self.cursor())
            .field("title", &shown.title())
            .field("text", &shown.text())
            .finish()
    }
}
