//! What the descriptors of a wait lead to.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io;
use std::os::fd::RawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::{Duration, Instant};

use super::syscall::{Interest, Timeout};

/// The kernel allows no deeper nesting of `epoll`.
const DEEPEST: usize = 5;

/// Names a file, a pipe or a socket, whichever descriptor it is reached by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FileId {
    device: u64,
    inode: u64,
}

impl From<Metadata> for FileId {
    fn from(metadata: Metadata) -> Self {
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
        }
    }
}

/// One thing that a thread waits on.
pub(super) struct WatchedFd {
    pub(super) target: FdTarget,
    pub(super) reads: bool,
    pub(super) writes: bool,
    /// The wait is only for changes. Runtimes ask for those in both directions, whether or not they have
    /// anything to write, so this is no sign of a blocked write.
    pub(super) is_edge_triggered: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum FdTarget {
    /// `/dev/tty`, which is the process's controlling terminal.
    ControllingTerminal,
    /// `/dev/ptmx`: the far end of a terminal that the process made.
    PtyMaster,
    Device(FileId),
    /// A pipe that has no name, by its inode.
    Pipe(u64),
    Socket(u64),
    Epoll,
    Eventfd,
    Signalfd,
    Inotify,
    /// With the time until it fires, if it is armed.
    Timerfd(Option<Timeout>),
    Pidfd(libc::pid_t),
    /// An `io_uring`, or a file that is watched under a descriptor that has since been closed.
    Opaque,
    Other,
}

impl FdTarget {
    /// The kind of a descriptor that is no device, from its link in `/proc`.
    fn named(link: &str) -> Self {
        let inode = |label| link.strip_prefix(label)?.strip_suffix(']')?.parse().ok();
        match link {
            "anon_inode:[eventpoll]" => Self::Epoll,
            "anon_inode:[eventfd]" => Self::Eventfd,
            "anon_inode:[signalfd]" => Self::Signalfd,
            "anon_inode:inotify" => Self::Inotify,
            "anon_inode:[timerfd]" => Self::Timerfd(None),
            "anon_inode:[pidfd]" => Self::Pidfd(0),
            "anon_inode:[io_uring]" => Self::Opaque,
            _ => (inode("pipe:[").map(Self::Pipe))
                .or(inode("socket:[").map(Self::Socket))
                .unwrap_or(Self::Other),
        }
    }
}

/// Looks up the interests of the thread with this folder. An `epoll` is replaced by the entries in it.
pub(super) fn resolve(
    folder: &str,
    interests: &[Interest],
    depth: usize,
) -> io::Result<Vec<WatchedFd>> {
    let mut watches = Vec::new();
    for interest in interests {
        let target = target(folder, interest)?;
        if target == FdTarget::Epoll && depth < DEEPEST {
            let entries = fdinfo(folder, interest.descriptor)?;
            let entries: Vec<_> = entries.lines().filter_map(epoll_entry).collect();
            watches.extend(resolve(folder, &entries, depth + 1)?);
        } else {
            // `epoll` uses the same bits as `poll`.
            let has = |events| interest.events & events != 0;
            watches.push(WatchedFd {
                target,
                reads: has(libc::EPOLLIN | libc::EPOLLRDNORM),
                writes: has(libc::EPOLLOUT | libc::EPOLLWRNORM),
                is_edge_triggered: has(libc::EPOLLET),
            });
        }
    }
    Ok(watches)
}

/// One direction of something that a process has open. Devices and files are `Other`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum End {
    Reading(FdTarget),
    Writing(FdTarget),
}

/// All that the process or thread with this folder has open.
pub(super) fn held_by(folder: &str) -> io::Result<HashSet<End>> {
    let mut ends = HashSet::new();
    for entry in fs::read_dir(format!("{folder}/fd"))?.flatten() {
        let link = fs::read_link(entry.path()).ok();
        let Some((link, metadata)) = link.zip(entry.metadata().ok()) else {
            continue;
        };
        // The link's own permissions tell how the descriptor was opened.
        let target = FdTarget::named(&link.to_string_lossy());
        let has = |bit| metadata.mode() & bit != 0;
        ends.extend(has(libc::S_IRUSR).then_some(End::Reading(target)));
        ends.extend(has(libc::S_IWUSR).then_some(End::Writing(target)));
    }
    Ok(ends)
}

/// Parses a line such as `tfd: 5 events: 19 data: 0 pos:0 ino:61af sdev:7`.
fn epoll_entry(line: &str) -> Option<Interest> {
    let hex = |label| u64::from_str_radix(word_after(line, label)?, 16).ok();
    Some(Interest {
        descriptor: word_after(line, "tfd:")?.parse().ok()?,
        events: hex("events:")? as i32,
        inode: hex("ino:"),
    })
}

fn target(folder: &str, interest: &Interest) -> io::Result<FdTarget> {
    let path = format!("{folder}/fd/{}", interest.descriptor);
    let metadata = match fs::metadata(&path) {
        Ok(metadata) if interest.inode.is_none_or(|inode| inode == metadata.ino()) => metadata,
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => return Ok(FdTarget::Opaque),
    };
    if metadata.file_type().is_char_device() {
        let number = metadata.rdev();
        return Ok(match (libc::major(number), libc::minor(number)) {
            (5, 0) => FdTarget::ControllingTerminal,
            (5, 2) => FdTarget::PtyMaster,
            _ => FdTarget::Device(metadata.into()),
        });
    }
    let info = || fdinfo(folder, interest.descriptor);
    let target = match FdTarget::named(&fs::read_link(path)?.to_string_lossy()) {
        FdTarget::Timerfd(_) => match time_left(&info()?) {
            Some(left) if left.is_zero() => FdTarget::Timerfd(None),
            Some(left) => FdTarget::Timerfd(Some(Timeout::Left(left, Instant::now()))),
            None => FdTarget::Other,
        },
        FdTarget::Pidfd(_) => {
            let pid = word_after(&info()?, "Pid:").and_then(|pid| pid.parse().ok());
            pid.map_or(FdTarget::Other, FdTarget::Pidfd)
        }
        target => target,
    };
    Ok(target)
}

fn fdinfo(folder: &str, descriptor: RawFd) -> io::Result<String> {
    fs::read_to_string(format!("{folder}/fdinfo/{descriptor}"))
}

fn word_after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.split_once(label)?.1.split_ascii_whitespace().next()
}

/// Parses a line such as `it_value: (2, 500000000)`.
fn time_left(info: &str) -> Option<Duration> {
    let (value, _) = info.split_once("it_value: (")?.1.split_once(')')?;
    let (seconds, nanos) = value.split_once(", ")?;
    Some(Duration::new(seconds.parse().ok()?, nanos.parse().ok()?))
}
