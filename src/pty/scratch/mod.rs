//! A temporary folder, and the removal of those whose process has ended without Drop.
//!
//! A process holds a lock on each of its folders, which the system releases at its death. The folder's
//! name tells that it was made in that way. Nothing in the folder does, so one that is half removed, or
//! that a dying child makes again, is still known.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod lock;
mod name;
mod removal;

use std::collections::BTreeSet;
use std::ffi::OsString;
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

/// The names of this process's folders. Passing over them saves a sweep three calls for each.
static OWN: Mutex<BTreeSet<OsString>> = Mutex::new(BTreeSet::new());

/// A new folder that only this user can enter. Drop removes it.
pub(super) struct Scratch {
    path: PathBuf,
    state: Mutex<FolderState>,
}

enum FolderState {
    Locked(Lock),
    /// Its name keeps every sweep away.
    Unlocked,
    /// From then on the name may be another's.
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

    /// For a start that needs no folder. Only a new one shows where they go, and whose they are.
    pub(super) fn remove_stale() {
        drop(Self::new());
    }

    fn new_in(temp: &Path) -> io::Result<Self> {
        let digits = digits_in(temp).max(MIN_DIGITS);
        let host = lock::host();
        for _ in 0..LOCK_TRIES {
            let path = create_in(temp, || name::signed(digits, &host))?;
            // A sweep may get there first. The folder is still empty, so nothing is lost.
            match Lock::take(&path, None) {
                Ok(lock) if Lock::take(&path, None).is_err() => {
                    remove_stale_in(temp, &host, &lock);
                    return Ok(Self::own(path, FolderState::Locked(lock)));
                }
                _ => _ = fs::remove_dir(&path),
            }
        }
        let path = create_in(temp, || name::unsigned(digits))?;
        Ok(Self::own(path, FolderState::Unlocked))
    }

    fn own(path: PathBuf, state: FolderState) -> Self {
        OWN.lock().extend(path.file_name().map(OsString::from));
        let state = Mutex::new(state);
        Self { path, state }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// What this fails to remove is stale from then on.
    pub(super) fn remove(&self) -> io::Result<()> {
        let lock = match std::mem::replace(&mut *self.state.lock(), FolderState::Removed) {
            FolderState::Locked(lock) => Some(lock),
            FolderState::Unlocked => None,
            FolderState::Removed => return Ok(()),
        };
        OWN.lock().remove(self.path.file_name().unwrap_or_default());
        let outcome = removal::remove(&self.path);
        drop(lock);
        outcome.map_err(|error| at(&self.path, error))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.remove();
    }
}

/// Removes each folder that has a signed name, has the same owner as `own`, and is not locked. What
/// cannot be removed now is left for the next sweep.
fn remove_stale_in(temp: &Path, host: &[u8], own: &Lock) {
    let Ok(owner) = own.owner() else { return };
    for entry in fs::read_dir(temp).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if !name::is_signed(&name, host) || OWN.lock().contains(&name) {
            continue;
        }
        // The lock is held throughout, which keeps other sweeps and a late maker away.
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

/// As the child will see its working directory. On Windows that would be a form that cmd refuses.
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
