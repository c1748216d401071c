//! `Match`: what an `expect` found.

use std::fmt;
use std::ops::Range;

use regex::Regex;

use crate::secrets::Secrets;

/// Why a match is refused, and what to write instead. `Match::before` says it too.
pub(crate) const MAY_BE_ECHO: &str = "text that may be either the echo of the entered line or an answer \
    that repeats it. Wait for the prompt before typing the line, or expect the answer's \
    own words too. Where the program draws over the input, use expect_screen";

/// What [`expect`](crate::View::expect) found.
#[derive(Clone)]
pub struct Match {
    pub(super) text: String,
    pub(super) before: Result<String, Unknown>,
    pub(super) index: usize,
    /// The regex that matched, if it has groups, and where in `text` each of those is.
    pub(super) regex: Option<Regex>,
    pub(super) groups: Vec<Option<Range<usize>>>,
    pub(crate) secrets: Secrets,
}

/// Why the text before a match cannot be given.
#[derive(Clone)]
pub(super) enum Unknown {
    /// The history, of this size, has dropped it.
    Dropped(u64),
    MayBeEcho,
}

impl Match {
    /// The same match, where text that may be either echo or an answer came before it.
    pub(crate) fn after_doubt(self) -> Self {
        let before = self.before.and(Err(Unknown::MayBeEcho));
        Self { before, ..self }
    }

    /// The text that matched.
    #[must_use]
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The text that was passed over, from the read position to the match.
    ///
    /// # Panics
    ///
    /// If there was more of it than [`Spec::history`](crate::Spec::history) keeps, or if some of it
    /// [may be either echo or an answer](crate::guide::turns#the-echo).
    #[must_use]
    #[track_caller]
    pub fn before(&self) -> &str {
        match &self.before {
            Ok(before) => before,
            Err(Unknown::MayBeEcho) => panic!("Invalid: before the match there is {MAY_BE_ECHO}"),
            Err(Unknown::Dropped(history)) => panic!(
                "HistoryDropped: the text before the match was longer than Spec::history, which \
                 keeps {history} bytes"
            ),
        }
    }

    /// A regex's group by number, or `None` if it took no part. Group 0 is the whole match.
    #[must_use]
    pub fn get(&self, group: usize) -> Option<&str> {
        if group == 0 {
            return Some(&self.text);
        }
        self.text.get(self.groups.get(group)?.clone()?)
    }

    /// A regex's group by name, or `None` if it took no part.
    #[must_use]
    pub fn name(&self, name: &str) -> Option<&str> {
        let mut names = self.regex.as_ref()?.capture_names();
        self.get(names.position(|group| group == Some(name))?)
    }

    /// Which alternative of [`any`](crate::any) or [`or`](crate::Pattern::or) matched, from 0.
    #[must_use]
    pub fn index(&self) -> usize {
        self.index
    }
}

impl fmt::Debug for Match {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut found = f.debug_struct("Match");
        found
            .field("text", &self.secrets.mask(&self.text))
            .field("index", &self.index);
        found.finish_non_exhaustive()
    }
}
