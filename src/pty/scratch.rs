//! A temporary folder. This is the only code that removes a folder, and it can name none but its own.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, io};

/// The length of every such folder's path, so that a screen which shows it wraps alike everywhere. On
/// Unix it leaves room for a socket, whose path has at most 103 bytes.
const LENGTH: usize = if cfg!(windows) { 67 } else { 43 };
const PREFIX: &str = "expectty-";
const MIN_DIGITS: usize = 8;

/// A new folder that only this user can enter. Drop removes it.
pub(super) struct Scratch {
    path: PathBuf,
    /// From then on the name may be another's.
    is_removed: AtomicBool,
}

impl Scratch {
    pub(super) fn new() -> io::Result<Self> {
        let temp = resolved(&env::temp_dir())?;
        if cfg!(unix) && digits_in(&temp) < MIN_DIGITS {
            let shorter = resolved(Path::new("/tmp")).and_then(|temp| Self::new_in(&temp));
            return shorter.or_else(|_| Self::new_in(&temp));
        }
        Self::new_in(&temp)
    }

    fn new_in(temp: &Path) -> io::Result<Self> {
        loop {
            let random = RandomState::new();
            let digits = (0..digits_in(temp).max(MIN_DIGITS))
                .filter_map(|index| char::from_digit(random.hash_one(index) as u32 % 16, 16));
            let path = temp.join(PREFIX.chars().chain(digits).collect::<String>());
            match create_private(&path) {
                Ok(()) => {
                    let is_removed = AtomicBool::new(false);
                    return Ok(Self { path, is_removed });
                }
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(at(temp, error)),
            }
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Removes a link, and never what it points to.
    pub(super) fn remove(&self) -> io::Result<()> {
        if self.is_removed.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        match unlock(&self.path).and_then(|()| fs::remove_dir_all(&self.path)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(at(&self.path, error)),
            _ => Ok(()),
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.remove();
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
    let resolved = match cfg!(windows) {
        true => std::path::absolute(temp),
        false => temp.canonicalize(),
    };
    resolved.map_err(|error| at(temp, error))
}

fn digits_in(temp: &Path) -> usize {
    LENGTH.saturating_sub(temp.join(PREFIX).as_os_str().len())
}

fn at(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Makes removable what the child has made read-only. It fails if a file system is mounted in the
/// folder, because its files are not ours. Any other error shows when the folder is removed.
fn unlock(root: &Path) -> io::Result<()> {
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        let Ok(metadata) = path.symlink_metadata() else {
            continue;
        };
        #[cfg(windows)]
        if !metadata.is_symlink() && metadata.permissions().readonly() {
            let mut permissions = metadata.permissions();
            #[allow(clippy::permissions_set_readonly_false)]
            permissions.set_readonly(false);
            let _ = fs::set_permissions(&path, permissions);
        }
        if !metadata.is_dir() {
            continue;
        }
        // A mount point is refused as busy, whether or not it is empty.
        if fs::remove_dir(&path).is_err_and(|error| error.kind() == io::ErrorKind::ResourceBusy) {
            let why = format!("a file system is mounted at {}", path.display());
            return Err(io::Error::other(why));
        }
        #[cfg(unix)]
        let _ = fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let entries = fs::read_dir(&path).into_iter().flatten().flatten();
        pending.extend(entries.map(|entry| entry.path()));
    }
    Ok(())
}
