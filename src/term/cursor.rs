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
    pending_back: usize,
    origin: bool,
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
    /// DECAWM is off. A wrap can still be pending, and happens if the mode is on by the next character.
    pub(crate) no_wrap: bool,
    /// Mode 45: a move to the left goes on at the end of the row above.
    pub(crate) reverse_wrap: bool,
    /// How far the cursor stands before the last column while a wrap is pending. Only a backward tab
    /// moves it and leaves the wrap pending.
    pending_back: usize,
    tabs: Vec<usize>,
    saved: PerScreen<SavedCursor>,
    /// The column just past the cell that was printed last, until a move or an erase.
    printed_to: Option<usize>,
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
            reverse_wrap: false,
            pending_back: 0,
            tabs: (8..cols).step_by(8).collect(),
            saved: PerScreen::default(),
            printed_to: None,
        }
    }

    /// The cell that the cursor stands on, also while a wrap is pending.
    pub(crate) fn shown_at(&self) -> Place {
        self.at.with_col(self.col())
    }

    #[inline(always)]
    pub(super) fn col(&self) -> usize {
        if self.at.col < self.cols {
            self.at.col
        } else {
            self.cols - 1 - self.pending_back
        }
    }

    /// The row as CUP counts it.
    pub(super) fn row(&self) -> usize {
        let top = if self.origin { self.top } else { 0 };
        self.at.row.saturating_sub(top)
    }

    /// Moves past `count` printed cells of `width` columns each.
    pub(crate) fn print(&mut self, count: usize, width: usize) {
        if self.no_wrap {
            self.at.col = self.col();
        }
        self.pending_back = 0;
        let mut end = self.at.col + count * width;
        if end > self.cols {
            let fitting = (self.cols - self.at.col) / width;
            if self.no_wrap && width == 2 {
                if fitting > 0 {
                    self.printed_to = Some(self.at.col + 2 * fitting);
                }
                self.at.col = self.cols - 1;
                return;
            }
            end = if self.no_wrap {
                self.cols
            } else {
                // A wide cell does not fit on a screen of one column, and only moves to the next row.
                let per_row = (self.cols / width).max(1);
                let wrapped = count - fitting;
                self.wrap(wrapped.div_ceil(per_row));
                let on_last_row = ((wrapped - 1) % per_row + 1) * width;
                if width > self.cols { 0 } else { on_last_row }
            };
        }
        self.at.col = end;
        self.printed_to = Some(end);
    }

    pub(crate) fn printed_to(&self) -> Option<usize> {
        self.printed_to
    }

    /// Is called before an erase. In xterm that ends a pending wrap, and takes the last letter of the
    /// full row. Here the letter and the wrap stay, as `grep --color` needs.
    pub(super) fn before_erase(&mut self) {
        self.printed_to = None;
        if self.no_wrap || self.pending_back > 0 {
            self.at.col = self.col();
        }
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
        if self.no_wrap {
            self.at.col = self.at.col.min(self.cols.saturating_sub(new_width));
        }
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

    /// IND.
    pub(crate) fn index(&mut self) {
        if self.at.row == self.bottom {
            self.scrolled += 1;
        }
        self.down(1);
    }

    pub(super) fn down(&mut self, count: usize) {
        let limit = if self.at.row > self.bottom {
            self.rows - 1
        } else {
            self.bottom
        };
        self.at.row = limit.min(self.at.row + count);
        self.go_to_col(self.col());
    }

    pub(super) fn up(&mut self, count: usize) {
        let limit = if self.at.row < self.top { 0 } else { self.top };
        self.at.row = limit.max(self.at.row.saturating_sub(count));
        self.go_to_col(self.col());
    }

    pub(super) fn back(&mut self, count: usize) {
        let col = self.col();
        if self.no_wrap || !self.reverse_wrap {
            return self.go_to_col(col.saturating_sub(count));
        }
        // The first step only ends a pending wrap. The screen is a ring, and so is the scrolling region
        // for a move from its first cell.
        let count = count - usize::from(self.at.col == self.cols);
        let cells = self.cols * self.rows;
        let cell = if count > 0 && col == 0 && self.is_at_top() {
            (self.bottom + 1) * self.cols - 1
        } else {
            (self.at.row * self.cols + col + cells - count % cells) % cells
        };
        self.at.row = cell / self.cols;
        self.go_to_col(cell % self.cols);
    }

    /// Every move but a tab ends here, and so ends a pending wrap.
    #[inline(always)]
    pub(super) fn go_to_col(&mut self, col: usize) {
        self.at.col = if col < self.cols { col } else { self.cols - 1 };
        self.printed_to = None;
    }

    pub(super) fn go_to_row(&mut self, row: usize) {
        if self.origin {
            self.at.row = self.bottom.min(self.top + row);
        } else {
            self.at.row = if row < self.rows { row } else { self.rows - 1 };
        }
        self.go_to_col(self.col());
    }

    pub(super) fn home(&mut self) {
        self.at.col = 0;
        self.go_to_row(0);
    }

    pub(super) fn tab(&mut self, count: usize) {
        let next = self.tabs.partition_point(|&tab| tab <= self.col());
        self.tab_to(*self.tabs.get(next + count - 1).unwrap_or(&(self.cols - 1)));
    }

    pub(super) fn tab_back(&mut self, count: usize) {
        let before = self.tabs.partition_point(|&tab| tab < self.col());
        self.tab_to(before.checked_sub(count).map_or(0, |it| self.tabs[it]));
    }

    fn tab_to(&mut self, col: usize) {
        if self.at.col < self.cols {
            self.at.col = col;
        } else {
            self.pending_back = self.cols - 1 - col;
        }
    }

    pub(super) fn set_tab(&mut self, on: bool) {
        let col = self.col();
        match self.tabs.binary_search(&col) {
            Ok(index) if !on => drop(self.tabs.remove(index)),
            Err(index) if on && col > 0 => self.tabs.insert(index, col),
            _ => {}
        }
    }

    pub(super) fn clear_tabs(&mut self) {
        self.tabs.clear();
    }

    /// The rows that scroll.
    pub(crate) fn region(&self) -> Range<usize> {
        self.top..self.bottom + 1
    }

    pub(super) fn is_in_region(&self) -> bool {
        self.region().contains(&self.at.row)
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
            self.home();
        }
    }

    /// Locks the rows above the cursor in place, or unlocks them: `meml` and `memu` in terminfo.
    pub(super) fn lock_rows_above(&mut self, on: bool) {
        let top = if on { self.at.row } else { 0 };
        if top < self.bottom {
            self.top = top;
        }
    }

    /// Makes the whole screen scroll, and counts rows from its top.
    pub(super) fn clear_margins(&mut self) {
        self.top = 0;
        self.bottom = self.rows - 1;
        self.origin = false;
    }

    pub(super) fn save(&mut self, alternate: bool, pen: Pen) {
        *self.saved.of(alternate) = SavedCursor {
            at: self.at,
            pending_back: self.pending_back,
            origin: self.origin,
            pen,
        };
    }

    /// DECRC. Gives the pen that was saved with the cursor.
    pub(super) fn restore(&mut self, alternate: bool) -> Pen {
        let saved = *self.saved.of(alternate);
        self.origin = saved.origin;
        let last_row = if self.origin {
            self.bottom
        } else {
            self.rows - 1
        };
        self.at = Place::new(saved.at.row.min(last_row), saved.at.col.min(self.cols));
        self.printed_to = None;
        self.pending_back = saved.pending_back.min(self.cols - 1);
        saved.pen
    }

    pub(super) fn soft_reset(&mut self, alternate: bool) {
        self.clear_margins();
        self.no_wrap = false;
        self.reverse_wrap = false;
        *self.saved.of(alternate) = SavedCursor::default();
    }

    pub(super) fn reset(&mut self) {
        let alternate = self.saved.alternate;
        *self = Self {
            scrolled: self.scrolled,
            ..Self::new(self.cols, self.rows)
        };
        self.saved.alternate = alternate;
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
        self.pending_back = 0;
        self.printed_to = None;
        self.saved.main.at = places.saved;
    }
}
