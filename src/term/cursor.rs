//! Follows the cursor without keeping any cells, so that a query is answered without drawing.

use std::ops::Range;

use super::cluster::Join;
use super::style::Pen;

/// A position. An earlier one, in reading order, is the lesser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) row: usize,
    /// One past the last column while a wrap is pending.
    pub(crate) col: usize,
}

impl Place {
    #[inline(always)]
    pub(crate) const fn new(row: usize, col: usize) -> Self {
        Self { row, col }
    }

    #[inline(always)]
    pub(crate) fn with_col(self, col: usize) -> Self {
        Self { col, ..self }
    }
}

/// Where a resize has left the cursor, and the one saved on the main screen. Only the cells tell how
/// lines are wrapped anew, so these come from the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reflowed {
    pub(crate) at: Place,
    pub(crate) saved: Place,
}

/// One value for the main screen, and one for the alternate screen.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PerScreen<T> {
    pub(super) main: T,
    pub(super) alternate: T,
}

impl<T> PerScreen<T> {
    pub(super) fn of(&mut self, alternate: bool) -> &mut T {
        if alternate {
            &mut self.alternate
        } else {
            &mut self.main
        }
    }
}

/// What DECSC keeps.
#[derive(Clone, Copy, Default)]
struct SavedCursor {
    at: Place,
    origin: bool,
    no_wrap: bool,
    pen: Pen,
}

#[derive(Clone)]
pub(crate) struct Cursor {
    pub(crate) at: Place,
    pub(crate) cols: usize,
    pub(crate) rows: usize,
    /// How many rows line feeds and wrapping have scrolled away.
    pub(crate) scrolled: usize,
    /// The first and last rows that scroll.
    top: usize,
    bottom: usize,
    /// Origin mode (DECOM): rows are counted from `top`.
    pub(super) origin: bool,
    pub(crate) no_wrap: bool,
    tabs: Vec<usize>,
    saved: PerScreen<SavedCursor>,
    /// The column just past the cell that was printed last. Without wrapping, the cursor stops short of it.
    printed_to: usize,
}

impl Cursor {
    pub(super) fn new(cols: usize, rows: usize) -> Self {
        Self {
            at: Place::default(),
            cols,
            rows,
            scrolled: 0,
            top: 0,
            bottom: rows - 1,
            origin: false,
            no_wrap: false,
            tabs: (8..cols).step_by(8).collect(),
            saved: PerScreen::default(),
            printed_to: 0,
        }
    }

    /// As a position report gives it: `(row, col)`, from 1.
    pub(super) fn reported(&self) -> (usize, usize) {
        let top = if self.origin { self.top } else { 0 };
        let row = self.at.row.saturating_sub(top);
        (row + 1, self.at.col.min(self.cols - 1) + 1)
    }

    /// Moves past `count` printed cells of `width` columns each.
    pub(crate) fn print(&mut self, count: usize, width: usize) {
        let mut end = self.at.col + count * width;
        if end >= self.cols && self.no_wrap {
            self.at.col = self.cols - 1;
            self.printed_to = self.cols;
            return;
        }
        if end > self.cols {
            // A wide cell does not fit on a screen of one column, and only moves to the next row.
            let per_row = (self.cols / width).max(1);
            let wrapped = count - (self.cols - self.at.col) / width;
            self.wrap(wrapped.div_ceil(per_row));
            end = if width > self.cols {
                0
            } else {
                ((wrapped - 1) % per_row + 1) * width
            };
        }
        self.at.col = end;
        self.printed_to = end;
    }

    pub(super) fn printed_to(&self) -> usize {
        self.printed_to
    }

    /// Whether printing this many columns would scroll the screen.
    #[cfg(any(windows, test))]
    pub(crate) fn would_scroll(&self, columns: usize) -> bool {
        let wraps = (self.at.col + columns).saturating_sub(1) / self.cols;
        self.at.row + wraps > self.bottom
    }

    /// Follows a cell's change of width, if it has one.
    pub(crate) fn join(&mut self, join: Join) {
        if let Some(width) = self.return_to_joined(join) {
            self.print(1, width);
        }
    }

    /// Goes back to the start of a cell that has changed its width, and gives the new width.
    pub(crate) fn return_to_joined(&mut self, join: Join) -> Option<usize> {
        let new_width = join.new_width?;
        let old_width = if new_width == 2 { 1 } else { 2 };
        self.at.col = join.end.saturating_sub(old_width);
        Some(new_width)
    }

    pub(crate) fn wrap(&mut self, count: usize) {
        let unscrolled = self.at.row + count;
        self.down(count);
        self.scrolled += unscrolled - self.at.row;
    }

    /// Whether a line feed would scroll.
    pub(crate) fn is_at_bottom(&self) -> bool {
        self.at.row == self.bottom
    }

    /// Whether a reverse line feed would scroll.
    pub(crate) fn is_at_top(&self) -> bool {
        self.at.row == self.top
    }

    pub(super) fn line_feed(&mut self) {
        if self.at.row == self.bottom {
            self.scrolled += 1;
        } else if self.at.row + 1 < self.rows {
            self.down(1);
        }
    }

    pub(super) fn reverse_feed(&mut self) {
        if !self.is_at_top() && self.at.row > 0 {
            self.up(1);
        }
    }

    pub(super) fn down(&mut self, count: usize) {
        let limit = if self.at.row > self.bottom {
            self.rows - 1
        } else {
            self.bottom
        };
        self.at.row = limit.min(self.at.row + count);
        self.go_to_col(self.at.col);
    }

    pub(super) fn up(&mut self, count: usize) {
        let limit = if self.at.row < self.top { 0 } else { self.top };
        self.at.row = limit.max(self.at.row.saturating_sub(count));
        self.go_to_col(self.at.col);
    }

    pub(super) fn back(&mut self, count: usize) {
        self.at.col = self.at.col.min(self.cols - 1).saturating_sub(count);
    }

    pub(super) fn go_to_col(&mut self, col: usize) {
        self.at.col = if col < self.cols { col } else { self.cols - 1 };
    }

    pub(super) fn go_to_row(&mut self, row: usize) {
        if self.origin {
            self.at.row = self.bottom.min(self.top + row);
        } else {
            self.at.row = if row < self.rows { row } else { self.rows - 1 };
        }
        self.go_to_col(self.at.col);
    }

    pub(super) fn home(&mut self) {
        self.at.col = 0;
        self.go_to_row(0);
    }

    pub(super) fn tab(&mut self, count: usize) {
        let next = self.tabs.partition_point(|&tab| tab <= self.at.col);
        let tab = self.tabs.get(next + count - 1);
        self.go_to_col(*tab.unwrap_or(&self.cols));
    }

    pub(super) fn tab_back(&mut self, count: usize) {
        let before = self.tabs.partition_point(|&tab| tab < self.at.col);
        self.at.col = before.checked_sub(count).map_or(0, |it| self.tabs[it]);
    }

    pub(super) fn set_tab(&mut self, on: bool) {
        let col = self.at.col;
        match self.tabs.binary_search(&col) {
            Ok(index) if !on => drop(self.tabs.remove(index)),
            Err(index) if on && (1..self.cols).contains(&col) => self.tabs.insert(index, col),
            _ => {}
        }
    }

    pub(super) fn clear_tabs(&mut self) {
        self.tabs.clear();
    }

    pub(super) fn reset_tabs(&mut self) {
        self.tabs = (8..self.cols).step_by(8).collect();
    }

    /// The rows that scroll.
    pub(crate) fn region(&self) -> Range<usize> {
        self.top..self.bottom + 1
    }

    pub(crate) fn has_margins(&self) -> bool {
        self.top > 0 || self.bottom + 1 < self.rows
    }

    /// DECSTBM.
    pub(super) fn set_margins(&mut self, top: usize, bottom: usize) {
        let bottom = bottom.min(self.rows - 1);
        if top < bottom {
            self.top = top;
            self.bottom = bottom;
        }
        self.home();
    }

    pub(super) fn save(&mut self, alternate: bool, pen: Pen) {
        *self.saved.of(alternate) = SavedCursor {
            at: self.at,
            origin: self.origin,
            no_wrap: self.no_wrap,
            pen,
        };
    }

    /// DECRC. Gives the pen that was saved with the cursor.
    pub(super) fn restore(&mut self, alternate: bool) -> Pen {
        let saved = *self.saved.of(alternate);
        self.at = Place::new(saved.at.row.min(self.rows - 1), saved.at.col.min(self.cols));
        self.origin = saved.origin;
        self.no_wrap = saved.no_wrap;
        saved.pen
    }

    pub(super) fn soft_reset(&mut self, alternate: bool) {
        self.top = 0;
        self.bottom = self.rows - 1;
        self.origin = false;
        self.no_wrap = false;
        *self.saved.of(alternate) = SavedCursor::default();
    }

    pub(super) fn reset(&mut self) {
        *self = Self {
            scrolled: self.scrolled,
            ..Self::new(self.cols, self.rows)
        };
    }

    /// The cursor's place, and the one saved on the main screen.
    pub(crate) fn places(&self) -> Reflowed {
        Reflowed {
            at: self.at,
            saved: self.saved.main.at,
        }
    }

    pub(super) fn resize(&mut self, cols: usize, rows: usize, places: Reflowed) {
        self.tabs.retain(|&tab| tab < cols);
        self.tabs
            .extend((self.cols.next_multiple_of(8)..cols).step_by(8));
        let alternate = &mut self.saved.alternate.at;
        if cols != self.cols {
            alternate.col = alternate.col.min(cols - 1);
        }
        alternate.row = alternate.row.min(rows - 1);
        self.cols = cols;
        self.rows = rows;
        self.top = 0;
        self.bottom = rows - 1;
        self.at = places.at;
        self.saved.main.at = places.saved;
    }
}
