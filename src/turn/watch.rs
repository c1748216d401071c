//! Follows the child through one wait.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::input::{Input, Reply};
use super::limits::{DRAWING_PAUSE, Limits};
use super::needs::{Leniency, Need};
use super::observation::Observation;
use super::reason::Reason;
use super::settling::{FEWEST_LOOKS, Settling};
use super::stage::Stage;
use crate::output::{Form, Stream};
use crate::pty::{Deadline, Doubt, HORIZON, Source};
use crate::screen::{Change, Watched};

/// Gives a watch the facts that are slow to get, when it needs them.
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

/// Judges the observations of one wait, and keeps the stage that the child has reached.
pub(crate) struct Watch {
    limits: Limits,
    /// What the call looks at. If that is a pipe, bytes on it are something new too.
    source: Source,
    /// The last input, until the child has shown an answer to it.
    unanswered: Option<Arc<Input>>,
    /// The middle of the wait. Changes before it may be a first painting, so a report prefers later ones.
    halfway: Option<Deadline>,
    stage: Stage,
    seen: Option<Observation>,
    /// What the child showed when it was last listening.
    shown: Option<SeenScreen>,
    settling: Settling,
    /// How long it has been seen blocked on a socket, and stopped.
    blocked_on_socket: Duration,
    stopped: Duration,
    reason: Option<Reason>,
    /// Under a virtual clock: when the last input was given, until it has had its time, and when that will be.
    pub(super) input_time: Option<Instant>,
    owed_until: Option<Instant>,
}

struct SeenScreen {
    screen: Arc<Watched>,
    seen: Observation,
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
            input_time: None,
            owed_until: None,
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
        self.owed_until = None;
        let is_held = seen.is_on_clock() && seen.is_asleep && !seen.has_ended;
        if let Some(enough) = need.on_clock.filter(|_| is_held) {
            let owed = self.owed(&seen, witness);
            if owed.as_ref().map_or(true, Option::is_some) || self.stage >= enough {
                return self.judge_on_clock(seen, owed);
            }
        }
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
            _ => self.judge_non_listener(&seen),
        }
        self.seen = Some(seen);
        outcome?;
        let may_starve_a_mock =
            need.leniency == Leniency::Socket && self.blocked_on_socket >= self.limits.half_second;
        Ok(self.stage >= need.stage || self.stage == Stage::Resting || may_starve_a_mock)
    }

    /// Until when the last input is owed time: for the settle time, and for longer while there is no answer.
    fn owed<W: Witness>(
        &mut self,
        seen: &Observation,
        witness: &W,
    ) -> Result<Option<Instant>, W::Error> {
        let Some(given) = self.input_time else {
            return Ok(None);
        };
        let limits = self.limits;
        let end = |time: Duration| Some(given + time.min(HORIZON)).filter(|&end| seen.at < end);
        let mut owed = end(limits.settle);
        if owed.is_none() && end(seen.answer_time(Reply::Nothing, &limits)).is_some() {
            let shown = witness.screen_at(seen.output_end)?;
            owed = end(seen.answer_time(self.reply(seen, &shown, witness)?, &limits));
        }
        self.input_time = owed.and(self.input_time);
        Ok(owed)
    }

    /// A child that a virtual clock holds asleep shows nothing more, so there is no stillness to wait for.
    fn judge_on_clock<E>(
        &mut self,
        seen: Observation,
        owed: Result<Option<Instant>, E>,
    ) -> Result<bool, E> {
        self.shown = None;
        self.note(Reason::Settling(self.limits.settle), &seen);
        self.seen = Some(seen);
        self.owed_until = owed?;
        self.stage = match self.stage {
            stage if self.owed_until.is_some() => stage.min(Stage::Listening),
            Stage::Unseen | Stage::Listening => Stage::Idle,
            Stage::MayPoll => Stage::MayPoll,
            _ => Stage::Resting,
        };
        Ok(self.owed_until.is_none())
    }

    /// The moment to which a virtual clock must move before the need can be met.
    pub(crate) fn owed_until(&self) -> Option<Instant> {
        self.owed_until
    }

    /// A debugger or a limiter outside the tree stops a job again and again for a moment. Looks that are far
    /// apart could all fall in such moments, so each counts for only a part of the time.
    fn stays_stopped(&mut self, seen: &Observation) -> bool {
        self.stopped = match &self.seen {
            Some(last) if last.is_stopped() && seen.is_stopped() => {
                self.stopped + (seen.at - last.at).min(self.limits.quiet / FEWEST_LOOKS)
            }
            _ => Duration::ZERO,
        };
        seen.is_stopped() && self.stopped >= self.limits.quiet
    }

    /// How long a child without a sign of life is taken to be starting. This is zero in the second
    /// half of a wait.
    fn silent_start(&self, need: Need) -> Duration {
        match need.leniency {
            _ if self.halfway.is_none_or(Deadline::has_passed) => Duration::ZERO,
            Leniency::Strict => self.limits.strict_silent_start,
            Leniency::Rest | Leniency::Socket => self.limits.silent_start,
        }
    }

    fn judge_non_listener(&mut self, seen: &Observation) {
        if seen.is_asleep || !(seen.is_render_loop() || seen.is_on_clock()) {
            self.settling.interrupt();
        }
        let is_blocked = |it: &Observation| it.is_asleep && it.activity.awaits_socket;
        let last = self.seen.as_ref().filter(|it| is_blocked(it));
        if let Some(last) = last.filter(|_| is_blocked(seen)) {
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
        }
        if self.stage >= need.stage {
            return Ok(());
        }
        let missed = self.missed_change(seen, witness)?;
        let shown = match &self.shown {
            Some(last)
                if last.seen.output_end == seen.output_end
                    && last.seen.input_count == seen.input_count =>
            {
                Arc::clone(&last.screen)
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
        let Some(last) = &self.shown else {
            return Ok(None);
        };
        let ticks = seen.activity.timers.iter().map(|timer| timer.at_most / 2);
        let length = ticks.fold(DRAWING_PAUSE, Duration::min);
        let next_pause = |from| witness.pause_after(from, length);
        let mut from = last.seen.output_end;
        while let Some(offset) = next_pause(from).filter(|&it| it < seen.output_end) {
            if let Some(change) = witness.screen_at(offset)?.change_since(&last.screen) {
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
            let before = witness.screen_before_input()?;
            input.reply(&before, shown, has_written(Source::Terminal))
        };
        self.unanswered.take_if(|_| reply == Reply::Answer);
        Ok(reply)
    }

    fn what_is_new(&mut self, seen: &Observation, screen: Arc<Watched>) -> Option<Reason> {
        let last = self.shown.replace(SeenScreen {
            screen: Arc::clone(&screen),
            seen: seen.clone(),
        })?;
        let source = self.source;
        let is_piped = source != Source::Terminal && last.seen.ends[source] != seen.ends[source];
        let change = screen.change_since(&last.screen).map(Reason::Change);
        change.or(is_piped.then_some(Reason::Pipe(source)))
    }

    /// Records why the child is not idle now, unless an earlier reason tells more.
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
        let shown = self.shown.as_ref().filter(|_| self.stage.is_ready());
        shown.map(|it| &it.screen)
    }

    pub(crate) fn reason(&self) -> Option<Reason> {
        self.reason.clone()
    }

    /// Why the stage rests on time alone, if it does.
    pub(crate) fn doubt(&self) -> Option<Doubt> {
        self.seen()?
            .activity
            .doubt
            .filter(|_| self.stage.is_ready())
    }

    /// Whether the child needed the settle time, which a key that follows another key does not wait for.
    pub(crate) fn has_settled(&self) -> bool {
        self.shown().is_some()
    }

    /// The dialogue's count of inputs at the last observation.
    pub(crate) fn input_count(&self) -> Option<u64> {
        self.seen().map(|seen| seen.input_count)
    }
}
