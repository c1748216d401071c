//! Follows the cursor without keeping any cells, so that a query is answered without drawing.

/// A position. An earlier one, in reading order, is the lesser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) row: usize,
    /// One past the last column while a wrap is pending.
    pub(crate) col: usize,
}

#[derive(Clone, Copy, Default)]
struct Saved {
    at: Place,
    origin: bool,
    no_wrap: bool,
}

pub(crate) struct Cursor {
    pub(crate) at: Place,
    pub(crate) cols: usize,
    pub(crate) rows: usize,
    /// How many rows line feeds and wrapping have scrolled away.
    pub(crate) scrolled: usize,
    /// The first and last rows that scroll.
    top: usize,
    bottom: usize,
    /// Rows are counted from `top`.
    pub(super) origin: bool,
    pub(super) no_wrap: bool,
    tabs: Vec<usize>,
    /// The main screen's and the alternate screen's.
    saved: [Saved; 2],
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
            saved: Default::default(),
        }
    }

    /// As a position report gives it: `(row, col)`, from 1.
    pub(super) fn reported(&self) -> (usize, usize) {
        let row = self
            .at
            .row
            .saturating_sub(if self.origin { self.top } else { 0 });
        (row + 1, self.at.col.min(self.cols - 1) + 1)
    }

    /// Passes over `count` characters of one column each.
    pub(crate) fn print_narrow(&mut self, count: usize) {
        let end = self.at.col + count;
        if end < self.cols {
            self.at.col = end;
        } else if self.no_wrap {
            self.at.col = self.cols - 1;
        } else {
            let wraps = (end - 1) / self.cols;
            self.wrap(wraps);
            self.at.col = end - wraps * self.cols;
        }
    }

    pub(crate) fn print_wide(&mut self) {
        if self.at.col + 2 > self.cols && !self.no_wrap {
            self.wrap(1);
            self.at.col = if self.cols < 2 { 0 } else { 2 };
        } else {
            self.print_narrow(2);
        }
    }

    fn wrap(&mut self, count: usize) {
        let unscrolled = self.at.row + count;
        self.down(count);
        self.scrolled += unscrolled - self.at.row;
    }

    pub(crate) fn line_feed(&mut self) {
        if self.at.row == self.bottom {
            self.scrolled += 1;
        } else if self.at.row + 1 < self.rows {
            self.down(1);
        }
    }

    /// Tells whether the screen scrolled instead.
    pub(crate) fn reverse_feed(&mut self) -> bool {
        let scrolls = self.at.row == self.top;
        if !scrolls && self.at.row > 0 {
            self.go_to_row(self.at.row - 1);
        }
        scrolls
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

    pub(crate) fn back(&mut self, count: usize) {
        self.at.col = self.at.col.min(self.cols - 1).saturating_sub(count);
    }

    pub(super) fn go_to_col(&mut self, col: usize) {
        self.at.col = if col < self.cols { col } else { self.cols - 1 };
    }

    pub(super) fn go_to_row(&mut self, row: usize) {
        self.at.row = if self.origin {
            self.bottom.min(self.top + row)
        } else {
            row.min(self.rows - 1)
        };
        self.go_to_col(self.at.col);
    }

    pub(super) fn home(&mut self) {
        self.at.col = 0;
        self.go_to_row(0);
    }

    pub(crate) fn tab(&mut self, count: usize) {
        let next = self.tabs.partition_point(|&tab| tab <= self.at.col);
        self.go_to_col(
            self.tabs
                .get(next + count - 1)
                .map_or(self.cols, |&tab| tab),
        );
    }

    pub(super) fn tab_back(&mut self, count: usize) {
        let before = self.tabs.partition_point(|&tab| tab < self.at.col);
        self.at.col = before
            .checked_sub(count)
            .map_or(0, |index| self.tabs[index]);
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

    pub(super) fn set_margins(&mut self, top: usize, bottom: usize) {
        if top < bottom && bottom < self.rows {
            (self.top, self.bottom) = (top, bottom);
        }
        self.home();
    }

    pub(super) fn save(&mut self, alternate: bool) {
        self.saved[usize::from(alternate)] = Saved {
            at: self.at,
            origin: self.origin,
            no_wrap: self.no_wrap,
        };
    }

    pub(super) fn restore(&mut self, alternate: bool) {
        let Saved {
            at,
            origin,
            no_wrap,
        } = self.saved[usize::from(alternate)];
        self.at = Place {
            row: at.row.min(self.rows - 1),
            col: at.col.min(self.cols),
        };
        (self.origin, self.no_wrap) = (origin, no_wrap);
    }

    pub(super) fn soft_reset(&mut self, alternate: bool) {
        (self.top, self.bottom) = (0, self.rows - 1);
        (self.origin, self.no_wrap) = (false, false);
        self.saved[usize::from(alternate)] = Saved::default();
    }

    /// `at` comes from the grid, because only the cells tell how lines are wrapped anew.
    pub(crate) fn resize(&mut self, cols: usize, rows: usize, at: Place) {
        self.tabs.retain(|&tab| tab < cols);
        self.tabs
            .extend((self.cols + 8 - self.cols % 8..cols).step_by(8));
        if (cols, rows) != (self.cols, self.rows) {
            (self.cols, self.rows, self.top, self.bottom) = (cols, rows, 0, rows - 1);
        }
        self.at = at;
    }
}
