//! Delivers input to the child: one writer at a time, whole, and by a deadline.

use std::io;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::call::{Call, Stop};
use super::shared::{Shared, State};
use crate::error::{ErrorKind, Result};
use crate::pty::{Deadline, TypedLine};

/// Longer than most programs wait after reading Escape to see whether a sequence follows.
const ESC_GAP: Duration = Duration::from_millis(60);

#[derive(Default)]
pub(super) struct Keyboard {
    line: TypedLine,
    /// The last key was a lone Escape.
    pub(super) after_esc: bool,
}

/// A call's turn at the keyboard.
pub(super) struct Turn<'a> {
    call: &'a Call<'a>,
    pub(super) keyboard: parking_lot::MutexGuard<'a, Keyboard>,
    delivered: &'a mut (usize, usize),
}

impl Call<'_> {
    /// Runs `typist` once the child can be typed at, and ends the call.
    pub(super) fn type_with(
        self,
        typist: impl FnOnce(&mut Turn<'_>) -> Result<(), Stop>,
    ) -> Result<()> {
        let mut delivered = (0, 0);
        let outcome = self
            .turn(&mut delivered)
            .and_then(|mut turn| typist(&mut turn));
        self.finish(outcome, |call| call.undelivered(delivered))
    }

    pub(super) fn undelivered(&self, (count, length): (usize, usize)) -> [String; 2] {
        match length {
            0 => self.tried("earlier input was not read, so 0 bytes were delivered"),
            _ => self.tried(format!("only {count} of {length} bytes were delivered")),
        }
    }

    pub(super) fn turn<'a>(&'a self, delivered: &'a mut (usize, usize)) -> Result<Turn<'a>, Stop> {
        let keyboard = self.shared.keyboard.try_lock();
        let mut keyboard = keyboard
            .or_else(|| self.deadline.lock(&self.shared.keyboard))
            .ok_or(Stop::Timeout)?;
        if keyboard.after_esc {
            self.let_esc_settle()?;
            keyboard.after_esc = false;
        }
        if self.shared.backend.has_exited() {
            return Err(self.await_end());
        }
        Ok(Turn {
            call: self,
            keyboard,
            delivered,
        })
    }

    /// The gap counts from when the child is waiting again, which under load is long after the write.
    fn let_esc_settle(&self) -> Result<(), Stop> {
        self.poll(|| !self.shared.backend.has_unread_input())?;
        for pause in [ESC_GAP, Duration::ZERO] {
            self.await_idle()?;
            let start = Instant::now();
            self.poll(|| start.elapsed() >= pause)?;
        }
        Ok(())
    }
}

impl Turn<'_> {
    pub(super) fn send(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let (call, backend) = (self.call, &self.call.shared.backend);
        let discipline = backend.discipline();
        let mut line = TypedLine::default();
        if let Some(discipline) = &discipline {
            let longest;
            (line, longest) = self.keyboard.line.after(bytes, discipline);
            if longest > discipline.limit {
                let limit = discipline.limit;
                let cause = format!(
                    "that makes a line of {longest} bytes, and in line mode the terminal keeps only \
                     {limit}. Nothing was sent"
                );
                return Err(Stop::Refused(ErrorKind::LineTooLong, cause));
            }
        }
        if call.shared.settings.record.is_some() {
            call.shared
                .state
                .lock()
                .recording
                .iter_mut()
                .for_each(|recording| recording.input(bytes));
        }
        *self.delivered = (0, bytes.len());
        let outcome = self.write_all(bytes);
        if let (Err(_), Some(discipline)) = (&outcome, &discipline) {
            line = self
                .keyboard
                .line
                .after(&bytes[..self.delivered.0], discipline)
                .0;
        }
        self.keyboard.line = line;
        outcome
    }

    fn write_all(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let (call, backend) = (self.call, &self.call.shared.backend);
        let failed = |cause: io::Error| match cause.kind() {
            io::ErrorKind::BrokenPipe => call.await_end(),
            _ if backend.has_exited() => call.await_end(),
            _ => Stop::Refused(
                ErrorKind::Io,
                format!("writing to the terminal failed: {cause}"),
            ),
        };
        loop {
            self.delivered.0 += backend.write(&bytes[self.delivered.0..]).map_err(failed)?;
            if self.delivered.0 == bytes.len() {
                return Ok(());
            } else if call.deadline.has_passed() {
                return Err(Stop::Timeout);
            }
            backend.await_writable(call.deadline).map_err(failed)?;
            if backend.has_exited() {
                return Err(call.await_end());
            }
        }
    }
}

impl Shared {
    /// Writes the pending replies. The reader must never wait, so if a `send` has the keyboard or the
    /// child is not reading, a thread takes over.
    pub(super) fn reply(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        if state.replying
            || self
                .keyboard
                .try_lock()
                .is_some_and(|_turn| self.write_replies(state))
        {
            return Ok(());
        }
        let shared = Arc::clone(self);
        let thread = thread::Builder::new().name("expectty replies".into());
        state.replier = Some(thread.spawn(move || shared.reply_patiently())?);
        state.replying = true;
        Ok(())
    }

    /// Tells whether none is left.
    fn write_replies(&self, state: &mut State) -> bool {
        let pending = &mut state.terminal().queries.pending;
        let written = self.backend.write(pending).unwrap_or(pending.len());
        pending.drain(..written);
        pending.is_empty()
    }

    fn reply_patiently(&self) {
        let turn = self.keyboard.lock();
        loop {
            let gone =
                self.backend.await_writable(Deadline::NEVER).is_err() || self.backend.has_exited();
            let mut state = self.state.lock();
            if gone || self.write_replies(&mut state) {
                // Left set for a child that is gone, so that no further thread starts.
                state.replying = gone;
                return drop(turn);
            }
        }
    }
}
