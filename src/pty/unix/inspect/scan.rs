//! One pass over every thread of the child's process tree.

use std::collections::{HashMap, HashSet};
use std::io;
use std::time::Instant;

use libc::pid_t;

use super::descriptor::{self, FdTarget, WatchedFd};
use super::syscall::{self, Syscall, WaitKind};
use crate::pty::activity::ThreadRuns;
use crate::pty::unix::keeper::{Keeper, SearchArea};
use crate::pty::unix::procfs::{self, RunState, Stat};
use crate::pty::unix::table::{self, session_of};
use crate::pty::{Doubt, TimerSignal};

const NO_CHILDREN: Doubt = Doubt::Missing("a thread's children (/proc/PID/task/TID/children)");
const NO_COUNTS: Doubt = Doubt::Missing("whether a thread has run (/proc/PID/schedstat)");
const NO_PROCESSES: Doubt = Doubt::Missing("the child's processes (/proc)");
const NO_CALLS: Doubt = Doubt::Missing("what a thread waits for (/proc/PID/syscall)");
/// How often one scan tries to read a thread's system call.
const MOST_READINGS: usize = 3;
/// How many pids one scan tries, when it looks for a process that no list shows.
const MOST_TRIED: usize = 8192;

pub(super) struct Thread {
    pub(super) pid: pid_t,
    /// The name of its process.
    pub(super) name: String,
    pub(super) folder: String,
    pub(super) runs: ThreadRuns,
    pub(super) status: ThreadStatus,
    /// The thread began its wait after this moment. It is `None` if no earlier scan shows that.
    pub(super) not_before: Option<Instant>,
    /// A thread that had no children and has not run since cannot have started one.
    has_children: bool,
}

pub(super) enum ThreadStatus {
    /// With the number of its writes, if the kernel counts them.
    AtWork(Option<u64>),
    Stopped,
    /// It is not seen at work, and its wait cannot be seen.
    Hidden(Doubt),
    Waiting(Wait),
}

/// A system call that a thread sleeps in, and what its descriptors lead to.
pub(super) struct Wait {
    pub(super) call: Syscall,
    pub(super) watches: Vec<WatchedFd>,
}

impl Wait {
    /// Whether it could be a wait for anything, even for the terminal.
    pub(super) fn is_opaque(&self) -> bool {
        let mut targets = self.watches.iter().map(|watch| watch.target);
        self.call.kind == WaitKind::Opaque || targets.any(|it| it == FdTarget::Opaque)
    }
}

impl Thread {
    pub(super) fn wait(&self) -> Option<&Wait> {
        match &self.status {
            ThreadStatus::Waiting(wait) => Some(wait),
            _ => None,
        }
    }

    pub(super) fn watches(&self) -> &[WatchedFd] {
        self.wait().map_or(&[], |wait| &wait.watches)
    }
}

struct ListedThread {
    runs: ThreadRuns,
    state: RunState,
}

/// Which of the keeper's descendants a scan covers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    /// The child and its descendants. A daemon's work is not the child's, and may never end.
    Child,
    /// The same with the daemons, since a virtual clock holds their time too.
    Traced,
    /// All that a child has left behind.
    Helpers,
}

/// Every thread of the tree, as one pass saw it.
#[derive(Default)]
pub(super) struct Scan {
    /// Parents come before their children.
    pub(super) threads: Vec<Thread>,
    pub(super) timer_signals: Vec<TimerSignal>,
    pub(super) has_orphans: bool,
    /// A process or a thread ended during the scan, so the scan may have missed something.
    pub(super) saw_an_exit: bool,
    /// The tree was one thread at the last complete scan, and no pid has been handed out since.
    pub(super) is_alone: bool,
    /// What the kernel did not show, apart from the waits of hidden threads.
    pub(super) doubt: Option<Doubt>,
    /// The pid that was handed out last before the last complete scan.
    newest_pid: Option<pid_t>,
    began: Option<Instant>,
    /// When the scan before began.
    earlier_began: Option<Instant>,
    /// The waiting threads of the scan before, by their ids.
    earlier: HashMap<pid_t, Thread>,
    seen: HashSet<pid_t>,
    sessions: HashSet<pid_t>,
}

impl Scan {
    /// What `earlier` knows of a thread that has not run since is not read again.
    pub(super) fn of(keeper: &Keeper, scope: Scope, mut earlier: Self) -> Self {
        // Most children are one thread, and every turn pays for this scan, so it reads the least for them.
        let newest_pid = earlier.newest_pid;
        if earlier.threads.len() == 1 && newest_pid.is_some() && scope == Scope::Child {
            let mut scan = earlier.next();
            scan.is_alone = true;
            scan.newest_pid = newest_pid;
            if scan.descend(keeper.child).is_ok()
                && table::newest_pid() == newest_pid
                && scan.threads.len() == 1
            {
                return scan;
            }
            earlier = scan;
        }
        let mut scan = earlier.next();
        if table::check().is_err() || scan.add_tree(keeper, scope).is_err() {
            scan.add_hidden(keeper.child, NO_PROCESSES);
        }
        scan
    }

    /// Reads the threads' counts again, which is far quicker than a scan.
    pub(super) fn runs_now(&self) -> impl Iterator<Item = ThreadRuns> {
        (self.threads.iter()).map(|thread| thread_runs(thread.runs.id, &thread.folder))
    }

    fn next(self) -> Self {
        let threads = self.threads.into_iter();
        let waiting = threads.filter(|thread| thread.runs.runs > 0 && thread.wait().is_some());
        Self {
            began: Some(Instant::now()),
            earlier_began: self.began,
            earlier: waiting.map(|it| (it.runs.id, it)).collect(),
            ..Self::default()
        }
    }

    fn add_tree(&mut self, keeper: &Keeper, scope: Scope) -> io::Result<()> {
        let newest_pid = table::newest_pid();
        self.sessions.insert(keeper.pid);
        if scope != Scope::Helpers {
            self.descend(keeper.child)?;
        }
        // Orphans are listed last. If a parent ended during the descent, the keeper has its children by now.
        let orphans = self.unseen_orphans(keeper, scope)?;
        for &pid in &orphans {
            self.has_orphans |= self.descend(pid)?;
        }
        // A process that keeps forking and exiting can be gone each time that it is looked at.
        self.saw_an_exit |= !orphans.is_empty() && !self.unseen_orphans(keeper, scope)?.is_empty();
        // A thread at work may be inside `fork`, with a pid handed out for a process that is not yet listed.
        let is_at_work = |thread: &Thread| matches!(thread.status, ThreadStatus::AtWork(_));
        let is_sure = !self.saw_an_exit && !self.has_orphans && self.doubt.is_none();
        self.newest_pid = newest_pid.filter(|_| is_sure && !self.threads.iter().any(is_at_work));
        Ok(())
    }

    fn unseen_orphans(&self, keeper: &Keeper, scope: Scope) -> io::Result<Vec<pid_t>> {
        let are_descendants = keeper.search_area() == SearchArea::BelowKeeper;
        let is_member = |pid| match session_of(pid) {
            Some(session) if self.sessions.contains(&session) => true,
            Some(_) => are_descendants && scope != Scope::Child,
            // The process is gone, and may have been a member.
            None => are_descendants,
        };
        let mut pids = keeper.orphans()?;
        if self.doubt == Some(NO_CHILDREN) {
            // A process that `/proc` hides is then in no list, so the pids since the keeper's are tried.
            let newer = (keeper.pid..=table::newest_pid().unwrap_or(0)).take(MOST_TRIED);
            pids.extend(newer.filter(|&pid| session_of(pid) == Some(keeper.pid)));
        }
        pids.retain(|&pid| pid != keeper.pid && !self.seen.contains(&pid) && is_member(pid));
        Ok(pids)
    }

    /// Adds a process and all below it, and tells whether that added anything.
    fn descend(&mut self, top: pid_t) -> io::Result<bool> {
        let before = self.threads.len();
        let mut pending = vec![top];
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

    fn add_hidden(&mut self, pid: pid_t, doubt: Doubt) {
        self.seen.insert(pid);
        self.threads.push(Thread {
            pid,
            name: String::new(),
            folder: format!("/proc/{pid}"),
            runs: ThreadRuns {
                id: pid,
                runs: 0,
                queued: 0,
            },
            status: ThreadStatus::Hidden(doubt),
            not_before: None,
            has_children: false,
        });
    }

    /// Adds the process's threads to the scan, and its children to `pending`.
    fn add_process(&mut self, pid: pid_t, pending: &mut Vec<pid_t>) -> io::Result<()> {
        let session = session_of(pid);
        let process = Stat::read(&format!("/proc/{pid}"));
        if matches!(&process, Ok(Some(process)) if !process.is_live_process()) {
            self.seen.insert(pid);
            return Ok(());
        }
        self.sessions.extend(session);
        let Ok(Some(process)) = process else {
            // `/proc` can be mounted to hide a process that may not be inspected.
            match session_of(pid) {
                Some(_) => self.add_hidden(pid, Doubt::Hidden),
                None => self.saw_an_exit = true,
            }
            return Ok(());
        };
        self.timer_signals.extend(timer_signal(pid, &process));
        let threads = self.list_threads(pid, &process)?;
        let has_run = threads.iter().any(|ListedThread { runs, .. }| {
            (self.earlier.get(&runs.id)).is_none_or(|earlier| earlier.runs != *runs)
        });
        for ListedThread { runs, state } in threads {
            let earlier = self.earlier.remove(&runs.id);
            let earlier =
                earlier.filter(|earlier| state == RunState::Asleep && earlier.runs == runs);
            let not_before = match &earlier {
                Some(earlier) => earlier.not_before,
                None => self.earlier_began.filter(|_| runs.runs > 0),
            };
            // Another thread can add to an `epoll` or set a `timerfd` without waking this one.
            let earlier = earlier.filter(|earlier| !has_run || earlier.watches().is_empty());
            let mut thread = earlier.unwrap_or_else(|| {
                let folder = thread_folder(pid, &process, runs.id);
                Thread {
                    pid,
                    name: process.name.clone(),
                    status: status(state, &process, &folder, runs),
                    not_before,
                    folder,
                    runs,
                    has_children: true,
                }
            });
            // The first thread inherits the children of one that ends.
            if (thread.has_children || runs.id == pid) && !self.is_alone {
                let children = self.children_of(&thread)?;
                thread.has_children = !children.is_empty();
                pending.extend(children);
            }
            if runs.runs == 0 && state == RunState::Asleep {
                self.doubt.get_or_insert(NO_COUNTS);
            }
            self.threads.push(thread);
        }
        Ok(())
    }

    fn children_of(&mut self, thread: &Thread) -> io::Result<Vec<pid_t>> {
        let pid = thread.pid;
        match procfs::children(&format!("/proc/{pid}/task/{}", thread.runs.id)) {
            Ok(children) => return Ok(children),
            Err(_) if Stat::read(&thread.folder)?.is_none() => self.saw_an_exit = true,
            Err(_) => {
                self.doubt = Some(NO_CHILDREN);
                // The slow search gives the children of the whole process, so it is made once.
                if thread.runs.id == pid {
                    return table::children(pid, false);
                }
            }
        }
        Ok(Vec::new())
    }

    /// The count is read after the state. So a thread that is asleep, with the same count as in an
    /// earlier scan, has slept all the time in between.
    fn list_threads(&mut self, pid: pid_t, process: &Stat) -> io::Result<Vec<ListedThread>> {
        let ids = match process.threads {
            1 => vec![pid],
            _ => procfs::numbers_in(&format!("/proc/{pid}/task"))?,
        };
        let mut threads = Vec::new();
        for id in ids {
            self.seen.insert(id);
            let folder = thread_folder(pid, process, id);
            let state = if id == pid {
                process.state
            } else {
                procfs::state(&folder)?
            };
            if state != RunState::Ended {
                let runs = thread_runs(id, &folder);
                threads.push(ListedThread { runs, state });
            }
        }
        Ok(threads)
    }
}

/// A process of one thread has that thread's files itself, and the shorter path is quicker to open.
fn thread_folder(pid: pid_t, process: &Stat, id: pid_t) -> String {
    match process.threads {
        1 => format!("/proc/{pid}"),
        _ => format!("/proc/{pid}/task/{id}"),
    }
}

/// Adds up the thread's time on a processor, its time in the queue for one, and how often it was scheduled.
/// Some kernels lack the file, and some fill it with zeros.
fn thread_runs(id: pid_t, folder: &str) -> ThreadRuns {
    let counts = procfs::read_line(&format!("{folder}/schedstat")).unwrap_or_default();
    let mut counts = counts.split(' ').map(|count| count.parse().unwrap_or(0));
    let [running, queued, turns] = [(); 3].map(|()| counts.next().unwrap_or(0));
    let runs = running + queued + turns;
    ThreadRuns { id, runs, queued }
}

/// The number of writes is in a line such as `syscw: 12`.
fn at_work(folder: &str) -> ThreadStatus {
    let counts = procfs::read_line(&format!("{folder}/io")).unwrap_or_default();
    let writes = counts.lines().find_map(|line| line.strip_prefix("syscw: "));
    ThreadStatus::AtWork(writes.and_then(|count| count.parse().ok()))
}

/// A process blocks `SIGALRM` to take it through `sigwait` or a `signalfd`.
fn timer_signal(pid: pid_t, process: &Stat) -> Option<TimerSignal> {
    let timers = procfs::read_line(&format!("/proc/{pid}/timers")).ok();
    let posix_timers = timers.map(|timers| timers.matches("signal:").count());
    let takes_alarm = (process.caught | process.blocked) >> (libc::SIGALRM - 1) & 1 != 0;
    (takes_alarm || posix_timers != Some(0)).then_some(TimerSignal {
        pid,
        caught: process.caught,
        posix_timers,
    })
}

fn status(state: RunState, process: &Stat, folder: &str, runs: ThreadRuns) -> ThreadStatus {
    match state {
        RunState::AtWork | RunState::Ended => at_work(folder),
        RunState::Stopped => ThreadStatus::Stopped,
        RunState::Asleep if !syscall::are_shown() => ThreadStatus::Hidden(NO_CALLS),
        // Only a 32-bit process has so low a stack, and its calls have other numbers.
        RunState::Asleep if (1..1 << 32).contains(&process.stack) => ThreadStatus::Hidden(NO_CALLS),
        RunState::Asleep => match wait(folder, runs) {
            Ok(Some(wait)) => ThreadStatus::Waiting(wait),
            Ok(None) => at_work(folder),
            Err(error) if procfs::is_gone(&error) => at_work(folder),
            Err(_) => ThreadStatus::Hidden(Doubt::Hidden),
        },
    }
}

/// A thread that wakes can overwrite its call's arguments, as `select` empties its sets. So a reading
/// counts only if the thread has not run during it, and one that keeps running is at work.
fn wait(folder: &str, mut runs: ThreadRuns) -> io::Result<Option<Wait>> {
    for _ in 0..MOST_READINGS {
        let call = syscall::read(folder);
        // A read has no arguments in memory.
        let is_read = matches!(&call, Ok(Some(call)) if call.kind == WaitKind::Read);
        let runs_before = runs;
        if !is_read {
            runs = thread_runs(runs.id, folder);
        }
        if runs == runs_before {
            let Some(call) = call? else { break };
            let watches = descriptor::resolve(folder, &call.interests, 0)?;
            return Ok(Some(Wait { call, watches }));
        }
    }
    Ok(None)
}
