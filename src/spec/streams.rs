//! What only Unix lets a `Spec` set: pipes for the standard streams, and the `Command` itself.

#[cfg(any(unix, doc))]
use std::process::Command;
#[cfg(unix)]
use std::{panic::AssertUnwindSafe, sync::Arc};

use super::base::Spec;
#[cfg(unix)]
use super::parts::Opaque;
use super::source::Source;

impl Spec {
    /// Makes standard input a pipe that gives these bytes and ends, as in `cat data | app`. Unix only.
    ///
    /// What the test types still arrives through `/dev/tty`, where pagers and pickers read their
    /// keys. The child need not read all of the bytes.
    ///
    /// ```no_run
    /// # use expectty::{Spec, session};
    /// let fzf = session!(Spec::new("fzf").pipe_stdin("apple\nbanana\n"));
    /// fzf.expect_screen("2/2");
    /// ```
    #[cfg(any(unix, doc))]
    pub fn pipe_stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(Opaque(Arc::new(bytes.into())));
        self
    }

    /// Makes standard output a pipe, as in `app | cat`. Unix only.
    ///
    /// Read it with [`Session::stdout`](crate::Session::stdout).
    #[cfg(any(unix, doc))]
    pub fn pipe_stdout(mut self) -> Self {
        self.pipes.push(Source::Stdout);
        self
    }

    /// Makes standard error a pipe, as in `app 2>log`. Unix only.
    ///
    /// Read it with [`Session::stderr`](crate::Session::stderr).
    #[cfg(any(unix, doc))]
    pub fn pipe_stderr(mut self) -> Self {
        self.pipes.push(Source::Stderr);
        self
    }

    /// Runs `configure` on the [`Command`] just before each start, for what a `Spec` has no setting
    /// for. Several run in the order in which they were added. Unix only.
    ///
    /// The `Command` has the `Spec`'s settings by then. A `pre_exec` runs after the child has its
    /// terminal and default signal handling, and after descriptors above 2 are marked to close. If it
    /// fails, so does the start. A panic in `configure` passes to the caller, with nothing started.
    ///
    /// A stream can be sent to a file here, but `Stdio::piped` and `process_group` are refused.
    /// Reports show the command as the `Spec` has it.
    ///
    /// ```no_run
    /// # #[cfg(unix)] {
    /// use std::os::unix::process::CommandExt;
    ///
    /// let login_shell = expectty::Spec::new("bash").configure(|command| {
    ///     command.arg0("-bash").uid(65534);
    /// });
    /// # }
    /// ```
    #[cfg(any(unix, doc))]
    pub fn configure(mut self, configure: impl Fn(&mut Command) + Send + Sync + 'static) -> Self {
        self.configurers
            .push(Opaque(Arc::new(AssertUnwindSafe(Box::new(configure)))));
        self
    }

    pub(crate) fn is_configured(&self) -> bool {
        #[cfg(unix)]
        return !self.configurers.is_empty();
        #[cfg(not(unix))]
        false
    }

    pub(crate) fn is_piped(&self, source: Source) -> bool {
        self.pipes.contains(&source)
    }
}
