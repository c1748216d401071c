//! A screen as coloured text, row by row, for the trace page.

use super::Screen;
use super::cell::Cell;
use super::row::{Row, without_blanks};

/// What a row shows, given an earlier screen.
pub(crate) enum RowChange {
    Blank,
    /// The same as the earlier screen's row with this index.
    Kept(usize),
    New(Vec<Span>),
}

/// Neighbouring cells of one style and width, each with one character, or else a single cell.
pub(crate) struct Span {
    /// Secrets are masked in it, and hidden text is left out.
    pub(crate) text: String,
    pub(crate) is_one_cell: bool,
    /// How many columns each of its cells takes.
    pub(crate) width: usize,
    /// The first cell, whose style they all have.
    pub(crate) first: Cell,
}

impl Cell {
    pub(crate) fn has_style_of(&self, other: &Self) -> bool {
        self.style() == other.style()
    }
}

impl Screen {
    /// What each row shows. Only the rows that are new are read, so a small change costs little.
    pub(crate) fn changes_since(&self, earlier: Option<&Screen>) -> Vec<RowChange> {
        let earlier = earlier.map_or(&[][..], |it| &it.rows);
        let mut scrolled = 0;
        let change = |(index, row): (usize, &Row)| {
            if row.cells.is_empty() {
                return RowChange::Blank;
            }
            let likely = index + scrolled;
            if earlier.get(likely).is_some_and(|it| it.looks_like(row)) {
                return RowChange::Kept(likely);
            }
            let mut below = earlier.iter().skip(index);
            match below.position(|it| it.is_shared_with(row)) {
                Some(distance) => {
                    scrolled = distance;
                    RowChange::Kept(index + distance)
                }
                None => RowChange::New(Vec::new()),
            }
        };
        let mut changes: Vec<_> = self.rows.iter().enumerate().map(change).collect();
        let is_new = |change: &RowChange| matches!(change, RowChange::New(_));
        let mut start = 0;
        for run in changes.chunk_by_mut(|a, b| is_new(a) == is_new(b)) {
            if is_new(&run[0]) {
                // A secret may go on in the rows on either side.
                let around = start.max(1) - 1..self.rows.len().min(start + run.len() + 1);
                let shown = Self {
                    rows: self.rows[around.clone()].to_vec(),
                    ..self.clone()
                };
                let rows = shown.redacted().rows.split_off(start - around.start);
                for (change, row) in run.iter_mut().zip(rows) {
                    *change = RowChange::New(spans(&row));
                }
            }
            start += run.len();
        }
        changes
    }
}

/// Unoptimised, slice patterns and bytes take a fraction of the time of iterators and characters.
fn spans(row: &Row) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut cells = without_blanks(&row.cells);
    while let [first, rest @ ..] = cells {
        let mut text = first.utf8().to_vec();
        let style = first.style();
        let width = first.width();
        let is_one_cell = is_cluster(&text);
        cells = rest;
        while let [next, rest @ ..] = cells {
            match next.utf8() {
                // The second half of a wide character.
                [] => {}
                _ if is_one_cell || next.width() != width || next.style() != style => break,
                [byte] => text.push(*byte),
                bytes if is_cluster(bytes) => break,
                bytes => text.extend_from_slice(bytes),
            }
            cells = rest;
        }
        let text = String::from_utf8(text).expect("cells hold whole characters");
        spans.push(Span {
            text: if first.is_hidden() {
                " ".repeat(text.chars().count())
            } else {
                text
            },
            is_one_cell,
            width,
            first: first.clone(),
        });
    }
    spans
}

/// In UTF-8 a character's first byte has as many leading ones as it has bytes, unless it has one.
fn is_cluster(utf8: &[u8]) -> bool {
    utf8.len() > 1 && utf8.len() > utf8[0].leading_ones() as usize
}
