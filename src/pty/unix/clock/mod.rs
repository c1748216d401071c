//! The virtual clock: a tracer that holds the clocks and the timers of the child's tree.
//!
//! A seccomp `filter` stops a thread only at the calls that concern time, and the `tracer` deals with each.
//! It makes timed `waits` endless, keeps `alarms` and each `timerfd` itself, and enters them all in one table
//! of `timers`. Most programs read the time without a call, so it patches their `vdso` too.
//!
//! Nothing here decides when time passes. The session does, through [`VirtualClock`].

mod alarms;
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod arch;
mod filter;
mod memory;
mod ptrace;
mod readings;
#[cfg(test)]
mod tests;
mod timerfd;
mod timers;
mod tracer;
mod tree;
mod vdso;
mod waits;

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::panic::{self, AssertUnwindSafe};
use std::process::Command;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use nix::time::{ClockId, clock_gettime};
use parking_lot::{Condvar, Mutex};
use timers::Timers;
use tree::TracedTree;

use crate::error::{Error, Result};
use crate::pty::time::Timetable;
use crate::pty::{ClockFault, ClockPosition, Stopwatch, VirtualClock};
use crate::spec::Spec;
use crate::threads;

/// How far apart the moves of a clock are that runs by itself.
const FREE_STEP: Duration = Duration::from_millis(1);
/// A child that is about to start gives up on the tracer after this long, since the test must have died.
const ATTACH_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct Clock {
    shared: Arc<Shared>,
    /// The child's end of the socket on which it asks to be traced.
    link: Arc<UnixStream>,
    threads: Vec<JoinHandle<()>>,
}

struct Shared {
    tree: Mutex<TracedTree>,
    /// For the thread that keeps the pace: the clock may be free, or the tracer has ended.
    changed: Condvar,
}

impl Clock {
    /// Starts the clock's threads, if the `Spec` asks for one.
    pub(super) fn start(spec: &Spec) -> Result<Option<Self>> {
        let date = || spec.turns.clock_start.unwrap_or_else(SystemTime::now);
        let clock = spec.turns.has_clock.then(|| Self::new(date()));
        (clock.transpose()).map_err(|cause| Error::io("start the virtual clock", cause))
    }

    fn new(date: SystemTime) -> io::Result<Self> {
        let date = date.duration_since(SystemTime::UNIX_EPOCH);
        // Whole seconds round in the same way in every run.
        let uptime = Duration::from(clock_gettime(ClockId::CLOCK_MONOTONIC)?).as_secs() + 1;
        let timers = Timers::new(date.unwrap_or_default(), Duration::from_secs(uptime));
        let shared = Arc::new(Shared {
            tree: Mutex::new(TracedTree::new(timers)),
            changed: Condvar::new(),
        });
        let (link, tracers_end) = UnixStream::pair()?;
        link.set_read_timeout(Some(ATTACH_LIMIT))?;
        let mut clock = Self {
            shared,
            link: Arc::new(link),
            threads: Vec::new(),
        };
        clock.spawn("expectty tracer", move |it| it.trace(&tracers_end))?;
        clock.spawn("expectty clock", Shared::keep_pace)?;
        Ok(clock)
    }

    fn spawn(&mut self, name: &str, work: impl FnOnce(&Shared) + Send + 'static) -> io::Result<()> {
        let shared = Arc::clone(&self.shared);
        let thread = threads::spawn(name, move || work(&shared))?;
        self.threads.push(thread);
        Ok(())
    }

    /// Has the command's process put itself under the clock before its `exec`.
    pub(super) fn attach_to(&self, command: &mut Command) {
        let filter = filter::program();
        let link = Arc::clone(&self.link);
        let attach = move || {
            // A negative number tells the tracer why there is no filter.
            let request = match filter::install(&filter) {
                Ok(()) => std::process::id() as i32,
                Err(errno) => -(errno as i32),
            };
            (&*link).write_all(&request.to_ne_bytes())?;
            (&*link).read_exact(&mut [0])
        };
        // SAFETY: the closure allocates nothing and makes only async-signal-safe calls.
        unsafe { command.pre_exec(attach) };
    }

    /// Must be called after the spawn, whatever its outcome. It fails if the child could not be traced.
    pub(super) fn finish_start(&self) -> Result<()> {
        let _ = self.link.shutdown(Shutdown::Both);
        let tree = self.shared.tree.lock();
        match &tree.fault {
            Some(ClockFault::Failed(why)) if tree.child.is_none() => Err(Error::invalid(format!(
                "the virtual clock needs ptrace and seccomp, and this system refuses them: {why}. A \
                 debugger, strace or a sandbox around the test can be the cause"
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn controls(&self) -> &dyn VirtualClock {
        &*self.shared
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        let _ = self.link.shutdown(Shutdown::Both);
        // The threads end with the tree, of which a process may have outlived its kill.
        if self.shared.tree.lock().threads.is_empty() {
            self.threads.drain(..).for_each(|it| drop(it.join()));
        }
    }
}

impl Shared {
    /// The tracer's thread. The kernel kills whatever is still traced when it ends, so nothing stays frozen.
    fn trace(&self, link: &UnixStream) {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.serve(link)));
        let outcome = outcome.unwrap_or_else(|_| Err(io::Error::other("its thread panicked")));
        let mut tree = self.tree.lock();
        tree.end(outcome.err());
        self.changed.notify_all();
        let _ = link.shutdown(Shutdown::Both);
    }

    /// A start that fails is sometimes tried again, so more than one process may ask to be traced.
    fn serve(&self, mut link: &UnixStream) -> io::Result<()> {
        let mut request = [0; 4];
        while link.read_exact(&mut request).is_ok() {
            match i32::from_ne_bytes(request) {
                errno @ ..0 => return Err(io::Error::from_raw_os_error(-errno)),
                pid => ptrace::seize(pid)?,
            }
            link.write_all(&[0])?;
            while let Some(thread) = ptrace::await_event()? {
                // A thread's id is not reused until its end is taken, which thus happens under the lock.
                let mut tree = self.tree.lock();
                tracer::take_event(&mut tree, thread)?;
                if tree.is_free() {
                    self.changed.notify_all();
                }
            }
        }
        Ok(())
    }

    /// The thread that moves the clock while it is free.
    fn keep_pace(&self) {
        let mut tree = self.tree.lock();
        let mut origin = None;
        while !tree.has_ended {
            if !tree.is_free() {
                origin = None;
                self.changed.wait(&mut tree);
                continue;
            }
            let (since, from) = *origin.get_or_insert((Instant::now(), tree.timers.now()));
            tree.move_towards(from + since.elapsed());
            let next = tree.timers.next().map(|due| due - tree.timers.now());
            // A pause of no length still lets the tracer have the lock.
            let pause = next.unwrap_or(FREE_STEP).min(FREE_STEP);
            self.changed.wait_for(&mut tree, pause);
        }
    }
}

impl VirtualClock for Shared {
    fn stopwatch(&self) -> Stopwatch {
        self.tree.lock().stopwatch.clone()
    }

    fn position(&self) -> ClockPosition {
        let tree = self.tree.lock();
        let started = tree.stopwatch.started;
        ClockPosition {
            now: started + tree.timers.now(),
            next_timer: tree.timers.next().map(|due| started + due),
            is_free: tree.is_free(),
            moves: tree.moves,
        }
    }

    fn jump(&self, from: ClockPosition, to: Instant) -> bool {
        let mut tree = self.tree.lock();
        let to = to - tree.stopwatch.started;
        tree.moves == from.moves && !tree.is_free() && tree.move_towards(to)
    }

    fn run_freely(&self, on: bool) {
        self.tree.lock().is_set_free = on;
        self.changed.notify_all();
    }

    fn timetable(&self) -> Timetable {
        self.tree.lock().timetable()
    }

    fn processor_time(&self) -> Duration {
        self.tree.lock().processor_time()
    }

    fn fault(&self) -> Option<ClockFault> {
        self.tree.lock().fault.clone()
    }
}
