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
const RECENT: u64 = 5;
const MAX_ARGUMENT: usize = 100;
const MAX_TYPED: usize = 60;

/// What a call is trying to do. It is put into words only for a report, since by then more of it
/// may be secret.
#[derive(Clone)]
pub(crate) enum Aim {
    Text(Arc<Pattern>),
    OnScreen(Arc<Pattern>),
    PassingScreen,
    Exit,
    Success,
    Idle,
    Quiet(Duration),
    #[cfg(unix)]
    Foreground(String),
    Restored,
    /// To search the output so far, without waiting.
    Search(Arc<Pattern>),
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
            Self::Text(pattern) | Self::OnScreen(pattern) | Self::Search(pattern) => {
                words::pattern(pattern, secrets)
            }
            Self::PassingScreen | Self::Exit | Self::Success | Self::Idle | Self::Restored => {
                String::new()
            }
            Self::Quiet(length) => words::duration(*length),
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
    #[track_caller]
    pub(crate) fn new(verb: &'static str, aim: Aim) -> Self {
        let caller = Location::caller();
        Self { caller, verb, aim }
    }

    /// The caller's file, without its folder, and line.
    pub(super) fn place(&self) -> String {
        let file = self.caller.file().rsplit(['/', '\\']).next();
        format!("{}:{}", file.unwrap_or_default(), self.caller.line())
    }

    pub(super) fn describe(&self, secrets: &Secrets) -> String {
        match shorten(self.aim.argument(secrets), MAX_ARGUMENT) {
            argument if argument.is_empty() => self.verb.to_owned(),
            argument => format!("{} {argument}", self.verb),
        }
    }
}

/// What became of a step, which is nothing to tell if it passed.
pub(super) fn outcome(failure: Option<ErrorKind>) -> &'static str {
    match failure {
        None => "",
        Some(ErrorKind::Timeout) => "timed out",
        Some(ErrorKind::Exited) => "the child had ended",
        Some(ErrorKind::Idle) => "the child was idle",
        Some(_) => "failed",
    }
}

#[derive(Clone)]
struct Entry {
    step: Step,
    ended: Duration,
    failure: Option<ErrorKind>,
}

/// The step log.
#[derive(Clone, Default)]
pub(crate) struct Steps {
    last: VecDeque<Entry>,
    count: u64,
    /// How many steps came before the last Ctrl-Z that went to the terminal's first process.
    before_ctrl_z: Option<u64>,
}

impl Steps {
    pub(crate) fn push(&mut self, step: Step, ended: Duration, failure: Option<ErrorKind>) {
        if self.last.len() == MAX_STEPS {
            self.last.pop_front();
        }
        self.last.push_back(Entry {
            step,
            ended,
            failure,
        });
        self.count += 1;
    }

    pub(crate) fn note_futile_ctrl_z(&mut self) {
        self.before_ctrl_z = Some(self.count);
    }

    /// Whether such a Ctrl-Z is recent enough to explain a failure.
    pub(super) fn follow_futile_ctrl_z(&self) -> bool {
        self.before_ctrl_z
            .is_some_and(|before| self.count - before <= RECENT)
    }

    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    /// The last steps, up to `most` of them.
    pub(super) fn lines(&self, most: usize, secrets: &Secrets) -> Vec<String> {
        let shown = self.last.range(self.last.len().saturating_sub(most)..);
        let places = shown.clone().map(|entry| entry.step.place().len());
        let width = places.max().unwrap_or(0);
        let earlier = self.count - shown.len() as u64;
        let earlier = (earlier > 0).then(|| format!("  … {earlier} earlier steps cut …"));
        let lines = shown.map(|entry| {
            let outcome = match outcome(entry.failure) {
                "" => String::new(),
                outcome => format!("  {outcome}"),
            };
            let (place, words) = (entry.step.place(), entry.step.describe(secrets));
            format!(
                "{:8.3}s  {place:width$}  {words}{outcome}",
                entry.ended.as_secs_f64()
            )
        });
        earlier.into_iter().chain(lines).collect()
    }
}
