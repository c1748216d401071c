//! Whether a thread of some processes is at work. Windows does not show what the others wait for.

use std::ptr;

use windows_sys::Wdk::System::SystemInformation::{
    NtQuerySystemInformation, SystemProcessInformation,
};
use windows_sys::Win32::Foundation::STATUS_INFO_LENGTH_MISMATCH;
use windows_sys::Win32::System::WindowsProgramming::{
    SYSTEM_PROCESS_INFORMATION, SYSTEM_THREAD_INFORMATION,
};

/// The states of a thread that has ended, and of one that waits.
const TERMINATED: u32 = 4;
const WAITING: u32 = 5;
/// Wine gives this state to every thread.
const INITIALIZED: u32 = 0;
/// The reasons for a wait that mean paging: `FreePage`, `PageIn`, `WrFreePage`, `WrPageIn`,
/// `WrVirtualMemory` and `WrPageOut`.
const PAGING: [u32; 6] = [1, 2, 8, 9, 18, 19];

pub(super) struct BusyProcess {
    pub(super) pid: u32,
    pub(super) name: String,
}

fn is_at_work(state: u32, wait_reason: u32) -> bool {
    match state {
        INITIALIZED | TERMINATED => false,
        WAITING => PAGING.contains(&wait_reason),
        _ => true,
    }
}

/// The first of these processes that has a thread at work.
pub(super) fn find_busy(pids: &[u32]) -> Option<BusyProcess> {
    let table = process_table()?;
    let mut entry = table.as_ptr().cast::<SYSTEM_PROCESS_INFORMATION>();
    // SAFETY: the system wrote a chain of entries, each followed by its threads and pointing to its
    // name, all within `table`. Wine does not align them.
    unsafe {
        loop {
            let process = entry.read_unaligned();
            let pid = process.UniqueProcessId as u32;
            let threads = entry.add(1).cast::<SYSTEM_THREAD_INFORMATION>();
            let mut threads = (0..process.NumberOfThreads as usize)
                .map(|index| threads.add(index).read_unaligned());
            if pids.contains(&pid) && threads.any(|it| is_at_work(it.ThreadState, it.WaitReason)) {
                let name = process.ImageName;
                let units = (0..usize::from(name.Length / 2))
                    .map(|index| name.Buffer.add(index).read_unaligned());
                let name = String::from_utf16_lossy(&units.collect::<Vec<_>>());
                return Some(BusyProcess { pid, name });
            }
            match process.NextEntryOffset {
                0 => return None,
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
    use super::*;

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
