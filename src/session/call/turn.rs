//! The one wait for the child's turn, and the only place that observes the child.

use std::sync::Arc;

use super::wait::{Call, Probe};
use crate::cause::{Cause, Delay};
use crate::pattern::Cost;
use crate::pty::Deadline;
use crate::screen::Watched;
use crate::session::engine::Idleness;
use crate::turn::{Limit, Need, Observation, Purpose, Reason, Stage, Watch};

/// Waits as the table says for this purpose, and tells how the child was found.
pub(super) fn wait(call: &Call, purpose: Purpose) -> Result<Watch, Cause> {
    wait_or(call, purpose, |_, _| Ok(false))
}

/// The same, but it also ends when the caller has seen enough.
pub(super) fn wait_or(
    call: &Call,
    purpose: Purpose,
    mut is_enough: impl FnMut(Stage, &Observation) -> Result<bool, Cause>,
) -> Result<Watch, Cause> {
    let mut waiter = Waiter::new(call, purpose);
    if waiter.need.is_none() {
        return Ok(waiter.watch);
    }
    let outcome = call.wait(|| {
        let is_over = waiter.is_over()?;
        Ok(Probe::poll(
            is_over || is_enough(waiter.watch.stage(), waiter.seen())?,
        ))
    });
    let engine = call.engine();
    match (outcome, waiter.watch.reason(), waiter.watch.doubt()) {
        (Err(cause), Some(reason), _) => Err(cause.or_delay(Delay::NotIdle(reason))),
        (Ok(()), _, Some(doubt)) if engine.settings.idleness == Idleness::Exact => {
            Err(Cause::Timed(doubt))
        }
        (outcome, ..) => {
            engine.observer.dialogue().note_end_of(&waiter.watch);
            outcome.map(|()| waiter.watch)
        }
    }
}

/// That wait, one look at a time, for a call that watches the output as well.
pub(super) struct Waiter<'a> {
    call: &'a Call,
    need: Option<Need>,
    limit: Deadline,
    watch: Watch,
}

impl<'a> Waiter<'a> {
    pub(super) fn new(call: &'a Call, purpose: Purpose) -> Self {
        let dialogue = call.engine().observer.dialogue();
        let need = dialogue.need(purpose, call.reader().setting());
        let mut watch = new_watch(call);
        if matches!(
            purpose,
            Purpose::Input | Purpose::NextKey | Purpose::Enter | Purpose::Resize
        ) {
            watch.trust(dialogue.shown_when_idle());
        }
        let limit = match need.map(|need| need.limit) {
            Some(Limit::GoesOn(limit)) => call.patience(limit),
            _ => Deadline::NEVER,
        };
        Self {
            call,
            need,
            limit,
            watch,
        }
    }

    /// Observes the child, and tells whether it has reached the stage or the call goes on without that.
    pub(super) fn is_over(&mut self) -> Result<bool, Cause> {
        let wanted = self.need.map_or(Stage::Working, |need| need.stage);
        let is_late = self.limit.has_passed();
        let seen = self.call.engine().observer.observe()?;
        let last_moment = self.limit.min(self.call.last_moment());
        let draw = |offset| draw(self.call, offset, last_moment);
        match self.watch.take_in(seen, wanted, draw) {
            Err(Cause::Timeout(_)) if self.limit.has_passed() => Ok(true),
            stage => Ok(stage? >= wanted || is_late),
        }
    }

    pub(super) fn is_overdue(&self) -> bool {
        self.limit.has_passed()
    }

    /// What `is_over` saw.
    pub(super) fn seen(&self) -> &Observation {
        self.watch.seen().expect("`is_over` comes first")
    }
}

fn new_watch(call: &Call) -> Watch {
    let source = call.reader().stream().source;
    Watch::new(*call.limits(), source, call.halfway())
}

/// The child at this moment, for a call whose wait is for something else.
pub(super) fn glance(call: &Call) -> Result<Observation, Cause> {
    call.engine().observer.observe()
}

/// The screen that the child was found with. Later output is left out, as it may be half of a frame.
pub(super) fn shown(call: &Call, watch: &Watch) -> Result<Arc<Watched>, Cause> {
    let is_finished = matches!(watch.stage(), Stage::MayPoll | Stage::Idle);
    match (watch.shown(), watch.seen()) {
        (Some(shown), _) => Ok(Arc::clone(shown)),
        (None, Some(seen)) if is_finished => draw(call, seen.output_end, call.last_moment()),
        (None, _) => {
            call.freshen()?;
            draw(call, u64::MAX, call.last_moment())
        }
    }
}

/// The screen at a raw offset, unless it is drawn further already, with the cells that the test ignores.
fn draw(call: &Call, offset: u64, deadline: Deadline) -> Result<Arc<Watched>, Cause> {
    let turns = &call.engine().spec.turns;
    let frame = call.engine().painter.frame_at(offset, deadline)?;
    let ignored = Arc::clone(&turns.ignored);
    let costs = turns.patterns().map(|it| frame.screen.cost_of(it));
    call.bounded(costs.fold(Cost::of_bytes(0), Cost::plus), move || {
        Arc::new(Watched::new(frame.screen, frame.scrolled, &ignored))
    })
}

/// What could make the child do anything before the call's deadline, other than input. With `None` it is
/// certain that nothing can.
pub(super) fn hope(call: &Call, seen: &Observation) -> Option<Reason> {
    let waker = || call.engine().backend.waker(&seen.activity);
    seen.hope(call.limits(), call.deadline().remaining(), waker)
}

/// Waits for something that only the child can bring about. In lockstep it also fails once the child can
/// do nothing more. The probe is told when a look is its last.
pub(super) fn wait_on_child<T>(
    call: &Call,
    probe: impl FnMut(bool) -> Result<Probe<T>, Cause>,
) -> Result<T, Cause> {
    let patience = call.reader().patience().filter(|_| call.is_in_lockstep());
    let may_fail_early = call.is_in_lockstep() && patience.is_none();
    let mut watch = new_watch(call);
    let mut is_stuck = || {
        let seen = glance(call)?;
        let is_typing = call.engine().keyboard.is_in_use();
        let reason = hope(call, &seen).or(is_typing.then_some(Reason::Typing));
        Ok(reason.map(|reason| watch.note(reason, &seen)).is_none())
    };
    let outcome = call.wait_unless(may_fail_early.then_some(&mut is_stuck), probe);
    outcome.inspect_err(|_| call.note_hope(patience.or(watch.reason())))
}

/// Waits for something about a running child that the OS announces no event for.
pub(super) fn poll(call: &Call, mut is_ready: impl FnMut() -> bool) -> Result<(), Cause> {
    wait_on_child(call, |_| {
        Ok(if call.engine().backend.has_exited() {
            Probe::AfterExit
        } else {
            Probe::poll(is_ready())
        })
    })
}
