//! Every hint. One is given only when it is true.

use std::sync::Arc;

use regex::Regex;

use super::closest::closest;
use super::facts::Facts;
use super::steps::Aim;
use super::words::{self, quote};
use crate::output::{Finder, Form, Offsets, Outputs, Stream};
use crate::pattern::{Needle, Pattern, floor_boundary};
use crate::pty::Source;
use crate::screen::Screen;
use crate::secrets::Secrets;

/// How much of each stream is searched for the pattern.
const REACH: u64 = 256 << 10;
/// How far a match that began before some point is followed past it.
const OVERHANG: u64 = 1024;
/// The closest text is sought in this much of the end.
const CLOSEST_REACH: usize = 8 << 10;

/// `leaks` tells whether the report's excerpts hide a secret that the child printed.
pub(super) fn all(facts: &Facts<'_>, leaks: bool) -> Vec<String> {
    let mut hints = Vec::from_iter(facts.finding.clone());
    if let Some(subject) = facts.output.unanswered_query {
        hints.push(format!(
            "the child's last query, for {subject}, went unanswered"
        ));
    }
    let on_screen = |screen: &Screen| facts.secrets.leak_in(&screen.text());
    if leaks || (!facts.secrets.is_empty() && facts.screen.as_ref().is_some_and(on_screen)) {
        hints.push("the child printed a secret, or part of one: it is masked with *".into());
    }
    hints
}

/// A copy of part of a stream.
struct Passage {
    text: String,
    /// What comes before this only tells whether a line or a word starts there.
    from: usize,
}

impl Passage {
    /// The end of what lies between two offsets.
    fn new(outputs: &Outputs, stream: Stream, from: u64, to: u64) -> Self {
        let tape = outputs.tape(stream);
        let to = to.min(tape.end());
        let from = tape.boundary(from.max(to.saturating_sub(REACH)));
        Self {
            text: [tape.context(from), tape.between(from, to)].concat(),
            from: tape.context(from).len(),
        }
    }

    fn has(&self, finder: &mut Finder) -> bool {
        finder.find(&self.text, self.from).is_some()
    }
}

/// Somewhere that a call did not search, and the hint to give if the pattern is there.
struct Elsewhere {
    passage: Passage,
    hint: String,
}

/// The places that a missing pattern may be in. Searching them can be slow, so it is done apart from
/// the rest of the report.
pub(crate) struct Evidence {
    pattern: Arc<Pattern>,
    /// `None` if it was the screen that was searched.
    searched: Option<Passage>,
    elsewhere: Vec<Elsewhere>,
}

impl Evidence {
    /// `start` is the view's mark, and `position` its read position.
    pub(crate) fn gather(
        aim: &Aim,
        outputs: &Outputs,
        stream: Stream,
        start: Offsets,
        position: u64,
    ) -> Option<Self> {
        let place = |stream, from, to, hint: &str| Elsewhere {
            passage: Passage::new(outputs, stream, from, to),
            hint: hint.to_owned(),
        };
        let whole = |form, hint| place(stream.in_form(form), start.of(form), u64::MAX, hint);
        let (pattern, searched, elsewhere) = match aim {
            Aim::OnScreen(pattern) => {
                let printed = "it was printed, but is not on the screen now: use expect";
                (pattern, None, vec![whole(Form::Text, printed)])
            }
            Aim::Text(pattern) => {
                let mark = start.of(stream.form);
                let passed = "it came before the read position, so an earlier step passed over it";
                let split =
                    "it is in the text, but escapes or line ends split it in the raw output";
                let mut elsewhere = vec![
                    place(stream, mark, position + OVERHANG, passed),
                    place(stream, 0, mark + OVERHANG, "it came before the mark"),
                    match stream.form {
                        Form::Text => whole(Form::Raw, "it is in the raw output only: use raw()"),
                        Form::Raw => whole(Form::Text, split),
                    },
                ];
                for source in Source::ALL {
                    let other = Stream {
                        source,
                        form: Form::Text,
                    };
                    if source != stream.source && outputs.tape(other).end() > 0 {
                        let hint = format!("it went to {}", words::stream(source));
                        elsewhere.push(place(other, 0, u64::MAX, &hint));
                    }
                }
                let searched = Passage::new(outputs, stream, position, u64::MAX);
                (pattern, Some(searched), elsewhere)
            }
            _ => return None,
        };
        Some(Self {
            pattern: Arc::clone(pattern),
            searched,
            elsewhere,
        })
    }

    /// How many bytes `hint` searches.
    pub(crate) fn size(&self) -> usize {
        let elsewhere = self.elsewhere.iter().map(|place| &place.passage);
        elsewhere
            .chain(&self.searched)
            .map(|passage| passage.text.len())
            .sum()
    }

    pub(crate) fn hint(self, screen: Option<&Screen>, secrets: &Secrets) -> Option<String> {
        let mut finder = Finder::new(Arc::clone(&self.pattern));
        let on_screen = || screen.is_some_and(|screen| screen.locate(&self.pattern).is_some());
        let searched = match self.searched {
            Some(passage) => passage,
            None if on_screen() => return None,
            None => Passage {
                text: screen?.text(),
                from: 0,
            },
        };
        // The child went on after the search gave up.
        if searched.has(&mut finder) {
            return None;
        }
        let mut elsewhere = self.elsewhere.into_iter();
        if let Some(place) = elsewhere.find(|place| place.passage.has(&mut finder)) {
            return Some(place.hint);
        } else if on_screen() {
            return Some(
                "it is on the screen, but not in the text searched: use expect_screen".into(),
            );
        }
        mistyped(&self.pattern, &searched.text[searched.from..], secrets)
    }
}

/// A literal that was meant as a regex, or one that is nearly there.
fn mistyped(pattern: &Pattern, searched: &str, secrets: &Secrets) -> Option<String> {
    let start = floor_boundary(searched, searched.len().saturating_sub(CLOSEST_REACH));
    let recent = secrets.mask_part(searched, start..searched.len());
    let mut misses = Vec::new();
    for needle in pattern.needles().filter(|it| it.regex().is_none()).take(4) {
        match needle {
            Needle::Literal(text) if matches_as_regex(text, searched) => {
                let text = quote(text, secrets);
                return Some(format!(
                    "{text} is taken literally, but would match as a regex: use re(…)"
                ));
            }
            Needle::Literal(text) => misses.extend(closest(text, &recent, false)),
            Needle::Line(text) => misses.extend(closest(text, &recent, true)),
            _ => {}
        }
    }
    let best = misses.into_iter().min_by_key(|miss| miss.edits)?;
    Some(format!("the closest text is {}", quote(best.text, secrets)))
}

fn matches_as_regex(literal: &str, text: &str) -> bool {
    literal.len() <= 1024
        && regex::escape(literal) != literal
        && Regex::new(&format!("(?m){literal}"))
            .is_ok_and(|regex| regex.find(text).is_some_and(|found| !found.is_empty()))
}
