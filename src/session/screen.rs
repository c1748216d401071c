//! Brings the grid up to date from the raw history, and the calls that look at it.

use std::sync::Arc;

use super::View;
use super::call::{Call, Stop};
use super::failure::Subject;
use super::shared::{Shared, State};
use crate::error::{ErrorKind, Result, or_panic};
use crate::output::Form;
use crate::pattern::Pattern;
use crate::pty::Deadline;
use crate::report::{self, Detail};
use crate::screen::{Grid, Screen};
use crate::spec::check_size;

/// How much raw output is copied at a time. The grid can skip nearly all of a plain piece.
const PIECE: u64 = 512 << 10;
/// Steps that are taken even past the deadline, so that a short output shows on a busy machine.
const SURE_STEPS: usize = 8;

/// A screen, and what it was made from.
pub(super) struct Look {
    pub(super) screen: Screen,
    /// The raw offset that it is drawn up to.
    pub(super) drawn: u64,
    version: (u64, (u16, u16)),
}

fn version(state: &State) -> (u64, (u16, u16)) {
    (
        state.output.whole_until(),
        state.output.view.terminal.size(),
    )
}

impl Shared {
    pub(super) fn draw<'a>(
        &self,
        grid: &'a mut Option<Grid>,
        until: u64,
        deadline: Deadline,
    ) -> Result<&'a mut Grid, Stop> {
        let (grid, mut steps) = (grid.get_or_insert_with(|| Grid::new(self.spec.size)), 0);
        loop {
            let state = self.state.lock();
            let (raw, from) = (state.output.tape(Form::Raw), state.drawn);
            if from >= until {
                return Ok(grid);
            } else if from < raw.start() {
                return Err(Stop::Dropped);
            }
            let piece = raw.between(from, until.min(from + PIECE)).to_owned();
            drop(state);
            let mut done = 0;
            while done < piece.len() && (steps < SURE_STEPS || !deadline.has_passed()) {
                done += grid.step(&piece[done..]);
                steps += 1;
            }
            self.state.lock().drawn += done as u64;
            if done < piece.len() {
                return Err(Stop::Timeout);
            }
        }
    }

    pub(super) fn look(self: &Arc<Self>, deadline: Deadline) -> Result<Look, Stop> {
        let mut grid = deadline.lock(&self.grid).ok_or(Stop::Timeout)?;
        let mut state = self.current();
        let (version, title) = (version(&state), state.terminal().title.clone());
        let (drawn, secrets) = (state.drawn.max(version.0), state.secrets.clone());
        drop(state);
        let screen = self
            .draw(&mut grid, drawn, deadline)?
            .screen(title, secrets);
        Ok(Look {
            screen,
            drawn,
            version,
        })
    }
}

impl View {
    /// What a person would see now, short of a synchronized update that is still open.
    #[track_caller]
    pub fn screen(&self) -> Screen {
        self.or_panic(self.try_screen())
    }

    /// Like [`screen`](Self::screen), but returns the failure if a flood cannot be drawn in time.
    #[track_caller]
    pub fn try_screen(&self) -> Result<Screen> {
        let call = self.silent_call("draw the screen", Detail::None);
        let outcome = self.shared.look(call.last_moment());
        Ok(call.check(outcome)?.screen)
    }

    /// Waits until the screen [contains](Screen::contains) the pattern, and returns that screen. The
    /// read position does not move.
    #[track_caller]
    pub fn expect_screen(&self, pattern: impl Into<Pattern>) -> Screen {
        self.or_panic(self.try_expect_screen(pattern))
    }

    /// Like [`expect_screen`](Self::expect_screen), but returns the failure.
    #[track_caller]
    pub fn try_expect_screen(&self, pattern: impl Into<Pattern>) -> Result<Screen> {
        let pattern = Arc::new(pattern.into());
        pattern.check()?;
        let call = self.call("expect_screen", Detail::Pattern(Arc::clone(&pattern)));
        match call.await_screen(|screen| screen.locate(&pattern).is_some()) {
            Ok(screen) => call.finish(Ok(screen), |_| Default::default()),
            Err(stop) => {
                let wanted = report::pattern(&pattern, &self.shared.state.lock().secrets);
                let words = [
                    format!("expected {wanted} on the screen"),
                    "it did not appear".into(),
                ];
                Err(call.fail(stop, words, Subject::Screen(Some(pattern))))
            }
        }
    }

    /// Waits until `passes` accepts the screen, and returns that screen.
    ///
    /// It is asked now and after each change, but a screen that is replaced at once may be missed. It
    /// never sees half of a synchronized update.
    #[track_caller]
    pub fn wait_screen(&self, passes: impl FnMut(&Screen) -> bool) -> Screen {
        self.or_panic(self.try_wait_screen(passes))
    }

    /// Like [`wait_screen`](Self::wait_screen), but returns the failure.
    #[track_caller]
    pub fn try_wait_screen(&self, passes: impl FnMut(&Screen) -> bool) -> Result<Screen> {
        let call = self.call("wait_screen", Detail::None);
        match call.await_screen(passes) {
            Ok(screen) => call.finish(Ok(screen), |_| Default::default()),
            Err(stop) => {
                let words = [
                    "expected a screen that passes the check".into(),
                    "none appeared".into(),
                ];
                Err(call.fail(stop, words, Subject::Screen(None)))
            }
        }
    }

    /// Changes the size of the terminal and of the screen, and tells the child.
    ///
    /// Programs such as `less` miss a resize that comes between their prompt and their next read, so on
    /// Linux and FreeBSD a busy child first gets up to half a second to fall idle.
    #[track_caller]
    pub fn resize(&self, cols: u16, rows: u16) {
        self.or_panic(self.try_resize(cols, rows));
    }

    /// Like [`resize`](Self::resize), but returns the failure.
    #[track_caller]
    pub fn try_resize(&self, cols: u16, rows: u16) -> Result<()> {
        check_size((cols, rows))?;
        let call = self.call("resize", Detail::Words(format!("to {cols}x{rows}")));
        // A child that stays busy, or has ended, is resized all the same.
        let _ = call.await_idle();
        let outcome = call.resize((cols, rows));
        call.finish(outcome, |call| {
            call.tried("earlier output could not be drawn")
        })
    }

    /// Fails, naming each one, unless these are as they were at the start: echo, line mode, the
    /// cursor, the main screen, mouse reporting and bracketed paste. It does not wait, so call it after
    /// [`wait_exit`](Self::wait_exit). Windows does not show the first two.
    #[track_caller]
    pub fn assert_restored(&self) {
        let call = self.call("assert_restored", Detail::None);
        let mut left = self.shared.current().terminal().modes.unrestored();
        #[cfg(unix)]
        if let Some(now) = self.shared.backend.discipline() {
            left.splice(..0, (!now.line_mode).then_some("raw mode"));
            let echo = if now.echo { "echo on" } else { "echo off" };
            left.splice(..0, (now.echo != self.shared.spec.echo).then_some(echo));
        }
        let outcome = match &mut left[..] {
            [] => Ok(()),
            left => Err(Stop::invalid(format!(
                "it was left with: {}",
                left.join(", ")
            ))),
        };
        or_panic(call.finish(outcome, |_| {
            ["expected the terminal to be restored".into(), String::new()]
        }));
    }
}

impl Call<'_> {
    fn await_screen(&self, mut passes: impl FnMut(&Screen) -> bool) -> Result<Screen, Stop> {
        loop {
            let late = self.deadline.has_passed();
            let look = self.shared.look(self.last_moment())?;
            // A resize, or a full history, can force the grid into an open update.
            if look.drawn == look.version.0 && passes(&look.screen) {
                return Ok(look.screen);
            }
            self.wait(&mut self.shared.state.lock(), |state| {
                version(state) != look.version
            })?;
            if late {
                return Err(Stop::Timeout);
            }
        }
    }

    /// All earlier output is drawn at the old size first, while nothing more is read.
    pub(super) fn resize(&self, size: (u16, u16)) -> Result<(), Stop> {
        let shared = self.shared;
        let mut grid = self.deadline.lock(&shared.grid).ok_or(Stop::Timeout)?;
        shared.current().paused = true;
        let mut resize = || {
            let end = shared.state.lock().output.tape(Form::Raw).end();
            let grid = shared.draw(&mut grid, end, self.last_moment())?;
            let refused = |error: crate::Error| Stop::Refused(ErrorKind::Io, error.to_string());
            shared.backend.resize(size).map_err(refused)?;
            let cursor = grid.resize(size);
            let mut state = shared.state.lock();
            state.output.view.resize(size, cursor);
            state
                .recording
                .iter_mut()
                .for_each(|recording| recording.resize(size));
            Ok(())
        };
        let outcome = resize();
        shared.state.lock().paused = false;
        shared.room.notify_one();
        shared.changed.notify_all();
        outcome
    }
}
