//! The main screen together with the rows that have left its top, from a starting place on.

use super::Screen;
use super::grid::Grid;
use super::rewrap::{InLine, rewrap};
use super::row::{Row, without_blanks};
use super::scrollback::Scrollback;
use super::surface::{Surface, TooLong};
use crate::secrets::Secrets;
use crate::term::{Place, Style, Terminal};

pub(crate) const MAX_ROWS: usize = 60_000;
pub(crate) const MAX_CELLS: usize = 8_000_000;

/// It keeps no rows that scroll away until it is started.
pub(crate) struct Transcript(Grid);

impl Transcript {
    pub(crate) fn new(grid: Grid) -> Self {
        Self(grid)
    }

    pub(crate) fn start_at_cursor(&mut self) {
        self.start_at(self.screen_cursor(), false);
    }

    pub(super) fn start_at(&mut self, start: Place, keeps_regions: bool) {
        self.0.emulator.main_mut().scrollback = Some(Scrollback::new(start, keeps_regions));
    }

    pub(super) fn terminal(&self) -> &Terminal {
        &self.0.emulator.terminal
    }

    pub(super) fn scrollback(&self) -> &Scrollback {
        static EMPTY: Scrollback = Scrollback::new(Place::new(0, 0), false);
        self.0.emulator.main().scrollback.as_ref().unwrap_or(&EMPTY)
    }

    /// The rows on the screen that follow those of the scrollback.
    pub(super) fn shown_rows(&self) -> &[Row] {
        &self.0.emulator.main().rows[self.scrollback().pinned..]
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.scrollback().rows.iter().chain(self.shown_rows())
    }

    fn rows_from(&self, first: usize) -> Vec<Row> {
        self.rows().skip(first).cloned().collect()
    }

    /// The cursor's place on the main screen.
    pub(super) fn screen_cursor(&self) -> Place {
        self.0.emulator.main_cursor()
    }

    /// The cursor's place among all the rows, unless it is in a pinned header.
    pub(super) fn cursor(&self) -> Option<Place> {
        let Scrollback { rows, pinned, .. } = self.scrollback();
        let Place { row, col } = self.screen_cursor();
        Some(Place::new(rows.len() + row.checked_sub(*pinned)?, col))
    }

    fn most_rows(&self) -> usize {
        MAX_ROWS.min(MAX_CELLS / self.terminal().cursor.cols)
    }

    fn check_length(&self) -> Result<(), TooLong> {
        let Scrollback { rows, start, .. } = self.scrollback();
        if rows.len().saturating_sub(start.row) > self.most_rows() {
            return Err(TooLong::Transcript);
        }
        Ok(())
    }

    /// The rows from the start down to the last that shows anything or has the cursor.
    pub(super) fn screen_from(&self, start: Place) -> Result<Screen, TooLong> {
        let terminal = self.terminal();
        let mut cursor = self.cursor().unwrap_or_default();
        let mut rows = self.rows_from(start.row);
        if let Some(first) = rows.first_mut() {
            let before = start.col.min(first.cells.len());
            first.edit().erase(0..before, &Style::PLAIN);
        }
        let has_cursor = cursor.row >= start.row;
        cursor.row = cursor.row.saturating_sub(start.row);
        let in_line = InLine::of(cursor, &rows);
        let most = self.most_rows() + terminal.cursor.rows;
        let mut rows = rewrap(&rows, terminal.cursor.cols, most);
        let cursor = in_line.among(&rows);
        let last = rows
            .iter()
            .rposition(|row| !without_blanks(&row.cells).is_empty());
        rows.resize(last.unwrap_or(0).max(cursor.row) + 1, Row::default());
        if rows.len() > self.most_rows() {
            return Err(TooLong::Transcript);
        }
        let modes = terminal.modes;
        Ok(Screen {
            cursor,
            cursor_visible: has_cursor && !modes.hidden_cursor && !modes.is_alternate(),
            alternate: false,
            ..Screen::of(terminal, rows, Secrets::default())
        })
    }

    pub(crate) fn screen(&mut self, secrets: Secrets) -> Result<Screen, TooLong> {
        let mut screen = self.screen_from(self.scrollback().start)?;
        screen.cursor.col = screen.cursor.col.min(screen.cols - 1);
        Ok(Screen { secrets, ..screen })
    }
}

impl Surface for Transcript {
    fn step(&mut self, raw: &str) -> Result<usize, TooLong> {
        let taken = self.0.step(raw);
        self.check_length().map(|()| taken)
    }

    fn resize(&mut self, size: (u16, u16)) -> Result<(), TooLong> {
        let start = InLine::of(self.scrollback().start, &self.rows_from(0));
        self.0.resize(size);
        let start = start.among(&self.rows_from(0));
        if let Some(scrollback) = &mut self.0.emulator.main_mut().scrollback {
            scrollback.start = start;
        }
        self.check_length()
    }
}

#[cfg(test)]
mod tests;
