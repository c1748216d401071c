//! `run`: a command on a terminal, to its end.

use std::process::Output;

use super::call::text::so_far;
use super::child::Session;
use crate::error::Result;
use crate::output::{Form, Stream};
use crate::pty::function::Function;
use crate::report::Aim;
use crate::spec::{Source, Spec};

/// Runs a command on a terminal to its end.
///
/// `stdout` is the [text view](crate::View::text), so `assert_cmd` and `snapbox` assertions work on
/// it. A command that stops to ask a question times out with the usual report.
///
/// **A terminal merges the two streams**, so `stderr` is empty, and an assertion that it is empty
/// proves nothing, unless [`Spec::pipe_stderr`] is set. With [`Spec::pipe_stdout`], `stdout` is what
/// went to that pipe. A pipe's bytes are exact, escapes included, so a test can check that a program
/// leaves colour out when it is piped.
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
    let outcome = session.try_wait_exit();
    // The caller gets the exit status or the error, so Drop has nothing to add.
    let function = session.reader.engine().backend.function();
    function.into_iter().for_each(Function::acknowledge);
    session.reader.engine().journal.note_end_told();
    let status = outcome?;
    session
        .quiet_call("collect the output", Aim::ACTION)
        .look(|call| {
            let collect = |source| {
                if call.engine().spec.is_piped(source) {
                    let stream = Stream {
                        source,
                        form: Form::Raw,
                    };
                    so_far::read_all(call, stream, |pipe, from| pipe.raw_bytes(from))
                } else if source == Source::Stderr {
                    Ok(Vec::new())
                } else {
                    so_far::read_all(call, Stream::terminal(Form::Text), |terminal, from| {
                        terminal.tape(Form::Text).since(from).into()
                    })
                }
            };
            Ok(Output {
                status,
                stdout: collect(Source::Stdout)?,
                stderr: collect(Source::Stderr)?,
            })
        })
}
