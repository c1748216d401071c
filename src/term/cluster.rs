//! Decides which characters share a cell, and how wide that cell is.

use super::width::Columns;

/// The most text in one cell. The longest emoji has 35 bytes.
pub(crate) const MAX_CLUSTER: usize = 64;
const JOINER: char = '\u{200d}';
const TEXT_STYLE: char = '\u{fe0e}';
const EMOJI_STYLE: char = '\u{fe0f}';

/// A character that goes into a cell that is already drawn.
#[derive(Clone, Copy)]
pub(crate) struct Join {
    pub(crate) mark: char,
    /// The column just past that cell, or past its first half, on the cursor's row.
    pub(crate) end: usize,
    /// Set if the cell becomes wide or narrow, and so is printed anew.
    pub(crate) new_width: Option<usize>,
}

/// The cell that was printed last.
#[derive(Clone, Default)]
pub(crate) struct LastCell {
    /// Its first character.
    base: char,
    /// Its whole text, if `has_marks`. Most cells have no marks, and so cost no copy.
    cluster: String,
    has_marks: bool,
    width: usize,
    /// Nothing but colours has come since, so an emoji in it can go on.
    is_open: bool,
    /// Nothing at all has come since, so it can be repeated.
    is_fresh: bool,
}

/// Whether a character that is not the first of its cell belongs to an emoji, and so is no plain mark.
fn is_emoji_part(c: char) -> bool {
    matches!(c, TEXT_STYLE | EMOJI_STYLE) || c.columns() > 0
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
        self.base = base;
        self.width = width;
        self.has_marks = false;
        self.is_open = true;
        self.is_fresh = true;
    }

    /// Something has come that changes no cell and moves no cursor.
    #[inline(always)]
    pub(super) fn interrupt(&mut self) {
        self.is_fresh = false;
    }

    #[inline(always)]
    pub(super) fn close(&mut self) {
        self.is_open = false;
        self.is_fresh = false;
    }

    pub(crate) fn is_fresh(&self) -> bool {
        self.is_fresh
    }

    pub(crate) fn is_open(&self) -> bool {
        self.is_open
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    fn text(&self) -> String {
        if self.has_marks {
            self.cluster.clone()
        } else {
            self.base.to_string()
        }
    }

    /// What REP prints: a whole emoji, or else the character without its marks.
    pub(super) fn repeated(&self) -> Option<String> {
        let text = self.text();
        let is_emoji = text.chars().skip(1).any(is_emoji_part);
        self.is_fresh.then(|| {
            if is_emoji {
                text
            } else {
                self.base.to_string()
            }
        })
    }

    /// Whether `c`, which alone would take a cell, goes on with the emoji in this one.
    pub(super) fn is_continued_by(&self, c: char) -> bool {
        if !self.is_open {
            return false;
        }
        if is_flag_half(c) {
            return !self.has_marks && is_flag_half(self.base);
        }
        let after_joiner = self.has_marks && self.width == 2 && self.cluster.ends_with(JOINER);
        if !after_joiner && !is_skin_tone(c) {
            return false;
        }
        // A part such as the ♀ of 🏃‍♀️ counts as emoji only with the selector that is yet to come.
        let text = self.text();
        let is_one = |text: String| text.columns() <= 2;
        text.len() + c.len_utf8() <= MAX_CLUSTER
            && (is_one(format!("{text}{c}")) || is_one(format!("{text}{c}{EMOJI_STYLE}")))
    }

    /// Adds a character, and gives the cell's new width if that has changed.
    pub(super) fn add(&mut self, c: char) -> Option<usize> {
        if !self.has_marks {
            self.cluster.clear();
            self.cluster.push(self.base);
            self.has_marks = true;
        }
        if self.cluster.len() + c.len_utf8() > MAX_CLUSTER {
            return None;
        }
        self.cluster.push(c);
        if !is_emoji_part(c) {
            return None;
        }
        let old = self.width;
        self.width = self.cluster.columns().clamp(1, 2);
        (self.width != old).then_some(self.width)
    }
}
