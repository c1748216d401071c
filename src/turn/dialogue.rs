//! What the test and the child have done so far, as far as it bears on the next call.

use std::sync::Arc;
use std::time::Instant;

use super::habits::Habits;
use super::input::{Input, InputKind};
use super::limits::Limits;
use super::needs::{Moment, Need, Purpose, Setting};
use super::observation::Observation;
use super::stage::Stage;
use super::watch::Watch;
use crate::output::Ends;
use crate::pty::{Deadline, Doubt, Source};

pub(crate) struct Dialogue {
    limits: Limits,
    habits: Habits,
    moment: Moment,
    /// How many calls have begun.
    calls: u64,
    /// The last event that can spare the next input a wait, and the call that it happened in.
    last_event: Option<TurnEvent>,
    last_event_call: u64,
    /// How often an input has begun or ended, and how many are on their way.
    input_count: u64,
    inputs_under_way: u32,
    last_input: Arc<Input>,
    /// When the start or the last input was, until a virtual clock has given it its time.
    input_time: Option<Instant>,
    answer: AnswerState,
    first_mark: Option<Ends>,
    timed: Option<Doubt>,
}

#[derive(Clone, Copy, PartialEq)]
enum TurnEvent {
    Typed(InputKind),
    /// The child was found idle or animating.
    FoundReady,
}

/// How far the child has been seen to get with the last input.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum AnswerState {
    Unanswered,
    AnswerBegun,
    /// It has been idle, or animates.
    Answered,
    /// It was idle when it was last seen.
    Idle,
}

impl Dialogue {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            habits: Habits::new(limits),
            moment: Moment::Start,
            calls: 0,
            last_event: None,
            last_event_call: 0,
            input_count: 0,
            inputs_under_way: 0,
            last_input: Arc::default(),
            input_time: None,
            answer: AnswerState::Unanswered,
            first_mark: None,
            timed: None,
        }
    }

    pub(crate) fn need(&self, purpose: Purpose, setting: Setting) -> Option<Need> {
        let mut need = purpose.need(setting, self.moment, &self.limits)?;
        let is_input = matches!(purpose, Purpose::Input | Purpose::Enter | Purpose::Resize);
        if is_input && self.follows(TurnEvent::FoundReady) {
            need.stage = need.stage.min(Stage::Unseen);
        }
        Some(need)
    }

    /// What an input of this kind waits for, unless the kernel acts on it.
    pub(crate) fn purpose_of(&self, kind: InputKind) -> Purpose {
        if kind != InputKind::Other && self.follows(TurnEvent::Typed(kind)) {
            Purpose::NextInput
        } else {
            Purpose::Input
        }
    }

    /// Whether this was the last event of the call before this one, or of this one so far.
    fn follows(&self, event: TurnEvent) -> bool {
        self.last_event == Some(event) && self.calls <= self.last_event_call + 1
    }

    fn note_event(&mut self, event: TurnEvent) {
        self.last_event = Some(event);
        self.last_event_call = self.calls;
    }

    pub(crate) fn note_call(&mut self) {
        self.calls += 1;
    }

    /// Must be called before the input is written, since another thread can see its answer at once.
    pub(crate) fn begin_input(&mut self, input: Input, kind: InputKind, bytes: usize) {
        let was_idle = self.answer == AnswerState::Idle;
        self.habits.note_input(bytes, was_idle);
        self.moment = match self.moment {
            moment if kind == InputKind::Resize => moment,
            _ if was_idle => Moment::AnswerOwed,
            Moment::Start => Moment::TypedAtStart,
            moment => moment,
        };
        self.last_input = Arc::new(input);
        self.answer = AnswerState::Unanswered;
        self.note_event(TurnEvent::Typed(kind));
        self.input_count += 1;
        self.inputs_under_way += 1;
    }

    /// Notes the child's time at the start or at an input.
    pub(crate) fn note_input_time(&mut self, now: Instant) {
        self.input_time = Some(now);
    }

    pub(crate) fn end_input(&mut self) {
        self.input_count += 1;
        self.inputs_under_way -= 1;
    }

    /// Adds what earlier observations have shown to this one.
    pub(crate) fn learn(&mut self, seen: &mut Observation) {
        if seen.input_count == self.input_count && self.inputs_under_way == 0 {
            self.habits.learn(seen);
        } else {
            // Another thread has typed meanwhile.
            seen.has_read_all = false;
        }
    }

    /// Keeps what a wait has found, unless another thread has typed since.
    pub(crate) fn note_end_of(&mut self, watch: &Watch) {
        self.timed = watch.doubt().or(self.timed);
        if watch.input_count() != Some(self.input_count) {
            return;
        }
        self.input_time = watch.input_time.and(self.input_time);
        let stage = watch.stage();
        self.answer = match (stage, self.answer) {
            (Stage::Idle, _) => AnswerState::Idle,
            (Stage::Animating, _) => AnswerState::Answered,
            (Stage::Unseen | Stage::Listening, AnswerState::Idle) => AnswerState::Idle,
            (_, AnswerState::Idle) => AnswerState::Answered,
            (_, known) => known,
        };
        if stage.is_ready() {
            self.note_event(TurnEvent::FoundReady);
        }
        match stage {
            Stage::Idle => self.moment = Moment::Other,
            Stage::Animating | Stage::Resting => self.end_start(),
            _ => {}
        }
    }

    pub(crate) fn end_start(&mut self) {
        if matches!(self.moment, Moment::Start | Moment::TypedAtStart) {
            self.moment = Moment::Other;
        }
    }

    /// One of the test's waits has passed on something that followed this input, and is not its echo.
    pub(crate) fn note_progress(&mut self, since: &Arc<Input>) {
        if !Arc::ptr_eq(since, &self.last_input) {
            return;
        }
        if self.moment == Moment::AnswerOwed {
            self.moment = Moment::Progress;
        }
        if self.answer == AnswerState::Unanswered {
            self.answer = AnswerState::AnswerBegun;
        }
        self.end_start();
    }

    pub(crate) fn last_input(&self) -> Arc<Input> {
        Arc::clone(&self.last_input)
    }

    /// A watch for one wait. It is given the last input, unless the test has seen a part of the answer.
    pub(crate) fn watch(&self, source: Source, halfway: Deadline) -> Watch {
        let mut watch = Watch::new(self.limits, source, self.unanswered(), halfway);
        watch.input_time = self.input_time;
        watch
    }

    pub(super) fn unanswered(&self) -> Option<Arc<Input>> {
        (self.answer == AnswerState::Unanswered).then(|| self.last_input())
    }

    /// Whether the screen from before the last input could still be showing.
    pub(crate) fn may_show_old_frame(&self) -> bool {
        self.answer < AnswerState::Answered
    }

    pub(crate) fn input_count(&self) -> u64 {
        self.input_count
    }

    pub(crate) fn is_first_call(&self) -> bool {
        self.calls == 1
    }

    /// Whether this is the session's second call. If the first was `mark`, an input or a signal now places it.
    pub(crate) fn may_place_first_mark(&self) -> bool {
        self.calls == 2 && self.first_mark.is_none()
    }

    pub(crate) fn place_first_mark(&mut self, ends: Ends) {
        self.first_mark = Some(ends);
    }

    pub(crate) fn first_mark(&self) -> Ends {
        self.first_mark.unwrap_or_default()
    }

    /// Why idleness has been timed, if it has.
    pub(crate) fn timed(&self) -> Option<Doubt> {
        self.timed
    }

    pub(crate) fn habits(&mut self) -> &mut Habits {
        &mut self.habits
    }
}
