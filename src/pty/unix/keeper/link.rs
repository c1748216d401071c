//! What passes between the test and the keeper.
//!
//! A socket carries the child's pid and then its status to the test, and requests to the keeper. When it
//! closes, each side knows that the other is gone.

use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use libc::pid_t;
use nix::errno::Errno;

/// What the keeper is started with.
#[derive(Clone, Copy)]
pub(super) struct KeeperConfig {
    pub(super) link: RawFd,
    pub(super) master: RawFd,
    pub(super) slave: RawFd,
    pub(super) grace: Duration,
    pub(super) keeps_daemons: bool,
    /// Whether the system lets it adopt orphans. The keeper fills this in itself.
    pub(super) adopts: bool,
}

/// What the test asks the keeper to do.
#[derive(Clone, Copy)]
pub(crate) enum Request {
    /// Close its copy of the master.
    CloseMaster = 1,
    /// Give up the terminal. Linux then hangs up on the foreground job, even if that is another user's.
    GiveUpTerminal,
    /// Kill what is left of the tree, and exit.
    KillTree,
}

impl Request {
    pub(super) fn send(self, link: &UnixStream) {
        send(link.as_raw_fd(), &[self as u8]);
    }

    /// Gives `None` once the test has gone.
    pub(super) fn receive(link: RawFd) -> Option<Self> {
        let mut byte = [0];
        nix::unistd::read(link, &mut byte).ok()?;
        let requests = [Self::CloseMaster, Self::GiveUpTerminal, Self::KillTree];
        requests.into_iter().find(|&it| it as u8 == byte[0])
    }
}

/// The first message to the test.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub(super) child: pid_t,
    /// Whether the keeper adopts orphans.
    pub(super) adopts: bool,
}

impl Start {
    pub(super) fn send(self, link: RawFd) {
        send_message(link, self.child, self.adopts);
    }

    pub(super) fn receive(link: &UnixStream) -> Option<Self> {
        receive_message(link, 0, |child, adopts| Self { child, adopts }).ok()
    }
}

/// The second message, which tells how the child has ended.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    /// As `waitpid` gives it.
    pub(super) status: i32,
    /// The child has left no process behind.
    pub(super) is_last: bool,
}

impl Exit {
    pub(super) fn send(self, link: RawFd) {
        send_message(link, self.status, self.is_last);
    }

    /// It leaves the message unread, so that the link stays readable.
    pub(super) fn peek(link: &UnixStream) -> io::Result<Self> {
        let exit = |status, is_last| Self { status, is_last };
        receive_message(link, libc::MSG_PEEK, exit)
    }
}

fn send_message(link: RawFd, number: i32, flag: bool) {
    let [a, b, c, d] = number.to_ne_bytes();
    send(link, &[a, b, c, d, flag.into()]);
}

fn receive_message<T>(link: &UnixStream, flags: i32, make: fn(i32, bool) -> T) -> io::Result<T> {
    let mut bytes = [0_u8; 5];
    // SAFETY: the pointer and the length describe `bytes`.
    let count = unsafe { libc::recv(link.as_raw_fd(), bytes.as_mut_ptr().cast(), 5, flags) };
    let [number @ .., flag] = bytes;
    match Errno::result(count)? {
        5 => Ok(make(i32::from_ne_bytes(number), flag != 0)),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// Errors are ignored: the socket always has room for so little, so the other side can only be gone.
fn send(link: RawFd, bytes: &[u8]) {
    // SAFETY: the pointer and the length describe `bytes`.
    unsafe { libc::send(link, bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
}
