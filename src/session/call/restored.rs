//! `assert_restored`: what the child has left changed, as far as this system shows it.

use super::base::Call;
use super::look;
use crate::cause::Cause;
use crate::report::say_unjudged;
use crate::term::ConsoleHost;
use crate::turn::Purpose;

pub(crate) fn restored(call: &Call) -> Result<(), Cause> {
    call.require_terminal()?;
    look::prepare(call, Purpose::ScreenLook)?;
    let host = console_host(call);
    let mut left = call.backend().unrestored_settings();
    left.extend(call.feed().with_terminal(|output| match host {
        Some(host) => host.unrestored(output.terminal()),
        None => output.terminal().unrestored(),
    }));
    if !left.is_empty() {
        return Err(Cause::Unrestored(left));
    }
    if let Some(host) = host {
        say_unjudged(call.step(), host.hidden());
    }
    Ok(())
}

#[cfg(windows)]
fn console_host(call: &Call) -> Option<ConsoleHost> {
    if call.backend().passes_output_through() {
        Some(ConsoleHost::PassesThrough)
    } else {
        Some(ConsoleHost::Repaints)
    }
}

#[cfg(unix)]
fn console_host(_: &Call) -> Option<ConsoleHost> {
    None
}
