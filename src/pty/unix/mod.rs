//! The Unix back end: a non-blocking master, `poll`, and a child that is the foreground job of a keeper.

mod child;
#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "no_clock.rs"
)]
mod clock;
mod console;
mod device;
mod feeder;
#[cfg_attr(target_os = "linux", path = "inspect/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "run_state.rs")]
mod inspect;
mod keeper;
mod launch;
mod master;
mod outlet;
mod pipes;
mod poll;
#[cfg(not(any(target_os = "macos", target_os = "freebsd")))]
mod procfs;
mod settings;
mod signal;
mod table;
mod tree;

use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use child::Child;
use clock::Clock;
pub(crate) use console::Console;
use device::Device;
use feeder::Feeder;
use inspect::Inspector;
use keeper::Request;
use parking_lot::Mutex;
use pipes::Pipes;

use super::{
    Activity, Deadline, Doing, KILL_LIMIT, LineDiscipline, LongLine, Ready, Source, VirtualClock,
    Waker,
};
use crate::error::{Error, ErrorKind, Result};
use crate::spec::Spec;

/// The terminal, the child on it, and the pipes of the child.
pub(crate) struct Backend {
    device: Device,
    pipes: Pipes,
    child: Child,
    /// It is dropped after the child, since its threads end with the tree.
    clock: Option<Clock>,
    inspector: Mutex<Inspector>,
    grace: Duration,
    half_second: Duration,
    /// A moment just before the child started.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    started: Instant,
    /// Until when the output of helpers is read. It is set when the child is first seen to have ended.
    helper_deadline: Mutex<Option<Deadline>>,
    /// When the grace after a hang-up runs out.
    grace_deadline: Mutex<Option<Deadline>>,
}

pub(super) fn probe() -> Result<()> {
    Device::open((80, 24), true).map(drop)
}

impl Backend {
    pub(super) fn start(spec: &Spec) -> Result<Self> {
        let device = Device::open(spec.size, spec.echo).or_else(|error| {
            // A mistake in the test must not hide behind a skip.
            if error.kind() == ErrorKind::HostBlocked {
                launch::check_program(spec)?;
            }
            Err(error)
        })?;
        let started = Instant::now();
        let clock = Clock::start(spec)?;
        let mut keeper = launch::launch(spec, &device, clock.as_ref())?;
        let pipes = launch::take_pipes(spec, keeper.process())?;
        Ok(Self {
            inspector: Mutex::default(),
            device,
            pipes,
            child: Child::new(keeper, spec.keeps_daemons),
            clock,
            started,
            grace: spec.grace,
            half_second: spec.half_second,
            helper_deadline: Mutex::default(),
            grace_deadline: Mutex::default(),
        })
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.pid as u32
    }

    pub(crate) fn clock(&self) -> Option<&dyn VirtualClock> {
        self.clock.as_ref().map(Clock::controls)
    }

    pub(crate) fn tty_name(&self) -> &Path {
        &self.device.name
    }

    /// `None` for a source that is not piped, or has reached its end.
    fn descriptor(&self, source: Source) -> Option<BorrowedFd<'_>> {
        match source {
            Source::Terminal => self.device.master.descriptor(),
            pipe => self.pipes.outlet(pipe)?.descriptor(),
        }
    }

    /// Gives 0 when there is nothing to read now.
    pub(crate) fn read(&self, source: Source, buffer: &mut [u8]) -> io::Result<usize> {
        if source == Source::Terminal {
            return self.device.master.read(buffer);
        }
        let pipe = self.pipes.outlet(source);
        pipe.map_or(Ok(0), |pipe| pipe.read(buffer))
    }

    /// Gives 0 when there is no room now, and `BrokenPipe` when the terminal is closed.
    pub(crate) fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.device.master.write(bytes)
    }

    /// The line that the kernel would cut if `bytes` were written now.
    pub(crate) fn long_line(&self, bytes: &[u8]) -> Option<LongLine> {
        self.device.master.long_line(bytes)
    }

    pub(crate) fn await_output(&self, deadline: Deadline) -> io::Result<Ready> {
        // The exit event stands in for a source that is closed. A read of that source gives 0.
        let exit = self.child.keeper.exit_event();
        let watch = |source| poll::readable(self.descriptor(source).unwrap_or(exit));
        let mut watched = [
            watch(Source::Terminal),
            watch(Source::Stdout),
            watch(Source::Stderr),
            poll::readable(exit),
        ];
        poll::any(&mut watched, deadline)?;
        let [terminal, stdout, stderr, ended] = watched.map(poll::fired);
        if ended && self.await_helpers(deadline)? {
            return Ok(Ready::ALL);
        } else if ended {
            self.device.finish_echo();
        }
        Ok(Ready {
            terminal,
            stdout,
            stderr,
            ended,
        })
    }

    /// Tells whether a process that the child has left behind may still print. If so, it first waits a while
    /// for output.
    fn await_helpers(&self, deadline: Deadline) -> io::Result<bool> {
        let open = Source::ALL.map(|source| self.descriptor(source).map(poll::readable));
        let mut output: Vec<_> = open.into_iter().flatten().collect();
        let mut helper_deadline = self.helper_deadline.lock();
        let end = *helper_deadline.get_or_insert_with(|| Deadline::after(self.half_second));
        // A shell dies of a hang-up at once, while the program that it ran may still print its last output.
        let grace = self.grace_deadline.lock().filter(|it| !it.has_passed());
        if let Some((grace, survivor)) = grace.and_then(|it| Some((it, self.child.survivor()?))) {
            drop(helper_deadline);
            poll::exit_or(survivor.pid, &output, deadline.min(grace))?;
            return Ok(true);
        }
        if end.has_passed()
            || self.child.keeper.was_child_last()
            || self.inspector.lock().do_helpers_rest(self, end.remaining())
        {
            *helper_deadline = Some(Deadline::after(Duration::ZERO));
            return Ok(false);
        }
        drop(helper_deadline);
        poll::any(&mut output, deadline.min(Deadline::after(poll::STEP)))?;
        Ok(true)
    }

    /// Also returns when the child exits, because a blocked write would outlive it.
    pub(crate) fn await_writable(&self, deadline: Deadline) -> io::Result<()> {
        let exit = poll::readable(self.child.keeper.exit_event());
        let master = self.device.master.descriptor().map_or(exit, poll::writable);
        if self.device.is_disconnected() {
            return Ok(());
        }
        poll::any(&mut [master, exit], deadline).map(drop)
    }

    pub(crate) fn status(&self) -> io::Result<Option<ExitStatus>> {
        self.child.keeper.status()
    }

    pub(super) fn resize(&self, size: (u16, u16)) -> io::Result<()> {
        self.device.resize(size)
    }

    pub(crate) fn discipline(&self) -> Option<LineDiscipline> {
        Some(self.device.settings().ok()?.discipline())
    }

    /// Names the changes to the terminal's settings that would harm the next program.
    pub(crate) fn unrestored_settings(&self) -> Vec<&'static str> {
        self.device.unrestored_settings()
    }

    /// Whether typed bytes are waiting for the child to read them. Those that it cannot have until
    /// more is typed do not count: an unfinished line, or fewer than `VMIN` while it waits for more.
    pub(crate) fn has_unread_input(&self) -> bool {
        self.device.is_readable()
            || (self.device.unread_bytes() > 0 && self.activity().doing != Doing::WaitingForInput)
    }

    /// How many typed bytes are waiting, in raw mode.
    pub(crate) fn unread_bytes(&self) -> usize {
        self.device.unread_bytes()
    }

    /// One scan of the child's process tree.
    pub(crate) fn activity(&self) -> Activity {
        if self.has_exited() {
            // What the child wrote last, and its end, are still to be taken in.
            return Activity::only(Doing::Working, None);
        }
        let mut activity = self.inspector.lock().activity(self);
        if self.pipes.stdin.as_ref().is_some_and(Feeder::is_due) {
            activity.doing = Doing::Working;
            activity.descendant = None;
        }
        activity
    }

    /// Gives `None` only if the tree is as `activity` saw it, and can be woken by nothing but input
    /// and its timers. A waker that could answer comes before any other. It costs more than a scan.
    pub(crate) fn waker(&self, activity: &Activity) -> Option<Waker> {
        self.inspector.lock().waker(self, activity)
    }

    /// Whether the tree is as `activity` saw it, and nothing outside it could answer it. It costs more than
    /// a scan.
    pub(crate) fn is_cut_off(&self, activity: &Activity) -> bool {
        self.inspector.lock().is_cut_off(self, activity)
    }

    /// The names that the programs of the foreground job go by, if the system tells which job that is.
    pub(crate) fn foreground_names(&self) -> Option<Vec<String>> {
        let group = self.device.foreground_group().ok()?;
        let mut processes = self.child.processes();
        processes.retain(|process| group.is_some() && table::group_of(process.pid) == group);
        Some(processes.iter().flat_map(table::names).collect())
    }

    pub(crate) fn signal(&self, signal: i32) -> io::Result<()> {
        self.child.signal(signal)
    }

    /// Tells whether there may have been anyone left to hang up on.
    pub(crate) fn hang_up(&self) -> io::Result<bool> {
        *self.grace_deadline.lock() = Some(Deadline::after(self.grace.min(KILL_LIMIT)));
        self.child.hang_up()
    }

    pub(crate) fn kill(&self) -> io::Result<()> {
        self.device.restart_output();
        self.child.kill()
    }

    /// Output that has not been read is lost. A second call does nothing.
    pub(super) fn close_terminal(&self) -> io::Result<()> {
        if self.device.is_disconnected() {
            return Ok(());
        }
        let foreground = self.device.foreground_group().ok().flatten();
        self.child.hang_up_jobs(foreground, |is_foreign| {
            // Our copy of the master is closed first, because `disconnect` saves the settings, which only an
            // open terminal shows.
            self.device.disconnect()?;
            if is_foreign {
                self.child.keeper.request(Request::GiveUpTerminal);
            }
            self.child.keeper.request(Request::CloseMaster);
            self.device.await_hang_up(Deadline::after(self.half_second));
            Ok(())
        })
    }

    /// Another user's process takes no signal from us, but the kernel hangs up on it when the terminal closes.
    /// `take_output` runs first, because output that has not been read is then lost.
    pub(super) fn disconnect_if_refused(&self, take_output: impl FnOnce()) {
        if self.child.has_foreign_process() {
            take_output();
            let _ = self.close_terminal();
        }
    }

    pub(super) fn await_tree(&self, deadline: Deadline) {
        while let Some(survivor) = self.child.survivor().filter(|_| !deadline.has_passed()) {
            let _ = poll::exit_or(survivor.pid, &[], deadline);
        }
    }

    pub(super) fn release(&self, _: Deadline) -> io::Result<Option<ExitStatus>> {
        self.device.discard_output();
        self.child.release()
    }

    /// Fails if a descendant is still there, or may be.
    pub(super) fn check_tree_is_gone(&self) -> Result<()> {
        if let Some(table::Process { pid, name, .. }) = self.child.survivor() {
            let name = name.escape_debug();
            return Err(super::outlived_a_kill(format_args!("{pid} ({name})")));
        }
        let action = "list the child's descendants, so some may still run";
        let failure = self.child.listing_failure();
        failure.map_or(Ok(()), |cause| Err(Error::io(action, cause)))
    }
}
