//! What passes between the test and the keeper.
//!
//! The socket between them carries the child's pid and then its status to the test, and requests the
//! other way. Its end tells each that the other is gone.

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
}

#[derive(Clone, Copy)]
pub(crate) enum Request {
    /// To close its copy of the master.
    CloseMaster = 1,
    /// To give up the terminal, at which Linux hangs up on the foreground job, whoever owns that.
    GiveUpTerminal,
    /// To kill what is left of the tree, and end.
    KillTree,
}

pub(super) fn send_request(link: &UnixStream, request: Request) {
    send(link.as_raw_fd(), &[request as u8]);
}

/// Gives `None` once the test has gone.
pub(super) fn receive_request(link: RawFd) -> Option<Request> {
    let mut byte = [0];
    nix::unistd::read(link, &mut byte).ok()?;
    let requests = [
        Request::CloseMaster,
        Request::GiveUpTerminal,
        Request::KillTree,
    ];
    requests.into_iter().find(|&it| it as u8 == byte[0])
}

pub(super) fn send_start(link: RawFd, child: pid_t, adopts: bool) {
    send_message(link, child, adopts);
}

/// The child's pid, and whether the keeper adopts orphans.
pub(super) fn receive_start(link: &UnixStream) -> io::Result<(pid_t, bool)> {
    receive_message(link, 0)
}

/// How the child has ended.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    /// As `waitpid` gives it.
    pub(super) status: i32,
    /// It has left no process behind.
    pub(super) is_last: bool,
}

pub(super) fn send_exit(link: RawFd, exit: Exit) {
    send_message(link, exit.status, exit.is_last);
}

/// It leaves the news unread, so that the link stays readable.
pub(super) fn receive_exit(link: &UnixStream) -> io::Result<Exit> {
    let (status, is_last) = receive_message(link, libc::MSG_PEEK)?;
    Ok(Exit { status, is_last })
}

fn send_message(link: RawFd, number: i32, flag: bool) {
    let [a, b, c, d] = number.to_ne_bytes();
    send(link, &[a, b, c, d, flag.into()]);
}

fn receive_message(link: &UnixStream, how: i32) -> io::Result<(i32, bool)> {
    let mut bytes = [0_u8; 5];
    // SAFETY: the pointer and the length describe `bytes`.
    let count = unsafe {
        libc::recv(
            link.as_raw_fd(),
            bytes.as_mut_ptr().cast(),
            bytes.len(),
            how,
        )
    };
    let [number @ .., flag] = bytes;
    match Errno::result(count)? {
        5 => Ok((i32::from_ne_bytes(number), flag != 0)),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// The socket always has room for so little, and an end that is gone needs no news.
fn send(link: RawFd, bytes: &[u8]) {
    // SAFETY: the pointer and the length describe `bytes`.
    unsafe { libc::send(link, bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
}
