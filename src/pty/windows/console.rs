//! The real console that the test was started from.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::windows::io::AsRawHandle;
use std::ptr::null;

use windows_sys::Win32::System::Console::{
    CONSOLE_SCREEN_BUFFER_INFO, DISABLE_NEWLINE_AUTO_RETURN, ENABLE_PROCESSED_OUTPUT,
    ENABLE_VIRTUAL_TERMINAL_INPUT, ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode,
    GetConsoleScreenBufferInfo, INPUT_RECORD, KEY_EVENT, ReadConsoleInputW, SetConsoleMode,
    WriteConsoleW,
};

use super::check;
use super::job::await_handle;
use crate::pty::Deadline;

/// The real console, held in raw mode until dropped.
pub(crate) struct Console {
    keyboard: Side,
    display: Side,
}

struct Side {
    file: File,
    saved: u32,
}

impl Side {
    fn open(name: &str, mode: impl FnOnce(u32) -> u32) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(name)?;
        let mut saved = 0;
        // SAFETY: the first call writes one integer, and the second takes no pointers.
        unsafe {
            check(GetConsoleMode(file.as_raw_handle(), &mut saved))?;
            check(SetConsoleMode(file.as_raw_handle(), mode(saved)))?;
        }
        Ok(Self { file, saved })
    }
}

impl Drop for Side {
    fn drop(&mut self) {
        // SAFETY: it takes no pointers.
        unsafe { SetConsoleMode(self.file.as_raw_handle(), self.saved) };
    }
}

impl Console {
    pub(crate) fn is_present() -> bool {
        io::stdin().is_terminal()
    }

    pub(crate) fn take() -> io::Result<Self> {
        let escapes = ENABLE_PROCESSED_OUTPUT
            | ENABLE_VIRTUAL_TERMINAL_PROCESSING
            | DISABLE_NEWLINE_AUTO_RETURN;
        Ok(Self {
            keyboard: Side::open("CONIN$", |_| ENABLE_VIRTUAL_TERMINAL_INPUT)?,
            display: Side::open("CONOUT$", |mode| mode | escapes)?,
        })
    }

    pub(crate) fn size(&self) -> io::Result<(u16, u16)> {
        let mut info = CONSOLE_SCREEN_BUFFER_INFO::default();
        // SAFETY: it writes one such structure.
        check(unsafe { GetConsoleScreenBufferInfo(self.display.file.as_raw_handle(), &mut info) })?;
        let window = info.srWindow;
        let cols = window.Right - window.Left + 1;
        let rows = window.Bottom - window.Top + 1;
        Ok((cols as u16, rows as u16))
    }

    /// What was typed, or nothing at the deadline.
    pub(crate) fn read(&self, deadline: Deadline) -> io::Result<Vec<u8>> {
        let keyboard = self.keyboard.file.as_raw_handle();
        if !await_handle(keyboard, deadline) {
            return Ok(Vec::new());
        }
        let mut records = [INPUT_RECORD::default(); 1024];
        let mut count = 0;
        // SAFETY: the pointer and the length describe `records`.
        check(unsafe { ReadConsoleInputW(keyboard, records.as_mut_ptr(), 1024, &mut count) })?;
        let mut units = Vec::new();
        for record in &records[..count as usize] {
            if u32::from(record.EventType) == KEY_EVENT {
                // SAFETY: this is a key event.
                let key = unsafe { record.Event.KeyEvent };
                // SAFETY: every bit pattern is a character code.
                let unit = unsafe { key.uChar.UnicodeChar };
                units.extend((key.bKeyDown != 0 && unit != 0).then_some(unit));
            }
        }
        Ok(String::from_utf16_lossy(&units).into_bytes())
    }

    pub(crate) fn write(&self, text: &str) -> io::Result<()> {
        let units: Vec<u16> = text.encode_utf16().collect();
        let display = self.display.file.as_raw_handle();
        let mut rest = &units[..];
        while !rest.is_empty() {
            let length = rest.len() as u32;
            let mut count = 0;
            // SAFETY: the pointer and the length describe `rest`.
            check(unsafe { WriteConsoleW(display, rest.as_ptr(), length, &mut count, null()) })?;
            rest = &rest[count.min(length) as usize..];
        }
        Ok(())
    }
}
