//! Whether anything outside the tree could answer it, which a virtual clock must then not outrun.
//!
//! What the tree holds counts as well as what it waits on. A client may sleep between two looks at its socket.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::poll::PollFlags;

use super::classifier::Classifier;
use super::descriptor::{FdTarget, WatchedFd};
use super::scan::{Thread, ThreadStatus};
use super::syscall::WaitKind;
use super::wakers::is_private_memory;
use crate::pty::unix::poll;

/// The sockets and the pipes that the tree has open, by their inodes.
#[derive(Default)]
struct Held {
    sockets: HashSet<u64>,
    /// With the path of a descriptor.
    read_pipes: Vec<(u64, PathBuf)>,
    written_pipes: HashSet<u64>,
    /// Anyone could open the other end of a named pipe.
    has_named_pipe: bool,
}

pub(super) fn could_answer(classifier: &Classifier<'_>) -> bool {
    let Ok(held) = Held::by_tree(classifier) else {
        return true;
    };
    let is_fed_from_outside = |(inode, path): &(u64, PathBuf)| {
        !held.written_pipes.contains(inode) && !classifier.is_our_pipe(*inode) && has_writer(path)
    };
    let mut threads = classifier.scan.threads.iter();
    held.has_named_pipe
        || !classifier.sockets.are_pairs(&held.sockets)
        || held.read_pipes.iter().any(is_fed_from_outside)
        || threads.any(|thread| waits_for_outside(classifier, &held, thread))
}

impl Held {
    fn by_tree(classifier: &Classifier<'_>) -> io::Result<Self> {
        let mut held = Self::default();
        let mut pids = HashSet::new();
        for thread in classifier
            .scan
            .threads
            .iter()
            .filter(|it| pids.insert(it.pid))
        {
            for entry in fs::read_dir(format!("{}/fd", thread.folder))? {
                held.add(entry?.path())?;
            }
        }
        Ok(held)
    }

    fn add(&mut self, path: PathBuf) -> io::Result<()> {
        let file = fs::metadata(&path)?;
        if file.file_type().is_socket() {
            self.sockets.insert(file.ino());
        } else if file.file_type().is_fifo() {
            self.has_named_pipe |= fs::read_link(&path)?.is_absolute();
            // The link's own permissions tell how the descriptor was opened.
            let mode = fs::symlink_metadata(&path)?.mode();
            self.written_pipes
                .extend((mode & libc::S_IWUSR != 0).then_some(file.ino()));
            self.read_pipes
                .extend((mode & libc::S_IRUSR != 0).then_some((file.ino(), path)));
        }
        Ok(())
    }
}

/// The command before it in a pipeline may have ended, which leaves the pipe hung up.
fn has_writer(pipe: &Path) -> bool {
    let pipe = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(pipe);
    let events = pipe
        .ok()
        .and_then(|it| poll::now(poll::readable(it.as_fd())));
    !events.is_some_and(|it| it.contains(PollFlags::POLLHUP))
}

fn waits_for_outside(classifier: &Classifier<'_>, held: &Held, thread: &Thread) -> bool {
    let wait = match &thread.status {
        ThreadStatus::Waiting(wait) => wait,
        ThreadStatus::Stopped => return false,
        ThreadStatus::AtWork(_) | ThreadStatus::Hidden(_) => return true,
    };
    let is_inside = |watch: &WatchedFd| match watch.target {
        FdTarget::Pipe(inode) => {
            classifier.is_our_pipe(inode) || held.read_pipes.iter().any(|it| it.0 == inode)
        }
        // Sockets are judged by where they lead.
        FdTarget::Socket(_) | FdTarget::Eventfd | FdTarget::Signalfd => true,
        FdTarget::Pidfd(pid) => classifier.scan.threads.iter().any(|it| it.pid == pid),
        target => classifier.is_terminal(target, thread.pid),
    };
    match wait.call.kind {
        WaitKind::SharedFutex(address) => !is_private_memory(&thread.folder, address),
        WaitKind::Opaque => true,
        WaitKind::Other if wait.watches.is_empty() => true,
        WaitKind::Plain | WaitKind::Read | WaitKind::Other => !wait.watches.iter().all(is_inside),
    }
}
