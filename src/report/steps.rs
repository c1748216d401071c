//! The last calls that the test made.

use std::collections::VecDeque;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use super::words::{self, quote, shorten};
use crate::pattern::Pattern;
use crate::secrets::Secrets;

const MAX_STEPS: usize = 20;
const MAX_DETAIL: usize = 100;

/// A call's argument. It is put into words only for a report, and by then more may be secret.
#[derive(Clone)]
pub(crate) enum Detail {
    None,
    Words(String),
    /// The start of what was typed, and its whole length.
    Typed(Vec<u8>, usize),
    Pattern(Arc<Pattern>),
}

impl Detail {
    pub(crate) fn typed(bytes: &[u8]) -> Self {
        let kept = if bytes.len() > 60 {
            &bytes[..60]
        } else {
            bytes
        };
        Self::Typed(kept.to_vec(), bytes.len())
    }
}

#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) caller: &'static Location<'static>,
    pub(crate) verb: &'static str,
    pub(crate) detail: Detail,
}

impl Step {
    /// The caller's file, without its folder, and line.
    pub(super) fn place(&self) -> String {
        let file = self
            .caller
            .file()
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default();
        format!("{file}:{}", self.caller.line())
    }

    pub(crate) fn describe(&self, secrets: &Secrets) -> String {
        let detail = match &self.detail {
            Detail::None => return self.verb.to_owned(),
            Detail::Words(words) => words.clone(),
            Detail::Typed(start, length) if start.len() == *length => {
                quote(&String::from_utf8_lossy(start), secrets)
            }
            Detail::Typed(start, length) => {
                let start = secrets.mask_live(&String::from_utf8_lossy(start), 0);
                format!("{}… ({length} bytes)", quote(&start, secrets))
            }
            Detail::Pattern(pattern) => words::pattern(pattern, secrets),
        };
        format!("{} {}", self.verb, shorten(detail, MAX_DETAIL))
    }
}

#[derive(Default)]
pub(crate) struct Steps {
    /// Each with the time at which it ended, and how, if it failed.
    last: VecDeque<(Duration, Step, &'static str)>,
    pub(crate) count: u64,
}

impl Steps {
    pub(crate) fn push(&mut self, ended: Duration, step: Step, failure: &'static str) {
        if self.last.len() == MAX_STEPS {
            self.last.pop_front();
        }
        self.last.push_back((ended, step, failure));
        self.count += 1;
    }

    pub(crate) fn lines(&self, secrets: &Secrets) -> Vec<String> {
        let width = self
            .last
            .iter()
            .map(|(_, step, _)| step.place().len())
            .max()
            .unwrap_or(0);
        let earlier = self.count - self.last.len() as u64;
        let earlier = (earlier > 0).then(|| format!("  … {earlier} earlier steps cut …"));
        let lines = self.last.iter().map(|(ended, step, failure)| {
            let (seconds, place, words) =
                (ended.as_secs_f64(), step.place(), step.describe(secrets));
            format!("{seconds:8.3}s  {place:width$}  {words}  {failure}")
                .trim_end()
                .to_owned()
        });
        earlier.into_iter().chain(lines).collect()
    }
}
