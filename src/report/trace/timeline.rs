//! The steps, and how far the output had got at each. Nothing is drawn until a page is saved.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::error::ErrorKind;
use crate::report::steps::{Step, outcome};
use crate::secrets::Secrets;

/// Past this, the oldest steps go.
const MAX_STEPS: usize = 20_000;

/// A place in the raw history.
#[derive(Clone, Copy, Default)]
pub(crate) struct Point {
    pub(crate) offset: u64,
    /// How many resizes there have been at that very offset.
    pub(crate) resizes: usize,
}

pub(crate) struct Entry {
    /// In words, because a pattern can be large. They are masked again for later secrets.
    pub(super) call: String,
    pub(super) place: String,
    pub(super) ended: Duration,
    pub(super) outcome: &'static str,
    /// Where it first typed or resized.
    acted_at: Option<Point>,
    ended_at: Point,
}

#[derive(Clone, Default)]
pub(crate) struct Timeline {
    pub(super) entries: VecDeque<Arc<Entry>>,
    /// How many steps came before those.
    pub(super) dropped: usize,
    /// It stays out of an open synchronized update.
    now: Point,
    raw_end: u64,
    /// That of the step in progress.
    acted_at: Option<Point>,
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
            self.now = Point { offset, resizes: 0 };
        }
    }

    pub(crate) fn step(
        &mut self,
        step: &Step,
        ended: Duration,
        failure: Option<ErrorKind>,
        secrets: &Secrets,
    ) {
        self.push(
            step.describe(secrets),
            step.place(),
            ended,
            outcome(failure),
        );
    }

    /// Stands for a panic of the test's own, whose place is not known.
    pub(crate) fn panic(&mut self, at: Duration) {
        self.push("the test".into(), String::new(), at, "panicked");
    }

    fn push(&mut self, call: String, place: String, ended: Duration, outcome: &'static str) {
        if self.entries.len() == MAX_STEPS {
            self.entries.pop_front();
            self.dropped += 1;
        }
        self.entries.push_back(Arc::new(Entry {
            call,
            place,
            ended,
            outcome,
            acted_at: self.acted_at.take(),
            ended_at: self.now,
        }));
    }

    /// Where the first step began, and then where the screen after each is taken.
    ///
    /// An input returns before the child has answered it. So its screen is the one that the next input
    /// meets, or the one with which the next wait ends.
    pub(crate) fn points(&self) -> Vec<Point> {
        let start = self.entries.front().and_then(|first| first.acted_at);
        let after = self.entries.iter().enumerate().map(|(index, entry)| {
            match self.entries.get(index + 1) {
                Some(next) if entry.acted_at.is_some() => next.acted_at.unwrap_or(next.ended_at),
                Some(next) => next.acted_at.unwrap_or(entry.ended_at),
                None => entry.ended_at,
            }
        });
        [start.unwrap_or_default()]
            .into_iter()
            .chain(after)
            .collect()
    }

    pub(crate) fn drop_first(&mut self, count: usize) {
        self.entries.drain(..count);
        self.dropped += count;
    }
}
