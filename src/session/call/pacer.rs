//! Lets a virtual clock's time pass during a wait.
//!
//! Each round of the wait observes the child, asks the probe, and then comes here. The clock moves only if the
//! tree was asleep, and no further than the next timer. So the probe sees what each timer has brought.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::probe::{Pauses, Probe};
use crate::pty::{Activity, ClockPosition, HORIZON, VirtualClock};
use crate::session::engine::Engine;
use crate::turn::{Observation, Pace};

/// A wait that polls moves the clock by this much at a time, and by more once it has lasted for many such steps.
const STEP: Duration = Duration::from_millis(10);
/// After a timer has fired, the child is observed no later than this.
const LONGEST_FIRST_PAUSE: Duration = Duration::from_millis(1);

/// Follows one wait.
pub(super) struct Pacer<'a> {
    engine: &'a Engine,
    clock: &'a dyn VirtualClock,
    began: Instant,
    /// The call's deadline in the child's time.
    deadline: Option<Instant>,
    /// A wait on another thread than the test's may be watching while that one takes its time. So it jumps to
    /// timers, but not to its deadline.
    is_in_charge: bool,
    /// At real pace: when the last round was, and what it saw.
    last: Option<(Instant, Arc<Activity>)>,
    /// When a timer last fired, in real time.
    fired: Option<Instant>,
    pauses: Pauses,
}

impl<'a> Pacer<'a> {
    /// Gives `None` without a virtual clock.
    pub(super) fn new(engine: &'a Engine, deadline: Option<Instant>) -> Option<Self> {
        Some(Self {
            clock: engine.backend.clock()?,
            engine,
            began: engine.backend.stopwatch().now(),
            deadline,
            is_in_charge: engine.is_on_starter(),
            last: None,
            fired: None,
            pauses: Pauses::default(),
        })
    }

    /// Moves the clock if it may, and tells how long to pause in real time before the next round.
    pub(super) fn pass<T>(&mut self, seen: &Observation, next: &Probe<T>) -> Duration {
        let last = self.last.take();
        let position = match seen.pace {
            Pace::Held(position) if seen.is_asleep => position,
            Pace::LetGo(position) => position,
            Pace::Held(_) | Pace::Real => return self.pauses.next(),
        };
        // Another thread may have typed since the child was seen asleep.
        let is_current = seen.input_count == self.engine.observer.dialogue().input_count();
        let Some(goal) = self.goal(position, next).filter(|_| is_current) else {
            return self.pauses.next();
        };
        let mut to = goal;
        let leaps = seen.is_asleep && matches!(next, Probe::Leap(_));
        if !leaps && !self.is_cut_off(seen) {
            let now = Instant::now();
            if last.is_none() {
                self.pauses = Pauses::default();
            }
            // Time at work does not count, unless the child has been let go.
            let last =
                last.filter(|(_, then)| !seen.is_asleep || seen.activity.nothing_ran_since(then));
            to = goal.min(position.now + last.map_or(Duration::ZERO, |(then, _)| now - then));
            self.last = Some((now, Arc::clone(&seen.activity)));
        }
        if self.clock.jump(position, to) && to == goal {
            self.pauses = Pauses::default();
            if position.next_timer != Some(goal) {
                return Duration::ZERO;
            }
            // An observation that comes too early only slows the child, and one tick is much like the last.
            let last_tick = self.fired.replace(Instant::now()).map(|it| it.elapsed());
            return last_tick.map_or(Duration::ZERO, |it| (it / 3).min(LONGEST_FIRST_PAUSE));
        }
        match goal - to {
            Duration::ZERO => self.pauses.next(),
            left => self.pauses.next().min(left),
        }
    }

    /// Where the clock should go in this round.
    fn goal<T>(&self, position: ClockPosition, next: &Probe<T>) -> Option<Instant> {
        let deadline = self.deadline;
        let steps = (position.now - self.began).div_duration_f64(4 * STEP) as u32;
        let bounds = match *next {
            Probe::Owed(moment) | Probe::Leap(moment) => [Some(moment), None],
            Probe::Until(moment) => [Some(moment), deadline],
            Probe::Soon => [Some(position.now + STEP * steps.max(1)), deadline],
            Probe::AfterOutput | Probe::AfterExit | Probe::AfterReading if self.is_in_charge => {
                [None, deadline]
            }
            Probe::AfterOutput | Probe::AfterExit | Probe::AfterReading => {
                return position
                    .next_timer
                    .filter(|&due| deadline.is_none_or(|end| due <= end));
            }
            Probe::Done(_) | Probe::AfterOutputOr(_) | Probe::AfterRoom | Probe::At(_) => {
                return None;
            }
        };
        let goal = bounds
            .into_iter()
            .chain([position.next_timer])
            .flatten()
            .min()?;
        Some(goal.min(self.engine.backend.stopwatch().started + HORIZON))
    }

    /// Whether the tree is asleep, and nothing that takes real time could still reach it or its screen.
    fn is_cut_off(&self, seen: &Observation) -> bool {
        let Engine {
            backend,
            keyboard,
            observer,
            ..
        } = self.engine;
        let activity = &seen.activity;
        let is_cut_off = seen.is_asleep
            && activity.doubt.is_none()
            && activity.real_timeout.is_none()
            && !seen.has_hidden_output()
            && !keyboard.has_unsent_replies()
            && backend.is_cut_off(activity);
        observer.note_outside(seen.is_asleep && !is_cut_off);
        is_cut_off
    }
}
