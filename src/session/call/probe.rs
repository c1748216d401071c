//! What a wait tells the loop that it runs in, and how long that pauses between polls.

use std::time::{Duration, Instant};

use crate::pty::Deadline;

/// The pauses between polls grow from the first of these to the second.
const FIRST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// What a wait has found, or else when it should look again. The child's end, cancellation and the
/// deadline always bring another look. Only a wait for the exit, for room or for a leap outlasts a closed
/// terminal.
pub(crate) enum Probe<T> {
    Done(T),
    AfterOutput,
    /// The same, or at this moment of real time if that is sooner.
    AfterOutputOr(Deadline),
    AfterExit,
    /// Once a drain that has stopped short can go on.
    AfterRoom,
    /// Once the child's input has room.
    AfterReading,
    /// At this moment of real time. A virtual clock stands meanwhile.
    At(Deadline),
    /// After a short pause, for what the OS announces no event for.
    Soon,
    /// At this moment of the child's time.
    Until(Instant),
    /// The same for the time that an input takes on a virtual clock, which the call's timeout does not cut short.
    Owed(Instant),
    /// The same for `advance`, which does not wait for the outside either.
    Leap(Instant),
}

impl<T> Probe<T> {
    /// Moves what has been found into `found`.
    pub(super) fn leave_in(self, found: &mut Option<T>) -> Probe<()> {
        match self {
            Self::Done(value) => {
                *found = Some(value);
                Probe::Done(())
            }
            Self::AfterOutput => Probe::AfterOutput,
            Self::AfterOutputOr(moment) => Probe::AfterOutputOr(moment),
            Self::AfterExit => Probe::AfterExit,
            Self::AfterRoom => Probe::AfterRoom,
            Self::AfterReading => Probe::AfterReading,
            Self::At(moment) => Probe::At(moment),
            Self::Soon => Probe::Soon,
            Self::Until(moment) => Probe::Until(moment),
            Self::Owed(moment) => Probe::Owed(moment),
            Self::Leap(moment) => Probe::Leap(moment),
        }
    }
}

impl Probe<()> {
    pub(super) fn done_or(is_done: bool, next: Self) -> Self {
        if is_done { Self::Done(()) } else { next }
    }
}

/// Gives ever longer pauses.
#[derive(Default)]
pub(super) struct Pauses(Option<Duration>);

impl Pauses {
    pub(super) fn next(&mut self) -> Duration {
        let longer = |last: Duration| (last * 3 / 2).min(LONGEST_PAUSE);
        *self.0.insert(self.0.map_or(FIRST_PAUSE, longer))
    }
}
