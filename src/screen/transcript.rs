//! The main screen together with the rows that have left its top, from a starting place on.

use super::Screen;
use super::grid::Grid;
use super::rewrap::{InLine, rewrap};
use super::row::{Row, without_blanks};
use super::scrollback::Scrollback;
use super::surface::{Surface, TooLong};
use crate::secrets::Secrets;
use crate::term::{Place, Style};

pub(crate) const MAX_ROWS: usize = 60_000;
pub(crate) const MAX_CELLS: usize = 8_000_000;

pub(crate) struct Transcript {
    pub(super) grid: Grid,
    /// Its row counts from the first of the scrollback. Nothing is kept until it is set.
    start: Option<Place>,
}

impl Transcript {
    pub(crate) fn new(grid: Grid) -> Self {
        Self { grid, start: None }
    }

    pub(crate) fn start_at_cursor(&mut self) {
        self.start_at(self.grid.emulator.main_cursor(), Scrollback::default());
    }

    pub(super) fn start_at(&mut self, start: Place, scrollback: Scrollback) {
        self.grid.emulator.keep_scrollback(scrollback);
        self.start = Some(start);
    }

    pub(super) fn start(&self) -> Place {
        self.start.unwrap_or_default()
    }

    /// The rows that have scrolled away, and those on the screen that go on from them.
    pub(super) fn rows(&self) -> (&[Row], &[Row]) {
        let main = self.grid.emulator.main();
        match &main.scrollback {
            Some(scrollback) => (&scrollback.rows, &main.rows[scrollback.pinned..]),
            None => (&[], &main.rows),
        }
    }

    pub(super) fn all_rows(&self) -> Vec<Row> {
        <[_; 2]>::from(self.rows()).concat()
    }

    /// The cursor's place among all the rows, unless it is in a pinned header.
    pub(super) fn cursor(&self) -> Option<Place> {
        let (gone, shown) = self.rows();
        let emulator = &self.grid.emulator;
        let cursor = emulator.main_cursor();
        let pinned = emulator.main().rows.len() - shown.len();
        let row = gone.len() + cursor.row.checked_sub(pinned)?;
        Some(Place { row, ..cursor })
    }

    /// Follows what the last step has erased, and checks the limits.
    fn review(&mut self) -> Result<(), TooLong> {
        let most_rows = self.most_rows();
        let cleared = self.grid.emulator.take_cleared();
        let (Some(start), Some(scrollback)) =
            (&mut self.start, self.grid.emulator.scrollback_mut())
        else {
            return Ok(());
        };
        // Once the starting place is erased, what is drawn above it is newer than the start.
        let top = Place {
            row: scrollback.rows.len(),
            col: 0,
        };
        if cleared.screen {
            (*start, scrollback.pinned) = (top.min(*start), 0);
        }
        if cleared.scrollback {
            *start = top.max(*start);
            start.row -= top.row;
            scrollback.rows.clear();
        }
        if scrollback.rows.len().saturating_sub(start.row) > most_rows {
            Err(TooLong::Transcript)
        } else {
            Ok(())
        }
    }

    fn cols(&self) -> usize {
        self.grid.emulator.terminal.cursor.cols
    }

    fn most_rows(&self) -> usize {
        MAX_ROWS.min(MAX_CELLS / self.cols())
    }

    /// The rows from the start down to the last that shows anything or has the cursor.
    pub(super) fn screen_from(&self, start: Place) -> Result<Screen, TooLong> {
        let cols = self.cols();
        let mut cursor = self.cursor().unwrap_or_default();
        let (gone, shown) = self.rows();
        let passed = start.row.min(gone.len());
        let mut rows = [
            &gone[passed..],
            &shown[shown.len().min(start.row - passed)..],
        ]
        .concat();
        if let Some(first) = rows.first_mut() {
            let before = start.col.min(first.cells.len());
            first.edit().erase(0..before, &Style::PLAIN);
        }
        let has_cursor = cursor.row >= start.row;
        cursor.row = cursor.row.saturating_sub(start.row);
        let in_line = InLine::of(cursor, &rows);
        let mut rows = rewrap(
            &rows,
            cols,
            self.most_rows() + self.grid.emulator.terminal.cursor.rows,
        );
        let cursor = in_line.among(&rows);
        let last = rows
            .iter()
            .rposition(|row| !without_blanks(&row.cells).is_empty());
        rows.resize(last.unwrap_or(0).max(cursor.row) + 1, Row::default());
        if rows.len() > self.most_rows() {
            return Err(TooLong::Transcript);
        }
        let modes = self.grid.emulator.terminal.modes;
        Ok(Screen {
            rows,
            cursor,
            cursor_visible: has_cursor && !modes.hidden_cursor && !modes.is_alternate(),
            alternate: false,
            ..self.grid.screen(Secrets::default())
        })
    }

    pub(crate) fn screen(&mut self, secrets: Secrets) -> Result<Screen, TooLong> {
        let mut screen = self.screen_from(self.start())?;
        screen.cursor.col = screen.cursor.col.min(screen.cols - 1);
        Ok(Screen { secrets, ..screen })
    }
}

impl Surface for Transcript {
    fn step(&mut self, raw: &str) -> Result<usize, TooLong> {
        let taken = self.grid.step(raw);
        self.review()?;
        Ok(taken)
    }

    fn resize(&mut self, size: (u16, u16)) -> Result<(), TooLong> {
        let start = self.start.map(|start| InLine::of(start, &self.all_rows()));
        self.grid.resize(size);
        self.start = start.map(|start| start.among(&self.all_rows()));
        self.review()
    }
}

#[cfg(test)]
mod tests;
