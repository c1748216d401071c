//! What a terminal shows or keeps beside its cells.

use std::sync::Arc;

use super::command::Payload;
use super::theme::Theme;

/// The shape that the child has asked the cursor to have, whether it blinks or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CursorShape {
    /// The one that the person has set their terminal to.
    #[default]
    Default,
    /// A whole cell.
    Block,
    /// A line under the cell.
    Underline,
    /// A line before the cell, as editors show in insert mode.
    Bar,
}

impl CursorShape {
    /// DECSCUSR.
    pub(super) fn select(&mut self, number: usize) {
        *self = match number {
            0 => Self::Default,
            1 | 2 => Self::Block,
            3 | 4 => Self::Underline,
            5 | 6 => Self::Bar,
            _ => return,
        };
    }
}

/// The title and the other facts that a screen has beside its cells. It is cheap to clone.
#[derive(Clone, Default)]
pub(crate) struct WindowStatus {
    pub(crate) title: Arc<str>,
    pub(crate) bells: usize,
    pub(crate) clipboard: Option<Payload>,
    pub(crate) cursor_shape: CursorShape,
    pub(crate) theme: Theme,
}
