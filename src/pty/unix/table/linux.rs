//! The process table, from `/proc`.

use std::ffi::CStr;
#[cfg(target_os = "linux")]
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::LazyLock;
use std::{fs, io};

use libc::pid_t;
use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;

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

/// Like `pids`, but it allocates nothing, and may give pids that are not in use.
pub(crate) fn for_each_pid(mut visit: impl FnMut(pid_t)) {
    let Ok(folder) = open(c"/proc", OFlag::O_DIRECTORY, Mode::empty()) else {
        return;
    };
    let mut buffer = [0_u8; 4096];
    // SAFETY: the pointer and the length describe the slice.
    let read = |into: &mut [u8]| unsafe {
        libc::syscall(libc::SYS_getdents64, folder, into.as_mut_ptr(), into.len())
    };
    while let length @ 1.. = read(&mut buffer) {
        // An entry has its length at byte 16, and its name from byte 19.
        let mut entries = &buffer[..length as usize];
        while let Some(&[low, high]) = entries.get(16..18) {
            let (entry, rest) = entries.split_at(u16::from_ne_bytes([low, high]).into());
            let name = CStr::from_bytes_until_nul(&entry[19..]).ok();
            if let Some(pid) = name.and_then(|it| it.to_str().ok()?.parse().ok()) {
                visit(pid);
            }
            entries = rest;
        }
    }
    let _ = nix::unistd::close(folder);
}

/// The pid that was handed out last.
#[cfg(target_os = "linux")]
pub(crate) fn newest_pid() -> Option<pid_t> {
    let pid = procfs::read_line("/proc/sys/kernel/ns_last_pid");
    pid.ok()?.parse().ok()
}

pub(crate) fn process(pid: pid_t) -> io::Result<Option<Process>> {
    let stat = Stat::read(&format!("/proc/{pid}"))?.filter(Stat::is_live_process);
    Ok(stat.map(|stat| Process {
        pid,
        parent: stat.parent,
        started: Some(stat.started),
        name: stat.name,
        is_stopped: stat.state == procfs::RunState::Stopped,
        has_one_thread: stat.threads == 1,
    }))
}

fn thread_folders(pid: pid_t) -> io::Result<impl Iterator<Item = String>> {
    let threads = unless_gone(procfs::numbers_in(&format!("/proc/{pid}/task")))?.into_iter();
    Ok(threads.map(move |thread| format!("/proc/{pid}/task/{thread}")))
}

/// The process's children. They are quicker to find if it is known to have one thread.
pub(crate) fn children(pid: pid_t, has_one_thread: bool) -> io::Result<Vec<pid_t>> {
    static ARE_LISTED: LazyLock<bool> = LazyLock::new(|| {
        !procfs::children("/proc/thread-self").is_err_and(|error| procfs::is_gone(&error))
    });
    let mut children = Vec::new();
    if *ARE_LISTED && has_one_thread {
        return unless_gone(procfs::children(&format!("/proc/{pid}/task/{pid}")));
    } else if *ARE_LISTED {
        for thread in thread_folders(pid)? {
            children.extend(unless_gone(procfs::children(&thread))?);
        }
        return Ok(children);
    }
    // This kernel lists no children, so each process outside the test's session is asked for its parent.
    let own_session = super::session_of(0);
    for other in pids()? {
        if super::session_of(other).is_some_and(|session| Some(session) != own_session) {
            let stat = Stat::read(&format!("/proc/{other}")).ok().flatten();
            children.extend(stat.filter(|it| it.parent == pid).map(|_| other));
        }
    }
    Ok(children)
}

/// `/proc` can be mounted to hide another user's process, or to refuse it.
fn unless_gone(listed: io::Result<Vec<pid_t>>) -> io::Result<Vec<pid_t>> {
    match listed {
        Err(error) if procfs::is_gone(&error) => Ok(Vec::new()),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(Vec::new()),
        listed => listed,
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn runs_if_asleep(pid: pid_t) -> Option<u64> {
    let is_at_work =
        |thread: String| matches!(procfs::state(&thread), Ok(procfs::RunState::AtWork));
    (!thread_folders(pid).into_iter().flatten().any(is_at_work)).then_some(0)
}

/// The kernel's name for it, which is cut at 15 bytes, and the file name of its first argument.
pub(crate) fn names(process: &Process) -> Vec<String> {
    let arguments = fs::read(format!("/proc/{}/cmdline", process.pid)).unwrap_or_default();
    let arguments = String::from_utf8_lossy(&arguments);
    let words = arguments.split('\0');
    let mut files = words.filter_map(|word| word.rsplit('/').next());
    let first = files.next().filter(|name| !name.is_empty());
    // A script's own name follows its interpreter's.
    let uncut = files
        .take(2)
        .find(|name| process.name.len() == 15 && name.starts_with(&process.name));
    let names = [Some(&*process.name), first, uncut];
    names.into_iter().flatten().map(str::to_owned).collect()
}

/// A descriptor that names the process for good, and is readable once it exits. Linux has them
/// from 5.3 on, where no sandbox forbids them.
#[cfg(target_os = "linux")]
pub(crate) fn handle(pid: pid_t) -> Option<OwnedFd> {
    // SAFETY: the call takes no pointers, and a descriptor that it returns is new.
    unsafe {
        let handle = Errno::result(libc::syscall(libc::SYS_pidfd_open, pid, 0) as _).ok()?;
        Some(OwnedFd::from_raw_fd(handle))
    }
}

#[cfg(target_os = "linux")]
pub(crate) fn signal(handle: &OwnedFd, signal: i32) -> nix::Result<()> {
    let handle = handle.as_raw_fd();
    let no_info = std::ptr::null::<libc::siginfo_t>();
    // SAFETY: the call allows a null `siginfo_t`.
    let sent = unsafe { libc::syscall(libc::SYS_pidfd_send_signal, handle, signal, no_info, 0) };
    Errno::result(sent).map(drop)
}
