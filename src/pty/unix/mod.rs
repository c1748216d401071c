//! The Unix back end: a non-blocking master, `poll`, and a child in a process session of its own.

mod child;
mod console;
mod device;
mod launch;
mod outlet;
mod poll;
#[cfg_attr(target_os = "macos", path = "table/macos.rs")]
#[cfg_attr(target_os = "freebsd", path = "table/freebsd.rs")]
#[cfg_attr(
    not(any(target_os = "macos", target_os = "freebsd")),
    path = "table/linux.rs"
)]
mod table;
mod tree;

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use child::Child;
pub(crate) use console::Console;
use device::Device;
use outlet::Outlet;

use super::{Deadline, LineDiscipline, Ready, Source};
use crate::error::{Error, ErrorKind, Result};
use crate::spec::Spec;

pub(crate) struct Backend {
    device: Device,
    pipes: launch::Pipes,
    child: Child,
}

pub(super) fn probe() -> Result<()> {
    Device::open((80, 24), true).map(drop)
}

#[cfg(any(target_os = "macos", target_os = "freebsd"))]
fn c_text(field: &[libc::c_char]) -> String {
    let bytes: Vec<u8> = field
        .iter()
        .map(|&byte| byte as u8)
        .take_while(|&byte| byte != 0)
        .collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

fn is_passing(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
    )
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
        let (child, pipes) = launch::launch(spec, &device)?;
        Ok(Self {
            device,
            pipes,
            child,
        })
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.pid as u32
    }

    pub(crate) fn tty_name(&self) -> &Path {
        &self.device.name
    }

    fn outlet(&self, source: Source) -> Option<&Outlet> {
        match source {
            Source::Terminal => Some(&self.device.master),
            Source::Stdout => self.pipes.stdout.as_ref(),
            Source::Stderr => self.pipes.stderr.as_ref(),
        }
    }

    /// Gives 0 when there is nothing to read now.
    pub(crate) fn read(&self, source: Source, buffer: &mut [u8]) -> io::Result<usize> {
        self.outlet(source)
            .map_or(Ok(0), |outlet| outlet.read(buffer))
    }

    /// Gives 0 when there is no room now.
    pub(crate) fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        match (&self.device.master.file).write(bytes) {
            Err(error) if is_passing(&error) => Ok(0),
            result => result,
        }
    }

    pub(crate) fn await_output(&self, deadline: Deadline) -> io::Result<Ready> {
        // The exit event stands in for a source that is closed. A read of that source gives 0.
        let exit = self.child.exit_event();
        let watch = |source| {
            poll::readable(
                self.outlet(source)
                    .and_then(Outlet::descriptor)
                    .unwrap_or(exit),
            )
        };
        let mut watched = [
            watch(Source::Terminal),
            watch(Source::Stdout),
            watch(Source::Stderr),
            poll::readable(exit),
        ];
        poll::any(&mut watched, deadline)?;
        let [terminal, stdout, stderr, ended] = watched.map(poll::fired);
        Ok(Ready {
            terminal,
            stdout,
            stderr,
            ended,
        })
    }

    /// Also returns when the child exits, because a blocked write would outlive it.
    pub(crate) fn await_writable(&self, deadline: Deadline) -> io::Result<()> {
        let exit = poll::readable(self.child.exit_event());
        let master = self.device.master.descriptor().map_or(exit, poll::writable);
        poll::any(&mut [master, exit], deadline).map(drop)
    }

    pub(crate) fn has_exited(&self) -> bool {
        !matches!(self.status(), Ok(None))
    }

    pub(crate) fn status(&self) -> io::Result<Option<ExitStatus>> {
        self.child.status()
    }

    pub(crate) fn resize(&self, size: (u16, u16)) -> Result<()> {
        self.device
            .resize(size)
            .map_err(|cause| Error::io("resize the terminal", cause))
    }

    pub(crate) fn discipline(&self) -> Option<LineDiscipline> {
        self.device.discipline().ok()
    }

    /// Whether typed bytes are waiting for the child to read them.
    pub(crate) fn has_unread_input(&self) -> bool {
        let slave = poll::readable(self.device.slave.as_fd());
        poll::any(&mut [slave], Deadline::after(Duration::ZERO)).unwrap_or(false)
    }

    /// Whether the foreground job is at work, and so may not have acted yet on what it read.
    pub(crate) fn is_busy(&self) -> bool {
        self.foreground_job().iter().any(|process| process.busy)
    }

    /// The names that the programs of the foreground job go by.
    pub(crate) fn foreground_names(&self) -> Vec<String> {
        self.foreground_job()
            .iter()
            .flat_map(table::names)
            .collect()
    }

    fn foreground_job(&self) -> Vec<tree::Process> {
        self.device
            .foreground_group()
            .map(tree::group)
            .unwrap_or_default()
    }

    pub(crate) fn signal(&self, signal: i32) -> io::Result<()> {
        self.child.signal(signal)
    }

    /// Tells whether there was anyone left to hang up on.
    pub(crate) fn hang_up(&self) -> io::Result<bool> {
        self.child.hang_up()
    }

    pub(crate) fn kill(&self) -> io::Result<()> {
        self.child.kill()
    }

    pub(super) fn await_tree(&self, deadline: Deadline) {
        self.child.await_descendants(deadline);
    }

    pub(super) fn release(&self, _: Deadline) -> io::Result<Option<ExitStatus>> {
        self.child.reap()
    }
}
