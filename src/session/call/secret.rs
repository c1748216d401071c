//! `send_secret`: types a password once the terminal would not show it.

use super::wait::Call;
use super::{child, explain, line, turn};
use crate::cause::{Cause, Delay};
use crate::turn::Purpose;

pub(crate) fn send_secret(call: &Call, secret: &str) -> Result<(), Cause> {
    let backend = &call.engine().backend;
    call.require_terminal()?;
    // Echo that is off now may be left from the last prompt.
    turn::wait(call, Purpose::Input)?;
    let hidden = if cfg!(windows) {
        // ConPTY does not show whether echo is on.
        let quiet = child::quiet(call, call.limits().quiet);
        quiet.map_err(|cause| cause.or_delay(Delay::Quiet))
    } else {
        let is_off = || {
            backend
                .discipline()
                .is_some_and(|discipline| !discipline.echo)
        };
        turn::poll(call, is_off).map_err(|cause| cause.or_delay(Delay::EchoOff))
    };
    explain::excuse_prompt(call.engine());
    hidden?;
    line::send_line(call, secret.as_bytes())
}
