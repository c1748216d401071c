//! The terminal's master. It follows the line that is being typed, and whether Ctrl-S has stopped the output.
//!
//! It is in packet mode: each read begins with a byte that is 0 before output. Any other value is a status,
//! which tells that the terminal was flushed, stopped or started. Older versions of gVisor lack that mode.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::outlet::{Outlet, is_transient};
use super::settings::TerminalSettings;
use crate::pty::{LongLine, broken_pipe};

const MAX_LINE: usize = if cfg!(target_os = "linux") {
    4095
} else {
    1023
};

const MAX_READ: usize = 8 << 10;

// The bits of a packet's first byte are the same on every system.
const INPUT_FLUSHED: u8 = 1;
const OUTPUT_STOPPED: u8 = 4;
const OUTPUT_STARTED: u8 = 8;

pub(super) struct Master {
    outlet: Outlet,
    has_packets: bool,
    /// Linux tells a second reader that there is nothing to read, which would end a drain early.
    reading: Mutex<()>,
    is_stopped: AtomicBool,
    line: Mutex<PendingLine>,
}

/// The unfinished line that the kernel is collecting. No call shows it, so it is followed here.
#[derive(Default)]
struct PendingLine {
    length: usize,
    /// We typed a key such as Ctrl-C, and have counted its flush before the status that reports it has come.
    expects_flush: bool,
}

impl Master {
    pub(super) fn new(descriptor: OwnedFd) -> io::Result<Self> {
        let on: libc::c_int = 1;
        // SAFETY: TIOCPKT reads one integer.
        let result = unsafe { libc::ioctl(descriptor.as_raw_fd(), libc::TIOCPKT as _, &on) };
        Ok(Self {
            has_packets: result == 0,
            outlet: Outlet::new(descriptor)?,
            reading: Mutex::default(),
            is_stopped: false.into(),
            line: Mutex::default(),
        })
    }

    pub(super) fn file(&self) -> &File {
        self.outlet.file()
    }

    pub(super) fn has_packets(&self) -> bool {
        self.has_packets
    }

    /// `None` after end-of-file.
    pub(super) fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.outlet.descriptor()
    }

    /// Whether Ctrl-S is holding output back, as of the last read.
    #[cfg(target_os = "linux")]
    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    /// Gives 0 when there is nothing to read now. With an empty buffer it reads only statuses.
    pub(super) fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let _reading = self.reading.lock();
        if !self.has_packets && buffer.is_empty() {
            return Ok(0);
        } else if !self.has_packets {
            return self.outlet.read(buffer);
        }
        // Before Linux 5.10.20, `readv` would read a packet for each of two buffers.
        let mut packet = [0; 1 + MAX_READ];
        let packet = &mut packet[..1 + buffer.len().min(MAX_READ)];
        loop {
            let count = self.outlet.read(packet)?;
            match &packet[..count] {
                [] => return Ok(0),
                [0, output @ ..] => {
                    buffer[..output.len()].copy_from_slice(output);
                    return Ok(output.len());
                }
                [status, ..] => self.apply_status(*status),
            }
        }
    }

    fn apply_status(&self, status: u8) {
        if status & (OUTPUT_STOPPED | OUTPUT_STARTED) != 0 {
            self.is_stopped
                .store(status & OUTPUT_STOPPED != 0, Ordering::Relaxed);
        }
        if status & INPUT_FLUSHED != 0 {
            let mut line = self.line.lock();
            if !std::mem::take(&mut line.expects_flush) {
                line.length = 0;
            }
        }
    }

    /// Gives 0 when there is no room now.
    pub(super) fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        if !bytes.ends_with(b"\r") {
            // The status of an earlier flush is read first, or it would seem to discard the line that this
            // write begins.
            self.read(&mut [])?;
        }
        let settings = TerminalSettings::of(self.file());
        let mut line = self.line.lock();
        let count = match self.file().write(bytes) {
            Err(error) if is_transient(&error) => return Ok(0),
            // macOS revokes the terminal of an exiting child before the exit can be seen. A master
            // that was disconnected is not open for writing.
            Err(error) if matches!(error.raw_os_error(), Some(libc::EIO | libc::EBADF)) => {
                return Err(broken_pipe("the terminal is closed"));
            }
            count => count?,
        };
        if let Ok(settings) = settings {
            let typing = settings.typing(line.length, &bytes[..count]);
            line.length = typing.length.min(MAX_LINE);
            line.expects_flush |= typing.flushes;
        }
        Ok(count)
    }

    /// The line that the kernel would cut if `bytes` were typed now.
    pub(super) fn long_line(&self, bytes: &[u8]) -> Option<LongLine> {
        if self.line.lock().length + bytes.len() <= MAX_LINE {
            return None;
        }
        let _ = self.read(&mut []);
        let settings = TerminalSettings::of(self.file()).ok()?;
        let typed = self.line.lock().length;
        let length = settings.typing(typed, bytes).longest;
        (length > MAX_LINE).then_some(LongLine {
            length,
            limit: MAX_LINE,
        })
    }
}
