//! One cell of the screen.

use std::fmt;

use crate::term::{Attribute, Color, Style};

/// What one position of a [`Screen`](crate::Screen) shows.
#[derive(Clone, PartialEq, Eq)]
pub struct Cell {
    pub(super) text: String,
    pub(super) width: u8,
    pub(super) style: Style,
}

impl Cell {
    /// The character with its combining marks, or a whole emoji. It is a space in a blank cell, and
    /// nothing in the second half of a wide character.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text's colour, before [`is_inverse`](Self::is_inverse) applies.
    pub fn foreground(&self) -> Color {
        self.style.foreground
    }

    /// The background's colour, before [`is_inverse`](Self::is_inverse) applies.
    pub fn background(&self) -> Color {
        self.style.background
    }

    /// Whether the text is bold.
    pub fn is_bold(&self) -> bool {
        self.style.has(Attribute::Bold)
    }

    /// Whether the text is dim, also called faint.
    pub fn is_dim(&self) -> bool {
        self.style.has(Attribute::Dim)
    }

    /// Whether the text is italic.
    pub fn is_italic(&self) -> bool {
        self.style.has(Attribute::Italic)
    }

    /// Whether the text is underlined.
    pub fn is_underlined(&self) -> bool {
        self.style.has(Attribute::Underlined)
    }

    /// Whether the text blinks.
    pub fn is_blinking(&self) -> bool {
        self.style.has(Attribute::Blinking)
    }

    /// Whether the two colours are swapped, as menus often show their selection.
    pub fn is_inverse(&self) -> bool {
        self.style.has(Attribute::Inverse)
    }

    /// Whether the text is struck through.
    pub fn is_struck(&self) -> bool {
        self.style.has(Attribute::Struck)
    }

    /// Whether the text is concealed. It is still part of the screen's text, but an SVG leaves it out.
    pub fn is_hidden(&self) -> bool {
        self.style.has(Attribute::Hidden)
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
                &self
                    .style
                    .attributes()
                    .map(Attribute::name)
                    .collect::<Vec<_>>(),
            )
            .finish()
    }
}
