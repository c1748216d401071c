//! The real terminal that the test was started from.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::mem;
use std::os::fd::{AsFd, AsRawFd};

use super::{check, device, poll};
use crate::pty::Deadline;

/// Holds it in raw mode until dropped.
pub(crate) struct Console {
    keyboard: File,
    display: File,
    saved: libc::termios,
}

impl Console {
    /// A background job that touched the terminal would be stopped, so it counts as having none.
    pub(crate) fn is_present() -> bool {
        // SAFETY: neither takes pointers.
        io::stdin().is_terminal() && unsafe { libc::tcgetpgrp(0) == libc::getpgrp() }
    }

    pub(crate) fn take() -> io::Result<Self> {
        let keyboard = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let display = File::options().write(true).open("/dev/tty")?;
        let saved = device::settings(keyboard.as_raw_fd())?;
        let mut raw = saved;
        // SAFETY: it changes one `termios` in place.
        unsafe { libc::cfmakeraw(&mut raw) };
        device::apply(keyboard.as_raw_fd(), &raw)?;
        Ok(Self {
            keyboard,
            display,
            saved,
        })
    }

    pub(crate) fn size(&self) -> io::Result<(u16, u16)> {
        // SAFETY: a `winsize` is plain integers, and TIOCGWINSZ writes one.
        unsafe {
            let mut size: libc::winsize = mem::zeroed();
            check(libc::ioctl(
                self.keyboard.as_raw_fd(),
                libc::TIOCGWINSZ as _,
                &mut size,
            ))?;
            Ok((size.ws_col, size.ws_row))
        }
    }

    /// What was typed, or nothing at the deadline.
    pub(crate) fn read(&self, deadline: Deadline) -> io::Result<Vec<u8>> {
        if poll::any([(self.keyboard.as_raw_fd(), libc::POLLIN)], deadline)? == [false] {
            return Ok(Vec::new());
        }
        let mut keys = [0; 1024];
        match (&self.keyboard).read(&mut keys)? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            count => Ok(keys[..count].to_vec()),
        }
    }

    pub(crate) fn write(&self, text: &str) -> io::Result<()> {
        (&self.display).write_all(text.as_bytes())
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = device::apply(self.keyboard.as_raw_fd(), &self.saved);
    }
}
