//! What other than typed input could wake the tree or write to its terminal.

use std::collections::HashSet;
use std::{fs, io};

use libc::pid_t;

use super::classifier::Classifier;
use super::descriptor::{self, End, FdTarget, FileId};
use super::scan::{Thread, ThreadStatus};
use super::sockets::Peer;
use super::syscall::WaitKind;
use crate::pty::unix::table::{self, session_of};
use crate::pty::{Activity, Waker};

/// Gives `None` if the tree is still as `earlier` saw it, and every wait is on the terminal or on something
/// that only the tree itself can signal.
pub(super) fn find(classifier: &Classifier<'_>, earlier: &Activity) -> Option<Waker> {
    let now = classifier.activity();
    if now.doing != earlier.doing || !now.nothing_ran_since(earlier) {
        return Some(Waker::Work);
    }
    let missing = Waker::Missing("the child's descriptors (/proc/PID/fd)");
    find_in_waits(classifier).unwrap_or(Some(missing))
}

fn find_in_waits(classifier: &Classifier<'_>) -> io::Result<Option<Waker>> {
    let scan = classifier.scan;
    let mut holdings = Holdings {
        classifier,
        pids: HashSet::new(),
        of_tree: HashSet::new(),
        of_test: descriptor::held_by("/proc/self")?,
    };
    for thread in &scan.threads {
        if holdings.pids.insert(thread.pid) {
            let held = descriptor::held_by(&thread.folder)?;
            holdings.of_tree.extend(held);
        }
    }
    let of_threads = scan.threads.iter().filter_map(|it| holdings.waker_of(it));
    let timer_counts = scan.timer_signals.iter().map(|it| it.posix_timers);
    let of_timers = timer_counts.filter_map(|count| match count {
        Some(0) => None,
        // A POSIX timer does not show when it will fire.
        Some(_) => Some(Waker::PosixTimer),
        None => Some(Waker::HiddenTimers),
    });
    let wakers = of_threads.chain(of_timers);
    let waker = wakers.max_by_key(|it| it.could_answer());
    let has_orphan = waker.is_none() && (scan.has_orphans || is_terminal_shared(classifier)?);
    Ok(waker.or(has_orphan.then_some(Waker::Orphan)))
}

/// The tree's processes, and the descriptors that they and the test have open.
struct Holdings<'a> {
    classifier: &'a Classifier<'a>,
    pids: HashSet<pid_t>,
    of_tree: HashSet<End>,
    of_test: HashSet<End>,
}

impl Holdings<'_> {
    /// If the thread has several wakers, one that could answer is given.
    fn waker_of(&self, thread: &Thread) -> Option<Waker> {
        use WaitKind::{Opaque, Other, Plain, Read, SharedFutex};
        let wait = match &thread.status {
            ThreadStatus::Waiting(wait) => wait,
            ThreadStatus::Stopped => return None,
            ThreadStatus::AtWork(_) | ThreadStatus::Hidden(_) => return Some(Waker::Work),
        };
        let targets = wait.watches.iter().map(|watch| watch.target);
        let is_socket = |target| matches!(target, FdTarget::Socket(_));
        match wait.call.kind {
            // A socket can have a timeout of its own for reads, which nothing shows.
            Read | Other if targets.clone().any(is_socket) => Some(Waker::Socket),
            Plain | Read => targets
                .filter_map(|target| self.waker_at(target, thread.pid))
                .max_by_key(|waker| waker.could_answer()),
            SharedFutex(address) if is_private_memory(&thread.folder, address) => None,
            SharedFutex(_) | Other | Opaque => Some(Waker::Outside(wait.call.awaited())),
        }
    }

    fn waker_at(&self, target: FdTarget, pid: pid_t) -> Option<Waker> {
        let only_tree_has = |end| self.of_tree.contains(&end) && !self.of_test.contains(&end);
        let is_own = match target {
            FdTarget::Socket(_) => match self.classifier.sockets.peer(target) {
                Some(Peer::Inside(peer)) if only_tree_has(End::Reading(peer)) => true,
                Some(Peer::Listening) => return Some(Waker::Connection),
                Some(Peer::Unknown) => return Some(Waker::Missing("where a Unix socket leads")),
                _ => return Some(Waker::Socket),
            },
            FdTarget::Inotify => return Some(Waker::FileChange),
            FdTarget::Pipe(inode) if self.classifier.is_timer(inode) => true,
            FdTarget::Pipe(_) => {
                only_tree_has(End::Reading(target)) && only_tree_has(End::Writing(target))
            }
            // An `io_uring` can be told to signal an eventfd, and what that waits for is not known.
            FdTarget::Eventfd => !self.of_tree.contains(&End::Reading(FdTarget::Opaque)),
            FdTarget::Signalfd | FdTarget::Timerfd(_) => true,
            FdTarget::Pidfd(pid) => self.pids.contains(&pid),
            _ => self.classifier.is_terminal(target, pid),
        };
        let name = match target {
            FdTarget::Pipe(_) => "a pipe that leads out of its process tree",
            FdTarget::Pidfd(_) => "the end of a process outside its tree",
            FdTarget::Eventfd => "an eventfd that an io_uring could signal",
            _ => "a FIFO, a device or a file",
        };
        (!is_own).then_some(Waker::Outside(name))
    }
}

/// Each line of `maps` begins like `7f00-7f80 rw-p`, where `p` stands for private.
pub(super) fn is_private_memory(folder: &str, address: u64) -> bool {
    let maps = fs::read(format!("{folder}/maps")).unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    let covers = |line: &str| {
        let mut words = line.split([' ', '-']);
        let mut bound = || u64::from_str_radix(words.next()?, 16).ok();
        let is_within = (bound()?..bound()?).contains(&address);
        Some(is_within && line.split(' ').nth(1)?.ends_with('p'))
    };
    maps.lines().any(|line| covers(line) == Some(true))
}

/// Whether a process outside the scan has the terminal as a standard stream. That may be a daemon, or a
/// process that the test has pointed at the terminal, so the keeper's descendants are not enough.
fn is_terminal_shared(classifier: &Classifier<'_>) -> io::Result<bool> {
    // Only one that started after the keeper is likely to, and so has a higher pid unless pids have wrapped.
    let may_have_wrapped = table::newest_pid().is_none_or(|newest| newest <= classifier.keeper);
    let is_outside = |&pid: &pid_t| {
        (pid > classifier.keeper || may_have_wrapped)
            && session_of(pid).is_some()
            && !classifier.scan.threads.iter().any(|it| it.runs.id == pid)
    };
    let has_terminal = |pid| {
        let mut streams = (0..3).flat_map(|fd| fs::metadata(format!("/proc/{pid}/fd/{fd}")));
        streams.any(|stream| Some(FileId::from(stream)) == classifier.terminal)
    };
    let pids = table::pids()?.into_iter();
    Ok(pids.filter(is_outside).any(has_terminal))
}
