//! Closes every descriptor above the standard three.

use std::os::fd::RawFd;

pub(super) fn close_the_rest() {
    #[cfg(target_os = "linux")]
    if close_range(0) {
        return;
    }
    // SAFETY: the keeper uses none of them again.
    for_each_open(|descriptor| _ = unsafe { libc::close(descriptor) });
}

pub(super) fn close_the_rest_on_exec() {
    #[cfg(target_os = "linux")]
    if close_range(libc::CLOSE_RANGE_CLOEXEC) {
        return;
    }
    for_each_open(close_on_exec);
}

fn close_on_exec(descriptor: RawFd) {
    // SAFETY: the call takes no pointers.
    unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
}

#[cfg(target_os = "linux")]
fn close_range(flags: libc::c_uint) -> bool {
    // SAFETY: the call takes no pointers.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, flags) == 0 }
}

/// This is for systems without `close_range`. Under gVisor a call for each number would take seconds, so on
/// Linux `poll` first tells which of a batch are open. On macOS `poll` does not work on terminals.
fn for_each_open(act: impl Fn(RawFd)) {
    // SAFETY: the call takes no arguments.
    let end = unsafe { libc::getdtablesize() }.min(16_384);
    for first in (3..end).step_by(256) {
        let mut batch: [_; 256] = std::array::from_fn(|index| libc::pollfd {
            fd: first + index as RawFd,
            events: 0,
            revents: 0,
        });
        let batch = &mut batch[..256.min(end - first) as usize];
        if cfg!(target_os = "linux") {
            // SAFETY: the pointer and the count describe `batch`.
            unsafe { libc::poll(batch.as_mut_ptr(), batch.len() as _, 0) };
        }
        for entry in batch.iter().filter(|it| it.revents != libc::POLLNVAL) {
            act(entry.fd);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn descriptors_are_closed_on_exec_without_the_one_call_for_it() {
        let is_inherited = |marks: bool| {
            let mut command = Command::new("sh");
            let in_child = move || {
                nix::unistd::dup2(2, 200)?;
                marks.then(|| for_each_open(close_on_exec));
                Ok(())
            };
            // SAFETY: the closure allocates nothing, and makes only async-signal-safe calls.
            unsafe { command.pre_exec(in_child) };
            command
                .args(["-c", "test -e /dev/fd/200"])
                .status()
                .unwrap()
                .success()
        };
        assert!(is_inherited(false) && !is_inherited(true));
    }
}
