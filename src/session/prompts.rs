//! Answers to prompts, where the terminal's echo matters.

use std::time::Duration;

use super::View;
use super::call::{Call, Stop};
use super::shared::State;
use super::typing::with_enter;
use super::view::Position;
use crate::error::Result;
use crate::output::{Echo, Form};
use crate::report::Detail;

/// ConPTY does not show whether echo is on, so there a password waits for this much quiet.
const QUIET_BEFORE_SECRET: Duration = Duration::from_millis(100);

impl View {
    /// Types one line and Enter, then moves the read position past its echo, so that the echo cannot
    /// satisfy the next `expect`.
    ///
    /// Wait for the prompt first: a line typed ahead of a line editor is echoed twice.
    ///
    /// The echo ends at the first real line feed, however a line editor repaints or wraps it. In line
    /// mode with echo off there is none, and the call fails: use [`send_line`](Self::send_line).
    #[track_caller]
    pub fn enter(&self, line: impl AsRef<str>) {
        self.or_panic(self.try_enter(line));
    }

    /// Like [`enter`](Self::enter), but returns the failure.
    #[track_caller]
    pub fn try_enter(&self, line: impl AsRef<str>) -> Result<()> {
        let line = line.as_ref();
        let call = self.call("enter", Detail::typed(line.as_bytes()));
        let mut delivered = (0, 0);
        let outcome = call.enter(line, &mut delivered);
        call.finish(outcome, |call| match delivered {
            (count @ 1.., length) if count == length => call.tried("no line feed ended its echo"),
            _ => call.undelivered(delivered),
        })
    }

    /// Waits until the terminal's echo is off, then types the secret and Enter. On Windows, which
    /// does not show echo, it waits for a moment of quiet.
    ///
    /// It fails if echo stays on. A program can still print the secret itself, as line editors do, so
    /// from here on it is masked in reports, logs, recordings and SVGs. It is not masked in
    /// [`text`](Self::text): `assert!(!app.contains(secret))` checks that it was never printed.
    #[track_caller]
    pub fn send_secret(&self, secret: impl AsRef<str>) {
        self.or_panic(self.try_send_secret(secret));
    }

    /// Like [`send_secret`](Self::send_secret), but returns the failure.
    #[track_caller]
    pub fn try_send_secret(&self, secret: impl AsRef<str>) -> Result<()> {
        let secret = secret.as_ref();
        self.shared.state.lock().secrets.add(secret);
        let (call, backend) = (self.call("send_secret", Detail::None), &self.shared.backend);
        let (hidden, obstacle) = if cfg!(windows) {
            let quiet = self.shared.settings.scaled(QUIET_BEFORE_SECRET);
            (call.await_quiet(quiet), "the child did not fall quiet")
        } else {
            let is_off = || {
                backend
                    .discipline()
                    .is_some_and(|discipline| !discipline.echo)
            };
            (
                call.poll(is_off),
                "it would show: the child did not turn echo off",
            )
        };
        match hidden {
            Ok(()) => call.type_with(|turn| turn.send(&with_enter(secret.as_bytes()))),
            Err(stop) => call.finish(Err(stop), |call| call.tried(obstacle)),
        }
    }
}

impl Call<'_> {
    fn enter(&self, line: &str, delivered: &mut (usize, usize)) -> Result<(), Stop> {
        if line.contains(['\r', '\n']) {
            return Err(Stop::invalid("enter takes one line, without its ending"));
        } else if self.view.stream == Form::Raw {
            return Err(Stop::invalid(
                "a raw view has no lines: use enter before raw()",
            ));
        }
        let _only = self
            .deadline
            .lock(&self.shared.entering)
            .ok_or(Stop::Timeout)?;
        let mut turn = self.turn(delivered)?;
        let line_mode = self
            .shared
            .backend
            .discipline()
            .filter(|discipline| discipline.line_mode);
        if line_mode.is_some_and(|discipline| !discipline.echo) {
            return Err(Stop::invalid(
                "echo is off, so there is none to pass over: use send_line",
            ));
        }
        let mut state = self.shared.current();
        state.output.view.echo = Some(Echo::new(line, &state.output.view, line_mode.is_some()));
        drop(state);
        let sent = turn.send(&with_enter(line.as_bytes()));
        drop(turn);

        let mut state = self.shared.state.lock();
        let end = |state: &State| state.output.view.echo.as_ref().and_then(|echo| echo.end);
        let outcome = sent.and_then(|()| self.wait(&mut state, |state| end(state).is_some()));
        let mut position = self.view.position.lock();
        if let Some(offset) = end(&state).filter(|&end| end > position.offset) {
            *position = Position {
                offset,
                set_by: Some(("the line entered", self.step.caller)),
            };
        }
        state.output.view.echo = None;
        outcome
    }
}
