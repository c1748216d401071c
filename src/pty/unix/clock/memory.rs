//! A traced process's memory, and the times in it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use libc::pid_t;
use nix::errno::Errno;

/// What the second field of a time counts, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    /// In a `timespec`.
    Nanos = 1,
    /// In a `timeval`.
    Micros = 1000,
}

/// It stays open, since a process can forbid opening it later. An error is the one that the kernel would
/// give the child for that address.
pub(super) struct Memory(pub(super) File);

impl Memory {
    pub(super) fn open(pid: pid_t) -> io::Result<Self> {
        let path = format!("/proc/{pid}/mem");
        File::options().read(true).write(true).open(path).map(Self)
    }

    pub(super) fn read<const N: usize>(&self, address: u64) -> nix::Result<[u8; N]> {
        let mut bytes = [0; N];
        let outcome = self.0.read_exact_at(&mut bytes, address);
        outcome.map(|()| bytes).or(Err(Errno::EFAULT))
    }

    pub(super) fn write(&self, address: u64, bytes: &[u8]) -> nix::Result<()> {
        self.0.write_all_at(bytes, address).or(Err(Errno::EFAULT))
    }

    pub(super) fn read_time(&self, address: u64, unit: Unit) -> nix::Result<Duration> {
        // Both processors are little-endian, so the seconds are the lower half.
        let fields = u128::from_le_bytes(self.read(address)?);
        let nanos = ((fields >> 64) as u64).saturating_mul(unit as u64);
        match (fields as i64, nanos) {
            (seconds @ 0.., ..1_000_000_000) => Ok(Duration::new(seconds as u64, nanos as u32)),
            _ => Err(Errno::EINVAL),
        }
    }

    /// Writes times one after another, unless the address is null.
    pub(super) fn write_times(
        &self,
        address: u64,
        unit: Unit,
        times: &[Duration],
    ) -> nix::Result<()> {
        if address == 0 {
            return Ok(());
        }
        let fields =
            |time: &Duration| [time.as_secs(), u64::from(time.subsec_nanos()) / unit as u64];
        let bytes: Vec<_> = times
            .iter()
            .flat_map(fields)
            .flat_map(u64::to_le_bytes)
            .collect();
        self.write(address, &bytes)
    }
}
