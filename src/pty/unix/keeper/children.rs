//! Asks about the caller's children, without waiting and without reaping them.

use std::mem;

use libc::pid_t;
use nix::errno::Errno;

/// Whether the caller has a child with this pid, in this process group, or at all.
pub(super) fn has(kind: libc::idtype_t, id: pid_t) -> bool {
    peek(kind, id, libc::WEXITED).is_ok()
}

/// Gives `None` while the child runs, and then whether it exited with code 0. It fails once the child is
/// reaped.
pub(super) fn outcome(child: pid_t) -> nix::Result<Option<bool>> {
    let info = peek(libc::P_PID, child, libc::WEXITED)?;
    Ok(match info.si_code {
        // SAFETY: the information about a child has a status.
        libc::CLD_EXITED => Some(unsafe { info.si_status() } == 0),
        libc::CLD_KILLED | libc::CLD_DUMPED => Some(false),
        // macOS also returns for a stopped child.
        _ => None,
    })
}

pub(super) fn is_stopped(child: pid_t) -> bool {
    peek(libc::P_PID, child, libc::WSTOPPED).is_ok_and(|info| info.si_code == libc::CLD_STOPPED)
}

fn peek(kind: libc::idtype_t, id: pid_t, change: i32) -> nix::Result<libc::siginfo_t> {
    let flags = change | libc::WNOWAIT | libc::WNOHANG;
    // SAFETY: a `siginfo_t` is plain data, and `waitid` writes one.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        Errno::result(libc::waitid(kind, id as _, &mut info, flags)).map(|_| info)
    }
}
