//! The file that names the function to run, and in which the child then writes what became of it.
//!
//! It is a list of records, each of which begins with a NUL byte and a letter.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

/// Its value is the ticket's path.
pub(super) const VARIABLE: &str = "EXPECTTY_FUNCTION";
/// The most of a ticket that is read, and of one message that is written.
const MAX_TICKET: u64 = 1 << 20;
const MAX_MESSAGE: usize = 8 << 10;

#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Record {
    /// The path of the executable that the ticket is for.
    Executable = b'x',
    /// Which of its functions to run.
    Identity = b'i',
    Started = b's',
    /// The place and the message of a panic, in any thread.
    Panic = b'p',
    /// What the function's result printed, which for an `Err` is the error.
    Result = b'r',
    Passed = b'+',
    Failed = b'-',
}

/// It makes one write, so that the records of two threads do not mix.
pub(super) fn append(mut file: &File, record: Record, text: &str) -> io::Result<()> {
    let kept = text.char_indices().take_while(|&(at, _)| at < MAX_MESSAGE);
    let kept = kept.map(|(_, c)| if c == '\0' { '␀' } else { c });
    let head = ['\0', char::from(record as u8)];
    file.write_all(String::from_iter(head.into_iter().chain(kept)).as_bytes())
}

/// What a ticket holds at one moment.
#[derive(Default)]
pub(super) struct Ticket(String);

impl Ticket {
    pub(super) fn read(path: &Path) -> io::Result<Self> {
        // Opening a pipe or a device could block.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_TICKET).read_to_end(&mut bytes)?;
        Ok(Self(String::from_utf8_lossy(&bytes).into_owned()))
    }

    pub(super) fn all(&self, record: Record) -> impl Iterator<Item = &str> {
        let records = self.0.split('\0').skip(1);
        records.filter_map(move |text| text.strip_prefix(char::from(record as u8)))
    }

    pub(super) fn get(&self, record: Record) -> Option<&str> {
        self.all(record).next()
    }

    pub(super) fn has(&self, record: Record) -> bool {
        self.get(record).is_some()
    }
}
