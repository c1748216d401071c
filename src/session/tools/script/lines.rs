//! Joins a person's keys into the lines that they typed, and tells which of those are secrets.

use super::action::Action;
use crate::screen::Screen;
use crate::term::Key;

/// Of a long text, so many characters at either end are looked for, since it may scroll sideways.
const SAMPLE: usize = 12;
/// Fewer characters than this prove nothing by showing, and are no secret unless Enter ends them.
const MIN_TEXT: usize = 3;
/// An editor takes up to so many keys as a command before the text, as in vim's `cwhello`.
const MAX_COMMAND: usize = 2;

/// Who shows what is typed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Echoing {
    /// In line mode with echo on.
    Terminal,
    /// In line mode with echo off.
    Nobody,
    /// The child may. This is also the case where the system does not show the mode.
    Child,
}

/// The child's terminal at one moment.
#[derive(Clone)]
pub(crate) struct Moment {
    pub(crate) screen: Screen,
    /// How many rows have scrolled away above the screen.
    pub(crate) scrolled: usize,
    pub(crate) echoing: Echoing,
}

/// One thing that the person did.
pub(crate) struct UserEvent {
    pub(crate) action: Action,
    pub(crate) before: Moment,
    /// The screen when the child first was idle after it, if the person waited that long.
    pub(crate) answer: Option<Screen>,
}

/// Text, and the keys that edited it.
pub(super) struct TypedLine<'a> {
    pub(super) events: &'a [UserEvent],
    /// The moment after its last key.
    after: &'a Moment,
    pub(super) is_entered: bool,
}

impl<'a> TypedLine<'a> {
    /// The line that `events` begin with, if they begin with text. `end` is the moment after them all.
    pub(super) fn first_of(events: &'a [UserEvent], end: &'a Moment) -> Option<Self> {
        let first = events.first()?;
        text_of(&first.action)?;
        let moment = |index| events.get(index).map_or(end, |it: &UserEvent| &it.before);
        let is_unechoed = first.before.echoing == Echoing::Nobody;
        let goes_on = |event: &&UserEvent| {
            if is_unechoed {
                !ends_line(&event.action)
            } else {
                edits_line(&event.action)
            }
        };
        let count = if is_answered_at_once(first, moment(1)) {
            1
        } else {
            events.iter().take_while(goes_on).count()
        };
        let is_enter =
            |it: &UserEvent| matches!(it.action, Action::Press(Key::Enter | Key::Ctrl('j')));
        Some(Self {
            events: &events[..count],
            after: moment(count),
            is_entered: events.get(count).is_some_and(is_enter)
                && !is_answered_at_once(first, moment(1)),
        })
    }

    /// The two forms in which the child may have got it: as typed, and without what Backspace or Ctrl-U erased.
    pub(super) fn readings(&self) -> [String; 2] {
        let mut left = String::new();
        for event in self.events {
            match &event.action {
                Action::Press(Key::Backspace | Key::Ctrl('h')) => _ = left.pop(),
                Action::Press(Key::Ctrl('u')) => left.clear(),
                action => left.extend(text_of(action)),
            }
        }
        [self.typed(), left]
    }

    /// All its text, erased or not.
    fn typed(&self) -> String {
        let texts = self.events.iter().filter_map(|it| text_of(&it.action));
        texts.collect()
    }

    /// What is left of it after its backspaces, if it was typed with no other key and the screen agrees.
    pub(super) fn corrected(&self) -> Option<String> {
        let mut text = String::new();
        for event in self.events {
            match &event.action {
                Action::TypeKeys(typed) => text += typed,
                Action::Press(Key::Backspace) => _ = text.pop()?,
                _ => return None,
            }
        }
        let before = &self.events[0].before;
        let is_shown = before.echoing == Echoing::Terminal || appears(&text, before, self.after);
        (is_shown && !text.is_empty()).then_some(text)
    }

    pub(super) fn is_secret(&self) -> bool {
        let typed = self.typed();
        let before = &self.events[0].before;
        match before.echoing {
            Echoing::Terminal => false,
            Echoing::Nobody => true,
            // These keys move through a menu, and tick its items.
            Echoing::Child if typed.chars().all(|c| "jk ".contains(c)) => false,
            Echoing::Child if self.was_shown() => false,
            Echoing::Child if self.is_entered => true,
            // Keys that nothing ends are commands, unless the child takes them as a password prompt does.
            Echoing::Child => {
                let count = typed.chars().count();
                let is_ignored = before.screen.text() == self.after.screen.text();
                count >= MIN_TEXT && (is_ignored || self.is_masked(count))
            }
        }
    }

    /// Whether its longest run of text had appeared by the key that followed that run.
    fn was_shown(&self) -> bool {
        let is_text = |event: &UserEvent| text_of(&event.action).is_some();
        let mut longest = (0, false);
        let mut index = 0;
        for run in self.events.chunk_by(|a, b| is_text(a) && is_text(b)) {
            index += run.len();
            let text: String = run.iter().filter_map(|it| text_of(&it.action)).collect();
            let after = self.events.get(index).map_or(self.after, |it| &it.before);
            if text.len() > longest.0 {
                longest = (text.len(), appears(&text, &run[0].before, after));
            }
        }
        longest.1
    }

    /// Whether the screen has gained a symbol such as `*` for at least half of the characters.
    fn is_masked(&self, typed: usize) -> bool {
        let before = self.events[0].before.screen.text();
        let after = self.after.screen.text();
        "*•●▪■"
            .chars()
            .any(|mask| after.matches(mask).count() > before.matches(mask).count() + typed / 2)
    }
}

fn text_of(action: &Action) -> Option<&str> {
    match action {
        Action::TypeKeys(text) | Action::Paste(text) => Some(text),
        _ => None,
    }
}

fn ends_line(action: &Action) -> bool {
    matches!(
        action,
        Action::Press(Key::Enter | Key::Ctrl('c' | 'd' | 'j' | 'z'))
    )
}

/// Every key edits a line, except those that end it or move to another field.
fn edits_line(action: &Action) -> bool {
    use Key::{BackTab, Down, Esc, F, PageDown, PageUp, Tab, Up};
    match action {
        Action::Press(Tab | BackTab | Esc | Up | Down | PageUp | PageDown | F(_)) => false,
        Action::Press(_) => !ends_line(action),
        _ => matches!(action, Action::Send(_)) || text_of(action).is_some(),
    }
}

/// Whether one key took the child to its next prompt, as the `y` at a confirmation does.
fn is_answered_at_once(event: &UserEvent, after: &Moment) -> bool {
    let UserEvent { action, before, .. } = event;
    let row = |it: &Moment| it.scrolled + usize::from(it.screen.cursor().1);
    let may_wrap = before.screen.cursor().0 + 2 >= before.screen.size().0;
    matches!(action, Action::TypeKeys(key) if key.chars().count() == 1)
        && before.echoing == Echoing::Child
        && !before.screen.is_alternate()
        && !may_wrap
        && row(after) > row(before)
}

/// Whether `text` stands where it did not stand before. A password that is also a word of its prompt
/// does not.
fn appears(text: &str, before: &Moment, after: &Moment) -> bool {
    let last_line = text.trim().rsplit('\n').next().unwrap_or_default();
    let chars: Vec<char> = last_line.trim().chars().collect();
    let tail = (chars.len().saturating_sub(MAX_COMMAND)).clamp(MIN_TEXT, SAMPLE);
    let samples = [
        &chars[chars.len().saturating_sub(tail)..],
        &chars[..chars.len().min(SAMPLE)],
    ];
    samples.into_iter().any(|sample| {
        let sample: String = sample.iter().collect();
        let places = |it: &Moment| -> Vec<_> {
            let found = it.screen.find_all(sample.as_str()).into_iter();
            // A placeholder that is typed over stays in its place, and changes its style.
            let place = |(col, row)| {
                let cell = it.screen.cell(col, row);
                (col, it.scrolled + usize::from(row), cell)
            };
            found.map(place).collect()
        };
        !sample.is_empty() && {
            let old = places(before);
            places(after).iter().any(|place| !old.contains(place))
        }
    })
}
