//! What the test last saw. If an assertion on that fails, the report must show it, and not what came later.

use super::steps::Step;
use crate::output::{Ends, Outputs};
use crate::pty::Source;
use crate::screen::Screen;

/// How far the output had come at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) ends: Ends,
    /// The raw offset up to which the screen was whole.
    pub(crate) whole_until: u64,
}

impl Extent {
    pub(crate) fn of(outputs: &Outputs) -> Self {
        Self {
            ends: outputs.ends(),
            whole_until: outputs[Source::Terminal].whole_until(),
        }
    }
}

/// A call that gave the test a screen, or searched the text for it.
#[derive(Clone)]
pub(crate) struct LookRecord {
    pub(crate) step: Step,
    pub(crate) extent: Extent,
    pub(crate) screen: Option<Screen>,
    /// The dialogue's count of inputs.
    pub(crate) input_count: u64,
}

/// The last look of each kind. Both are kept until the next input, since in
/// `assert!(app.contains("x"), "{}", app.screen())` it is not the last look that has failed.
#[derive(Clone, Default)]
pub(crate) struct Looks {
    at_screen: Option<LookRecord>,
    at_text: Option<LookRecord>,
}

impl Looks {
    pub(crate) fn push(&mut self, look: LookRecord) {
        let is_old = |earlier: &mut LookRecord| earlier.input_count != look.input_count;
        self.at_screen.take_if(is_old);
        self.at_text.take_if(is_old);
        if look.screen.is_some() {
            self.at_screen = Some(look);
        } else {
            self.at_text = Some(look);
        }
    }

    /// The look that a report's screen must agree with.
    pub(crate) fn for_screen(&self) -> Option<&LookRecord> {
        self.at_screen.as_ref().or(self.at_text.as_ref())
    }

    /// The look that its text must agree with.
    pub(crate) fn for_text(&self) -> Option<&LookRecord> {
        self.at_text.as_ref().or(self.at_screen.as_ref())
    }
}
