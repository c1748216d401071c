//! A temporary folder, and the removal of those whose process has ended without Drop.
//!
//! A process holds a lock on each of its folders, which the system releases at its death. Such a folder is
//! recognized by its name and not by anything in it, so this also works for one that is half removed, or that a
//! dying child has made again. A *sweep* removes those that are no longer locked.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod lock;
mod name;
mod removal;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use lock::Lock;
use name::{MIN_DIGITS, PREFIX};
use parking_lot::Mutex;

/// The length of every such folder's path, so that a screen which shows it wraps alike everywhere. On
/// Unix it leaves room for a socket, whose path has at most 103 bytes.
const LENGTH: usize = if cfg!(windows) { 67 } else { 43 };
/// If this many new folders in a row cannot be locked, the file system has no such locks.
const LOCK_TRIES: usize = 8;

/// A new folder that only this user can enter. Drop removes it.
pub(super) struct Scratch {
    path: PathBuf,
    state: Mutex<FolderState>,
}

enum FolderState {
    Locked {
        _lock: Lock,
    },
    /// The file system has no locks. The name is not signed, so no sweep touches the folder.
    Unlocked,
    /// Another process may since have made a folder with the same name.
    Removed,
}

impl Scratch {
    /// It also removes the stale folders beside the new one.
    pub(super) fn new() -> io::Result<Self> {
        let temp = resolved(&env::temp_dir())?;
        if cfg!(unix) && digits_in(&temp) < MIN_DIGITS {
            let shorter = resolved(Path::new("/tmp")).and_then(|temp| Self::new_in(&temp));
            return shorter.or_else(|_| Self::new_in(&temp));
        }
        Self::new_in(&temp)
    }

    /// Sweeps for a start that needs no folder. It makes one all the same, because only that shows where the
    /// folders go and which owner they get.
    pub(super) fn remove_stale() {
        drop(Self::new());
    }

    fn new_in(temp: &Path) -> io::Result<Self> {
        let digits = digits_in(temp).max(MIN_DIGITS);
        let host = lock::host();
        for _ in 0..LOCK_TRIES {
            let path = create_in(temp, || name::signed(digits, &host))?;
            // Another process's sweep may remove the folder before it is locked, but it is still empty then.
            // The second attempt to lock it checks that locks work here.
            match Lock::take(&path, None) {
                Ok(lock) if Lock::take(&path, None).is_err() => {
                    sweep(temp, &host, &lock);
                    let state = Mutex::new(FolderState::Locked { _lock: lock });
                    return Ok(Self { path, state });
                }
                _ => _ = fs::remove_dir(&path),
            }
        }
        let path = create_in(temp, || name::unsigned(digits))?;
        let state = Mutex::new(FolderState::Unlocked);
        Ok(Self { path, state })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// What this fails to remove is left to a later sweep.
    pub(super) fn remove(&self) -> io::Result<()> {
        // The old state holds the lock until the folder is gone.
        let state = std::mem::replace(&mut *self.state.lock(), FolderState::Removed);
        if matches!(state, FolderState::Removed) {
            return Ok(());
        }
        removal::remove(&self.path).map_err(|error| at(&self.path, error))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.remove();
    }
}

/// Removes each folder that has a signed name, has the same owner as `own`, and is not locked. What
/// cannot be removed now is left for the next sweep.
fn sweep(temp: &Path, host: &[u8], own: &Lock) {
    let Ok(owner) = own.owner() else { return };
    for entry in fs::read_dir(temp).into_iter().flatten().flatten() {
        if !name::is_signed(&entry.file_name(), host) {
            continue;
        }
        // The lock is held during the removal, which keeps away other sweeps and a process that has only just
        // made the folder.
        if let Ok(_lock) = Lock::take(&entry.path(), Some(&owner)) {
            let _ = removal::remove(&entry.path());
        }
    }
}

fn create_in(temp: &Path, new_name: impl Fn() -> String) -> io::Result<PathBuf> {
    loop {
        let path = temp.join(new_name());
        match create_private(&path) {
            Ok(()) => return Ok(path),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            Err(error) => return Err(at(temp, error)),
        }
    }
}

/// Fails if anything has the name already.
pub(super) fn create_private(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), 0o700).create(path);
    #[cfg(windows)]
    fs::create_dir(path)
}

/// Resolves links, as the child will see its working directory. On Windows `canonicalize` would give a form
/// that cmd refuses.
fn resolved(temp: &Path) -> io::Result<PathBuf> {
    let resolved = if cfg!(windows) {
        std::path::absolute(temp)
    } else {
        temp.canonicalize()
    };
    resolved.map_err(|error| at(temp, error))
}

fn digits_in(temp: &Path) -> usize {
    LENGTH.saturating_sub(temp.join(PREFIX).as_os_str().len())
}

fn at(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
