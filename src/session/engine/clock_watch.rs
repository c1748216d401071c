//! What a virtual clock adds to an observation: whether the child has done all that is due, or spins.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::pty::{Activity, ClockPosition, Doing, VirtualClock};
use crate::turn::{Limits, Observation, Pace};

/// Where bytes may be on their way unseen, as through a second terminal, the tree must sleep for this much
/// real time to count as asleep.
const IN_TRANSIT: Duration = Duration::from_millis(10);
/// The processor time of a tree at work is read this often.
const SPIN_CHECK: Duration = Duration::from_millis(20);
/// A child that sleeps this soon after it was let go was waiting for its clock. Many loops do so for the last
/// millisecond of every tick, so from then on it is let go after the second of these.
const SOON: Duration = Duration::from_millis(100);
const KNOWN_SPIN: Duration = Duration::from_millis(5);

pub(super) struct ClockWatch {
    pub(super) spin_limit: Duration,
    /// The latest moment for which the child has done all that fell due.
    pub(super) settled: Instant,
    work: Option<Work>,
    /// Since when, in real time, the tree has been asleep like this.
    sleep: Option<(Instant, Arc<Activity>)>,
    pub(super) has_let_go: bool,
    is_known_to_spin: bool,
    /// The last wait went at real pace, since something outside the tree could answer.
    pub(super) heeds_outside: bool,
}

/// A stretch in which the tree has not been seen asleep.
struct Work {
    checked: Instant,
    /// Its processor time at the first check.
    used_before: Option<Duration>,
    /// Its threads as they were first seen.
    first: Arc<Activity>,
    /// The child's time when it was let go.
    let_go_at: Option<Instant>,
}

impl ClockWatch {
    pub(super) fn new(limits: &Limits, started: Instant) -> Self {
        Self {
            spin_limit: limits.spin,
            settled: started,
            work: None,
            sleep: None,
            has_let_go: false,
            is_known_to_spin: false,
            heeds_outside: false,
        }
    }

    /// `position` is where the clock stood when the observation began.
    pub(super) fn judge(
        &mut self,
        seen: &mut Observation,
        clock: &dyn VirtualClock,
        position: ClockPosition,
    ) {
        if position.is_free {
            self.settled = position.now;
            return;
        }
        if seen.is_undisturbed {
            let let_go_at = self.work.take().and_then(|work| work.let_go_at);
            self.is_known_to_spin |= let_go_at.is_some_and(|at| position.now - at < SOON);
        }
        let is_asleep = seen.is_undisturbed && self.has_slept_enough(seen);
        let is_due = position.next_timer == Some(position.now);
        if is_asleep && is_due {
            clock.jump(position, position.now);
        }
        seen.is_asleep = is_asleep && !is_due && clock.position().moves == position.moves;
        seen.is_undisturbed = seen.is_asleep;
        if !seen.is_asleep {
            Arc::make_mut(&mut seen.activity).doing = Doing::Working;
        }
        let is_let_go = !seen.is_asleep && self.has_spun(seen, clock);
        if seen.is_asleep || is_let_go {
            self.settled = self.settled.max(position.now);
        }
        self.has_let_go |= is_let_go;
        seen.pace = if is_let_go {
            Pace::LetGo(position)
        } else {
            Pace::Held(position)
        };
    }

    /// Input that was unread when the observation began may have been read before its scans, and more may be on
    /// its way. It is really left unread only if the tree has slept since the observation before.
    fn has_slept_enough(&mut self, seen: &Observation) -> bool {
        let activity = &seen.activity;
        self.sleep
            .take_if(|(_, earlier)| !activity.nothing_ran_since(earlier));
        let is_input_known = seen.has_read_all || self.sleep.is_some();
        let (since, _) = self
            .sleep
            .get_or_insert_with(|| (Instant::now(), Arc::clone(activity)));
        let is_all_seen = activity.doubt.is_none() && !activity.has_second_terminal;
        is_input_known && (is_all_seen || since.elapsed() >= IN_TRANSIT)
    }

    /// It counts processor time, since load alone could use up any amount of real time.
    fn has_spun(&mut self, seen: &Observation, clock: &dyn VirtualClock) -> bool {
        let work = self.work.get_or_insert_with(|| Work {
            checked: Instant::now(),
            used_before: None,
            first: Arc::clone(&seen.activity),
            let_go_at: None,
        });
        let mut has_spun =
            self.is_known_to_spin && seen.activity.running_since(&work.first) >= KNOWN_SPIN;
        if work.let_go_at.is_none() && work.checked.elapsed() >= SPIN_CHECK {
            let used = clock.processor_time();
            work.checked = Instant::now();
            has_spun |=
                used.saturating_sub(*work.used_before.get_or_insert(used)) >= self.spin_limit;
        }
        work.let_go_at = work.let_go_at.or(has_spun.then_some(seen.at));
        work.let_go_at.is_some()
    }

    pub(super) fn is_let_go(&self) -> bool {
        self.work
            .as_ref()
            .is_some_and(|work| work.let_go_at.is_some())
    }
}
