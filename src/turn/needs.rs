//! The table of what each kind of call waits for, under each setting.

use std::time::Duration;

use super::limits::Limits;
use super::stage::Stage;

/// What the test has chosen with `lockstep`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Setting {
    Lockstep,
    Free,
}

/// What a call, or one part of it, waits for the child for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Input,
    /// A key that follows a key, and may make a chord with it.
    NextKey,
    /// A key that the kernel acts on itself, such as Ctrl-C.
    UrgentKey,
    /// The Enter of `enter`. A prompt that takes a single key may be at work on the line already.
    Enter,
    Resize,
    Look,
    /// `wait_idle`, and each look of `press_until`.
    Idle,
    /// The rest of a frame that a wait for the screen has accepted.
    FinishedScreen,
    /// The child's read, once the prompt that ends the answer of an `ask` is there.
    NextPrompt,
    /// Outside lockstep, the child's read before the first `enter`.
    FirstPrompt,
    /// The end of the work that the child is at, if it may not be reading.
    Pause,
    /// The same for one that was reading, and on a busy machine may take long to get to the line.
    LineRead,
    /// The end of the child's wait for what follows Escape, which the caller watches for.
    AfterEscape {
        is_urgent: bool,
    },
    /// Whether a napping child takes an input, which the caller watches for.
    Trial,
    /// The taking of a person's last key, during `record_test`.
    RecordedKey,
    /// The answer to a person's last action.
    RecordedScreen,
    /// The answer of a `child!` to the last input, before `close` hangs up.
    LastAnswer,
}

#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub(crate) stage: Stage,
    pub(crate) limit: Limit,
}

/// What happens if the child does not reach the stage.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Limit {
    /// The call fails at its timeout.
    Fails,
    /// It goes on after this long, or after half of the time that it has left if that is less.
    GoesOn(Duration),
}

impl Purpose {
    /// Gives `None` if the call does not wait.
    pub(super) fn need(self, setting: Setting, limits: &Limits, is_timed: bool) -> Option<Need> {
        use Limit::{Fails, GoesOn};
        use Setting::{Free, Lockstep};
        use Stage::{Blocked, Ended, Idle, Listening, MayPoll, Unread, Unseen};

        let half_second = GoesOn(limits.half_second);
        let answer = limits.answer(is_timed);
        let (stage, limit) = match (self, setting) {
            (Self::Input | Self::NextKey | Self::UrgentKey | Self::Enter, Free) => return None,
            (Self::Look | Self::FinishedScreen, Free) => return None,
            (Self::Resize, Free) => (Unread, half_second),
            (Self::NextPrompt, Free) => (Unseen, half_second),

            (Self::Input, Lockstep) => (MayPoll, Fails),
            (Self::NextKey, Lockstep) => (Listening, Fails),
            (Self::UrgentKey, Lockstep) => (Blocked, half_second),
            (Self::Enter, Lockstep) => (MayPoll, GoesOn(answer.saturating_mul(2))),
            (Self::Resize, Lockstep) => (MayPoll, half_second),
            (Self::Look, Lockstep) => (Idle, Fails),
            (Self::FinishedScreen, Lockstep) => (Idle, GoesOn(answer)),
            (Self::NextPrompt, Lockstep) => (Unseen, Fails),

            (Self::Idle, _) => (Idle, Fails),
            (Self::FirstPrompt, _) => (Unseen, GoesOn(limits.prompt)),
            (Self::LineRead, _) => (Unread, GoesOn(limits.prompt)),
            (Self::Pause, _) => (Unread, half_second),
            (Self::AfterEscape { is_urgent: true }, _) => (Ended, half_second),
            (Self::AfterEscape { .. }, _) => (Ended, GoesOn(limits.escape_unread)),
            (Self::Trial, _) => (Ended, GoesOn(2 * limits.napping)),
            (Self::RecordedKey, _) => (Blocked, GoesOn(limits.recorded_key)),
            (Self::RecordedScreen, _) => (Idle, half_second),
            (Self::LastAnswer, _) => (Idle, GoesOn(limits.last_answer)),
        };
        Some(Need { stage, limit })
    }
}
