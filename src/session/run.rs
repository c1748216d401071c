//! `run`: a command on a terminal, to its end.

use std::process::Output;

use super::Session;
use crate::error::Result;
use crate::output::Form;
use crate::report::Detail;
use crate::spec::{Source, Spec};

/// Runs a command on a terminal to its end.
///
/// `stdout` is the [text view](crate::View::text), so `assert_cmd` and `snapbox` assertions work on
/// it. A command that stops to ask a question times out with the usual report.
///
/// **A terminal merges the two streams**, so `stderr` is empty, and an assertion that it is empty
/// proves nothing, unless [`Spec::pipe_stderr`] is set. With [`Spec::pipe_stdout`], `stdout` is what
/// went to that pipe.
///
/// ```no_run
/// let output = expectty::run(expectty::Spec::new("app").arg("--help"))?;
/// assert!(output.status.success());
/// assert!(output.stdout.starts_with(b"Usage:"));
/// # Ok::<(), expectty::Error>(())
/// ```
#[track_caller]
pub fn run(spec: impl Into<Spec>) -> Result<Output> {
    let session = Session::spawn(spec)?;
    let status = session.try_wait_exit()?;
    let [stdout_piped, stderr_piped] =
        [Source::Stdout, Source::Stderr].map(|source| session.shared.spec.is_piped(source));
    let stdout = match stdout_piped {
        true => session.piped(0),
        false => session.with_all(Form::Text, |output, _| {
            output.tape(Form::Text).since(0).to_owned()
        }),
    };
    let stderr = if stderr_piped {
        session.piped(1)
    } else {
        Ok(String::new())
    };
    let both = stdout.and_then(|stdout| Ok((stdout.into(), stderr?.into())));
    let (stdout, stderr) = session
        .silent_call("collect the output", Detail::None)
        .check(both)?;
    Ok(Output {
        status,
        stdout,
        stderr,
    })
}
