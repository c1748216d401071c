//! What the keeper does, from the child's start to the tree's end.

use std::os::fd::RawFd;
use std::time::Duration;
use std::{mem, ptr};

use libc::pid_t;

use super::link::{self, Exit, KeeperConfig, Request};
use super::sweep::Sweep;
use super::{children, descriptors};
use crate::pty::Deadline;
use crate::pty::unix::signal::HANG_UP;

const LINK: RawFd = 0;
/// With this copy the terminal outlasts a killed test, so that the hang-up comes before the end of the input.
/// A line editor would take that end for Enter.
const MASTER: RawFd = 1;

/// The tree of a killed test is to be gone within two seconds.
const LONGEST_GRACE: Duration = Duration::from_secs(1);
const LONGEST_KILL: Duration = Duration::from_secs(3);

struct KeeperState {
    /// `None` once it is reaped, since an orphan may come to have its pid.
    child: Option<pid_t>,
    adopts: bool,
    sweep: Sweep,
}

pub(super) fn run(child: pid_t, config: KeeperConfig, adopts: bool) {
    release_inherited(config);
    let mut state = KeeperState {
        child: Some(child),
        adopts,
        sweep: Sweep::new(child, config.keeps_daemons),
    };
    while !state.has_tree_ended() {
        match await_link_or_exit().then(|| link::receive_request(LINK)) {
            None => {}
            // The number stays taken, so that nothing else comes to be read in the terminal's place.
            Some(Some(Request::CloseMaster)) => drop(nix::unistd::dup2(LINK, MASTER)),
            Some(Some(Request::GiveUpTerminal)) => give_up_terminal(),
            Some(Some(Request::KillTree)) => return state.kill_tree(),
            Some(None) => {
                state.hang_up(config.grace.min(LONGEST_GRACE));
                return state.kill_tree();
            }
        }
    }
}

/// Lets go of all that is the test's or the child's.
fn release_inherited(config: KeeperConfig) {
    extern "C" fn wake(_: libc::c_int) {}
    // SAFETY: the pointers are to a literal and to a handler that does nothing.
    unsafe {
        libc::dup2(config.link, LINK);
        libc::dup2(config.master, MASTER);
        libc::close(2);
        libc::chdir(c"/".as_ptr());
        libc::signal(libc::SIGCHLD, wake as *const () as libc::sighandler_t);
    }
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_name(c"expectty-keeper");
    // The test's `spawn` returns at this.
    descriptors::close_the_rest();
    #[cfg(target_os = "linux")]
    super::memory::release_heap();
}

/// Sleeps until a child of the keeper has changed or the link is readable, and tells whether it is.
fn await_link_or_exit() -> bool {
    // SAFETY: the sets are plain data, and the other pointers are null.
    unsafe {
        let mut readable = mem::zeroed();
        let mut blocked = mem::zeroed();
        libc::FD_SET(LINK, &mut readable);
        libc::sigfillset(&mut blocked);
        libc::sigdelset(&mut blocked, libc::SIGCHLD);
        let none = ptr::null_mut();
        libc::pselect(LINK + 1, &mut readable, none, none, ptr::null(), &blocked) > 0
    }
}

fn give_up_terminal() {
    // SAFETY: the only pointer is to a literal.
    unsafe {
        let terminal = libc::open(c"/dev/tty".as_ptr(), libc::O_RDWR | libc::O_NONBLOCK);
        libc::ioctl(terminal, libc::TIOCNOTTY as _);
        libc::close(terminal);
    }
}

impl KeeperState {
    /// Reaps those that have ended, and tells whether that was all.
    fn has_tree_ended(&mut self) -> bool {
        let mut of_child = None;
        let is_childless = loop {
            let mut status = 0;
            // SAFETY: it writes one integer.
            match unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
                pid @ 1.. if self.child == Some(pid) => {
                    (self.child, of_child) = (None, Some(status))
                }
                1.. => {}
                outcome => break outcome < 0,
            }
        };
        let is_last = is_childless && (self.adopts || self.sweep.signal(0) == 0);
        if let Some(status) = of_child {
            link::send_exit(LINK, Exit { status, is_last });
        }
        is_last
    }

    fn hang_up(&mut self, grace: Duration) {
        for signal in HANG_UP {
            self.sweep.signal(signal);
        }
        let limit = Deadline::after(grace);
        while !self.has_tree_ended() && self.sweep.signal(0) > 0 && !limit.has_passed() {
            discard_output_a_while();
        }
    }

    /// It goes on while the death of a child of the keeper's could bring it further ones, and while it meets
    /// new processes. Those that it only meets again are waiting for another process to reap them.
    fn kill_tree(&mut self) {
        let limit = Deadline::after(LONGEST_KILL);
        let mut last = 0;
        while let met @ 1.. = self.sweep.signal(libc::SIGKILL) {
            let is_new = mem::replace(&mut last, met) != met;
            if !(is_new || children::has(libc::P_ALL, 0)) || limit.has_passed() {
                return;
            }
            discard_output_a_while();
            self.has_tree_ended();
        }
    }
}

/// A child that cannot write cannot finish.
fn discard_output_a_while() {
    let pause = Deadline::after(Duration::from_millis(10));
    let mut output = [0; 4096];
    while !pause.has_passed() {
        if !matches!(nix::unistd::read(MASTER, &mut output), Ok(1..)) {
            // SAFETY: with no descriptors it only sleeps.
            unsafe { libc::poll(ptr::null_mut(), 0, 2) };
        }
    }
}
