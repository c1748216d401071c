//! How a test takes turns with the program.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::time::Duration;

use super::base::Spec;
use crate::error::Result;
use crate::pattern::Pattern;
use crate::secrets::Secrets;

#[derive(Clone, Debug, Default)]
pub(crate) struct Turns {
    pub(crate) lockstep: bool,
    pub(crate) settle_time: Option<Duration>,
    pub(crate) ignored: Arc<Vec<Ignored>>,
}

/// Cells whose changes are nothing new.
#[derive(Clone, Debug)]
pub(crate) enum Ignored {
    Matches(Pattern),
    Area {
        cols: (Bound<u16>, Bound<u16>),
        rows: (Bound<u16>, Bound<u16>),
    },
}

impl Turns {
    pub(crate) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.ignored.iter().filter_map(|ignored| match ignored {
            Ignored::Matches(pattern) => Some(pattern),
            Ignored::Area { .. } => None,
        })
    }

    pub(super) fn validate(&self) -> Result<()> {
        (self.patterns()).try_for_each(|pattern| pattern.check(&Secrets::default()))
    }
}

impl Spec {
    /// Makes the test take turns with the program, as a person would. The default is off.
    ///
    /// - Each input first waits until the child is [idle](crate::View::wait_idle). One that keeps
    ///   drawing gets the input after twice the [settle time](Self::settle_time). Keys in a row, with no
    ///   Enter among them, wait only until it is listening, so they still make a chord.
    /// - `resize`, Ctrl-S, Ctrl-Q and the keys that raise a signal wait for at most half a second.
    /// - `mark`, `screen`, `text`, `contains` and the other immediate looks first wait until it is
    ///   idle, and panic at the timeout.
    /// - [`expect_screen`](crate::View::expect_screen) and `wait_screen` return the finished screen, and
    ///   do not take the one from before the last input for its answer.
    /// - On Linux a wait fails with [`Idle`](crate::ErrorKind::Idle) as soon as the child can do nothing
    ///   more without input. Async waits, waits off the thread that started the session and waits
    ///   through [`within`](crate::View::within) never do.
    ///
    /// It is exact on Linux and timed elsewhere: see [lockstep](crate::guide::lockstep).
    pub fn lockstep(mut self, on: bool) -> Self {
        self.turns.lockstep = on;
        self
    }

    /// Sets how long a child that something other than input could wake must show nothing new before
    /// it is [idle](crate::View::wait_idle). A timer of up to this length is waited for. The default is
    /// 120 ms.
    ///
    /// Make it longer than a program's debounce, or zero for a program that ticks but draws its answer
    /// at once. Where idleness is timed, the default and the least is 100 ms, and
    /// `EXPECTTY_TIMEOUT_SCALE` multiplies it.
    ///
    /// ```
    /// # use {expectty::Spec, std::time::Duration};
    /// let search = Spec::new("search").lockstep(true).settle_time(Duration::from_millis(300));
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
    /// let app = Spec::new("app").lockstep(true).ignore(re("[⠀-⣿]")).ignore(re(r"\d\d:\d\d:\d\d"));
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
