//! What the test and the child have done so far, as far as it bears on the next call.

use std::sync::Arc;
use std::time::Instant;

use super::habits::Habits;
use super::limits::Limits;
use super::needs::{Need, Purpose, Setting};
use super::observation::Observation;
use super::stage::Stage;
use super::watch::Watch;
use crate::pty::Doubt;
use crate::screen::{Screen, Watched};

pub(crate) struct Dialogue {
    limits: Limits,
    habits: Habits,
    /// How many calls have begun, and how many inputs and resizes there have been.
    calls: u64,
    inputs: u64,
    last_input: Option<LastInput>,
    /// The call that gave the last input, if that was keys other than Enter.
    plain_keys_at: Option<u64>,
    /// The end of the terminal's output at the last input.
    output_at_input: Option<u64>,
    /// What the child showed when it was found idle, if it has been since the last input.
    idle: Option<Arc<Watched>>,
    timed: Option<Doubt>,
}

/// An input or a resize that the child has not been seen to answer yet.
#[derive(Clone)]
pub(crate) struct LastInput {
    pub(crate) at: Instant,
    /// The screen before it, if that was drawn.
    pub(crate) screen: Option<Screen>,
    pub(crate) output_end: u64,
    pub(crate) bytes: usize,
    pub(crate) is_plain_keys: bool,
}

impl Dialogue {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            habits: Habits::new(limits),
            calls: 0,
            inputs: 0,
            last_input: None,
            plain_keys_at: None,
            output_at_input: None,
            idle: None,
            timed: None,
        }
    }

    pub(crate) fn need(&self, purpose: Purpose, setting: Setting) -> Option<Need> {
        purpose.need(setting, &self.limits, self.timed.is_some())
    }

    pub(crate) fn note_call(&mut self) {
        self.calls += 1;
    }

    pub(crate) fn note_input(&mut self, input: LastInput) {
        self.habits.note_input(input.bytes, input.screen.is_some());
        self.inputs += 1;
        self.plain_keys_at = input.is_plain_keys.then_some(self.calls);
        self.output_at_input = Some(input.output_end);
        self.last_input = Some(input);
        self.idle = None;
    }

    /// Adds what earlier observations have shown to this one.
    pub(crate) fn learn(&mut self, seen: &mut Observation) {
        seen.has_answered = self.output_at_input != Some(seen.output_end);
        seen.was_idle = self.idle.is_some();
        if seen.inputs == self.inputs {
            self.habits.learn(seen);
        } else {
            // Another thread has typed meanwhile.
            seen.has_read_all = false;
        }
    }

    /// Keeps what a wait has found, unless another thread has typed since.
    pub(crate) fn note_end_of(&mut self, watch: &Watch) {
        self.timed = watch.doubt().or(self.timed);
        if watch.stage() == Stage::Idle && watch.inputs() == Some(self.inputs) {
            self.last_input = None;
            self.idle = watch.shown().cloned();
        }
    }

    pub(crate) fn inputs(&self) -> u64 {
        self.inputs
    }

    pub(crate) fn last_input(&self) -> Option<LastInput> {
        self.last_input.clone()
    }

    /// Whether the call before this one, or this one so far, typed keys other than Enter.
    pub(crate) fn follows_plain_keys(&self) -> bool {
        self.plain_keys_at
            .is_some_and(|call| self.calls <= call + 1)
    }

    pub(crate) fn shown_when_idle(&self) -> Option<Arc<Watched>> {
        self.idle.clone()
    }

    /// Why idleness has been timed, if it has.
    pub(crate) fn timed(&self) -> Option<Doubt> {
        self.timed
    }

    pub(crate) fn habits(&mut self) -> &mut Habits {
        &mut self.habits
    }
}
