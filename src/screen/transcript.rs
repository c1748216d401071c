//! The main screen together with the rows that have left its top, from a starting place on.

use super::frame::Frame;
use super::grid::Grid;
use super::rewrap::{InLine, rewrap};
use super::row::{Row, without_blanks};
use super::snapshot::Screen;
use crate::secrets::Secrets;
use crate::term::{Place, Terminal};

pub(crate) const MAX_ROWS: usize = 60_000;
pub(crate) const MAX_CELLS: usize = 8_000_000;

/// A transcript is past one of those limits.
#[derive(Debug)]
pub(crate) struct TooLong;

pub(crate) struct Transcript {
    grid: Grid,
    departed: Vec<Row>,
    /// Its row counts from the first departed one. Nothing is kept until it is set.
    start: Option<Place>,
}

impl Transcript {
    /// Goes on from a terminal's state, on blank cells.
    pub(crate) fn new(terminal: Terminal) -> Self {
        Self {
            grid: Grid::resume(terminal),
            departed: Vec::new(),
            start: None,
        }
    }

    pub(crate) fn start_at_cursor(&mut self) {
        self.start_at(self.grid.canvas.main_cursor());
    }

    fn start_at(&mut self, start: Place) {
        self.grid.canvas.keep_departed();
        self.start = Some(start);
    }

    /// As [`Grid::step`].
    pub(crate) fn step(&mut self, raw: &str) -> Result<usize, TooLong> {
        let taken = self.grid.step(raw);
        self.collect()?;
        Ok(taken)
    }

    pub(crate) fn resize(&mut self, size: (u16, u16)) -> Result<(), TooLong> {
        let start = self.start.map(|start| InLine::of(start, &self.all_rows()));
        self.grid.resize(size);
        self.departed.extend(self.grid.canvas.take_departed());
        self.start = start.map(|start| start.among(&self.all_rows()));
        self.collect()
    }

    fn collect(&mut self) -> Result<(), TooLong> {
        let Some(start) = &mut self.start else {
            return Ok(());
        };
        self.departed.extend(self.grid.canvas.take_departed());
        let cleared = self.grid.canvas.take_cleared();
        // Once the starting place is erased, what is drawn above it is newer than the start.
        let top = Place {
            row: self.departed.len(),
            col: 0,
        };
        if cleared.screen {
            *start = top.min(*start);
        }
        if cleared.departed {
            *start = top.max(*start);
            start.row -= top.row;
            self.departed.clear();
        }
        match self.departed.len().saturating_sub(start.row) > self.most_rows() {
            true => Err(TooLong),
            false => Ok(()),
        }
    }

    fn cols(&self) -> usize {
        self.grid.canvas.terminal.cursor.cols
    }

    fn most_rows(&self) -> usize {
        MAX_ROWS.min(MAX_CELLS / self.cols())
    }

    fn all_rows(&mut self) -> Vec<Row> {
        [self.departed.clone(), self.grid.canvas.main_rows()].concat()
    }

    /// The rows from the start down to the last that shows anything or has the cursor.
    fn frame(&mut self) -> Result<Frame, TooLong> {
        let (start, cols) = (self.start.unwrap_or_default(), self.cols());
        let mut cursor = self.grid.canvas.main_cursor();
        cursor.row += self.departed.len();
        let mut rows = self.all_rows();
        rows.drain(..start.row.min(rows.len()));
        if let Some(first) = rows.first_mut() {
            let mut cells = first.cells.to_vec();
            let splits_wide = first.cell(start.col).width() == 0;
            let before = cells.len().min(start.col + usize::from(splits_wide));
            cells[..before].fill(avt::Cell::default());
            *first = Row::new(&cells, first.wraps);
        }
        let has_cursor = cursor.row >= start.row;
        cursor.row = cursor.row.saturating_sub(start.row);
        let in_line = InLine::of(cursor, &rows);
        let mut rows = rewrap(
            &rows,
            cols,
            self.most_rows() + self.grid.canvas.terminal.cursor.rows,
        );
        let cursor = in_line.among(&rows);
        let last = rows
            .iter()
            .rposition(|row| !without_blanks(&row.cells).is_empty());
        rows.resize(last.unwrap_or(0).max(cursor.row) + 1, Row::default());
        if rows.len() > self.most_rows() {
            return Err(TooLong);
        }
        let modes = self.grid.canvas.terminal.modes;
        Ok(Frame {
            cols,
            rows,
            glyphs: self.grid.canvas.glyphs(),
            cursor,
            cursor_visible: has_cursor && !modes.hidden_cursor && !modes.is_alternate(),
            alternate: false,
        })
    }

    pub(crate) fn screen(&mut self, title: String, secrets: Secrets) -> Result<Screen, TooLong> {
        let mut frame = self.frame()?;
        frame.cursor.col = frame.cursor.col.min(frame.cols - 1);
        Ok(Screen::new(frame, title, secrets))
    }
}
