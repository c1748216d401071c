//! The report's first line, which says why a call failed.

use std::time::Duration;

use super::steps::{Aim, Step};
use super::turns;
use super::words::{self, duration};
use crate::cause::{Cause, Delay};
use crate::output::MAY_BE_ECHO;
use crate::pty::describe_exit;
use crate::screen::{MAX_CELLS, MAX_ROWS};
use crate::secrets::Secrets;
use crate::spec::Spec;
use crate::turn::Reason;

/// A call that failed.
pub(crate) struct Failure {
    pub(crate) step: Step,
    pub(crate) cause: Cause,
    pub(crate) timeout: Duration,
    /// What kept a wait in lockstep from failing earlier.
    pub(crate) hope: Option<Reason>,
}

impl Failure {
    pub(crate) fn headline(&self, spec: &Spec, secrets: &Secrets) -> String {
        let aim = self.describe_aim(secrets);
        format!("{aim}, but {}", self.describe_cause(spec, secrets))
    }

    fn describe_aim(&self, secrets: &Secrets) -> String {
        let name = |pattern| words::pattern(pattern, secrets);
        match &self.step.aim {
            Aim::Text(pattern) => format!("expected {}", name(pattern)),
            Aim::OnScreen(pattern) => format!("expected {} on the screen", name(pattern)),
            Aim::PassingScreen => "expected a screen that passes the check".into(),
            Aim::Gone(pattern) => format!("expected {} to be gone from the screen", name(pattern)),
            Aim::Stays(length) => format!(
                "expected every screen to pass the check for {}",
                duration(*length)
            ),
            Aim::Exit => "expected the child to exit".into(),
            Aim::Success => "expected the child to exit with success".into(),
            Aim::Idle => "expected the child to be idle".into(),
            Aim::Quiet(length) => format!("expected {} of quiet", duration(*length)),
            #[cfg(unix)]
            Aim::Foreground(name) => {
                format!("expected {} in the foreground", words::quote(name, secrets))
            }
            Aim::Restored => "expected the terminal to be restored".into(),
            Aim::Screen => "tried to draw the screen".into(),
            Aim::Presence(pattern) => format!("tried to look for {}", name(pattern)),
            _ => format!("tried to {}", self.step.describe(secrets)),
        }
    }

    fn describe_cause(&self, spec: &Spec, secrets: &Secrets) -> String {
        match &self.cause {
            Cause::Timeout(delay) => {
                let delay = self.describe_delay(delay, secrets);
                format!("{delay} within {}", duration(self.timeout))
            }
            Cause::Exited(status) => format!("the child {}", describe_exit(*status)),
            Cause::Crashed(status) => format!(
                "the child has crashed: it {}. If the test expects that, check the status with \
                 wait_exit(), or call close()",
                describe_exit(*status)
            ),
            Cause::TerminalClosed => "the test has closed the terminal, so nothing more can be \
                typed or shown"
                .into(),
            Cause::Idle => {
                "the child is idle: it is waiting for input, and nothing else can wake it. \
                To wait all the same, use within(…)"
                    .into()
            }
            Cause::ComeRound { presses, screens } => format!(
                "the screens have come round again: {presses} presses brought {screens} different \
                 ones, and none passed the check"
            ),
            Cause::Changed { after, .. } => format!("one did not, after {}", duration(*after)),
            Cause::Timed(doubt) => format!(
                "EXPECTTY_IDLE is exact, and idleness would be timed, since {}",
                turns::doubt(*doubt)
            ),
            Cause::FunctionFailed(how) => words::function_failure(how, secrets),
            Cause::HistoryDropped => format!(
                "the output that it needs is gone: Spec::history keeps only the last {} bytes",
                spec.history
            ),
            Cause::LineTooLong { length, limit } => format!(
                "that makes a line of {length} bytes, and in line mode the terminal keeps only \
                 {limit}. Nothing was sent"
            ),
            Cause::Failed { what, error } => format!("{what} failed: {}", secrets.mask(error)),
            Cause::Cancelled => "the future was dropped".into(),
            Cause::Unsupported(reason) => reason.clone(),
            Cause::TranscriptTooLong => format!(
                "it has more than {MAX_ROWS} rows or {MAX_CELLS} cells: start from a later mark"
            ),
            Cause::NotOneLine => "enter takes one line, without its ending".into(),
            Cause::RawHasNoLines => "a raw view has no lines: use enter before raw()".into(),
            Cause::EchoIsOff => "echo is off, so there is none to pass over: use send_line".into(),
            Cause::MayBeEcho => format!("that depends on {MAY_BE_ECHO}"),
            Cause::OnlyEcho => "it is only in the echo of a line that the test typed, which is no \
                evidence. To check the echo itself, use text() or the screen"
                .into(),
            Cause::SecretShown => "the child showed it, so Enter was not pressed. If that is meant to \
                be, use send_line"
                .into(),
            Cause::AnswerMayBeCut => "the answer may not be whole: it pushed its line off the \
                alternate screen, and a program such as tmux draws only the rows that are left. Use a \
                taller Spec::size, or have the command write to a file"
                .into(),
            #[cfg(unix)]
            Cause::NotPiped(source) => {
                let name = words::source(*source);
                format!("it is not a pipe: use Spec::pipe_{name}")
            }
            Cause::OnPipe(source) => format!(
                "this view is of {}, which has no screen and takes no input: use the session itself",
                words::stream(*source)
            ),
            Cause::NoClock => "the child is on real time: add virtual_clock(true) to the Spec".into(),
            Cause::ClockDoesNotHold(why) => format!("the virtual clock cannot hold: {}", secrets.mask(why)),
            Cause::NoConsole => "the test's standard input is not a terminal".into(),
            Cause::Unrestored(left) => format!("it was left with: {}", left.join(", ")),
        }
    }

    fn describe_delay(&self, delay: &Delay, secrets: &Secrets) -> String {
        match (delay, &self.step.aim) {
            (Delay::Aim, Aim::Text(_) | Aim::OnScreen(_)) => "it did not appear".into(),
            (Delay::Aim, Aim::PassingScreen) => "none appeared".into(),
            (Delay::Aim, Aim::Gone(_)) => "it did not go".into(),
            (Delay::Aim, Aim::Exit) => "it did not".into(),
            (Delay::Aim, Aim::Success) => "it did not exit".into(),
            (Delay::Aim, Aim::Quiet(_)) => "it did not come".into(),
            (Delay::Aim, _) => "that did not finish".into(),
            (Delay::EarlierInput, _) => {
                "earlier input was not read, so 0 bytes were delivered".into()
            }
            (Delay::Delivery { count, length }, _) => {
                format!("only {count} of {length} bytes were delivered")
            }
            (Delay::NotIdle(reason), _) => turns::reason(reason, secrets),
            (Delay::Presses(count), _) => {
                format!("no screen passed the check after {count} presses")
            }
            (Delay::OldFrame, _) => {
                "it was there before the last input too, and the child did not answer that".into()
            }
            (Delay::Prompt(prompt), _) => format!(
                "{} did not come just before the cursor",
                words::pattern(prompt, secrets)
            ),
            (Delay::EchoOff, _) => "it would show: the child did not turn echo off".into(),
            (Delay::Advance(left), _) => format!(
                "the child had {} still to go, and did not get through that in real time",
                duration(*left)
            ),
            (Delay::Quiet, _) => "the child did not fall quiet".into(),
            #[cfg(unix)]
            (Delay::Foreground { holder }, _) => match holder {
                Some(name) => format!("it did not replace {}", words::quote(name, secrets)),
                None => "it did not replace the shell".into(),
            },
        }
    }
}
