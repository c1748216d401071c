//! Asks about the caller's children, without waiting and without reaping them.

use std::mem;

use libc::pid_t;
use nix::errno::Errno;

/// Whether the caller has a child with this pid, in this process group, or at all.
pub(super) fn has(kind: libc::idtype_t, id: pid_t) -> bool {
    peek(kind, id, libc::WEXITED).is_ok()
}

/// Gives `None` while it runs, and then whether it ended well. It fails once the child is reaped.
pub(super) fn outcome(child: pid_t) -> nix::Result<Option<bool>> {
    Ok(match peek(libc::P_PID, child, libc::WEXITED)? {
        (libc::CLD_EXITED, code) => Some(code == 0),
        (libc::CLD_KILLED | libc::CLD_DUMPED, _) => Some(false),
        // macOS also returns for a stopped child.
        _ => None,
    })
}

pub(super) fn is_stopped(child: pid_t) -> bool {
    matches!(
        peek(libc::P_PID, child, libc::WSTOPPED),
        Ok((libc::CLD_STOPPED, _))
    )
}

fn peek(kind: libc::idtype_t, id: pid_t, change: i32) -> nix::Result<(i32, i32)> {
    let flags = change | libc::WNOWAIT | libc::WNOHANG;
    // SAFETY: a `siginfo_t` is plain data, `waitid` writes one, and for a child it has a status.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        Errno::result(libc::waitid(kind, id as _, &mut info, flags))?;
        Ok((info.si_code, info.si_status()))
    }
}
