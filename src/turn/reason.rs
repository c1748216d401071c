//! Why the child was not idle, or why a wait could not fail early.

use std::time::Duration;

use crate::pty::{Doing, Doubt, Source, Waker};
use crate::screen::Change;

#[derive(Clone, Debug)]
pub(crate) enum Reason {
    NotListening {
        doing: Doing,
        /// The process that does it, unless that is the child itself.
        descendant: Option<String>,
        has_read_all: bool,
    },
    /// It has printed nothing and changed no setting, where idleness is timed.
    NotStarted,
    /// It listens and shows nothing new, but has not done so for this long yet.
    Settling(Duration),
    /// It has shown nothing but the echo, and a timer or a socket could still bring its answer.
    NoAnswer,
    Change(Change),
    /// A synchronized update hides some of its output, and will close or time out.
    OpenUpdate,
    /// It goes on writing to this pipe.
    Pipe(Source),
    /// A wait of the child's times out within this long.
    Timer(Duration),
    TimerSignal,
    Waker(Waker),
    Timed(Doubt),
    /// The test chose the timeout.
    Within,
    /// The wait is not on the thread that started the session.
    OtherThread,
    /// Another call is typing.
    Typing,
}

impl Reason {
    /// Chooses the reason to report. A child that ticks is caught at work now and then, which must not
    /// hide what wakes it, and one that keeps changing the screen is still for a moment in between.
    pub(super) fn followed_by(self, latest: Self, is_asleep: bool) -> Self {
        match (self, latest) {
            (Self::NotListening { doing, .. }, latest) if !matches!(doing, Doing::Napping(_)) => {
                latest
            }
            (kept, Self::Waker(Waker::Work)) => kept,
            (kept, Self::NotListening { .. }) if !is_asleep => kept,
            (kept @ (Self::Change(_) | Self::Pipe(_)), Self::Settling(_)) => kept,
            (Self::Change(mut all), Self::Change(latest)) => {
                all.add(latest);
                Self::Change(all)
            }
            (_, latest) => latest,
        }
    }
}
