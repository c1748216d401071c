//! The timers that send a signal: `alarm`, `setitimer` and POSIX timers. The kernel never sees them.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use libc::{c_long, pid_t};
use nix::errno::Errno;

use super::arch;
use super::memory::{Memory, Unit};
use super::timers::{Base, Key, Timers};
use crate::pty::unix::signal;

/// The kernel numbers a process's timers from 0, and those on processor time stay with it.
const FIRST_ID: i32 = 1 << 30;

/// One process's POSIX timers, by their ids.
pub(super) struct Alarms {
    pid: pid_t,
    posix: HashMap<i32, PosixTimer>,
}

struct PosixTimer {
    base: Base,
    /// It is 0 for a timer that is only read.
    signal: i32,
    value: u64,
    thread: Option<pid_t>,
}

/// Sets a timer from an `itimerspec` or an `itimerval` at the address `new`, and writes its old setting to
/// `old`. With a `base`, the time is a reading of that clock.
pub(super) fn set_timer(
    key: Key,
    [new, old]: [u64; 2],
    unit: Unit,
    base: Option<Base>,
    memory: &Memory,
    timers: &mut Timers,
) -> nix::Result<u64> {
    let interval = memory.read_time(new, unit)?;
    let time = memory.read_time(new + 16, unit)?;
    memory.write_times(old, unit, &timers.setting(key))?;
    arm(key, time, interval, base, timers);
    Ok(0)
}

fn arm(key: Key, time: Duration, interval: Duration, base: Option<Base>, timers: &mut Timers) {
    let mut timer = timers.timer(time, base);
    timer.interval = interval;
    if time.is_zero() {
        timers.cancel(key);
    } else {
        timers.set(key, timer);
    }
}

impl Alarms {
    pub(super) fn new(pid: pid_t) -> Self {
        Self {
            pid,
            posix: HashMap::new(),
        }
    }

    /// Gives the call's result, or `None` if it is not one of these or is left to the kernel.
    pub(super) fn answer(
        &mut self,
        number: c_long,
        args: [u64; 6],
        memory: &Memory,
        timers: &mut Timers,
    ) -> Option<nix::Result<u64>> {
        let alarm = Key::Alarm(self.pid);
        let is_real = args[0] as i32 == libc::ITIMER_REAL;
        let id = args[0] as i32;
        let posix = Key::Posix(self.pid, id);
        let tell = |key, unit| {
            memory
                .write_times(args[1], unit, &timers.setting(key))
                .map(|()| 0)
        };
        Some(match number {
            arch::ALARM => {
                let [_, left] = timers.setting(alarm);
                arm(
                    alarm,
                    Duration::from_secs((args[0] as u32).into()),
                    Duration::ZERO,
                    None,
                    timers,
                );
                Ok((left.as_secs_f64().round() as u64).max((!left.is_zero()).into()))
            }
            libc::SYS_setitimer if is_real => set_timer(
                alarm,
                [args[1], args[2]],
                Unit::Micros,
                None,
                memory,
                timers,
            ),
            libc::SYS_getitimer if is_real => tell(alarm, Unit::Micros),
            libc::SYS_timer_create => self.create(Base::of(args[0])?, args, memory),
            libc::SYS_timer_settime => {
                let base = Some(self.posix.get(&id)?.base);
                let base = base.filter(|_| args[1] as i32 & libc::TIMER_ABSTIME != 0);
                set_timer(posix, [args[2], args[3]], Unit::Nanos, base, memory, timers)
            }
            libc::SYS_timer_gettime if self.posix.contains_key(&id) => tell(posix, Unit::Nanos),
            libc::SYS_timer_getoverrun if self.posix.contains_key(&id) => Ok(0),
            libc::SYS_timer_delete => {
                self.posix.remove(&id)?;
                timers.cancel(posix);
                Ok(0)
            }
            _ => return None,
        })
    }

    /// A `sigevent` begins with a value of eight bytes, a signal, a way to notify and a thread.
    fn create(
        &mut self,
        base: Base,
        [_, event, place, ..]: [u64; 6],
        memory: &Memory,
    ) -> nix::Result<u64> {
        let id = self.posix.keys().max().map_or(FIRST_ID, |id| id + 1);
        let mut timer = PosixTimer {
            base,
            signal: libc::SIGALRM,
            value: id as u64,
            thread: None,
        };
        if event != 0 {
            let field = |offset| memory.read(event + offset).map(i32::from_le_bytes);
            timer.value = u64::from_le_bytes(memory.read(event)?);
            timer.thread = (field(12)? == libc::SIGEV_THREAD_ID).then_some(field(16)?);
            timer.signal = match (field(12)?, field(8)?) {
                (libc::SIGEV_NONE, _) => 0,
                (_, signal @ 1..=64) if timer.thread.is_none_or(|it| it > 0) => signal,
                _ => return Err(Errno::EINVAL),
            };
        }
        memory.write(place, &id.to_le_bytes())?;
        self.posix.insert(id, timer);
        Ok(0)
    }

    /// Sends the signal of this POSIX timer, or that of `alarm`.
    pub(super) fn fire(&self, id: Option<i32>) -> io::Result<()> {
        match id.and_then(|id| self.posix.get(&id)) {
            Some(timer) => signal::from_timer(self.pid, timer.thread, timer.signal, timer.value),
            None => signal::from_timer(self.pid, None, libc::SIGALRM, 0),
        }
    }

    /// POSIX timers end at an `exec`, which the timer of `alarm` outlasts.
    pub(super) fn cancel_posix(&self, timers: &mut Timers) {
        for &id in self.posix.keys() {
            timers.cancel(Key::Posix(self.pid, id));
        }
    }
}
