//! One pass over every thread of the child's process tree.

use std::collections::HashSet;
use std::io;

use libc::pid_t;

use super::descriptor::{self, Watch};
use super::syscall::{self, Kind, Timeout};
use crate::pty::activity::ThreadRuns;
use crate::pty::unix::new_pids::NewPids;
use crate::pty::unix::procfs::{self, Stat, State};
use crate::pty::unix::table::{self, session_of};

pub(super) struct Thread {
    pub(super) pid: pid_t,
    /// The name of its process.
    pub(super) name: String,
    pub(super) folder: String,
    pub(super) runs: ThreadRuns,
    pub(super) status: Status,
}

pub(super) enum Status {
    AtWork,
    Stopped,
    /// It is not at work, and may not be inspected.
    Hidden,
    Waiting(Wait),
}

pub(super) struct Wait {
    pub(super) watches: Vec<Watch>,
    pub(super) timeout: Option<Timeout>,
    pub(super) kind: Kind,
}

/// The members of the tree whose parents have exited, and where to look for more.
pub(super) struct Orphans {
    pids: Vec<pid_t>,
    new_pids: NewPids,
}

impl Orphans {
    pub(super) fn new(new_pids: NewPids) -> Self {
        Self {
            pids: Vec::new(),
            new_pids,
        }
    }
}

#[derive(Default)]
pub(super) struct Scan {
    /// Parents come before their children.
    pub(super) threads: Vec<Thread>,
    pub(super) has_orphans: bool,
    /// A process or a thread ended under our eyes.
    pub(super) saw_an_exit: bool,
    /// Some of the tree may be missing.
    pub(super) is_partial: bool,
    seen: HashSet<pid_t>,
    sessions: Vec<pid_t>,
}

impl Scan {
    pub(super) fn of(root: pid_t, orphans: &mut Orphans) -> Self {
        let mut scan = Self::default();
        if table::check().is_err() || scan.cover(root, orphans).is_err() {
            scan.is_partial = true;
        }
        scan
    }

    fn cover(&mut self, root: pid_t, orphans: &mut Orphans) -> io::Result<()> {
        let mut new_pids = orphans.new_pids.clone();
        let mut candidates = orphans.pids.clone();
        candidates.extend(new_pids.take()?);
        self.descend(root)?;
        let mut found = Vec::new();
        for pid in candidates {
            let is_ours = session_of(pid).is_some_and(|session| self.sessions.contains(&session));
            if is_ours && self.descend(pid)? {
                found.push(pid);
            }
        }
        // A process that keeps forking and exiting can be gone each time that its pid is asked about.
        let is_member =
            |pid| session_of(pid).is_some_and(|session| self.sessions.contains(&session));
        self.saw_an_exit |= new_pids.clone().take()?.into_iter().any(is_member);
        self.has_orphans = !found.is_empty();
        // While a member may be inside `fork`, a pid that seemed free may be about to appear.
        if !self.saw_an_exit
            && !self
                .threads
                .iter()
                .any(|thread| matches!(thread.status, Status::AtWork))
        {
            // Any member can be an orphan by the next scan.
            orphans.pids = self
                .threads
                .iter()
                .map(|thread| thread.pid)
                .filter(|&pid| pid != root)
                .collect();
            orphans.pids.dedup();
            orphans.new_pids = new_pids;
        }
        Ok(())
    }

    /// Adds a process and all below it, and tells whether that added anything.
    fn descend(&mut self, top: pid_t) -> io::Result<bool> {
        let (before, mut pending) = (self.threads.len(), vec![top]);
        while let Some(pid) = pending.pop() {
            if !self.seen.contains(&pid) {
                match self.add_process(pid, &mut pending) {
                    Err(error) if procfs::is_gone(&error) => self.saw_an_exit = true,
                    outcome => outcome?,
                }
            }
        }
        Ok(self.threads.len() > before)
    }

    fn add_process(&mut self, pid: pid_t, children: &mut Vec<pid_t>) -> io::Result<()> {
        let folder = format!("/proc/{pid}");
        let Some(process) = Stat::read(&folder)? else {
            // `/proc` can be mounted to hide other users' processes.
            self.is_partial |= session_of(pid).is_some();
            self.saw_an_exit |= session_of(pid).is_none();
            return Ok(());
        };
        self.seen.insert(pid);
        if !process.is_live_process() {
            return Ok(());
        }
        self.sessions
            .extend(session_of(pid).filter(|session| !self.sessions.contains(session)));
        let ids = match process.threads {
            1 => vec![pid],
            _ => procfs::numbers_in(&format!("{folder}/task"))?,
        };
        for id in ids {
            self.seen.insert(id);
            let folder = format!("{folder}/task/{id}");
            let own = if id == pid {
                None
            } else {
                Some(Stat::read(&folder)?.ok_or(nix::Error::ESRCH)?)
            };
            let stat = own.as_ref().unwrap_or(&process);
            if stat.state == State::Ended {
                continue;
            }
            // The count is read between two looks at the state. If both find the thread asleep, then
            // an equal count in another scan shows that it slept all the time in between.
            let runs = ThreadRuns {
                id,
                runs: run_count(&folder),
            };
            let status = status(stat, &folder);
            match procfs::children(&folder) {
                Ok(pids) => children.extend(pids),
                Err(_) if Stat::read(&folder)?.is_none() => self.saw_an_exit = true,
                Err(_) => self.is_partial = true,
            }
            self.threads.push(Thread {
                pid,
                name: process.name.clone(),
                folder,
                runs,
                status,
            });
        }
        Ok(())
    }
}

/// The sum of its time on a CPU, its time in the queue for one, and its turns.
fn run_count(folder: &str) -> u64 {
    let counts = procfs::read_line(&format!("{folder}/schedstat")).unwrap_or_default();
    counts
        .split(' ')
        .filter_map(|count| count.parse::<u64>().ok())
        .sum()
}

fn status(stat: &Stat, folder: &str) -> Status {
    match stat.state {
        State::AtWork | State::Ended => Status::AtWork,
        State::Stopped => Status::Stopped,
        // Only a 32-bit process has so low a stack, and its calls have other numbers.
        State::Asleep if stat.stack >> 32 == 0 || !syscall::are_shown() => Status::Hidden,
        State::Asleep => match wait(folder) {
            Ok(Some(wait)) => Status::Waiting(wait),
            Ok(None) => Status::AtWork,
            Err(error) if procfs::is_gone(&error) => Status::AtWork,
            Err(_) => Status::Hidden,
        },
    }
}

fn wait(folder: &str) -> io::Result<Option<Wait>> {
    let Some(call) = syscall::read(folder)? else {
        return Ok(None);
    };
    let watches = descriptor::resolve(folder, &call.interests)?;
    Ok(Some(Wait {
        watches,
        timeout: call.timeout,
        kind: call.kind,
    }))
}
