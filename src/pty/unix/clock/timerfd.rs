//! A `timerfd` is a pipe, into which the clock writes how often the timer has fired.
//!
//! The test makes the pipe, and the child's `timerfd_create` becomes a call that opens it through `/proc`.
//! Passing a descriptor with `pidfd_getfd` would be simpler, but containers forbid that.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};

use libc::{c_long, pid_t};
use nix::fcntl::OFlag;

use super::alarms::set_timer;
use super::memory::{Memory, Unit};
use super::ptrace::Registers;
use super::timers::{Base, Key, Timers};
use crate::pty::unix::poll;

/// Room for `/proc/PID/fd/N` and its end.
const PATH_ROOM: usize = 32;

/// The timers that the tree has open, by the inodes of their pipes.
#[derive(Default)]
pub(super) struct TimerFiles(HashMap<u64, TimerFile>);

struct TimerFile {
    base: Base,
    writer: File,
}

/// A `timerfd_create` that is under way.
pub(super) struct Opening {
    call: Registers,
    file: TimerFile,
    /// What was on the thread's stack where the path now is.
    covered: [u8; PATH_ROOM],
}

impl TimerFile {
    fn path(&self) -> String {
        format!(
            "/proc/{}/fd/{}",
            std::process::id(),
            self.writer.as_raw_fd()
        )
    }

    /// A pipe with no reader is ready with an error.
    fn is_closed(&self) -> bool {
        poll::now(poll::readable(self.writer.as_fd())).is_some_and(|events| !events.is_empty())
    }

    /// Takes out the count that the child has not read, and puts in what `change` makes of it.
    fn recount(&self, change: impl FnOnce(u64) -> u64) -> io::Result<()> {
        // While this reader is open, the write cannot raise `SIGPIPE`.
        let mut reader = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(self.path())?;
        let mut count = [0; 8];
        let _ = reader.read(&mut count);
        match change(u64::from_le_bytes(count)) {
            0 => Ok(()),
            count => (&self.writer).write_all(&count.to_le_bytes()),
        }
    }
}

impl Opening {
    /// Changes the thread's call. It gives `None` for invalid arguments, which the kernel refuses.
    pub(super) fn begin(
        thread: pid_t,
        call: Registers,
        memory: &Memory,
    ) -> io::Result<Option<Self>> {
        let [clock, flags, ..] = call.args();
        let is_valid = flags as i32 & !(libc::TFD_CLOEXEC | libc::TFD_NONBLOCK) == 0;
        let Some(base) = Base::of(clock).filter(|_| is_valid) else {
            return Ok(None);
        };
        let (_, writer) = nix::unistd::pipe2(OFlag::O_CLOEXEC | OFlag::O_NONBLOCK)?;
        let file = TimerFile {
            base,
            writer: writer.into(),
        };
        // Memory is out of reach only in a process that is being killed.
        let gone = |_| nix::Error::ESRCH;
        let covered = memory.read(call.stack()).map_err(gone)?;
        let path = format!("{:\0<PATH_ROOM$}", file.path());
        memory.write(call.stack(), path.as_bytes()).map_err(gone)?;
        // The two flags have the same bits as those of `open`.
        let open = call.with_arg(1, call.stack()).with_arg(2, flags);
        open.store_as_call(thread, libc::SYS_openat)?;
        Ok(Some(Self {
            call,
            file,
            covered,
        }))
    }
}

impl TimerFiles {
    /// Gives the registers that the thread leaves the call with.
    pub(super) fn add(
        &mut self,
        opening: Opening,
        result: i64,
        memory: &Memory,
        timers: &mut Timers,
    ) -> io::Result<Registers> {
        let Opening {
            call,
            file,
            covered,
        } = opening;
        let _ = memory.write(call.stack(), &covered);
        self.0.insert(file.writer.metadata()?.ino(), file);
        self.0.retain(|&inode, file| {
            let is_closed = file.is_closed();
            if is_closed {
                timers.cancel(Key::File(inode));
            }
            !is_closed
        });
        Ok(call.with_result(result))
    }

    /// Gives the call's result, or `None` if it is not about one of these timers.
    pub(super) fn answer(
        &self,
        thread: pid_t,
        number: c_long,
        args: [u64; 6],
        memory: &Memory,
        timers: &mut Timers,
    ) -> io::Result<Option<nix::Result<u64>>> {
        let pipe = match fs::metadata(format!("/proc/{thread}/fd/{}", args[0] as i32)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            pipe => pipe?,
        };
        let Some(file) = self
            .0
            .get(&pipe.ino())
            .filter(|_| pipe.file_type().is_fifo())
        else {
            return Ok(None);
        };
        let key = Key::File(pipe.ino());
        if number == libc::SYS_timerfd_gettime {
            return Ok(Some(
                memory
                    .write_times(args[1], Unit::Nanos, &timers.setting(key))
                    .map(|()| 0),
            ));
        }
        file.recount(|_| 0)?;
        let base = (args[1] as i32 & libc::TFD_TIMER_ABSTIME != 0).then_some(file.base);
        Ok(Some(set_timer(
            key,
            [args[2], args[3]],
            Unit::Nanos,
            base,
            memory,
            timers,
        )))
    }

    pub(super) fn fire(&mut self, inode: u64, timers: &mut Timers) -> io::Result<()> {
        if let Some(file) = self.0.get(&inode).filter(|it| !it.is_closed()) {
            return file.recount(|count| count + 1);
        }
        self.0.remove(&inode);
        timers.cancel(Key::File(inode));
        Ok(())
    }

    pub(super) fn inodes(&self) -> impl Iterator<Item = u64> {
        self.0.keys().copied()
    }
}
