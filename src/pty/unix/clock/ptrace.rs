//! The kernel's calls for tracing. Only the tracer's thread may make them, except for `has_event`.

use std::{io, mem, ptr};

use libc::{c_int, c_long, pid_t};
use nix::errno::Errno;

use super::arch;
use crate::pty::unix::signal;

/// Why a traced thread has stopped.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Event {
    Ended,
    /// The filter has stopped it on its way into a call.
    CallBegins,
    /// It is on its way out of a call that the tracer has asked to see the end of.
    CallEnds,
    Exec,
    Signal(c_int),
    JobStop,
    /// It is new, has started another, or has been continued.
    Other,
}

/// How a thread goes on.
#[derive(Clone, Copy)]
pub(super) enum Resume {
    /// With this signal, or with none for 0.
    Run(c_int),
    UntilCallEnds,
    /// It stays stopped until its job is continued.
    Listen,
}

/// # Safety
///
/// `data` must be what the request takes.
unsafe fn request(request: c_long, thread: pid_t, address: usize, data: usize) -> io::Result<()> {
    // SAFETY: the caller answers for the only pointer.
    let outcome = unsafe { libc::syscall(libc::SYS_ptrace, request, thread, address, data) };
    Ok(Errno::result(outcome).map(drop)?)
}

/// Traces a process and all that it starts, until the calling thread ends. That kills them, since every wait
/// of a survivor would fail.
pub(super) fn seize(pid: pid_t) -> io::Result<()> {
    let options = libc::PTRACE_O_EXITKILL
        | libc::PTRACE_O_TRACESECCOMP
        | libc::PTRACE_O_TRACESYSGOOD
        | libc::PTRACE_O_TRACEEXEC
        | libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK;
    signal::check(pid)?;
    // SAFETY: this request takes a number.
    unsafe { request(libc::PTRACE_SEIZE as _, pid, 0, options as usize) }
}

pub(super) fn resume(thread: pid_t, how: Resume) -> io::Result<()> {
    // SAFETY: these requests take a number.
    unsafe {
        match how {
            Resume::Run(signal) => request(libc::PTRACE_CONT as _, thread, 0, signal as usize),
            Resume::UntilCallEnds => request(libc::PTRACE_SYSCALL as _, thread, 0, 0),
            Resume::Listen => request(libc::PTRACE_LISTEN as _, thread, 0, 0),
        }
    }
}

/// Names a thread that has an event, and leaves the event where it is. It gives 0 if there is none yet.
fn peek(kind: libc::idtype_t, thread: pid_t, flags: c_int) -> nix::Result<pid_t> {
    let flags = flags | libc::WEXITED | libc::WNOWAIT | libc::__WALL;
    // SAFETY: a `siginfo_t` is plain data, and the call writes one.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        Errno::result(libc::waitid(kind, thread as libc::id_t, &mut info, flags))?;
        Ok(info.si_pid())
    }
}

/// Gives `None` once nothing is traced. The children of the test's other threads are left alone.
pub(super) fn await_event() -> io::Result<Option<pid_t>> {
    loop {
        match peek(libc::P_ALL, 0, libc::__WNOTHREAD) {
            Err(Errno::EINTR) => {}
            Err(Errno::ECHILD) => return Ok(None),
            outcome => return Ok(Some(outcome?)),
        }
    }
}

pub(super) fn has_event(thread: pid_t) -> bool {
    peek(libc::P_PID, thread, libc::WNOHANG).is_ok_and(|found| found != 0)
}

/// Gives `None` if the event has gone, as it does when a stopped thread is killed.
pub(super) fn take_event(thread: pid_t) -> Option<Event> {
    let mut status = 0;
    let flags = libc::WNOHANG | libc::__WALL | libc::__WNOTHREAD;
    // SAFETY: the pointer is to a local.
    if unsafe { libc::waitpid(thread, &mut status, flags) } != thread {
        return None;
    }
    Some(match (status >> 16, libc::WSTOPSIG(status)) {
        _ if !libc::WIFSTOPPED(status) => Event::Ended,
        (0, signal) if signal == libc::SIGTRAP | 0x80 => Event::CallEnds,
        (0, signal) => Event::Signal(signal),
        (libc::PTRACE_EVENT_SECCOMP, _) => Event::CallBegins,
        (libc::PTRACE_EVENT_EXEC, _) => Event::Exec,
        (_, libc::SIGTRAP) => Event::Other,
        _ => Event::JobStop,
    })
}

/// The value that was sent with the signal at which the thread has stopped.
pub(super) fn signal_value(thread: pid_t) -> io::Result<u64> {
    let mut info = [0_u64; 16];
    // SAFETY: the array has the size of the `siginfo_t` that this request writes.
    unsafe {
        request(
            libc::PTRACE_GETSIGINFO as _,
            thread,
            0,
            info.as_mut_ptr() as usize,
        )?
    };
    Ok(info[3])
}

/// The registers of a thread that has stopped at a call.
#[derive(Clone, Copy)]
pub(super) struct Registers([u64; arch::REGISTERS]);

impl Registers {
    pub(super) fn of(thread: pid_t) -> io::Result<Self> {
        let mut all = [0; arch::REGISTERS];
        transfer(
            libc::PTRACE_GETREGSET as _,
            thread,
            libc::NT_PRSTATUS,
            &mut all,
        )?;
        Ok(Self(all))
    }

    pub(super) fn store(mut self, thread: pid_t) -> io::Result<()> {
        transfer(
            libc::PTRACE_SETREGSET as _,
            thread,
            libc::NT_PRSTATUS,
            &mut self.0,
        )
    }

    /// Like `store`, but the thread then makes another call, or none for -1.
    pub(super) fn store_as_call(mut self, thread: pid_t, number: c_long) -> io::Result<()> {
        let Some(set) = arch::NUMBER_SET else {
            self.0[arch::NUMBER] = number as u64;
            return self.store(thread);
        };
        self.store(thread)?;
        transfer(
            libc::PTRACE_SETREGSET as _,
            thread,
            set,
            &mut [number as c_int],
        )
    }

    pub(super) fn number(&self) -> c_long {
        self.0[arch::NUMBER] as c_long
    }

    pub(super) fn args(&self) -> [u64; 6] {
        arch::ARGS.map(|index| self.0[index])
    }

    pub(super) fn stack(&self) -> u64 {
        self.0[arch::STACK]
    }

    pub(super) fn result(&self) -> i64 {
        self.0[arch::RESULT] as i64
    }

    pub(super) fn with_arg(mut self, arg: usize, value: u64) -> Self {
        self.0[arch::ARGS[arg]] = value;
        self
    }

    pub(super) fn with_result(mut self, result: i64) -> Self {
        self.0[arch::RESULT] = result as u64;
        self
    }
}

/// Reads or writes one set of registers.
fn transfer<T: Copy>(
    action: c_long,
    thread: pid_t,
    set: c_int,
    values: &mut [T],
) -> io::Result<()> {
    let mut place = libc::iovec {
        iov_len: size_of_val(values),
        iov_base: values.as_mut_ptr().cast(),
    };
    // SAFETY: both requests take an `iovec`, and stay within the slice of numbers that it describes.
    unsafe {
        request(
            action,
            thread,
            set as usize,
            ptr::from_mut(&mut place) as usize,
        )
    }
}
