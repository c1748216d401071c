//! A simulated child, whose time the test moves.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::pty::{Activity, Deadline, Doing, Source, ThreadRuns, Timer, TimerSignal};
use crate::screen::{Grid, Watched};
use crate::secrets::Secrets;
use crate::turn::habits::Habits;
use crate::turn::needs::{Leniency, Limit};
use crate::turn::{Input, Limits, Need, Observation, Stage, Watch, Witness};

pub(super) const STEP: Duration = Duration::from_millis(10);
const NAPPING: Doing = Doing::Napping(2);

pub(super) fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A child of one thread, as the observer would see it.
pub(super) struct Child {
    pub(super) limits: Limits,
    pub(super) habits: Habits,
    pub(super) now: Instant,
    pub(super) activity: Activity,
    /// The timeout of its wait.
    pub(super) timer: Option<Duration>,
    pub(super) unread: usize,
    pub(super) output_end: u64,
    /// The last input, if the child shows nothing for it.
    pub(super) unanswered: Option<Arc<Input>>,
    pub(super) is_new: bool,
    /// What is new on its screen is always a row that has scrolled away.
    pub(super) scrolled: usize,
    /// How long the test is stalled in the middle of the next observation.
    pub(super) stall: Duration,
    /// It wakes during each observation.
    pub(super) is_restless: bool,
}

impl Child {
    pub(super) fn new(settle_time: u64) -> Self {
        let mut activity = Activity::only(Doing::WaitingForInput, None);
        activity.threads = vec![ThreadRuns {
            id: 2,
            runs: 1,
            queued: 0,
        }];
        let limits = Limits {
            timed_settle: ms(settle_time.max(200)),
            ..Limits::new(Some(ms(settle_time)), false, |limit| limit)
        };
        Self {
            limits,
            habits: Habits::new(limits),
            scrolled: 0,
            now: Instant::now(),
            activity,
            timer: None,
            unread: 0,
            output_end: 0,
            unanswered: None,
            is_new: false,
            stall: Duration::ZERO,
            is_restless: false,
        }
    }

    pub(super) fn work(&mut self, time: Duration) {
        self.activity.threads[0].runs += 1 + time.as_nanos() as u64;
    }

    /// Wakes every `period` milliseconds, and tells whether that is now.
    pub(super) fn tick(&mut self, at: u64, period: u64) -> bool {
        let is_due = at % period == 0;
        if is_due {
            self.work(Duration::ZERO);
        }
        is_due
    }

    pub(super) fn catch_alarm(&mut self, caught: u64) {
        self.activity.timer_signals = vec![TimerSignal {
            pid: 2,
            caught,
            posix_timers: Some(0),
        }];
    }

    pub(super) fn nap(&mut self, at: u64, length: u64) -> bool {
        self.activity.doing = NAPPING;
        self.timer = Some(ms(length));
        self.tick(at, length)
    }

    pub(super) fn take_input(&mut self, bytes: usize) {
        self.habits.note_input(bytes, true);
        self.work(Duration::ZERO);
    }

    pub(super) fn observe(&mut self) -> Observation {
        self.activity.timers = Vec::from_iter(self.timer.map(|length| Timer {
            at_most: length,
            at_least: Duration::ZERO,
            doing: self.activity.doing,
            thread: self.activity.threads[0],
        }));
        let mut seen = Observation {
            unread: self.unread,
            output_end: self.output_end,
            ..Observation::new(self.now, 0, self.unread == 0, self.activity.clone())
        };
        self.now += std::mem::take(&mut self.stall);
        seen.noted_at = self.now;
        if self.is_restless {
            self.work(ms(1));
        }
        seen.confirm(
            Arc::new(self.activity.clone()),
            STEP,
            true,
            self.habits.is_ticking(),
        );
        self.habits.learn(&mut seen);
        self.now += STEP;
        seen
    }

    /// When the stage first comes, within 2 s. `story` acts before each observation.
    pub(super) fn time_of(&mut self, wanted: Stage, story: impl Fn(&mut Self, u64)) -> Option<u64> {
        let mut watch = Watch::new(
            self.limits,
            Source::Terminal,
            self.unanswered.clone(),
            Deadline::NEVER,
        );
        let need = Need {
            on_clock: None,
            stage: wanted,
            limit: Limit::Fails,
            leniency: Leniency::Strict,
        };
        (0..2000).step_by(10).find(|&at| {
            story(self, at);
            if std::mem::take(&mut self.is_new) {
                self.scrolled += 1;
                self.output_end += 1;
            }
            watch.take_in(self.observe(), need, self).unwrap();
            watch.stage() == wanted
        })
    }

    pub(super) fn idle_at(&mut self, story: impl Fn(&mut Self, u64)) -> Option<u64> {
        self.time_of(Stage::Idle, story)
    }
}

impl Witness for Child {
    type Error = ();

    fn screen_at(&self, _: u64) -> Result<Arc<Watched>, ()> {
        let screen = Grid::new((2, 2)).screen(Secrets::default());
        Ok(Arc::new(Watched::new(screen, self.scrolled, &[])))
    }

    fn screen_before_input(&self) -> Result<Arc<Watched>, ()> {
        self.screen_at(0)
    }

    fn pause_after(&self, _: u64, _: Duration) -> Option<u64> {
        None
    }

    fn rests(&self, _: &Observation) -> bool {
        false
    }
}
