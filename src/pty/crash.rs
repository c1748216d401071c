//! Tells a crash from an end that the test has caused.

use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

/// The exit code of a Rust program whose main thread has panicked.
pub(crate) const PANICKED: i32 = 101;

#[cfg(unix)]
const FAULT_SIGNALS: [i32; 6] = [
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGSEGV,
    libc::SIGTRAP,
];

/// These have the same numbers on every Unix, and here they stand for Ctrl-C and Ctrl-\ on Windows too.
const SIGINT: i32 = 2;
const SIGQUIT: i32 = 3;
/// The signals that ask a program to end.
#[cfg(unix)]
const ENDING_SIGNALS: [i32; 4] = [libc::SIGHUP, SIGINT, SIGQUIT, libc::SIGTERM];

/// The exit code of a Windows program that Ctrl-C has ended.
#[cfg(any(windows, test))]
const CONTROL_C_EXIT: u32 = 0xC000_013A;

/// Ctrl-C and Ctrl-\, as bytes and under the two keyboard protocols, each with its signal. In raw mode a
/// library reads them as keys, and then raises the signal or exits by itself.
const ENDING_KEYS: [(&[u8], i32); 6] = [
    (b"\x03", SIGINT),
    (b"\x1b[99;5u", SIGINT),
    (b"\x1b[27;5;99~", SIGINT),
    (b"\x1c", SIGQUIT),
    (b"\x1b[92;5u", SIGQUIT),
    (b"\x1b[27;5;92~", SIGQUIT),
];
/// What follows those keys for a child that has asked for releases.
const RELEASES: [&[u8]; 2] = [b"\x1b[99;5:3u", b"\x1b[92;5:3u"];

/// What the test has done to the live child that may explain its end.
#[derive(Default)]
pub(super) struct Interventions {
    /// A hang-up, a kill or the cleanup has begun. A program may well panic over a terminal that is gone.
    is_being_ended: AtomicBool,
    /// A key or a signal has asked the child to end, and the test has typed nothing since. A test that types
    /// on expects the child to have survived.
    is_asked_to_end: AtomicBool,
    /// The signals that the test has sent, or has typed the keys for.
    signals: Mutex<Vec<i32>>,
}

impl Interventions {
    pub(super) fn note_ending(&self) {
        self.is_being_ended.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_being_ended(&self) -> bool {
        self.is_being_ended.load(Ordering::Relaxed)
    }

    pub(super) fn is_asked_to_end(&self) -> bool {
        self.is_asked_to_end.load(Ordering::Relaxed)
    }

    pub(super) fn note_input(&self, bytes: &[u8]) {
        let without_release = RELEASES.iter().find_map(|it| bytes.strip_suffix(*it));
        let keys = without_release.unwrap_or(bytes);
        if keys.is_empty() {
            return;
        }
        for (key, signal) in ENDING_KEYS {
            if memchr::memmem::find(keys, key).is_some() {
                self.add_signal(signal);
            }
        }
        let is_last = ENDING_KEYS.iter().any(|(key, _)| keys.ends_with(key));
        self.is_asked_to_end.store(is_last, Ordering::Relaxed);
    }

    #[cfg(unix)]
    pub(super) fn note_signal(&self, signal: i32) {
        self.add_signal(signal);
        if ENDING_SIGNALS.contains(&signal) {
            self.is_asked_to_end.store(true, Ordering::Relaxed);
        }
    }

    fn add_signal(&self, signal: i32) {
        let mut signals = self.signals.lock();
        if !signals.contains(&signal) {
            signals.push(signal);
        }
    }

    /// Whether the test has plainly brought this end about. For a child that was asked to end, that takes a
    /// code which says so: 0, or 128 plus a signal's number. Any other may be that of a later failure.
    pub(super) fn have_caused(&self, status: ExitStatus) -> bool {
        let has_obeyed = matches!(status.code(), Some(0 | 129..=143));
        self.is_being_ended()
            || self.have_sent_fatal_signal(status)
            || (self.is_asked_to_end() && has_obeyed)
    }

    fn have_sent_fatal_signal(&self, status: ExitStatus) -> bool {
        #[cfg(unix)]
        let signal = std::os::unix::process::ExitStatusExt::signal(&status);
        #[cfg(windows)]
        let signal = (status.code() == Some(CONTROL_C_EXIT as i32)).then_some(SIGINT);
        signal.is_some_and(|it| self.signals.lock().contains(&it))
    }

    /// Whether the child died of a fault or a panic that the test did not cause.
    pub(super) fn is_crash(&self, status: ExitStatus) -> bool {
        !self.is_being_ended() && (status.code() == Some(PANICKED) || self.is_fault(status))
    }

    #[cfg(unix)]
    fn is_fault(&self, status: ExitStatus) -> bool {
        let signal = std::os::unix::process::ExitStatusExt::signal(&status);
        signal.is_some_and(|it| FAULT_SIGNALS.contains(&it)) && !self.have_sent_fatal_signal(status)
    }

    #[cfg(windows)]
    fn is_fault(&self, status: ExitStatus) -> bool {
        status.code().is_some_and(|code| is_exception(code as u32))
    }
}

/// Whether a Windows exit code is that of an exception which nothing handled.
#[cfg(any(windows, test))]
fn is_exception(code: u32) -> bool {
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
