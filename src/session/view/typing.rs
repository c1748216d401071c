//! Typing: text, keys and answers to prompts.

use super::base::View;
use crate::error::Result;
use crate::report::Aim;
use crate::session::call::{enter, line, secret, typing};
use crate::term::Key;

impl View {
    /// Types the bytes as they are, once the child is [ready for them](crate::guide::turns). Enter is `\r`.
    ///
    /// All are delivered, or the call fails at the timeout and says how many were. Concurrent calls
    /// never interleave their bytes. It fails with [`Exited`](crate::ErrorKind::Exited) if the child
    /// has ended, and with [`LineTooLong`](crate::ErrorKind::LineTooLong), sending nothing, if the
    /// kernel would [cut the line](crate::guide::platforms#limits).
    ///
    /// That check goes by the terminal's mode as the bytes are typed, and cannot foresee a change of it. So a long
    /// line that is typed ahead in raw mode, and read in line mode, can still be cut. And half a line that is typed in
    /// line mode, and read in raw mode, still counts if line mode is back before the next input.
    #[track_caller]
    pub fn send(&self, bytes: impl AsRef<[u8]>) {
        self.or_panic(self.try_send(bytes));
    }

    /// Like [`send`](Self::send), but returns the failure.
    #[track_caller]
    pub fn try_send(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let bytes = bytes.as_ref();
        self.call("send", Aim::typing(bytes))
            .run(|call| typing::send(call, bytes))
    }

    /// Types the line, and Enter. That is `\r`, or `\r\n` if the child has turned newline mode on.
    ///
    /// Both go in one write, and the read position stays where it is. A match in the line's
    /// [echo](crate::guide::turns#the-echo) does not count, except with `lockstep(false)`.
    #[track_caller]
    pub fn send_line(&self, line: impl AsRef<[u8]>) {
        self.or_panic(self.try_send_line(line));
    }

    /// Like [`send_line`](Self::send_line), but returns the failure.
    #[track_caller]
    pub fn try_send_line(&self, line: impl AsRef<[u8]>) -> Result<()> {
        let line = line.as_ref();
        self.call("send_line", Aim::typing(line))
            .run(|call| line::send_line(call, line))
    }

    /// Types one line and Enter, so that this reader sees only what the program answers.
    ///
    /// It presses Enter once the child has shown the line, and moves the read position to that point.
    /// From there `expect` and [`before`](crate::Match::before) leave out the prompt and all that was
    /// typed at it, wherever they are drawn again, as in `✔ Name · tom`. If the prompt asks again, they
    /// leave out only the typed text. No answer is passed over. Other views treat
    /// [the echo](crate::guide::turns#the-echo) as they do that of [`send_line`](Self::send_line). Where it
    /// cannot be told from an answer, a wait that depends on it fails with [`Invalid`](crate::ErrorKind::Invalid).
    ///
    /// It does not wait for the command to finish. With `lockstep(false)`, a child that is not reading yet gets
    /// up to 2 s to come to its first prompt, and a later line is typed ahead at once. A child that is slow
    /// to draw the line gets half of the timeout for it.
    ///
    /// In line mode with echo off it fails and types nothing: use [`send_line`](Self::send_line).
    #[track_caller]
    pub fn enter(&self, line: impl AsRef<str>) {
        self.or_panic(self.try_enter(line));
    }

    /// Like [`enter`](Self::enter), but returns the failure.
    #[track_caller]
    pub fn try_enter(&self, line: impl AsRef<str>) -> Result<()> {
        let line = line.as_ref();
        self.call("enter", Aim::typing(line.as_bytes()))
            .run(|call| enter::enter(call, line, || ()).map(drop))
    }

    /// Waits until the terminal's echo is off, then types the secret and Enter. On Windows, which
    /// does not show echo, it waits for a moment of quiet.
    ///
    /// It fails if echo stays on. It waits before Enter as [`enter`](Self::enter) does, and fails with
    /// [`Invalid`](crate::ErrorKind::Invalid) if the secret, or 12 characters at either end of it, have been
    /// shown by then. That also catches a line editor, and a terminal behind `ssh` or tmux. What the program
    /// prints after Enter is not judged: `assert!(!app.contains(secret))` checks that.
    ///
    /// From here on the secret is masked in this session's snapshots, and in the reports, logs and recordings
    /// of every session in the process, but not in [`text`](Self::text). See
    /// [secrets](crate::guide::debugging#secrets).
    #[track_caller]
    pub fn send_secret(&self, secret: impl AsRef<str>) {
        self.or_panic(self.try_send_secret(secret));
    }

    /// Like [`send_secret`](Self::send_secret), but returns the failure.
    #[track_caller]
    pub fn try_send_secret(&self, secret: impl AsRef<str>) -> Result<()> {
        let secret = secret.as_ref();
        self.reader.engine().journal.add_secret(secret);
        self.call("send_secret", Aim::ACTION)
            .run(|call| secret::send_secret(call, secret))
    }

    /// Types the byte 3. The child's terminal mode decides whether that interrupts it or is a key.
    #[track_caller]
    pub fn send_ctrl_c(&self) {
        self.or_panic(self.try_send_ctrl_c());
    }

    /// Like [`send_ctrl_c`](Self::send_ctrl_c), but returns the failure.
    #[track_caller]
    pub fn try_send_ctrl_c(&self) -> Result<()> {
        self.call("send_ctrl_c", Aim::ACTION)
            .run(|call| typing::send(call, &[3]))
    }

    /// Types the byte 4, which on Unix is end-of-file at the start of a line.
    #[track_caller]
    pub fn send_ctrl_d(&self) {
        self.or_panic(self.try_send_ctrl_d());
    }

    /// Like [`send_ctrl_d`](Self::send_ctrl_d), but returns the failure.
    #[track_caller]
    pub fn try_send_ctrl_d(&self) -> Result<()> {
        self.call("send_ctrl_d", Aim::ACTION)
            .run(|call| typing::send(call, &[4]))
    }

    /// Presses a key, as xterm would send it under the modes that the child has set, or as kitty would
    /// if the child uses [its protocol](crate::Spec::kitty_keyboard).
    ///
    /// It fails for a key that no terminal can send, such as `Ctrl('é')`.
    #[track_caller]
    pub fn press(&self, key: Key) {
        self.or_panic(self.try_press(key));
    }

    /// Like [`press`](Self::press), but returns the failure.
    #[track_caller]
    pub fn try_press(&self, key: Key) -> Result<()> {
        self.call("press", Aim::Action(key.name()))
            .run(|call| typing::press(call, key))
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
        self.call("paste", Aim::typing(text.as_bytes()))
            .run(|call| typing::paste(call, text))
    }
}
