//! How a test takes turns with the program.

use std::ops::RangeBounds;
use std::sync::Arc;
use std::time::Duration;

use super::base::Spec;
use super::parts::Ignored;
use crate::pattern::Pattern;

impl Spec {
    /// Chooses how the test [takes turns](crate::guide::turns) with the program.
    ///
    /// With no call of this, each input and each look first waits for the child, but goes on after a while
    /// if that is a server, a log or a spinner. A look fails only if an idle child was given an input and has
    /// not finished its answer by the timeout.
    ///
    /// `true` is for a program that always comes back for input:
    ///
    /// - Each input waits until the child is [idle](crate::View::wait_idle) or animates, and each look
    ///   until it is idle. Both fail at the timeout.
    /// - On Linux a wait fails with [`Idle`](crate::ErrorKind::Idle) as soon as the child can do nothing
    ///   more without input. Async waits, waits off the thread that started the session and waits
    ///   through [`within`](crate::View::within) never do.
    ///
    /// With `false`, inputs and looks wait for nothing. That is for typing ahead on purpose, and for looking
    /// in the middle of the child's work.
    pub fn lockstep(mut self, on: bool) -> Self {
        self.turns.lockstep = Some(on);
        self
    }

    /// Sets how long a child that something other than input could wake must show nothing new before
    /// it is [idle](crate::View::wait_idle). A timer of up to this length is waited for. The default is
    /// 120 ms.
    ///
    /// Make it longer than a program's debounce, or zero for a program that ticks but draws its answer
    /// at once. Zero also takes away the half second that a child gets to show a late answer. Where
    /// idleness is timed, the default and the least is 100 ms, and
    /// `EXPECTTY_TIMEOUT_SCALE` multiplies it.
    ///
    /// ```
    /// # use {expectty::Spec, std::time::Duration};
    /// let search = Spec::new("search").settle_time(Duration::from_millis(300));
    /// ```
    pub fn settle_time(mut self, time: Duration) -> Self {
        self.turns.settle_time = Some(time);
        self
    }

    /// Lets the child be [idle](crate::View::wait_idle) although the cells that match keep changing, as
    /// those of a spinner, a clock or a counter do. It chooses cells as
    /// [`Screen::mask`](crate::Screen::mask) does, and several add up.
    ///
    /// Every `Screen` still shows what is there, so a snapshot masks those cells too. An invalid pattern
    /// fails the start.
    ///
    /// ```
    /// # use expectty::{Spec, re};
    /// let app = Spec::new("app").ignore(re("[⠀-⣿]")).ignore(re(r"\d\d:\d\d:\d\d"));
    /// ```
    pub fn ignore(self, pattern: impl Into<Pattern>) -> Self {
        self.ignoring(Ignored::Matches(pattern.into()))
    }

    /// Like [`ignore`](Self::ignore) for an area, as in `ignore_area(70.., 0..1)`. The area is clamped to
    /// the screen. A report names the area that keeps changing.
    pub fn ignore_area(self, cols: impl RangeBounds<u16>, rows: impl RangeBounds<u16>) -> Self {
        self.ignoring(Ignored::Area {
            cols: (cols.start_bound().cloned(), cols.end_bound().cloned()),
            rows: (rows.start_bound().cloned(), rows.end_bound().cloned()),
        })
    }

    fn ignoring(mut self, ignored: Ignored) -> Self {
        Arc::make_mut(&mut self.turns.ignored).push(ignored);
        self
    }
}
