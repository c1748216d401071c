//! `close_terminal`: closes the terminal under the child, with all that it has written taken in.

use super::base::Call;
use super::probe::Probe;
use super::{child, look, turn};
use crate::cause::Cause;
use crate::session::engine::Backlog;
use crate::turn::Purpose;

pub(crate) fn close_terminal(call: &Call) -> Result<(), Cause> {
    let feed = call.feed();
    // A child that is still starting would die of the hang-up, whatever it goes on to do about one.
    turn::wait(call, Purpose::UrgentKey)?;
    if cfg!(windows) {
        // ConPTY sends output a moment after it was written.
        let briefly = call.until(call.soft_deadline(call.limits().half_second));
        let _ = child::quiet(&briefly, call.limits().quiet);
    }
    look::place_first_mark(call)?;
    let mut backlog = Backlog::new();
    call.wait(|| {
        Ok(Probe::done_or(
            feed.close_terminal(&mut backlog)?,
            Probe::AfterRoom,
        ))
    })
}
