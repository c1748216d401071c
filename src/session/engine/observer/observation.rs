//! The child at one moment, and what that says about whether it is listening.

use std::time::{Duration, Instant};

use crate::pty::{Activity, Doing};
use crate::session::engine::feed::News;

#[derive(Clone)]
pub(crate) struct Observation {
    pub(super) at: Instant,
    pub(crate) activity: Activity,
    /// Where the output stood.
    pub(crate) news: News,
    /// No thread was at work, and all that they wrote is taken in.
    pub(crate) is_asleep: bool,
    /// Besides, nothing ran or was written while we looked.
    pub(crate) is_undisturbed: bool,
    /// It has read all that was typed, and every reply.
    pub(crate) has_read_all: bool,
    /// How many bytes it has left unread. They are counted only while it naps.
    pub(super) unread: usize,
    /// The end of the terminal's output, once that was taken in.
    pub(super) output_end: u64,
    /// It has written to the terminal since the last input.
    pub(super) has_answered: bool,
    /// An earlier wait has found it idle since then.
    pub(super) was_idle: bool,
    pub(super) known: Known,
}

/// What earlier observations add to this one.
#[derive(Clone, Copy, Default)]
pub(super) struct Known {
    /// It is napping, and checks for keys between its naps.
    pub(super) polls: bool,
    /// It has not woken from the nap that followed the last input.
    pub(super) is_in_first_nap: bool,
    /// How long it has been napping.
    pub(super) napping_for: Duration,
    /// How long nothing has run.
    pub(super) undisturbed_for: Duration,
    pub(super) signal: Signal,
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

impl Observation {
    /// Takes in a second scan, begun `gap` after the first. Threads hand work to each other in the
    /// middle of a scan, so it takes two with nothing run in between to see them all asleep. One that
    /// ticks faster than that need only have slept for most of the gap.
    pub(super) fn confirm(
        &mut self,
        second: Activity,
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

    /// Whether it is seen to wait for the next input, with nothing left over from the last.
    pub(crate) fn takes_keys(&self) -> bool {
        self.is_asleep
            && self.has_read_all
            && (self.activity.doing == Doing::WaitingForInput || self.known.polls)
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

    /// Whether it has been napping for this long, in a way that could be polling or work.
    pub(crate) fn has_napped_for(&self, length: Duration) -> bool {
        self.is_asleep && self.has_read_all && self.is_napping() && self.known.napping_for >= length
    }

    pub(super) fn is_napping(&self) -> bool {
        matches!(self.activity.doing, Doing::Napping(_))
    }

    /// Whether a timer's signal could be on its way, given that one would have come within `limit`.
    pub(crate) fn may_be_signalled(&self, limit: Duration) -> bool {
        !self.activity.timer_signals.is_empty()
            && (self.known.signal == Signal::Likely || self.known.undisturbed_for < limit)
    }

    /// How long it has slept since an earlier observation. Time at work, or in the queue for a
    /// processor, does not count, or a busy machine could use up any wait.
    pub(super) fn sleep_since(&self, earlier: &Self) -> Duration {
        let work = self.activity.work_since(&earlier.activity);
        (self.at.saturating_duration_since(earlier.at)).saturating_sub(work.unwrap_or_default())
    }
}
