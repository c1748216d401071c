//! Which ends of a child are crashes.

use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(unix)]
use parking_lot::Mutex;

/// The exit code of a Rust program whose main thread has panicked.
pub(super) const PANICKED: i32 = 101;

#[cfg(unix)]
const FAULT_SIGNALS: [i32; 6] = [
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGSEGV,
    libc::SIGTRAP,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Crash {
    /// A fault's signal, or an exception on Windows.
    Fault,
    /// The exit code of a panic.
    Panic,
}

/// What the test has done to the live child that keeps an end from being a crash.
#[derive(Default)]
pub(super) struct Interventions {
    /// A hang-up, a kill or the cleanup has begun. A program may well panic over a terminal that is gone.
    is_being_ended: AtomicBool,
    /// The fault's signals that the test has sent.
    #[cfg(unix)]
    signals: Mutex<Vec<i32>>,
}

impl Interventions {
    pub(super) fn note_ending(&self) {
        self.is_being_ended.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_being_ended(&self) -> bool {
        self.is_being_ended.load(Ordering::Relaxed)
    }

    #[cfg(unix)]
    pub(super) fn note_signal(&self, signal: i32) {
        let mut signals = self.signals.lock();
        if FAULT_SIGNALS.contains(&signal) && !signals.contains(&signal) {
            signals.push(signal);
        }
    }

    /// How a child that has ended with this status crashed, if it did.
    pub(super) fn crash(&self, status: ExitStatus) -> Option<Crash> {
        if self.is_being_ended() {
            None
        } else if status.code() == Some(PANICKED) {
            Some(Crash::Panic)
        } else {
            self.is_fault(status).then_some(Crash::Fault)
        }
    }

    #[cfg(unix)]
    fn is_fault(&self, status: ExitStatus) -> bool {
        let signal = std::os::unix::process::ExitStatusExt::signal(&status);
        signal.is_some_and(|it| FAULT_SIGNALS.contains(&it) && !self.signals.lock().contains(&it))
    }

    #[cfg(windows)]
    fn is_fault(&self, status: ExitStatus) -> bool {
        status.code().is_some_and(|code| is_exception(code as u32))
    }
}

/// Whether a Windows exit code is that of an exception which nothing handled.
#[cfg(any(windows, test))]
fn is_exception(code: u32) -> bool {
    const CONTROL_C_EXIT: u32 = 0xC000_013A;
    const GUARD_PAGE_VIOLATION: u32 = 0x8000_0001;
    const SINGLE_STEP: u32 = 0x8000_0004;
    const FATAL_APP_EXIT: u32 = 0x4000_0015;
    const CPP_EXCEPTION: u32 = 0xE06D_7363;
    const DOTNET_EXCEPTION: u32 = 0xE043_4352;
    match code {
        CONTROL_C_EXIT => false,
        // The system's own errors, such as an access violation, a stack overflow and an abort.
        0xC000_0001..=0xC000_FFFF => true,
        // A breakpoint is among these.
        GUARD_PAGE_VIOLATION..=SINGLE_STEP => true,
        FATAL_APP_EXIT | CPP_EXCEPTION | DOTNET_EXCEPTION => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_is_told_from_a_code_that_a_program_chose() {
        for code in [0xC000_0005, 0xC000_00FD, 0xC000_0409, 0x8000_0003] {
            assert!(is_exception(code), "{code:#X}");
        }
        // The last three are Ctrl-C, `exit(-1)` and `E_FAIL`.
        for code in [0, 1, 259, 0xC000_013A, 0xFFFF_FFFF, 0x8000_4005] {
            assert!(!is_exception(code), "{code:#X}");
        }
    }
}
