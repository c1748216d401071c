//! The process table, from `/proc`.

use std::io::Read;
use std::os::fd::OwnedFd;
use std::sync::LazyLock;
use std::{fs, io};

use libc::pid_t;
use nix::errno::Errno;

use super::Process;
use crate::pty::unix::procfs::{self, Stat};

/// Fails unless `/proc` is there and shows our own pid namespace. Another's pids would name
/// strangers.
pub(crate) fn check() -> io::Result<()> {
    match fs::read_link("/proc/self") {
        Ok(own) if own.as_os_str() == &*std::process::id().to_string() => Ok(()),
        _ => Err(io::Error::other("/proc is not mounted for this process")),
    }
}

pub(crate) fn pids() -> io::Result<Vec<pid_t>> {
    procfs::numbers_in("/proc")
}

/// The pid that was handed out last.
pub(crate) fn newest_pid() -> Option<pid_t> {
    procfs::read_line("/proc/sys/kernel/ns_last_pid")
        .ok()?
        .parse()
        .ok()
}

/// How many processes and threads the machine has started, as a share of all the pids that it has.
pub(crate) fn laps() -> Option<f64> {
    static PID_MAX: LazyLock<Option<f64>> = LazyLock::new(|| {
        procfs::read_line("/proc/sys/kernel/pid_max")
            .ok()?
            .parse()
            .ok()
    });
    let mut counters = String::with_capacity(8192);
    fs::File::open("/proc/stat")
        .ok()?
        .read_to_string(&mut counters)
        .ok()?;
    let (_, rest) = counters.rsplit_once("\nprocesses ")?;
    let started: f64 = rest.lines().next()?.parse().ok()?;
    // A sandbox that does not count says 0.
    (started > 0.0).then_some(started / (*PID_MAX)?)
}

pub(crate) fn process(pid: pid_t) -> io::Result<Option<Process>> {
    let stat = Stat::read(&format!("/proc/{pid}"))?.filter(Stat::is_live_process);
    Ok(stat.map(|stat| Process {
        pid,
        started: Some(stat.started),
        name: stat.name,
    }))
}

fn thread_folders(pid: pid_t) -> impl Iterator<Item = String> {
    let threads = procfs::numbers_in(&format!("/proc/{pid}/task")).unwrap_or_default();
    threads
        .into_iter()
        .map(move |thread| format!("/proc/{pid}/task/{thread}"))
}

/// At least those of its children that lead a process session.
pub(crate) fn children(pid: pid_t) -> io::Result<Vec<pid_t>> {
    static ARE_LISTED: LazyLock<bool> =
        LazyLock::new(|| fs::metadata("/proc/thread-self/children").is_ok());
    if *ARE_LISTED {
        let lists = thread_folders(pid).map(|thread| procfs::children(&thread));
        return Ok(lists.flatten().flatten().collect());
    }
    let mut leaders = pids()?;
    leaders.retain(|&leader| {
        super::session_of(leader) == Some(leader)
            && matches!(Stat::read(&format!("/proc/{leader}")), Ok(Some(stat)) if stat.parent == pid)
    });
    Ok(leaders)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn runs_if_asleep(pid: pid_t) -> Option<u64> {
    let is_at_work = |thread: String| matches!(procfs::state(&thread), Ok(procfs::State::AtWork));
    (!thread_folders(pid).any(is_at_work)).then_some(0)
}

/// The kernel's name for it, which is cut at 15 bytes, and the file name of its first argument.
pub(crate) fn names(process: &Process) -> Vec<String> {
    let arguments = fs::read(format!("/proc/{}/cmdline", process.pid)).unwrap_or_default();
    let arguments = String::from_utf8_lossy(&arguments);
    let mut files = arguments
        .split('\0')
        .filter_map(|word| word.rsplit('/').next());
    let first = files.next().filter(|name| !name.is_empty());
    // A script's own name follows its interpreter's.
    let uncut = files
        .take(2)
        .find(|name| process.name.len() == 15 && name.starts_with(&process.name));
    [Some(&*process.name), first, uncut]
        .into_iter()
        .flatten()
        .map(str::to_owned)
        .collect()
}

/// A descriptor that names the process for good, and is readable once it exits. Linux has them
/// from 5.3 on, where no sandbox forbids them.
#[cfg(target_os = "linux")]
pub(crate) fn handle(pid: pid_t) -> Option<OwnedFd> {
    use std::os::fd::FromRawFd;
    // SAFETY: the call takes no pointers, and a descriptor that it returns is new.
    unsafe {
        let handle = Errno::result(libc::syscall(libc::SYS_pidfd_open, pid, 0) as _).ok()?;
        Some(OwnedFd::from_raw_fd(handle))
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn handle(_: pid_t) -> Option<OwnedFd> {
    None
}

#[cfg(target_os = "linux")]
pub(crate) fn signal(handle: &OwnedFd, signal: i32) -> nix::Result<()> {
    use std::os::fd::AsRawFd;
    let no_info = std::ptr::null::<libc::siginfo_t>();
    // SAFETY: the call allows a null `siginfo_t`.
    let sent = unsafe {
        libc::syscall(
            libc::SYS_pidfd_send_signal,
            handle.as_raw_fd(),
            signal,
            no_info,
            0,
        )
    };
    Errno::result(sent).map(drop)
}
