//! Decides which characters share a cell, and how wide that cell is.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The most text in one cell. The longest emoji has 35 bytes.
pub(crate) const MAX_CLUSTER: usize = 64;
const JOINER: char = '\u{200d}';
const EMOJI_STYLE: char = '\u{fe0f}';

/// A character that goes into a cell that is already drawn.
#[derive(Clone, Copy)]
pub(crate) struct Join {
    pub(crate) mark: char,
    /// The column just past that cell, on the cursor's row.
    pub(crate) end: usize,
    /// Set if the cell becomes wide or narrow, and so is printed anew.
    pub(crate) new_width: Option<usize>,
}

/// The cell that was printed last.
#[derive(Clone, Default)]
pub(super) struct LastCell {
    /// Its first character. There is none at the start of a line.
    base: Option<char>,
    /// Its whole text, if `has_marks`. Most cells have no marks, and so cost no copy.
    cluster: String,
    has_marks: bool,
    width: usize,
    /// Nothing but colours has come since, so the cursor is still beside it.
    is_open: bool,
}

/// How many columns a character takes alone.
pub(super) fn columns(c: char) -> usize {
    match c.width() {
        Some(0) => 0,
        Some(2) => 2,
        _ => 1,
    }
}

fn is_flag_half(c: char) -> bool {
    matches!(c, '\u{1f1e6}'..='\u{1f1ff}')
}

fn is_skin_tone(c: char) -> bool {
    matches!(c, '\u{1f3fb}'..='\u{1f3ff}')
}

impl LastCell {
    #[inline(always)]
    pub(super) fn start(&mut self, base: char, width: usize) {
        self.base = Some(base);
        self.width = width;
        self.has_marks = false;
        self.is_open = true;
    }

    #[inline(always)]
    pub(super) fn close(&mut self) {
        self.is_open = false;
    }

    #[inline(always)]
    pub(super) fn forget(&mut self) {
        self.base = None;
        self.is_open = false;
    }

    pub(super) fn is_open(&self) -> bool {
        self.is_open
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    pub(super) fn text(&self) -> Option<String> {
        let base = self.base?;
        let cluster = self.has_marks.then(|| self.cluster.clone());
        Some(cluster.unwrap_or_else(|| base.to_string()))
    }

    /// Whether `c`, which alone would take a cell, goes on with the emoji in this one.
    pub(super) fn is_continued_by(&self, c: char) -> bool {
        if !self.is_open {
            return false;
        }
        if is_flag_half(c) {
            return !self.has_marks && self.base.is_some_and(is_flag_half);
        }
        let after_joiner = self.has_marks && self.width == 2 && self.cluster.ends_with(JOINER);
        if !after_joiner && !is_skin_tone(c) {
            return false;
        }
        // A part such as the ♀ of 🏃‍♀️ counts as emoji only with the selector that is yet to come.
        let text = self.text().unwrap_or_default();
        let is_one = |text: String| text.width() <= 2;
        text.len() + c.len_utf8() <= MAX_CLUSTER
            && (is_one(format!("{text}{c}")) || is_one(format!("{text}{c}{EMOJI_STYLE}")))
    }

    /// Adds a character, and gives the cell's new width if that has changed.
    pub(super) fn add(&mut self, c: char) -> Option<usize> {
        if !self.has_marks {
            self.cluster.clear();
            self.cluster.extend(self.base);
            self.has_marks = true;
        }
        if self.cluster.len() + c.len_utf8() > MAX_CLUSTER {
            return None;
        }
        self.cluster.push(c);
        let old = self.width;
        self.width = self.cluster.width().clamp(1, 2);
        (self.width != old).then_some(self.width)
    }
}
