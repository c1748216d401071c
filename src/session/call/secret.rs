//! `send_secret`: types a password once the terminal would not show it.

use std::time::Duration;

use super::wait::Call;
use super::{child, explain, idle, typing};
use crate::cause::{Cause, Delay};
use crate::session::engine::Engine;

/// ConPTY does not show whether echo is on, so there a password waits for this much quiet.
const QUIET_BEFORE_SECRET: Duration = Duration::from_millis(100);

pub(crate) fn send_secret(call: &Call, secret: &str) -> Result<(), Cause> {
    let Engine {
        backend, settings, ..
    } = call.engine();
    call.require_terminal()?;
    if call.is_in_lockstep() {
        // Echo that is off now may be left from the last prompt.
        idle::before_input(call, false)?;
    }
    let hidden = if cfg!(windows) {
        let quiet = child::quiet(call, settings.scaled(QUIET_BEFORE_SECRET));
        quiet.map_err(|cause| cause.or_delay(Delay::Quiet))
    } else {
        let is_off = || {
            backend
                .discipline()
                .is_some_and(|discipline| !discipline.echo)
        };
        call.poll(is_off)
            .map_err(|cause| cause.or_delay(Delay::EchoOff))
    };
    explain::excuse_prompt(call.engine());
    hidden?;
    typing::send_line(call, secret.as_bytes())
}
