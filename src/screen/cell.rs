//! One cell of the screen.

use std::fmt;
use std::sync::Arc;

use crate::term::{Attribute, Color, MAX_COMMAND, Payload, Style, TextRun};

const SPACE: [u8; 4] = [b' ', 0, 0, 0];

/// What one position of a [`Screen`](crate::Screen) shows.
///
/// Two cells are equal when their text and their styles are, whatever their links.
pub struct Cell(Stored);

/// Either form takes 16 bytes. `utf8` is one character, padded with zeros.
#[derive(PartialEq)]
enum Stored {
    Simple {
        utf8: [u8; 4],
        kind: CellKind,
        style: Style,
    },
    Extended {
        utf8: [u8; 4],
        kind: CellKind,
        extras: Arc<Extras>,
    },
}

/// The parts that few cells have. Cells that are printed together share one.
#[derive(Clone, Default, PartialEq)]
struct Extras {
    style: Style,
    /// The whole text, if it is more than one character.
    cluster: Option<Box<str>>,
    link: Option<Payload>,
    /// What others are shown in place of the text, which is part of a secret.
    redacted: Option<Box<str>>,
}

/// The part that a cell plays in its row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CellKind {
    Narrow,
    Wide,
    SecondHalf,
    /// A space in the last column, where the next row starts with a wide character. Any other blank
    /// there is taken for the gap that such a character leaves when it does not fit.
    KeptSpace,
    /// A row's first cell, whose width a later character has changed, as U+FE0F does. Whether it left
    /// a gap in the row above depends on the width with which it was first printed.
    Widened,
    Narrowed,
}

/// The methods that run for each cell are inlined, since users build this crate unoptimised.
impl Cell {
    pub(super) const BLANK: Self = Self::styled(Style::PLAIN);

    /// A space.
    #[inline(always)]
    pub(super) const fn styled(style: Style) -> Self {
        let utf8 = SPACE;
        let kind = CellKind::Narrow;
        Self(Stored::Simple { utf8, kind, style })
    }

    /// What is left of a cell that is erased or cut in half, while this style is selected.
    pub(super) fn blank(style: &Style) -> Self {
        Self::styled(style.erased())
    }

    /// A cell like this one, with another character.
    #[inline(always)]
    fn with(&self, utf8: [u8; 4], kind: CellKind) -> Self {
        Self(match self.0 {
            Stored::Simple { style, .. } => Stored::Simple { utf8, kind, style },
            Stored::Extended { ref extras, .. } => {
                let extras = Arc::clone(extras);
                Stored::Extended { utf8, kind, extras }
            }
        })
    }

    #[inline(always)]
    pub(super) fn with_kind(&self, kind: CellKind) -> Self {
        let (Stored::Simple { utf8, .. } | Stored::Extended { utf8, .. }) = self.0;
        self.with(utf8, kind)
    }

    /// Fills `cells` with the run's characters, in cells that are otherwise like this one.
    ///
    /// Repaints spend most of their time here. Unoptimised, slice patterns and changes in place cost a
    /// fraction of what `chars`, `zip` and new cells do.
    pub(super) fn print(&self, run: TextRun<'_>, mut cells: &mut [Self]) {
        let mut text = run.text.as_bytes();
        loop {
            if let (1, &Stored::Simple { style: new, .. }) = (run.width, &self.0) {
                while let [byte @ ..0x80, later @ ..] = text {
                    let [Self(Stored::Simple { utf8, kind, style }), ..] = cells else {
                        break;
                    };
                    *kind = CellKind::Narrow;
                    *style = new;
                    *utf8 = SPACE;
                    utf8[0] = *byte;
                    let [_, rest @ ..] = cells else { return };
                    cells = rest;
                    text = later;
                }
            }
            let (utf8, rest) = match text {
                [a @ ..0x80, rest @ ..] => ([*a, 0, 0, 0], rest),
                [a @ ..0xe0, b, rest @ ..] => ([*a, *b, 0, 0], rest),
                [a @ ..0xf0, b, c, rest @ ..] => ([*a, *b, *c, 0], rest),
                [a, b, c, d, rest @ ..] => ([*a, *b, *c, *d], rest),
                _ => return,
            };
            text = rest;
            cells = match (run.width, cells) {
                (1, [cell, rest @ ..]) => {
                    *cell = self.with(utf8, CellKind::Narrow);
                    rest
                }
                (_, [first, second, rest @ ..]) => {
                    *first = self.with(utf8, CellKind::Wide);
                    *second = self.with(utf8, CellKind::SecondHalf);
                    rest
                }
                _ => return,
            };
        }
    }

    /// A cell like this one, with other text.
    pub(super) fn with_text(&self, text: &str) -> Self {
        let mut utf8 = [0; 4];
        let first = text.chars().next().unwrap_or(' ').encode_utf8(&mut utf8);
        let cluster = (first.len() < text.len()).then(|| text.into());
        let cell = self.with(utf8, self.kind());
        match (&cluster, self.extras()) {
            (None, None) => cell,
            _ => cell.with_extras(|extras| extras.cluster = cluster),
        }
    }

    /// A narrow cell that shows `mask`, with the style and the link of this one.
    pub(super) fn masked(&self, mask: &str) -> Self {
        let cell = Self::styled(self.style().without(Attribute::Hidden)).with_text(mask);
        match self.extras().and_then(|extras| extras.link.as_ref()) {
            Some(link) => cell.with_link(link),
            None => cell,
        }
    }

    pub(super) fn with_link(&self, link: &Payload) -> Self {
        self.with_extras(|extras| extras.link = Some(link.clone()))
    }

    pub(super) fn with_redacted(&self, stars: &str) -> Self {
        self.with_extras(|extras| extras.redacted = Some(stars.into()))
    }

    pub(super) fn redacted(&self) -> Option<&str> {
        self.extras()?.redacted.as_deref()
    }

    fn with_extras(&self, change: impl FnOnce(&mut Extras)) -> Self {
        let (Stored::Simple { utf8, kind, .. } | Stored::Extended { utf8, kind, .. }) = self.0;
        let mut extras = self.extras().cloned().unwrap_or_default();
        extras.style = *self.style();
        change(&mut extras);
        let extras = Arc::new(extras);
        Self(Stored::Extended { utf8, kind, extras })
    }

    #[inline(always)]
    fn extras(&self) -> Option<&Extras> {
        match &self.0 {
            Stored::Simple { .. } => None,
            Stored::Extended { extras, .. } => Some(extras),
        }
    }

    #[inline(always)]
    pub(super) fn kind(&self) -> CellKind {
        let (Stored::Simple { kind, .. } | Stored::Extended { kind, .. }) = self.0;
        kind
    }

    #[inline(always)]
    pub(super) fn width(&self) -> usize {
        match self.kind() {
            CellKind::SecondHalf => 0,
            CellKind::Narrow | CellKind::KeptSpace | CellKind::Narrowed => 1,
            CellKind::Wide | CellKind::Widened => 2,
        }
    }

    #[inline(always)]
    pub(super) fn style(&self) -> &Style {
        match &self.0 {
            Stored::Simple { style, .. } => style,
            Stored::Extended { extras, .. } => &extras.style,
        }
    }

    #[inline(always)]
    pub(super) fn utf8(&self) -> &[u8] {
        let (Stored::Simple { utf8, .. } | Stored::Extended { utf8, .. }) = &self.0;
        if let CellKind::SecondHalf = self.kind() {
            return &[];
        }
        if let Some(Extras {
            cluster: Some(cluster),
            ..
        }) = self.extras()
        {
            return cluster.as_bytes();
        }
        match utf8 as &[u8] {
            [bytes @ .., 0, 0, 0] | [bytes @ .., 0, 0] | [bytes @ .., 0] | bytes => bytes,
        }
    }

    pub(super) fn is_identical(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    /// About how much memory it takes, if no other cell shares its extras.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + if self.extras().is_some() { 128 } else { 0 }
    }

    pub(super) fn was_printed_wide(&self) -> bool {
        matches!(self.kind(), CellKind::Wide | CellKind::Narrowed)
    }

    /// The same cell, as if it had first been printed wide, or narrow.
    pub(super) fn with_printed_wide(&self, wide: bool) -> Self {
        self.with_kind(match (self.kind(), wide) {
            (CellKind::Narrow, true) => CellKind::Narrowed,
            (CellKind::Narrowed, false) => CellKind::Narrow,
            (CellKind::Wide, false) => CellKind::Widened,
            (CellKind::Widened, true) => CellKind::Wide,
            (kind, _) => kind,
        })
    }

    /// Whether it is a space that does not count as text at the end of a row.
    #[inline(always)]
    pub(super) fn is_space(&self) -> bool {
        matches!((self.kind(), self.utf8()), (CellKind::Narrow, [b' ']))
            && !self.style().has(Attribute::Hidden)
    }
}

impl Cell {
    /// The character with its combining marks, or a whole emoji. It is a space in a blank cell, and
    /// nothing in the second half of a wide character.
    #[must_use]
    pub fn text(&self) -> &str {
        std::str::from_utf8(self.utf8()).expect("cells hold whole characters")
    }

    /// The target of its hyperlink (OSC 8), as the child wrote it.
    ///
    /// # Panics
    ///
    /// If the sequence that opened the link was longer than 8 KiB.
    #[must_use]
    #[track_caller]
    pub fn link(&self) -> Option<&str> {
        match self.extras()?.link.as_ref()? {
            Payload::Whole(target) => Some(target),
            Payload::TooLong => panic!(
                "the cell's link was not kept: it is longer than {} KiB",
                MAX_COMMAND >> 10
            ),
        }
    }

    /// The text's colour, before [`is_inverse`](Self::is_inverse) applies.
    #[must_use]
    pub fn foreground(&self) -> Color {
        self.style().foreground
    }

    /// The background's colour, before [`is_inverse`](Self::is_inverse) applies.
    #[must_use]
    pub fn background(&self) -> Color {
        self.style().background
    }

    /// Whether the text is bold.
    #[must_use]
    pub fn is_bold(&self) -> bool {
        self.style().has(Attribute::Bold)
    }

    /// Whether the text is dim, also called faint.
    #[must_use]
    pub fn is_dim(&self) -> bool {
        self.style().has(Attribute::Dim)
    }

    /// Whether the text is italic.
    #[must_use]
    pub fn is_italic(&self) -> bool {
        self.style().has(Attribute::Italic)
    }

    /// Whether the text is underlined.
    #[must_use]
    pub fn is_underlined(&self) -> bool {
        self.style().has(Attribute::Underlined)
    }

    /// Whether the text blinks.
    #[must_use]
    pub fn is_blinking(&self) -> bool {
        self.style().has(Attribute::Blinking)
    }

    /// Whether the two colours are swapped, as menus often show their selection.
    #[must_use]
    pub fn is_inverse(&self) -> bool {
        self.style().has(Attribute::Inverse)
    }

    /// Whether the text is struck through.
    #[must_use]
    pub fn is_struck(&self) -> bool {
        self.style().has(Attribute::Struck)
    }

    /// Whether the text is concealed. It is still part of the screen's text, but an SVG leaves it out.
    #[must_use]
    pub fn is_hidden(&self) -> bool {
        self.style().has(Attribute::Hidden)
    }
}

impl Clone for Cell {
    #[inline(always)]
    fn clone(&self) -> Self {
        self.with_kind(self.kind())
    }
}

impl PartialEq for Cell {
    fn eq(&self, other: &Self) -> bool {
        self.utf8() == other.utf8()
            && self.width() == other.width()
            && self.style() == other.style()
    }
}

impl Eq for Cell {}

impl fmt::Debug for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cell")
            .field("text", &self.text())
            .field("foreground", &self.foreground())
            .field("background", &self.background())
            .field("attributes", &self.style().attribute_names())
            .finish()
    }
}
