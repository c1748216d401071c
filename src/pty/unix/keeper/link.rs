//! What passes between the test and the keeper.
//!
//! The socket between them carries the child's pid and then its status to the test, and requests the
//! other way. Its end tells each that the other is gone.

use std::io::{self, Read};
use std::mem;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use libc::pid_t;
use nix::errno::Errno;

/// What the keeper is started with.
#[derive(Clone, Copy)]
pub(super) struct Orders {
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
    Resign,
}

pub(super) fn ask(link: &UnixStream, request: Request) {
    send(link.as_raw_fd(), &[request as u8]);
}

/// Gives `None` once the test has gone, or has dismissed the keeper.
pub(super) fn hear_request(link: RawFd) -> Option<Request> {
    let mut byte = [0];
    nix::unistd::read(link, &mut byte).ok()?;
    let requests = [Request::CloseMaster, Request::Resign];
    requests.into_iter().find(|&it| it as u8 == byte[0])
}

pub(super) fn tell_start(link: RawFd, child: pid_t, adopts: bool) {
    let [a, b, c, d] = child.to_ne_bytes();
    send(link, &[a, b, c, d, adopts.into()]);
}

pub(super) fn hear_start(mut link: &UnixStream) -> io::Result<(pid_t, bool)> {
    let mut bytes = [0; 5];
    link.read_exact(&mut bytes)?;
    let [child @ .., adopts] = bytes;
    Ok((pid_t::from_ne_bytes(child), adopts != 0))
}

pub(super) fn tell_exit(link: RawFd, status: i32) {
    send(link, &status.to_ne_bytes());
}

/// It leaves the status unread, so that the link stays readable.
pub(super) fn hear_exit(link: &UnixStream) -> io::Result<i32> {
    let (link, mut status) = (link.as_raw_fd(), 0_i32);
    // SAFETY: the pointer and the size describe `status`.
    match Errno::result(unsafe { libc::recv(link, (&raw mut status).cast(), 4, libc::MSG_PEEK) })? {
        4 => Ok(status),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// The socket always has room for so little, and an end that is gone needs no news.
fn send(link: RawFd, bytes: &[u8]) {
    // SAFETY: the pointer and the length describe `bytes`.
    unsafe { libc::send(link, bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
}

/// The pid and the raw status of this child of the caller, or of any, if it has ended. It is left unreaped.
pub(super) fn peek_exit(pid: Option<pid_t>) -> nix::Result<Option<(pid_t, i32)>> {
    let kind = pid.map_or(libc::P_ALL, |_| libc::P_PID);
    let flags = libc::WEXITED | libc::WNOWAIT | libc::WNOHANG;
    // SAFETY: a `siginfo_t` is plain data, `waitid` writes one, and for a child it has these fields.
    let (code, pid, value) = unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        Errno::result(libc::waitid(kind, pid.unwrap_or(0) as _, &mut info, flags))?;
        (info.si_code, info.si_pid(), info.si_status())
    };
    Ok(match code {
        libc::CLD_EXITED => Some((pid, (value & 0xff) << 8)),
        libc::CLD_KILLED => Some((pid, value)),
        libc::CLD_DUMPED => Some((pid, value | 0x80)),
        // macOS also returns for a stopped child.
        _ => None,
    })
}
