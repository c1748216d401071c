//! Texts that could complete a match of which only a part has come.

use std::collections::HashSet;

use regex_syntax::hir::{Class, Hir, HirKind};

use super::Pattern;

/// An ending has at most this many characters.
const LONGEST: usize = 32;

impl Pattern {
    /// The tails of a sample match of the pattern, and of each optional or repeated part. For `ab+` they are `ab`
    /// and `b`.
    pub(crate) fn endings(&self) -> HashSet<String> {
        let mut endings = HashSet::new();
        for hir in self.needles().filter_map(|it| it.widest_reading()) {
            add(&hir, &mut endings);
        }
        endings
    }
}

/// Adds the tails of a sample, and gives that sample.
fn add(hir: &Hir, endings: &mut HashSet<String>) -> String {
    let text = sample(hir, endings);
    let starts = text.char_indices().rev().take(LONGEST);
    endings.extend(starts.map(|(at, _)| text[at..].to_owned()));
    text
}

/// A short text that it matches, if its look-arounds allow.
fn sample(hir: &Hir, endings: &mut HashSet<String>) -> String {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().take(1).map(|it| it.start()).collect()
        }
        HirKind::Class(Class::Bytes(class)) => class
            .iter()
            .take(1)
            .map(|it| char::from(it.start()))
            .collect(),
        HirKind::Capture(group) => sample(&group.sub, endings),
        HirKind::Concat(parts) => parts.iter().map(|it| sample(it, endings)).collect(),
        HirKind::Alternation(parts) => {
            let samples = parts.iter().map(|it| add(it, endings));
            samples.min_by_key(String::len).unwrap_or_default()
        }
        HirKind::Repetition(repeat) => {
            let once = add(&repeat.sub, endings);
            once.repeat(LONGEST.min(repeat.min as usize))
        }
    }
}
