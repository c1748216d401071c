//! Every time limit that bears on whose turn it is.

use std::time::Duration;

/// A render loop sleeps no longer than this between frames, and draws for at least as long.
pub(super) const FRAME: Duration = Duration::from_millis(100);
/// No pause within one drawing is taken to be longer than this.
pub(super) const DRAWING_PAUSE: Duration = Duration::from_millis(10);
/// A child that has slept this long between two observations may have shown a screen that neither saw.
pub(super) const UNWATCHED: Duration = Duration::from_millis(25);
/// What a child that polls may need beyond its naps to take a key.
pub(super) const POLLING_SLACK: Duration = Duration::from_millis(20);
/// Longer than most programs wait after Escape to see whether a sequence follows.
pub(super) const ESCAPE_GAP: Duration = Duration::from_millis(60);
/// The longest that any common program waits after Escape: curses takes a second.
pub(super) const ESCAPE_TIMER: Duration = Duration::from_millis(1000);
/// Where idleness is timed, the least time between two keys. tmux takes keys that are less than a millisecond
/// apart for a paste, and ignores their bindings.
pub(crate) const KEY_GAP: Duration = Duration::from_millis(2);
/// How long a person's key waits for the child to take the one before. A person does not notice this lag.
pub(super) const RECORDED_KEY: Duration = Duration::from_millis(50);

/// The limits of one session. Those that allow for a slow machine grow with the timeout scale, and those
/// that describe a program's own timers do not.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// How long a child that a timer could wake must show nothing new. A timer within this is *short*.
    pub(crate) settle: Duration,
    /// The same where idleness is timed.
    pub(crate) timed_settle: Duration,
    /// How long to wait for a timer's signal before ruling one out, even at a settle time of zero.
    pub(super) signal: Duration,
    /// How long a call waits for a child that may never come to rest.
    pub(crate) half_second: Duration,
    /// How long a child that a timer could wake gets to show any answer at all.
    pub(super) late_answer: Duration,
    /// `half_second`, or longer if it takes longer to tell an idle child from one that animates.
    pub(super) answer: Duration,
    /// Stands for [`DRAWING_PAUSE`] under `EXPECTTY_SHAKE`, which makes pauses of its own.
    pub(crate) shaken_drawing: Duration,
    /// A silence that is taken for a pause, where nothing better can be seen.
    pub(crate) quiet: Duration,
    /// How long a child naps before it is given an input, to see whether it polls.
    pub(super) napping: Duration,
    /// How long that child is then watched, to see whether it takes the input.
    pub(super) trial: Duration,
    /// Where idleness is timed, how long a child that shows no sign of life is taken to be starting.
    pub(super) silent_start: Duration,
    /// The same in lockstep, and for `wait_idle`.
    pub(super) strict_silent_start: Duration,
    /// How long a child gets to come to its first prompt, and to show a line.
    pub(crate) prompt: Duration,
    /// How long the next input waits for Escape to be read.
    pub(super) escape_unread: Duration,
    /// How long `press_until` goes on without a new screen, if a timer could still bring one.
    pub(crate) repeating: Duration,
    /// How long the function of a `child!` gets to act on the last input.
    pub(super) last_answer: Duration,
    /// How long a synchronized update may stay open.
    pub(crate) update: Duration,
    /// How much processor time a child may use without a sleep before its virtual clock is let go.
    pub(crate) spin: Duration,
    pub(crate) has_clock: bool,
}

impl Limits {
    pub(crate) fn new(
        settle: Option<Duration>,
        has_clock: bool,
        scaled: impl Fn(Duration) -> Duration,
    ) -> Self {
        let ms = Duration::from_millis;
        let usual_settle = ms(120);
        let exact_settle = settle.unwrap_or(usual_settle);
        let timed_settle = scaled(settle.unwrap_or_default().max(ms(100)));
        // On a virtual clock, no machine is slow.
        let childs = |time| if has_clock { time } else { scaled(time) };
        Self {
            settle: exact_settle,
            timed_settle,
            signal: settle.unwrap_or_default().max(usual_settle),
            half_second: scaled(ms(500)),
            late_answer: childs(ms(500)),
            answer: scaled(ms(500)).max(timed_settle.max(exact_settle).saturating_mul(2)),
            shaken_drawing: ms(30),
            quiet: scaled(ms(100)),
            napping: childs(ms(1000)),
            trial: scaled(ms(2000)),
            silent_start: scaled(ms(2000)),
            strict_silent_start: scaled(ms(5000)),
            prompt: scaled(ms(2000)),
            escape_unread: scaled(ms(5000)),
            repeating: scaled(ms(3000)),
            last_answer: scaled(crate::pty::function::LAST_ANSWER),
            update: scaled(ms(1000)),
            spin: scaled(ms(2000)),
            has_clock,
        }
    }
}
