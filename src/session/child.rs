//! `Session`: owns the child, from its start to its cleanup.

use std::ops::Deref;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitStatus;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::{fmt, io};

use super::View;
use super::call::Stop;
use super::shared::Shared;
use crate::error::{Error, ErrorKind, Result, or_panic};
use crate::output::{Form, strip_ansi};
use crate::pty::Deadline;
use crate::report::{self, Detail};
use crate::spec::Spec;

/// A program running on a pseudo-terminal. Tests start one with [`session!`](crate::session!).
///
/// A session is its own first [`View`], and gets its calls for reading, typing and waiting from
/// there. All take `&self`, so threads can share it. Drop is [`close`](Self::close), and never
/// panics. If the test is panicking for another reason, Drop prints the session's report.
pub struct Session {
    view: View,
    /// `None` once it is closed.
    reader: Option<JoinHandle<()>>,
}

impl Session {
    /// Starts the program. Unlike [`session!`](crate::session!) it never skips: on a host that allows
    /// no pseudo-terminals the error is [`HostBlocked`](ErrorKind::HostBlocked).
    pub fn spawn(spec: impl Into<Spec>) -> Result<Self> {
        let shared = Shared::spawn(spec.into())?;
        if let Some(log) = &shared.log {
            let command = report::command(&shared.spec, &Default::default());
            log.note(&format!("started {command} (pid {})", shared.backend.pid()));
        }
        let (timeout, for_reader) = (
            shared.settings.scaled(shared.spec.timeout),
            Arc::clone(&shared),
        );
        let thread = thread::Builder::new().name("expectty reader".into());
        match thread.spawn(move || for_reader.read_to_end()) {
            Ok(reader) => Ok(Self {
                view: View::new(shared, Form::Text, None, timeout),
                reader: Some(reader),
            }),
            Err(cause) => {
                shared.state.lock().fault = Some(cause.to_string());
                let _ = shared.end_child();
                Err(Error::io("start the reader's thread", cause))
            }
        }
    }

    /// The child's process id.
    pub fn pid(&self) -> u32 {
        self.shared.backend.pid()
    }

    /// The exit status, if the child has ended and all its output is in. It does not wait.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.shared.current().status
    }

    /// The path of the child's terminal, such as `/dev/pts/3`. Unix only.
    #[cfg(any(unix, doc))]
    pub fn tty_name(&self) -> std::path::PathBuf {
        self.shared.backend.tty_name().to_owned()
    }

    /// What the child has written so far to the pipe of [`Spec::pipe_stdout`], passed through
    /// [`strip_ansi`]. It is complete after [`wait_exit`](View::wait_exit). Unix only.
    #[cfg(any(unix, doc))]
    #[track_caller]
    pub fn piped_stdout(&self) -> String {
        or_panic(
            self.silent_call("read the piped stdout", Detail::None)
                .check(self.piped(0)),
        )
    }

    /// Like [`piped_stdout`](Self::piped_stdout), for [`Spec::pipe_stderr`]. Unix only.
    #[cfg(any(unix, doc))]
    #[track_caller]
    pub fn piped_stderr(&self) -> String {
        or_panic(
            self.silent_call("read the piped stderr", Detail::None)
                .check(self.piped(1)),
        )
    }

    pub(super) fn piped(&self, index: usize) -> Result<String, Stop> {
        if !self
            .shared
            .spec
            .is_piped(crate::pty::Source::ALL[index + 1])
        {
            let setting = ["pipe_stdout", "pipe_stderr"][index];
            return Err(Stop::invalid(format!(
                "it is not a pipe: use Spec::{setting}"
            )));
        }
        let bytes = self.shared.current().piped[index]
            .whole()
            .map(<[u8]>::to_vec);
        bytes.map(strip_ansi).ok_or(Stop::Dropped)
    }

    /// Asks the child and its descendants to close, as closing a terminal's window does. It does not
    /// wait, and what they print meanwhile can still be read.
    #[track_caller]
    pub fn hang_up(&self) {
        self.act("hang_up", Detail::None, || {
            self.shared.backend.hang_up().map(drop)
        });
    }

    /// Ends the child and its descendants now. It does not wait.
    #[track_caller]
    pub fn kill(&self) {
        self.act("kill", Detail::None, || self.shared.backend.kill());
    }

    /// Sends a signal to the child alone, unless it has ended. It does not wait. Unix only.
    #[cfg(any(unix, doc))]
    #[track_caller]
    pub fn signal(&self, signal: i32) {
        self.act("signal", Detail::Words(signal.to_string()), || {
            self.shared.backend.signal(signal)
        });
    }

    #[track_caller]
    fn act(&self, verb: &'static str, detail: Detail, act: impl FnOnce() -> io::Result<()>) {
        let call = self.call(verb, detail);
        let outcome =
            act().map_err(|cause| Stop::Refused(ErrorKind::Io, format!("the OS refused: {cause}")));
        or_panic(call.finish(outcome, |call| call.tried("")));
    }

    /// Hangs up, waits out [`Spec::grace`] only if needed, kills what is left of the process tree and
    /// reaps the child.
    pub fn close(mut self) -> Result<ExitStatus> {
        self.shut_down()
    }

    fn shut_down(&mut self) -> Result<ExitStatus> {
        let reader = self.reader.take();
        let status = self.shared.end_child()?;
        // Both threads end with the child, and once they are joined the descriptors are closed.
        if self.shared.state.lock().is_over() {
            let _ = reader.map(JoinHandle::join);
            let replier = self.shared.state.lock().replier.take();
            let _ = replier.map(JoinHandle::join);
        }
        Ok(status)
    }
}

impl Shared {
    fn end_child(&self) -> Result<ExitStatus> {
        self.state.lock().closing = true;
        self.room.notify_one();
        self.backend
            .close(self.spec.grace, |deadline| self.await_end(deadline))
    }

    fn await_end(&self, deadline: Deadline) {
        let mut state = self.state.lock();
        while !state.is_over() && deadline.wait(&self.ended, &mut state) {}
        if state.status.is_none() {
            // The reader has failed, so the output that would hold the child up is thrown away.
            drop(state);
            let is_running = |ready: crate::pty::Ready| !ready.ended && !deadline.has_passed();
            while !deadline.has_passed()
                && self.backend.await_output(deadline).is_ok_and(is_running)
            {
                crate::pty::Source::ALL
                    .iter()
                    .for_each(|&source| drop(self.backend.read(source, &mut [0; 4096])));
            }
        }
    }
}

impl Deref for Session {
    type Target = View;

    fn deref(&self) -> &View {
        &self.view
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let panicking = thread::panicking();
        let _ = panic::catch_unwind(AssertUnwindSafe(|| self.view.conclude(panicking)));
        if self.reader.is_some() {
            let _ = self.shut_down();
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut session = f.debug_struct("Session");
        session
            .field("program", &self.shared.spec.program)
            .field("pid", &self.pid());
        session.finish_non_exhaustive()
    }
}

// parking_lot's locks do not poison, and no invariant spans a call that can panic.
impl panic::UnwindSafe for Session {}
impl panic::RefUnwindSafe for Session {}
impl panic::UnwindSafe for View {}
impl panic::RefUnwindSafe for View {}
