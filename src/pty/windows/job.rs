//! The child and, through a Job object, all of its descendants.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;
use std::{io, ptr};

use parking_lot::Mutex;
use windows_sys::Wdk::System::Threading::NtQueryInformationProcess;
use windows_sys::Win32::Foundation::{HANDLE, WAIT_OBJECT_0};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, IsProcessInJob, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicProcessIdList,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    GetExitCodeProcess, GetProcessId, INFINITE, OpenProcess, PROCESS_QUERY_INFORMATION,
    PROCESS_SYNCHRONIZE, TerminateProcess, WaitForSingleObject,
};

use super::check;
use crate::pty::Deadline;

pub(super) struct Job {
    /// The id of the child.
    pub(super) pid: u32,
    /// Closing it kills its members, so they also end when the test process is killed.
    job: OwnedHandle,
    child: OwnedHandle,
    /// Members that were killed. The job stops listing them before they are gone.
    dying: Mutex<Vec<OwnedHandle>>,
}

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for its entries.
#[repr(C)]
struct MemberList {
    assigned: u32,
    listed: u32,
    pids: [usize; 1024],
}

/// # Safety
/// `handle` is null, or open and owned by nobody else.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    // SAFETY: the caller's promise.
    let handle = unsafe { HandleOrNull::from_raw_handle(handle) };
    handle.try_into().map_err(|_| io::Error::last_os_error())
}

fn pid_of(process: &OwnedHandle) -> u32 {
    // SAFETY: it takes no pointers.
    unsafe { GetProcessId(process.as_raw_handle()) }
}

/// Tells whether the handle was signalled in time.
pub(super) fn await_handle(handle: HANDLE, deadline: Deadline) -> bool {
    let millis = deadline.remaining().as_micros().div_ceil(1000);
    let millis = millis.try_into().unwrap_or(INFINITE);
    // SAFETY: it takes no pointers, and fails on a bad handle.
    unsafe { WaitForSingleObject(handle, millis) == WAIT_OBJECT_0 }
}

impl Job {
    pub(super) fn around(pid: u32, child: OwnedHandle) -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: the job's handle is new, and the pointer and the size describe `limits`.
        let job = unsafe {
            let job = own(CreateJobObjectW(ptr::null(), ptr::null()))?;
            check(SetInformationJobObject(
                job.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size_of_val(&limits) as u32,
            ))?;
            // This fails for a child that has already ended, or whose outer job forbids it.
            AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle());
            job
        };
        Ok(Self {
            pid,
            job,
            child,
            dying: Mutex::default(),
        })
    }

    pub(super) fn await_child(&self, deadline: Deadline) {
        await_handle(self.child.as_raw_handle(), deadline);
    }

    /// Asks the handle first, because the exit code 259 also means "still running".
    pub(super) fn status(&self) -> io::Result<Option<ExitStatus>> {
        if !await_handle(self.child.as_raw_handle(), Deadline::after(Duration::ZERO)) {
            return Ok(None);
        }
        let mut code = 0;
        // SAFETY: it writes one integer.
        check(unsafe { GetExitCodeProcess(self.child.as_raw_handle(), &mut code) })?;
        Ok(Some(ExitStatus::from_raw(code)))
    }

    pub(super) fn kill(&self) -> io::Result<()> {
        self.dying.lock().extend(self.members());
        // SAFETY: neither takes pointers.
        unsafe {
            let killed = check(TerminateJobObject(self.job.as_raw_handle(), 1));
            // For a child outside the job. It fails, harmlessly, for one that is already ending.
            TerminateProcess(self.child.as_raw_handle(), 1);
            killed
        }
    }

    pub(super) fn await_members(&self, deadline: Deadline) {
        let dying = std::mem::take(&mut *self.dying.lock());
        for member in dying.into_iter().chain(self.members()) {
            await_handle(member.as_raw_handle(), deadline);
        }
    }

    /// The ids of the members, and of the console host that turns their output into ours.
    pub(super) fn pids_with_console_host(&self) -> Vec<u32> {
        const CONSOLE_HOST_PROCESS: i32 = 49;
        let mut host = 0_usize;
        let child = self.child.as_raw_handle();
        let size = size_of_val(&host) as u32;
        let buffer = (&raw mut host).cast();
        // SAFETY: the pointer and the size describe `host`.
        unsafe {
            NtQueryInformationProcess(child, CONSOLE_HOST_PROCESS, buffer, size, ptr::null_mut())
        };
        let members = self.members();
        // The two lowest bits of the host's id are flags, and 0 is the idle process.
        let pids = members
            .iter()
            .map(pid_of)
            .chain([self.pid, host as u32 & !3]);
        pids.filter(|&pid| pid != 0).collect()
    }

    /// The id of a member that has not ended.
    pub(super) fn survivor(&self) -> Option<u32> {
        let now = Deadline::after(Duration::ZERO);
        let mut members = self.members().into_iter();
        let alive = members.find(|member| !await_handle(member.as_raw_handle(), now))?;
        Some(pid_of(&alive))
    }

    fn members(&self) -> Vec<OwnedHandle> {
        let job = self.job.as_raw_handle();
        let mut list = MemberList {
            assigned: 0,
            listed: 0,
            pids: [0; 1024],
        };
        let buffer = (&raw mut list).cast();
        let size = size_of::<MemberList>() as u32;
        let class = JobObjectBasicProcessIdList;
        // SAFETY: the pointer and the size describe `list`.
        unsafe { QueryInformationJobObject(job, class, buffer, size, ptr::null_mut()) };
        let open = |&pid: &usize| {
            let mut is_member = 0;
            // SAFETY: the handle is new, and `IsProcessInJob` writes one integer.
            unsafe {
                let access = PROCESS_SYNCHRONIZE | PROCESS_QUERY_INFORMATION;
                let process = own(OpenProcess(access, 0, pid as u32)).ok()?;
                IsProcessInJob(process.as_raw_handle(), job, &mut is_member);
                (is_member != 0).then_some(process)
            }
        };
        let pids = list.pids.iter().take(list.listed as usize);
        pids.filter_map(open).collect()
    }
}
