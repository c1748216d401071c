//! The process table, from `/proc`.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::OwnedFd;

use libc::pid_t;
use nix::errno::Errno;

use super::tree::Process;

pub(super) fn pids() -> Vec<pid_t> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

pub(super) fn process(pid: pid_t) -> Option<Process> {
    let mut stat = [0; 1024];
    let length = File::open(format!("/proc/{pid}/stat"))
        .ok()?
        .read(&mut stat)
        .ok()?;
    let stat = String::from_utf8_lossy(&stat[..length]);
    // The name is in parentheses, and may itself hold any character.
    let (head, tail) = stat.rsplit_once(')')?;
    let mut fields = tail.split(' ').skip(1);
    let (state, parent) = (fields.next()?, fields.next()?);
    let (threads, started) = (fields.nth(15)?, fields.nth(1)?);
    // A process whose first thread has ended shows as a zombie while the others run.
    if matches!(state, "Z" | "X") && matches!(threads, "0" | "1") {
        return None;
    }
    Some(Process {
        pid,
        started: started.parse().ok()?,
        parent: parent.parse().ok()?,
        // "D" is a wait for the disk, such as a page fault, and never one for input.
        busy: matches!(state, "R" | "D"),
        name: head.split_once('(')?.1.to_owned(),
    })
}

/// The kernel's name for it, which is cut at 15 bytes, and the file name of its first argument.
pub(super) fn names(process: &Process) -> Vec<String> {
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
pub(super) fn handle(pid: pid_t) -> Option<OwnedFd> {
    use std::os::fd::FromRawFd;
    // SAFETY: the call takes no pointers, and a descriptor that it returns is new.
    unsafe {
        let handle = Errno::result(libc::syscall(libc::SYS_pidfd_open, pid, 0) as _).ok()?;
        Some(OwnedFd::from_raw_fd(handle))
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn handle(_: pid_t) -> Option<OwnedFd> {
    None
}

#[cfg(target_os = "linux")]
pub(super) fn signal(handle: &OwnedFd, signal: i32) -> std::io::Result<()> {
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
    Ok(Errno::result(sent).map(drop)?)
}
