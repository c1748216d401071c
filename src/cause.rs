//! Why a call cannot go on. The calls give these causes, and the report puts them into words.

use std::fmt::Display;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use crate::error::ErrorKind;
use crate::pattern::Pattern;
use crate::pty::{Doubt, Source};
use crate::screen::Screen;
use crate::turn::Reason;

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Timeout(Delay),
    Exited(ExitStatus),
    /// The child has crashed, and the test has not been told.
    Crashed(ExitStatus),
    /// The test has called `close_terminal`.
    TerminalClosed,
    /// The child is waiting for input, and nothing else can wake it.
    Idle,
    /// A key has been pressed so often, and brings only screens that have been seen.
    ComeRound {
        presses: usize,
        screens: usize,
    },
    /// This screen did not pass the check of `assert_stays`, so long after that began.
    Changed {
        screen: Arc<Screen>,
        after: Duration,
    },
    /// `EXPECTTY_IDLE=exact` rules out the timed idleness that this doubt calls for.
    Timed(Doubt),
    /// How the function of `child!` failed, in words that follow "the function".
    FunctionFailed(String),
    HistoryDropped,
    LineTooLong {
        length: usize,
        limit: usize,
    },
    /// An operation, named as a noun, went wrong.
    Failed {
        what: &'static str,
        error: String,
    },
    /// The future was dropped, so nobody reads the report.
    Cancelled,
    /// The terminal's own reason that it cannot do this.
    Unsupported(String),
    TranscriptTooLong,
    NotOneLine,
    RawHasNoLines,
    EchoIsOff,
    /// The result depends on text that may be either echo or an answer.
    MayBeEcho,
    /// The pattern is only in the echo of what the test typed.
    OnlyEcho,
    SecretShown,
    /// A relay such as tmux may have left rows of the answer out.
    AnswerMayBeCut,
    #[cfg(unix)]
    NotPiped(Source),
    OnPipe(Source),
    NoConsole,
    /// `advance` was called without a virtual clock.
    NoClock,
    /// Why the virtual clock cannot do what is asked of it.
    ClockDoesNotHold(String),
    Unrestored(Vec<&'static str>),
}

/// What had still not happened at the deadline.
#[derive(Clone, Debug)]
pub(crate) enum Delay {
    /// The call's own aim.
    Aim,
    EarlierInput,
    Delivery {
        count: usize,
        length: usize,
    },
    NotIdle(Reason),
    /// A key has been pressed so often, and no screen has passed.
    Presses(usize),
    /// The screen passes, but did before the last input too, which is not answered yet.
    OldFrame,
    /// The prompt that ends an answer.
    Prompt(Arc<Pattern>),
    EchoOff,
    Quiet,
    /// This much of the child's time was still to pass.
    Advance(Duration),
    #[cfg(unix)]
    Foreground {
        holder: Option<String>,
    },
}

impl Cause {
    pub(crate) const TIMEOUT: Self = Self::Timeout(Delay::Aim);

    pub(crate) fn failed(what: &'static str, error: impl Display) -> Self {
        let error = error.to_string();
        Self::Failed { what, error }
    }

    /// Says what a timeout was waiting for. Any other cause stays as it is.
    pub(crate) fn or_delay(self, delay: Delay) -> Self {
        match self {
            Self::Timeout(_) => Self::Timeout(delay),
            other => other,
        }
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        match self {
            Self::Timeout(_) => ErrorKind::Timeout,
            Self::Exited(_) | Self::Crashed(_) => ErrorKind::Exited,
            Self::Idle | Self::ComeRound { .. } => ErrorKind::Idle,
            Self::Changed { .. } => ErrorKind::Changed,
            Self::FunctionFailed(_) => ErrorKind::FunctionFailed,
            Self::HistoryDropped => ErrorKind::HistoryDropped,
            Self::LineTooLong { .. } => ErrorKind::LineTooLong,
            Self::Failed { .. } => ErrorKind::Io,
            _ => ErrorKind::Invalid,
        }
    }
}
