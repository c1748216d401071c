//! Watches what the child shows during one wait for idleness, and keeps what stood in the way.

use std::sync::Arc;
use std::time::Duration;

use super::text;
use super::turn::Readiness;
use super::wait::{Call, Probe};
use crate::cause::{Cause, Delay, Obstacle};
use crate::output::Form;
use crate::pattern::Cost;
use crate::pty::{Activity, Deadline, Doing, Source};
use crate::screen::{Change, Screen, Watched};
use crate::session::engine::{Idleness, Observation, Settling, Verdict};

/// Where idleness is timed, how long a child that shows no sign of life is taken to be starting.
const START_LIMIT: Duration = Duration::from_secs(5);
/// No pause within one drawing is taken to be longer than this.
const LONGEST_DRAWING: Duration = Duration::from_millis(10);
/// The same under `EXPECTTY_SHAKE`, which makes pauses of its own.
const LONGEST_SHAKEN_PAUSE: Duration = Duration::from_millis(30);

/// The screen now, with the cells that the test ignores.
pub(super) fn watch(call: &Call) -> Result<Arc<Watched>, Cause> {
    Ok(watch_at(call, u64::MAX)?.0)
}

/// The same at a raw offset, unless it is drawn further already, and how far it is drawn.
fn watch_at(call: &Call, offset: u64) -> Result<(Arc<Watched>, u64), Cause> {
    let (engine, turns) = (call.engine(), &call.engine().spec.turns);
    let frame = engine.painter.frame_at(offset, call.last_moment())?;
    let ignored = Arc::clone(&turns.ignored);
    let costs = turns.patterns().map(|it| frame.screen.cost_of(it));
    let cost = costs.fold(Cost::of_bytes(0), Cost::plus);
    let watched = move || {
        (
            Arc::new(Watched::new(frame.screen, frame.scrolled, &ignored)),
            frame.drawn,
        )
    };
    text::bounded(call, cost, watched)
}

/// Whether the child has printed nothing and changed no setting.
pub(super) fn shows_no_life(call: &Call) -> bool {
    let engine = call.engine();
    // ConPTY begins with escapes of its own.
    let is_blank = |source| {
        (engine.feed).with(|outputs| {
            outputs[source]
                .tape(Form::Text)
                .since(0)
                .trim_start()
                .is_empty()
        })
    };
    Source::ALL.into_iter().all(is_blank) && engine.backend.unrestored_settings().is_empty()
}

/// Follows the child from look to look, until it has shown nothing new for long enough.
#[derive(Default)]
pub(super) struct Stillness {
    /// A pipe on which bytes are something new too, and how many it had last.
    pipe: Option<(Source, u64)>,
    /// Nobody needs the screen, so it is drawn only to be compared.
    is_for_input: bool,
    /// What the child showed when an earlier wait found it idle. While it shows that, it still is.
    was_idle: Option<Arc<Watched>>,
    settling: Settling,
    shown: Option<Arc<Watched>>,
    /// The raw offset that `shown` is drawn up to.
    drawn: u64,
    start_limit: Option<Deadline>,
    /// The changes before this moment may be a first painting, so later ones take their place.
    halfway: Option<Deadline>,
    obstacle: Option<(Obstacle, Activity)>,
    readiness: Readiness,
}

impl Stillness {
    pub(super) fn for_input(call: &Call) -> Self {
        Self {
            is_for_input: true,
            was_idle: call.engine().observer.shown_when_idle(),
            ..Self::default()
        }
    }

    pub(super) fn of(source: Source) -> Self {
        Self {
            pipe: (source != Source::Terminal).then_some((source, 0)),
            ..Self::default()
        }
    }

    /// Waits until the child is idle or has ended, and gives what it shows then, if that was drawn.
    /// It stops earlier if `is_enough` says so of an observation, which is asked before and after the
    /// verdict on it.
    pub(super) fn wait(
        &mut self,
        call: &Call,
        is_enough: impl Fn(&Observation, Option<Verdict>) -> bool,
    ) -> Result<Option<Arc<Watched>>, Cause> {
        let (engine, observer) = (call.engine(), &call.engine().observer);
        self.halfway = Some(call.patience(Duration::MAX));
        let outcome = call.wait(|| {
            let (inputs, seen) = (observer.inputs(), engine.observe()?);
            if engine.feed.status().is_some() {
                return Ok(Probe::Done(None));
            } else if engine.backend.has_exited() {
                return Ok(Probe::AfterExit);
            } else if is_enough(&seen, None) {
                return Ok(Probe::Done(None));
            }
            let (verdict, doubt) = (self.judge(call, &seen)?, seen.activity.doubt);
            if verdict != Verdict::Idle && !is_enough(&seen, Some(verdict)) {
                return Ok(Probe::Soon);
            } else if let Some(doubt) =
                doubt.filter(|_| engine.settings.idleness == Idleness::Exact)
            {
                return Err(Cause::Timed(doubt));
            }
            observer.note_doubt(doubt);
            let has_settled = seen.takes_keys() && !observer.settle_times.of(&seen).is_zero();
            self.readiness = match verdict {
                Verdict::Idle if has_settled => Readiness::Settled,
                Verdict::Idle => Readiness::Idle,
                _ => Readiness::Animating,
            };
            if verdict != Verdict::Idle {
                return Ok(Probe::Done(None));
            }
            observer.note_idle(inputs, self.shown.clone());
            Ok(Probe::Done(self.shown.take()))
        });
        outcome.map_err(|cause| match self.obstacle.take() {
            Some((obstacle, activity)) => {
                cause.or_delay(Delay::NotIdle(obstacle, Box::new(activity)))
            }
            None => cause,
        })
    }

    /// How the last `wait` found the child.
    pub(super) fn readiness(&self) -> Readiness {
        self.readiness
    }

    /// Gives the screen if the child is idle, or has ended.
    pub(super) fn look(&mut self, call: &Call, seen: &Observation) -> Result<Probe<Screen>, Cause> {
        let engine = call.engine();
        let is_idle = engine.feed.status().is_some()
            || (!engine.backend.has_exited() && self.judge(call, seen)? == Verdict::Idle);
        Ok(match is_idle {
            true => Probe::Done(watch(call)?.screen.clone()),
            false => Probe::Soon,
        })
    }

    fn judge(&mut self, call: &Call, seen: &Observation) -> Result<Verdict, Cause> {
        let (engine, times) = (call.engine(), call.engine().observer.settle_times);
        if !seen.seems_to_listen() {
            self.note_deafness(seen);
            return Ok(self.settling.judge(times, seen, false));
        } else if self.may_be_starting(call, seen) {
            self.obstacle = Some((Obstacle::NotStarted, seen.activity.clone()));
            return Ok(Verdict::NotListening);
        }
        let needed = times.of(seen);
        if needed.is_zero() && self.is_for_input {
            self.shown = None;
            return Ok(Verdict::Idle);
        }
        let missed = self.missed_change(call, seen)?;
        let shown;
        (shown, self.drawn) = watch_at(call, u64::MAX)?;
        let is_the_same = |earlier: &Arc<Watched>| shown.change_since(earlier).is_none();
        let was_idle = self.was_idle.take().is_some_and(|it| is_the_same(&it));
        let new = self.take_in(call, shown).or(missed.map(Obstacle::Change));
        let verdict = self.settling.judge(times, seen, new.is_some());
        self.note_change(new, needed, seen);
        // The screen may hold output that came after the observation.
        let is_late =
            needed.is_zero() && seen.is_undisturbed && engine.feed.has_changed_since(&seen.news);
        Ok(match verdict {
            _ if was_idle => Verdict::Idle,
            Verdict::Idle if is_late => Verdict::Settling,
            verdict => verdict,
        })
    }

    /// An animation may have gone right round since the last look, above all on a slow machine. So the
    /// screens that stood in between, for half of the child's tick, are compared too.
    fn missed_change(&self, call: &Call, seen: &Observation) -> Result<Option<Change>, Cause> {
        let engine = call.engine();
        let Some(last) = &self.shown else {
            return Ok(None);
        };
        let ticks = seen.activity.timers.iter().map(|timer| timer.at_most / 2);
        let length = match engine.settings.shake {
            Some(_) => LONGEST_SHAKEN_PAUSE,
            None => ticks.fold(LONGEST_DRAWING, Duration::min),
        };
        let mut from = self.drawn;
        while let Some(offset) = engine.feed.silence_after(from, length) {
            call.may_go_on()?;
            if let Some(change) = watch_at(call, offset)?.0.change_since(last) {
                return Ok(Some(change));
            }
            from = offset;
        }
        Ok(None)
    }

    /// Gives what is new since the last look.
    fn take_in(&mut self, call: &Call, shown: Arc<Watched>) -> Option<Obstacle> {
        let earlier = self.shown.replace(Arc::clone(&shown));
        let written = self.pipe.as_mut().and_then(|(source, length)| {
            let now = (call.engine().feed).with(|outputs| outputs[*source].ends().raw);
            (std::mem::replace(length, now) != now).then_some(Obstacle::Pipe(*source))
        });
        let change = shown.change_since(&*earlier?);
        change.map(Obstacle::Change).or(written)
    }

    /// A child that cannot be seen to wait for input, and has shown no sign of life, may not have begun.
    fn may_be_starting(&mut self, call: &Call, seen: &Observation) -> bool {
        let (engine, observer) = (call.engine(), &call.engine().observer);
        if seen.activity.doing != Doing::Unknown || engine.settings.idleness == Idleness::Exact {
            return false;
        }
        let limit = self.start_limit.get_or_insert_with(|| {
            let limit = engine.settings.scaled(START_LIMIT);
            let half = Deadline::after(call.reader().timeout() / 2);
            Deadline::at(observer.started, limit).min(half)
        });
        !limit.has_passed() && shows_no_life(call)
    }

    fn note_deafness(&mut self, seen: &Observation) {
        let obstacle = match seen.activity.doing {
            _ if !seen.has_read_all => Obstacle::UnreadInput,
            Doing::Napping(_) => Obstacle::Naps,
            _ => Obstacle::Activity,
        };
        // A child that ticks is caught at work now and then, which is not the reason.
        if seen.is_asleep
            || matches!(
                self.obstacle,
                None | Some((Obstacle::Activity | Obstacle::UnreadInput, _))
            )
        {
            self.obstacle = Some((obstacle, seen.activity.clone()));
        }
    }

    fn note_change(&mut self, new: Option<Obstacle>, needed: Duration, seen: &Observation) {
        let is_first_late = new.is_some() && self.halfway.take_if(|it| it.has_passed()).is_some();
        match (self.obstacle.as_mut().map(|it| &mut it.0), new) {
            (Some(Obstacle::Change(all)), Some(Obstacle::Change(new))) if !is_first_late => {
                Change::add(all, new)
            }
            (Some(Obstacle::Change(_) | Obstacle::Pipe(_)), None) => {}
            (_, new) => {
                let obstacle = new.unwrap_or(Obstacle::Settling(needed));
                self.obstacle = Some((obstacle, seen.activity.clone()));
            }
        }
    }
}
