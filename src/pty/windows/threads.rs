//! Whether a thread of some processes is at work, or has been. Windows does not show what one waits for.

use std::ptr;

use windows_sys::Wdk::System::SystemInformation::{
    NtQuerySystemInformation, SystemProcessInformation,
};
use windows_sys::Win32::Foundation::STATUS_INFO_LENGTH_MISMATCH;
use windows_sys::Win32::System::WindowsProgramming::{
    SYSTEM_PROCESS_INFORMATION, SYSTEM_THREAD_INFORMATION,
};

use crate::pty::activity::ThreadRuns;

/// The states of a thread that has ended, and of one that waits.
const TERMINATED: u32 = 4;
const WAITING: u32 = 5;
/// Wine gives this state to every thread.
const INITIALIZED: u32 = 0;
/// The reasons for a wait that mean paging: `FreePage`, `PageIn`, `WrFreePage`, `WrPageIn`,
/// `WrVirtualMemory` and `WrPageOut`.
const PAGING: [u32; 6] = [1, 2, 8, 9, 18, 19];

/// What one snapshot shows of some processes.
pub(super) enum Snapshot {
    /// The first of them that has a thread at work.
    Busy { pid: u32, name: String },
    /// No thread is at work at this moment. A later snapshot tells whether one has run in between.
    Asleep(Vec<ThreadRuns>),
}

fn is_at_work(state: u32, wait_reason: u32) -> bool {
    match state {
        INITIALIZED | TERMINATED => false,
        WAITING => PAGING.contains(&wait_reason),
        _ => true,
    }
}

/// The times move only at a tick of the clock, so it is the count of switches that shows a short run.
fn runs(thread: &SYSTEM_THREAD_INFORMATION) -> ThreadRuns {
    // The documentation leaves these fields unnamed. The times are in units of 100 ns.
    let [kernel_time, user_time, _] = thread.Reserved1;
    let switches = thread.Reserved3;
    ThreadRuns {
        id: thread.ClientId.UniqueThread as i32,
        runs: (kernel_time + user_time) as u64 * 100 + u64::from(switches),
        queued: 0,
    }
}

pub(super) fn snapshot(pids: &[u32]) -> Snapshot {
    let mut asleep = Vec::new();
    let Some(table) = process_table() else {
        return Snapshot::Asleep(asleep);
    };
    let mut entry = table.as_ptr().cast::<SYSTEM_PROCESS_INFORMATION>();
    // SAFETY: the system wrote a chain of entries, each followed by its threads and pointing to its
    // name, all within `table`. Wine does not align them.
    unsafe {
        loop {
            let process = entry.read_unaligned();
            let pid = process.UniqueProcessId as u32;
            if pids.contains(&pid) {
                let first = entry.add(1).cast::<SYSTEM_THREAD_INFORMATION>();
                for index in 0..process.NumberOfThreads as usize {
                    let thread = first.add(index).read_unaligned();
                    if is_at_work(thread.ThreadState, thread.WaitReason) {
                        let name = process.ImageName;
                        let units = (0..usize::from(name.Length / 2))
                            .map(|index| name.Buffer.add(index).read_unaligned());
                        let name = String::from_utf16_lossy(&units.collect::<Vec<_>>());
                        return Snapshot::Busy { pid, name };
                    }
                    asleep.push(runs(&thread));
                }
            }
            match process.NextEntryOffset {
                0 => return Snapshot::Asleep(asleep),
                offset => entry = entry.byte_add(offset as usize),
            }
        }
    }
}

/// Every process with its threads, in words so that the entries are aligned. No documented call
/// gives the state of one process's threads alone.
fn process_table() -> Option<Vec<u64>> {
    let mut table = vec![0; 64 << 10];
    loop {
        let size = u32::try_from(size_of_val(&table[..])).ok()?;
        let buffer = table.as_mut_ptr().cast();
        let class = SystemProcessInformation;
        // SAFETY: the pointer and the size describe `table`.
        match unsafe { NtQuerySystemInformation(class, buffer, size, ptr::null_mut()) } {
            STATUS_INFO_LENGTH_MISMATCH => table = vec![0; table.len() * 2],
            status => return (status >= 0).then_some(table),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;
    use crate::pty::prepared::Prepared;
    use crate::pty::{Backend, Deadline, Doing};

    #[test]
    fn work_between_two_scans_shows_though_each_finds_the_child_asleep() {
        crate::require_pty!();
        let spec = crate::child!(|| {
            for _ in std::io::stdin().lines() {
                let start = Instant::now();
                while start.elapsed() < Duration::from_millis(20) {}
            }
        });
        let backend = Backend::start(Prepared::new(spec).unwrap()).unwrap();
        let deadline = Deadline::after(Duration::from_secs(60));
        let asleep = || loop {
            assert!(!deadline.has_passed(), "no work was seen");
            backend
                .read(crate::pty::Source::Terminal, &mut [0; 4096])
                .unwrap();
            let scan = backend.activity();
            if scan.doing == Doing::Unknown {
                break scan;
            }
        };
        let mut work = Duration::ZERO;
        let mut before = asleep();
        while work < Duration::from_millis(100) {
            backend.write(b"\r").unwrap();
            backend.await_output(deadline).unwrap();
            let after = asleep();
            work += after.work_since(&before).unwrap_or_default();
            before = after;
        }
        backend.close(Duration::ZERO, |_| {}).unwrap();
    }

    #[test]
    fn a_switch_shows_a_run_that_was_too_short_for_the_times() {
        let thread = |switches| SYSTEM_THREAD_INFORMATION {
            Reserved1: [156_250, 312_500, 9],
            Reserved3: switches,
            ..Default::default()
        };
        assert_eq!(runs(&thread(0)).runs, 46_875_000);
        assert_ne!(runs(&thread(7)), runs(&thread(8)));
    }

    #[test]
    fn a_thread_that_waits_for_a_page_is_at_work_and_one_that_sleeps_is_not() {
        let running = 2;
        let delay_execution = 4;
        let user_request = 6;
        let page_in = 9;
        assert!(is_at_work(running, 0) && is_at_work(WAITING, page_in));
        assert!(!is_at_work(WAITING, delay_execution) && !is_at_work(WAITING, user_request));
        assert!(!is_at_work(TERMINATED, page_in));
    }
}
