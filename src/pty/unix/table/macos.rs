//! The process table, from libproc.

use std::os::fd::OwnedFd;
use std::{mem, ptr};

use libc::pid_t;

use super::tree::Process;

pub(super) fn pids() -> Vec<pid_t> {
    // SAFETY: with no buffer it only counts.
    let count = unsafe { libc::proc_listallpids(ptr::null_mut(), 0) };
    let mut pids = vec![0; count.max(0) as usize + 256];
    // SAFETY: the pointer and the size in bytes describe `pids`.
    let count =
        unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as _) };
    pids.truncate(count.max(0) as usize);
    pids.retain(|&pid| pid > 0);
    pids
}

pub(super) fn process(pid: pid_t) -> Option<Process> {
    let size = size_of::<libc::proc_bsdinfo>() as libc::c_int;
    // SAFETY: a `proc_bsdinfo` is plain data, and the pointer and the size describe one.
    let info = unsafe {
        let mut info: libc::proc_bsdinfo = mem::zeroed();
        let written =
            libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
        (written == size && info.pbi_status != libc::SZOMB).then_some(info)?
    };
    let name = if info.pbi_name[0] == 0 {
        &info.pbi_comm[..]
    } else {
        &info.pbi_name[..]
    };
    Some(Process {
        pid,
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        parent: info.pbi_ppid as pid_t,
        // The status reads "running" for a sleeping process too.
        busy: false,
        name: super::c_text(name),
    })
}

pub(super) fn names(process: &Process) -> Vec<String> {
    vec![process.name.clone()]
}

pub(super) fn handle(_: pid_t) -> Option<OwnedFd> {
    None
}
