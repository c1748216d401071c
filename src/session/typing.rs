//! Text, keys and the mouse.

use super::View;
use super::call::Stop;
use crate::error::Result;
use crate::report::Detail;
use crate::term::{Key, Terminal};

impl View {
    /// Types the bytes as they are. Enter is `\r`.
    ///
    /// All are delivered, or the call fails at the timeout and says how many were. Concurrent calls
    /// never interleave their bytes. It fails with [`Exited`](crate::ErrorKind::Exited) if the child
    /// has ended, and with [`LineTooLong`](crate::ErrorKind::LineTooLong), sending nothing, if the
    /// kernel would cut the line.
    #[track_caller]
    pub fn send(&self, bytes: impl AsRef<[u8]>) {
        self.or_panic(self.try_send(bytes));
    }

    /// Like [`send`](Self::send), but returns the failure.
    #[track_caller]
    pub fn try_send(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let bytes = bytes.as_ref();
        self.call("send", Detail::typed(bytes))
            .type_with(|turn| turn.send(bytes))
    }

    /// Types the line, and Enter.
    ///
    /// Its echo is output like any other, and can satisfy the next `expect`. Where that matters, use
    /// [`enter`](Self::enter).
    #[track_caller]
    pub fn send_line(&self, line: impl AsRef<[u8]>) {
        self.or_panic(self.try_send_line(line));
    }

    /// Like [`send_line`](Self::send_line), but returns the failure.
    #[track_caller]
    pub fn try_send_line(&self, line: impl AsRef<[u8]>) -> Result<()> {
        let line = line.as_ref();
        self.call("send_line", Detail::typed(line))
            .type_with(|turn| turn.send(&with_enter(line)))
    }

    /// Types the byte 3. The child's terminal mode decides whether that interrupts it or is a key.
    #[track_caller]
    pub fn send_ctrl_c(&self) {
        self.or_panic(self.try_send_ctrl_c());
    }

    /// Like [`send_ctrl_c`](Self::send_ctrl_c), but returns the failure.
    #[track_caller]
    pub fn try_send_ctrl_c(&self) -> Result<()> {
        self.call("send_ctrl_c", Detail::None)
            .type_with(|turn| turn.send(&[3]))
    }

    /// Types the byte 4, which on Unix is end-of-file at the start of a line.
    #[track_caller]
    pub fn send_ctrl_d(&self) {
        self.or_panic(self.try_send_ctrl_d());
    }

    /// Like [`send_ctrl_d`](Self::send_ctrl_d), but returns the failure.
    #[track_caller]
    pub fn try_send_ctrl_d(&self) -> Result<()> {
        self.call("send_ctrl_d", Detail::None)
            .type_with(|turn| turn.send(&[4]))
    }

    /// Presses a key, as xterm would send it under the modes that the child has set.
    ///
    /// It fails for a key that no terminal can send, such as `Ctrl('é')`.
    #[track_caller]
    pub fn press(&self, key: Key) {
        self.or_panic(self.try_press(key));
    }

    /// Like [`press`](Self::press), but returns the failure.
    #[track_caller]
    pub fn try_press(&self, key: Key) -> Result<()> {
        self.call("press", Detail::Words(key.name()))
            .type_with(|turn| {
                let modes = self.shared.current().terminal().modes;
                let code = key.encode(&modes).map_err(Stop::invalid)?;
                turn.send(code.as_bytes())?;
                turn.keyboard.after_esc = code.ends_with('\x1b');
                Ok(())
            })
    }

    /// Pastes text, in brackets if the child asked for them. Newlines are sent as `\r`, as terminals
    /// do, and nothing in the text can end the brackets early.
    #[track_caller]
    pub fn paste(&self, text: impl AsRef<str>) {
        self.or_panic(self.try_paste(text));
    }

    /// Like [`paste`](Self::paste), but returns the failure.
    #[track_caller]
    pub fn try_paste(&self, text: impl AsRef<str>) -> Result<()> {
        let text = text.as_ref();
        self.send_encoded("paste", Detail::typed(text.as_bytes()), |terminal| {
            Ok(terminal.paste(text))
        })
    }

    /// Presses and releases the left button on a cell. It fails unless the child has turned mouse
    /// reporting on.
    #[track_caller]
    pub fn click(&self, col: u16, row: u16) {
        self.or_panic(self.try_click(col, row));
    }

    /// Like [`click`](Self::click), but returns the failure.
    #[track_caller]
    pub fn try_click(&self, col: u16, row: u16) -> Result<()> {
        let detail = Detail::Words(format!("at ({col}, {row})"));
        self.send_encoded("click", detail, |terminal| terminal.click((col, row)))
    }

    /// Turns the wheel over a cell: down by `lines` steps, or up if that is negative, at most
    /// 100,000. It fails unless the child has turned mouse reporting on.
    #[track_caller]
    pub fn scroll(&self, col: u16, row: u16, lines: i32) {
        self.or_panic(self.try_scroll(col, row, lines));
    }

    /// Like [`scroll`](Self::scroll), but returns the failure.
    #[track_caller]
    pub fn try_scroll(&self, col: u16, row: u16, lines: i32) -> Result<()> {
        let detail = Detail::Words(format!("{lines} at ({col}, {row})"));
        self.send_encoded("scroll", detail, |terminal| {
            terminal.scroll((col, row), lines)
        })
    }

    #[track_caller]
    fn send_encoded(
        &self,
        verb: &'static str,
        detail: Detail,
        encode: impl FnOnce(&Terminal) -> Result<Vec<u8>, String>,
    ) -> Result<()> {
        self.call(verb, detail).type_with(|turn| {
            let bytes = encode(self.shared.current().terminal()).map_err(Stop::invalid)?;
            turn.send(&bytes)
        })
    }
}

pub(super) fn with_enter(line: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(line.len() + 1);
    bytes.extend_from_slice(line);
    bytes.push(b'\r');
    bytes
}
