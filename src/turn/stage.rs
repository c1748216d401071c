//! How far the child has come towards the test's turn.

/// A call that can do with one stage can do with any later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// A thread is at work, as in `cargo build`.
    Working,
    /// It is asleep and has left input unread, as `sleep 5` does with a key.
    Unread,
    /// It is asleep and waits for something other than input, or has shown no sign of having started.
    Blocked,
    /// It is asleep, and waits only for its own threads, a signal, a new connection, a change to a file or
    /// a time beyond the call's deadline. It is no use to wait for it, but lockstep does.
    Resting,
    /// It is asleep, and what it waits for cannot be seen, as on macOS or behind tmux.
    Unseen,
    /// It waits for input, but a timer or a server could still bring more of its answer.
    Listening,
    /// It has napped, or drawn frames, for a second. Only an input can tell whether it checks for keys in between.
    MayPoll,
    /// It listens, and still changes the screen after twice the settle time, as a spinner does.
    Animating,
    /// It waits at a prompt, or is a stopped job.
    Idle,
    Ended,
}

impl Stage {
    /// Whether the child is idle or animates, so that waiting longer would bring nothing.
    pub(super) fn is_ready(self) -> bool {
        matches!(self, Self::Idle | Self::Animating)
    }
}
