//! The child's life: its exit event, its status, signals, and reaping.
//!
//! It is reaped last of all. Until then its pid, which is also its session's id, cannot be reused.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, ExitStatus};
use std::time::Duration;
use std::{mem, thread};

use libc::pid_t;
use nix::errno::Errno;
use parking_lot::Mutex;

use super::table;
use super::tree::{self, Tree};
use crate::pty::Deadline;

pub(super) struct Child {
    pub(super) pid: pid_t,
    /// Readable from the child's exit on.
    exit_event: OwnedFd,
    life: Mutex<Life>,
}

struct Life {
    /// `None` once it is reaped, after which nothing may be signalled.
    process: Option<process::Child>,
    status: Option<ExitStatus>,
    descendants: Tree,
}

impl Child {
    pub(super) fn watch(mut process: process::Child) -> io::Result<Self> {
        let pid = process.id() as pid_t;
        let event = table::handle(pid).map_or_else(|| exit_event_from_thread(pid), Ok);
        let exit_event = event.inspect_err(|_| drop((process.kill(), process.wait())))?;
        let life = Life {
            process: Some(process),
            status: None,
            descendants: Tree::new(pid),
        };
        Ok(Self {
            pid,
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

    /// Gives `act` the descendants and whether the child still runs. After reaping it does nothing.
    fn unreaped<T: Default>(
        &self,
        act: impl FnOnce(&mut Tree, bool) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut life = self.life.lock();
        let running = life.status(self.pid)?.is_none();
        if life.process.is_none() {
            Ok(T::default())
        } else {
            act(&mut life.descendants, running)
        }
    }

    pub(super) fn signal(&self, signal: i32) -> io::Result<()> {
        self.unreaped(|descendants, running| {
            // A descendant in another session can only be traced while its parent lives.
            descendants.discover();
            if running {
                tree::send(self.pid, signal)
            } else {
                Ok(())
            }
        })
    }

    /// The terminal stays open: last words can still be read, and a line editor sees no
    /// end-of-file, which would submit a half-typed line.
    pub(super) fn hang_up(&self) -> io::Result<bool> {
        self.unreaped(|descendants, running| {
            descendants.discover();
            // A stopped process acts on the hang-up only once it is continued.
            for signal in [libc::SIGHUP, libc::SIGCONT] {
                if running {
                    tree::send(self.pid, signal).or_else(tree::unless_gone)?;
                }
                descendants.signal(signal);
            }
            Ok(running || !descendants.is_empty())
        })
    }

    pub(super) fn kill(&self) -> io::Result<()> {
        self.unreaped(|descendants, running| {
            if running {
                let _ = tree::send(self.pid, libc::SIGSTOP);
            }
            descendants.freeze();
            let killed = if running {
                tree::send(self.pid, libc::SIGKILL)
            } else {
                Ok(())
            };
            descendants.signal(libc::SIGKILL);
            killed.or_else(tree::unless_gone)
        })
    }

    pub(super) fn await_descendants(&self, deadline: Deadline) {
        let descendants = self.life.lock().descendants.clone();
        descendants.await_exit(deadline);
    }

    pub(super) fn reap(&self) -> io::Result<Option<ExitStatus>> {
        let mut life = self.life.lock();
        let status = life.status(self.pid)?;
        if let Some(mut process) = life.process.take_if(|_| status.is_some()) {
            process.wait()?;
        }
        Ok(status)
    }
}

impl Life {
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
    use super::super::poll;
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
