//! The settings of the virtual clock.

use std::time::SystemTime;

use super::base::Spec;

impl Spec {
    /// Makes the clocks and the timers of the child and its descendants follow the test, and not real time.
    /// See [the virtual clock](crate::guide::clock).
    ///
    /// The child's time stands still until the test waits or calls [`advance`](crate::View::advance), and then
    /// jumps from timer to timer. The date starts as the real one.
    ///
    /// ```no_run
    /// # use {expectty::{Spec, session}, std::time::Duration};
    /// let app = session!(Spec::new("app").virtual_clock(true));
    /// app.advance(Duration::from_secs(30));
    /// assert!(app.screen().contains("Timed out"));
    /// ```
    ///
    /// It works on Linux, on x86-64 and aarch64. The start fails with [`Invalid`](crate::ErrorKind::Invalid)
    /// elsewhere, where the system refuses tracing, and together with `lockstep(false)` or `keep_daemons`.
    pub fn virtual_clock(mut self, on: bool) -> Self {
        self.turns.has_clock = on;
        self
    }

    /// Turns the [virtual clock](Self::virtual_clock) on, and starts it at this date, which must be from 1970
    /// to 2199. The child shows it in its own time zone, so set `TZ` for a snapshot.
    ///
    /// ```
    /// # use {expectty::Spec, std::time::{Duration, UNIX_EPOCH}};
    /// let noon = UNIX_EPOCH + Duration::from_secs(1_750_075_200);
    /// let calendar = Spec::new("cal").clock_starts_at(noon).env("TZ", "UTC");
    /// ```
    pub fn clock_starts_at(mut self, date: SystemTime) -> Self {
        self.turns.clock_start = Some(date);
        self.virtual_clock(true)
    }
}
