//! Answers to prompts, where the terminal's echo matters.

use std::time::Duration;

use super::wait::{Call, Probe};
use super::{child, explain, typing};
use crate::output::{Echo, Form};
use crate::pty::Source;
use crate::report::{Cause, Delay, Origin, Position};
use crate::session::engine::Engine;

/// ConPTY does not show whether echo is on, so there a password waits for this much quiet.
const QUIET_BEFORE_SECRET: Duration = Duration::from_millis(100);

pub(crate) fn enter(call: &Call, line: &str) -> Result<(), Cause> {
    let Engine { feed, backend, .. } = call.engine();
    if line.contains(['\r', '\n']) {
        return Err(Cause::NotOneLine);
    } else if call.reader().stream().form == Form::Raw {
        return Err(Cause::RawHasNoLines);
    }
    let mut turn = typing::turn(call)?;
    let line_mode = backend
        .discipline()
        .filter(|discipline| discipline.line_mode);
    if line_mode.is_some_and(|discipline| !discipline.echo) {
        return Err(Cause::EchoIsOff);
    }
    call.catch_up()?;
    feed.change(|output| {
        output.view.echo = Some(Echo::new(line, &output.view, line_mode.is_some()))
    });
    let end = typing::write(call, &mut turn, format!("{line}\r").as_bytes()).and_then(|()| {
        let end = || feed.with(|outputs| outputs[Source::Terminal].view.echo.as_ref()?.end);
        let end = call.wait(|| Ok(end().map_or(Probe::AfterOutput, Probe::Done)));
        end.map_err(|cause| cause.or_delay(Delay::Echo))
    });
    feed.change(|output| output.view.echo = None);
    let next = Position {
        offset: end?,
        origin: Origin::Entered(call.step().caller),
    };
    call.reader().move_to(next, |offset| offset < next.offset);
    Ok(())
}

pub(crate) fn send_secret(call: &Call, secret: &str) -> Result<(), Cause> {
    let Engine {
        backend, settings, ..
    } = call.engine();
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
