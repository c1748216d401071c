//! Stand-ins for what one of avt's cells cannot hold: several characters, or hidden text.
//!
//! avt keeps one `char` in a cell, so an unassigned code point of the right width takes the place of
//! each such glyph, and a table tells what it means.

use std::collections::HashMap;
use std::sync::Arc;

use crate::term::FIRST_STAND_IN;

const WIDE: u32 = FIRST_STAND_IN as u32;
const NARROW: u32 = 0x4_0000;
const MAX_GLYPHS: usize = 30_000;
/// A real space in a row's last column, where the next row starts with a wide character. A plain
/// blank there is taken for the gap that such a character leaves when it does not fit.
pub(super) const KEPT_SPACE: char = '\u{48000}';

#[derive(Clone, PartialEq, Eq, Hash)]
struct Glyph {
    text: Arc<str>,
    hidden: bool,
}

/// What each stand-in means. It only grows, and a copy is cheap.
#[derive(Clone, Default)]
pub(super) struct Glyphs(Arc<Vec<Glyph>>);

pub(super) fn is_stand_in(c: char) -> bool {
    c as u32 >= WIDE && c as u32 <= KEPT_SPACE as u32
}

impl Glyphs {
    fn get(&self, c: char) -> Option<&Glyph> {
        let first = if c as u32 >= NARROW { NARROW } else { WIDE };
        self.0.get((c as u32).checked_sub(first)? as usize)
    }

    /// Appends the text that a cell's `char` means.
    pub(super) fn push_text(&self, c: char, text: &mut String) {
        if !is_stand_in(c) {
            text.push(c);
        } else if let Some(glyph) = self.get(c) {
            text.push_str(&glyph.text);
        } else {
            text.push(' ');
        }
    }

    pub(super) fn is_hidden(&self, c: char) -> bool {
        is_stand_in(c) && self.get(c).is_some_and(|glyph| glyph.hidden)
    }

    pub(super) fn is_same_table(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Hands out stand-ins, the same one for the same glyph.
#[derive(Default)]
pub(super) struct StandIns {
    pub(super) glyphs: Glyphs,
    indexes: HashMap<Glyph, u32>,
}

impl StandIns {
    /// The `char` that avt is given for a cell of `width` columns.
    pub(super) fn char_for(&mut self, text: &str, width: usize, hidden: bool) -> char {
        let mut chars = text.chars();
        match (chars.next(), chars.next()) {
            (Some(c), None) if !hidden && !is_stand_in(c) => c,
            _ => self.stand_in(text, width, hidden),
        }
    }

    /// Once the table is full, a new glyph shows as U+FFFD, or as the fullwidth question mark.
    pub(super) fn stand_in(&mut self, text: &str, width: usize, hidden: bool) -> char {
        let glyph = Glyph {
            text: text.into(),
            hidden,
        };
        let index = match self.indexes.get(&glyph) {
            Some(&index) => index,
            None if self.indexes.len() == MAX_GLYPHS => {
                return if width == 2 { '？' } else { '\u{fffd}' };
            }
            None => {
                let index = self.indexes.len() as u32;
                Arc::make_mut(&mut self.glyphs.0).push(glyph.clone());
                self.indexes.insert(glyph, index);
                index
            }
        };
        char::from_u32(index + if width == 2 { WIDE } else { NARROW }).unwrap_or('\u{fffd}')
    }
}
