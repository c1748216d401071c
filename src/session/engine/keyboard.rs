//! The keyboard: owns all that goes to the child, which is what the test types and the terminal's
//! replies.

use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::{Mutex, MutexGuard};

use super::journal::Journal;
use super::typed_lines::TypedLines;
use crate::cause::{Cause, Delay};
use crate::pty::{Backend, Deadline, LongLine};
use crate::threads;

/// A child that leaves this much unread gets no further replies until it reads.
const MAX_REPLIES: usize = 64 << 10;

pub(crate) struct Keyboard {
    backend: Arc<Backend>,
    journal: Arc<Journal>,
    /// Held by one call from its first wait to its last key.
    earlier: Mutex<EarlierInput>,
    /// Held while one input or reply is being written, so that nothing lands inside it.
    wire: Mutex<()>,
    replies: Mutex<Replies>,
}

/// What the next input must know of the earlier ones.
#[derive(Default)]
struct EarlierInput {
    lines: TypedLines,
    ends_in_escape: bool,
}

#[derive(Default)]
struct Replies {
    unsent: Vec<u8>,
    /// The thread that writes them when that means waiting, and whether it is in charge now.
    writer: Option<JoinHandle<()>>,
    is_writing: bool,
}

impl Keyboard {
    pub(super) fn new(backend: Arc<Backend>, journal: Arc<Journal>) -> Self {
        Self {
            backend,
            journal,
            earlier: Mutex::default(),
            wire: Mutex::default(),
            replies: Mutex::default(),
        }
    }

    pub(crate) fn lock(&self, deadline: Deadline) -> Result<KeyboardGuard<'_>, Cause> {
        let earlier = deadline
            .lock(&self.earlier)
            .ok_or(Cause::Timeout(Delay::EarlierInput))?;
        Ok(KeyboardGuard {
            keyboard: self,
            earlier,
        })
    }

    /// Whether a call is typing, or waiting to.
    pub(crate) fn is_in_use(&self) -> bool {
        self.earlier.is_locked()
    }

    pub(crate) fn has_unsent_replies(&self) -> bool {
        !self.replies.lock().unsent.is_empty()
    }

    /// Sends replies without waiting. If the wire is taken or the child is not reading, a thread
    /// takes over.
    pub(super) fn reply(self: &Arc<Self>, bytes: Vec<u8>) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let mut replies = self.replies.lock();
        if replies.unsent.len() < MAX_REPLIES {
            replies.unsent.extend(bytes);
        }
        if replies.is_writing {
            return Ok(());
        }
        let wire = self.wire.try_lock();
        if wire.is_some_and(|_wire| self.flush(&mut replies)) {
            return Ok(());
        }
        let keyboard = Arc::clone(self);
        let write = move || keyboard.write_replies_when_read();
        replies.writer = Some(threads::spawn("expectty replies", write)?);
        replies.is_writing = true;
        Ok(())
    }

    /// Writes what fits, and tells whether that was all.
    fn flush(&self, replies: &mut Replies) -> bool {
        let written = self
            .backend
            .write_reply(&replies.unsent)
            .unwrap_or(replies.unsent.len());
        replies.unsent.drain(..written);
        replies.unsent.is_empty()
    }

    fn write_replies_when_read(&self) {
        let wire = self.wire.lock();
        // Once the child is gone `is_writing` stays set, so that no further thread starts.
        while self.backend.await_writable(Deadline::NEVER).is_ok() && !self.backend.has_exited() {
            let mut replies = self.replies.lock();
            if self.flush(&mut replies) {
                replies.is_writing = false;
                return drop(wire);
            }
        }
    }

    /// Waits for the replies' thread, which ends with the child.
    pub(crate) fn join(&self) {
        let writer = self.replies.lock().writer.take();
        let _ = writer.map(JoinHandle::join);
    }
}

/// One call's sole use of the keyboard.
pub(crate) struct KeyboardGuard<'a> {
    keyboard: &'a Keyboard,
    earlier: MutexGuard<'a, EarlierInput>,
}

impl KeyboardGuard<'_> {
    /// Whether the last key was a lone Escape.
    pub(crate) fn follows_escape(&self) -> bool {
        self.earlier.ends_in_escape
    }

    pub(crate) fn lines(&mut self) -> &mut TypedLines {
        &mut self.earlier.lines
    }

    pub(crate) fn note_escape(&mut self) {
        self.earlier.ends_in_escape = true;
    }

    /// Begins to deliver the bytes, unless the kernel would cut their line.
    pub(crate) fn deliver<'a>(
        &'a mut self,
        bytes: &'a [u8],
        deadline: Deadline,
    ) -> Result<Delivery<'a>, Cause> {
        let keyboard = self.keyboard;
        let wire = deadline
            .lock(&keyboard.wire)
            .ok_or(Cause::Timeout(Delay::EarlierInput))?;
        if let Some(LongLine { length, limit }) = keyboard.backend.long_line(bytes) {
            return Err(Cause::LineTooLong { length, limit });
        }
        keyboard.journal.input(bytes);
        self.earlier.ends_in_escape &= bytes.is_empty();
        self.earlier.lines.add(bytes);
        Ok(Delivery {
            keyboard,
            bytes,
            count: 0,
            follows_replies: keyboard.has_unsent_replies(),
            _wire: wire,
        })
    }
}

/// One input on its way to the child.
pub(crate) struct Delivery<'a> {
    keyboard: &'a Keyboard,
    bytes: &'a [u8],
    count: usize,
    /// Replies were waiting for their thread when it began. The test may have seen their queries, so they go first.
    follows_replies: bool,
    _wire: MutexGuard<'a, ()>,
}

impl Delivery<'_> {
    /// Writes what fits, and tells whether all is delivered.
    pub(crate) fn advance(&mut self) -> io::Result<bool> {
        if self.follows_replies && !self.keyboard.flush(&mut self.keyboard.replies.lock()) {
            return Ok(false);
        }
        self.follows_replies = false;
        let rest = &self.bytes[self.count..];
        let written = self.keyboard.backend.write(rest)?;
        self.count += written;
        Ok(written == rest.len())
    }

    /// How many bytes are delivered.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn delay(&self) -> Delay {
        Delay::Delivery {
            count: self.count,
            length: self.bytes.len(),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use crate::{Spec, session};

    #[test]
    fn an_input_does_not_overtake_a_reply_whose_thread_has_not_run_yet() {
        let app = session!(Spec::new("sed").arg("s/.*/<&>/").lockstep(false));
        let mut replies = app.reader.engine().keyboard.replies.lock();
        replies.unsent.extend(b"reply ");
        replies.is_writing = true;
        drop(replies);
        app.send("input\n\x04");
        app.wait_success();
        assert!(app.text().contains("<reply input>"));
    }
}
