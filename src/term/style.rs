//! How text is drawn: its colours, attributes and character set, and the sequence that selects a style.

use super::charset::Charsets;
use super::sequence::Sequence;

/// The colour of a [`Cell`](crate::Cell)'s text or background.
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

/// Each attribute's value is the number that turns it on in a colour sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Attribute {
    Bold = 1,
    Dim = 2,
    Italic = 3,
    Underlined = 4,
    Blinking = 5,
    Inverse = 7,
    Hidden = 8,
    Struck = 9,
}

/// The names are part of the stored format of `Screen::styled`.
const ATTRIBUTES: [(Attribute, &str); 8] = [
    (Attribute::Bold, "bold"),
    (Attribute::Dim, "dim"),
    (Attribute::Italic, "italic"),
    (Attribute::Underlined, "underlined"),
    (Attribute::Blinking, "blinking"),
    (Attribute::Inverse, "inverse"),
    (Attribute::Hidden, "hidden"),
    (Attribute::Struck, "struck"),
];

const INTENSITY: u16 = 1 << Attribute::Bold as u16 | 1 << Attribute::Dim as u16;
const UNDERLINED: u16 = 1 << Attribute::Underlined as u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Style {
    pub(crate) foreground: Color,
    pub(crate) background: Color,
    /// One bit for each [`Attribute`].
    attributes: u16,
}

impl Default for Style {
    fn default() -> Self {
        Self::PLAIN
    }
}

impl Style {
    pub(crate) const PLAIN: Self = Self {
        foreground: Color::Default,
        background: Color::Default,
        attributes: 0,
    };

    #[inline(always)]
    pub(crate) fn has(&self, attribute: Attribute) -> bool {
        self.attributes & 1 << attribute as u16 != 0
    }

    pub(crate) fn without(mut self, attribute: Attribute) -> Self {
        self.attributes &= !(1 << attribute as u16);
        self
    }

    pub(super) fn without_attributes(self) -> Self {
        Self {
            attributes: 0,
            ..self
        }
    }

    pub(crate) fn attribute_names(&self) -> Vec<&'static str> {
        let present = ATTRIBUTES.iter().filter(|(it, _)| self.has(*it));
        present.map(|(_, name)| *name).collect()
    }

    /// The style of a cell that is erased while this one is selected.
    pub(crate) fn erased(&self) -> Self {
        Self {
            background: self.background,
            ..Self::PLAIN
        }
    }

    /// Applies a colour sequence (SGR).
    pub(super) fn select(&mut self, sequence: &Sequence<'_>) {
        let mut rest = sequence.values;
        while let [code, tail @ ..] = rest {
            rest = tail;
            let mut parts: &[u16] = &[];
            if sequence.after_colon != 0 {
                let following = sequence.after_colon >> (sequence.values.len() - rest.len());
                (parts, rest) = rest.split_at(following.trailing_ones() as usize);
            }
            match *code {
                4 if matches!(parts, [0]) => self.attributes &= !UNDERLINED,
                // 58 is the underline's colour. No cell shows it, but its numbers must be passed over.
                code @ (38 | 48 | 58) => {
                    let color = match parts {
                        [] => take_color(&mut rest),
                        &[2, _, r, g, b, ..] => rgb(r, g, b),
                        _ => take_color(&mut parts),
                    };
                    match (code, color) {
                        (38, Some(color)) => self.foreground = color,
                        (48, Some(color)) => self.background = color,
                        _ => {}
                    }
                }
                code => self.select_one(code),
            }
        }
    }

    /// Applies a number of a colour sequence that takes no arguments.
    pub(super) fn select_one(&mut self, code: u16) {
        match code {
            0 => *self = Self::PLAIN,
            1..=5 | 7..=9 => self.attributes |= 1 << code,
            6 => self.attributes |= 1 << Attribute::Blinking as u16,
            21 => self.attributes |= UNDERLINED,
            22 => self.attributes &= !INTENSITY,
            23..=25 | 27..=29 => self.attributes &= !(1 << (code - 20)),
            30..=37 => self.foreground = Color::Indexed(code as u8 - 30),
            40..=47 => self.background = Color::Indexed(code as u8 - 40),
            90..=97 => self.foreground = Color::Indexed(code as u8 - 82),
            100..=107 => self.background = Color::Indexed(code as u8 - 92),
            39 => self.foreground = Color::Default,
            49 => self.background = Color::Default,
            _ => {}
        }
    }

    /// The colour sequence that selects this style, whatever was selected before.
    pub(crate) fn to_escape(self) -> String {
        let mut sequence = String::from("\x1b[0");
        for (attribute, _) in ATTRIBUTES.into_iter().filter(|(it, _)| self.has(*it)) {
            sequence += &format!(";{}", attribute as u8);
        }
        for (number, color) in [(38, self.foreground), (48, self.background)] {
            match color {
                Color::Default => {}
                Color::Indexed(index) => sequence += &format!(";{number};5;{index}"),
                Color::Rgb(r, g, b) => sequence += &format!(";{number};2;{r};{g};{b}"),
            }
        }
        sequence + "m"
    }
}

/// How the next character is drawn.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pen {
    pub(crate) style: Style,
    pub(crate) charsets: Charsets,
}

fn rgb(r: u16, g: u16, b: u16) -> Option<Color> {
    (r | g | b < 256).then_some(Color::Rgb(r as u8, g as u8, b as u8))
}

/// A colour with a number above 255 is ignored.
fn take_color(values: &mut &[u16]) -> Option<Color> {
    let (color, rest) = match *values {
        [5, index, rest @ ..] => (u8::try_from(*index).ok().map(Color::Indexed), rest),
        [2, r, g, b, rest @ ..] => (rgb(*r, *g, *b), rest),
        [2 | 5, rest @ ..] | rest => (None, rest),
    };
    *values = rest;
    color
}
