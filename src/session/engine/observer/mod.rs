//! The observer: owns what has been seen of the child's threads, and what it showed at the last input.

mod habits;
mod observation;
mod settling;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

use habits::Habits;
use observation::Known;
pub(crate) use observation::Observation;
use parking_lot::Mutex;
pub(crate) use settling::{SettleTimes, Settling, Verdict};

use super::feed::{Backlog, Feed};
use super::keyboard::Keyboard;
use super::settings::{Idleness, Settings};
use crate::cause::Cause;
use crate::pty::{Activity, Backend, Doing, Doubt, Source};
use crate::screen::{Screen, Watched};
use crate::spec::Spec;

pub(crate) const DEFAULT_SETTLE_TIME: Duration = Duration::from_millis(120);
/// The least settle time where idleness is timed, before the timeout scale.
pub(crate) const TIMED_SETTLE_TIME: Duration = Duration::from_millis(100);

pub(crate) struct Observer {
    backend: Arc<Backend>,
    keyboard: Arc<Keyboard>,
    feed: Arc<Feed>,
    pub(crate) settle_times: SettleTimes,
    pub(crate) started: Instant,
    hides_waits: bool,
    state: Mutex<State>,
}

struct State {
    habits: Habits,
    /// How many inputs and resizes there have been.
    inputs: u64,
    last_input: Option<LastInput>,
    /// The end of the terminal's output at the last input.
    output_at_input: Option<u64>,
    /// What the child showed when it was found idle, if it has been since the last input.
    idle: Option<Arc<Watched>>,
    /// Why idleness was last timed.
    timed: Option<Doubt>,
}

/// An input or a resize that the child has not been seen to answer yet.
#[derive(Clone)]
pub(crate) struct LastInput {
    pub(crate) at: Instant,
    /// The screen before it, if that was drawn.
    pub(crate) screen: Option<Screen>,
    /// The number of its step, if it was keys other than Enter.
    pub(crate) plain_keys_at: Option<u64>,
}

impl Observer {
    pub(super) fn new(
        spec: &Spec,
        settings: &Settings,
        backend: Arc<Backend>,
        keyboard: Arc<Keyboard>,
        feed: Arc<Feed>,
    ) -> Self {
        let chosen = spec.turns.settle_time;
        let settle_times = SettleTimes {
            exact: chosen.unwrap_or(DEFAULT_SETTLE_TIME),
            timed: settings.scaled(chosen.unwrap_or_default().max(TIMED_SETTLE_TIME)),
        };
        Self {
            backend,
            keyboard,
            feed,
            settle_times,
            started: Instant::now(),
            hides_waits: settings.idleness == Idleness::Timed,
            state: Mutex::new(State {
                habits: Habits::new(settle_times.exact),
                inputs: 0,
                last_input: None,
                output_at_input: None,
                idle: None,
                timed: None,
            }),
        }
    }

    /// One scan of the child's process tree.
    pub(crate) fn activity(&self) -> Activity {
        match self.backend.activity() {
            activity if self.hides_waits => activity.without_waits(),
            activity => activity,
        }
    }

    pub(crate) fn observe(&self) -> Result<Observation, Cause> {
        let Self { backend, feed, .. } = self;
        let (inputs, is_ticking) = {
            let state = self.state.lock();
            (state.inputs, state.habits.is_ticking())
        };
        // The order matters. Output that was read before `news` has had its replies queued, the check
        // of the input makes the kernel deliver them, and whoever that wakes shows in the scans.
        let (at, news) = (Instant::now(), feed.news());
        let has_read_all = || !self.keyboard.has_unsent_replies() && !backend.has_unread_input();
        let mut seen = Observation {
            has_read_all: has_read_all(),
            unread: 0,
            at,
            news,
            activity: self.activity(),
            is_asleep: false,
            is_undisturbed: false,
            output_end: 0,
            has_answered: true,
            was_idle: false,
            known: Known::default(),
        };
        if seen.activity.doing != Doing::Working {
            if seen.is_napping() && !seen.has_read_all {
                seen.unread = backend.unread_bytes();
            }
            let is_current = match is_ticking {
                true => feed.drain(&mut Backlog::new())?,
                false => feed.is_current()?,
            };
            let is_silent = is_current && !feed.has_changed_since(&seen.news);
            if is_silent || (is_current && is_ticking) {
                seen.has_read_all &= is_silent || has_read_all();
                let gap = at.elapsed();
                seen.confirm(self.activity(), gap, is_silent, is_ticking);
            }
        }
        seen.output_end = self.output_end();
        let mut state = self.state.lock();
        seen.has_answered = state.output_at_input != Some(seen.output_end);
        seen.was_idle = state.idle.is_some();
        match state.inputs == inputs {
            true => state.habits.learn(&mut seen),
            // Another thread has typed meanwhile.
            false => seen.has_read_all = false,
        }
        Ok(seen)
    }

    pub(crate) fn output_end(&self) -> u64 {
        (self.feed).with(|outputs| outputs[Source::Terminal].ends().raw)
    }

    /// `bytes` have been typed when the output ended at `output_end`. A resize has none.
    pub(crate) fn note_input(&self, input: LastInput, output_end: u64, bytes: usize) {
        let mut state = self.state.lock();
        state.habits.note_input(bytes, input.screen.is_some());
        state.inputs += 1;
        (state.last_input, state.idle) = (Some(input), None);
        state.output_at_input = Some(output_end);
    }

    pub(crate) fn inputs(&self) -> u64 {
        self.state.lock().inputs
    }

    pub(crate) fn last_input(&self) -> Option<LastInput> {
        self.state.lock().last_input.clone()
    }

    /// The child was idle after so many inputs.
    pub(crate) fn note_idle(&self, inputs: u64, shown: Option<Arc<Watched>>) {
        let mut state = self.state.lock();
        if state.inputs == inputs {
            (state.last_input, state.idle) = (None, shown);
        }
    }

    pub(crate) fn shown_when_idle(&self) -> Option<Arc<Watched>> {
        self.state.lock().idle.clone()
    }

    /// A wait for idleness has ended with this doubt.
    pub(crate) fn note_doubt(&self, doubt: Option<Doubt>) {
        let timed = &mut self.state.lock().timed;
        *timed = doubt.or(*timed);
    }

    /// Why idleness has been timed, if it has.
    pub(crate) fn timed(&self) -> Option<Doubt> {
        self.state.lock().timed
    }

    /// Whether the last input is still telling whether the child polls.
    pub(crate) fn is_on_trial(&self) -> bool {
        self.state.lock().habits.is_on_trial()
    }

    pub(crate) fn end_trial(&self) {
        self.state.lock().habits.end_trial();
    }
}
