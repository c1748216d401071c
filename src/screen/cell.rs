//! One cell of the screen.

use std::fmt;
use std::sync::Arc;

/// The colour of a [`Cell`]'s text or background.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Color {
    /// The terminal's own: the child chose none.
    Default,
    /// One of the 256 in the palette. From 0 they are black, red, green, yellow, blue, magenta,
    /// cyan and white, and from 8 their bright forms.
    Indexed(u8),
    /// Red, green and blue.
    Rgb(u8, u8, u8),
}

/// What one position of a [`Screen`](crate::Screen) shows.
#[derive(Clone, PartialEq, Eq)]
pub struct Cell {
    pub(super) text: String,
    pub(super) width: u8,
    pub(super) pen: avt::Pen,
}

fn color(color: Option<avt::Color>) -> Color {
    match color {
        None => Color::Default,
        Some(avt::Color::Indexed(index)) => Color::Indexed(index),
        Some(avt::Color::RGB(rgb)) => Color::Rgb(rgb.r, rgb.g, rgb.b),
    }
}

impl Cell {
    /// The character with its combining marks: a space in a blank cell, and nothing in the second
    /// half of a wide character.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text's colour, before [`is_inverse`](Self::is_inverse) applies.
    pub fn foreground(&self) -> Color {
        color(self.pen.foreground())
    }

    /// The background's colour, before [`is_inverse`](Self::is_inverse) applies.
    pub fn background(&self) -> Color {
        color(self.pen.background())
    }

    /// Whether the text is bold.
    pub fn is_bold(&self) -> bool {
        self.pen.is_bold()
    }

    /// Whether the text is dim, also called faint.
    pub fn is_dim(&self) -> bool {
        self.pen.is_faint()
    }

    /// Whether the text is italic.
    pub fn is_italic(&self) -> bool {
        self.pen.is_italic()
    }

    /// Whether the text is underlined.
    pub fn is_underlined(&self) -> bool {
        self.pen.is_underline()
    }

    /// Whether the text blinks.
    pub fn is_blinking(&self) -> bool {
        self.pen.is_blink()
    }

    /// Whether the two colours are swapped, as menus often show their selection.
    pub fn is_inverse(&self) -> bool {
        self.pen.is_inverse()
    }

    /// Whether the text is struck through.
    pub fn is_struck(&self) -> bool {
        self.pen.is_strikethrough()
    }

    /// The attributes that are on, each with its name and its number in a colour sequence.
    pub(super) fn attributes(&self) -> impl Iterator<Item = (&'static str, u8)> {
        let all = [
            (self.is_bold(), "bold", 1),
            (self.is_dim(), "dim", 2),
            (self.is_italic(), "italic", 3),
            (self.is_underlined(), "underlined", 4),
            (self.is_blinking(), "blinking", 5),
            (self.is_inverse(), "inverse", 7),
            (self.is_struck(), "struck", 9),
        ];
        all.into_iter()
            .filter_map(|(on, name, number)| on.then_some((name, number)))
    }
}

impl fmt::Debug for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cell")
            .field("text", &self.text)
            .field("foreground", &self.foreground())
            .field("background", &self.background())
            .field(
                "attributes",
                &self.attributes().map(|(name, _)| name).collect::<Vec<_>>(),
            )
            .finish()
    }
}

/// Characters with their combining marks. avt has one `char` for a cell, so an unassigned code point
/// of the same width stands in for each.
#[derive(Clone, Default)]
pub(super) struct Clusters(Vec<Arc<str>>);

impl Clusters {
    const WIDE: u32 = 0x3_8000;
    const NARROW: u32 = 0x4_0000;
    const MAX_COUNT: usize = 8192;
    const MAX_BYTES: usize = 32;

    /// Gives the stand-in, or `None` past the limits.
    pub(super) fn add(this: &mut Arc<Self>, cluster: &str, wide: bool) -> Option<char> {
        let index = this.0.len();
        if index == Self::MAX_COUNT || cluster.len() > Self::MAX_BYTES {
            return None;
        }
        Arc::make_mut(this).0.push(cluster.into());
        char::from_u32(if wide { Self::WIDE } else { Self::NARROW } + index as u32)
    }

    /// Appends what a cell's `char` means.
    pub(super) fn push_text(&self, c: char, text: &mut String) {
        let index = match c as u32 {
            ..Self::WIDE => return text.push(c),
            code @ ..Self::NARROW => code - Self::WIDE,
            code => code - Self::NARROW,
        };
        match self.0.get(index as usize) {
            Some(cluster) => text.push_str(cluster),
            None => text.push(c),
        }
    }
}
