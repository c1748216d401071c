//! Joins a person's keys into the lines that they typed.

use super::action::Action;
use super::effect::{Effect, appears, text_of};
use super::event::{Echoing, Moment, UserEvent};
use super::secret;
use crate::term::Key;

/// Text, and the keys that edited it.
pub(super) struct TypedLine<'a> {
    pub(super) events: &'a [UserEvent],
    /// One for each of the events.
    effects: Vec<Effect<'a>>,
    pub(super) is_entered: bool,
}

impl<'a> TypedLine<'a> {
    /// The line that `events` begin with, if they begin with text. `end` is the moment after them all.
    pub(super) fn first_of(events: &'a [UserEvent], end: &'a Moment) -> Option<Self> {
        let first = events.first()?;
        text_of(&first.action)?;
        let is_unechoed = first.before.echoing == Echoing::Nobody;
        let goes_on = |event: &&UserEvent| {
            if is_unechoed {
                !ends_line(&event.action)
            } else {
                edits_line(&event.action)
            }
        };
        let count = events.iter().take_while(goes_on).count();
        let effect = |index: usize| Effect {
            action: &events[index].action,
            before: &events[index].before,
            after: events.get(index + 1).map_or(end, |next| &next.before),
        };
        let is_enter =
            |it: &UserEvent| matches!(it.action, Action::Press(Key::Enter | Key::Ctrl('j')));
        let mut line = Self {
            events: &events[..count],
            effects: (0..count).map(effect).collect(),
            is_entered: events.get(count).is_some_and(is_enter),
        };
        if let Some(last) = line.submitting_key() {
            line.events = &events[..=last];
            line.effects.truncate(last + 1);
            line.is_entered = false;
        }
        Some(line)
    }

    /// The index of a key that took the child to its next prompt, as the `y` at a confirmation or the last
    /// digit of a PIN does. Text that is shown may move the cursor for other reasons, so it stays together.
    fn submitting_key(&self) -> Option<usize> {
        if self.effects[0].goes_to_next_prompt() {
            return Some(0);
        } else if !self.is_secret() {
            return None;
        }
        let submits = |pair: &[Effect<'_>]| {
            pair[1].goes_to_next_prompt() || pair[1].takes_away_mask_of(&pair[0])
        };
        self.effects.windows(2).position(submits).map(|at| at + 1)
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
        let after = self.effects.last()?.after;
        let is_shown = before.echoing == Echoing::Terminal || appears(&text, before, after);
        (is_shown && !text.is_empty()).then_some(text)
    }

    pub(super) fn is_secret(&self) -> bool {
        match self.events[0].before.echoing {
            Echoing::Terminal => false,
            Echoing::Nobody => true,
            Echoing::Child => secret::may_hold_one(&self.effects, self.is_entered),
        }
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
