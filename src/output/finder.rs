//! Searches a finished text.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::pattern::{Matches, Pattern, floor_boundary};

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
            .filter(|(_, found)| last_end.replace(found.end) != Some(found.end))
            .count()
    }

    /// Whether what follows a match can bear on it. It cannot for one literal or line.
    pub(super) fn has_open_end(&self) -> bool {
        self.pattern.choices.len() > 1 || self.pattern.has_regex()
    }

    /// Whether the next character could leave the text without a match, as for `$` at its end.
    pub(crate) fn could_be_undone(&self, text: &str, from: usize) -> bool {
        let ends_it = |(_, found): &(usize, Range<usize>)| found.end == text.len();
        let last = self.has_open_end().then(|| self.find(text, from)).flatten();
        (last.filter(ends_it)).is_some_and(|it| self.any_next(text, it.1.start, |it| it.is_none()))
    }

    /// Whether more text could give an earliest match that passes the check. It tries the pattern's own
    /// endings, and a character of each kind that a look-around tells apart.
    pub(super) fn any_next(
        &self,
        text: &str,
        from: usize,
        check: impl Fn(Option<(usize, Range<usize>)>) -> bool,
    ) -> bool {
        let mut endings = self.pattern.endings();
        endings.extend(["a", " ", "\n"].map(str::to_owned));
        // One character stays as context.
        let start = floor_boundary(text, from.saturating_sub(1));
        let mut longer = text[start..].to_owned();
        endings.iter().any(|ending| {
            longer.push_str(ending);
            let found = self.find(&longer, from - start);
            longer.truncate(text.len() - start);
            check(found.map(|(choice, it)| (choice, start + it.start..start + it.end)))
        })
    }

    /// Each match, until the search is abandoned.
    pub(super) fn matches<'a>(
        &'a self,
        text: &'a str,
        from: usize,
    ) -> impl Iterator<Item = (usize, Range<usize>)> {
        let all = Matches::new(
            self.pattern.needles().map(move |needle| (needle, text)),
            from,
        );
        all.take_while(|_| !self.is_abandoned.load(Ordering::Relaxed))
    }
}
