//! Skips a test, aloud, on a host that allows no pseudo-terminals.

use std::panic::Location;
use std::process::ExitCode;
use std::thread;

use super::child::Session;
use super::engine::is_on;
use crate::error::{ErrorKind, Result};
use crate::pty::require_host;
use crate::report;
use crate::spec::Spec;

/// Starts a [`Session`] from a [`Spec`] or a `Command`, or skips the test.
///
/// Where the host blocks pseudo-terminals, it prints the reason past libtest's capture and returns from
/// the test, whether that returns `()` or a `Result`. `EXPECTTY_REQUIRE_PTY=1` makes that a failure.
/// Any other error, such as a missing program, panics.
///
/// ```no_run
/// # use expectty::{Spec, session};
/// let app = session!(Spec::new("app").arg("greet"));
/// app.expect("name? ");
/// ```
#[macro_export]
macro_rules! session {
    ($spec:expr $(,)?) => {
        match $crate::__private::spawn_or_skip($spec) {
            ::core::option::Option::Some(session) => session,
            ::core::option::Option::None => return $crate::__private::Skip::skipped(),
        }
    };
}

/// The skip of [`session!`] alone, for a test whose child starts in a helper, in a thread, or through
/// [`run`](crate::run) or [`Pty`](crate::Pty).
///
/// ```no_run
/// expectty::require_pty!();
/// let output = expectty::run(expectty::Spec::new("app")).unwrap();
/// ```
#[macro_export]
macro_rules! require_pty {
    () => {
        if !$crate::__private::host_or_skip() {
            return $crate::__private::Skip::skipped();
        }
    };
}

/// What a skipped test returns.
#[diagnostic::on_unimplemented(
    message = "a skip cannot return `{Self}`",
    note = "in a helper, use `Session::spawn`, and begin the test with `require_pty!()`"
)]
pub trait Skip {
    /// The value that means "passed".
    fn skipped() -> Self;
}

impl Skip for () {
    fn skipped() {}
}

impl Skip for ExitCode {
    fn skipped() -> Self {
        Self::SUCCESS
    }
}

impl<T: Skip, E> Skip for Result<T, E> {
    fn skipped() -> Self {
        Ok(T::skipped())
    }
}

/// Gives `None` after announcing the skip.
#[track_caller]
pub fn spawn_or_skip(spec: impl Into<Spec>) -> Option<Session> {
    unless_blocked(Session::spawn(spec))
}

/// Gives `false` after announcing the skip.
#[track_caller]
pub fn host_or_skip() -> bool {
    unless_blocked(require_host()).is_some()
}

#[track_caller]
fn unless_blocked<T>(result: Result<T>) -> Option<T> {
    match result {
        Ok(value) => Some(value),
        Err(error) if error.kind() != ErrorKind::HostBlocked => panic!("{error}"),
        Err(error) if is_on("EXPECTTY_REQUIRE_PTY") => {
            panic!("EXPECTTY_REQUIRE_PTY is set, but {error}")
        }
        Err(error) => {
            let thread = thread::current();
            let at = Location::caller();
            let test = thread.name().unwrap_or("a test");
            report::say(&format!(
                "\nexpectty: SKIPPED {test} ({}:{}): {error}\n",
                at.file(),
                at.line()
            ));
            None
        }
    }
}
