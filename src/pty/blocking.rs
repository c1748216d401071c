//! `Pty`: the terminal as a pair of blocking streams.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fmt, thread};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::function::{Function, LAST_ANSWER};
use super::prepared::Prepared;
use super::{Backend, Deadline, Doing, Source, broken_pipe};
use crate::error::{Error, ErrorKind, Result};
use crate::spec::{Spec, check_size};

/// The OS announces no event for a child that has come to wait for input.
const POLL: Duration = Duration::from_millis(2);

/// A child on a pseudo-terminal, as raw streams: the layer below [`Session`](crate::Session), for
/// product code.
///
/// It implements [`Read`] and [`Write`], also on `&Pty`, so one thread can read while another
/// writes. Calls block as the standard library's do, with no deadline, and never panic. It answers
/// no query but ConPTY's start-up handshake, which the reader never sees. Drop is
/// [`close`](Self::close). With [`child!`](crate::child!) it keeps a session's rules: the waits and
/// `close` fail if the function has, and Drop panics if that was never reported or the function has not
/// returned within [`Spec::timeout`].
///
/// Reading reaches end-of-file once the child has ended and its last bytes are read, even if a
/// grandchild still holds the terminal. Writing to a child that has ended is
/// [`BrokenPipe`](io::ErrorKind::BrokenPipe).
///
/// On Unix the child is the foreground job of a [keeper](crate::guide::platforms#cleanup), as
/// a session's is, and does not lead the process session. So end-of-file waits up to half a second for a
/// helper that is still at work, and the whole tree ends with this process.
///
/// ```no_run
/// use std::io::{Read, Write};
/// use expectty::{Pty, Spec};
///
/// let mut pty = Pty::spawn(Spec::new("app").size(80, 24))?;
/// pty.write_all(b"tom\r")?;
/// let mut output = Vec::new();
/// pty.read_to_end(&mut output)?;
/// assert!(pty.wait()?.success());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Pty {
    backend: Backend,
    grace: Duration,
    /// How long Drop and `close` wait for a function.
    timeout: Duration,
    has_had_input: AtomicBool,
    has_given_status: AtomicBool,
    size: Mutex<(u16, u16)>,
    inbox: Mutex<Inbox>,
    filled: Condvar,
}

/// Output that was taken from the terminal and not yet read.
#[derive(Default)]
struct Inbox {
    bytes: VecDeque<u8>,
    /// A thread is waiting on the OS. Only one may, because a second could sleep through bytes that the first
    /// took.
    is_being_filled: bool,
    ended: bool,
}

impl Pty {
    /// Starts the program. The `Spec`'s `timeout`, `history` and `answer_queries` do not apply, and
    /// piped streams and a virtual clock are refused. For a user's own shell, add `env_remove("HISTFILE")`, or it keeps
    /// [no history](crate::guide::isolation#your-shell-history).
    ///
    /// On a host that allows no pseudo-terminals the error is
    /// [`HostBlocked`](crate::ErrorKind::HostBlocked).
    pub fn spawn(spec: impl Into<Spec>) -> Result<Self> {
        let prepared = Prepared::new(spec.into())?;
        let spec = &prepared.spec;
        if spec.is_piped(Source::Stdout) || spec.is_piped(Source::Stderr) {
            return Err(Error::invalid(
                "a Pty reads only the terminal: pipe_stdout and pipe_stderr need a Session or run",
            ));
        }
        if spec.turns.has_clock {
            return Err(Error::invalid(
                "a Pty has no waits that could move a virtual clock: virtual_clock needs a Session or run",
            ));
        }
        Ok(Self {
            grace: spec.grace,
            timeout: spec.timeout,
            has_had_input: AtomicBool::new(false),
            has_given_status: AtomicBool::new(false),
            size: Mutex::new(spec.size),
            inbox: Mutex::default(),
            filled: Condvar::new(),
            backend: Backend::start(prepared)?,
        })
    }

    /// The child's process id.
    #[must_use]
    pub fn pid(&self) -> u32 {
        self.backend.pid()
    }

    /// The terminal's size, as `(cols, rows)`.
    #[must_use]
    pub fn size(&self) -> (u16, u16) {
        *self.size.lock()
    }

    /// Changes the terminal's size, and tells the child.
    pub fn resize(&self, cols: u16, rows: u16) -> Result<()> {
        check_size((cols, rows))?;
        let mut size = self.size.lock();
        self.backend.resize((cols, rows))?;
        *size = (cols, rows);
        Ok(())
    }

    /// Waits for the child to end.
    ///
    /// Output that nobody reads meanwhile is kept in memory, without limit, and stays readable.
    pub fn wait(&self) -> Result<ExitStatus> {
        loop {
            if let Some(status) = self.wait_timeout(Duration::MAX)? {
                return Ok(status);
            }
        }
    }

    /// Like [`wait`](Self::wait), but gives `None` if the child is still running after `timeout`.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<Option<ExitStatus>> {
        let status = self.wait_until(Deadline::after(timeout))?;
        status.map(|status| self.unless_failed(status)).transpose()
    }

    /// The exit status, if the child has ended.
    pub fn try_wait(&self) -> Result<Option<ExitStatus>> {
        self.wait_timeout(Duration::ZERO)
    }

    /// Asks the child and its descendants to close, as closing a terminal's window does. It does
    /// not wait.
    pub fn hang_up(&self) -> Result<()> {
        let outcome = self.backend.hang_up().map(drop);
        outcome.map_err(|cause| Error::io("hang up", cause))
    }

    /// Ends the child and its descendants now. It does not wait.
    pub fn kill(&self) -> Result<()> {
        let outcome = self.backend.kill();
        outcome.map_err(|cause| Error::io("kill the child", cause))
    }

    /// Hangs up, waits out [`Spec::grace`] if needed, kills what is left, daemons included, and removes
    /// the home that [`Spec::isolated`] made.
    ///
    /// The function of a [`child!`](crate::child!) first gets a second to act on its input, or up to
    /// [`Spec::timeout`] while it is at work. A second call gives the same status.
    /// Unread output stays readable.
    pub fn close(&self) -> Result<ExitStatus> {
        if let Some(function) = self.backend.function() {
            self.let_function_answer(function);
            function.acknowledge();
        }
        self.unless_failed(self.shut_down()?)
    }

    fn shut_down(&self) -> Result<ExitStatus> {
        self.backend
            .close(self.grace, |deadline| drop(self.wait_until(deadline)))
    }

    fn unless_failed(&self, status: ExitStatus) -> Result<ExitStatus> {
        self.has_given_status.store(true, Ordering::Relaxed);
        let failure = self.backend.take_function_failure();
        failure.map_or(Ok(status), |how| Err(function_failed(&how)))
    }

    /// Lets the function take its input, so that a hang-up does not come before its assertions.
    fn let_function_answer(&self, function: &Function) {
        let timeout = Deadline::after(self.timeout);
        let mut answer = None;
        while matches!(self.wait_until(Deadline::after(POLL)), Ok(None)) {
            let has_read_all = !self.backend.has_unread_input();
            let activity = self.backend.activity();
            if has_read_all && activity.doing == Doing::WaitingForInput {
                return;
            }
            let is_busy =
                activity.doing == Doing::Working || activity.has_timer_within(self.timeout);
            let may_answer = is_busy && self.has_had_input.load(Ordering::Relaxed);
            let is_over = if function.has_started() {
                let answer = *answer.get_or_insert_with(|| Deadline::after(LAST_ANSWER));
                answer.has_passed() && (!may_answer || timeout.has_passed())
            } else {
                timeout.has_passed()
            };
            if is_over {
                return;
            }
        }
    }

    fn wait_until(&self, deadline: Deadline) -> Result<Option<ExitStatus>> {
        let wait = || {
            let mut inbox = self.inbox.lock();
            while !inbox.ended {
                self.fill(&mut inbox, deadline)?;
                if deadline.has_passed() {
                    break;
                }
            }
            self.backend.status()
        };
        wait().map_err(|cause| Error::io("wait for the child", cause))
    }

    /// Waits once for output or the end, and takes in what came.
    fn fill(&self, inbox: &mut MutexGuard<'_, Inbox>, deadline: Deadline) -> io::Result<()> {
        if inbox.is_being_filled {
            deadline.wait(&self.filled, inbox);
            return Ok(());
        }
        inbox.is_being_filled = true;
        let ready = MutexGuard::unlocked_fair(inbox, || self.backend.await_output(deadline));
        inbox.is_being_filled = false;
        self.filled.notify_all();
        let ended = ready?.ended;
        // After the end all that is left is read, but with a limit, since a helper may go on writing.
        let mut chunk = [0; 8192];
        let mut taken = 0;
        loop {
            let count = self.backend.read(Source::Terminal, &mut chunk)?;
            inbox.bytes.extend(&chunk[..count]);
            taken += count;
            if !ended || count == 0 || (cfg!(unix) && taken >= Source::Terminal.capacity()) {
                inbox.ended = ended;
                return Ok(());
            }
        }
    }
}

impl Read for &Pty {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut inbox = self.inbox.lock();
        while inbox.bytes.is_empty() && !inbox.ended && !buffer.is_empty() {
            self.fill(&mut inbox, Deadline::NEVER)?;
        }
        inbox.bytes.read(buffer)
    }
}

impl Write for &Pty {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.has_had_input.store(true, Ordering::Relaxed);
        loop {
            if self.backend.has_exited() {
                return Err(broken_pipe("the child has ended"));
            }
            match self.backend.write(bytes)? {
                0 if !bytes.is_empty() => self.backend.await_writable(Deadline::NEVER)?,
                count => return Ok(count),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Pty {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self).read(buffer)
    }
}

impl Write for Pty {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        (&*self).flush()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let unacknowledged = self.backend.function().filter(|it| !it.is_acknowledged());
        let failure = unacknowledged
            .filter(|_| !thread::panicking())
            .and_then(|it| {
                let status = self.wait_until(Deadline::after(self.timeout)).ok()?;
                it.failure_at_drop(status, self.has_given_status.load(Ordering::Relaxed))
            });
        let _ = self.shut_down();
        if let Some(how) = failure {
            panic!("{}", function_failed(&how));
        }
    }
}

fn function_failed(how: &str) -> Error {
    let report = format!("the child's function {how}");
    Error::new(ErrorKind::FunctionFailed, report)
}

impl fmt::Debug for Pty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pty = f.debug_struct("Pty");
        pty.field("pid", &self.pid())
            .field("size", &self.size())
            .finish_non_exhaustive()
    }
}
