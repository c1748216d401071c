//! Follows the child through one wait.

use std::sync::Arc;
use std::time::Duration;

use super::limits::Limits;
use super::observation::Observation;
use super::reason::Reason;
use super::settling::Settling;
use super::stage::Stage;
use crate::pty::{Deadline, Doubt, Source};
use crate::screen::Watched;

pub(crate) struct Watch {
    limits: Limits,
    /// What the call looks at. If that is a pipe, bytes on it are something new too.
    source: Source,
    stage: Stage,
    seen: Option<Observation>,
    /// What the child showed when it was last listening, and how much it had written to the source.
    shown: Option<(Arc<Watched>, u64)>,
    /// What it showed when an earlier wait found it idle. While it shows that, it still is.
    was_idle: Option<Arc<Watched>>,
    settling: Settling,
    reason: Option<Reason>,
    /// The changes before this moment may be a first painting, so later ones take their place.
    halfway: Option<Deadline>,
}

impl Watch {
    pub(crate) fn new(limits: Limits, source: Source, halfway: Deadline) -> Self {
        Self {
            limits,
            source,
            stage: Stage::Working,
            seen: None,
            shown: None,
            was_idle: None,
            settling: Settling::default(),
            reason: None,
            halfway: Some(halfway),
        }
    }

    /// Spares an input the settle time that an earlier wait has spent.
    pub(crate) fn trust(&mut self, shown_when_idle: Option<Arc<Watched>>) {
        self.was_idle = shown_when_idle;
    }

    /// Judges an observation. Drawing is slow, so `draw` is asked for the screen at a raw offset only if
    /// that could bring the child to the `wanted` stage.
    pub(crate) fn take_in<E>(
        &mut self,
        seen: Observation,
        wanted: Stage,
        draw: impl FnOnce(u64) -> Result<Arc<Watched>, E>,
    ) -> Result<Stage, E> {
        self.stage = seen.stage(&self.limits, self.silent_start());
        let outcome = match self.stage {
            Stage::Unseen | Stage::Listening if seen.settle_time(&self.limits).is_zero() => {
                self.stage = Stage::Idle;
                self.shown = None;
                Ok(())
            }
            Stage::Unseen | Stage::Listening if self.stage >= wanted => Ok(()),
            Stage::Unseen | Stage::Listening => {
                draw(seen.output_end).map(|shown| self.settle(&seen, shown))
            }
            _ => {
                self.settling.interrupt();
                self.note(seen.why_not_listening(), &seen);
                Ok(())
            }
        };
        self.seen = Some(seen);
        outcome.map(|()| self.stage)
    }

    /// How long a child without a sign of life is taken to be starting, which ends halfway through a wait.
    fn silent_start(&self) -> Duration {
        match self.halfway {
            Some(halfway) if !halfway.has_passed() => self.limits.silent_start,
            _ => Duration::ZERO,
        }
    }

    fn settle(&mut self, seen: &Observation, shown: Arc<Watched>) {
        let written = seen.ends[self.source].raw;
        let is_still_idle =
            (self.was_idle.take()).is_some_and(|it| shown.change_since(&it).is_none());
        let new = self.shown.take().and_then(|(earlier, was_written)| {
            let is_piped = self.source != Source::Terminal && written != was_written;
            let change = shown.change_since(&earlier).map(Reason::Change);
            change.or(is_piped.then_some(Reason::Pipe(self.source)))
        });
        self.shown = Some((shown, written));
        self.stage = match self.settling.judge(&self.limits, seen, new.is_some()) {
            _ if is_still_idle => Stage::Idle,
            stage => stage.unwrap_or(self.stage),
        };
        if new.is_some() && self.halfway.take_if(|it| it.has_passed()).is_some() {
            self.reason = None;
        }
        let unsettled = Reason::Settling(seen.settle_time(&self.limits));
        self.note(new.unwrap_or(unsettled), seen);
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

    /// Whether a key in a row would have gone sooner than the child was found idle.
    pub(crate) fn has_settled(&self) -> bool {
        let has_timer = |seen: &Observation| seen.settle_time(&self.limits) > Duration::ZERO;
        self.seen()
            .is_some_and(|it| it.takes_keys() && has_timer(it))
    }

    /// How many inputs came before the last observation.
    pub(crate) fn inputs(&self) -> Option<u64> {
        self.seen().map(|seen| seen.inputs)
    }
}
