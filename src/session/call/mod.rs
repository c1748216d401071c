//! One call by the test: its deadline, the one wait loop, and what each kind of call waits for.

pub(super) mod advance;
pub(super) mod answer;
pub(super) mod ask;
pub(super) mod background;
mod base;
pub(super) mod child;
pub(super) mod close_terminal;
pub(super) mod enter;
mod explain;
pub(super) mod gone;
pub(super) mod line;
pub(super) mod look;
mod pacer;
pub(super) mod press_until;
mod probe;
mod reader;
pub(super) mod redraw;
pub(super) mod restored;
pub(super) mod screen;
pub(super) mod secret;
pub(super) mod stays;
#[cfg(all(test, unix))]
mod tests;
pub(super) mod text;
pub(super) mod turn;
pub(super) mod typing;
mod wait;
mod worker;

pub(super) use base::Call;
pub(super) use explain::explain;
pub(super) use probe::Probe;
pub(super) use reader::{OnFailure, Reader};
