//! The child's life: its exit event, its status, signals, and reaping.
//!
//! It is reaped last of all. Until then its pid, which is also its session's id, cannot be reused.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, ExitStatus};
use std::time::{Duration, Instant};
use std::{mem, thread};

use libc::pid_t;
use nix::errno::Errno;
use nix::poll::PollFd;
use parking_lot::Mutex;

use super::new_pids::NewPids;
use super::table::{self, Process};
use super::tree::Tree;
use super::{poll, signal};
use crate::pty::{Deadline, KILL_LIMIT};

pub(super) struct Child {
    pub(super) pid: pid_t,
    /// The pids after its own.
    pub(super) new_pids: NewPids,
    /// A moment just before the child started.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(super) born: Instant,
    /// Readable from the child's exit on.
    exit_event: OwnedFd,
    life: Mutex<Life>,
}

struct Life {
    /// `None` once it is reaped, after which nothing may be signalled.
    process: Option<process::Child>,
    status: Option<ExitStatus>,
    descendants: Tree,
    /// Why some descendants may be unknown.
    unlisted: Option<io::Error>,
    /// Some process of the tree belongs to another user, and takes no signal from us.
    refused: bool,
    /// After a hang-up, the descendants have until then for their last words.
    farewell: Option<Deadline>,
}

/// A live descendant, with a descriptor that announces its exit where the system has one.
pub(super) struct Survivor {
    pub(super) process: Process,
    handle: Option<OwnedFd>,
}

impl Survivor {
    /// Waits a while for it to exit, or for one of the other events.
    pub(super) fn wait(&self, others: &[PollFd<'_>], deadline: Deadline) -> io::Result<bool> {
        let mut watched = others.to_vec();
        let step = match &self.handle {
            Some(handle) => {
                watched.push(poll::readable(handle.as_fd()));
                Duration::MAX
            }
            None => Duration::from_millis(2),
        };
        poll::any(&mut watched, deadline.min(Deadline::after(step)))
    }
}

impl Child {
    pub(super) fn watch(mut process: process::Child, born: Instant) -> io::Result<Self> {
        let pid = process.id() as pid_t;
        let event = table::handle(pid).map_or_else(|| exit_event_from_thread(pid), Ok);
        let exit_event = event.inspect_err(|_| drop((process.kill(), process.wait())))?;
        let new_pids = NewPids::after(pid);
        let life = Life {
            process: Some(process),
            status: None,
            descendants: Tree::new(pid, new_pids.clone()),
            unlisted: None,
            refused: false,
            farewell: None,
        };
        Ok(Self {
            pid,
            new_pids,
            born,
            exit_event,
            life: Mutex::new(life),
        })
    }

    pub(super) fn exit_event(&self) -> BorrowedFd<'_> {
        self.exit_event.as_fd()
    }

    pub(super) fn status(&self) -> io::Result<Option<ExitStatus>> {
        self.life.lock().status(self.pid)
    }

    /// The child and its descendants as they are now, parents mostly first.
    pub(super) fn processes(&self) -> Vec<Process> {
        let mut tree = Tree::new(self.pid, self.new_pids.clone());
        let _ = tree.discover();
        let child = table::process(self.pid).ok().flatten();
        child.iter().chain(tree.members()).cloned().collect()
    }

    /// Tells `act` whether the child still runs. After reaping it does nothing.
    fn unreaped<T: Default>(
        &self,
        act: impl FnOnce(&mut Life, bool) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut life = self.life.lock();
        let running = life.status(self.pid)?.is_none();
        match life.process {
            Some(_) => act(&mut life, running),
            None => Ok(T::default()),
        }
    }

    pub(super) fn signal(&self, signal: i32) -> io::Result<()> {
        self.unreaped(|life, running| {
            // A descendant in another session can only be traced while its parent lives.
            life.discover();
            if running {
                signal::to_pid(self.pid, signal)
            } else {
                Ok(())
            }
        })
    }

    /// Tells whether there may have been anyone left to hang up on.
    ///
    /// The terminal stays open: last words can still be read, and a line editor sees no
    /// end-of-file, which would submit a half-typed line.
    pub(super) fn hang_up(&self, grace: Duration) -> io::Result<bool> {
        self.unreaped(|life, running| {
            life.discover();
            life.farewell = Some(Deadline::after(grace.min(KILL_LIMIT)));
            let mut outcome = Ok(());
            // A stopped process acts on the hang-up only once it is continued.
            for signal in [libc::SIGHUP, libc::SIGCONT] {
                if running {
                    outcome = outcome.and_then(|()| signal::to_pid(self.pid, signal));
                }
                life.refused |= life.descendants.signal(signal) | outcome.is_err();
            }
            outcome?;
            Ok(running || life.unlisted.is_some() || !life.descendants.members().is_empty())
        })
    }

    pub(super) fn kill(&self) -> io::Result<()> {
        self.unreaped(|life, running| {
            if let Err(error) = life.descendants.kill() {
                life.unlisted = Some(error);
            }
            // The kill of its group has ended it already, but has not told whether it refused.
            if running {
                signal::to_pid(self.pid, libc::SIGKILL)
            } else {
                Ok(())
            }
        })
    }

    /// Ends a child whose start could not be completed.
    pub(super) fn abandon(&self) {
        let _ = self.kill();
        let _ = poll::any(
            &mut [poll::readable(self.exit_event())],
            Deadline::after(KILL_LIMIT),
        );
        let _ = self.reap();
    }

    pub(super) fn has_refused_a_signal(&self) -> bool {
        self.life.lock().refused
    }

    /// One of the listed descendants that is still alive.
    pub(super) fn survivor(&self) -> Option<Survivor> {
        self.life
            .lock()
            .descendants
            .survivor()
            .map(|process| Survivor {
                handle: table::handle(process.pid),
                process,
            })
    }

    /// When the time for last words runs out, if there was a hang-up and it has not yet.
    pub(super) fn farewell(&self) -> Option<Deadline> {
        self.life.lock().farewell.filter(|end| !end.has_passed())
    }

    /// Gives the child's status, or `None` if it still runs.
    pub(super) fn reap(&self) -> io::Result<Option<ExitStatus>> {
        let mut life = self.life.lock();
        let status = life.status(self.pid)?;
        if let Some(mut process) = life.process.take_if(|_| status.is_some()) {
            process.wait()?;
        }
        Ok(status)
    }

    /// Why some descendants may be unknown.
    pub(super) fn unlisted(&self) -> Option<String> {
        self.life.lock().unlisted.as_ref().map(ToString::to_string)
    }
}

impl Life {
    fn discover(&mut self) {
        if let Err(error) = self.descendants.discover() {
            self.unlisted = Some(error);
        }
    }

    fn status(&mut self, pid: pid_t) -> io::Result<Option<ExitStatus>> {
        if self.status.is_none() && self.process.is_some() {
            match peek(pid, libc::WNOHANG) {
                Ok(status) => self.status = status,
                Err(_) => self.process = None,
            }
        }
        if self.status.is_none() && self.process.is_none() {
            return Err(io::Error::other(
                "other code in this process reaped the child",
            ));
        }
        Ok(self.status)
    }
}

/// The exit status, leaving the child unreaped.
fn peek(pid: pid_t, flags: libc::c_int) -> io::Result<Option<ExitStatus>> {
    // SAFETY: a `siginfo_t` is plain data, `waitid` writes one, and for a child it has a status.
    let (code, value) = unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        let flags = libc::WEXITED | libc::WNOWAIT | flags;
        Errno::result(libc::waitid(libc::P_PID, pid as _, &mut info, flags))?;
        (info.si_code, info.si_status())
    };
    Ok(match code {
        libc::CLD_EXITED => Some(ExitStatus::from_raw((value & 0xff) << 8)),
        libc::CLD_KILLED => Some(ExitStatus::from_raw(value)),
        libc::CLD_DUMPED => Some(ExitStatus::from_raw(value | 0x80)),
        _ => None,
    })
}

/// For systems that have no descriptor for a process.
fn exit_event_from_thread(pid: pid_t) -> io::Result<OwnedFd> {
    let (event, mut trigger) = UnixStream::pair()?;
    // Holding both ends keeps the write from raising SIGPIPE.
    let kept = event.try_clone()?;
    thread::Builder::new()
        .name("expectty exit".into())
        .spawn(move || {
            loop {
                match peek(pid, 0) {
                    // macOS also returns for a stopped child, and has no wait for it to continue.
                    Ok(None) => thread::park_timeout(Duration::from_millis(5)),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    _ => break,
                }
            }
            let _ = trigger.write(&[0]);
            drop(kept);
        })?;
    Ok(event.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_thread_announces_the_exit_and_leaves_the_child_unreaped() {
        let mut cat = process::Command::new("cat")
            .stdin(process::Stdio::piped())
            .spawn()
            .unwrap();
        let event = exit_event_from_thread(cat.id() as pid_t).unwrap();
        let fired = |within| {
            poll::any(
                &mut [poll::readable(event.as_fd())],
                Deadline::after(within),
            )
        };
        assert!(!fired(Duration::from_millis(20)).unwrap());
        drop(cat.stdin.take());
        assert!(fired(Duration::from_secs(60)).unwrap());
        assert!(cat.wait().unwrap().success());
    }
}
