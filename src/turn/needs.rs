//! The table of what each kind of call waits for, under each setting.

use std::time::Duration;

use super::limits::{Limits, RECORDED_KEY};
use super::stage::Stage;

/// What the test has chosen with `lockstep`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Setting {
    Default,
    Lockstep,
    Free,
}

/// What is known of whether the child has more to show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Moment {
    /// It has had no input, and has not been seen to finish starting.
    Start,
    /// It has not been seen to finish starting, but has had an input.
    TypedAtStart,
    /// It was idle, was given an input, and has not been idle since.
    AnswerOwed,
    /// The same, but one of the test's waits has passed on a part of the answer.
    Progress,
    Other,
}

/// Why a call, or one part of it, waits for the child.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Input,
    /// A key after a key, or a click after a click.
    NextInput,
    /// A key that the kernel acts on itself, such as Ctrl-C.
    UrgentKey,
    /// The Enter of `enter`. A prompt that takes a single key may be at work on the line already.
    Enter,
    Resize,
    /// `mark`, `screen` and the other looks at the screen.
    ScreenLook,
    /// `contains`, `count` and the other looks at the text.
    TextLook,
    /// The rest of a frame that a wait for the screen has accepted.
    FinishedScreen,
    /// The rest of a match that the next character could lengthen or undo.
    FinishedMatch,
    /// The answer to the last input, if the screen from before that was accepted too.
    OldFrame,
    /// The child's read, once the prompt that ends the answer of an `ask` is there.
    NextPrompt,
    /// `wait_idle`, and each look of `press_until`.
    Idle,
    /// A screen that `expect_gone` may judge, which is one of a child that listens or rests.
    SettledScreen,
    /// The child's read before the first `enter`, if the input itself waits for nothing.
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
    /// The work on the start or on the last input, in which the child may crash, before Drop hangs up.
    LastWork,
}

/// The stage that a wait needs, and when it ends without that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Need {
    pub(crate) stage: Stage,
    pub(crate) limit: Limit,
    pub(crate) leniency: Leniency,
    /// While a virtual clock holds the child, this stage is enough once the last input has had its time.
    pub(crate) on_clock: Option<Stage>,
}

/// What happens if the child does not reach the stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Limit {
    /// The call fails at its timeout.
    Fails,
    /// It answers at its timeout, from what there is.
    Answers,
    /// It goes on after half of the time that it has left.
    Half,
    /// It goes on after this long, or as `Half` does if that is sooner.
    After(Duration),
}

/// What else ends the wait. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Leniency {
    Strict,
    /// A child that rests, as a server or a long sleep does.
    Rest,
    /// Half a second of being blocked on a socket, whose mock may share the test's thread.
    Socket,
}

impl Purpose {
    /// Gives `None` if the call does not wait.
    #[rustfmt::skip]
    pub(super) fn need(self, setting: Setting, moment: Moment, limits: &Limits) -> Option<Need> {
        use Leniency::{Rest, Socket, Strict};
        use Limit::{After, Answers, Fails, Half};
        use Moment::{AnswerOwed, Progress, Start, TypedAtStart};
        use Purpose as P;
        use Setting::{Default, Free, Lockstep};
        use Stage::{Animating, Blocked, Ended, Idle, Listening, MayPoll, Unread, Unseen};

        let half_second = After(limits.half_second);
        let answer = After(limits.answer);
        let two_answers = After(limits.answer.saturating_mul(2));
        // By default, how long an input and a look may wait depends on the moment.
        let (input, look) = match moment {
            AnswerOwed               => (Half, Fails),
            Start | TypedAtStart     => (Half, Half),
            Progress | Moment::Other => (answer, answer),
        };
        let has_clock = limits.has_clock && setting != Free;
        let on_clock = match self {
            P::Input | P::Resize | P::OldFrame              if has_clock => Some(Unseen),
            P::ScreenLook | P::TextLook | P::FinishedScreen if has_clock => Some(Unread),
            _ => None,
        };
        let (stage, limit, leniency) = match (self, setting, moment) {
            // The later of these stages count for a child that spins, and so has been let go.
            (P::Input,                    ..) if has_clock => (MayPoll, Fails, Strict),
            (P::NextInput,                ..) if has_clock => (Unseen,  Fails, Strict),
            (P::ScreenLook | P::TextLook, ..) if has_clock => (MayPoll, Fails, Strict),
            (P::FinishedScreen,           ..) if has_clock => (MayPoll, Half,  Strict),
            (P::OldFrame,         Default, _) if has_clock => (MayPoll, Fails, Rest),
            (P::OldFrame,                 ..) if has_clock => (MayPoll, Fails, Strict),

            (P::Input,                    Default, _)          => (MayPoll,   input,       Socket),
            (P::NextInput,                Default, _)          => (Unseen,    input,       Socket),
            (P::Enter,                    Default, _)          => (MayPoll,   two_answers, Socket),
            (P::Resize,                   Default, _)          => (MayPoll,   half_second, Rest),
            (P::ScreenLook | P::TextLook, Default, AnswerOwed) => (Idle,      Fails,       Rest),
            (P::TextLook,                 Default, Progress)   => (Animating, Answers,     Rest),
            (P::ScreenLook | P::TextLook, Default, _)          => (Animating, look,        Rest),
            (P::FinishedScreen,           Default, _)          => (Animating, answer,      Rest),
            // The wait for the finished screen has taken as long as a look would.
            (P::OldFrame,                 Default, _) if look == answer => return None,
            (P::OldFrame,                 Default, _)          => (Animating, look,        Rest),
            (P::NextPrompt,               Default, _)          => (Unseen,    look,        Rest),

            (P::Input,                    Lockstep, _)     => (MayPoll,   Fails,       Strict),
            (P::NextInput,                Lockstep, _)     => (Unseen,    Fails,       Strict),
            (P::Enter,                    Lockstep, _)     => (MayPoll,   two_answers, Strict),
            (P::Resize,                   Lockstep, _)     => (MayPoll,   half_second, Strict),
            (P::ScreenLook | P::TextLook, Lockstep, _)     => (Idle,      Fails,       Strict),
            (P::FinishedScreen,           Lockstep, _)     => (Animating, answer,      Strict),
            (P::OldFrame,                 Lockstep, Start) => return None,
            (P::OldFrame,                 Lockstep, _)     => (Animating, Fails,       Strict),
            (P::NextPrompt,               Lockstep, _)     => (Unseen,    Fails,       Strict),

            (P::UrgentKey, Default | Lockstep, Start) => (Blocked, Half,        Strict),
            (P::UrgentKey, Default | Lockstep, _)     => (Blocked, half_second, Strict),

            (P::Resize,     Free, _) => (Unread, half_second, Strict),
            (P::NextPrompt, Free, _) => (Unseen, half_second, Strict),
            (P::Input | P::NextInput | P::UrgentKey | P::Enter,             Free, _) => return None,
            (P::ScreenLook | P::TextLook | P::FinishedScreen | P::OldFrame, Free, _) => return None,
            (P::Trial,                                                      Free, _) => return None,

            (P::Idle,                            ..) => (Idle,    Fails,                       Strict),
            (P::SettledScreen,                   ..) => (Animating, Fails,                     Rest),
            (P::FinishedMatch,                   ..) => (Idle,    half_second,                 Rest),
            (P::FirstPrompt,                     ..) => (Unseen,  After(limits.prompt),        Strict),
            (P::Pause,                           ..) => (Unread,  half_second,                 Strict),
            (P::LineRead,                        ..) => (Unread,  After(limits.prompt),        Strict),
            (P::AfterEscape { is_urgent: true }, ..) => (Ended,   half_second,                 Strict),
            (P::AfterEscape { .. },              ..) => (Ended,   After(limits.escape_unread), Strict),
            (P::Trial,                           ..) => (Ended,   After(limits.trial),         Strict),
            (P::RecordedKey,                     ..) => (Blocked, After(RECORDED_KEY),  Strict),
            (P::RecordedScreen,                  ..) => (Idle,    half_second,                 Strict),
            (P::LastAnswer,                      ..) => (Idle,    After(limits.last_answer),   Strict),
            (P::LastWork,                        ..) => (Listening, half_second,               Rest),
        };
        Some(Need { stage, limit, leniency, on_clock })
    }
}
