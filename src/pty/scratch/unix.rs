//! The lock on a folder, on Unix: `flock`, which belongs to an open file and not to a process, and so
//! holds between threads and between pid namespaces alike.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use nix::errno::Errno;

#[derive(PartialEq)]
pub(super) struct Owner(libc::uid_t);

pub(super) struct Lock(File);

impl Lock {
    /// It does not wait. It fails for a link, and if `owner` is given, for a folder that someone else owns.
    pub(super) fn take(path: &Path, owner: Option<&Owner>) -> io::Result<Self> {
        let folder = File::options()
            .read(true)
            .custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW)
            .open(path)?;
        let opened = folder.metadata()?;
        if owner.is_some_and(|owner| *owner != Owner(opened.uid())) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        // SAFETY: it takes no pointers.
        Errno::result(unsafe { libc::flock(folder.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) })?;
        // Whoever held the lock until now may have removed the folder.
        let named = path.symlink_metadata()?;
        if (named.dev(), named.ino()) != (opened.dev(), opened.ino()) {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(Self(folder))
    }

    pub(super) fn owner(&self) -> io::Result<Owner> {
        Ok(Owner(self.0.metadata()?.uid()))
    }
}

/// Tells apart the machines that share a folder, since one does not see another's locks on it.
pub(super) fn host() -> Vec<u8> {
    let mut name = [0_u8; 256];
    // SAFETY: the pointer and the length describe `name`.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    name.into_iter().take_while(|&byte| byte != 0).collect()
}
