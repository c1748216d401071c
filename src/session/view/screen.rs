//! The screen, its size and the terminal's modes.

use std::sync::Arc;
use std::time::Duration;

use super::base::View;
use crate::error::{Result, or_panic};
use crate::pattern::Pattern;
use crate::report::Aim;
use crate::screen::Screen;
use crate::session::call::{gone, look, redraw, restored, screen, stays};
use crate::spec::check_size;

impl View {
    /// What a person would see now, short of a [synchronized update](crate::guide::turns#how-long-a-call-waits) that
    /// is still open. It first [waits for the child](crate::guide::turns) to finish drawing.
    #[must_use = "this checks nothing by itself: to only wait, call `wait_idle`"]
    #[track_caller]
    pub fn screen(&self) -> Screen {
        self.or_panic(self.try_screen())
    }

    /// Like [`screen`](Self::screen), but returns the failure.
    #[track_caller]
    pub fn try_screen(&self) -> Result<Screen> {
        self.call("screen", Aim::Screen).run(look::screen)
    }

    /// Waits until the screen [contains](Screen::contains) the pattern, and returns that screen. The
    /// read position does not move.
    ///
    /// That can be in the middle of a repaint. So the child then gets up to half a second to become idle,
    /// and the finished screen is returned if it has the pattern too. If the screen had the pattern before
    /// the last input or resize, this first waits for the child to handle that, for as long as
    /// [`screen`](Self::screen) would or until the child animates. With `lockstep(false)` it does neither.
    #[track_caller]
    pub fn expect_screen(&self, pattern: impl Into<Pattern>) -> Screen {
        self.or_panic(self.try_expect_screen(pattern))
    }

    /// Like [`expect_screen`](Self::expect_screen), but returns the failure.
    #[track_caller]
    pub fn try_expect_screen(&self, pattern: impl Into<Pattern>) -> Result<Screen> {
        let pattern = self.checked(pattern)?;
        self.call("expect_screen", Aim::OnScreen(Arc::clone(&pattern)))
            .run(|call| Ok(look::give(call, screen::showing(call, &pattern)?.screen)))
    }

    /// Waits until `passes` accepts the screen, and returns that screen.
    ///
    /// It is asked now and after each change, but a screen that is replaced at once may be missed. It
    /// sees a [synchronized update](crate::guide::turns#how-long-a-call-waits) only once that has closed or
    /// timed out. It may also be asked about the finished screen and the one from before the last input, as in
    /// [`expect_screen`](Self::expect_screen).
    #[track_caller]
    pub fn wait_screen(&self, passes: impl FnMut(&Screen) -> bool) -> Screen {
        self.or_panic(self.try_wait_screen(passes))
    }

    /// Like [`wait_screen`](Self::wait_screen), but returns the failure.
    #[track_caller]
    pub fn try_wait_screen(&self, passes: impl FnMut(&Screen) -> bool) -> Result<Screen> {
        self.call("wait_screen", Aim::PassingScreen)
            .run(|call| Ok(look::give(call, screen::passing(call, passes)?)))
    }

    /// Waits until the pattern is not on the screen, and returns that screen. It first waits as
    /// [`screen`](Self::screen) does.
    ///
    /// ```no_run
    /// # let app = expectty::Session::spawn(expectty::Spec::new("app")).unwrap();
    /// app.expect_screen("Loading");
    /// let screen = app.expect_gone("Loading");
    /// assert!(screen.contains("3 files"));
    /// ```
    ///
    /// It judges only the screens of a child that
    /// [listens or rests](crate::guide::turns#what-the-child-can-be-doing), under every setting, and has
    /// printed something. So neither the blank before the program's start passes, nor one within a repaint. If
    /// the child animates, the pattern must stay away for twice the [settle time](crate::Spec::settle_time). Where idleness is
    /// timed, a repaint that sleeps for longer than the settle time passes for finished.
    ///
    /// It fails with [`Exited`](crate::ErrorKind::Exited) if the child has ended, since a crash can take
    /// the text away too.
    #[track_caller]
    pub fn expect_gone(&self, pattern: impl Into<Pattern>) -> Screen {
        self.or_panic(self.try_expect_gone(pattern))
    }

    /// Like [`expect_gone`](Self::expect_gone), but returns the failure.
    #[track_caller]
    pub fn try_expect_gone(&self, pattern: impl Into<Pattern>) -> Result<Screen> {
        let pattern = self.checked(pattern)?;
        self.call("expect_gone", Aim::Gone(Arc::clone(&pattern)))
            .run(|call| Ok(look::give(call, gone::expect(call, &pattern)?)))
    }

    /// Checks that `passes` accepts the screen now and after each change, for this long. It first waits as
    /// [`screen`](Self::screen) does.
    ///
    /// ```no_run
    /// # use std::time::Duration;
    /// # let app = expectty::Session::spawn(expectty::Spec::new("app")).unwrap();
    /// app.press(expectty::Key::Char('p'));
    /// app.assert_stays(Duration::from_secs(1), |screen| screen.contains("Paused"));
    /// ```
    ///
    /// It fails with [`Changed`](crate::ErrorKind::Changed) at the first screen that does not pass, and the
    /// report shows that one. It fails with [`Exited`](crate::ErrorKind::Exited) if the child ends. The
    /// duration is added to the timeout, and `EXPECTTY_TIMEOUT_SCALE` does not multiply it.
    ///
    /// Most programs erase before they draw, so not every screen is judged:
    ///
    /// | The program | The check is given |
    /// | --- | --- |
    /// | Draws, and then sleeps or waits, however briefly | That screen. On Linux that also holds while another of its threads goes on with a long job |
    /// | Erases, computes, and draws again | Only the last of those screens |
    /// | Is within a synchronized update | Nothing until the update closes or times out |
    /// | Draws frame after frame, and may never sleep | Each [frame](Self::frames), except those between an erasure and the drawing that follows it |
    /// | Is still at work when the duration ends | The screen that it finishes. After half a second the screen as it stands is tried, and if that does not pass, the call waits on until the timeout |
    ///
    /// The system does not announce that a program has fallen asleep, so that is checked every millisecond after output, or
    /// every 10 ms where idleness is [timed](crate::guide::turns#where-idleness-is-timed). A screen that stands for less can be
    /// missed. If a busy machine keeps the test from looking for over 25 ms, the frames from that time are judged instead. A
    /// screen that was merely erased is then missed, because the bytes do not tell how long it stood. Under a
    /// [virtual clock](crate::guide::clock) no sleep is missed. Lines that scroll by while the program works are no screens of
    /// their own, so check a log with [`contains`](Self::contains).
    #[track_caller]
    pub fn assert_stays(&self, duration: Duration, passes: impl FnMut(&Screen) -> bool) {
        self.or_panic(self.try_assert_stays(duration, passes));
    }

    /// Like [`assert_stays`](Self::assert_stays), but returns the failure.
    #[track_caller]
    pub fn try_assert_stays(
        &self,
        duration: Duration,
        passes: impl FnMut(&Screen) -> bool,
    ) -> Result<()> {
        self.call("assert_stays", Aim::Stays(duration))
            .run(|call| stays::assert(call, duration, passes))
    }

    /// Each screen that the child has shown after this view's mark, in order, so that one which was
    /// overwritten at once can still be checked. It first waits as [`screen`](Self::screen) does.
    ///
    /// ```no_run
    /// # let app = expectty::Session::spawn(expectty::Spec::new("app")).unwrap();
    /// app.wait_success();
    /// assert!(app.frames().iter().any(|frame| frame.contains("50%")));
    /// ```
    ///
    /// Frames depend on the bytes alone, and not on how they were read. A synchronized update ends a
    /// frame when the child closes it, and none ends within it, even if it has timed out. So the frames of a running
    /// child stop where it has left one open. Outside an update, a frame ends:
    ///
    /// - before the child draws or erases at or before the last cell that it drew or erased, so a
    ///   program that erases and then draws has the blank between as a frame;
    /// - before and after the screen is cleared, or switched to or from the alternate one;
    /// - where the cursor is shown or hidden, as ratatui does after each draw;
    /// - before a resize or a synchronized update, and at the end of the output.
    ///
    /// Of [equal](Screen) frames in a row the last is kept. Lines that only scroll by are one frame, and
    /// are in the [`transcript`](Self::transcript). The screen as it stood at the mark is left out, so
    /// there is no frame until there is output. On Windows the frames are those that ConPTY paints,
    /// and it may join several of the child's into one.
    ///
    /// Each call draws the output again. It fails with
    /// [`HistoryDropped`](crate::ErrorKind::HistoryDropped) if it needs output that is gone, and with
    /// [`Invalid`](crate::ErrorKind::Invalid) if the frames would take more than 256 MiB. Frames share
    /// their equal rows, so that is over 100,000 steps of a progress bar that is 80 columns wide.
    #[must_use]
    #[track_caller]
    pub fn frames(&self) -> Vec<Screen> {
        self.or_panic(self.try_frames())
    }

    /// Like [`frames`](Self::frames), but returns the failure.
    #[track_caller]
    pub fn try_frames(&self) -> Result<Vec<Screen>> {
        self.quiet_call("draw the frames", Aim::ACTION)
            .look(redraw::frames)
    }

    /// Changes the size of the terminal and of the screen, and tells the child.
    ///
    /// Programs such as `less` miss a resize that comes between their prompt and their next read, so the
    /// child first gets up to half a second to become idle, or with `lockstep(false)` to stop working.
    #[track_caller]
    pub fn resize(&self, cols: u16, rows: u16) {
        self.or_panic(self.try_resize(cols, rows));
    }

    /// Like [`resize`](Self::resize), but returns the failure.
    #[track_caller]
    pub fn try_resize(&self, cols: u16, rows: u16) -> Result<()> {
        check_size((cols, rows))?;
        self.call("resize", Aim::Action(format!("to {cols}x{rows}")))
            .run(|call| screen::resize(call, (cols, rows)))
    }

    /// Fails, naming each one, if the child has left anything that would harm the next program: a
    /// terminal setting such as echo, line mode or `opost` changed, the cursor hidden, the alternate
    /// screen, mouse or focus reports, bracketed paste, kitty or modifyOtherKeys keys, a scroll region,
    /// wrapping off, insert, origin or newline mode, line drawing, a colour, reverse video, an open
    /// link or synchronized update, a progress indicator, reports of the colour scheme or the size, or
    /// a changed palette, foreground, background or cursor colour. The cursor's shape, the application
    /// keypad and cursor keys, `ixon` and `iutf8` may stay.
    ///
    /// A colour is restored by its reset sequence, by popping the colours that were pushed, or by
    /// setting the value that a query gave.
    ///
    /// Call it after [`wait_exit`](Self::wait_exit). Windows' console host hides much of this. There the call
    /// judges the rest, and when it passes, it prints `PARTLY SKIPPED` and what it could not judge. Run the test on
    /// Unix too, to have all of it judged.
    ///
    /// | What the child leaves | Windows' own console host | A `conpty.dll` that passes output through |
    /// | --- | --- | --- |
    /// | A hidden cursor, bracketed paste, reverse video, a changed palette, a progress indicator | Judged | Judged |
    /// | The alternate screen, and the modes of the mouse and the keys | Judged if that version passes them on | Judged |
    /// | A colour, an attribute, a link, line drawing, a scroll region, wrapping off, and insert, origin or newline mode | Hidden | Judged |
    /// | Echo, line mode and focus reports | Hidden | Hidden |
    #[track_caller]
    pub fn assert_restored(&self) {
        or_panic(self.try_assert_restored());
    }

    /// Like [`assert_restored`](Self::assert_restored), but returns the failure, which is
    /// [`Invalid`](crate::ErrorKind::Invalid).
    #[track_caller]
    pub fn try_assert_restored(&self) -> Result<()> {
        self.call("assert_restored", Aim::Restored)
            .run(restored::restored)
    }
}
