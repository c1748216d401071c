//! All that a report says, as plain values that are copied out of the session.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use super::failure::Failure;
use super::looks::LookRecord;
use super::steps::{Aim, Step, Steps};
use crate::output::{Form, Origin, Outputs, Position, Stream};
use crate::pty::{Activity, Doubt, LineDiscipline, Source};
use crate::screen::Screen;
use crate::secrets::Secrets;
use crate::spec::Spec;
use crate::turn::{Reason, Setting};

/// How much of the end of a pipe is copied.
const PIPE_END: u64 = 32 << 10;

/// What a report is made from.
pub(crate) struct Facts<'a> {
    /// `None` if the test panicked for a reason of its own.
    pub(crate) failure: Option<&'a Failure>,
    pub(crate) spec: &'a Spec,
    pub(crate) child: ChildFacts,
    pub(crate) output: OutputFacts,
    /// `None` if it is too far behind the output.
    pub(crate) screen: Option<Screen>,
    pub(crate) screen_origin: ScreenOrigin,
    /// The screen now, if that is another one.
    pub(crate) later_screen: Option<Screen>,
    /// What the [`Evidence`](super::Evidence) showed.
    pub(crate) pattern_hint: Option<String>,
    pub(crate) saved: Option<SaveOutcome>,
    /// The seed of `EXPECTTY_SHAKE`.
    pub(crate) shake: Option<u64>,
    /// Why idleness was timed, if it was.
    pub(crate) timed: Option<Doubt>,
    pub(crate) clock: Option<ClockFacts>,
    pub(crate) setting: Setting,
    pub(crate) steps: Steps,
    pub(crate) secrets: Secrets,
}

/// The state of a virtual clock.
pub(crate) struct ClockFacts {
    pub(crate) elapsed: Duration,
    /// How far away the next timer is.
    pub(crate) next_timer: Option<Duration>,
    /// The processor time after which the child was let go, if it ever was.
    pub(crate) let_go_after: Option<Duration>,
    /// The last wait went at real pace, since something outside the tree could answer.
    pub(crate) heeds_outside: bool,
}

/// Which screen a report shows.
pub(crate) enum ScreenOrigin {
    Now,
    /// The one that this step gave the test.
    Given(Step),
    /// The one that stood while this step searched the text.
    Searched(Step),
    /// The one that did not pass the check of `assert_stays`.
    Rejected,
}

impl ScreenOrigin {
    /// The words that follow "screen" in its title. The screen as it is now needs none.
    pub(super) fn describe(&self) -> Option<String> {
        match self {
            Self::Now => None,
            Self::Rejected => Some("as it failed the check".into()),
            Self::Given(step) => Some(format!("as the last look gave it ({})", step.cite())),
            Self::Searched(step) => Some(format!("as it was at the last look ({})", step.cite())),
        }
    }
}

impl Facts<'_> {
    /// Why the wait that has failed could not fail before its timeout.
    pub(super) fn hope(&self) -> Option<&Reason> {
        self.failure?.hope.as_ref()
    }

    /// Whether the call looked at the screen, so that the report leaves the text out.
    pub(super) fn is_about_screen(&self) -> bool {
        let aim = self.failure.map(|failure| &failure.step.aim);
        self.screen.is_some()
            && matches!(
                aim,
                Some(Aim::OnScreen(_) | Aim::PassingScreen | Aim::Gone(_) | Aim::Stays(_))
            )
    }

    /// What `Error::text` gives.
    pub(crate) fn into_text(self) -> String {
        match &self.screen {
            Some(screen) if self.is_about_screen() => screen.text(),
            _ => self.output.unread.text,
        }
    }
}

pub(crate) struct ChildFacts {
    pub(crate) pid: u32,
    /// Its `Session` has been dropped or closed.
    pub(crate) is_closed: bool,
    pub(crate) status: Option<ExitStatus>,
    /// How its function has failed, if it is one of `child!`.
    pub(crate) function_failure: Option<String>,
    /// `None` if it has printed nothing.
    pub(crate) silence: Option<Duration>,
    pub(crate) discipline: Option<LineDiscipline>,
    pub(crate) activity: Activity,
}

pub(crate) struct OutputFacts {
    pub(super) size: (u16, u16),
    pub(super) modes: Vec<&'static str>,
    pub(super) unanswered_query: Option<&'static str>,
    /// What the child has asked of the screen in vain.
    pub(super) unsupported: Vec<String>,
    pub(super) stream: Stream,
    pub(super) origin: Origin,
    /// The text after the read position, less the `gone` bytes that the history has dropped.
    pub(super) unread: StreamEnd,
    pub(super) gone: u64,
    pub(super) pipes: Vec<PipeEnd>,
    /// The last look before a panic of the test's own.
    pub(super) look: Option<Step>,
}

/// The end of a stream.
pub(super) struct StreamEnd {
    pub(super) text: String,
    /// Where the text begins that came after the last look, if there is any.
    pub(super) unseen_from: Option<usize>,
}

impl StreamEnd {
    fn new(outputs: &Outputs, stream: Stream, from: u64, look: Option<&LookRecord>) -> Self {
        let tape = outputs.tape(stream);
        let seen = look.map(|it| it.extent.ends[stream.source].of(stream.form));
        let seen = seen.filter(|end| (from..tape.end()).contains(end));
        Self {
            text: tape.since(from).to_owned(),
            unseen_from: seen.map(|end| tape.between(from, end).len()),
        }
    }
}

pub(super) struct PipeEnd {
    pub(super) source: Source,
    pub(super) printed: StreamEnd,
    pub(super) is_whole: bool,
}

impl OutputFacts {
    pub(crate) fn new(
        outputs: &Outputs,
        spec: &Spec,
        stream: Stream,
        position: Position,
        look: Option<&LookRecord>,
    ) -> Self {
        let terminal = outputs.terminal();
        let tape = outputs.tape(stream);
        let oldest = outputs[stream.source].oldest(stream.form);
        let from = tape.boundary(position.offset.max(oldest));
        let pipes = Source::ALL
            .into_iter()
            .filter(|&source| spec.is_piped(source) && source != stream.source);
        let pipe_end = |source| {
            let form = Form::Text;
            let end = outputs[source].tape(form).end();
            let from = end.saturating_sub(PIPE_END);
            let printed = StreamEnd::new(outputs, Stream { source, form }, from, look);
            PipeEnd {
                source,
                is_whole: printed.text.len() as u64 == end,
                printed,
            }
        };
        Self {
            size: terminal.size(),
            modes: terminal.modes.active(),
            unanswered_query: terminal.queries.unanswered,
            unsupported: terminal.unsupported.names(),
            stream,
            origin: position.origin,
            unread: StreamEnd::new(outputs, stream, from, look),
            gone: from - position.offset,
            pipes: pipes.map(pipe_end).collect(),
            look: look.map(|it| it.step.clone()),
        }
    }
}

/// What became of the recording that `EXPECTTY_RECORD` asks for.
pub(crate) enum SaveOutcome {
    Files {
        page: PathBuf,
        cast: PathBuf,
        picture: Option<PathBuf>,
        /// How many bytes of output the recording no longer has.
        cut: usize,
    },
    Failed {
        dir: PathBuf,
        error: std::io::Error,
    },
}
