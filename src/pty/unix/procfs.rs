//! Reads the files that Linux keeps about a process or a thread.

use std::fs::{self, File};
use std::io::{self, Read};

use libc::pid_t;

/// The contents of a `stat` file.
pub(super) struct Stat {
    pub(super) name: String,
    pub(super) state: RunState,
    pub(super) parent: pid_t,
    pub(super) threads: usize,
    pub(super) started: u64,
    /// The address of the stack, or 0 for a process that may not be inspected.
    pub(super) stack: u64,
    /// A bit for each of the first 31 signals.
    pub(super) blocked: u64,
    pub(super) caught: u64,
    /// A thread has an id and a folder of its own, just as its process does.
    pub(super) is_first_thread: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RunState {
    /// Runnable, or waiting for the disk.
    AtWork,
    Asleep,
    Stopped,
    Ended,
}

impl RunState {
    fn named(letter: &str) -> Self {
        match letter {
            "R" | "D" => Self::AtWork,
            "T" | "t" => Self::Stopped,
            "Z" | "X" => Self::Ended,
            _ => Self::Asleep,
        }
    }
}

/// A thread's state alone, which is far quicker to parse than all of its `stat` file.
pub(super) fn state(folder: &str) -> io::Result<RunState> {
    let line = read_line(&format!("{folder}/stat"))?;
    let letter = memchr::memrchr(b')', line.as_bytes()).and_then(|end| line.get(end + 2..end + 3));
    Ok(RunState::named(letter.ok_or(nix::Error::ESRCH)?))
}

impl Stat {
    /// Gives `None` if it is gone.
    pub(super) fn read(folder: &str) -> io::Result<Option<Self>> {
        match read_line(&format!("{folder}/stat")) {
            Ok(line) => Ok(Self::parse(&line)),
            Err(error) if is_gone(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn parse(line: &str) -> Option<Self> {
        // The name is in parentheses, and may itself hold any character.
        let (head, tail) = line.rsplit_once(')')?;
        let fields: Vec<_> = tail.splitn(38, ' ').collect();
        // The numbers are those of the manual page proc_pid_stat(5).
        let field = |number: usize| fields.get(number - 2).copied();
        Some(Self {
            name: head.split_once('(')?.1.to_owned(),
            state: RunState::named(field(3)?),
            parent: field(4)?.parse().ok()?,
            threads: field(20)?.parse().ok()?,
            started: field(22)?.parse().ok()?,
            stack: field(28)?.parse().ok()?,
            blocked: field(32)?.parse().ok()?,
            caught: field(34)?.parse().ok()?,
            is_first_thread: field(38)? != "-1",
        })
    }

    /// A process whose first thread has ended shows as a zombie while the others run.
    pub(super) fn is_live_process(&self) -> bool {
        self.is_first_thread && (self.state != RunState::Ended || self.threads > 1)
    }
}

pub(super) fn is_gone(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ESRCH))
}

/// Reads a file of one short line, with half the system calls of `fs::read`.
pub(super) fn read_line(path: &str) -> io::Result<String> {
    let mut line = [0; 1024];
    let length = File::open(path)?.read(&mut line)?;
    Ok(String::from_utf8_lossy(line[..length].trim_ascii_end()).into_owned())
}

/// The entries of a folder that have a number for a name.
pub(super) fn numbers_in(folder: &str) -> io::Result<Vec<pid_t>> {
    let entries = fs::read_dir(folder)?.flatten();
    let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    Ok(numbers.collect())
}

/// The processes that a thread has started. Some kernels are built without this file.
pub(super) fn children(thread_folder: &str) -> io::Result<Vec<pid_t>> {
    let pids = fs::read_to_string(format!("{thread_folder}/children"))?;
    Ok(pids.split(' ').filter_map(|pid| pid.parse().ok()).collect())
}
