//! The Windows back end: ConPTY, a Job object, and threads around ConPTY's blocking pipes.

mod console;
mod job;
mod launch;
mod relay;
mod threads;

use std::io;
use std::process::ExitStatus;
use std::sync::Arc;

pub(crate) use console::Console;
use job::Job;
pub(super) use launch::probe;
use relay::Relay;
use threads::Snapshot;

use super::{
    Activity, Deadline, Doing, LineDiscipline, LongLine, Ready, Source, VirtualClock, Waker, host,
    program,
};
use crate::error::Result;
use crate::spec::Spec;

pub(crate) struct Backend {
    job: Arc<Job>,
    relay: Arc<Relay>,
}

fn check(succeeded: windows_sys::core::BOOL) -> io::Result<()> {
    if succeeded == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

impl Backend {
    pub(super) fn start(spec: &Spec) -> Result<Self> {
        // First, so that a mistake in the test does not hide behind a skip.
        let command = launch::command(spec)?;
        host::require_host()?;
        launch::launch(command, spec.size).map_err(|cause| program::cannot_start(spec, cause))
    }

    pub(crate) fn pid(&self) -> u32 {
        self.job.pid
    }

    /// Gives 0 when there is nothing to read now.
    pub(crate) fn read(&self, source: Source, buffer: &mut [u8]) -> io::Result<usize> {
        if source == Source::Terminal {
            self.relay.read(buffer)
        } else {
            Ok(0)
        }
    }

    /// Gives 0 when there is no room now.
    pub(crate) fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.relay.write(bytes)
    }

    pub(crate) fn await_output(&self, deadline: Deadline) -> io::Result<Ready> {
        Ok(self.relay.await_output(deadline))
    }

    /// Whether this ConPTY sends what the child wrote, and not a picture of it.
    pub(crate) fn passes_output_through(&self) -> bool {
        self.relay.passes_output_through()
    }

    /// Also returns when the child exits.
    pub(crate) fn await_writable(&self, deadline: Deadline) -> io::Result<()> {
        self.relay.await_writable(deadline);
        Ok(())
    }

    pub(crate) fn status(&self) -> io::Result<Option<ExitStatus>> {
        self.job.status()
    }

    pub(super) fn resize(&self, size: (u16, u16)) -> Result<(), String> {
        self.relay.resize(size)
    }

    /// Console modes belong to the child's handles, which ConPTY does not show.
    pub(crate) fn discipline(&self) -> Option<LineDiscipline> {
        None
    }

    pub(crate) fn has_unread_input(&self) -> bool {
        self.relay.has_unsent_input()
    }

    pub(crate) fn unread_bytes(&self) -> usize {
        0
    }

    pub(crate) fn long_line(&self, _: &[u8]) -> Option<LongLine> {
        None
    }

    pub(crate) fn unrestored_settings(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// One scan of the child's process tree and its console host.
    pub(crate) fn activity(&self) -> Activity {
        if self.has_exited() {
            // What the child wrote last, and its end, are still to be taken in.
            return Activity::only(Doing::Working, None);
        }
        match threads::snapshot(&self.job.pids_with_console_host()) {
            Snapshot::Busy { pid, name } => {
                Activity::only(Doing::Working, (pid != self.pid()).then_some(name))
            }
            Snapshot::Asleep(threads) => Activity {
                threads,
                ..Activity::only(Doing::Unknown, None)
            },
        }
    }

    pub(crate) fn waker(&self, _: &Activity) -> Option<Waker> {
        Some(Waker::Missing("what a thread waits for"))
    }

    pub(crate) fn clock(&self) -> Option<&dyn VirtualClock> {
        None
    }

    pub(crate) fn is_cut_off(&self, _: &Activity) -> bool {
        false
    }

    /// Tells whether there may have been anyone left to hang up on.
    pub(crate) fn hang_up(&self) -> io::Result<bool> {
        self.relay.close_console().map(|()| true)
    }

    /// The console's last output must still be read, or it could not close.
    pub(super) fn close_terminal(&self) -> io::Result<()> {
        self.relay.close_console()
    }

    pub(crate) fn kill(&self) -> io::Result<()> {
        self.job.kill()
    }

    /// A hang-up has closed the console already.
    pub(super) fn disconnect_if_refused(&self, _: impl FnOnce()) {}

    /// Fails if a descendant is still there.
    pub(super) fn check_tree_is_gone(&self) -> Result<()> {
        let survivor = self.job.survivor();
        survivor.map_or(Ok(()), |pid| Err(super::outlived_a_kill(pid)))
    }

    pub(super) fn await_tree(&self, deadline: Deadline) {
        self.job.await_members(deadline);
    }

    pub(super) fn release(&self, deadline: Deadline) -> io::Result<Option<ExitStatus>> {
        self.relay.join(deadline);
        self.status()
    }
}
