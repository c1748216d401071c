//! Whose turn it is, why, and every time limit that bears on it. There is no I/O here.
//!
//! The session makes an [`Observation`] of the child. A [`Watch`] follows those through one wait, and
//! tells which [`Stage`] the child has reached. The table in `needs` says which stage a call waits for,
//! and for how long. The [`Dialogue`] holds what lasts from one call to the next.

mod dialogue;
mod escape;
mod finished;
mod habits;
mod input;
mod limits;
mod needs;
mod observation;
mod reason;
mod render_loop;
mod settling;
mod stage;
#[cfg(test)]
mod tests;
mod watch;

pub(crate) use dialogue::Dialogue;
pub(crate) use escape::EscapeGap;
pub(crate) use finished::{FinishWatch, Finished};
pub(crate) use input::{Input, InputKind, Reply};
pub(crate) use limits::{KEY_GAP, Limits};
pub(crate) use needs::{Limit, Need, Purpose, Setting};
pub(crate) use observation::{Observation, Pace};
pub(crate) use reason::Reason;
pub(crate) use stage::Stage;
pub(crate) use watch::{Watch, Witness};
