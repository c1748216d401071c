//! Takes in the child's output: in the background, and on demand for calls that must be current.
//!
//! Every read happens under the state's lock, so bytes enter the history in order whoever reads.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;

use super::shared::{Locked, Shared, State};
use crate::output::Form;
use crate::pty::{Deadline, Source};

/// How far past a full history a call may read. It is more than the OS holds.
const DRAIN_ALLOWANCE: u64 = 256 << 10;

impl Shared {
    /// The reader thread.
    pub(super) fn read_to_end(self: &Arc<Self>) {
        self.guard_reading(|| {
            loop {
                let ready = self.backend.await_output(Deadline::NEVER)?;
                let mut state = self.state.lock();
                self.await_room(&mut state);
                if ready.ended {
                    let mut left = Source::ALL.map(Source::capacity);
                    while !self.read_waiting(&mut state, &mut left)? {
                        self.await_room(&mut state);
                    }
                    return self.note_exit(&mut state);
                }
                if ready.has(Source::Terminal) {
                    self.read(&mut state, Source::Terminal)?;
                }
                if ready.has(Source::Stdout) {
                    self.read(&mut state, Source::Stdout)?;
                }
                if ready.has(Source::Stderr) {
                    self.read(&mut state, Source::Stderr)?;
                }
                // Unlocked first, or a waiter would wake only to wait for the lock.
                drop(state);
                self.changed.notify_all();
            }
        });
    }

    /// Turns an error or a panic in `read` into a fault that every wait reports.
    pub(super) fn guard_reading(&self, read: impl FnOnce() -> io::Result<()>) {
        let fault = match panic::catch_unwind(AssertUnwindSafe(read)) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => format!("reading the child's output failed: {error}"),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text
                    .or(panic.downcast_ref::<&str>().copied())
                    .unwrap_or("no message");
                format!("expectty's reader panicked: {text}")
            }
        };
        self.state.lock().fault = Some(fault);
        self.wake_all();
    }

    /// Locks the state, after taking in what the child has already written.
    pub(super) fn current(self: &Arc<Self>) -> Locked<'_> {
        let mut state = self.state.lock();
        self.drain(&mut state);
        state
    }

    pub(super) fn drain(self: &Arc<Self>, state: &mut State) {
        if state.is_over() || state.paused {
            return;
        }
        let mut drain = || {
            let ended = self
                .backend
                .await_output(Deadline::after(Duration::ZERO))?
                .ended;
            let complete = self.read_waiting(state, &mut Source::ALL.map(Source::capacity))?;
            if ended && complete {
                self.note_exit(state)
            } else {
                Ok(())
            }
        };
        if let Err(error) = drain() {
            state.fault = Some(format!("reading the child's output failed: {error}"));
            self.wake_all();
        }
        self.changed.notify_all();
    }

    /// Reads each source until it is empty or has given its `left` bytes. Gives `false` if the
    /// history filled up first.
    fn read_waiting(
        self: &Arc<Self>,
        state: &mut State,
        left: &mut [usize; 3],
    ) -> io::Result<bool> {
        for (source, left) in Source::ALL.into_iter().zip(left) {
            while *left > 0 {
                if state.output.is_overfull(DRAIN_ALLOWANCE) {
                    return Ok(false);
                }
                *left = match self.read(state, source)? {
                    0 => 0,
                    count => left.saturating_sub(count),
                };
            }
        }
        Ok(true)
    }

    fn read(self: &Arc<Self>, state: &mut State, source: Source) -> io::Result<usize> {
        if state.is_over() {
            return Ok(0);
        }
        let count = self.backend.read(source, &mut state.buffer)?;
        if count == 0 {
            return Ok(0);
        }
        state.last_output = Some(Instant::now());
        let bytes = &state.buffer[..count];
        if let Source::Terminal = source {
            let before = state.output.ends();
            state.output.push(bytes);
            self.pass_on(state, before);
            if !state.output.view.terminal.queries.pending.is_empty() {
                self.reply(state)?;
            }
        } else {
            state.piped[source as usize - 1].push(bytes, self.spec.history);
        }
        Ok(count)
    }

    /// Gives the log and the recording what came after the two offsets.
    fn pass_on(&self, state: &mut State, before: crate::output::Offsets) {
        if let Some(log) = &self.log {
            let text = state.output.tape(Form::Text);
            let kept = text.since(0);
            log.output(
                &state
                    .secrets
                    .mask_live(kept, kept.len() - text.since(before.text).len()),
            );
        }
        if let Some(recording) = &mut state.recording {
            recording.output(state.output.tape(Form::Raw).since(before.raw));
        }
    }

    fn note_exit(&self, state: &mut State) -> io::Result<()> {
        if !state.is_over() {
            let before = state.output.ends();
            state.output.finish();
            self.pass_on(state, before);
            let status = self.backend.status()?;
            state.status = Some(status.ok_or_else(|| io::Error::other("it has no exit status"))?);
        }
        self.wake_all();
        Ok(())
    }

    /// Cuts a full history, once the grid has drawn what goes and no search needs it. Meanwhile the
    /// child is held up, as it would be by a slow terminal.
    fn await_room(&self, state: &mut Locked<'_>) {
        while state.paused || state.output.is_overfull(0) {
            let cut = state.output.cut_point(Form::Raw);
            if state.closing {
                return state.output.cut(|_| u64::MAX);
            } else if state.paused {
                self.room.wait(state);
            } else if state.drawn < cut {
                self.changed.notify_all();
                MutexGuard::unlocked(state, || {
                    let mut grid = self.grid.lock();
                    let _ = self.draw(&mut grid, cut, Deadline::after(Duration::from_millis(10)));
                    MutexGuard::unlock_fair(grid);
                });
            } else {
                let mut needed = [u64::MAX; 2];
                for &(_, stream, offset) in &state.pins {
                    needed[stream as usize] = offset.min(needed[stream as usize]);
                }
                state.output.cut(|form| needed[form as usize]);
                if state.output.is_overfull(0) {
                    self.changed.notify_all();
                    self.room.wait(state);
                }
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::thread;

    use crate::{ErrorKind, Spec, session};

    #[test]
    fn a_panic_in_the_reader_wakes_the_waiters_with_an_error() {
        let cat = session!(Spec::new("cat").timeout(std::time::Duration::MAX));
        let error = thread::scope(|scope| {
            let waiter = scope.spawn(|| cat.try_expect("never"));
            while cat.shared.state.lock().pins.is_empty() {
                thread::yield_now();
            }
            cat.shared.guard_reading(|| panic!("a bug"));
            waiter.join().unwrap().unwrap_err()
        });
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(
            error.to_string().contains("reader panicked: a bug"),
            "{error}"
        );
    }
}
