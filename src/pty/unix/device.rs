//! The two ends of the pseudo-terminal, and its settings.

use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::sys::termios::{InputFlags, LocalFlags, SetArg, tcgetattr, tcsetattr};
use nix::unistd::{Pid, tcgetpgrp};
use parking_lot::{Mutex, MutexGuard};
use portable_pty::{PtyPair, PtySize};

use super::outlet::Outlet;
use crate::error::{Error, ErrorKind, Result};
use crate::pty::{LineDiscipline, host};

const MAX_LINE: usize = if cfg!(target_os = "linux") {
    4095
} else {
    1023
};

pub(super) struct Device {
    pub(super) master: ManuallyDrop<Outlet>,
    /// Held open, so that the terminal and its unread output outlive the child's own descriptors.
    pub(super) slave: ManuallyDrop<File>,
    pub(super) name: PathBuf,
}

/// On macOS, closing one terminal while another is being opened can hang up the new one.
fn take_turn() -> Option<MutexGuard<'static, ()>> {
    static TURN: Mutex<()> = Mutex::new(());
    cfg!(target_os = "macos").then(|| TURN.lock())
}

impl Device {
    pub(super) fn open(size: (u16, u16), echo: bool) -> Result<Self> {
        let device = {
            let _turn = take_turn();
            Self::adopt(&open_pair(size)?)
        };
        let configured = device.and_then(|device| device.configure(echo).map(|()| device));
        configured.map_err(|cause| cannot_open(&cause))
    }

    /// Takes descriptors of our own: portable-pty's writer types Enter and Ctrl-D when dropped.
    fn adopt(pair: &PtyPair) -> io::Result<Self> {
        let (master, name) = (pair.master.as_raw_fd().zip(pair.master.tty_name()))
            .ok_or_else(|| io::Error::other("it has no device name"))?;
        // SAFETY: `pair` keeps the descriptor open for this call.
        let master = unsafe { BorrowedFd::borrow_raw(master) }.try_clone_to_owned()?;
        let slave = File::options()
            .read(true)
            .write(true)
            .custom_flags(libc::O_NOCTTY)
            .open(&name)?;
        Ok(Self {
            master: ManuallyDrop::new(Outlet::new(master)?),
            slave: ManuallyDrop::new(slave),
            name,
        })
    }

    fn configure(&self, echo: bool) -> io::Result<()> {
        let mut settings = tcgetattr(&*self.slave)?;
        // Without this, Backspace in line mode erases one byte of a character.
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        settings.input_flags.insert(InputFlags::IUTF8);
        settings.local_flags.set(LocalFlags::ECHO, echo);
        Ok(tcsetattr(&*self.slave, SetArg::TCSANOW, &settings)?)
    }

    pub(super) fn resize(&self, (cols, rows): (u16, u16)) -> io::Result<()> {
        let size = libc::winsize {
            ws_row: rows,
            ws_col: cols,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        // SAFETY: TIOCSWINSZ reads one `winsize`.
        Errno::result(unsafe {
            libc::ioctl(self.master.file.as_raw_fd(), libc::TIOCSWINSZ as _, &size)
        })?;
        Ok(())
    }

    pub(super) fn discipline(&self) -> io::Result<LineDiscipline> {
        let settings = tcgetattr(&self.master.file)?;
        let key = |index: usize, active: bool| match settings.control_chars[index] {
            key if active && key != libc::_POSIX_VDISABLE => key,
            _ => b'\n',
        };
        let has = |flag| settings.local_flags.contains(flag);
        let signals = has(LocalFlags::ISIG) && !has(LocalFlags::NOFLSH);
        Ok(LineDiscipline {
            echo: has(LocalFlags::ECHO),
            line_mode: has(LocalFlags::ICANON),
            limit: MAX_LINE,
            enders: [
                b'\n',
                if settings.input_flags.contains(InputFlags::ICRNL) {
                    b'\r'
                } else {
                    b'\n'
                },
                key(libc::VEOF, true),
                key(libc::VEOL, true),
                key(libc::VKILL, true),
                key(libc::VINTR, signals),
                key(libc::VQUIT, signals),
                key(libc::VSUSP, signals),
            ],
            erase: key(libc::VERASE, true),
        })
    }

    pub(super) fn foreground_group(&self) -> Option<Pid> {
        tcgetpgrp(&self.master.file)
            .ok()
            .filter(|group| group.as_raw() > 1)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let _turn = take_turn();
        // SAFETY: neither is used again. The master goes first, so the slave has nothing to flush.
        unsafe {
            ManuallyDrop::drop(&mut self.master);
            ManuallyDrop::drop(&mut self.slave);
        }
    }
}

fn open_pair((cols, rows): (u16, u16)) -> Result<PtyPair> {
    let mut tries = 1;
    loop {
        let size = PtySize {
            cols,
            rows,
            ..PtySize::default()
        };
        let message = match portable_pty::native_pty_system().openpty(size) {
            Ok(pair) => return Ok(pair),
            Err(error) => error.to_string(),
        };
        let Some(code) = host::os_code(&message) else {
            return Err(cannot_open(&message));
        };
        let cause = io::Error::from_raw_os_error(code.abs());
        match code.abs() {
            // macOS gives this while another process closes a terminal, and when all are in use.
            libc::ENXIO if cfg!(target_os = "macos") && tries < 20 => tries += 1,
            libc::ENOENT | libc::ENODEV | libc::ENOSYS | libc::EACCES | libc::EPERM => {
                return Err(host::blocked(&format!("opening /dev/ptmx failed: {cause}")));
            }
            libc::ENOSPC => return Err(cannot_open(&format!("all are in use: {cause}"))),
            _ => return Err(cannot_open(&cause)),
        }
    }
}

fn cannot_open(cause: &dyn std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("could not open a pseudo-terminal: {cause}"),
    )
}
