//! Tells what is new on a screen, apart from the cells that a test ignores.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::area::Area;
use super::search::{self, RowCols};
use super::{Screen, styled};
use crate::spec::Ignored;
use crate::term::Style;

/// A screen, and which of its cells do not count.
pub(crate) struct Watched {
    pub(crate) screen: Screen,
    /// How many rows have scrolled away above it.
    scrolled: usize,
    /// The ignored columns of each row. It has no rows if nothing is to be ignored.
    ignored: Vec<Vec<Range<usize>>>,
}

/// What is new on a screen.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    Scrolling,
    /// The columns that hold the changed cells of each row. They are empty for a row without any.
    Cells(Vec<Range<usize>>),
    Title,
    Cursor,
}

impl Watched {
    pub(crate) fn new(screen: Screen, scrolled: usize, choices: &[Ignored]) -> Self {
        let mut ignored = Vec::new();
        if !choices.is_empty() {
            ignored.resize(screen.rows.len(), Vec::new());
        }
        let mut add = |RowCols { row, cols }| {
            let is_second_half = |col| usize::from(screen.rows[row].cell(col).width() == 0);
            if !cols.is_empty() {
                let start = cols.start.saturating_sub(is_second_half(cols.start));
                ignored[row].push(start..cols.end + is_second_half(cols.end));
            }
        };
        for choice in choices {
            match choice {
                Ignored::Area { cols, rows } => {
                    Area::within(&screen, cols, rows).spans().for_each(&mut add)
                }
                Ignored::Matches(pattern) => search::spans(&screen, pattern).for_each(&mut add),
            }
        }
        Self {
            screen,
            scrolled,
            ignored,
        }
    }

    fn ignored_in(&self, row: usize) -> &[Range<usize>] {
        self.ignored.get(row).map_or(&[], Vec::as_slice)
    }

    /// What is new, if anything. A cell that either screen ignores does not count, so an ignored counter
    /// can grow by a digit.
    pub(crate) fn change_since(&self, earlier: &Self) -> Option<Change> {
        let now = &self.screen;
        let then = &earlier.screen;
        if self.scrolled != earlier.scrolled {
            return Some(Change::Scrolling);
        }
        if now.size() != then.size() {
            return Some(Change::Cells(vec![0..now.cols; now.rows.len()]));
        }
        let rows = 0..now.rows.len();
        let cells: Vec<_> = rows.map(|row| self.changed_cols(earlier, row)).collect();
        if cells.iter().any(|cols| !cols.is_empty()) {
            Some(Change::Cells(cells))
        } else if now.title() != then.title() {
            Some(Change::Title)
        } else {
            (self.cursor() != earlier.cursor()).then_some(Change::Cursor)
        }
    }

    fn changed_cols(&self, earlier: &Self, row: usize) -> Range<usize> {
        let now = &self.screen.rows[row];
        let then = &earlier.screen.rows[row];
        if now.is_shared_with(then) {
            return 0..0;
        }
        let mut counts = vec![true; self.screen.cols + 1];
        for cols in self.ignored_in(row).iter().chain(earlier.ignored_in(row)) {
            counts[cols.clone()].fill(false);
        }
        let cols = 0..now.cells.len().max(then.cells.len()).min(self.screen.cols);
        let mut changed = cols.filter(|&col| counts[col] && now.cell(col) != then.cell(col));
        match changed.next() {
            Some(first) => first..changed.next_back().unwrap_or(first) + 1,
            None => 0..0,
        }
    }

    /// The cursor's position and visibility, or `None` if they do not count. Once anything is ignored, a
    /// cursor that is hidden or beside ignored cells may move only because those are drawn.
    fn cursor(&self) -> Option<((u16, u16), bool)> {
        let screen = &self.screen;
        let at = self.screen.cursor;
        let is_beside = |cols: &Range<usize>| (cols.start..=cols.end).contains(&at.col);
        let counts = self.ignored.is_empty()
            || (screen.cursor_visible && !self.ignored_in(at.row).iter().any(is_beside));
        counts.then(|| (screen.cursor(), screen.cursor_visible))
    }

    /// Whether its text is that of an earlier screen with `added` inserted at one place. Blanks do not
    /// count, and nor do the rows that have scrolled away.
    pub(crate) fn adds_only(&self, earlier: &Self, added: &str) -> bool {
        let now = self.characters(0);
        let then = earlier.characters(self.scrolled.saturating_sub(earlier.scrolled));
        if now.len() != then.len() + added.len() {
            return false;
        }
        let from_start = now.iter().zip(&then);
        let from_end = now.iter().rev().zip(then.iter().rev());
        let same_start = from_start.take_while(|(a, b)| a == b).count();
        let same_end = from_end.take_while(|(a, b)| a == b).count();
        let place = now.get(then.len() - same_end..same_start + added.len());
        place.is_some_and(|place| memchr::memmem::find(place, added.as_bytes()).is_some())
    }

    fn characters(&self, first_row: usize) -> Vec<u8> {
        let rows = self.without_ignored().rows.into_iter().skip(first_row);
        let mut text: String = rows.map(|row| row.text(row.used())).collect();
        text.retain(|c| !c.is_whitespace());
        text.into_bytes()
    }

    fn without_ignored(&self) -> Screen {
        let mut masked = self.screen.clone();
        for (row, all) in masked.rows.iter_mut().zip(&self.ignored) {
            for cols in all {
                row.edit().erase(cols.clone(), &Style::PLAIN);
            }
        }
        masked
    }

    /// A number that is the same for screens which look the same, however far they have scrolled.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let text = styled::render(&self.without_ignored());
        (text, self.screen.title(), self.cursor()).hash(&mut hasher);
        hasher.finish()
    }
}

impl Change {
    /// Adds a later change. Cells add up, and any other kind takes the place of what came before.
    pub(crate) fn add(&mut self, later: Self) {
        match (self, later) {
            (Self::Cells(rows), Self::Cells(more)) if rows.len() == more.len() => {
                for (cols, more) in rows.iter_mut().zip(more) {
                    *cols = cover(cols, &more);
                }
            }
            (Self::Cells(_), Self::Cursor | Self::Title) => {}
            (change, later) => *change = later,
        }
    }

    /// The changed cells as `(cols, rows)`, with one area for each run of rows.
    pub(crate) fn areas(rows: &[Range<usize>]) -> Vec<(Range<usize>, Range<usize>)> {
        let mut areas: Vec<(Range<usize>, Range<usize>)> = Vec::new();
        for (row, cols) in rows.iter().enumerate().filter(|(_, cols)| !cols.is_empty()) {
            match areas.last_mut().filter(|(_, rows)| rows.end == row) {
                Some((all, rows)) => {
                    *all = cover(all, cols);
                    rows.end += 1;
                }
                None => areas.push((cols.clone(), row..row + 1)),
            }
        }
        areas
    }
}

fn cover(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    if a.is_empty() {
        b.clone()
    } else if b.is_empty() {
        a.clone()
    } else {
        a.start.min(b.start)..a.end.max(b.end)
    }
}
