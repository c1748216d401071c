//! A descriptor that the child's output is read from.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};

use nix::fcntl::{FcntlArg, OFlag, fcntl};

/// The terminal's master, or the reading end of a pipe. It never blocks.
pub(super) struct Outlet {
    file: File,
    at_end: AtomicBool,
}

impl Outlet {
    pub(super) fn new(descriptor: impl Into<OwnedFd>) -> io::Result<Self> {
        let file = File::from(descriptor.into());
        fcntl(file.as_raw_fd(), FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok(Self {
            file,
            at_end: false.into(),
        })
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    /// `None` after end-of-file, which would make `poll` spin.
    pub(super) fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        (!self.at_end.load(Ordering::Relaxed)).then(|| self.file.as_fd())
    }

    /// Gives 0 when there is nothing to read now.
    pub(super) fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        match (&self.file).read(buffer) {
            Ok(count @ 1..) => Ok(count),
            Err(error) if is_transient(&error) => Ok(0),
            Err(error) if error.raw_os_error() != Some(libc::EIO) => Err(error),
            _ => {
                self.at_end.store(true, Ordering::Relaxed);
                Ok(0)
            }
        }
    }
}

pub(super) fn is_transient(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
    )
}
