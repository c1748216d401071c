//! The process table, from libproc.

use std::{io, mem, ptr};

use libc::{c_int, c_void, pid_t};

use super::{Process, c_text};

/// `fill` writes pids into a buffer of so many bytes and gives their count. With none it only counts.
fn list(fill: impl Fn(*mut c_void, c_int) -> c_int) -> Vec<pid_t> {
    let mut pids = vec![0; fill(ptr::null_mut(), 0).max(0) as usize + 256];
    let count = fill(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as c_int);
    pids.truncate(count.max(0) as usize);
    pids.retain(|&pid| pid > 0);
    pids
}

/// # Safety
/// `T` is the structure of plain data that `flavor` stands for.
unsafe fn info<T>(pid: pid_t, flavor: c_int) -> Option<T> {
    // SAFETY: the caller's promise.
    unsafe { info_about(pid, flavor, 0) }
}

/// Like `info`, for a flavor that describes one `item` of the process.
///
/// # Safety
/// As for `info`.
unsafe fn info_about<T>(pid: pid_t, flavor: c_int, item: u64) -> Option<T> {
    let size = size_of::<T>() as c_int;
    // SAFETY: the caller's promise, and the pointer and the size describe one `T`.
    unsafe {
        let mut info: T = mem::zeroed();
        (libc::proc_pidinfo(pid, flavor, item, (&raw mut info).cast(), size) == size)
            .then_some(info)
    }
}

pub(crate) fn pids() -> io::Result<Vec<pid_t>> {
    // SAFETY: `list` passes a buffer with its size.
    Ok(list(|buffer, size| unsafe {
        libc::proc_listallpids(buffer, size)
    }))
}

/// Like `pids`, but it allocates nothing.
pub(crate) fn for_each_pid(visit: impl FnMut(pid_t)) {
    // The newest come first.
    let mut pids: [pid_t; 8192] = [0; 8192];
    // SAFETY: the pointer and the size describe `pids`.
    unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids) as c_int) };
    pids.iter().copied().filter(|&pid| pid > 0).for_each(visit);
}

pub(crate) fn process(pid: pid_t) -> io::Result<Option<Process>> {
    // SAFETY: the flavor goes with the structure.
    let short = unsafe { info::<libc::proc_bsdshortinfo>(pid, libc::PROC_PIDT_SHORTBSDINFO) };
    // SAFETY: the same. This flavor is refused for another user's process.
    let full = unsafe { info::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO) };
    let long_name = full
        .map(|full| c_text(&full.pbi_name))
        .filter(|name| !name.is_empty());
    Ok(short
        .filter(|short| short.pbsi_status != libc::SZOMB)
        .map(|short| Process {
            pid,
            parent: short.pbsi_ppid as pid_t,
            is_stopped: short.pbsi_status == libc::SSTOP,
            has_one_thread: false,
            started: full.map(|full| full.pbi_start_tvsec * 1_000_000 + full.pbi_start_tvusec),
            name: long_name.unwrap_or_else(|| c_text(&short.pbsi_comm)),
        }))
}

pub(crate) fn children(pid: pid_t, _: bool) -> io::Result<Vec<pid_t>> {
    // SAFETY: `list` passes a buffer with its size.
    Ok(list(|buffer, size| unsafe {
        libc::proc_listchildpids(pid, buffer, size)
    }))
}

/// The process's count of runs, as [`ThreadRuns`](crate::pty::activity::ThreadRuns) has it, unless a
/// thread of it is at work. Another user's process never seems to be.
pub(crate) fn runs_if_asleep(pid: pid_t) -> Option<u64> {
    // SAFETY: the flavor goes with the structure.
    let Some(task) = (unsafe { info::<libc::proc_taskinfo>(pid, libc::PROC_PIDTASKINFO) }) else {
        return Some(0);
    };
    let time = nanoseconds(task.pti_total_user + task.pti_total_system);
    // That count leaves out a thread that waits for the disk.
    let is_asleep =
        task.pti_numrunning == 0 && !super::is_any_at_work(thread_states(pid, task.pti_threadnum));
    is_asleep.then_some(time + u64::from(task.pti_csw as u32))
}

/// The `TH_STATE_` of each thread. If one has begun since they were counted, the next scan sees that.
fn thread_states(pid: pid_t, count: c_int) -> impl Iterator<Item = c_int> {
    const PROC_PIDLISTTHREADS: c_int = 6;
    let mut handles = vec![0_u64; count.max(1) as usize];
    let size = size_of_val(&handles[..]) as c_int;
    let buffer = handles.as_mut_ptr().cast();
    // SAFETY: the pointer and the size describe `handles`.
    let filled = unsafe { libc::proc_pidinfo(pid, PROC_PIDLISTTHREADS, 0, buffer, size) };
    handles.truncate(filled.max(0) as usize / size_of::<u64>());
    handles.into_iter().filter_map(move |handle| {
        // SAFETY: the flavor goes with the structure.
        let thread =
            unsafe { info_about::<libc::proc_threadinfo>(pid, libc::PROC_PIDTHREADINFO, handle) };
        Some(thread?.pth_run_state)
    })
}

/// Processor time is in ticks of the machine's own clock, which on ARM are longer than a nanosecond.
fn nanoseconds(ticks: u64) -> u64 {
    unsafe extern "C" {
        fn mach_timebase_info(ratio: *mut [u32; 2]) -> c_int;
    }
    let mut ratio = [1, 1];
    // SAFETY: the call writes a numerator and a denominator, of 32 bits each.
    unsafe { mach_timebase_info(&mut ratio) };
    (u128::from(ticks) * u128::from(ratio[0]) / u128::from(ratio[1].max(1))) as u64
}

/// The kernel names a script after its interpreter, so the arguments are asked too.
pub(crate) fn names(process: &Process) -> Vec<String> {
    let mut names = vec![process.name.clone()];
    names.extend(super::names_in_arguments(&arguments(process.pid)));
    names
}

/// It is empty for another user's process.
fn arguments(pid: pid_t) -> Vec<u8> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid];
    let name = name.as_mut_ptr();
    let ask = |buffer: *mut u8, size: &mut usize| {
        // SAFETY: `buffer` is null, or has room for `size` bytes.
        unsafe { libc::sysctl(name, 3, buffer.cast(), size, ptr::null_mut(), 0) == 0 }
    };
    // A buffer that is too small gets the end of the block, not its start.
    let mut size = 0;
    ask(ptr::null_mut(), &mut size);
    size += 64;
    let mut block = vec![0; size];
    if !ask(block.as_mut_ptr(), &mut size) {
        size = 0;
    }
    block.truncate(size);
    block
}
