//! One row of a screen, shared by all the screens in which it is unchanged.

use std::sync::Arc;

use super::glyphs::Glyphs;

#[derive(Clone, Default)]
pub(super) struct Row {
    /// It may be shorter than the screen is wide. The rest is blank.
    pub(super) cells: Arc<[avt::Cell]>,
    /// The terminal wrapped it, so the next row goes on with the same line.
    pub(super) wraps: bool,
}

/// The cells up to the last one that has any text or style.
pub(super) fn without_blanks(mut cells: &[avt::Cell]) -> &[avt::Cell] {
    let blank = avt::Cell::default();
    while let [rest @ .., last] = cells {
        if *last != blank {
            break;
        }
        cells = rest;
    }
    cells
}

impl Row {
    pub(super) fn new(cells: &[avt::Cell], wraps: bool) -> Self {
        Self {
            cells: cells.into(),
            wraps,
        }
    }

    pub(super) fn cell(&self, col: usize) -> avt::Cell {
        self.cells.get(col).copied().unwrap_or_default()
    }

    /// How many columns there are before the trailing spaces.
    pub(super) fn used(&self) -> usize {
        let mut cells = &self.cells[..];
        while let [rest @ .., last] = cells {
            if last.char() != ' ' {
                break;
            }
            cells = rest;
        }
        cells.len() + usize::from(cells.last().is_some_and(|last| last.width() == 2))
    }

    /// How many of a wrapped row's `cols` belong to its line. A wide character that did not fit has
    /// left the last one blank.
    pub(super) fn wrapped_length(&self, cols: usize, next: Option<&Row>) -> usize {
        let pushed = next.is_some_and(|next| next.cell(0).width() == 2);
        self.used().max(cols.saturating_sub(usize::from(pushed)))
    }

    /// Appends the text of the first `cols` columns.
    pub(super) fn push_text(&self, cols: usize, glyphs: &Glyphs, text: &mut String) {
        let stored = cols.min(self.cells.len());
        let mut cells = &self.cells[..stored];
        while let [cell, rest @ ..] = cells {
            if cell.width() > 0 {
                glyphs.push_text(cell.char(), text);
            }
            cells = rest;
        }
        if stored < cols {
            text.push_str(&" ".repeat(cols - stored));
        }
    }
}
