//! A started child, with its isolated home and the function that it runs, if any.

use std::io;
use std::ops::Deref;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use super::crash::Interventions;
use super::function::Function;
use super::home::Home;
use super::prepared::Prepared;
use super::{Deadline, Stopwatch, program, sys};
use crate::error::{Error, Result};

/// Adds what is the same on every system to the system's back end, which it dereferences to.
pub(crate) struct Backend {
    system: sys::Backend,
    stopwatch: Stopwatch,
    home: Option<Home>,
    function: Option<Function>,
    interventions: Arc<Interventions>,
}

impl Backend {
    pub(crate) fn start(Prepared { spec, home }: Prepared) -> Result<Self> {
        let interventions = Arc::default();
        let function = Function::prepare(&spec, &interventions)?;
        let mut spec = spec.sparing_shell_history(home.as_ref().map(Home::path));
        if let Some(function) = &function {
            spec = function.apply_to(&spec);
        }
        if let Some(home) = &home {
            spec = home.apply_to(&spec)?;
        }
        program::check_dir(&spec)?;
        let real = Stopwatch::real();
        let system = sys::Backend::start(&spec)?;
        Ok(Self {
            stopwatch: system.clock().map_or(real, |clock| clock.stopwatch()),
            system,
            home,
            function,
            interventions,
        })
    }

    pub(crate) fn stopwatch(&self) -> &Stopwatch {
        &self.stopwatch
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.home.as_ref().map(Home::path)
    }

    /// The function that the child runs, if it is one of `child!`.
    pub(crate) fn function(&self) -> Option<&Function> {
        self.function.as_ref()
    }

    /// See [`Function::failure`].
    pub(crate) fn function_failure(&self) -> Option<String> {
        self.function()?.failure(self.status().ok().flatten())
    }

    /// Like `function_failure`, for a caller that passes it on to the test.
    pub(crate) fn take_function_failure(&self) -> Option<String> {
        let failure = self.function_failure()?;
        self.function()?.acknowledge();
        Some(failure)
    }

    /// Whether the child is running, and the test has not begun to end it.
    pub(crate) fn may_still_crash(&self) -> bool {
        !self.interventions.is_being_ended() && !self.has_exited()
    }

    /// The child's status, if it has crashed.
    pub(crate) fn crash(&self) -> Option<ExitStatus> {
        let status = self.status().ok()??;
        self.interventions.is_crash(status).then_some(status)
    }

    /// Gives 0 when there is no room now.
    pub(crate) fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        // The search takes time, and only a function is judged by its result.
        if self.function.is_some() {
            self.interventions.note_input(bytes);
        }
        self.system.write(bytes)
    }

    /// Like `write`, for the terminal's replies to queries, which are not the test's typing.
    pub(crate) fn write_reply(&self, bytes: &[u8]) -> io::Result<usize> {
        self.system.write(bytes)
    }

    pub(crate) fn resize(&self, size: (u16, u16)) -> Result<()> {
        let resized = self.system.resize(size);
        resized.map_err(|cause| Error::io("resize the terminal", cause))
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, signal: i32) -> io::Result<()> {
        if !self.has_exited() {
            self.interventions.note_signal(signal);
        }
        self.system.signal(signal)
    }

    /// Tells whether there may have been anyone left to hang up on.
    pub(crate) fn hang_up(&self) -> io::Result<bool> {
        self.note_hang_up();
        self.system.hang_up()
    }

    pub(crate) fn close_terminal(&self) -> io::Result<()> {
        self.note_ending();
        // A panic over a read or a write that fails from here on is not the function's fault.
        if !self.has_exited() {
            self.function.iter().for_each(Function::freeze_ticket);
        }
        self.system.close_terminal()
    }

    pub(crate) fn kill(&self) -> io::Result<()> {
        self.note_ending();
        self.system.kill()
    }

    /// Ends the whole process tree, and then removes its home. `await_end` waits for the child while
    /// its output is read, because a child that cannot write cannot finish.
    pub(crate) fn close(
        &self,
        grace: Duration,
        await_end: impl Fn(Deadline),
    ) -> Result<ExitStatus> {
        self.note_hang_up();
        let status = self.system.close(grace, await_end)?;
        self.function.iter().for_each(Function::finish);
        self.home.as_ref().map_or(Ok(()), Home::remove)?;
        Ok(status)
    }

    /// A child that has ended already was not ended by the test.
    fn note_ending(&self) {
        if self.may_still_crash() {
            self.interventions.note_ending();
        }
    }

    fn note_hang_up(&self) {
        self.note_ending();
        // A read fails once the console is closed, and a panic over that is not the function's fault.
        if cfg!(windows) {
            self.function.iter().for_each(Function::freeze_ticket);
        }
    }
}

impl Deref for Backend {
    type Target = sys::Backend;

    fn deref(&self) -> &sys::Backend {
        &self.system
    }
}
