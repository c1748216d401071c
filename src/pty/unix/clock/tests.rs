use std::time::Duration;

use super::timers::{Base, Key, Timers};
use crate::pty::HORIZON;

const DATE: Duration = Duration::from_secs(1_000_000);
const UPTIME: Duration = Duration::from_secs(50);
const A: Key = Key::Alarm(7);
const F: Key = Key::File(7);
const W: Key = Key::Wait(7);

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// The numbers are milliseconds.
#[derive(Clone, Copy)]
enum Step {
    After(Key, u64),
    /// The time until it first fires, and its interval.
    Every(Key, u64, u64),
    /// When the date is so far past its start.
    At(Key, u64),
    Cancel(Key),
    /// Where to move to, where that ends, and what fires there.
    Move(u64, u64, Option<Key>),
}

use Step::{After, At, Cancel, Every, Move};

#[rustfmt::skip]
const TABLE: [(&str, &[Step]); 10] = [
    ("with no timer it goes all the way", &[Move(90, 90, None)]),
    ("it never goes back",                &[Move(90, 90, None), Move(10, 90, None)]),
    ("a timer fires when it is due",      &[After(W, 50), Move(49, 49, None), Move(50, 50, Some(W)), Move(90, 90, None)]),
    ("a move ends at the first timer",    &[After(A, 70), After(W, 20), Move(90, 20, Some(W)), Move(90, 70, Some(A))]),
    ("those that coincide take turns",    &[After(W, 20), After(F, 20), After(A, 20), Move(90, 20, Some(A)), Move(20, 20, Some(F)), Move(90, 20, Some(W))]),
    ("a new setting replaces the old",    &[After(W, 20), Move(10, 10, None), After(W, 20), Move(90, 30, Some(W)), Move(90, 90, None)]),
    ("a cancelled one never fires",       &[Every(A, 20, 20), Move(90, 20, Some(A)), Cancel(A), Move(90, 90, None)]),
    ("an interval does not drift",        &[Every(F, 5, 30), Move(90, 5, Some(F)), Move(90, 35, Some(F)), Move(90, 65, Some(F)), Move(90, 90, None)]),
    ("a past moment is due at once",      &[Move(40, 40, None), At(F, 10), Move(90, 40, Some(F))]),
    ("the lead does not show in a moment", &[After(W, 10), Move(90, 10, Some(W)), At(F, 60), Move(90, 60, Some(F))]),
];

#[test]
fn timers_fire_one_at_a_time_and_in_order() {
    for (name, steps) in TABLE {
        let mut timers = Timers::new(DATE, UPTIME);
        for &step in steps {
            match step {
                After(key, time) => timers.set(key, timers.timer(ms(time), None)),
                At(key, time) => timers.set(key, timers.timer(DATE + ms(time), Some(Base::Date))),
                Every(key, time, interval) => {
                    let mut timer = timers.timer(ms(time), None);
                    timer.interval = ms(interval);
                    timers.set(key, timer);
                }
                Cancel(key) => timers.cancel(key),
                Move(to, reached, fired) => {
                    assert_eq!(timers.move_towards(ms(to)), fired, "{name}");
                    assert_eq!(timers.now(), ms(reached), "{name}");
                }
            }
        }
    }
}

#[test]
fn after_each_wait_more_than_its_length_has_passed() {
    let mut timers = Timers::new(DATE, UPTIME);
    for round in 1..=3 {
        let before = timers.reading(Base::Uptime);
        timers.set(W, timers.timer(ms(250), None));
        timers.move_towards(HORIZON);
        assert_eq!(
            timers.reading(Base::Uptime) - before,
            ms(250) + Duration::from_nanos(1)
        );
        assert_eq!(timers.now(), round * ms(250));
    }
    assert_eq!(
        timers.reading(Base::Date) - DATE,
        timers.reading(Base::Uptime) - UPTIME
    );
}

#[test]
fn a_timer_beyond_the_horizon_is_endless() {
    let mut timers = Timers::new(DATE, UPTIME);
    timers.set(W, timers.timer(Duration::MAX, None));
    assert_eq!(timers.next(), None);
    assert_eq!(timers.move_towards(Duration::MAX), None);
    assert_eq!(timers.now(), HORIZON);
}

#[test]
fn a_timer_that_is_due_does_not_read_as_off() {
    let mut timers = Timers::new(DATE, UPTIME);
    assert_eq!(timers.setting(F), [Duration::ZERO; 2]);
    timers.set(F, timers.timer(UPTIME, Some(Base::Uptime)));
    assert_eq!(timers.setting(F), [Duration::ZERO, Duration::from_nanos(1)]);
}
