//! What the keeper does, from the child's start to the tree's end.

use std::os::fd::RawFd;
use std::time::Duration;
use std::{mem, ptr};

use libc::pid_t;

use super::broadcast::Broadcast;
use super::link::{Exit, KeeperConfig, Request};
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
    /// This is `None` once the child is reaped, since an orphan may then get its pid.
    child: Option<pid_t>,
    adopts: bool,
    broadcast: Broadcast,
}

pub(super) fn run(child: pid_t, config: KeeperConfig) {
    release_inherited(config);
    let mut state = KeeperState {
        child: Some(child),
        adopts: config.adopts,
        broadcast: Broadcast::new(child, config.keeps_daemons),
    };
    while !state.reap() {
        if !await_link_or_exit() {
            continue;
        }
        match Request::receive(LINK) {
            // The descriptor's number stays in use, so that no other file is read in the terminal's place.
            Some(Request::CloseMaster) => drop(nix::unistd::dup2(LINK, MASTER)),
            Some(Request::GiveUpTerminal) => give_up_terminal(),
            Some(Request::KillTree) => return state.kill_tree(),
            None => {
                state.hang_up(config.grace.min(LONGEST_GRACE));
                return state.kill_tree();
            }
        }
    }
}

/// Releases the descriptors, the working directory and the memory that the keeper has inherited from the test.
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
    // This closes the pipe that the test's `spawn` waits on, so that call returns here.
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
    /// Reaps the processes that have ended, and tells whether the whole tree has.
    fn reap(&mut self) -> bool {
        let mut of_child = None;
        let is_childless = loop {
            let mut status = 0;
            // SAFETY: it writes one integer.
            match unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
                pid @ 1.. if self.child == Some(pid) => {
                    self.child = None;
                    of_child = Some(status);
                }
                1.. => {}
                outcome => break outcome < 0,
            }
        };
        let is_last = is_childless && (self.adopts || self.broadcast.finds_nobody());
        if let Some(status) = of_child {
            Exit { status, is_last }.send(LINK);
        }
        is_last
    }

    fn hang_up(&mut self, grace: Duration) {
        for signal in HANG_UP {
            self.broadcast.signal(signal);
        }
        let limit = Deadline::after(grace);
        while !self.reap() && self.broadcast.signal(0) > 0 && !limit.has_passed() {
            discard_output_a_while();
        }
    }

    /// Kills in rounds, because a killed process may leave orphans to the keeper. It stops when the keeper has
    /// no children and a round finds the same processes as the one before: those are zombies that another
    /// process has yet to reap.
    fn kill_tree(&mut self) {
        let limit = Deadline::after(LONGEST_KILL);
        let mut last = 0;
        while let met @ 1.. = self.broadcast.signal(libc::SIGKILL) {
            let is_new = mem::replace(&mut last, met) != met;
            if !(is_new || children::has(libc::P_ALL, 0)) || limit.has_passed() {
                return;
            }
            discard_output_a_while();
            self.reap();
        }
    }
}

/// The output must be read, because a child that is blocked in a write cannot finish.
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
