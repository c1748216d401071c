//! Tells a crash from an end that the test has caused.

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

/// Ctrl-C and Ctrl-\, as bytes and under the two keyboard protocols. In raw mode a library reads
/// them as keys, and then raises the signal or exits by itself.
const ENDING_KEYS: [&[u8]; 4] = [b"\x03", b"\x1c", b"\x1b[99;5u", b"\x1b[27;5;99~"];

/// What the test has done to the live child that may explain its end.
#[derive(Default)]
pub(super) struct Interventions {
    /// A hang-up, a kill or the cleanup has begun. A program may well panic over a terminal that is gone.
    is_being_ended: AtomicBool,
    /// The test has sent a signal, or typed one of the [`ENDING_KEYS`].
    was_interrupted: AtomicBool,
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

    /// Whether the test has done anything that is meant to end the child.
    pub(super) fn was_interrupted(&self) -> bool {
        self.is_being_ended() || self.was_interrupted.load(Ordering::Relaxed)
    }

    pub(super) fn note_input(&self, bytes: &[u8]) {
        let is_typed = |key| memchr::memmem::find(bytes, key).is_some();
        if ENDING_KEYS.into_iter().any(is_typed) {
            self.was_interrupted.store(true, Ordering::Relaxed);
        }
    }

    #[cfg(unix)]
    pub(super) fn note_signal(&self, signal: i32) {
        self.was_interrupted.store(true, Ordering::Relaxed);
        let mut signals = self.signals.lock();
        if FAULT_SIGNALS.contains(&signal) && !signals.contains(&signal) {
            signals.push(signal);
        }
    }

    /// Whether the child died of a fault or a panic that the test did not cause.
    pub(super) fn is_crash(&self, status: ExitStatus) -> bool {
        !self.is_being_ended() && (status.code() == Some(PANICKED) || self.is_fault(status))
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
