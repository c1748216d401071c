//! Sends what the mouse does.

use std::sync::Arc;

use super::wait::Call;
use super::{screen, typing};
use crate::cause::Cause;
use crate::pattern::Pattern;
use crate::term::{Mouse, Pointer};

pub(crate) fn send(
    call: &Call,
    encode: impl FnOnce(Pointer) -> Result<Vec<u8>, String>,
) -> Result<(), Cause> {
    typing::send_event(call, |terminal| encode(terminal.pointer()))
}

/// The turn comes first, so that the click goes where the text is once earlier input has been dealt with.
pub(crate) fn click_on(call: &Call, pattern: &Arc<Pattern>) -> Result<(), Cause> {
    drop(typing::turn(call, b"\x1b[M")?);
    let at = screen::showing(call, pattern)?.at;
    send(call, |pointer| pointer.mouse(Mouse::Left, at))
}
