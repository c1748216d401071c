//! The character sets that stand in for ASCII, such as the one with which curses draws boxes.

/// What the line-drawing set shows for the characters from `_` to `~`.
const LINE_DRAWING: [char; 32] = [
    ' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺', '⎻', '─',
    '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
];

#[derive(Clone, Copy, Default, PartialEq)]
enum Charset {
    #[default]
    Ascii,
    LineDrawing,
    /// The upper half of Latin-1. xterm gives it for the British set too, so that `#` is `£`.
    Latin1,
}

/// The sets G0 to G3, and which of them the next character comes from.
#[derive(Clone, Copy, Default)]
pub(crate) struct Charsets {
    sets: [Charset; 4],
    shifted_to: u8,
    /// The set that SS2 or SS3 has chosen for one character.
    once: Option<u8>,
}

impl Charsets {
    /// Applies an escape sequence if it is about character sets, and tells whether it was.
    pub(super) fn escape(&mut self, intermediates: &[u8], action: u8) -> bool {
        match (intermediates, action) {
            // SCS, for a set of 94 characters and then for one of 96.
            ([which @ (b'('..=b'+' | b'-'..=b'/'), more @ ..], _) => {
                self.sets[usize::from(which % 4)] = match (more, action) {
                    ([], b'0') => Charset::LineDrawing,
                    ([], b'A') => Charset::Latin1,
                    _ => Charset::Ascii,
                };
            }
            ([], b'n') => self.shift_to(2),
            ([], b'o') => self.shift_to(3),
            ([], b'N') => self.once = Some(2),
            ([], b'O') => self.once = Some(3),
            _ => return false,
        }
        true
    }

    pub(super) fn shift_to(&mut self, set: u8) {
        self.shifted_to = set;
    }

    /// Whether the next character is simply itself.
    #[inline(always)]
    pub(crate) fn are_plain(&self) -> bool {
        matches!(
            (self.sets[self.shifted_to as usize], self.once),
            (Charset::Ascii, None)
        )
    }

    /// Whether all further text would be shown in another set than ASCII.
    pub(super) fn are_switched(&self) -> bool {
        self.sets[usize::from(self.shifted_to)] != Charset::Ascii
    }

    /// DECRC. A single shift is no part of what was saved.
    pub(super) fn restore(&mut self, saved: Self) {
        *self = Self {
            once: self.once,
            ..saved
        };
    }

    /// What shows for the next character.
    pub(super) fn translate(&mut self, c: char) -> char {
        let set = self.once.take().unwrap_or(self.shifted_to);
        match (self.sets[usize::from(set)], c) {
            (Charset::LineDrawing, '_'..='~') => LINE_DRAWING[c as usize - '_' as usize],
            (Charset::Latin1, ' '..='~') => char::from(c as u8 | 0x80),
            _ => c,
        }
    }
}
