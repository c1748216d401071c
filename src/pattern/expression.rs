//! A compiled regex, and what can be learnt from its source.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use regex::Regex;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind, Repetition};

/// It is quicker to search a text of this length than to make a prefilter. ASCII text is searched faster.
const SHORT: usize = 2 << 10;
const SHORT_IF_ASCII: usize = 16 << 10;

/// A regex as part of a pattern.
#[derive(Clone)]
pub(crate) struct Expression {
    pub(super) regex: Regex,
    /// A user's `Regex` has options that it does not reveal.
    hides_options: bool,
    /// A regex that matches wherever this one does, if this one has a Unicode word boundary. On
    /// non-ASCII text that forces a slow engine, which the prefilter spares most of the text.
    prefilter: Arc<OnceLock<Option<Regex>>>,
}

impl Expression {
    pub(super) fn ours(regex: Regex) -> Self {
        Self {
            hides_options: false,
            ..Self::users(regex)
        }
    }

    pub(super) fn users(regex: Regex) -> Self {
        Self {
            regex,
            hides_options: true,
            prefilter: Arc::default(),
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        self.regex.as_str()
    }

    pub(super) fn find(&self, text: &str, mut from: usize) -> Option<Range<usize>> {
        let rest = &text.as_bytes()[from..];
        if rest.len() > SHORT_IF_ASCII || (rest.len() > SHORT && !rest.is_ascii()) {
            if let Some(prefilter) = self.prefilter.get_or_init(|| self.make_prefilter()) {
                from = prefilter.find_at(text, from)?.start();
            }
        }
        Some(self.regex.find_at(text, from)?.range())
    }

    fn make_prefilter(&self) -> Option<Regex> {
        let hir = self.widest_reading()?;
        let slow = hir.properties().look_set().contains_word_unicode();
        Regex::new(&slow.then(|| without_looks(&hir))?.to_string()).ok()
    }

    /// A regex that matches all that this one does, whichever hidden options it was built with.
    pub(super) fn widest_reading(&self) -> Option<Hir> {
        if !self.hides_options {
            return regex_syntax::parse(self.as_str()).ok();
        }
        let mut readings = Vec::new();
        for (any_case, verbose) in [(false, false), (true, false), (false, true), (true, true)] {
            let mut options = ParserBuilder::new();
            options
                .octal(true)
                .dot_matches_new_line(true)
                .case_insensitive(any_case)
                .ignore_whitespace(verbose);
            let reading = options.build().parse(self.as_str()).ok();
            readings.extend(reading.filter(|reading| !readings.contains(reading)));
        }
        (!readings.is_empty()).then(|| Hir::alternation(readings))
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.regex.fmt(f)
    }
}

fn without_looks(hir: &Hir) -> Hir {
    match hir.kind() {
        HirKind::Look(_) => Hir::empty(),
        HirKind::Capture(group) => without_looks(&group.sub),
        HirKind::Repetition(repeat) => {
            let min = repeat.min;
            let max = repeat.max;
            let sub = Box::new(without_looks(&repeat.sub));
            // As a group, or `(?:a+)?` would print as the lazy `a+?`.
            let group = regex_syntax::hir::Capture {
                index: 1,
                name: None,
                sub,
            };
            Hir::repetition(Repetition {
                min,
                max,
                greedy: false,
                sub: Box::new(Hir::capture(group)),
            })
        }
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(without_looks).collect()),
        HirKind::Alternation(parts) => Hir::alternation(parts.iter().map(without_looks).collect()),
        _ => hir.clone(),
    }
}
