//! The calls that wait with a timeout.
//!
//! Such a call is made with an endless timeout, and its real one goes in the table. When that is due, the
//! thread is interrupted and makes the call again with a timeout of zero. So the result is always the kernel's.

use std::time::Duration;

use libc::c_long;

use super::arch;
use super::memory::{Memory, Unit};
use super::ptrace::Registers;
use super::timers::{Base, Timer, Timers};
use super::vdso::Vdso;

pub(super) const FUTEX_WAITV: c_long = 449;
pub(super) const FUTEX_WAIT: c_long = 455;
pub(super) const FUTEX_LOCK_PI2: i32 = 13;

/// The kernel's own results for an interrupted call, which a program never sees. With each it makes the call
/// again: unless a handler forbids that, unless a handler runs, and with what is left of its timeout.
const RESTART: i64 = -512;
const RESTART_UNLESS_HANDLED: i64 = -514;
const RESTART_THE_REST: i64 = -516;
const INTERRUPTED: i64 = -(libc::EINTR as i64);

/// How a call takes its timeout.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Millis,
    Length,
    /// A length that the kernel replaces with what is left of it.
    Updated(Unit),
    /// A length, with what is left written to the next argument if the call is interrupted.
    Sleep,
    Moment(Base),
}

/// Which argument is the timeout. It gives `None` for a call that has none, or one on a clock that stays real.
fn timeout_of(number: c_long, args: [u64; 6]) -> Option<(usize, Form)> {
    use Form::{Length, Millis, Moment, Sleep, Updated};
    Some(match number {
        arch::POLL => (2, Millis),
        arch::EPOLL_WAIT | libc::SYS_epoll_pwait => (3, Millis),
        arch::SELECT => (4, Updated(Unit::Micros)),
        libc::SYS_pselect6 => (4, Updated(Unit::Nanos)),
        libc::SYS_ppoll => (2, Updated(Unit::Nanos)),
        libc::SYS_rt_sigtimedwait => (2, Length),
        libc::SYS_epoll_pwait2 | libc::SYS_semtimedop => (3, Length),
        libc::SYS_io_getevents => (4, Length),
        libc::SYS_mq_timedsend | libc::SYS_mq_timedreceive => (4, Moment(Base::Date)),
        libc::SYS_nanosleep => (0, Sleep),
        libc::SYS_clock_nanosleep => {
            match (Base::of(args[0])?, args[1] as i32 & libc::TIMER_ABSTIME) {
                (_, 0) => (2, Sleep),
                (base, _) => (2, Moment(base)),
            }
        }
        libc::SYS_futex => match args[1] as i32 & libc::FUTEX_CMD_MASK {
            libc::FUTEX_WAIT => (3, Length),
            libc::FUTEX_LOCK_PI => (3, Moment(Base::Date)),
            _ if args[1] as i32 & libc::FUTEX_CLOCK_REALTIME != 0 => (3, Moment(Base::Date)),
            _ => (3, Moment(Base::Uptime)),
        },
        FUTEX_WAITV => (3, Moment(Base::of(args[4])?)),
        FUTEX_WAIT => (4, Moment(Base::of(args[5])?)),
        _ => return None,
    })
}

/// A call that a thread waits in, or is about to make again.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    /// As the program made it.
    call: Registers,
    arg: usize,
    form: Form,
    /// `None` if the program itself has asked for an endless wait.
    pub(super) timer: Option<Timer>,
}

impl Wait {
    /// Gives `None` if the call is left to the kernel: it has no timeout on a virtual clock, or an invalid one.
    pub(super) fn new(call: Registers, memory: &Memory, timers: &Timers) -> Option<Self> {
        let (arg, form) = timeout_of(call.number(), call.args())?;
        let value = call.args()[arg];
        let time = match form {
            Form::Millis => u64::try_from(value as i32).ok().map(Duration::from_millis),
            _ if value == 0 => None,
            Form::Updated(unit) => Some(memory.read_time(value, unit).ok()?),
            _ => Some(memory.read_time(value, Unit::Nanos).ok()?),
        };
        let base = match form {
            Form::Moment(base) => Some(base),
            _ => None,
        };
        Some(Self {
            call,
            arg,
            form,
            timer: time.map(|time| timers.timer(time, base)),
        })
    }

    /// Whether the kernel is making this call again.
    pub(super) fn is_repeated_by(&self, call: &Registers) -> bool {
        call.number() == self.call.number() && call.stack() == self.call.stack()
    }

    pub(super) fn is_due(&self, timers: &Timers) -> bool {
        self.timer.is_some_and(|it| timers.left(it).is_zero())
    }

    /// The call that the kernel is given.
    pub(super) fn begin(&self, vdso: Vdso, timers: &Timers) -> Registers {
        let timeout = match (self.form, self.is_due(timers)) {
            _ if self.timer.is_none() => return self.call,
            (Form::Millis, true) => 0,
            (Form::Millis, false) => u64::MAX,
            (_, true) => vdso.zero(),
            (_, false) => vdso.endless(),
        };
        let call = self.call.with_arg(self.arg, timeout);
        match self.form {
            // The kernel would write what is left of the endless time.
            Form::Sleep => call.with_arg(self.arg + 1, 0),
            _ => call,
        }
    }

    /// Gives the registers that the thread leaves the call with, and tells whether it was interrupted.
    ///
    /// A traced thread is interrupted even by a signal that it ignores. So the call is always made again unless
    /// a handler runs, although `epoll_wait` would by itself fail.
    pub(super) fn end(&self, result: i64, memory: &Memory, timers: &Timers) -> (Registers, bool) {
        let result = match result {
            INTERRUPTED | RESTART_THE_REST => RESTART_UNLESS_HANDLED,
            result => result,
        };
        let is_interrupted = (RESTART_UNLESS_HANDLED..=RESTART).contains(&result);
        if let Form::Updated(unit) = self.form {
            self.write_rest(self.arg, unit, memory, timers);
        }
        (self.call.with_result(result), is_interrupted)
    }

    /// A handler is about to run, so the call is not made again.
    pub(super) fn fail(&self, memory: &Memory, timers: &Timers) {
        if self.form == Form::Sleep {
            self.write_rest(self.arg + 1, Unit::Nanos, memory, timers);
        }
    }

    fn write_rest(&self, arg: usize, unit: Unit, memory: &Memory, timers: &Timers) {
        if let Some(timer) = self.timer {
            let _ = memory.write_times(self.call.args()[arg], unit, &[timers.left(timer)]);
        }
    }
}
