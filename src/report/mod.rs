//! What a person reads after a failure: the report, the step log and the recordings.

mod excerpt;
mod files;
mod hints;
mod layout;
mod log;
mod recording;
mod steps;
mod words;

pub(crate) use excerpt::Excerpt;
pub(crate) use files::Files;
pub(crate) use hints::Evidence;
pub(crate) use layout::Report;
pub(crate) use log::{Log, say};
pub(crate) use recording::Recording;
pub(crate) use steps::{Detail, Step, Steps};
#[cfg(unix)]
pub(crate) use words::quote;
pub(crate) use words::{command, duration, pattern, visible};
