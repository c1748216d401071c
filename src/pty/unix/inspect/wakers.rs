//! Whether anything but typed input could wake the tree or write to its terminal.

use std::collections::HashSet;
use std::{fs, io};

use libc::pid_t;

use super::descriptor::{self, FileId, Held, Target, Watch};
use super::scan::{Scan, Status, Thread};
use super::sockets;
use super::syscall::Kind;
use super::verdict::Surroundings;
use crate::pty::unix::new_pids::NewPids;
use crate::pty::unix::table::session_of;

/// Whether every wait is on the terminal, or on something that only the tree itself can signal.
pub(super) fn are_all_inside(
    scan: &Scan,
    surroundings: &Surroundings<'_>,
    new_pids: NewPids,
) -> io::Result<bool> {
    let mut holdings = Holdings {
        pids: HashSet::new(),
        of_tree: Vec::new(),
        of_test: descriptor::held_by("/proc/self")?,
    };
    for thread in &scan.threads {
        if holdings.pids.insert(thread.pid) {
            holdings
                .of_tree
                .extend(descriptor::held_by(&thread.folder)?);
            // A POSIX timer does not show when it will fire.
            if fs::read(format!("/proc/{}/timers", thread.pid))
                .is_ok_and(|timers| !timers.is_empty())
            {
                return Ok(false);
            }
        }
    }
    let is_inside = |thread: &Thread| match &thread.status {
        Status::Waiting(wait) => {
            let is_own = |watch: &Watch| {
                surroundings.is_terminal(watch.target, thread.pid) || holdings.is_own(watch)
            };
            let is_socket = |watch: &Watch| matches!(watch.target, Target::Socket(_));
            wait.watches.iter().all(is_own)
                && match wait.kind {
                    Kind::Plain => true,
                    // A socket can have a timeout of its own for reads, which nothing shows.
                    Kind::Read => !wait.watches.iter().any(is_socket),
                    Kind::SharedFutex(address) => is_private_memory(&thread.folder, address),
                    Kind::Other | Kind::Opaque => false,
                }
        }
        Status::Stopped => true,
        Status::AtWork | Status::Hidden => false,
    };
    Ok(!scan.has_orphans
        && scan.threads.iter().all(is_inside)
        && !has_daemon(scan, surroundings, new_pids)?)
}

/// The tree's processes, and the descriptors that they and the test have open.
struct Holdings {
    pids: HashSet<pid_t>,
    of_tree: Vec<Held>,
    of_test: Vec<Held>,
}

impl Holdings {
    fn is_own(&self, watch: &Watch) -> bool {
        let only_tree_has = |end: &dyn Fn(&Held) -> bool| {
            self.of_tree.iter().any(end) && !self.of_test.iter().any(end)
        };
        match watch.target {
            pipe @ Target::Pipe(_) => {
                only_tree_has(&|held| held.target == pipe && held.is_readable)
                    && only_tree_has(&|held| held.target == pipe && held.is_writable)
            }
            Target::Socket(inode) => sockets::peer(inode)
                .is_some_and(|peer| only_tree_has(&|held| held.target == Target::Socket(peer))),
            // An `io_uring` can be told to signal one.
            Target::Eventfd => !self
                .of_tree
                .iter()
                .any(|held| held.target == Target::Opaque),
            Target::Signalfd | Target::Timerfd(_) => true,
            Target::Pidfd(pid) => self.pids.contains(&pid),
            _ => false,
        }
    }
}

/// Each line of `maps` begins like `7f00-7f80 rw-p`, where `p` stands for private.
fn is_private_memory(folder: &str, address: u64) -> bool {
    let maps = fs::read(format!("{folder}/maps")).unwrap_or_default();
    let covers = |line: &str| {
        let mut words = line.split([' ', '-']);
        let mut bound = || u64::from_str_radix(words.next()?, 16).ok();
        let is_within = (bound()?..bound()?).contains(&address);
        Some(is_within && line.split(' ').nth(1)?.ends_with('p'))
    };
    String::from_utf8_lossy(&maps)
        .lines()
        .any(|line| covers(line) == Some(true))
}

/// Whether a process that has left the tree still has the terminal as a standard stream.
fn has_daemon(
    scan: &Scan,
    surroundings: &Surroundings<'_>,
    mut new_pids: NewPids,
) -> io::Result<bool> {
    let is_outside = |&pid: &pid_t| {
        session_of(pid).is_some() && !scan.threads.iter().any(|thread| thread.runs.id == pid)
    };
    let has_terminal = |pid| {
        let mut streams =
            (0..3).filter_map(|stream| fs::metadata(format!("/proc/{pid}/fd/{stream}")).ok());
        streams.any(|stream| Some(FileId::from(stream)) == surroundings.terminal)
    };
    Ok(new_pids
        .take()?
        .into_iter()
        .filter(is_outside)
        .any(has_terminal))
}
