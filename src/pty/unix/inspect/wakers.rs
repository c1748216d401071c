//! What other than typed input could wake the tree or write to its terminal.

use std::collections::HashSet;
use std::{fs, io};

use libc::pid_t;

use super::descriptor::{self, End, FdTarget, FileId};
use super::scan::{Scan, Thread, ThreadStatus};
use super::sockets::Peer;
use super::syscall::WaitKind;
use super::verdict::Surroundings;
use crate::pty::Waker;
use crate::pty::unix::table::{self, session_of};

/// Gives `None` if every wait is on the terminal, or on something that only the tree itself can signal.
pub(super) fn find(
    scan: &Scan,
    surroundings: &Surroundings<'_>,
    keeper: pid_t,
) -> io::Result<Option<Waker>> {
    let mut holdings = Holdings {
        surroundings,
        pids: HashSet::new(),
        of_tree: HashSet::new(),
        of_test: descriptor::held_by("/proc/self")?.into_iter().collect(),
    };
    for thread in &scan.threads {
        if holdings.pids.insert(thread.pid) {
            let held = descriptor::held_by(&thread.folder)?;
            holdings.of_tree.extend(held);
        }
    }
    let mut wakers: Vec<_> = scan
        .threads
        .iter()
        .flat_map(|it| holdings.wakers_of(it))
        .collect();
    wakers.extend(
        scan.timer_signals
            .iter()
            .filter_map(|process| match process.posix_timers {
                Some(0) => None,
                // A POSIX timer does not show when it will fire.
                Some(_) => Some(Waker::PosixTimer),
                None => Some(Waker::HiddenTimers),
            }),
    );
    let waker = wakers.into_iter().max_by_key(|it| it.could_answer());
    let has_orphan =
        waker.is_none() && (scan.has_orphans || has_daemon(scan, surroundings, keeper)?);
    Ok(waker.or(has_orphan.then_some(Waker::Orphan)))
}

/// The tree's processes, and the descriptors that they and the test have open.
struct Holdings<'a> {
    surroundings: &'a Surroundings<'a>,
    pids: HashSet<pid_t>,
    of_tree: HashSet<End>,
    of_test: HashSet<End>,
}

impl Holdings<'_> {
    fn wakers_of(&self, thread: &Thread) -> Vec<Waker> {
        let wait = match &thread.status {
            ThreadStatus::Waiting(wait) => wait,
            ThreadStatus::Stopped => return Vec::new(),
            ThreadStatus::AtWork(_) | ThreadStatus::Hidden(_) => return vec![Waker::Work],
        };
        let targets = wait.watches.iter().map(|watch| watch.target);
        let is_socket = |target| matches!(target, FdTarget::Socket(_));
        match wait.kind {
            // A socket can have a timeout of its own for reads, which nothing shows.
            WaitKind::Read | WaitKind::Other if targets.clone().any(is_socket) => {
                vec![Waker::Socket]
            }
            WaitKind::Plain | WaitKind::Read => targets
                .filter_map(|it| self.waker_at(it, thread.pid))
                .collect(),
            WaitKind::SharedFutex(address) if is_private_memory(&thread.folder, address) => {
                Vec::new()
            }
            WaitKind::SharedFutex(_) | WaitKind::Other | WaitKind::Opaque => vec![Waker::OtherWait],
        }
    }

    fn waker_at(&self, target: FdTarget, pid: pid_t) -> Option<Waker> {
        let only_tree_has = |end| self.of_tree.contains(&end) && !self.of_test.contains(&end);
        let is_own = match target {
            FdTarget::Socket(_) => {
                return match self.surroundings.sockets.peer(target) {
                    Some(Peer::Inside(peer))
                        if only_tree_has(End::Reading(FdTarget::Socket(peer))) =>
                    {
                        None
                    }
                    Some(Peer::Listening) => Some(Waker::Connection),
                    Some(Peer::Unknown) => Some(Waker::Missing("where a Unix socket leads")),
                    _ => Some(Waker::Socket),
                };
            }
            FdTarget::Inotify => return Some(Waker::FileChange),
            FdTarget::Pipe(_) => {
                only_tree_has(End::Reading(target)) && only_tree_has(End::Writing(target))
            }
            // An `io_uring` can be told to signal one.
            FdTarget::Eventfd => !self.of_tree.contains(&End::Reading(FdTarget::Opaque)),
            FdTarget::Signalfd | FdTarget::Timerfd(_) => true,
            FdTarget::Pidfd(pid) => self.pids.contains(&pid),
            _ => self.surroundings.is_terminal(target, pid),
        };
        (!is_own).then_some(Waker::Descriptor)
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
fn has_daemon(scan: &Scan, surroundings: &Surroundings<'_>, keeper: pid_t) -> io::Result<bool> {
    // Only one that started after the keeper is likely to. Pids go up, until they start again from the bottom.
    let oldest = table::newest_pid().filter(|&newest| newest > keeper);
    let oldest = oldest.map_or(0, |_| keeper);
    let is_outside = |&pid: &pid_t| {
        pid > oldest
            && session_of(pid).is_some()
            && !scan.threads.iter().any(|thread| thread.runs.id == pid)
    };
    let has_terminal = |pid| {
        let mut streams =
            (0..3).filter_map(|stream| fs::metadata(format!("/proc/{pid}/fd/{stream}")).ok());
        streams.any(|stream| Some(FileId::from(stream)) == surroundings.terminal)
    };
    Ok(table::pids()?
        .into_iter()
        .filter(is_outside)
        .any(has_terminal))
}
