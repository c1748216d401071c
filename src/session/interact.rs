//! Hands the live child to the person at the real terminal.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{mem, thread};

use parking_lot::{Mutex, MutexGuard};

use super::call::{Call, Stop};
use super::{Session, View};
use crate::error::{ErrorKind, Result, or_panic};
use crate::output::Form;
use crate::pty::{Console, Deadline};
use crate::report::{self, Detail};
use crate::spec::check_size;
use crate::term::Modes;

/// There is one real terminal, and tests run in parallel.
static CONSOLE: Mutex<()> = Mutex::new(());
/// A resize is announced by a signal, which belongs to the test's process, so the size is polled.
const SIZE_POLL: Duration = Duration::from_millis(50);
/// Ctrl-\ as a byte, and as the two keyboard protocols that a child can turn on send it.
const LEAVE: [&[u8]; 3] = [b"\x1c", b"\x1b[27;5;92~", b"\x1b[92;5u"];

impl Session {
    /// Hands the live child to the person at the real terminal, until they press Ctrl-\ or it ends.
    ///
    /// The current screen is drawn, and keys and resizes are passed on. Afterwards their terminal and
    /// the session's size are put back. This is the one call with no deadline, so it fails at once if
    /// standard input is not a terminal.
    #[track_caller]
    pub fn interact(&self) {
        or_panic(self.try_interact());
    }

    /// Like [`interact`](Self::interact), but returns the failure.
    #[track_caller]
    pub fn try_interact(&self) -> Result<()> {
        let call = self.call("interact", Detail::None);
        let outcome = call.hand_over("");
        call.finish(outcome, |call| call.tried("the screen could not be drawn"))
    }
}

impl View {
    /// Turns a `try_` call into its panicking twin, after offering the child if `EXPECTTY_ATTACH` asks.
    #[track_caller]
    pub(super) fn or_panic<T>(&self, result: Result<T>) -> T {
        if let Err(error) = &result {
            if self.shared.settings.attach && error.kind() == ErrorKind::Timeout {
                let _ = self
                    .silent_call("attach", Detail::None)
                    .hand_over(&format!("\n{error}\n"));
            }
        }
        or_panic(result)
    }
}

impl Call<'_> {
    /// Each part of an interaction has the whole timeout.
    fn renewed(&self) -> Call<'_> {
        self.view
            .resume(self.step.clone(), Deadline::after(self.view.timeout), None)
    }

    fn hand_over(&self, preamble: &str) -> Result<(), Stop> {
        if !Console::is_present() {
            return Err(Stop::invalid("the test's standard input is not a terminal"));
        }
        let _only = CONSOLE.lock();
        if self.shared.current().is_over() {
            return Err(Stop::Over);
        }
        let test = report::visible(&self.shared.test);
        report::say(&format!(
            "{preamble}\nexpectty: attached to {test}. Ctrl-\\ goes back to the test.\n"
        ));
        let console = Console::take().map_err(console_failed)?;
        let mut state = self.shared.state.lock();
        // The real terminal sees the child's queries, and answers them.
        let (size, answered) = (
            state.terminal().size(),
            mem::take(&mut state.terminal().queries.answered),
        );
        drop(state);

        let outcome = self.relay(&console);

        let mut state = self.shared.state.lock();
        state.terminal().queries.answered = answered;
        let leave = if state.terminal().modes.is_alternate() {
            "\x1b[?1049l"
        } else {
            ""
        };
        drop(state);
        let _ = console.write(&format!("{leave}{}\x1b[9999H\r\n", Modes::RESET));
        self.follow_size(size);
        outcome
    }

    /// A size that the child's terminal refuses leaves it as it was.
    fn follow_size(&self, size: (u16, u16)) {
        if check_size(size).is_ok() && self.shared.state.lock().terminal().size() != size {
            let _ = self.renewed().resize(size);
        }
    }

    fn relay(&self, console: &Console) -> Result<(), Stop> {
        let mut size = console.size().map_err(console_failed)?;
        self.follow_size(size);
        let look = self.shared.look(self.renewed().deadline)?;
        let modes = self.shared.state.lock().terminal().modes.to_escapes();
        // The newlines move what the person was reading into their scrollback.
        let picture = "\n".repeat(size.1.into()) + &modes + &look.screen.to_escapes();
        console.write(&picture).map_err(console_failed)?;

        let (left, drawn) = (AtomicBool::new(false), look.drawn);
        thread::scope(|scope| {
            let shower = thread::Builder::new()
                .spawn_scoped(scope, || self.show_output(console, drawn, &left))?;
            let mut pass_keys = || loop {
                let keys = console.read(Deadline::after(SIZE_POLL))?;
                let leave = LEAVE
                    .iter()
                    .filter_map(|code| memchr::memmem::find(&keys, code))
                    .min();
                if mem::replace(&mut size, console.size()?) != size {
                    self.follow_size(size);
                }
                if let keys @ [_, ..] = &keys[..leave.unwrap_or(keys.len())] {
                    // As on any terminal, keys that the child cannot take are lost.
                    let _ = self
                        .renewed()
                        .turn(&mut (0, 0))
                        .and_then(|mut turn| turn.send(keys));
                }
                if leave.is_some() || shower.is_finished() {
                    return Ok(());
                }
            };
            let outcome = pass_keys();
            let _state = self.shared.state.lock();
            left.store(true, Ordering::Relaxed);
            self.shared.changed.notify_all();
            outcome
        })
        .map_err(console_failed)
    }

    fn show_output(&self, console: &Console, mut shown: u64, left: &AtomicBool) -> io::Result<()> {
        let mut state = self.shared.state.lock();
        loop {
            let (raw, is_last) = (
                state.output.tape(Form::Raw),
                state.is_over() || left.load(Ordering::Relaxed),
            );
            let (kept, new) = (raw.since(0), raw.since(shown).len());
            if new > 0 {
                let text = state.secrets.mask_part(kept, kept.len() - new..kept.len());
                shown = raw.end();
                MutexGuard::unlocked(&mut state, || console.write(&text))?;
            } else if !is_last {
                self.shared.changed.wait(&mut state);
            }
            if is_last {
                return Ok(());
            }
        }
    }
}

fn console_failed(cause: io::Error) -> Stop {
    Stop::Refused(ErrorKind::Io, format!("the real terminal failed: {cause}"))
}
