//! The process table, from `sysctl`.

use std::os::fd::OwnedFd;
use std::ptr;

use libc::{c_int, kinfo_proc, pid_t};

use super::tree::Process;

fn query(name: &[c_int]) -> Vec<kinfo_proc> {
    let ask = |buffer: *mut kinfo_proc, bytes: &mut usize| {
        // SAFETY: `buffer` is null, or has room for `bytes`.
        unsafe {
            libc::sysctl(
                name.as_ptr(),
                name.len() as _,
                buffer.cast(),
                bytes,
                ptr::null(),
                0,
            ) == 0
        }
    };
    let mut bytes = 0;
    if !ask(ptr::null_mut(), &mut bytes) {
        return Vec::new();
    }
    // The table can grow between the two calls.
    let mut entries = Vec::with_capacity(bytes / size_of::<kinfo_proc>() * 2 + 1);
    bytes = entries.capacity() * size_of::<kinfo_proc>();
    if ask(entries.as_mut_ptr(), &mut bytes) {
        // SAFETY: the kernel filled that many entries.
        unsafe { entries.set_len(bytes / size_of::<kinfo_proc>()) };
    }
    entries
}

pub(super) fn pids() -> Vec<pid_t> {
    let all = query(&[libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PROC]);
    all.iter()
        .map(|entry| entry.ki_pid)
        .filter(|&pid| pid > 0)
        .collect()
}

pub(super) fn process(pid: pid_t) -> Option<Process> {
    let entry = query(&[libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, pid]).pop()?;
    (entry.ki_stat != libc::SZOMB).then(|| Process {
        pid,
        started: entry.ki_start.tv_sec as u64 * 1_000_000 + entry.ki_start.tv_usec as u64,
        parent: entry.ki_ppid,
        busy: entry.ki_stat == libc::SRUN,
        name: super::c_text(&entry.ki_comm),
    })
}

pub(super) fn names(process: &Process) -> Vec<String> {
    vec![process.name.clone()]
}

pub(super) fn handle(_: pid_t) -> Option<OwnedFd> {
    None
}
