//! Follows the child through one wait.

use std::sync::Arc;
use std::time::Duration;

use super::input::{Input, Reply};
use super::limits::{DRAWING_PAUSE, Limits};
use super::needs::{Leniency, Need};
use super::observation::Observation;
use super::reason::Reason;
use super::settling::{FEWEST_LOOKS, Settling};
use super::stage::Stage;
use crate::output::{Form, Stream};
use crate::pty::{Deadline, Doubt, Source};
use crate::screen::{Change, Watched};

/// What a watch asks for only when it needs it, because it is slow to get.
pub(crate) trait Witness {
    type Error;

    /// The screen at a raw offset.
    fn screen_at(&self, offset: u64) -> Result<Arc<Watched>, Self::Error>;
    fn screen_before_input(&self) -> Result<Arc<Watched>, Self::Error>;
    /// The first raw offset after this one at which the output paused for so long.
    fn pause_after(&self, offset: u64, length: Duration) -> Option<u64>;
    /// Whether the child, which is not listening, rests.
    fn rests(&self, seen: &Observation) -> bool;
}

pub(crate) struct Watch {
    limits: Limits,
    /// What the call looks at. If that is a pipe, bytes on it are something new too.
    source: Source,
    /// The last input, until the child has shown an answer to it.
    unanswered: Option<Arc<Input>>,
    /// The changes before this moment may be a first painting, so later ones take their place.
    halfway: Option<Deadline>,
    stage: Stage,
    seen: Option<Observation>,
    /// What the child showed when it was last listening, and that observation.
    shown: Option<(Arc<Watched>, Observation)>,
    settling: Settling,
    /// How long it has been seen blocked on a socket, and stopped.
    blocked_on_socket: Duration,
    stopped: Duration,
    reason: Option<Reason>,
}

impl Watch {
    pub(crate) fn new(
        limits: Limits,
        source: Source,
        unanswered: Option<Arc<Input>>,
        halfway: Deadline,
    ) -> Self {
        Self {
            limits,
            source,
            unanswered,
            halfway: Some(halfway),
            stage: Stage::Working,
            seen: None,
            shown: None,
            settling: Settling::default(),
            blocked_on_socket: Duration::ZERO,
            stopped: Duration::ZERO,
            reason: None,
        }
    }

    /// Judges an observation, as far as the need asks, and tells whether the need is met.
    pub(crate) fn take_in<W: Witness>(
        &mut self,
        seen: Observation,
        need: Need,
        witness: &W,
    ) -> Result<bool, W::Error> {
        self.stage = seen.stage(&self.limits, self.silent_start(need));
        let stays_stopped = self.stays_stopped(&seen);
        let mut outcome = Ok(());
        match self.stage {
            Stage::Unread | Stage::Blocked if stays_stopped => {
                self.stage = Stage::Idle;
                self.shown = None;
            }
            Stage::Unseen | Stage::Listening if need.stage != Stage::Ended => {
                outcome = self.judge_listener(&seen, need, witness);
            }
            Stage::Unread | Stage::Blocked
                if need.leniency >= Leniency::Rest && witness.rests(&seen) =>
            {
                self.stage = Stage::Resting;
            }
            _ => self.judge_other(&seen),
        }
        self.seen = Some(seen);
        let may_starve_a_mock =
            need.leniency == Leniency::Socket && self.blocked_on_socket >= self.limits.half_second;
        outcome
            .map(|()| self.stage >= need.stage || self.stage == Stage::Resting || may_starve_a_mock)
    }

    /// A debugger or a limiter outside the tree stops a job only for a moment, which a few looks that are far
    /// apart could all fall in.
    fn stays_stopped(&mut self, seen: &Observation) -> bool {
        self.stopped = match self
            .seen()
            .filter(|last| last.is_stopped() && seen.is_stopped())
        {
            Some(last) => self.stopped + (seen.at - last.at).min(self.limits.quiet / FEWEST_LOOKS),
            None => Duration::ZERO,
        };
        seen.is_stopped() && self.stopped >= self.limits.quiet
    }

    /// How long a child without a sign of life is taken to be starting, which ends halfway through a wait.
    fn silent_start(&self, need: Need) -> Duration {
        match need.leniency {
            _ if self.halfway.is_none_or(Deadline::has_passed) => Duration::ZERO,
            Leniency::Strict => self.limits.strict_silent_start,
            Leniency::Rest | Leniency::Socket => self.limits.silent_start,
        }
    }

    fn judge_other(&mut self, seen: &Observation) {
        if seen.is_asleep || !seen.is_render_loop() {
            self.settling.interrupt();
        }
        let is_blocked = |it: &Observation| it.is_asleep && it.activity.awaits_socket;
        if let Some(last) = self
            .seen()
            .filter(|last| is_blocked(last) && is_blocked(seen))
        {
            self.blocked_on_socket += seen.at - last.at;
        }
        self.note(seen.why_not_listening(), seen);
    }

    fn judge_listener<W: Witness>(
        &mut self,
        seen: &Observation,
        need: Need,
        witness: &W,
    ) -> Result<(), W::Error> {
        let settle_time = seen.settle_time(&self.limits);
        let limits = self.limits;
        let may_owe = |reply| seen.awaits_answer(reply, &limits);
        let is_unanswered = self.unanswered.is_some() && may_owe(Reply::Nothing);
        if settle_time.is_zero() && !is_unanswered && !may_owe(Reply::Answer) {
            self.stage = Stage::Idle;
            self.shown = None;
            return Ok(());
        } else if self.stage >= need.stage {
            return Ok(());
        }
        let missed = self.missed_change(seen, witness)?;
        let shown = match &self.shown {
            Some((shown, then))
                if (then.output_end, then.input_count) == (seen.output_end, seen.input_count) =>
            {
                Arc::clone(shown)
            }
            _ => witness.screen_at(seen.output_end)?,
        };
        let reply = if is_unanswered {
            self.reply(seen, &shown, witness)?
        } else {
            Reply::Answer
        };
        let new = self.what_is_new(seen, shown).or(missed.map(Reason::Change));
        match self.settling.judge(&self.limits, seen, new.is_some()) {
            Some(Stage::Idle) if may_owe(reply) => self.note(Reason::NoAnswer, seen),
            Some(stage) => self.stage = stage,
            None => self.note(Reason::Settling(settle_time), seen),
        }
        if let Some(new) = new {
            if self.halfway.take_if(|it| it.has_passed()).is_some() {
                self.reason = None;
            }
            self.note(new, seen);
        }
        Ok(())
    }

    /// An animation may have gone right round since the last look, above all on a slow machine. So the
    /// screens that stood in between, for half of the child's tick, are compared too.
    fn missed_change<W: Witness>(
        &self,
        seen: &Observation,
        witness: &W,
    ) -> Result<Option<Change>, W::Error> {
        let Some((shown, then)) = &self.shown else {
            return Ok(None);
        };
        let ticks = seen.activity.timers.iter().map(|timer| timer.at_most / 2);
        let length = ticks.fold(DRAWING_PAUSE, Duration::min);
        let mut from = then.output_end;
        while let Some(offset) = witness
            .pause_after(from, length)
            .filter(|&it| it < seen.output_end)
        {
            if let Some(change) = witness.screen_at(offset)?.change_since(shown) {
                return Ok(Some(change));
            }
            from = offset;
        }
        Ok(None)
    }

    fn reply<W: Witness>(
        &mut self,
        seen: &Observation,
        shown: &Watched,
        witness: &W,
    ) -> Result<Reply, W::Error> {
        let Some(input) = &self.unanswered else {
            return Ok(Reply::Answer);
        };
        let has_written = |source| {
            let form = Form::Raw;
            seen.ends[source].raw > input.offset(Stream { source, form })
        };
        let reply = if self.source != Source::Terminal && has_written(self.source) {
            Reply::Answer
        } else {
            input.reply(
                &*witness.screen_before_input()?,
                shown,
                has_written(Source::Terminal),
            )
        };
        self.unanswered.take_if(|_| reply == Reply::Answer);
        Ok(reply)
    }

    fn what_is_new(&mut self, seen: &Observation, shown: Arc<Watched>) -> Option<Reason> {
        let (earlier, then) = self.shown.replace((Arc::clone(&shown), seen.clone()))?;
        let is_piped =
            self.source != Source::Terminal && then.ends[self.source] != seen.ends[self.source];
        let is_drawn_anew = !Arc::ptr_eq(&shown, &earlier);
        let change = is_drawn_anew
            .then(|| shown.change_since(&earlier))
            .flatten()
            .map(Reason::Change);
        change.or(is_piped.then_some(Reason::Pipe(self.source)))
    }

    /// Keeps what stands in the way now, unless an earlier reason tells more.
    pub(crate) fn note(&mut self, latest: Reason, seen: &Observation) {
        self.reason = Some(match self.reason.take() {
            Some(kept) => kept.followed_by(latest, seen.is_asleep),
            None => latest,
        });
    }

    pub(crate) fn stage(&self) -> Stage {
        self.stage
    }

    /// The last observation, if the call has waited at all.
    pub(crate) fn seen(&self) -> Option<&Observation> {
        self.seen.as_ref()
    }

    /// The screen that the child was found idle or animating with, if that was drawn.
    pub(crate) fn shown(&self) -> Option<&Arc<Watched>> {
        let is_current = matches!(self.stage, Stage::Idle | Stage::Animating);
        self.shown.as_ref().map(|it| &it.0).filter(|_| is_current)
    }

    pub(crate) fn reason(&self) -> Option<Reason> {
        self.reason.clone()
    }

    /// Why the stage rests on time alone, if it does.
    pub(crate) fn doubt(&self) -> Option<Doubt> {
        let is_timed = matches!(self.stage, Stage::Idle | Stage::Animating);
        self.seen()?.activity.doubt.filter(|_| is_timed)
    }

    /// Whether a key in a row could have gone sooner than the child was found idle.
    pub(crate) fn has_settled(&self) -> bool {
        self.shown().is_some()
    }

    /// The dialogue's count of inputs at the last observation.
    pub(crate) fn input_count(&self) -> Option<u64> {
        self.seen().map(|seen| seen.input_count)
    }
}
