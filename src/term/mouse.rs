//! `Mouse`: what is done with the mouse.

use std::fmt;

use super::modifiers::{self, ALT, CTRL, SHIFT};

/// What [`mouse`](crate::View::mouse) does on a cell.
///
/// ```
/// # use expectty::Mouse;
/// let add_to_selection = Mouse::Left.ctrl();
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mouse {
    /// Presses and releases the left button.
    Left,
    /// Presses and releases the middle button.
    Middle,
    /// Presses and releases the right button.
    Right,
    /// Moves there with no button held.
    Hover,
    #[doc(hidden)]
    Modified(Gesture),
}

/// A use of the mouse with modifiers. Only [`Mouse`]'s methods make one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Gesture {
    pub(super) base: &'static Mouse,
    pub(super) modifiers: u8,
}

impl Mouse {
    /// The same with Ctrl held.
    #[must_use]
    pub fn ctrl(self) -> Self {
        self.with(CTRL)
    }

    /// The same with Alt held.
    #[must_use]
    pub fn alt(self) -> Self {
        self.with(ALT)
    }

    /// The same with Shift held.
    #[must_use]
    pub fn shift(self) -> Self {
        self.with(SHIFT)
    }

    fn with(self, modifier: u8) -> Self {
        let mut gesture = self.gesture();
        gesture.modifiers |= modifier;
        Self::Modified(gesture)
    }

    pub(super) fn gesture(self) -> Gesture {
        let base = match self {
            Self::Left => &Self::Left,
            Self::Middle => &Self::Middle,
            Self::Right => &Self::Right,
            Self::Hover => &Self::Hover,
            Self::Modified(gesture) => return gesture,
        };
        Gesture { base, modifiers: 0 }
    }

    /// Its name, without the wrapper that holds its modifiers.
    pub(crate) fn name(self) -> String {
        format!("{:?}", self.gesture())
    }
}

impl fmt::Debug for Gesture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.base)?;
        modifiers::write_calls(f, self.modifiers)
    }
}
