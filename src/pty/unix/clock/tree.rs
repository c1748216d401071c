//! The traced threads and processes, and what a move of the clock does to them.

use std::collections::{HashMap, HashSet};
use std::io;
use std::time::Duration;

use libc::pid_t;

use super::alarms::Alarms;
use super::memory::Memory;
use super::ptrace;
use super::timerfd::{Opening, TimerFiles};
use super::timers::{Key, Timers};
use super::vdso::Vdso;
use super::waits::Wait;
use crate::pty::time::Timetable;
use crate::pty::unix::{procfs, signal};
use crate::pty::{ClockFault, Stopwatch};

/// Only the tracer's thread may interrupt a wait through `ptrace`, and it is asleep when the clock moves. So a
/// wait is ended by a `SIGSTOP` with this value. No thread can block that, and the tracer takes it away.
pub(super) const WAKE_UP: u64 = u64::from_le_bytes(*b"expectty");

pub(super) struct TracedTree {
    pub(super) timers: Timers,
    pub(super) stopwatch: Stopwatch,
    pub(super) moves: u64,
    /// It is `None` until the child's `exec`.
    pub(super) child: Option<pid_t>,
    pub(super) threads: HashMap<pid_t, Thread>,
    /// One that could not be patched is left out, and keeps real time.
    pub(super) processes: HashMap<pid_t, Process>,
    pub(super) files: TimerFiles,
    pub(super) timed_sockets: HashSet<(u64, i32)>,
    pub(super) is_set_free: bool,
    /// Nothing is traced any more.
    pub(super) has_ended: bool,
    pub(super) fault: Option<ClockFault>,
}

pub(super) struct Thread {
    pub(super) pid: pid_t,
    pub(super) call: Option<OpenCall>,
    /// Its job is stopped.
    pub(super) is_stopped: bool,
}

/// A call that the tracer has more to do for.
pub(super) enum OpenCall {
    Waiting(Wait),
    /// It keeps its deadline when the kernel makes it again.
    Interrupted(Wait),
    Opening(Opening),
}

pub(super) struct Process {
    pub(super) memory: Memory,
    pub(super) vdso: Vdso,
    pub(super) alarms: Alarms,
}

impl TracedTree {
    pub(super) fn new(timers: Timers) -> Self {
        Self {
            timers,
            stopwatch: Stopwatch::standing(),
            moves: 0,
            child: None,
            threads: HashMap::new(),
            processes: HashMap::new(),
            files: TimerFiles::default(),
            timed_sockets: HashSet::new(),
            is_set_free: false,
            has_ended: false,
            fault: None,
        }
    }

    fn has_child(&self) -> bool {
        self.child.is_some_and(|it| self.threads.contains_key(&it))
    }

    pub(super) fn is_free(&self) -> bool {
        !self.threads.is_empty() && (self.is_set_free || !self.has_child())
    }

    /// The tracer is about to end, and with it every process that is left.
    pub(super) fn end(&mut self, error: Option<io::Error>) {
        if let Some(error) = error {
            self.fault = Some(ClockFault::Failed(error.to_string()));
        }
        self.has_ended = true;
        self.threads.clear();
        self.processes.clear();
        self.files = TimerFiles::default();
    }

    /// Moves on to a moment or to the next timer, and fires that. It tells whether it did either.
    pub(super) fn move_towards(&mut self, moment: Duration) -> bool {
        if self.threads.is_empty() {
            return false;
        }
        let before = self.timers.now();
        let due = self.timers.move_towards(moment);
        if due.is_none() && self.timers.now() == before {
            return false;
        }
        self.moves += 1;
        self.stopwatch.set(self.timers.now());
        let shown =
            (self.processes.values()).try_for_each(|it| it.vdso.show(&it.memory, &self.timers));
        if let Err(error) = shown.and_then(|()| due.map_or(Ok(()), |key| self.fire(key))) {
            self.fault
                .get_or_insert(ClockFault::Failed(error.to_string()));
            for thread in self.threads.values() {
                let _ = signal::to_pid(thread.pid, libc::SIGKILL);
            }
        }
        true
    }

    fn fire(&mut self, key: Key) -> io::Result<()> {
        let alarm = |pid, id| {
            self.processes
                .get(&pid)
                .map_or(Ok(()), |it| it.alarms.fire(id))
        };
        match key {
            Key::Alarm(pid) => alarm(pid, None),
            Key::Posix(pid, id) => alarm(pid, Some(id)),
            Key::File(inode) => self.files.fire(inode, &mut self.timers),
            Key::Wait(id) => (self.threads.get(&id)).map_or(Ok(()), |it| {
                signal::from_timer(it.pid, Some(id), libc::SIGSTOP, WAKE_UP)
            }),
        }
    }

    pub(super) fn timetable(&self) -> Timetable {
        let countdown = |key| self.timers.countdown(key);
        let stopped = self.threads.iter().filter(|(_, it)| it.is_stopped);
        let files = self.files.inodes();
        // A wait whose timer has fired still sleeps for a moment of real time, by the kernel's timer slack.
        let is_busy = |(&id, thread): (&pid_t, &Thread)| {
            let is_due =
                matches!(&thread.call, Some(OpenCall::Waiting(it)) if it.is_due(&self.timers));
            (is_due && countdown(Key::Wait(id)).is_none()) || ptrace::has_event(id)
        };
        let mut timetable = Timetable {
            is_busy: self.threads.is_empty() || self.threads.iter().any(is_busy),
            stopped: stopped.map(|(&id, _)| id).collect(),
            files: files.map(|it| (it, countdown(Key::File(it)))).collect(),
            timed_sockets: self.timed_sockets.clone(),
            ..Timetable::default()
        };
        for key in self.timers.keys() {
            match key {
                Key::Alarm(pid) | Key::Posix(pid, _) => {
                    timetable.alarms.extend(countdown(key).map(|it| (pid, it)))
                }
                Key::Wait(id) => timetable.waits.extend(countdown(key).map(|it| (id, it))),
                Key::File(_) => {}
            }
        }
        timetable
    }

    pub(super) fn processor_time(&self) -> Duration {
        self.processes
            .keys()
            .filter_map(|&pid| processor_time(pid))
            .sum()
    }
}

/// Adds up fields 14 to 17 of `stat`, which count hundredths of a second, and include ended children.
fn processor_time(pid: pid_t) -> Option<Duration> {
    let line = procfs::read_line(&format!("/proc/{pid}/stat")).ok()?;
    let fields = line.rsplit_once(") ")?.1.split(' ').skip(11).take(4);
    Some(Duration::from_millis(
        10 * fields.flat_map(str::parse::<u64>).sum::<u64>(),
    ))
}
