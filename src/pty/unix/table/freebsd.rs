//! The process table, from `sysctl`.

use std::{io, ptr};

use libc::{CTL_KERN, KERN_PROC, c_int, kinfo_proc, pid_t};

use super::Process;

fn query(name: &[c_int]) -> Vec<kinfo_proc> {
    let length = name.len() as _;
    let ask = |buffer: *mut kinfo_proc, bytes: &mut usize| {
        // SAFETY: `buffer` is null, or has room for `bytes`.
        unsafe { libc::sysctl(name.as_ptr(), length, buffer.cast(), bytes, ptr::null(), 0) == 0 }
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

fn all() -> impl Iterator<Item = kinfo_proc> {
    let all = query(&[CTL_KERN, KERN_PROC, libc::KERN_PROC_PROC]);
    all.into_iter().filter(|entry| entry.ki_pid > 0)
}

pub(crate) fn pids() -> io::Result<Vec<pid_t>> {
    Ok(all().map(|entry| entry.ki_pid).collect())
}

/// Like `pids`, but it allocates nothing, and so gives every pid that there can be.
pub(crate) fn for_each_pid(visit: impl FnMut(pid_t)) {
    (2..=99_999).for_each(visit);
}

pub(crate) fn process(pid: pid_t) -> io::Result<Option<Process>> {
    let entry = query(&[CTL_KERN, KERN_PROC, libc::KERN_PROC_PID, pid]).pop();
    Ok(entry
        .filter(|entry| entry.ki_stat != libc::SZOMB)
        .map(|entry| Process {
            pid,
            parent: entry.ki_ppid,
            is_stopped: entry.ki_stat == libc::SSTOP,
            has_one_thread: false,
            started: Some(entry.ki_start.tv_sec as u64 * 1_000_000 + entry.ki_start.tv_usec as u64),
            name: super::c_text(&entry.ki_comm),
        }))
}

pub(crate) fn children(pid: pid_t, _: bool) -> io::Result<Vec<pid_t>> {
    let children = all().filter(|entry| entry.ki_ppid == pid);
    Ok(children.map(|entry| entry.ki_pid).collect())
}

pub(crate) fn runs_if_asleep(pid: pid_t) -> Option<u64> {
    let with_threads = libc::KERN_PROC_PID | libc::KERN_PROC_INC_THREAD;
    let runs = |thread: &kinfo_proc| match thread.ki_stat {
        libc::SIDL | libc::SRUN | libc::SLOCK => None,
        _ => Some(thread.ki_runtime * 1000 + thread.ki_rusage.ru_nvcsw as u64),
    };
    let threads = query(&[CTL_KERN, KERN_PROC, with_threads, pid]);
    threads.iter().map(runs).sum()
}

pub(crate) fn names(process: &Process) -> Vec<String> {
    vec![process.name.clone()]
}
