//! What the recorder notes of each thing that a person does.

use super::action::Action;
use crate::screen::Screen;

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
