//! The two ends of the pseudo-terminal, and its settings.

use std::fs::File;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::poll::PollFlags;
use nix::sys::termios::{
    FlowArg, FlushArg, LocalFlags, SetArg, tcflow, tcflush, tcgetattr, tcsetattr,
};
use nix::unistd::{dup2, tcgetpgrp};
use parking_lot::{Mutex, MutexGuard};
use portable_pty::PtyPair;

use super::master::Master;
use super::poll;
use super::settings::TerminalSettings;
use crate::error::{Error, Result};
use crate::pty::{Deadline, host, pty_size};

/// macOS refuses to open a terminal while others are closing, for tens of milliseconds among many
/// threads, and gives the same error when all are in use.
const SHORTAGE_LIMIT: Duration = Duration::from_secs(2);

pub(super) struct Device {
    pub(super) master: ManuallyDrop<Master>,
    /// Held open, so that the terminal and its unread output outlive the child's own descriptors.
    pub(super) slave: ManuallyDrop<File>,
    pub(super) name: PathBuf,
    at_start: TerminalSettings,
    /// Set once the master is closed, after which the system no longer shows the settings.
    at_disconnection: OnceLock<TerminalSettings>,
}

/// On macOS, closing one terminal while another is being opened can hang up the new one.
fn lock_opening_and_closing() -> Option<MutexGuard<'static, ()>> {
    static LOCK: Mutex<()> = Mutex::new(());
    cfg!(target_os = "macos").then(|| LOCK.lock())
}

impl Device {
    pub(super) fn open(size: (u16, u16), echo: bool) -> Result<Self> {
        let limit = Deadline::after(SHORTAGE_LIMIT);
        loop {
            let lock = lock_opening_and_closing();
            let cause = match open_pair(size) {
                Ok(pair) => {
                    return Self::from_pair(&pair, echo).map_err(cannot_open);
                }
                Err(cause) => cause,
            };
            // Only closing a terminal can free one, and that needs the lock too.
            drop(lock);
            match cause.raw_os_error() {
                Some(libc::ENXIO) if cfg!(target_os = "macos") && !limit.has_passed() => {
                    thread::sleep(Duration::from_millis(10));
                }
                Some(libc::ENOENT | libc::ENODEV | libc::ENOSYS | libc::EACCES | libc::EPERM) => {
                    return Err(host::blocked(&format!("opening /dev/ptmx failed: {cause}")));
                }
                Some(libc::ENOSPC | libc::ENXIO) => {
                    return Err(cannot_open(format!("all are in use: {cause}")));
                }
                _ => return Err(cannot_open(cause)),
            }
        }
    }

    /// Takes descriptors of our own: portable-pty's writer types Enter and Ctrl-D when dropped.
    fn from_pair(pair: &PtyPair, echo: bool) -> io::Result<Self> {
        let (master, name) = (pair.master.as_raw_fd().zip(pair.master.tty_name()))
            .ok_or_else(|| io::Error::other("it has no device name"))?;
        // SAFETY: `pair` keeps the descriptor open for this call.
        let master = unsafe { BorrowedFd::borrow_raw(master) }.try_clone_to_owned()?;
        let slave = open_slave(&name, 0)?;
        Ok(Self {
            at_start: configure(&slave, echo)?,
            at_disconnection: OnceLock::new(),
            master: ManuallyDrop::new(Master::new(master)?),
            slave: ManuallyDrop::new(slave),
            name,
        })
    }

    pub(super) fn resize(&self, size: (u16, u16)) -> io::Result<()> {
        let size = pty_size(size);
        let size = libc::winsize {
            ws_row: size.rows,
            ws_col: size.cols,
            ws_xpixel: size.pixel_width,
            ws_ypixel: size.pixel_height,
        };
        let master = self.master.file().as_raw_fd();
        // SAFETY: TIOCSWINSZ reads one `winsize`.
        Errno::result(unsafe { libc::ioctl(master, libc::TIOCSWINSZ as _, &size) })?;
        Ok(())
    }

    pub(super) fn settings(&self) -> io::Result<TerminalSettings> {
        TerminalSettings::of(self.master.file())
            .or_else(|error| self.at_disconnection.get().copied().ok_or(error))
    }

    pub(super) fn unrestored_settings(&self) -> Vec<&'static str> {
        let now = self.settings();
        now.map_or(Vec::new(), |now| now.harmful_changes(&self.at_start))
    }

    /// Whether a read by the child would return now. Linux delivers typed bytes through a worker
    /// thread, and `poll` waits for that one.
    pub(super) fn is_readable(&self) -> bool {
        // A terminal that was hung up gives end-of-file, which is no input.
        poll::now(poll::readable(self.slave.as_fd())) == Some(PollFlags::POLLIN)
    }

    /// In line mode, the bytes of an unfinished line are not counted.
    pub(super) fn unread_bytes(&self) -> usize {
        let mut count: libc::c_int = 0;
        // SAFETY: FIONREAD writes one integer.
        unsafe { libc::ioctl(self.slave.as_raw_fd(), libc::FIONREAD as _, &mut count) };
        count as usize
    }

    /// Waits until typed bytes have been echoed. Linux's worker thread hands a line to its reader before it
    /// sends the echo, so a child can exit in between. `poll` waits for that thread if no input is left, and
    /// `FIONREAD` does if some is.
    pub(super) fn finish_echo(&self) {
        self.is_readable();
        self.unread_bytes();
    }

    /// It fails on a system that does not tell, as gVisor does not.
    pub(super) fn foreground_group(&self) -> nix::Result<Option<libc::pid_t>> {
        match tcgetpgrp(self.master.file()) {
            Ok(group) => Ok(Some(group.as_raw()).filter(|&group| group > 1)),
            Err(_) if self.is_disconnected() => Ok(None),
            // Other systems give this error too, for a terminal that has no foreground job any more.
            Err(Errno::ENOTTY) if cfg!(target_os = "linux") => Err(Errno::ENOTTY),
            Err(_) => Ok(None),
        }
    }

    /// On macOS and FreeBSD an exit waits until the output is read, which Ctrl-S prevents.
    pub(super) fn restart_output(&self) {
        if cfg!(not(target_os = "linux")) {
            let _ = tcflow(&*self.slave, FlowArg::TCOON);
        }
    }

    /// On macOS and FreeBSD the keeper's exit waits until the output is read, and by then nothing reads what a
    /// helper has written.
    pub(super) fn discard_output(&self) {
        if cfg!(not(target_os = "linux")) {
            let _ = tcflush(&*self.slave, FlushArg::TCOFLUSH);
        }
    }

    /// Closes the master, as closing a terminal's window does. Other threads may be using its
    /// descriptor, so that is pointed at `/dev/null` and not freed.
    pub(super) fn disconnect(&self) -> io::Result<()> {
        let _lock = lock_opening_and_closing();
        let null = File::open("/dev/null")?;
        let master = self.master.file().as_raw_fd();
        let settings = self.settings().unwrap_or(self.at_start);
        let _ = self.at_disconnection.set(settings);
        dup2(null.as_raw_fd(), master)?;
        fcntl(master, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        // This fails if no thread was polling, since the master is then closed already.
        let _ = self.wake_pollers();
        Ok(())
    }

    /// A thread in `poll` keeps the master open until something wakes it, as a flush does. Without packet mode
    /// a flush wakes only a writer, so a reader is sent a byte. The slave is opened again for that, because a
    /// write through our own descriptor could block.
    fn wake_pollers(&self) -> io::Result<()> {
        let flushed = tcflush(&*self.slave, FlushArg::TCIOFLUSH);
        if self.master.has_packets() {
            return Ok(flushed?);
        }
        open_slave(&self.name, libc::O_NONBLOCK)?.write_all(&[0])
    }

    pub(super) fn is_disconnected(&self) -> bool {
        self.at_disconnection.get().is_some()
    }

    /// The keeper, another thread, or a process that one has just forked keeps a disconnected master open for
    /// a moment. Only Linux is known to show when that is over, and `poll` would say so too early.
    pub(super) fn await_hang_up(&self, deadline: Deadline) {
        while cfg!(target_os = "linux")
            && TerminalSettings::of(&*self.slave).is_ok()
            && !deadline.has_passed()
        {
            thread::sleep(Duration::from_micros(100));
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let _lock = lock_opening_and_closing();
        // SAFETY: neither is used again. The master goes first, so the slave has nothing to flush.
        unsafe {
            ManuallyDrop::drop(&mut self.master);
            ManuallyDrop::drop(&mut self.slave);
        }
    }
}

fn open_slave(name: &Path, flags: i32) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true);
    options.custom_flags(libc::O_NOCTTY | flags).open(name)
}

fn configure(slave: &File, echo: bool) -> io::Result<TerminalSettings> {
    let mut settings = tcgetattr(slave)?;
    // Without this, Backspace in line mode erases one byte of a character.
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    settings
        .input_flags
        .insert(nix::sys::termios::InputFlags::IUTF8);
    settings.local_flags.set(LocalFlags::ECHO, echo);
    tcsetattr(slave, SetArg::TCSANOW, &settings)?;
    TerminalSettings::of(slave)
}

fn open_pair(size: (u16, u16)) -> io::Result<PtyPair> {
    let pair = portable_pty::native_pty_system().openpty(pty_size(size));
    pair.map_err(|error| match host::os_code(&error.to_string()) {
        // macOS can give a negative code.
        Some(code) => io::Error::from_raw_os_error(code.abs()),
        None => io::Error::other(error.to_string()),
    })
}

fn cannot_open(cause: impl std::fmt::Display) -> Error {
    Error::io("open a pseudo-terminal", cause)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Read;

    use super::*;

    /// The echo is late in about one round of 2,000.
    #[test]
    fn the_echo_of_a_line_that_has_been_read_can_be_waited_for() {
        let device = Device::open((80, 24), true).unwrap();
        let lines = format!("no\r{:0199}\r", 0);
        let mut buffer = [0; 512];
        for round in 0..50_000 {
            nix::unistd::write(device.master.file(), lines.as_bytes()).unwrap();
            assert_eq!((&*device.slave).read(&mut buffer).unwrap(), 3);
            device.finish_echo();
            let counts = std::iter::repeat_with(|| device.master.read(&mut buffer).unwrap());
            let echoed: usize = counts.take_while(|&count| count > 0).sum();
            assert_eq!(echoed, lines.len() + 2, "round {round}");
            assert_eq!((&*device.slave).read(&mut buffer).unwrap(), 200);
        }
    }
}
