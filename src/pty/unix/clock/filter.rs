//! The seccomp filter, which stops a thread for the tracer only at the calls that concern time.

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, c_long, sock_filter};
use nix::errno::Errno;

use super::{arch, waits};

/// The calls that are stopped whatever their arguments.
const ALWAYS: [c_long; 19] = [
    libc::SYS_clock_gettime,
    libc::SYS_gettimeofday,
    arch::TIME,
    libc::SYS_nanosleep,
    libc::SYS_clock_nanosleep,
    libc::SYS_rt_sigtimedwait,
    libc::SYS_epoll_pwait2,
    libc::SYS_semtimedop,
    arch::ALARM,
    libc::SYS_setitimer,
    libc::SYS_getitimer,
    libc::SYS_timer_create,
    libc::SYS_timer_settime,
    libc::SYS_timer_gettime,
    libc::SYS_timer_getoverrun,
    libc::SYS_timer_delete,
    libc::SYS_timerfd_create,
    libc::SYS_timerfd_settime,
    libc::SYS_timerfd_gettime,
];

/// The calls that are stopped unless this argument is a null pointer.
const IF_TIMED: [(c_long, u32); 8] = [
    (arch::SELECT, 4),
    (libc::SYS_pselect6, 4),
    (libc::SYS_ppoll, 2),
    (libc::SYS_io_getevents, 4),
    (libc::SYS_mq_timedsend, 4),
    (libc::SYS_mq_timedreceive, 4),
    (waits::FUTEX_WAITV, 3),
    (waits::FUTEX_WAIT, 4),
];

/// The operations of `futex` that take a timeout.
const TIMED_FUTEXES: [i32; 5] = [
    libc::FUTEX_WAIT,
    libc::FUTEX_WAIT_BITSET,
    libc::FUTEX_WAIT_REQUEUE_PI,
    libc::FUTEX_LOCK_PI,
    waits::FUTEX_LOCK_PI2,
];

/// A condition on one word of `seccomp_data`, which is named by its offset.
#[derive(Clone, Copy)]
enum Test {
    Is(u32, i32),
    IsNot(u32, i32),
    /// The word is the operation of a `futex`, whose flags do not count.
    IsOperation(u32, i32),
}

const NUMBER: u32 = 0;
const PROCESSOR: u32 = 4;

/// The offset of an argument's lower half.
fn arg(index: u32) -> u32 {
    16 + 8 * index
}

pub(super) fn program() -> Vec<sock_filter> {
    use Test::{Is, IsNot, IsOperation};
    let mut program = Vec::new();
    let mut add = |tests: &[Test], action| add_rule(&mut program, tests, action);
    let call = |number: c_long| Is(NUMBER, number as i32);
    add(
        &[IsNot(PROCESSOR, arch::AUDIT_ARCH as i32)],
        libc::SECCOMP_RET_ALLOW,
    );
    // The timeouts of a ring are out of reach. Runtimes do without one, as they must on older kernels.
    add(
        &[call(libc::SYS_io_uring_setup)],
        libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32,
    );
    let mut stop = |tests: &[Test]| add(tests, libc::SECCOMP_RET_TRACE);
    for half in [0, 4] {
        for operation in TIMED_FUTEXES {
            stop(&[
                call(libc::SYS_futex),
                IsOperation(arg(1), operation),
                IsNot(arg(3) + half, 0),
            ]);
        }
        for (number, timeout) in IF_TIMED {
            stop(&[call(number), IsNot(arg(timeout) + half, 0)]);
        }
    }
    stop(&[call(arch::POLL), IsNot(arg(2), 0), IsNot(arg(2), -1)]);
    // Even an endless one is stopped, so that it can be made again after a signal that is ignored.
    for number in [arch::EPOLL_WAIT, libc::SYS_epoll_pwait] {
        stop(&[call(number), IsNot(arg(3), 0)]);
    }
    for option in [libc::SO_RCVTIMEO, libc::SO_SNDTIMEO] {
        stop(&[
            call(libc::SYS_setsockopt),
            Is(arg(1), libc::SOL_SOCKET),
            Is(arg(2), option),
        ]);
    }
    for number in ALWAYS {
        stop(&[call(number)]);
    }
    add(&[], libc::SECCOMP_RET_ALLOW);
    program
}

/// Adds code that gives `action` if all the tests hold, and otherwise goes on to the next rule.
fn add_rule(program: &mut Vec<sock_filter>, tests: &[Test], action: u32) {
    let instruction = |code: u32, k: u32, [jt, jf]: [u8; 2]| sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    for (index, &test) in tests.iter().enumerate() {
        let rest = (3 * (tests.len() - index - 1) + 1) as u8;
        let (offset, mask, value, jumps) = match test {
            Test::Is(offset, value) => (offset, -1, value, [0, rest]),
            Test::IsNot(offset, value) => (offset, -1, value, [rest, 0]),
            Test::IsOperation(offset, value) => (offset, libc::FUTEX_CMD_MASK, value, [0, rest]),
        };
        program.extend([
            instruction(BPF_LD | BPF_ABS, offset, [0, 0]),
            instruction(BPF_ALU | BPF_AND, mask as u32, [0, 0]),
            instruction(BPF_JMP | BPF_JEQ, value as u32, jumps),
        ]);
    }
    program.push(instruction(BPF_RET, action, [0, 0]));
}

/// Puts the calling process under the filter, which an ordinary user may do only by giving up new privileges.
/// It is async-signal-safe.
pub(super) fn install(program: &[sock_filter]) -> nix::Result<()> {
    let program = libc::sock_fprog {
        len: program.len() as u16,
        filter: program.as_ptr().cast_mut(),
    };
    nix::sys::prctl::set_no_new_privs()?;
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: the pointer is to the program, which the kernel only reads.
    Errno::result(unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &program) }).map(drop)
}
