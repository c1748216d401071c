//! Searches a finished text.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::pattern::{Matches, Pattern};

/// A pattern's choices, searched for together. Its clones are abandoned with it.
#[derive(Clone)]
pub(crate) struct Finder {
    pub(super) pattern: Arc<Pattern>,
    is_abandoned: Arc<AtomicBool>,
}

impl Finder {
    pub(crate) fn new(pattern: Arc<Pattern>) -> Self {
        Self {
            pattern,
            is_abandoned: Arc::default(),
        }
    }

    /// Nobody waits for the answer any more, so a count on another thread stops at its next match.
    pub(crate) fn abandon(self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }

    /// The earliest match at or after `from`, and which choice it is of.
    pub(crate) fn find(&self, text: &str, from: usize) -> Option<(usize, Range<usize>)> {
        self.matches(text, from).next()
    }

    /// As in the regex crate, an empty match right after another is not counted.
    pub(crate) fn count(&self, text: &str, from: usize) -> usize {
        let mut last_end = None;
        self.matches(text, from)
            .take_while(|_| !self.is_abandoned.load(Ordering::Relaxed))
            .filter(|(_, found)| last_end.replace(found.end) != Some(found.end))
            .count()
    }

    fn matches<'a>(&'a self, text: &'a str, from: usize) -> Matches<'a, str> {
        Matches::new(self.pattern.needles().map(|needle| (needle, text)), from)
    }
}
