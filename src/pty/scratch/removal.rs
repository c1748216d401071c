//! The only code that removes a folder with its contents.

use std::path::Path;
use std::{fs, io};

/// Removes a link, and never what it points to.
pub(super) fn remove(root: &Path) -> io::Result<()> {
    // On Windows a removed folder keeps its name while it is locked, and a second try would fail.
    if fs::remove_dir(root).is_ok() {
        return Ok(());
    }
    match make_removable(root).and_then(|()| fs::remove_dir_all(root)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// Makes removable what the child has made read-only. It fails if a file system is mounted in the
/// folder, because its files are not ours. Any other error shows when the folder is removed.
fn make_removable(root: &Path) -> io::Result<()> {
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
