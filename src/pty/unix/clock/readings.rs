//! The calls that tell the time, for a program that does not use the vDSO.

use libc::c_long;

use super::arch;
use super::memory::{Memory, Unit};
use super::timers::{Base, Timers};

/// Gives the call's result, or `None` if it is not one of these or is left to the kernel.
pub(super) fn answer(
    number: c_long,
    args: [u64; 6],
    memory: &Memory,
    timers: &Timers,
) -> Option<nix::Result<u64>> {
    let date = timers.reading(Base::Date);
    let write_unless_null = |address, value: u64| match address {
        0 => Ok(value),
        _ => memory.write(address, &value.to_le_bytes()).map(|()| value),
    };
    Some(match number {
        libc::SYS_clock_gettime if args[1] != 0 => {
            let reading = timers.reading(Base::of(args[0])?);
            memory
                .write_times(args[1], Unit::Nanos, &[reading])
                .map(|()| 0)
        }
        // The second argument is a time zone, which is always zero.
        libc::SYS_gettimeofday => {
            (memory.write_times(args[0], Unit::Micros, &[date])).and(write_unless_null(args[1], 0))
        }
        arch::TIME => write_unless_null(args[0], date.as_secs()),
        _ => return None,
    })
}
