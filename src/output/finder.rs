//! Searches a finished text.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::pattern::Pattern;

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
        let mut best: Option<(usize, Range<usize>)> = None;
        for (choice, needle) in self.pattern.needles().enumerate() {
            match (needle.find(text, from), &best) {
                (Some(found), Some((_, best))) if found.start >= best.start => {}
                (Some(found), _) => best = Some((choice, found)),
                (None, _) => {}
            }
        }
        best
    }

    pub(crate) fn count(&self, text: &str, mut from: usize) -> usize {
        // Each choice's next match is kept, or a rare one would be sought anew for each common one.
        let needles = self.pattern.needles();
        let mut next: Vec<_> = needles.map(|needle| needle.find(text, from)).collect();
        let (mut count, mut last_end) = (0, None);
        while let Some(found) = next
            .iter()
            .flatten()
            .min_by_key(|found| found.start)
            .cloned()
        {
            if self.is_abandoned.load(Ordering::Relaxed) {
                break;
            }
            count += usize::from(!found.is_empty() || last_end != Some(found.end));
            (from, last_end) = (found.end, Some(found.end));
            if found.is_empty() {
                let Some(skipped) = text[from..].chars().next() else {
                    break;
                };
                from += skipped.len_utf8();
            }
            for (needle, slot) in self.pattern.needles().zip(&mut next) {
                if slot.as_ref().is_some_and(|passed| passed.start < from) {
                    *slot = needle.find(text, from);
                }
            }
        }
        count
    }
}
