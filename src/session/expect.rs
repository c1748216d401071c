//! `expect`: waits for a pattern and moves the read position.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::MutexGuard;

use super::View;
use super::call::{Call, Stop, abandonable};
use super::failure::Subject;
use super::shared::{Locked, Shared, State};
use super::view::Position;
use crate::error::{Error, Result};
use crate::output::{Match, Search};
use crate::pattern::Pattern;
use crate::pty::Deadline;
use crate::report::{self, Detail};

/// Once a search has passed over this many bytes, it lets reads gather between scans. Waking for each
/// would take the CPU from the child and the reader.
const FLOOD: u64 = 64 << 10;
const FLOOD_PACE: Duration = Duration::from_micros(500);

/// A match that nobody has taken yet.
pub(super) struct Candidate {
    found: Match,
    from: u64,
    end: u64,
}

/// A search for which the history already keeps what it needs.
pub(super) struct Begun {
    /// `None` if that was gone.
    search: Option<Search>,
    pub(super) number: u64,
}

impl View {
    /// Waits for the pattern in the text after the read position, and moves that past the match.
    ///
    /// It fails at the timeout, or at once when the child has ended and all its output is in.
    #[track_caller]
    pub fn expect(&self, pattern: impl Into<Pattern>) -> Match {
        self.or_panic(self.try_expect(pattern))
    }

    /// Like [`expect`](Self::expect), but returns the failure. That leaves the read position alone.
    #[track_caller]
    pub fn try_expect(&self, pattern: impl Into<Pattern>) -> Result<Match> {
        let pattern = Arc::new(pattern.into());
        pattern.check()?;
        let call = self.call("expect", Detail::Pattern(Arc::clone(&pattern)));
        let mut state = self.shared.state.lock();
        loop {
            let begun = self.begin_search(&mut state, &pattern);
            match call.search(&mut state, begun) {
                Ok(candidate) => {
                    if let Some(found) = call.take(candidate) {
                        call.succeed(&mut state);
                        return Ok(found);
                    }
                }
                Err(stop) => {
                    drop(state);
                    return Err(call.miss(stop, pattern));
                }
            }
        }
    }

    pub(super) fn begin_search(&self, state: &mut State, pattern: &Arc<Pattern>) -> Begun {
        let (stream, from) = (self.stream, self.position.lock().offset);
        state.searches += 1;
        let number = state.searches;
        let search = (from >= state.output.oldest(stream)).then(|| {
            state.pins.push((number, stream, from));
            Search::new(Arc::clone(pattern), &state.output, stream, from)
        });
        Begun { search, number }
    }
}

impl Shared {
    /// Frees the history that a search held, if it still holds any.
    pub(super) fn unpin(&self, state: &mut State, number: u64) {
        state.pins.retain(|pin| pin.0 != number);
        self.room.notify_one();
    }
}

impl Call<'_> {
    /// Gives `None` if another thread moved the read position meanwhile.
    pub(super) fn take(&self, candidate: Candidate) -> Option<Match> {
        let mut position = self.view.position.lock();
        if position.offset != candidate.from {
            return None;
        }
        *position = Position {
            offset: candidate.end,
            set_by: Some(("the match", self.step.caller)),
        };
        Some(candidate.found)
    }

    pub(super) fn miss(self, stop: Stop, pattern: Arc<Pattern>) -> Error {
        let aim = format!(
            "expected {}",
            report::pattern(&pattern, &self.shared.state.lock().secrets)
        );
        self.fail(
            stop,
            [aim, "it did not appear".into()],
            Subject::Text(pattern),
        )
    }

    pub(super) fn search(&self, state: &mut Locked<'_>, begun: Begun) -> Result<Candidate, Stop> {
        let search = begun.search.ok_or(Stop::Dropped)?;
        let outcome = self.follow(state, search, begun.number);
        self.shared.unpin(state, begun.number);
        outcome
    }

    fn follow(
        &self,
        state: &mut Locked<'_>,
        mut search: Search,
        number: u64,
    ) -> Result<Candidate, Stop> {
        let (stream, from) = (self.view.stream, search.from);
        let output_end = |state: &State| state.output.tape(stream).end();
        let mut end_at_deadline = None;
        loop {
            // Only cleanup cuts what a search has pinned.
            if search.end < state.output.tape(stream).start() {
                return Err(Stop::Dropped);
            }
            search.fill(&state.output);
            let pin = pin(state, number);
            state.pins[pin].2 = search.needs();
            self.shared.room.notify_one();
            search = MutexGuard::unlocked(state, || {
                let is_heavy = search.is_heavy();
                let scan = move || {
                    search.scan();
                    search
                };
                if is_heavy {
                    abandonable(self.last_moment(), scan)
                } else {
                    Ok(scan())
                }
            })?;
            if search.has_found() {
                let (found, end) = search.finish(&state.output, state.secrets.clone());
                return Ok(Candidate { found, from, end });
            }
            if self.is_cancelled() {
                return Err(Stop::Cancelled);
            }
            let is_flood = search.end - from > FLOOD && output_end(state) - search.end < FLOOD / 4;
            if is_flood && !state.is_over() {
                Deadline::after(FLOOD_PACE).wait(&self.shared.ended, state);
            }
            if output_end(state) > search.end || end_at_deadline.is_some() {
                if end_at_deadline.is_none() && self.deadline.has_passed() {
                    self.shared.drain(state);
                    end_at_deadline = Some(output_end(state));
                }
                if end_at_deadline
                    .is_some_and(|end| search.end >= end || self.last_moment().has_passed())
                {
                    let saw_all = state.is_over() && search.end == output_end(state);
                    return Err(if saw_all { Stop::Over } else { Stop::Timeout });
                }
            } else {
                self.wait(state, |state| output_end(state) > search.end)?;
                if self.deadline.has_passed() {
                    end_at_deadline = Some(output_end(state));
                }
            }
        }
    }
}

fn pin(state: &State, number: u64) -> usize {
    let mut index = 0;
    while state.pins[index].0 != number {
        index += 1;
    }
    index
}
