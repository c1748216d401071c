//! The report's hints. Each is given only when it is known to be true.

use std::ops::Range;
use std::sync::Arc;

use regex::Regex;

use super::closest::closest;
use super::facts::Facts;
use super::failure::Failure;
use super::steps::Aim;
use super::turns;
use super::words::{self, quote};
use crate::cause::{Cause, Delay};
use crate::output::{Finder, Form, Offsets, Origin, Outputs, Position, Stream, Visible};
use crate::pattern::{Needle, Pattern, floor_boundary};
use crate::pty::Source;
use crate::screen::Screen;
use crate::secrets::Secrets;
use crate::spec::Spec;

/// How much of each stream is searched for the pattern.
const REACH: u64 = 256 << 10;
/// How far a match that began before some point is followed past it.
const OVERHANG: u64 = 1024;
/// The pattern is sought in this many of the last echoes.
const MAX_ECHOES: usize = 16;
/// The closest text is sought in this much of the end.
const CLOSEST_REACH: usize = 8 << 10;

/// `leaks` tells whether the report hides a secret that the child printed.
pub(super) fn all(facts: &Facts<'_>, leaks: bool) -> Vec<String> {
    let mut hints = Vec::from_iter(facts.pattern_hint.clone());
    hints.extend(facts.failure.and_then(|it| for_timeout(facts, it)));
    hints.extend(
        facts
            .hope()
            .and_then(turns::hint_for_waker)
            .map(String::from),
    );
    if facts.later_screen.is_some() {
        hints.push(
            "the screen changed after the test's last look. If that look came too early, wait with \
             expect or expect_screen"
                .into(),
        );
    }
    if let Some(subject) = facts.output.unanswered_query {
        let remedy = if facts.spec.answer_queries {
            "expect the query on raw() and send the reply"
        } else {
            "remove answer_queries(false)"
        };
        hints.push(format!(
            "the child's last query, for {subject}, went unanswered. If it waits for that, {remedy}"
        ));
    }
    if let features @ [_, ..] = &facts.output.unsupported[..] {
        let features = facts.secrets.mask(&features.join(", "));
        hints.push(format!(
            "the screen may differ from a real terminal's, since it does not draw what the child asked for: {features}. \
             Turn that off in the program, or check the text with expect"
        ));
    }
    if facts.child.is_closed {
        hints.push(
            "the Session was dropped or closed while this view lived on, and that ends the child: \
             keep the Session in a variable"
                .into(),
        );
    }
    if cfg!(unix) && lacks_term(facts.spec) {
        hints.push(
            "env_clear left the child no TERM, which many programs need: add \
             env(\"TERM\", \"xterm-256color\")"
                .into(),
        );
    }
    if leaks {
        hints.push("the child printed a secret, or part of one: it is masked with *".into());
    }
    hints
}

fn for_timeout(facts: &Facts<'_>, failure: &Failure) -> Option<String> {
    let has_timer = (facts.clock.as_ref()).is_some_and(|clock| clock.next_timer.is_some());
    match &failure.cause {
        Cause::Timeout(Delay::NotIdle(_)) if failure.step.verb == super::Step::CLOSE => Some(
            "close waits until the function has answered the last input. To end it in the middle of that \
             work, call kill() first"
                .into(),
        ),
        Cause::Timeout(Delay::NotIdle(reason)) => turns::hint(reason, &failure.step.aim, facts.setting),
        Cause::Timeout(Delay::Aim) if has_timer => Some(format!(
            "the wait covered at most {} of the child's time. For what comes later, call advance first",
            words::duration(failure.timeout)
        )),
        _ => None,
    }
}

fn lacks_term(spec: &Spec) -> bool {
    // What `configure` does to the environment cannot be seen.
    let mut is_decided = spec.inherit_env || spec.is_configured();
    spec.change_env(|name, _| is_decided |= name == "TERM");
    !is_decided
}

/// A copy of part of a stream.
struct Passage {
    text: String,
    /// What comes before this only tells whether a line or a word starts there.
    from: usize,
    /// A match counts only if it starts before this.
    until: usize,
    /// The stream goes on after it.
    is_cut: bool,
}

impl Passage {
    /// Copies up to `REACH` bytes before `to`, but none before `from`, and `OVERHANG` bytes after it.
    fn new(outputs: &Outputs, stream: Stream, from: u64, to: u64) -> Self {
        let tape = outputs.tape(stream);
        let end = to.saturating_add(OVERHANG).min(tape.end());
        let from = tape.boundary(from.max(end.saturating_sub(REACH)));
        let context = tape.context(from);
        Self {
            text: [context, tape.between(from, end)].concat(),
            from: context.len(),
            until: context.len() + to.saturating_sub(from).min(2 * REACH) as usize,
            is_cut: end < tape.end(),
        }
    }

    /// The end of what a reader sees from an offset on.
    fn seen(visible: Visible<'_>, from: u64) -> Self {
        let from = visible.offset_of(from);
        let end = visible.end();
        let oldest = end.saturating_sub(REACH).max(visible.start());
        let from = if from < oldest {
            visible.next_boundary(oldest)
        } else {
            from
        };
        let context = visible.context(from);
        let text = context.to_owned() + &visible.copy(from, end);
        Self::uncut(text, context.len())
    }

    fn uncut(text: String, from: usize) -> Self {
        Self {
            text,
            from,
            until: usize::MAX,
            is_cut: false,
        }
    }

    /// A match that ends where the copy is cut does not count, since `$` or `\b` would match there.
    fn has(&self, finder: &Finder) -> bool {
        let found = finder.find(&self.text, self.from);
        found.is_some_and(|(_, found)| {
            found.start < self.until && (!self.is_cut || found.end < self.text.len())
        })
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
    echoed: Vec<Elsewhere>,
    elsewhere: Vec<Elsewhere>,
}

impl Evidence {
    /// `start` is the view's mark, `position` its read position, and `visible` what it sees.
    pub(crate) fn gather(
        aim: &Aim,
        outputs: &Outputs,
        stream: Stream,
        start: Offsets,
        position: Position,
        visible: Visible<'_>,
    ) -> Option<Self> {
        let place = |stream, from, to, hint: &str| Elsewhere {
            passage: Passage::new(outputs, stream, from, to),
            hint: hint.to_owned(),
        };
        let whole = |form, hint| place(stream.in_form(form), start.of(form), u64::MAX, hint);
        let mut echoed = Vec::new();
        let (pattern, searched, elsewhere) = match aim {
            Aim::OnScreen(pattern) => {
                let printed = "it was printed, but is not on the screen now: use expect";
                (pattern, None, vec![whole(Form::Text, printed)])
            }
            Aim::Text(pattern) => {
                let mark = start.of(stream.form);
                let passed = "it came before the read position, so an earlier step passed over it: \
                    swap the steps, or use contains";
                let split = "it is in the text, but escapes or line ends split it in the raw output: \
                    leave out raw()";
                let echo = "it is only in the echo of a line that the test typed, which expect passes \
                    over. To wait for the echo itself, use expect_screen";
                let echoes = echo_spans(outputs, stream, position, visible).into_iter();
                echoed.extend(echoes.map(|span| place(stream, span.start, span.end, echo)));
                let mut elsewhere = Vec::from([
                    place(stream, mark, position.offset, passed),
                    place(
                        stream,
                        0,
                        mark,
                        "it came before the mark: take the mark earlier",
                    ),
                    match stream.form {
                        Form::Text => whole(Form::Raw, "it is in the raw output only: use raw()"),
                        Form::Raw => whole(Form::Text, split),
                    },
                ]);
                for source in Source::ALL {
                    let other = Stream {
                        source,
                        form: Form::Text,
                    };
                    if source != stream.source && outputs.tape(other).end() > 0 {
                        let view = match source {
                            Source::Terminal => "the session itself".into(),
                            pipe => format!("{}()", words::source(pipe)),
                        };
                        let hint = format!("it went to {}: use {view}", words::stream(source));
                        elsewhere.push(place(other, 0, u64::MAX, &hint));
                    }
                }
                let searched = Passage::seen(visible, position.offset);
                (pattern, Some(searched), elsewhere)
            }
            _ => return None,
        };
        Some(Self {
            pattern: Arc::clone(pattern),
            searched,
            echoed,
            elsewhere,
        })
    }

    /// Whether `hint` needs a time limit. It gets none otherwise, since a slow machine would then lose it.
    pub(crate) fn could_be_slow(&self, screen: Option<&Screen>) -> bool {
        const MOST_COMPARISONS: usize = 256 << 10;
        let cells = screen.map_or(0, Screen::cell_count);
        let searched = self.searched.as_ref().map_or(cells, |it| it.text.len());
        // A literal is compared with the text at every place, and is tried as a regex, which a count can make huge.
        let is_heavy = |needle: &Needle| match needle {
            Needle::Literal(text) | Needle::Line(text) => {
                text.contains('{') || text.len().saturating_mul(searched) > MOST_COMPARISONS
            }
            _ => false,
        };
        let others = self.elsewhere.iter().chain(&self.echoed);
        let bytes = cells + searched + others.map(|it| it.passage.text.len()).sum::<usize>();
        self.pattern.could_be_slow(bytes) || self.pattern.needles().any(is_heavy)
    }

    pub(crate) fn hint(self, screen: Option<&Screen>, secrets: &Secrets) -> Option<String> {
        let finder = Finder::new(Arc::clone(&self.pattern));
        let on_screen = || screen.is_some_and(|screen| screen.locate(&self.pattern).is_some());
        let searched = match self.searched {
            Some(passage) => passage,
            None if on_screen() => return None,
            None => Passage::uncut(screen?.text(), 0),
        };
        if let Some(place) = self.echoed.into_iter().find(|it| it.passage.has(&finder)) {
            return Some(place.hint);
        }
        // The child went on after the search gave up.
        if searched.has(&finder) {
            return None;
        }
        let mut elsewhere = self.elsewhere.into_iter();
        if let Some(place) = elsewhere.find(|place| place.passage.has(&finder)) {
            return Some(place.hint);
        } else if on_screen() {
            return Some(
                "it is on the screen, but not in the text searched: use expect_screen".into(),
            );
        }
        hint_for_mistyped(&self.pattern, &searched, secrets)
    }
}

/// The last few parts of the text in which a reader passes over an echo. Just after `enter`, the first is
/// the line that was typed on.
fn echo_spans(
    outputs: &Outputs,
    stream: Stream,
    position: Position,
    visible: Visible<'_>,
) -> Vec<Range<u64>> {
    let from = position.offset;
    let entered = matches!(position.origin, Origin::Entered(_)).then(|| {
        let tape = outputs.tape(stream);
        let before = tape.between(from.saturating_sub(REACH), from);
        let line = before.rsplit('\n').next().unwrap_or_default();
        from - line.len() as u64..from
    });
    let is_text = stream.form == Form::Text;
    let echoes = outputs[stream.source].echoes.echo_in(&(from..u64::MAX));
    let typed = echoes.iter().filter(move |_| is_text).cloned();
    let gaps = visible.gaps().rev().take(MAX_ECHOES);
    let spans = typed.rev().take(MAX_ECHOES).chain(gaps);
    let unread = spans.filter(|span| span.end > from);
    entered.into_iter().chain(unread).collect()
}

/// The hint for a literal that was meant as a regex, or that is nearly in the text.
fn hint_for_mistyped(pattern: &Pattern, searched: &Passage, secrets: &Secrets) -> Option<String> {
    let all = &searched.text;
    let mut start = floor_boundary(all, all.len().saturating_sub(CLOSEST_REACH));
    if start > searched.from {
        // What is left of a line or a word that is cut here would pass for a whole one.
        let edge = all[start..].find('\n').or(all[start..].find(' '));
        start += edge.unwrap_or(0);
    }
    let recent = secrets.mask_part(all, start.max(searched.from)..all.len());
    let mut misses = Vec::new();
    for needle in pattern.needles().filter(|it| it.regex().is_none()).take(4) {
        match needle {
            Needle::Literal(text) if matches_as_regex(text, searched) => {
                let text = quote(text, secrets);
                return Some(format!(
                    "{text} is taken literally, but would match as a regex: use re(…)"
                ));
            }
            Needle::Literal(text) => misses.extend(closest(text, &recent, false).zip(Some(text))),
            Needle::Line(text) => misses.extend(closest(text, &recent, true).zip(Some(text))),
            _ => {}
        }
    }
    let (best, wanted) = misses.into_iter().min_by_key(|(miss, _)| miss.edits)?;
    let mut hint = format!("the closest text is {}", quote(best.text, secrets));
    if let Some(spelling) = best.spelling(&secrets.mask(wanted)) {
        hint += &format!(", which is spelled differently: {spelling}");
    }
    Some(hint)
}

fn matches_as_regex(literal: &str, searched: &Passage) -> bool {
    let matches = |regex: Regex| {
        let found = regex.find_at(&searched.text, searched.from);
        found.is_some_and(|found| !found.is_empty())
    };
    literal.len() <= 1024
        && literal.contains(['\\', '.', '+', '*', '?', '(', '|', '[', '{', '^', '$'])
        && Regex::new(&format!("(?m){literal}")).is_ok_and(matches)
}
