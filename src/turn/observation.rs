//! The child at one moment, and what that says about whether it is listening.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::input::Reply;
use super::limits::Limits;
use super::reason::Reason;
use super::stage::Stage;
use crate::output::Ends;
use crate::pty::{Activity, ClockPosition, Doing, Source, Waker};

#[derive(Clone)]
pub(crate) struct Observation {
    /// Its moments are in the child's time.
    pub(crate) at: Instant,
    pub(crate) pace: Pace,
    /// When its output was noted. The test can be stalled in between, while the child goes on.
    pub(crate) noted_at: Instant,
    /// The dialogue's count of inputs when it began.
    pub(crate) input_count: u64,
    pub(crate) activity: Arc<Activity>,
    /// No thread was at work, and all that they wrote is taken in.
    pub(crate) is_asleep: bool,
    /// It is asleep, and nothing ran or was written during the observation.
    pub(crate) is_undisturbed: bool,
    /// It has read all that was typed, and every reply.
    pub(crate) has_read_all: bool,
    /// How many bytes it has left unread. They are counted only while it naps.
    pub(crate) unread: usize,
    pub(crate) ends: Ends,
    /// The raw offset up to which the screen was whole.
    pub(crate) output_end: u64,
    /// Its age, if its waits cannot be seen and it has printed nothing and changed no setting.
    pub(crate) lifeless_for: Option<Duration>,
    /// It has exited, or the terminal that the call reads is closed.
    pub(crate) has_ended: bool,
    /// How many rows have scrolled off the screen.
    pub(crate) scrolled: usize,
    pub(crate) is_in_line_mode: bool,
    /// It has had no input, and its last query to the terminal has got no reply.
    pub(crate) is_probing: bool,
    pub(super) learned: Learned,
}

/// How the child's time passes.
#[derive(Clone, Copy)]
pub(crate) enum Pace {
    Real,
    /// A virtual clock holds it, and it passes only while the tree is asleep.
    Held(ClockPosition),
    /// The tree has been at work for so long that it may be waiting for its virtual clock to move.
    LetGo(ClockPosition),
}

/// What earlier observations add to this one.
#[derive(Clone, Copy, Default)]
pub(super) struct Learned {
    /// It is napping, and checks for keys between its naps.
    pub(super) polls: bool,
    /// It has not woken from the nap that followed the last input.
    pub(super) is_in_first_nap: bool,
    /// How long it has been napping.
    pub(super) napping_for: Duration,
    /// How long nothing has run.
    pub(super) undisturbed_for: Duration,
    pub(super) signal: Signal,
    /// How long it has listened since the last input.
    pub(super) listened: Duration,
    /// It had a timer of up to half a second when it was last idle, so such a timer is only its tick.
    pub(super) ticks: bool,
    pub(super) rendering: Rendering,
}

/// Whether a timer's signal wakes the child.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Signal {
    #[default]
    No,
    /// It is ready for one, and has not been watched for long enough to tell.
    Untried,
    /// It is ready for one, and has run although nothing that we can see woke it.
    Likely,
}

/// What the frames say of one observation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Rendering {
    #[default]
    No,
    /// It has drawn for a second, and only an input can tell whether it takes keys.
    Unproven,
    /// It is a render loop, which has yet to draw again or has other work beside it.
    Working,
    /// It is a render loop, and has just drawn a frame with all input read.
    Listening,
}

impl Observation {
    /// An observation from the first scan of the child's threads. The observer fills in the rest.
    pub(crate) fn new(
        at: Instant,
        input_count: u64,
        has_read_all: bool,
        activity: Activity,
    ) -> Self {
        Self {
            at,
            pace: Pace::Real,
            noted_at: at,
            input_count,
            activity: Arc::new(activity),
            is_asleep: false,
            is_undisturbed: false,
            has_read_all,
            unread: 0,
            ends: Ends::default(),
            output_end: 0,
            lifeless_for: None,
            has_ended: false,
            scrolled: 0,
            is_in_line_mode: false,
            is_probing: false,
            learned: Learned::default(),
        }
    }

    /// Takes in a second scan, begun `gap` after the first. Threads hand work to each other in the
    /// middle of a scan, so it takes two with nothing run in between to see them all asleep. One that
    /// ticks faster than that need only have slept for most of the gap.
    pub(crate) fn confirm(
        &mut self,
        second: Arc<Activity>,
        gap: Duration,
        is_silent: bool,
        is_ticking: bool,
    ) {
        let first = std::mem::replace(&mut self.activity, second);
        if self.activity.doing != Doing::Working {
            let work = self.activity.work_since(&first);
            self.is_undisturbed = is_silent && self.activity.nothing_ran_since(&first);
            self.is_asleep =
                self.is_undisturbed || (is_ticking && work.is_some_and(|it| it < gap / 2));
        }
    }

    pub(super) fn is_on_clock(&self) -> bool {
        matches!(self.pace, Pace::Held(_))
    }

    /// Whether it is seen to wait for the next input, with nothing left over from the last.
    pub(super) fn takes_keys(&self) -> bool {
        if self.is_asleep {
            self.has_read_all
                && (self.activity.doing == Doing::WaitingForInput || self.learned.polls)
        } else {
            self.learned.rendering == Rendering::Listening
        }
    }

    pub(super) fn is_render_loop(&self) -> bool {
        let rendering = self.learned.rendering;
        rendering == Rendering::Working || rendering == Rendering::Listening
    }

    /// Whether an open synchronized update keeps some of the output off the screen.
    pub(crate) fn has_hidden_output(&self) -> bool {
        self.output_end < self.ends[Source::Terminal].raw
    }

    /// Whether a timer of up to this length, or its next frame, will wake it.
    pub(super) fn wakes_within(&self, limit: Duration) -> bool {
        self.is_render_loop() || self.activity.has_timer_within(limit)
    }

    /// Whether it takes keys, and the system has hidden nothing that could say otherwise.
    pub(crate) fn is_listening(&self) -> bool {
        self.takes_keys() && self.activity.doubt.is_none()
    }

    /// Whether nothing shows that it is not listening.
    pub(crate) fn seems_to_listen(&self) -> bool {
        self.takes_keys()
            || (self.is_asleep && self.has_read_all && self.activity.doing == Doing::Unknown)
    }

    pub(crate) fn is_napping(&self) -> bool {
        matches!(self.activity.doing, Doing::Napping(_))
    }

    /// Whether it is a stopped job, with nothing beside it that is still to run.
    pub(super) fn is_stopped(&self) -> bool {
        let activity = &self.activity;
        self.is_undisturbed
            && activity.doing == Doing::Stopped
            && activity.timers.is_empty()
            && !activity.awaits_socket
    }

    /// The stage that this one observation shows. A child with no sign of life is taken to be starting until
    /// it is `start` old.
    pub(super) fn stage(&self, limits: &Limits, start: Duration) -> Stage {
        if self.has_ended {
            Stage::Ended
        } else if self.takes_keys() {
            Stage::Listening
        } else if !self.is_asleep && self.learned.rendering == Rendering::Unproven {
            Stage::MayPoll
        } else if !self.is_asleep {
            Stage::Working
        } else if !self.has_read_all {
            Stage::Unread
        } else if self.seems_to_listen() && self.lifeless_for.is_none_or(|age| age >= start) {
            Stage::Unseen
        } else if self.is_napping() && self.learned.napping_for >= limits.napping {
            Stage::MayPoll
        } else {
            Stage::Blocked
        }
    }

    pub(super) fn why_not_listening(&self) -> Reason {
        if self.seems_to_listen() {
            return Reason::NotStarted;
        }
        Reason::NotListening {
            doing: self.activity.doing,
            descendant: self.activity.descendant.clone(),
            has_read_all: self.has_read_all,
        }
    }

    /// How long it must show nothing new, which is zero if nothing but input could soon wake it.
    pub(super) fn settle_time(&self, limits: &Limits) -> Duration {
        let activity = &self.activity;
        let could_answer = activity.has_timer_within(limits.settle)
            || activity.awaits_socket
            || self.learned.polls
            || self.learned.signal != Signal::No;
        match activity.doubt {
            Some(_) if could_answer => limits.timed_settle.max(limits.settle),
            Some(_) => limits.timed_settle,
            None if could_answer || !self.is_undisturbed => limits.settle,
            None => Duration::ZERO,
        }
    }

    /// Whether it should get more time to show something, given what it has shown since the last input.
    pub(super) fn awaits_answer(&self, reply: Reply, limits: &Limits) -> bool {
        self.learned.listened < self.answer_time(reply, limits)
    }

    /// How long it gets to show something, if this is all that it has shown since the last input.
    pub(super) fn answer_time(&self, reply: Reply, limits: &Limits) -> Duration {
        let activity = &self.activity;
        let has_timer = self.wakes_within(limits.late_answer);
        match reply {
            _ if limits.settle.is_zero() => Duration::ZERO,
            // A child that awaits the terminal's reply to a query would mistake the first key for it.
            _ if self.is_probing && has_timer => limits.late_answer,
            Reply::Answer => Duration::ZERO,
            _ if activity.awaits_socket => limits.half_second,
            Reply::Keys if has_timer && !self.learned.ticks => limits.late_answer,
            Reply::Nothing if has_timer => limits.late_answer,
            // An alarm cannot be seen, and every shell catches its signal, so this wait is kept short.
            Reply::Nothing if !activity.timer_signals.is_empty() => limits.settle,
            Reply::Keys | Reply::Nothing => Duration::ZERO,
        }
    }

    /// Whether it [rests](Activity::rests) for `timeout`. That is the call's whole timeout, since near its
    /// deadline every nap of a child at work would end beyond what is left.
    pub(crate) fn rests(
        &self,
        limits: &Limits,
        timeout: Duration,
        waker: impl FnOnce() -> Option<Waker>,
    ) -> bool {
        let activity = &self.activity;
        self.is_undisturbed
            && (activity.timer_signals.is_empty() || self.learned.undisturbed_for >= limits.settle)
            && activity.rests(timeout, waker)
    }

    /// What could make it do anything within `timeout`, other than input. `waker` looks at what its threads
    /// wait on, which costs more than a scan.
    pub(crate) fn why_it_may_act(
        &self,
        limits: &Limits,
        timeout: Duration,
        waker: impl FnOnce() -> Option<Waker>,
    ) -> Option<Reason> {
        let timers = self.activity.timers.iter();
        let timers = timers.filter(|timer| timer.at_least <= timeout);
        if let Some(doubt) = self.activity.doubt {
            Some(Reason::Timed(doubt))
        } else if !self.is_listening() {
            Some(self.why_not_listening())
        } else if let Some(timer) = timers.map(|timer| timer.at_most).min() {
            Some(Reason::Timer(timer))
        } else if !self.is_undisturbed {
            Some(Reason::Waker(Waker::Work))
        } else if self.has_hidden_output() {
            Some(Reason::OpenUpdate)
        } else {
            let signal = self.may_be_signalled(limits.signal);
            (waker().map(Reason::Waker)).or(signal.then_some(Reason::TimerSignal))
        }
    }

    /// Whether a timer's signal could be on its way, given that one would have come within `limit`.
    pub(super) fn may_be_signalled(&self, limit: Duration) -> bool {
        !self.activity.timer_signals.is_empty()
            && (self.learned.signal == Signal::Likely || self.learned.undisturbed_for < limit)
    }

    /// How much of the time since an earlier observation counts as listening. For a render loop that is all
    /// but its time in the queue for a processor.
    pub(super) fn listened_since(&self, earlier: &Self) -> Duration {
        if !self.is_render_loop() {
            return self.sleep_since(earlier);
        }
        let queued = self.activity.queued_since(&earlier.activity);
        (self.at.saturating_duration_since(earlier.at)).saturating_sub(queued)
    }

    /// How long it has slept since an earlier observation. Time at work, or in the queue for a
    /// processor, does not count, or a busy machine could use up any wait. A virtual clock leaves it out by itself.
    pub(super) fn sleep_since(&self, earlier: &Self) -> Duration {
        let work = self.activity.work_since(&earlier.activity);
        let work = work.filter(|_| !self.is_on_clock());
        (self.at.saturating_duration_since(earlier.at)).saturating_sub(work.unwrap_or_default())
    }
}
