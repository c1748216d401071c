//! The last calls that the test made, and what each was for.

use std::collections::VecDeque;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use super::words::{self, quote, shorten};
use crate::error::ErrorKind;
use crate::pattern::Pattern;
use crate::secrets::Secrets;

const MAX_STEPS: usize = 20;
const MAX_ARGUMENT: usize = 100;
const MAX_TYPED: usize = 60;
/// `click_on` counts no more matches than this.
pub(crate) const MAX_MATCHES: usize = 10;

/// What a call is trying to do. It is put into words only for a report, since by then more of it
/// may be secret.
#[derive(Clone)]
pub(crate) enum Aim {
    Text(Arc<Pattern>),
    OnScreen(Arc<Pattern>),
    PassingScreen,
    Gone(Arc<Pattern>),
    Stays(Duration),
    Exit,
    Success,
    Idle,
    Quiet(Duration),
    Advance(Duration),
    #[cfg(unix)]
    Foreground(String),
    Restored,
    /// To draw the screen as it is.
    Screen,
    /// To search the output so far, without waiting.
    Presence(Arc<Pattern>),
    Count(Arc<Pattern>),
    Typing {
        start: Vec<u8>,
        length: usize,
    },
    /// To do what the step's verb says, with this argument, which may be empty.
    Action(String),
}

impl Aim {
    pub(crate) const ACTION: Self = Self::Action(String::new());

    pub(crate) fn typing(bytes: &[u8]) -> Self {
        Self::Typing {
            start: bytes[..bytes.len().min(MAX_TYPED)].to_vec(),
            length: bytes.len(),
        }
    }

    fn argument(&self, secrets: &Secrets) -> String {
        match self {
            Self::Text(pattern)
            | Self::OnScreen(pattern)
            | Self::Gone(pattern)
            | Self::Presence(pattern)
            | Self::Count(pattern) => words::pattern(pattern, secrets),
            Self::PassingScreen
            | Self::Exit
            | Self::Success
            | Self::Idle
            | Self::Restored
            | Self::Screen => String::new(),
            Self::Quiet(length) | Self::Stays(length) | Self::Advance(length) => {
                words::duration(*length)
            }
            #[cfg(unix)]
            Self::Foreground(name) => quote(name, secrets),
            Self::Typing { start, length } if start.len() == *length => {
                quote(&String::from_utf8_lossy(start), secrets)
            }
            Self::Typing { start, length } => {
                let start = secrets.mask_live(&String::from_utf8_lossy(start), 0);
                format!("{}… ({length} bytes)", quote(&start, secrets))
            }
            Self::Action(argument) => argument.clone(),
        }
    }
}

/// One call by the test.
#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) caller: &'static Location<'static>,
    pub(crate) verb: &'static str,
    pub(crate) aim: Aim,
}

impl Step {
    /// The verb of `Session::close`.
    pub(crate) const CLOSE: &str = "close the session";

    #[track_caller]
    pub(crate) fn new(verb: &'static str, aim: Aim) -> Self {
        let caller = Location::caller();
        Self { caller, verb, aim }
    }

    /// The caller's file, without its folder, and line.
    pub(super) fn place(&self) -> String {
        place(self.caller.file(), self.caller.line())
    }

    /// As in "screen at app.rs:12".
    pub(super) fn cite(&self) -> String {
        format!("{} at {}", self.verb, self.place())
    }

    pub(super) fn describe(&self, secrets: &Secrets) -> String {
        match shorten(self.aim.argument(secrets), MAX_ARGUMENT) {
            argument if argument.is_empty() => self.verb.to_owned(),
            argument => format!("{} {argument}", self.verb),
        }
    }
}

/// A file without its folder, and a line.
pub(super) fn place(file: &str, line: u32) -> String {
    let name = file.rsplit(['/', '\\']).next();
    format!("{}:{line}", name.unwrap_or_default())
}

/// What became of a step.
#[derive(Clone, Copy, Default)]
pub(crate) enum Outcome {
    #[default]
    Passed,
    Failed(ErrorKind),
    /// `click_on` found this many matches, and no fewer if that is [`MAX_MATCHES`].
    FirstOf(usize),
    /// What `contains`, `count` and `screen` gave.
    Contains(bool),
    Count(usize),
    Screen {
        filled_rows: usize,
    },
}

impl Outcome {
    pub(crate) fn is_look(self) -> bool {
        matches!(
            self,
            Self::Contains(_) | Self::Count(_) | Self::Screen { .. }
        )
    }

    /// How the step failed, or else nothing.
    pub(super) fn failure(self) -> &'static str {
        match self {
            Self::Failed(ErrorKind::Timeout) => "timed out",
            Self::Failed(ErrorKind::Exited) => "the child had ended",
            Self::Failed(ErrorKind::Idle) => "the child was idle",
            Self::Failed(_) => "failed",
            _ => "",
        }
    }

    /// What a step that passed gave. `calls` is how many calls it stands for.
    pub(super) fn note(self, calls: u64) -> String {
        let note = match self {
            Self::Passed | Self::Failed(_) | Self::FirstOf(..=1) => String::new(),
            Self::FirstOf(MAX_MATCHES) => format!("the first of {MAX_MATCHES} or more matches"),
            Self::FirstOf(count) => format!("the first of {count} matches"),
            Self::Contains(is_there) => format!("gave {is_there}"),
            Self::Count(count) => format!("gave {count}"),
            Self::Screen { filled_rows: 0 } => "gave a blank screen".into(),
            Self::Screen { filled_rows: 1 } => "gave 1 row of text".into(),
            Self::Screen { filled_rows } => format!("gave {filled_rows} rows of text"),
        };
        if calls > 1 {
            format!("{note} (the last of {calls} calls)")
        } else {
            note
        }
    }
}

/// A step that has ended.
#[derive(Clone)]
pub(crate) struct Taken {
    pub(crate) step: Step,
    pub(crate) outcome: Outcome,
    pub(crate) waited: Duration,
}

impl Taken {
    /// Where it was called from, if it is a look.
    pub(super) fn look_caller(&self) -> Option<&'static Location<'static>> {
        self.outcome.is_look().then_some(self.step.caller)
    }

    /// The index of the step that this one takes the place of, given `look_caller` of each earlier step. That is
    /// a look from the same place with only looks since, so that a loop which polls takes few steps.
    pub(super) fn replaces(
        &self,
        earlier: impl DoubleEndedIterator<Item = Option<&'static Location<'static>>> + ExactSizeIterator,
    ) -> Option<usize> {
        let caller = self.look_caller()?;
        let steps = earlier.enumerate().rev();
        let mut looks = steps.map_while(|(index, place)| Some((index, place?)));
        looks.find_map(|(index, place)| (place == caller).then_some(index))
    }
}

#[derive(Clone)]
struct LoggedStep {
    taken: Taken,
    ended: Duration,
    calls: u64,
}

/// The step log.
#[derive(Clone, Default)]
pub(crate) struct Steps {
    last: VecDeque<LoggedStep>,
    count: u64,
}

impl Steps {
    pub(crate) fn push(&mut self, taken: Taken, ended: Duration) {
        let replaced = taken.replaces(self.last.iter().map(|it| it.taken.look_caller()));
        let replaced = replaced.and_then(|index| self.last.remove(index));
        if self.last.len() == MAX_STEPS {
            self.last.pop_front();
        }
        self.count += u64::from(replaced.is_none());
        self.last.push_back(LoggedStep {
            taken,
            ended,
            calls: replaced.map_or(1, |it| it.calls + 1),
        });
    }

    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    /// The last steps, up to `most` of them.
    pub(super) fn lines(&self, most: usize, secrets: &Secrets) -> Vec<String> {
        let shown = self.last.range(self.last.len().saturating_sub(most)..);
        let places = shown.clone().map(|entry| entry.taken.step.place().len());
        let width = places.max().unwrap_or(0);
        let earlier = self.count - shown.len() as u64;
        let earlier = (earlier > 0).then(|| format!("  … {earlier} earlier steps cut …"));
        let lines = shown.map(|entry| {
            let Taken { step, outcome, .. } = &entry.taken;
            let line = format!(
                "{:8.3}s  {:width$}  {}  {}{}",
                entry.ended.as_secs_f64(),
                step.place(),
                step.describe(secrets),
                outcome.failure(),
                outcome.note(entry.calls)
            );
            line.trim_end().to_owned()
        });
        earlier.into_iter().chain(lines).collect()
    }
}
