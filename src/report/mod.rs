//! What a person reads after a failure: the report, the step log, the recordings and the trace page.

mod closest;
mod excerpt;
mod facts;
mod failure;
mod files;
#[cfg(test)]
mod fuzz;
mod hints;
mod layout;
mod log;
mod looks;
mod recording;
mod rows;
mod steps;
#[cfg(test)]
pub(crate) mod tests;
mod trace;
mod turns;
mod words;

pub(crate) use facts::{ChildFacts, ClockFacts, Facts, OutputFacts, SaveOutcome, ScreenOrigin};
pub(crate) use failure::Failure;
pub(crate) use files::{Files, MAX_PICTURE};
pub(crate) use hints::Evidence;
pub(crate) use log::{Log, say, say_attached, say_unjudged};
pub(crate) use looks::{Extent, LookRecord, Looks};
pub(crate) use recording::Recording;
pub(crate) use steps::{Aim, MAX_MATCHES, Outcome, Step, Steps, Taken};
pub(crate) use trace::{Page, Timeline, TracePoint};
pub(crate) use words::{shorten, stream, visible};
