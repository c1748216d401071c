//! The steps, and how far the output had got at each. Nothing is drawn until a page is saved.

use std::collections::VecDeque;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use crate::panics::Panic;
use crate::report::facts::Facts;
use crate::report::steps::{self, Taken};
use crate::report::words;
use crate::secrets::Secrets;

/// Past this, the oldest steps are dropped.
const MAX_STEPS: usize = 20_000;

/// A place in the raw history.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TracePoint {
    pub(crate) offset: u64,
    /// How many resizes there have been at that very offset.
    pub(crate) resizes: usize,
}

#[derive(Default)]
pub(crate) struct TracedStep {
    /// The call is kept as words, because a pattern can be large. The page masks them again, for later secrets.
    pub(super) call: String,
    pub(super) place: String,
    pub(super) ended: Duration,
    pub(super) waited: Option<Duration>,
    /// It is empty unless the step failed.
    pub(super) failure: &'static str,
    pub(super) note: String,
    /// Where it was called from if it is a look, and how many calls it stands for.
    look_caller: Option<&'static Location<'static>>,
    calls: u64,
    /// Where it first typed or resized.
    acted_at: Option<TracePoint>,
    ended_at: TracePoint,
}

#[derive(Clone, Default)]
pub(crate) struct Timeline {
    pub(super) entries: VecDeque<Arc<TracedStep>>,
    /// How many steps came before those.
    pub(super) dropped: usize,
    /// How far the output has come, short of any synchronized update that is still open.
    now: TracePoint,
    raw_end: u64,
    /// Where the step in progress first typed or resized.
    acted_at: Option<TracePoint>,
    /// The place and the message of the test's own panic, masked.
    pub(super) panic: String,
}

impl Timeline {
    pub(crate) fn output(&mut self, whole_until: u64, raw_end: u64) {
        self.raw_end = raw_end;
        self.move_to(whole_until);
    }

    pub(crate) fn input(&mut self) {
        self.acted_at.get_or_insert(self.now);
    }

    pub(crate) fn resize(&mut self) {
        self.input();
        self.move_to(self.raw_end);
        self.now.resizes += 1;
    }

    fn move_to(&mut self, offset: u64) {
        if offset > self.now.offset {
            self.now = TracePoint { offset, resizes: 0 };
        }
    }

    /// `seen_until` is the raw offset up to which a look saw the output.
    pub(crate) fn step(
        &mut self,
        taken: &Taken,
        ended: Duration,
        seen_until: Option<u64>,
        secrets: &Secrets,
    ) {
        let replaced = taken.replaces(self.entries.iter().map(|it| it.look_caller));
        let replaced = replaced.and_then(|index| self.entries.remove(index));
        let calls = replaced.map_or(1, |it| it.calls + 1);
        let earlier = seen_until.filter(|&offset| offset < self.now.offset);
        let acted_at = self.acted_at.take();
        self.push(TracedStep {
            call: taken.step.describe(secrets),
            place: taken.step.place(),
            ended,
            waited: Some(taken.waited),
            failure: taken.outcome.failure(),
            note: taken.outcome.note(calls),
            look_caller: taken.look_caller(),
            calls,
            acted_at,
            ended_at: earlier.map_or(self.now, |offset| TracePoint { offset, resizes: 0 }),
        });
    }

    /// Adds a step for a panic of the test's own, and one more if the report has a later screen.
    pub(crate) fn panic(&mut self, panic: Option<&Panic>, ended: Duration, facts: &Facts<'_>) {
        let place = panic.and_then(|it| it.place.as_ref());
        let origin = facts.screen_origin.describe();
        let ended_at = self.now;
        self.push(TracedStep {
            call: "the test".into(),
            place: place.map_or_else(String::new, |at| steps::place(&at.file, at.line)),
            ended,
            failure: "panicked",
            note: origin.map_or_else(String::new, |it| format!("the screen is {it}")),
            ended_at,
            ..TracedStep::default()
        });
        if facts.later_screen.is_some() {
            self.push(TracedStep {
                call: "a later screen".into(),
                ended,
                ended_at,
                ..TracedStep::default()
            });
        }
        let describe = |it: &Panic| words::panic("the test", &it.to_string(), &facts.secrets);
        self.panic = panic.map(describe).unwrap_or_default();
    }

    fn push(&mut self, entry: TracedStep) {
        if self.entries.len() == MAX_STEPS {
            self.entries.pop_front();
            self.dropped += 1;
        }
        self.entries.push_back(Arc::new(entry));
    }

    /// Where the first step began, and then where the screen after each is taken.
    ///
    /// An input returns before the child has answered it. So its screen is the one that the next input
    /// meets, or the one with which the next wait ends. A look's screen is the one that it saw.
    pub(crate) fn points(&self) -> Vec<TracePoint> {
        let start = self.entries.front().and_then(|first| first.acted_at);
        let after = self.entries.iter().enumerate().map(|(index, entry)| {
            match self.entries.get(index + 1) {
                _ if entry.look_caller.is_some() => entry.ended_at,
                Some(next) if entry.acted_at.is_some() => next.acted_at.unwrap_or(next.ended_at),
                Some(next) => next.acted_at.unwrap_or(entry.ended_at),
                None => entry.ended_at,
            }
        });
        // A look can end after another thread's step, and have seen less.
        let mut latest = TracePoint::default();
        let in_order = |point: TracePoint| {
            latest = latest.max(point);
            latest
        };
        let all = [start.unwrap_or_default()].into_iter().chain(after);
        all.map(in_order).collect()
    }

    pub(crate) fn drop_first(&mut self, count: usize) {
        self.entries.drain(..count);
        self.dropped += count;
    }
}
