//! Wraps lines to another width.

use std::ops::Range;

use super::cell::Cell;
use super::row::{Row, without_blanks};
use crate::term::{Place, Reflowed};

/// The rows of each line.
fn lines(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.split_inclusive(|row| !row.wraps)
}

/// How many cells each of a line's rows gives to it.
fn lengths(rows: &[Row]) -> impl Iterator<Item = usize> {
    let length = |(index, row): (usize, &Row)| row.wrapped_length(rows.get(index + 1));
    rows.iter().enumerate().map(length)
}

fn fits(line: &[Row], cols: usize) -> bool {
    line.iter()
        .all(|row| row.cells.len() == cols || (row.cells.len() < cols && !row.wraps))
}

/// A place by its line and its column in that line, which no resize changes.
#[derive(Clone, Copy)]
pub(crate) struct InLine {
    pub(crate) line: usize,
    pub(crate) col: usize,
}

impl InLine {
    /// Past the end of `rows`, each row is a blank line.
    pub(super) fn of(place: Place, rows: &[Row]) -> Self {
        let above = &rows[..place.row.min(rows.len())];
        let earlier = above.iter().rev().take_while(|row| row.wraps).count();
        let line = &rows[above.len() - earlier..];
        Self {
            line: above.iter().filter(|row| !row.wraps).count() + place.row - above.len(),
            col: lengths(line).take(earlier).sum::<usize>() + place.col,
        }
    }

    pub(super) fn among(mut self, rows: &[Row]) -> Place {
        for (index, (row, length)) in rows.iter().zip(lengths(rows)).enumerate() {
            match self.line {
                0 if row.wraps && self.col >= length => self.col -= length,
                0 => return Place::new(index, self.col),
                _ => self.line -= usize::from(!row.wraps),
            }
        }
        Place::new(rows.len() + self.line, self.col)
    }
}

/// One line's cells, and where its rows start at a width of `cols`.
struct WrappedLine {
    cells: Vec<Cell>,
    starts: Vec<u32>,
    cols: usize,
}

impl WrappedLine {
    /// `cursor` is its column in this line, if it is on it.
    fn new(rows: &[Row], cols: usize, cursor: Option<usize>) -> Self {
        let mut cells = Vec::<Cell>::with_capacity(rows.iter().map(|row| row.cells.len()).sum());
        for (row, length) in rows.iter().zip(lengths(rows)) {
            let start = cells.len();
            cells.extend_from_slice(&row.cells[..length]);
            // The gap at the end of the row above is gone, so the cell's first width no longer matters.
            if let Some(first) = cells.get_mut(start) {
                *first = first.with_printed_wide(first.width() == 2);
            }
        }
        cells.truncate(without_blanks(&cells).len());
        if cursor == Some(cells.len() + 1) {
            // The space after a prompt is part of its line.
            cells.push(Cell::BLANK);
        }
        if cols == 1 {
            // No row can hold a wide character.
            let wide = cells.iter_mut().filter(|cell| cell.width() != 1);
            wide.for_each(|cell| *cell = Cell::BLANK);
        }
        let mut starts = vec![0];
        let mut end = cols;
        while end < cells.len() {
            end -= usize::from(cells[end].width() == 0);
            starts.push(end as u32);
            end += cols;
        }
        Self {
            cells,
            starts,
            cols,
        }
    }

    /// Joins some of its rows into one, which is at least `cols` long if the line goes on.
    fn row(&self, rows: Range<usize>) -> Row {
        let start = self.starts[rows.start] as usize;
        let Some(&end) = self.starts.get(rows.end) else {
            return Row::new(&self.cells[start..], false);
        };
        let mut row = Row::new(&self.cells[start..end as usize], true);
        if self.cells[end as usize].width() == 2 {
            row.edit().keep_last_space();
            row.edit().pad(self.cols);
        }
        row
    }

    /// A column past the text stays on the last row.
    fn place(&self, col: usize) -> Place {
        let row = self.starts.partition_point(|&start| start as usize <= col) - 1;
        let last = self.cols - usize::from(col != self.cells.len());
        Place::new(row, last.min(col - self.starts[row] as usize))
    }
}

/// Wraps the rows to `cols` columns. It stops wrapping once it has more than `most` rows.
pub(super) fn rewrap(rows: &[Row], cols: usize, most: usize) -> Vec<Row> {
    let mut wrapped = Vec::with_capacity(rows.len());
    for rows in lines(rows) {
        if fits(rows, cols) {
            wrapped.extend_from_slice(rows);
        } else if wrapped.len() <= most {
            let line = WrappedLine::new(rows, cols, None);
            let count = line.starts.len().min(most + 1);
            wrapped.extend((0..count).map(|row| line.row(row..row + 1)));
        }
    }
    wrapped
}

/// The main screen's rows after a resize.
pub(super) struct Resized {
    /// What was pushed off the top. These rows may have any width.
    pub(super) scrollback: Vec<Row>,
    pub(super) shown: Vec<Row>,
    pub(super) places: Reflowed,
}

/// The rows down to the last that shows anything or has either cursor.
fn used_rows(rows: &[Row], places: Reflowed) -> Vec<Row> {
    let is_used = |row: &Row| row.wraps || !without_blanks(&row.cells).is_empty();
    let last = rows.iter().rposition(is_used);
    let last = last.map_or(0, |last| last + usize::from(rows[last].wraps));
    let mut rows = rows.to_vec();
    rows.resize(
        last.max(places.at.row).max(places.saved.row) + 1,
        Row::default(),
    );
    rows
}

/// Lays out the main screen's rows at another height. Their width stays.
pub(super) fn change_height(rows: &[Row], height: usize, places: Reflowed) -> Resized {
    let mut scrollback = used_rows(rows, places);
    let top = (places.at.row + 1).saturating_sub(height);
    let mut shown = scrollback.split_off(top);
    shown.truncate(height);
    Resized {
        scrollback,
        shown,
        places: scrolled(places, top..top + height),
    }
}

/// Lays out the main screen's rows at another width. Only those that stay in view are cut to it.
pub(super) fn reflow(rows: &[Row], cols: usize, height: usize, places: Reflowed) -> Resized {
    let rows = used_rows(rows, places);
    let at = InLine::of(places.at, &rows);
    let saved = InLine::of(places.saved, &rows);
    let wrap = |(index, rows)| WrappedLine::new(rows, cols, (index == at.line).then_some(at.col));
    let lines: Vec<_> = lines(&rows).enumerate().map(wrap).collect();
    let rows_in = |lines: &[WrappedLine]| lines.iter().map(|it| it.starts.len()).sum::<usize>();
    let place = |it: InLine| {
        let Place { row, col } = lines[it.line].place(it.col);
        Place::new(rows_in(&lines[..it.line]) + row, col)
    };
    let places = Reflowed {
        at: place(at),
        saved: place(saved),
    };
    // Longer lines push rows off the top. A lower screen first loses the rows below the cursor.
    let pushed = rows_in(&lines).saturating_sub(rows.len().max(height));
    let top = pushed.clamp((places.at.row + 1).saturating_sub(height), places.at.row);
    let mut scrollback = Vec::new();
    let mut shown = Vec::new();
    let mut above = top;
    for line in &lines {
        let gone = above.min(line.starts.len());
        above -= gone;
        scrollback.extend((gone > 0).then(|| line.row(0..gone)));
        let staying = (gone..line.starts.len()).take(height - shown.len());
        shown.extend(staying.map(|row| line.row(row..row + 1)));
    }
    Resized {
        scrollback,
        shown,
        places: scrolled(places, top..top + height),
    }
}

/// The places once only these rows are in view. A saved one outside them goes home.
fn scrolled(places: Reflowed, view: Range<usize>) -> Reflowed {
    let moved = |Place { row, col }| {
        if view.contains(&row) {
            Place::new(row - view.start, col)
        } else {
            Place::default()
        }
    };
    Reflowed {
        at: moved(places.at),
        saved: moved(places.saved),
    }
}
