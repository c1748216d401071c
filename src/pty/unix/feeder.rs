//! Writes the bytes of `Spec::pipe_stdin`, on a thread of its own, as fast as the child takes them.

use std::fs::File;
use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::PollFlags;

use super::outlet::is_transient;
use super::poll;
use crate::pty::Deadline;

/// Writes to the child's standard input. Its thread ends when all is written, or when this is dropped.
pub(super) struct Feeder {
    /// The thread owns the pipe, so the child gets end-of-file when the thread ends.
    pipe: Weak<File>,
    /// The child's end, where it can be opened again. It is only polled.
    far_end: Option<File>,
    #[cfg(target_os = "linux")]
    pub(super) inode: u64,
    stop: UnixStream,
    thread: Option<JoinHandle<io::Result<()>>>,
}

impl Feeder {
    pub(super) fn start(pipe: OwnedFd, bytes: Arc<Vec<u8>>) -> io::Result<Self> {
        fcntl(pipe.as_raw_fd(), FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let far_end = cfg!(target_os = "linux")
            .then(|| File::open(format!("/proc/self/fd/{}", pipe.as_raw_fd())).ok())
            .flatten();
        let pipe = Arc::new(File::from(pipe));
        let (stop, stopped) = UnixStream::pair()?;
        let thread = thread::Builder::new().name("expectty stdin".into());
        Ok(Self {
            pipe: Arc::downgrade(&pipe),
            far_end,
            #[cfg(target_os = "linux")]
            inode: std::os::unix::fs::MetadataExt::ino(&pipe.metadata()?),
            stop,
            thread: Some(thread.spawn(move || feed(&pipe, &bytes, &stopped))?),
        })
    }

    /// Whether more bytes, or their end, are about to reach the child.
    pub(super) fn is_due(&self) -> bool {
        let has_room =
            |pipe: Arc<File>| poll::now(poll::writable(pipe.as_fd())) == Some(PollFlags::POLLOUT);
        // Closing our end is not yet end-of-file. A process that another thread has just forked holds a
        // copy until it runs its program.
        let is_empty_and_open =
            |pipe: &File| poll::now(poll::readable(pipe.as_fd())) == Some(PollFlags::empty());
        self.pipe.upgrade().is_some_and(has_room)
            || self.far_end.as_ref().is_some_and(is_empty_and_open)
    }
}

impl Drop for Feeder {
    fn drop(&mut self) {
        let _ = self.stop.shutdown(Shutdown::Both);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn feed(mut pipe: &File, mut bytes: &[u8], stopped: &UnixStream) -> io::Result<()> {
    silence_sigpipe(pipe);
    while !bytes.is_empty() {
        let mut watched = [
            poll::writable(pipe.as_fd()),
            poll::readable(stopped.as_fd()),
        ];
        poll::any(&mut watched, Deadline::NEVER)?;
        if poll::fired(watched[1]) {
            break;
        }
        match pipe.write(bytes) {
            Err(error) if is_transient(&error) => {}
            count => bytes = &bytes[count?..],
        }
    }
    Ok(())
}

/// `SIGPIPE` goes to the thread that wrote. If it is blocked there, it is discarded when the thread ends.
#[cfg(not(target_os = "macos"))]
fn silence_sigpipe(_: &File) {
    // SAFETY: a signal set is plain data, and the pointers are to a local one and null.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
    }
}

/// macOS sends the signal to the whole process, but can turn it off for one descriptor.
#[cfg(target_os = "macos")]
fn silence_sigpipe(pipe: &File) {
    const F_SETNOSIGPIPE: libc::c_int = 73;
    // SAFETY: this request takes no pointers.
    unsafe { libc::fcntl(pipe.as_raw_fd(), F_SETNOSIGPIPE, 1) };
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn the_end_is_due_while_a_forked_process_holds_a_copy_of_the_pipe() {
        let (reader, writer) = nix::unistd::pipe2(OFlag::O_CLOEXEC).unwrap();
        let mut reader = File::from(reader);
        let copy = writer.try_clone().unwrap();
        let mut feeder = Feeder::start(writer, Arc::new(b"xy".into())).unwrap();
        feeder.thread.take().unwrap().join().unwrap().unwrap();
        reader.read_exact(&mut [0]).unwrap();
        assert!(!feeder.is_due(), "a byte is left unread");
        reader.read_exact(&mut [0]).unwrap();
        assert!(feeder.is_due());
        drop(copy);
        assert_eq!(reader.read(&mut [0]).unwrap(), 0);
        assert!(!feeder.is_due());
    }
}
