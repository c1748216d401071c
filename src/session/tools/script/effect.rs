//! What a key did to the screen.

use std::collections::HashSet;

use super::action::Action;
use super::event::{Echoing, Moment};
use crate::screen::{Cell, Screen};

/// Of a long text, so many characters at either end are looked for, since it may scroll sideways.
const SAMPLE: usize = 12;
/// Fewer characters of a text than this prove nothing by showing.
pub(super) const MIN_TEXT: usize = 3;
/// An editor takes up to so many keys as one command, as in vim's `cw`.
pub(super) const MAX_COMMAND: usize = 2;

/// An action, with the moments on both sides of it.
#[derive(Clone, Copy)]
pub(super) struct Effect<'a> {
    pub(super) action: &'a Action,
    pub(super) before: &'a Moment,
    pub(super) after: &'a Moment,
}

/// A symbol that a key has put on the screen in place of its own character.
struct Mask {
    symbol: String,
    col: u16,
    row: u16,
}

impl Mask {
    fn is_on(&self, screen: &Screen) -> bool {
        let cell = screen.cell(self.col, self.row);
        cell.is_some_and(|cell| cell.text() == self.symbol)
    }
}

impl Effect<'_> {
    /// The character, if the action is one key that types one.
    pub(super) fn key(&self) -> Option<char> {
        match self.action {
            Action::TypeKeys(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// Whether the key did what a command does: it changed the screen's words, or moved the cursor, a highlight
    /// or a marker from one row to another.
    pub(super) fn acts(&self) -> bool {
        let is_moved = |&row: &u16| {
            let has_words = words(&self.after.screen.row(row)).next().is_some();
            has_words && self.changes(row).any(|(_, cell)| !is_digit(&cell))
        };
        let screen = &self.after.screen;
        let moves_cursor =
            screen.is_alternate() && screen.cursor().1 != self.before.screen.cursor().1;
        moves_cursor || self.changes_words() || self.rows().filter(is_moved).nth(1).is_some()
    }

    /// The cells that are the only change in their rows, and show neither the key nor a count.
    fn masks(&self) -> Vec<Mask> {
        if self.key().is_none() {
            return Vec::new();
        }
        let mask_in = |row| {
            let is_new = |(col, cell): &(u16, Cell)| {
                let old = self.before.screen.cell(*col, row);
                !cell.text().trim().is_empty() && old.is_none_or(|old| old.text() != cell.text())
            };
            let [(col, cell)] = &Vec::from_iter(self.changes(row).filter(is_new))[..] else {
                return None;
            };
            let is_mask = !is_digit(cell) && Some(cell.text()) != text_of(self.action);
            is_mask.then(|| Mask {
                symbol: cell.text().to_owned(),
                col: *col,
                row,
            })
        };
        self.rows().filter_map(mask_in).collect()
    }

    /// Whether the key took the cursor to a later row, outside the alternate screen. A PIN may have a row for each
    /// digit, so a digit must also bring other words.
    pub(super) fn goes_to_next_prompt(&self) -> bool {
        let Self { before, after, .. } = self;
        let row = |it: &Moment| it.scrolled + usize::from(it.screen.cursor().1);
        let may_wrap = before.screen.cursor().0 + 2 >= before.screen.size().0;
        before.echoing == Echoing::Child
            && !before.screen.is_alternate()
            && !may_wrap
            && row(after) > row(before)
            && self
                .key()
                .is_some_and(|key| !key.is_numeric() || self.changes_words())
    }

    /// Whether this key and the one before have each added the same symbol to a row, as at a password prompt.
    pub(super) fn adds_to_mask_of(&self, earlier: &Self) -> bool {
        let is_repeated = |old: &Mask| {
            let is_alike = |new: &Mask| new.symbol == old.symbol && new.row == old.row;
            old.is_on(&self.after.screen) && self.masks().iter().any(is_alike)
        };
        earlier.masks().iter().any(is_repeated)
    }

    /// Whether other words have come, and the mask of the key before has gone.
    pub(super) fn takes_away_mask_of(&self, earlier: &Self) -> bool {
        let masks = earlier.masks();
        let is_gone = !masks.is_empty() && !masks.iter().any(|it| it.is_on(&self.after.screen));
        is_gone && self.key().is_some() && self.changes_words()
    }

    fn changes_words(&self) -> bool {
        let all =
            |screen: &Screen| -> HashSet<_> { words(&screen.text()).map(str::to_owned).collect() };
        all(&self.before.screen) != all(&self.after.screen)
    }

    fn rows(&self) -> impl Iterator<Item = u16> {
        0..self.after.screen.size().1
    }

    /// The cells of a row that have changed, each with its column.
    fn changes(&self, row: u16) -> impl Iterator<Item = (u16, Cell)> {
        (0..self.after.screen.size().0).filter_map(move |col| {
            let cell = self.after.screen.cell(col, row)?;
            (self.before.screen.cell(col, row).as_ref() != Some(&cell)).then_some((col, cell))
        })
    }
}

pub(super) fn text_of(action: &Action) -> Option<&str> {
    match action {
        Action::TypeKeys(text) | Action::Paste(text) => Some(text),
        _ => None,
    }
}

/// A word has two different letters, so that a mask such as `xxx` is none.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphabetic());
    runs.filter(|run| run.chars().any(|c| !run.starts_with(c)))
}

fn is_digit(cell: &Cell) -> bool {
    cell.text().starts_with(char::is_numeric)
}

/// Whether either end of the text has appeared.
pub(super) fn appears(text: &str, before: &Moment, after: &Moment) -> bool {
    let last_line = text.trim().rsplit('\n').next().unwrap_or_default();
    let chars: Vec<char> = last_line.trim().chars().collect();
    let tail = (chars.len().saturating_sub(MAX_COMMAND)).clamp(MIN_TEXT, SAMPLE);
    let samples = [
        &chars[chars.len().saturating_sub(tail)..],
        &chars[..chars.len().min(SAMPLE)],
    ];
    (samples.into_iter()).any(|sample| is_gained(&String::from_iter(sample), before, after))
}

/// Whether `text` stands where it did not stand before. A password that is also a word of its prompt
/// does not.
pub(super) fn is_gained(text: &str, before: &Moment, after: &Moment) -> bool {
    let places = |it: &Moment| -> Vec<_> {
        // A placeholder that is typed over stays in its place, and changes its style.
        let place = |(col, row)| {
            let cell = it.screen.cell(col, row);
            (col, it.scrolled + usize::from(row), cell)
        };
        it.screen.find_all(text).into_iter().map(place).collect()
    };
    if text.is_empty() {
        return false;
    }
    let old = places(before);
    places(after).iter().any(|place| !old.contains(place))
}
