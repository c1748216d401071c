//! Learns, from one observation to the next, how the child waits.
//!
//! | The child | Looks like | And is known by |
//! | --- | --- | --- |
//! | Polls for keys | One that naps while it works | Taking a key within a nap, or a short wait for one between naps |
//! | Runs on a timer's signal | A shell, which only catches the signal | Running with nothing to wake it |
//! | Ticks faster than we scan | One that hands work round | Waking again and again, and sleeping for most of the time |

use std::time::{Duration, Instant};

use super::limits::{Limits, POLLING_SLACK};
use super::observation::{Learned, Observation, Signal};
use super::render_loop::RenderLoop;
use crate::pty::{Activity, Doing, Timer, TimerSignal};

/// A child that has woken this often since the last input is taken to tick.
const TICKS: u32 = 3;
/// A terminal counts no more unread bytes than this.
const MAX_UNREAD: usize = 4095;
/// How many quiet processes are remembered. One that is forgotten is watched again.
const MAX_QUIET: usize = 256;

pub(crate) struct Habits {
    limits: Limits,
    /// The foreground group that is known to poll.
    poller: Option<i32>,
    /// The processes that are ready for a timer's signal, and have slept for the settle time without
    /// one.
    quiet: Vec<TimerSignal>,
    /// It had a timer of up to half a second when it was last idle.
    ticks: bool,
    render_loop: RenderLoop,
    since_input: SinceInput,
}

#[derive(Default)]
struct SinceInput {
    /// The last observation that found nothing at work.
    last: Option<Observation>,
    /// The last one that found it listening, unless it has slept in another way since.
    last_listening: Option<Observation>,
    listened: Duration,
    wakings: u32,
    undisturbed_since: Option<Instant>,
    /// It has run although nothing that can be seen woke it.
    is_signalled: bool,
    naps: Option<Naps>,
    /// The threads that were napping when the tree last was, and one of them that has since waited
    /// briefly for a key.
    nappers: Vec<i32>,
    checker: Option<i32>,
    trial: Option<Trial>,
}

/// An unbroken run of naps.
struct Naps {
    since: Instant,
    /// The first ones after all input was read.
    first: Vec<Timer>,
    longest: Duration,
}

/// An input that was typed at a napping child, to see whether it polls.
struct Trial {
    bytes: usize,
    /// How much longer it may sleep without taking any.
    left: Duration,
}

impl Habits {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            limits,
            poller: None,
            quiet: Vec::new(),
            ticks: false,
            render_loop: RenderLoop::default(),
            since_input: SinceInput::default(),
        }
    }

    pub(crate) fn is_ticking(&self) -> bool {
        self.since_input.wakings >= TICKS || self.render_loop.is_drawing()
    }

    pub(crate) fn is_on_trial(&self) -> bool {
        self.since_input.trial.is_some()
    }

    /// Ends the trial when the caller stops watching, since a key that is taken later proves nothing.
    pub(crate) fn end_trial(&mut self) {
        self.since_input.trial = None;
    }

    /// Notes an input of this many bytes before it is typed. A resize has none.
    pub(super) fn note_input(&mut self, bytes: usize, was_idle: bool) {
        let SinceInput { last, naps, .. } = std::mem::take(&mut self.since_input);
        self.render_loop.note_input(bytes);
        let Some(last) = last else {
            return;
        };
        if was_idle || last.is_render_loop() {
            self.ticks = last.wakes_within(self.limits.late_answer);
        }
        let may_poll = last.is_napping() && !last.learned.polls && last.has_read_all;
        if may_poll && (1..=MAX_UNREAD).contains(&bytes) {
            let longest_nap = naps.map_or(Duration::ZERO, |naps| naps.longest);
            let left = 2 * longest_nap + POLLING_SLACK;
            self.since_input.trial = Some(Trial { bytes, left });
        }
    }

    /// Learns from an observation, and fills in its `learned`.
    pub(super) fn learn(&mut self, seen: &mut Observation) {
        // Under a virtual clock, a render loop is caught asleep after every frame.
        if !seen.is_on_clock() {
            seen.learned.rendering = self.render_loop.learn(seen, &self.limits);
        }
        if seen.activity.doing != Doing::Working || seen.takes_keys() {
            self.learn_from_sleep(seen);
        }
        let state = &mut self.since_input;
        if seen.seems_to_listen() || (seen.is_render_loop() && seen.has_read_all && !seen.is_asleep)
        {
            let last = state.last_listening.replace(seen.clone());
            state.listened += last.map_or(Duration::ZERO, |last| seen.listened_since(&last));
        } else if seen.is_asleep {
            state.last_listening = None;
        }
        seen.learned.listened = state.listened;
    }

    fn learn_from_sleep(&mut self, seen: &mut Observation) {
        let last = self.since_input.last.take();
        let has_run =
            (last.as_ref()).is_some_and(|it| !seen.activity.nothing_ran_since(&it.activity));
        self.since_input.wakings += u32::from(has_run);
        // A scan can find a shell still asleep, and then its `sleep` already gone. That is no end to the naps.
        let is_glimpse = seen.activity.doing == Doing::Sleeping && !seen.is_asleep;
        if seen.activity.doing != Doing::Working && !is_glimpse {
            self.follow_naps(seen, last.as_ref());
        }
        self.follow_signals(seen, last.as_ref().filter(|_| has_run));
        seen.learned = self.summary(seen);
        self.since_input.last = Some(seen.clone());
    }

    fn follow_naps(&mut self, seen: &Observation, last: Option<&Observation>) {
        let state = &mut self.since_input;
        let activity = &seen.activity;
        let Doing::Napping(group) = activity.doing else {
            let is_check = |timer: &&Timer| {
                timer.doing == Doing::WaitingForInput && state.nappers.contains(&timer.thread.id)
            };
            state.checker = activity.timers.iter().find(is_check).map(|it| it.thread.id);
            state.naps = None;
            state.trial = None;
            return;
        };
        let naps = state.naps.get_or_insert_with(|| Naps {
            since: seen.at,
            first: Vec::new(),
            longest: Duration::ZERO,
        });
        if naps.first.is_empty() && seen.has_read_all {
            naps.first.extend(naps_of(activity));
        }
        naps.longest = naps_of(activity).fold(naps.longest, |most, nap| most.max(nap.at_most));
        state.nappers = naps_of(activity).map(|nap| nap.thread.id).collect();
        if state.checker.is_some_and(|id| state.nappers.contains(&id)) {
            self.poller = Some(group);
        }
        let Some(trial) = &mut state.trial else {
            return;
        };
        let slept = last.map_or(Duration::ZERO, |last| seen.sleep_since(last));
        match trial.left.checked_sub(slept) {
            _ if seen.unread < trial.bytes && seen.is_asleep => {
                self.poller = Some(group);
                state.trial = None;
            }
            Some(left) => trial.left = left,
            None if seen.unread < trial.bytes => {}
            None => state.trial = None,
        }
    }

    /// `before_run` is the last observation, if something has run since.
    fn follow_signals(&mut self, seen: &Observation, before_run: Option<&Observation>) {
        let state = &mut self.since_input;
        match before_run {
            // A process has come or gone, and what ran earlier may have been its doing.
            Some(last) if seen.activity.work_since(&last.activity).is_none() => {
                state.is_signalled = false;
            }
            Some(last)
                if last.is_asleep
                    && last.has_read_all
                    && !last.activity.has_timer_within(self.limits.settle) =>
            {
                state.is_signalled = true;
                self.quiet.clear();
            }
            _ => {}
        }
        if before_run.is_some() || !seen.is_undisturbed {
            state.undisturbed_since = None;
        }
        if !seen.is_undisturbed {
            return;
        }
        let since = *state.undisturbed_since.get_or_insert(seen.at);
        if seen.at - since >= self.limits.settle && !state.is_signalled {
            for &process in &seen.activity.timer_signals {
                if !self.quiet.contains(&process) {
                    self.quiet.push(process);
                }
            }
            let kept = MAX_QUIET.max(seen.activity.timer_signals.len());
            self.quiet.drain(..self.quiet.len().saturating_sub(kept));
        }
    }

    fn summary(&self, seen: &Observation) -> Learned {
        let state = &self.since_input;
        let activity = &seen.activity;
        let is_quiet = |&process: &TimerSignal| self.quiet.contains(&process);
        let since = |moment: Option<Instant>| moment.map_or(Duration::ZERO, |it| seen.at - it);
        let mut first_naps = state.naps.iter().flat_map(|naps| &naps.first);
        let signal = if activity.timer_signals.iter().all(is_quiet) {
            Signal::No
        } else if state.is_signalled {
            Signal::Likely
        } else {
            Signal::Untried
        };
        Learned {
            polls: self.poller.map(Doing::Napping) == Some(activity.doing),
            is_in_first_nap: first_naps.any(|nap| activity.is_pending(nap)),
            napping_for: since(state.naps.as_ref().map(|naps| naps.since)),
            undisturbed_for: since(state.undisturbed_since),
            signal,
            ticks: self.ticks,
            ..seen.learned
        }
    }
}

fn naps_of(activity: &Activity) -> impl Iterator<Item = Timer> {
    let timers = activity.timers.iter().copied();
    timers.filter(|timer| matches!(timer.doing, Doing::Napping(_)))
}
