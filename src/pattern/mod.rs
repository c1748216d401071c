//! What a test looks for.

mod endings;
mod expression;
mod matches;

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, Repetition};

use expression::Expression;
pub(crate) use matches::{Haystack, Matches};

use crate::error::{Error, Result};
use crate::secrets::Secrets;

/// Something to look for: a literal, a regex, a whole line, or the earliest of several.
///
/// A `&str` or `String` is a **literal**. [`re`], [`line()`] and [`any`] make the other kinds, and a
/// [`Regex`] keeps the options that it was built with.
///
/// If the next character could lengthen or undo a match, as with `\d+` or `$` at the end of the output,
/// the child first gets up to half a second to [finish it](crate::guide::reading#patterns).
#[derive(Clone, Debug)]
#[must_use]
pub struct Pattern {
    pub(crate) choices: Vec<Choice>,
}

#[derive(Clone, Debug)]
pub(crate) struct Choice {
    /// What `Match::index` reports. The choices of a nested pattern share one.
    pub(crate) index: usize,
    pub(crate) needle: Needle,
}

#[derive(Clone, Debug)]
pub(crate) enum Needle {
    Literal(String),
    Line(String),
    Regex(Expression),
    /// Reported by the call that uses it, so that `try_expect` can return it.
    Invalid(Flaw),
}

/// What is wrong with a pattern.
#[derive(Clone, Debug)]
pub(crate) enum Flaw {
    NoChoices,
    Regex { source: String, cause: String },
}

impl Flaw {
    /// The most bytes of a regex that its error repeats.
    const MAX_SOURCE: usize = 240;

    fn describe(&self, secrets: &Secrets) -> String {
        let Self::Regex { source, cause } = self else {
            return "`any` was given no patterns".to_owned();
        };
        let shown = floor_boundary(source, Self::MAX_SOURCE);
        let mut head = String::new();
        for c in secrets.mask_part(source, 0..shown).chars() {
            if c.is_control() {
                head.extend(c.escape_debug())
            } else {
                head.push(c)
            }
        }
        match source.len() - shown {
            0 => format!("the regex `{head}` is invalid: {cause}"),
            cut => format!("the regex `{head}`… ({cut} more bytes) is invalid: {cause}"),
        }
    }
}

/// A regex in which `^` and `$` match at each line.
///
/// If it does not compile, the call that uses it fails with
/// [`Invalid`](crate::ErrorKind::Invalid).
pub fn re(regex: impl AsRef<str>) -> Pattern {
    let source = regex.as_ref();
    Pattern::of(match RegexBuilder::new(source).multi_line(true).build() {
        Ok(regex) => Needle::Regex(Expression::ours(regex)),
        Err(error) => {
            let error = error.to_string();
            let last_line = error.lines().last().unwrap_or_default();
            let cause = last_line.trim_start_matches("error: ");
            Needle::Invalid(Flaw::Regex {
                source: source.to_owned(),
                cause: cause.to_owned(),
            })
        }
    })
}

/// One whole, finished line. The match includes its newline.
///
/// `line("42")` matches neither `142` nor a `42` whose line is still open. A screen has no
/// open lines: there it matches any row that holds just that text.
pub fn line(text: impl AsRef<str>) -> Pattern {
    Pattern::of(Needle::Line(text.as_ref().to_owned()))
}

/// Whichever pattern matches earliest, or the first listed of those that start together.
///
/// [`Match::index`](crate::Match::index) tells which. To mix kinds, use [`Pattern::or`].
pub fn any(patterns: impl IntoIterator<Item = impl Into<Pattern>>) -> Pattern {
    let mut all = Pattern {
        choices: Vec::new(),
    };
    for pattern in patterns {
        all = all.or(pattern);
    }
    if all.choices.is_empty() {
        return Pattern::of(Needle::Invalid(Flaw::NoChoices));
    }
    all
}

impl Pattern {
    fn of(needle: Needle) -> Self {
        Self {
            choices: vec![Choice { index: 0, needle }],
        }
    }

    /// Adds an alternative, as in `re(r"\d+ passed").or("error")`. See [`any`].
    pub fn or(mut self, other: impl Into<Pattern>) -> Self {
        let index = self.choices.last().map_or(0, |last| last.index + 1);
        let added = other.into().choices.into_iter();
        self.choices
            .extend(added.map(|choice| Choice { index, ..choice }));
        self
    }

    pub(crate) fn check(&self, secrets: &Secrets) -> Result<()> {
        for choice in &self.choices {
            if let Needle::Invalid(flaw) = &choice.needle {
                return Err(Error::invalid(
                    flaw.describe(&secrets.and_those_of_process()),
                ));
            }
        }
        Ok(())
    }

    /// Whether a search of so many bytes could overrun a deadline. A regex can be slow on the shortest text.
    pub(crate) fn could_be_slow(&self, bytes: usize) -> bool {
        const LARGE: usize = 128 << 10;
        bytes.saturating_mul(self.choices.len()) > LARGE || (bytes > 0 && self.has_regex())
    }

    pub(crate) fn has_regex(&self) -> bool {
        self.needles().any(|needle| needle.regex().is_some())
    }

    /// The length of the longest match that ends where `text` does.
    pub(crate) fn length_at_end(&self, text: &str) -> Option<usize> {
        let at_end = |needle: &Needle| {
            let mut found = needle.find(text, 0)?;
            while found.end < text.len() {
                let first = text[found.start..].chars().next()?;
                found = needle.find(text, found.start + first.len_utf8())?;
            }
            Some(found.len())
        };
        self.needles().filter_map(at_end).max()
    }

    pub(crate) fn needles(&self) -> impl Iterator<Item = &Needle> {
        self.choices.iter().map(|choice| &choice.needle)
    }
}

impl Needle {
    pub(crate) fn regex(&self) -> Option<&Regex> {
        match self {
            Self::Regex(expression) => Some(&expression.regex),
            _ => None,
        }
    }

    /// A regex that matches all that this does, or `None` if it cannot be told.
    pub(crate) fn widest_reading(&self) -> Option<Hir> {
        match self {
            Self::Literal(text) => Some(Hir::literal(text.as_bytes())),
            Self::Line(text) => {
                let returns = Hir::repetition(Repetition {
                    min: 0,
                    max: None,
                    greedy: true,
                    sub: Box::new(Hir::literal(*b"\r")),
                });
                let parts = [Hir::literal(text.as_bytes()), returns, Hir::literal(*b"\n")];
                Some(Hir::concat(parts.into()))
            }
            Self::Regex(expression) => expression.widest_reading(),
            Self::Invalid(_) => None,
        }
    }

    /// The text before `from` only decides whether a line or a word starts there.
    pub(crate) fn find(&self, text: &str, from: usize) -> Option<Range<usize>> {
        match self {
            Self::Literal(literal) => find_literal(literal, text, from),
            Self::Line(line) => find_line(line, text, from),
            Self::Regex(expression) => expression.find(text, from),
            Self::Invalid(_) => None,
        }
    }
}

fn find_literal(literal: &str, text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text[from..].find(literal)?;
    Some(start..start + literal.len())
}

fn find_line(line: &str, text: &str, mut from: usize) -> Option<Range<usize>> {
    loop {
        let found = find_literal(line, text, from)?;
        if found.start == 0 || text.as_bytes()[found.start - 1] == b'\n' {
            // In raw text a line ends with carriage returns too.
            let rest = text[found.end..].trim_start_matches('\r');
            if let Some(rest) = rest.strip_prefix('\n') {
                return Some(found.start..text.len() - rest.len());
            }
        }
        from = found.start + text[found.start..].find('\n')? + 1;
    }
}

impl From<String> for Pattern {
    fn from(literal: String) -> Self {
        Self::of(Needle::Literal(literal))
    }
}

impl From<&str> for Pattern {
    fn from(literal: &str) -> Self {
        literal.to_owned().into()
    }
}

impl From<&String> for Pattern {
    fn from(literal: &String) -> Self {
        literal.clone().into()
    }
}

impl From<Regex> for Pattern {
    fn from(regex: Regex) -> Self {
        Self::of(Needle::Regex(Expression::users(regex)))
    }
}

impl From<&Regex> for Pattern {
    fn from(regex: &Regex) -> Self {
        regex.clone().into()
    }
}

impl From<&Pattern> for Pattern {
    fn from(pattern: &Pattern) -> Self {
        pattern.clone()
    }
}

/// The last character boundary of `text` that is not past `at`.
pub(crate) fn floor_boundary(text: &str, at: usize) -> usize {
    let mut at = if at < text.len() { at } else { text.len() };
    while !text.is_char_boundary(at) {
        at -= 1;
    }
    at
}
