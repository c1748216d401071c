//! Splits the process that the test has forked into the keeper and the child.

use std::sync::OnceLock;
use std::{io, mem, ptr};

use nix::errno::Errno;

use super::link::{KeeperConfig, Start};
use super::{descriptors, duties};

/// After `vfork` the keeper cannot rely on its stack, so its settings are here. This is set only in a fork, so
/// each keeper has its own.
static CONFIG: OnceLock<KeeperConfig> = OnceLock::new();

/// It returns only in the child, or with the error that kept one from starting.
pub(super) fn fork_keeper_and_child(config: KeeperConfig) -> io::Result<()> {
    // SAFETY: the only pointers are to a local signal set, and null.
    unsafe {
        let mut signals = mem::zeroed();
        // No signal to the child's parent may end the keeper. This also lets the child take the foreground.
        libc::sigfillset(&mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &signals, ptr::null_mut());
        // Ignored and blocked signals survive `exec`, and would swallow Ctrl-C and hang-up.
        for signal in 1..=64 {
            libc::signal(signal, libc::SIG_DFL);
        }
        Errno::result(libc::setsid())?;
        Errno::result(libc::ioctl(config.slave, libc::TIOCSCTTY as _, 0))?;
        let adopts = adopt_orphans();
        #[cfg(target_os = "linux")]
        schedule_sigcont();
        let _ = CONFIG.set(KeeperConfig { adopts, ..config });

        Errno::result(fork_child())?;
        Errno::result(libc::setpgid(0, 0))?;
        let child = libc::getpid();
        Errno::result(libc::tcsetpgrp(config.slave, child))?;
        Start { child, adopts }.send(config.link);
        libc::sigemptyset(&mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &signals, ptr::null_mut());
    }
    // Another thread may have just opened a terminal and not yet marked it close-on-exec.
    descriptors::close_the_rest_on_exec();
    Ok(())
}

/// Tells whether the system agreed to make this process the parent of each orphan below it.
fn adopt_orphans() -> bool {
    #[cfg(target_os = "linux")]
    return nix::sys::prctl::set_child_subreaper(true).is_ok();
    // SAFETY: this request takes no data.
    #[cfg(target_os = "freebsd")]
    return unsafe { libc::procctl(libc::P_PID, 0, libc::PROC_REAP_ACQUIRE, ptr::null_mut()) } == 0;
    #[cfg(not(any(target_os = "linux", target_os = "freebsd")))]
    false
}

/// If something stops the keeper, the test continues it. The test cannot do that while it waits for the keeper
/// in `spawn`, or once it is dead. So the kernel is asked for a `SIGCONT` after a second, and at the test's
/// death.
#[cfg(target_os = "linux")]
fn schedule_sigcont() {
    use libc::{CLOCK_MONOTONIC, SYS_timer_create, SYS_timer_settime};
    let once_in_a_second: [libc::c_long; 4] = [0, 0, 1, 0];
    let mut timer: libc::c_int = 0;
    // SAFETY: a `sigevent` is plain data, and the pointers are to what these calls take, or null. The C
    // library's own `timer_create` may allocate.
    unsafe {
        let mut event: libc::sigevent = mem::zeroed();
        event.sigev_notify = libc::SIGEV_SIGNAL;
        event.sigev_signo = libc::SIGCONT;
        if libc::syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &mut timer) == 0 {
            libc::syscall(SYS_timer_settime, timer, 0, &once_in_a_second, 0_usize);
        }
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGCONT as libc::c_ulong);
    }
}

/// Gives 0 in the child and -1 for an error. The keeper never returns from it.
#[inline(never)]
fn fork_child() -> libc::pid_t {
    // SAFETY: `vfork` spares a second copy of the test's memory. The child runs on this stack until its
    // `exec`, and overwrites this frame and those above it. The keeper sleeps meanwhile, and afterwards
    // reads none of them: it has only the call's result and a static, and it does not return.
    #[cfg(target_os = "linux")]
    #[allow(deprecated)]
    let child = unsafe { libc::vfork() };
    // SAFETY: this process has one thread.
    #[cfg(not(target_os = "linux"))]
    let child = unsafe { libc::fork() };
    if child > 0 {
        become_keeper(child);
    }
    child
}

#[inline(never)]
fn become_keeper(child: libc::pid_t) -> ! {
    if let Some(&config) = CONFIG.get() {
        duties::run(child, config);
    }
    // SAFETY: it takes no pointers.
    unsafe { libc::_exit(0) }
}
