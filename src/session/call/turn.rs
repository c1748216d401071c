//! The one wait for the child's turn, and the only place that observes the child.

use std::sync::Arc;
use std::time::Duration;

use super::base::Call;
use super::probe::Probe;
use crate::cause::{Cause, Delay};
use crate::pty::Deadline;
use crate::report::Extent;
use crate::screen::{Screen, Watched};
use crate::session::engine::{Engine, Idleness};
use crate::turn::{Limit, Need, Observation, Purpose, Reason, Stage, Watch, Witness};

/// Waits for as long as `turn::needs` allows for this purpose, and tells what the child was last seen doing.
pub(crate) fn wait(call: &Call, purpose: Purpose) -> Result<Watch, Cause> {
    wait_or(call, purpose, &mut |_, _| Ok(false))
}

/// The same, but it also ends when the caller has seen enough.
pub(super) fn wait_or(
    call: &Call,
    purpose: Purpose,
    is_enough: &mut dyn FnMut(Stage, &Observation) -> Result<bool, Cause>,
) -> Result<Watch, Cause> {
    let mut waiter = Waiter::new(call, purpose);
    if waiter.need.is_none() {
        return Ok(waiter.watch);
    }
    let outcome = call.wait(|| {
        let is_over = waiter.is_over()?;
        // A failure of `is_enough` is passed on as a value, so that it is not blamed on the child below.
        Ok(
            match (!is_over).then(|| is_enough(waiter.stage(), waiter.seen())) {
                Some(Ok(false)) => waiter.watch.owed_until().map_or(Probe::Soon, Probe::Owed),
                outcome => Probe::Done(outcome.transpose()),
            },
        )
    });
    outcome.map_err(|cause| match waiter.watch.reason() {
        Some(reason) => cause.or_delay(Delay::NotIdle(reason)),
        None => cause,
    })??;
    let engine = call.engine();
    if let (Some(doubt), Idleness::Exact) = (waiter.watch.doubt(), engine.settings.idleness) {
        return Err(Cause::Timed(doubt));
    }
    let mut dialogue = engine.observer.dialogue();
    dialogue.note_end_of(&waiter.watch);
    // The start is waited for once.
    if waiter.need.is_some_and(|it| it.limit == Limit::Half) && waiter.is_overdue() {
        dialogue.end_start();
    }
    Ok(waiter.watch)
}

/// The steps of `wait`, for a call that watches the output between them.
pub(super) struct Waiter<'a> {
    witness: CallWitness<'a>,
    need: Option<Need>,
    watch: Watch,
}

impl<'a> Waiter<'a> {
    pub(super) fn new(call: &'a Call, purpose: Purpose) -> Self {
        let need = (call.dialogue()).need(purpose, call.reader().setting());
        let limit = match need.map(|need| need.limit) {
            None | Some(Limit::Fails) => Deadline::NEVER,
            Some(Limit::Answers) => call.deadline(),
            Some(Limit::Half) => call.halfway(),
            Some(Limit::After(limit)) => call.soft_deadline(limit),
        };
        Self {
            witness: CallWitness { call, limit },
            need,
            watch: new_watch(call),
        }
    }

    /// Observes the child, and tells whether it has reached the stage or the call goes on without that.
    pub(super) fn is_over(&mut self) -> Result<bool, Cause> {
        let need = self.need.expect("only a call that waits observes");
        let was_overdue = self.is_overdue();
        let seen = glance(self.witness.call)?;
        match self.watch.take_in(seen, need, &self.witness) {
            // The screen can be too far behind a flood to be drawn in time.
            Err(Cause::Timeout(_)) if self.is_overdue() => Ok(true),
            is_met => Ok(is_met? || was_overdue),
        }
    }

    pub(super) fn stage(&self) -> Stage {
        self.watch.stage()
    }

    pub(super) fn is_overdue(&self) -> bool {
        let CallWitness { call, limit } = self.witness;
        // An input's time on a virtual clock is given whole.
        limit.has_passed() || (call.has_passed(limit) && self.watch.owed_until().is_none())
    }

    /// What `is_over` saw.
    pub(super) fn seen(&self) -> &Observation {
        self.watch.seen().expect("`is_over` comes first")
    }
}

/// Gets what a watch asks for, within the wait's limit.
struct CallWitness<'a> {
    call: &'a Call,
    limit: Deadline,
}

impl Witness for CallWitness<'_> {
    type Error = Cause;

    fn screen_at(&self, offset: u64) -> Result<Arc<Watched>, Cause> {
        draw(self.call, offset, self.limit.min(self.call.last_moment()))
    }

    fn screen_before_input(&self) -> Result<Arc<Watched>, Cause> {
        before_input(self.call)
    }

    fn pause_after(&self, offset: u64, length: Duration) -> Option<u64> {
        let Engine { feed, settings, .. } = self.call.engine();
        let length = settings
            .shake
            .map_or(length, |_| settings.limits.shaken_drawing);
        feed.silence_after(offset, length)
    }

    fn rests(&self, seen: &Observation) -> bool {
        let call = self.call;
        seen.rests(call.limits(), call.reader().timeout(), || {
            call.backend().waker(&seen.activity)
        })
    }
}

fn new_watch(call: &Call) -> Watch {
    let source = call.reader().stream().source;
    let halfway = call.halfway();
    call.dialogue().watch(source, halfway)
}

/// Records that the call has found something which the child did after the last input.
pub(super) fn note_progress(call: &Call) {
    let mut dialogue = call.dialogue();
    let input = dialogue.last_input();
    dialogue.note_progress(&input);
}

/// The child at this moment, for a call whose wait is for something else.
pub(crate) fn glance(call: &Call) -> Result<Observation, Cause> {
    // A child on a closed terminal has no more to show there than one that has exited.
    let is_closed = call.is_closed();
    let observed = call.observed.lock().clone();
    let mut seen = observed.map_or_else(|| call.engine().observer.observe(), Ok)?;
    seen.has_ended |= is_closed;
    call.note_seen(Extent {
        ends: seen.ends,
        whole_until: seen.output_end,
    });
    Ok(seen)
}

/// The screen as it was when the wait ended. Later output is left out, as it may be half of a frame.
pub(super) fn shown(call: &Call, watch: &Watch) -> Result<Arc<Watched>, Cause> {
    let is_finished = matches!(watch.stage(), Stage::Resting | Stage::MayPoll | Stage::Idle);
    match (watch.shown(), watch.seen()) {
        (Some(shown), _) => Ok(Arc::clone(shown)),
        (None, Some(seen)) if is_finished => draw(call, seen.output_end, call.last_moment()),
        (None, _) => {
            call.freshen()?;
            draw(call, call.seen().whole_until, call.last_moment())
        }
    }
}

/// The screen at a raw offset, unless it is drawn further already.
pub(super) fn draw(call: &Call, offset: u64, deadline: Deadline) -> Result<Arc<Watched>, Cause> {
    let frame = call.painter().frame_at(offset, deadline)?;
    watched(call, frame.screen, frame.scrolled)
}

pub(super) fn before_input(call: &Call) -> Result<Arc<Watched>, Cause> {
    let (screen, scrolled) = call.painter().before_input(call.last_moment())?;
    watched(call, screen, scrolled)
}

/// Adds the cells that the test ignores.
pub(super) fn watched(call: &Call, screen: Screen, scrolled: usize) -> Result<Arc<Watched>, Cause> {
    let turns = &call.engine().spec.turns;
    let ignored = Arc::clone(&turns.ignored);
    let could_be_slow = turns
        .patterns()
        .any(|it| it.could_be_slow(screen.cell_count()));
    call.bounded(could_be_slow, move || {
        Arc::new(Watched::new(screen, scrolled, &ignored))
    })
}

/// What could make the child do anything within the call's timeout, other than input. With `None` it is
/// certain that nothing can.
pub(super) fn why_it_may_act(call: &Call, seen: &Observation) -> Option<Reason> {
    let waker = || call.backend().waker(&seen.activity);
    seen.why_it_may_act(call.limits(), call.reader().timeout(), waker)
}

/// Waits for something that only the child can bring about. In lockstep it also fails once the child can
/// do nothing more. The probe is told when a look is its last.
pub(super) fn wait_on_child<T>(
    call: &Call,
    probe: impl FnMut(bool) -> Result<Probe<T>, Cause>,
) -> Result<T, Cause> {
    let reason_to_wait = call.reader().why_not_fail_early();
    let reason_to_wait = reason_to_wait.filter(|_| call.is_in_lockstep());
    let may_fail_early = call.is_in_lockstep() && reason_to_wait.is_none();
    let mut watch = new_watch(call);
    let mut is_stuck = || {
        let seen = glance(call)?;
        let is_typing = call.engine().keyboard.is_in_use();
        let reason = why_it_may_act(call, &seen).or(is_typing.then_some(Reason::Typing));
        Ok(reason.map(|reason| watch.note(reason, &seen)).is_none())
    };
    let outcome = call.wait_unless(may_fail_early.then_some(&mut is_stuck), probe);
    outcome.inspect_err(|_| call.note_hope(reason_to_wait.or(watch.reason())))
}

/// Waits for something about a running child that the OS announces no event for.
pub(super) fn poll(call: &Call, mut is_ready: impl FnMut() -> bool) -> Result<(), Cause> {
    wait_on_child(call, |_| {
        call.require_open()?;
        if call.backend().has_exited() {
            return Ok(Probe::AfterExit);
        }
        Ok(Probe::done_or(is_ready(), Probe::Soon))
    })
}
