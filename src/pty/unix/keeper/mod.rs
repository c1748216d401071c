//! The keeper: a process between the test and the child, which does what a shell would.
//!
//! It leads the terminal's process session, and runs the child as the foreground job. Where the system
//! allows, it adopts every descendant that loses its parent, so the tree is all that is below it. It ends
//! when the tree has ended, and it ends the tree when its link to the test closes.
//!
//! This file is the test's side. The other files run in a fork of the test, where another thread may have held
//! any lock. So they allocate nothing, and make only async-signal-safe calls.

mod broadcast;
mod children;
mod descriptors;
mod duties;
mod link;
#[cfg(target_os = "linux")]
mod memory;
mod start;

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus};
use std::sync::OnceLock;
use std::time::Duration;
use std::{mem, ptr, thread};

use libc::pid_t;
pub(super) use link::Request;
use link::{Exit, KeeperConfig, Start};
use parking_lot::Mutex;

use super::device::Device;
use super::{poll, signal, table};
use crate::pty::{Deadline, KILL_LIMIT};
use crate::spec::Spec;

/// How long a program's file may stay busy. A script that was just written is open for writing in
/// every process that another thread forked meanwhile, until that one runs its own program.
const BUSY_LIMIT: Duration = Duration::from_secs(1);

/// The test's handle on a keeper. The keeper is reaped last of all, so that until then its pid, which is also
/// its process session's id, cannot be reused.
pub(super) struct Keeper {
    pub(super) pid: pid_t,
    pub(super) child: pid_t,
    adopts: bool,
    link: UnixStream,
    exit: OnceLock<Exit>,
    /// `None` once it is reaped.
    process: Mutex<Option<process::Child>>,
}

/// Where the child's descendants are to be found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SearchArea {
    /// Each descendant is below the keeper.
    BelowKeeper,
    /// The keeper does not adopt, or was killed. Those that stayed in its process session can be found.
    Session,
    /// None is left, or the session's id may be another's by now.
    Nowhere,
}

impl Keeper {
    /// Starts a keeper. The command's program runs in the child, as does each `pre_exec` that `prepare` or
    /// `Spec::configure` adds.
    pub(super) fn spawn(
        mut command: Command,
        spec: &Spec,
        device: &Device,
        prepare: impl FnOnce(&mut Command),
    ) -> io::Result<Self> {
        let (link, keepers_end) = UnixStream::pair()?;
        link.set_nonblocking(true)?;
        let config = KeeperConfig {
            link: keepers_end.as_raw_fd(),
            master: device.master.file().as_raw_fd(),
            slave: device.slave.as_raw_fd(),
            grace: spec.grace,
            keeps_daemons: spec.keeps_daemons,
            adopts: false,
        };
        // SAFETY: the function allocates nothing and makes only async-signal-safe calls.
        unsafe { command.pre_exec(move || start::fork_keeper_and_child(config)) };
        prepare(&mut command);
        for configure in &spec.configurers {
            configure.0(&mut command);
        }
        keep_exit_statuses();
        let limit = Deadline::after(BUSY_LIMIT);
        let is_busy = |error: &io::Error| error.kind() == io::ErrorKind::ExecutableFileBusy;
        let process = loop {
            match command.spawn() {
                Err(error) if is_busy(&error) && !limit.has_passed() => {
                    // The messages of the attempt that failed are thrown away.
                    let _ = io::copy(&mut &link, &mut io::sink());
                    thread::sleep(Duration::from_millis(2));
                }
                outcome => break outcome?,
            }
        };
        drop(keepers_end);
        let start = Start::receive(&link);
        // It is made even after a failure, because its Drop reaps the process.
        let keeper = Self {
            pid: process.id() as pid_t,
            child: start.map_or(0, |it| it.child),
            adopts: start.is_some_and(|it| it.adopts),
            link,
            exit: OnceLock::new(),
            process: Mutex::new(Some(process)),
        };
        start.ok_or_else(|| io::Error::other("it was killed before it could run"))?;
        Ok(keeper)
    }

    /// The process as it was spawned, which holds our ends of the child's pipes.
    pub(super) fn process(&mut self) -> &mut process::Child {
        self.process
            .get_mut()
            .as_mut()
            .expect("it is not yet reaped")
    }

    /// Readable from the child's exit on, and once the keeper is gone.
    pub(super) fn exit_event(&self) -> BorrowedFd<'_> {
        self.link.as_fd()
    }

    /// The child's exit status, if it has ended.
    pub(super) fn status(&self) -> io::Result<Option<ExitStatus>> {
        Ok(self.exit()?.map(|exit| ExitStatus::from_raw(exit.status)))
    }

    /// Whether the child has ended, and left no process behind.
    pub(super) fn was_child_last(&self) -> bool {
        matches!(self.exit(), Ok(Some(Exit { is_last: true, .. })))
    }

    fn exit(&self) -> io::Result<Option<Exit>> {
        let known = self.exit.get().copied();
        match known.map_or_else(|| Exit::peek(&self.link), Ok) {
            Ok(exit) => Ok(Some(*self.exit.get_or_init(|| exit))),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            Err(_) => Err(self.killed_error()),
        }
    }

    fn killed_error(&self) -> io::Error {
        io::Error::other(format!(
            "the child's parent, which is the session's keeper (pid {}), was killed",
            self.pid
        ))
    }

    pub(super) fn search_area(&self) -> SearchArea {
        if self.adopts && self.exit.get().is_some_and(|exit| exit.is_last) {
            return SearchArea::Nowhere;
        }
        let process = self.process.lock();
        match process.as_ref().map(|_| children::outcome(self.pid)) {
            // Other code in this process may have reaped it.
            None | Some(Err(_)) => SearchArea::Nowhere,
            Some(Ok(None)) if self.adopts => SearchArea::BelowKeeper,
            // A keeper that adopts exits with code 0 only when the tree has ended.
            Some(Ok(Some(true))) if self.adopts => SearchArea::Nowhere,
            Some(Ok(_)) => SearchArea::Session,
        }
    }

    /// Pids that include those of the child's descendants that have lost their parents.
    pub(super) fn orphans(&self) -> io::Result<Vec<pid_t>> {
        match self.search_area() {
            SearchArea::BelowKeeper => table::children(self.pid, true),
            SearchArea::Session => table::pids(),
            SearchArea::Nowhere => Ok(Vec::new()),
        }
    }

    /// Nothing happens if the keeper is gone.
    pub(super) fn request(&self, request: Request) {
        request.send(&self.link);
    }

    /// Continues the keeper if it is stopped. It blocks every signal that it can, but `SIGSTOP` cannot be
    /// blocked.
    pub(super) fn resume(&self) {
        let process = self.process.lock();
        if process.is_some() && children::is_stopped(self.pid) {
            let _ = signal::to_pid(self.pid, libc::SIGCONT);
        }
    }

    /// Asks the keeper to kill what is left of the tree, and reaps it. It fails if the keeper was killed.
    pub(super) fn finish(&self) -> io::Result<()> {
        let Some(mut process) = self.process.lock().take() else {
            return Ok(());
        };
        self.request(Request::KillTree);
        let mut await_end = |limit| {
            let limit = Deadline::after(limit);
            while matches!(process.try_wait(), Ok(None)) && !limit.has_passed() {
                let _ = poll::exit_or(self.pid, &[], limit);
            }
            process.try_wait()
        };
        match await_end(KILL_LIMIT) {
            Ok(Some(status)) if !status.success() => Err(self.killed_error()),
            Ok(None) => {
                let _ = signal::to_pid(self.pid, libc::SIGKILL);
                await_end(KILL_LIMIT).and(Err(self.killed_error()))
            }
            _ => Ok(()),
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

/// While `SIGCHLD` is ignored, the kernel discards exit statuses and reuses pids at once.
fn keep_exit_statuses() {
    // SAFETY: a `sigaction` is plain data; the first call only writes one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGCHLD, ptr::null(), &mut action);
        if action.sa_sigaction == libc::SIG_IGN {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        }
    }
}
