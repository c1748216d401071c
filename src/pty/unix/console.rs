//! The real terminal that the test was started from.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, AsRawFd};

use nix::errno::Errno;
use nix::sys::termios::{SetArg, cfmakeraw, tcgetattr, tcsetattr};
use nix::unistd::{getpgrp, tcgetpgrp};

use super::poll;
use crate::pty::Deadline;

/// The real terminal, held in raw mode until dropped.
pub(crate) struct Console {
    keyboard: File,
    display: File,
    saved: libc::termios,
}

impl Console {
    /// A background job that touched the terminal would be stopped, so it counts as having none.
    pub(crate) fn is_present() -> bool {
        io::stdin().is_terminal() && tcgetpgrp(io::stdin()) == Ok(getpgrp())
    }

    pub(crate) fn take() -> io::Result<Self> {
        let keyboard = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let display = File::options().write(true).open("/dev/tty")?;
        let mut settings = tcgetattr(&keyboard)?;
        let saved = settings.clone().into();
        cfmakeraw(&mut settings);
        tcsetattr(&keyboard, SetArg::TCSANOW, &settings)?;
        Ok(Self {
            keyboard,
            display,
            saved,
        })
    }

    pub(crate) fn size(&self) -> io::Result<(u16, u16)> {
        // SAFETY: a `winsize` is plain integers, and TIOCGWINSZ writes one.
        unsafe {
            let mut size: libc::winsize = std::mem::zeroed();
            let keyboard = self.keyboard.as_raw_fd();
            Errno::result(libc::ioctl(keyboard, libc::TIOCGWINSZ as _, &mut size))?;
            Ok((size.ws_col, size.ws_row))
        }
    }

    /// What was typed, or nothing at the deadline.
    pub(crate) fn read(&self, deadline: Deadline) -> io::Result<Vec<u8>> {
        if !poll::any(&mut [poll::readable(self.keyboard.as_fd())], deadline)? {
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
        let _ = tcsetattr(&self.keyboard, SetArg::TCSANOW, &self.saved.into());
    }
}
