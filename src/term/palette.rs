//! The terminal's own colours: which the child has changed, and what it is told of them.

use super::query::Queries;

/// The depth of xterm's stack of colours.
const MAX_SAVED: usize = 10;

type Rgb = [u8; 3];

/// The default colours, as queries report them and as an SVG shows them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Theme {
    /// The background that the test has chosen.
    chosen: Option<Rgb>,
}

impl Theme {
    pub(crate) fn new(background: Option<(u8, u8, u8)>) -> Self {
        Self {
            chosen: background.map(Rgb::from),
        }
    }

    pub(crate) fn background(self) -> Rgb {
        self.chosen.unwrap_or_default()
    }

    pub(crate) fn foreground(self) -> Rgb {
        [if self.is_light() == Some(true) {
            0
        } else {
            0xe5
        }; 3]
    }

    /// It goes by the luma of BT.601. A terminal with no chosen background has no scheme.
    pub(super) fn is_light(self) -> Option<bool> {
        let [r, g, b] = self.chosen?.map(u32::from);
        Some(299 * r + 587 * g + 114 * b >= 127_500)
    }
}

/// A colour that OSC 10, 11 or 12 sets, and OSC 110, 111 or 112 resets.
#[derive(Clone, Copy, Default, PartialEq)]
enum Dynamic {
    #[default]
    Original,
    /// It has no value if the child gave a name, such as `red`.
    Changed(Option<Rgb>),
}

/// What the child has changed.
#[derive(Clone, Copy, Default)]
struct Changes {
    /// The foreground, the background and the cursor.
    dynamic: [Dynamic; 3],
    /// One bit for each of the 256 indexed colours.
    indexed: [u64; 4],
}

#[derive(Clone, Default)]
pub(super) struct Palette {
    changes: Changes,
    saved: Vec<Changes>,
    /// For each dynamic colour, its original value once a query has told it. A child that sets the
    /// same value unasked has only guessed it, and would guess wrong on another terminal.
    told: [Option<Rgb>; 3],
}

impl Palette {
    /// Applies an operating system command, if it is about colours.
    pub(super) fn command(
        &mut self,
        command: ColorCommand<'_>,
        theme: Theme,
        queries: &mut Queries,
    ) {
        let mut fields = command.fields.split(';');
        match command.number {
            4 => {
                while let Some((index, value)) = fields.next().zip(fields.next()) {
                    match value {
                        "?" => queries.ask("a palette colour", None),
                        _ => self.mark(index, true),
                    }
                }
            }
            // Each further field is for the next colour.
            number @ 10..=12 => {
                for (which, field) in (number - 10..3).zip(fields) {
                    match field {
                        "" => {}
                        "?" => self.tell(which, theme, command.end, queries),
                        _ => self.set(which, parse(field)),
                    }
                }
            }
            104 if command.fields.is_empty() => self.changes.indexed = [0; 4],
            104 => fields.for_each(|index| self.mark(index, false)),
            number @ 110..=112 => self.changes.dynamic[number - 110] = Dynamic::Original,
            // kitty's forms of XTPUSHCOLORS and XTPOPCOLORS.
            30001 => self.push(),
            30101 => self.pop(),
            _ => {}
        }
    }

    fn mark(&mut self, index: &str, is_changed: bool) {
        if let Ok(index) = index.parse::<u8>() {
            let word = &mut self.changes.indexed[usize::from(index / 64)];
            let bit = 1 << (index % 64);
            *word = if is_changed {
                *word | bit
            } else {
                *word & !bit
            };
        }
    }

    fn set(&mut self, which: usize, value: Option<Rgb>) {
        self.changes.dynamic[which] = if value.is_some() && value == self.told[which] {
            Dynamic::Original
        } else {
            Dynamic::Changed(value)
        };
    }

    fn tell(&mut self, which: usize, theme: Theme, end: &str, queries: &mut Queries) {
        let (subject, original) = match which {
            0 => ("the foreground colour", theme.foreground()),
            1 => ("the background colour", theme.background()),
            _ => return queries.ask("the cursor's colour", None),
        };
        let now = self.changes.dynamic[which];
        let [r, g, b] = match now {
            Dynamic::Changed(Some(value)) => value,
            _ => original,
        };
        let value = format!("rgb:{r:02x}{r:02x}/{g:02x}{g:02x}/{b:02x}{b:02x}");
        queries.ask(subject, Some(format!("\x1b]{};{value}{end}", 10 + which)));
        if now == Dynamic::Original && queries.unanswered.is_none() {
            self.told[which] = Some(original);
        }
    }

    pub(super) fn push(&mut self) {
        if self.saved.len() == MAX_SAVED {
            self.saved.remove(0);
        }
        self.saved.push(self.changes);
    }

    pub(super) fn pop(&mut self) {
        self.changes = self.saved.pop().unwrap_or(self.changes);
    }

    pub(super) fn reset(&mut self) {
        self.changes = Changes::default();
    }

    /// Each thing that may be left changed, with its name.
    pub(super) fn unrestored(&self) -> [(bool, &'static str); 4] {
        let [foreground, background, cursor] =
            self.changes.dynamic.map(|it| it != Dynamic::Original);
        [
            (self.changes.indexed != [0; 4], "palette changed"),
            (foreground, "foreground colour changed"),
            (background, "background colour changed"),
            (cursor, "cursor colour changed"),
        ]
    }
}

pub(super) struct ColorCommand<'a> {
    pub(super) number: usize,
    pub(super) fields: &'a str,
    /// What ended it, and so ends a reply.
    pub(super) end: &'a str,
}

/// Reads `rgb:R/G/B` or `#RGB`, with one to four hexadecimal digits for each part.
fn parse(color: &str) -> Option<Rgb> {
    let parts: Vec<_> = match color.strip_prefix('#') {
        Some(digits) if digits.is_ascii() && digits.len() % 3 == 0 => {
            let length = digits.len() / 3;
            (0..3)
                .map(|part| &digits[part * length..][..length])
                .collect()
        }
        _ => color.strip_prefix("rgb:")?.split('/').collect(),
    };
    let byte = |part: &str| {
        let value = u16::from_str_radix(part, 16).ok()?;
        match part.len() {
            1 => Some(value as u8 * 17),
            length @ 2..=4 => Some((value >> (4 * length - 8)) as u8),
            _ => None,
        }
    };
    let [r, g, b] = parts[..] else { return None };
    Some([byte(r)?, byte(g)?, byte(b)?])
}

#[cfg(test)]
mod tests;
