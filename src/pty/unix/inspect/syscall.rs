//! What a sleeping thread waits for, from its system call and the arguments in its memory.

use std::fs::{self, File};
use std::io;
use std::ops::RangeInclusive;
use std::os::fd::RawFd;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use libc::{POLLIN, POLLOUT, POLLPRI, c_long};
use nix::time::{ClockId, clock_gettime};

use crate::pty::time::Countdown;
use crate::pty::unix::procfs;

/// This is more than a process may have open by default. It limits the memory that is read if a count is
/// garbage.
const MOST_DESCRIPTORS: u64 = 1 << 20;

/// What can end a thread's wait.
#[derive(Default)]
pub(super) struct Syscall {
    number: c_long,
    pub(super) interests: Vec<Interest>,
    pub(super) timeout: Option<Timeout>,
    /// It goes on after a stop, so its timeout began before the thread last ran.
    pub(super) is_restarted: bool,
    pub(super) kind: WaitKind,
}

impl Syscall {
    /// Whether it is a call on one descriptor, and not a `poll` or its like. A socket's own timeouts apply to it.
    pub(super) fn is_direct(&self) -> bool {
        use libc::{SYS_accept, SYS_accept4, SYS_pwritev2, SYS_write, SYS_writev};
        matches!(self.kind, WaitKind::Read | WaitKind::Other)
            || [SYS_write, SYS_writev, SYS_pwritev2, SYS_accept, SYS_accept4].contains(&self.number)
    }

    /// For a report: what the call waits for, apart from its descriptors and its timeout.
    pub(super) fn awaited(&self) -> &'static str {
        match self.number {
            libc::SYS_flock | libc::SYS_fcntl => "a lock on a file",
            libc::SYS_futex => "a lock or a semaphore that another process could hold",
            libc::SYS_semop | libc::SYS_semtimedop => "a System V semaphore",
            libc::SYS_msgrcv | libc::SYS_mq_timedreceive => "a message queue",
            libc::SYS_openat => "the other end of a FIFO or a device to be opened",
            libc::SYS_splice | libc::SYS_sendfile => "a copy between two descriptors",
            _ => "a rare system call, which /proc/PID/syscall shows",
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum WaitKind {
    /// It waits for nothing but its descriptors, its timeout, signals, threads and child processes.
    #[default]
    Plain,
    /// A read, to which the terminal's own timeout applies.
    Read,
    /// A futex at this address, which could be in memory that another process shares.
    SharedFutex(u64),
    /// It waits for something else too, such as a lock.
    Other,
    /// It could be waiting for anything, even for the terminal.
    Opaque,
}

/// What a wait wants of one descriptor.
#[derive(Clone, Copy)]
pub(super) struct Interest {
    pub(super) descriptor: RawFd,
    /// The bits of `poll` or `epoll`.
    pub(super) events: i32,
    /// An `epoll` names the file too, because the descriptor may have been closed or reused since.
    pub(super) inode: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Timeout {
    /// Counted from a start that is not known.
    Lasts(Duration),
    /// Counted from when it was first seen.
    Left(Duration, Instant),
    /// A virtual clock holds it.
    Virtual(Countdown),
    /// It ends by a clock that we cannot read.
    Unknown,
}

impl Interest {
    fn new(descriptor: RawFd, events: i16) -> Self {
        Self {
            descriptor,
            events: (events as u16).into(),
            inode: None,
        }
    }
}

impl Timeout {
    /// The least and the most that may be left of it.
    pub(super) fn left(self, waited_at_most: Duration) -> RangeInclusive<Duration> {
        match self {
            Self::Lasts(whole) => whole.saturating_sub(waited_at_most)..=whole,
            Self::Left(left, seen) => {
                let left = left.saturating_sub(seen.elapsed());
                left..=left
            }
            Self::Virtual(timer) => timer.left..=timer.left,
            Self::Unknown => Duration::ZERO..=Duration::MAX,
        }
    }
}

/// Whether the kernel shows system calls, by the numbers that we know. Under an emulator, as for an
/// x86-64 container on an ARM machine, it has other numbers.
pub(super) fn are_shown() -> bool {
    static ARE_SHOWN: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
    if cfg!(not(any(target_arch = "x86_64", target_arch = "aarch64"))) {
        return false;
    }
    ARE_SHOWN.get().copied().unwrap_or_else(|| {
        // The call that this thread is in is the very read of this file.
        let own = procfs::read_line("/proc/thread-self/syscall");
        own.is_ok_and(|line| {
            *ARE_SHOWN.get_or_init(|| line.starts_with(&format!("{} ", libc::SYS_read)))
        })
    })
}

/// Gives `None` if the thread is not asleep in a system call.
pub(super) fn read(folder: &str) -> io::Result<Option<Syscall>> {
    let line = procfs::read_line(&format!("{folder}/syscall"))?;
    let mut words = line.split(' ');
    let Some(Ok(number @ 0..)) = words.next().map(str::parse::<c_long>) else {
        return Ok(None);
    };
    let mut args = [0; 6];
    for (arg, word) in args.iter_mut().zip(words) {
        *arg = u64::from_str_radix(word.get(2..).unwrap_or(""), 16).map_err(io::Error::other)?;
    }
    SleepingThread { folder }.decode(number, args).map(Some)
}

/// A sleeping thread, by its folder in `/proc`.
struct SleepingThread<'a> {
    folder: &'a str,
}

impl SleepingThread<'_> {
    fn decode(&self, number: c_long, args: [u64; 6]) -> io::Result<Syscall> {
        use WaitKind::{Opaque, Other, Plain, Read};
        let reads = |arg: usize| vec![Interest::new(args[arg] as RawFd, POLLIN)];
        let writes = || vec![Interest::new(args[0] as RawFd, POLLOUT)];
        let call = |interests, timeout, kind| Syscall {
            number,
            interests,
            timeout,
            is_restarted: false,
            kind,
        };
        Ok(match number {
            libc::SYS_read | libc::SYS_readv | libc::SYS_preadv2 => call(reads(0), None, Read),
            libc::SYS_write | libc::SYS_writev | libc::SYS_pwritev2 => call(writes(), None, Plain),
            // A socket can have a timeout of its own, and a copy can be stuck at its other end.
            libc::SYS_recvfrom | libc::SYS_recvmsg | libc::SYS_splice => {
                call(reads(0), None, Other)
            }
            libc::SYS_sendto | libc::SYS_sendmsg | libc::SYS_connect => call(writes(), None, Other),
            libc::SYS_accept | libc::SYS_accept4 => call(reads(0), None, Plain),
            libc::SYS_sendfile => call(reads(1), None, Other),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => call(self.polled(args)?, millis(args[2]), Plain),
            libc::SYS_ppoll => call(self.polled(args)?, self.relative(args[2], 1)?, Plain),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => call(self.selected(args)?, self.relative(args[4], 1000)?, Plain),
            libc::SYS_pselect6 => call(self.selected(args)?, self.relative(args[4], 1)?, Plain),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => call(reads(0), millis(args[3]), Plain),
            libc::SYS_epoll_pwait => call(reads(0), millis(args[3]), Plain),
            libc::SYS_epoll_pwait2 => call(reads(0), self.relative(args[3], 1)?, Plain),
            libc::SYS_nanosleep => call(Vec::new(), self.relative(args[0], 1)?, Plain),
            libc::SYS_clock_nanosleep if args[1] as i32 & libc::TIMER_ABSTIME != 0 => {
                call(Vec::new(), self.absolute(args[2], args[0] as i32)?, Plain)
            }
            libc::SYS_clock_nanosleep => call(Vec::new(), self.relative(args[2], 1)?, Plain),
            libc::SYS_rt_sigtimedwait => call(Vec::new(), self.relative(args[2], 1)?, Plain),
            libc::SYS_futex => {
                let has = |flag| args[1] as i32 & flag != 0;
                let kind = if has(libc::FUTEX_PRIVATE_FLAG) {
                    Plain
                } else {
                    WaitKind::SharedFutex(args[0])
                };
                let timeout = match args[1] as i32 & libc::FUTEX_CMD_MASK {
                    libc::FUTEX_WAIT => self.relative(args[3], 1)?,
                    libc::FUTEX_WAIT_BITSET if has(libc::FUTEX_CLOCK_REALTIME) => {
                        self.absolute(args[3], libc::CLOCK_REALTIME)?
                    }
                    libc::FUTEX_WAIT_BITSET => self.absolute(args[3], libc::CLOCK_MONOTONIC)?,
                    _ => return Ok(call(Vec::new(), None, Other)),
                };
                call(Vec::new(), timeout, kind)
            }
            #[cfg(target_arch = "x86_64")]
            libc::SYS_pause => Syscall::default(),
            libc::SYS_rt_sigsuspend | libc::SYS_wait4 | libc::SYS_waitid => Syscall::default(),
            libc::SYS_restart_syscall => match self.restarted(args) {
                Some(number) => Syscall {
                    is_restarted: true,
                    ..self.decode(number, args)?
                },
                None => call(Vec::new(), None, Opaque),
            },
            libc::SYS_io_uring_enter | libc::SYS_io_getevents => call(Vec::new(), None, Opaque),
            _ => call(Vec::new(), None, Other),
        })
    }

    /// After Ctrl-Z and `fg`, a few calls go on under another number with the same arguments. The
    /// name of the kernel's function that the thread sleeps in tells which it was.
    fn restarted(&self, args: [u64; 6]) -> Option<c_long> {
        match procfs::read_line(&format!("{}/wchan", self.folder)).ok()? {
            #[cfg(target_arch = "x86_64")]
            name if name.contains("poll") => Some(libc::SYS_poll),
            name if name.contains("futex") => Some(libc::SYS_futex),
            // A kernel without symbols gives no name.
            name if name.len() < 2 => None,
            // Only the sleeps are left, whose functions some kernels leave out of the name. The first
            // argument is a clock's small number for one, and an address for the other.
            _ if args[0] < 4096 => Some(libc::SYS_clock_nanosleep),
            _ => Some(libc::SYS_nanosleep),
        }
    }

    /// Reads an array of `pollfd`: a descriptor of four bytes, then two bytes of events.
    fn polled(&self, [array, count, ..]: [u64; 6]) -> io::Result<Vec<Interest>> {
        let entries = self.memory(array, u64::from(count as u32).min(MOST_DESCRIPTORS) * 8)?;
        let interests = entries.chunks_exact(8).map(|entry| {
            let descriptor = RawFd::from_ne_bytes([entry[0], entry[1], entry[2], entry[3]]);
            Interest::new(descriptor, i16::from_ne_bytes([entry[4], entry[5]]))
        });
        Ok(interests.filter(|it| it.descriptor >= 0).collect())
    }

    /// Reads three sets that have a bit for each descriptor.
    fn selected(&self, [count, reads, writes, others, ..]: [u64; 6]) -> io::Result<Vec<Interest>> {
        let count = u64::from(count as u32).min(MOST_DESCRIPTORS);
        let mut interests = Vec::new();
        for (set, events) in [(reads, POLLIN), (writes, POLLOUT), (others, POLLPRI)] {
            let bits = self.memory(set, count.div_ceil(8))?;
            for (index, byte) in (0..).zip(bits).filter(|(_, byte)| *byte != 0) {
                let all = index * 8..count.min(index * 8 + 8);
                let members = all.filter(|descriptor| byte >> (descriptor % 8) & 1 != 0);
                interests.extend(members.map(|it| Interest::new(it as RawFd, events)));
            }
        }
        Ok(interests)
    }

    /// Reads a `timespec` or a `timeval`, whose second field counts units of so many nanoseconds.
    fn time(&self, address: u64, unit: u64) -> io::Result<Option<Duration>> {
        let bytes = self.memory(address, 16)?;
        let fields = bytes.first_chunk().zip(bytes.last_chunk());
        Ok(fields.map(|(&seconds, &fraction)| {
            let nanos = u64::from_ne_bytes(fraction).saturating_mul(unit);
            Duration::from_secs(u64::from_ne_bytes(seconds))
                .saturating_add(Duration::from_nanos(nanos))
        }))
    }

    fn relative(&self, address: u64, unit: u64) -> io::Result<Option<Timeout>> {
        Ok(self.time(address, unit)?.map(Timeout::Lasts))
    }

    fn absolute(&self, address: u64, clock: libc::clockid_t) -> io::Result<Option<Timeout>> {
        let Some(end) = self.time(address, 1)? else {
            return Ok(None);
        };
        if !self.shares_clock(clock) {
            return Ok(Some(Timeout::Unknown));
        }
        let now = clock_gettime(ClockId::from_raw(clock))?;
        let left = end.saturating_sub(now.into());
        Ok(Some(Timeout::Left(left, Instant::now())))
    }

    /// Whether the clock reads the same for the thread as for us. A time namespace shifts some.
    fn shares_clock(&self, clock: libc::clockid_t) -> bool {
        let namespace = |folder| fs::read_link(format!("{folder}/ns/time")).ok();
        match clock {
            libc::CLOCK_REALTIME | libc::CLOCK_TAI => true,
            libc::CLOCK_MONOTONIC | libc::CLOCK_BOOTTIME => {
                namespace(self.folder) == namespace("/proc/self")
            }
            _ => false,
        }
    }

    /// A null pointer gives no bytes.
    fn memory(&self, address: u64, length: u64) -> io::Result<Vec<u8>> {
        if address == 0 || length == 0 {
            return Ok(Vec::new());
        }
        let mut bytes = vec![0; length as usize];
        File::open(format!("{}/mem", self.folder))?.read_exact_at(&mut bytes, address)?;
        Ok(bytes)
    }
}

/// A negative number means no timeout.
fn millis(arg: u64) -> Option<Timeout> {
    let millis = u64::try_from(arg as i32).ok()?;
    Some(Timeout::Lasts(Duration::from_millis(millis)))
}
