//! `Session`: owns the child, from its start to its cleanup.

use std::ops::Deref;
use std::panic::{self, AssertUnwindSafe, Location};
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, io};

use super::call::{Call, Reader, child, close_terminal, explain};
use super::engine::{Engine, Settings};
use super::tools::{ON_FAILURE, interact, trace};
use super::view::View;
use crate::cause::Cause;
use crate::error::{Error, Result, or_panic};
use crate::output::{Form, Stream};
use crate::pty::prepared::Prepared;
use crate::pty::{Backend, Source};
use crate::report::{Aim, Step};
use crate::spec::Spec;
use crate::threads;

/// The timeout of Drop's wait for a crash, whatever the `Spec` says. The wait takes at most half of this, and
/// ends at once for a child that will sleep for longer than all of it.
const DROP_TIMEOUT: Duration = Duration::from_secs(1);

/// A program running on a pseudo-terminal. Tests start one with [`session!`](crate::session!).
///
/// A session is its own first [`View`], and gets its calls for reading, typing and waiting from
/// there. All take `&self`, so threads can share it.
///
/// Drop cleans up as [`close`](Self::close) does. It panics only to fail the test for a
/// [crash](crate::guide::debugging#a-crash) that the test was never told of, or for the function of a
/// [`child!`](crate::child!). If the test is panicking already, Drop prints the session's report instead.
pub struct Session {
    view: View,
    /// These hold each pipe's read position.
    #[cfg(unix)]
    stdout: Reader,
    #[cfg(unix)]
    stderr: Reader,
    reader_thread: Option<JoinHandle<()>>,
    is_closed: bool,
    /// Where the test started it. A failure in Drop names this line, since Drop has none.
    started_at: &'static Location<'static>,
}

impl Session {
    /// Starts the program. Unlike [`session!`](crate::session!) it never skips: on a host that allows
    /// no pseudo-terminals the error is [`HostBlocked`](crate::ErrorKind::HostBlocked).
    #[track_caller]
    pub fn spawn(spec: impl Into<Spec>) -> Result<Self> {
        Self::start(Prepared::new(spec.into())?)
    }

    #[track_caller]
    pub(crate) fn start(prepared: Prepared) -> Result<Self> {
        Self::start_with(Settings::from_env(&prepared.spec)?, prepared)
    }

    /// Starts a session whose failures are neither recorded nor attached to, whatever the environment asks.
    #[track_caller]
    pub(crate) fn start_unrecorded(prepared: Prepared) -> Result<Self> {
        let mut settings = Settings::from_env(&prepared.spec)?;
        settings.attach = false;
        settings.record = None;
        Self::start_with(settings, prepared)
    }

    #[track_caller]
    fn start_with(settings: Settings, prepared: Prepared) -> Result<Self> {
        let engine = Arc::new(Engine::spawn(prepared, settings)?);
        let reader = |source| {
            let stream = Stream {
                source,
                form: Form::Text,
            };
            Reader::new(Arc::clone(&engine), stream, &ON_FAILURE)
        };
        let mut session = Self {
            view: View {
                reader: reader(Source::Terminal),
            },
            #[cfg(unix)]
            stdout: reader(Source::Stdout),
            #[cfg(unix)]
            stderr: reader(Source::Stderr),
            reader_thread: None,
            is_closed: false,
            started_at: Location::caller(),
        };
        match threads::spawn("expectty reader", move || engine.read_to_end()) {
            Ok(thread) => session.reader_thread = Some(thread),
            Err(error) => {
                let cause = Cause::failed("starting a thread", &error);
                session.engine().feed.end(cause);
                return Err(Error::io("start the reader's thread", error));
            }
        }
        Ok(session)
    }

    fn engine(&self) -> &Engine {
        self.view.reader.engine()
    }

    /// The child's process id.
    #[must_use]
    pub fn pid(&self) -> u32 {
        self.engine().backend.pid()
    }

    /// How much of the child's time has passed since its start. That is real time, unless it has a
    /// [virtual clock](crate::guide::clock). It does not wait.
    #[must_use]
    pub fn elapsed(&self) -> Duration {
        self.engine().backend.stopwatch().elapsed()
    }

    /// The exit status, if the child has ended and all its output is in. It does not wait.
    #[must_use]
    pub fn exit_status(&self) -> Option<ExitStatus> {
        let Engine { feed, journal, .. } = self.engine();
        let _ = feed.is_current();
        feed.status().inspect(|_| journal.note_end_told())
    }

    /// The child's [isolated](Spec::isolated) home. It lasts until the session is closed or dropped, so
    /// what the child saved can be read after its exit.
    ///
    /// # Panics
    ///
    /// If the `Spec` is not isolated.
    #[must_use]
    #[track_caller]
    pub fn home(&self) -> &Path {
        let home = self.engine().backend.home();
        home.expect("this session has no home of its own: use Spec::isolated or Spec::isolated_in")
    }

    /// The path of the child's terminal, such as `/dev/pts/3`. Unix only.
    #[cfg(any(unix, doc))]
    #[must_use]
    pub fn tty_name(&self) -> std::path::PathBuf {
        self.engine().backend.tty_name().to_owned()
    }

    /// A view of the pipe of [`Spec::pipe_stdout`]. Unix only.
    ///
    /// It waits, searches and takes marks as the terminal's view does, and its
    /// [`raw_bytes`](View::raw_bytes) are exactly what was written. The pipe has one read position,
    /// which every call of this shares. Typing and the screen belong to the session: on this view
    /// they fail with [`Invalid`](crate::ErrorKind::Invalid).
    ///
    /// # Panics
    ///
    /// If standard output is not a pipe.
    #[cfg(any(unix, doc))]
    #[track_caller]
    pub fn stdout(&self) -> View {
        self.pipe_view("view stdout", &self.stdout)
    }

    /// Like [`stdout`](Self::stdout), for [`Spec::pipe_stderr`]. Unix only.
    #[cfg(any(unix, doc))]
    #[track_caller]
    pub fn stderr(&self) -> View {
        self.pipe_view("view stderr", &self.stderr)
    }

    #[cfg(unix)]
    #[track_caller]
    fn pipe_view(&self, verb: &'static str, reader: &Reader) -> View {
        let source = reader.stream().source;
        if !self.engine().spec.is_piped(source) {
            let call = self.quiet_call(verb, Aim::ACTION);
            return or_panic(Err(call.fail(Cause::NotPiped(source))));
        }
        View {
            reader: reader.clone(),
        }
    }

    /// Hands the live child to the person at the real terminal, until they press Ctrl-\ or it ends.
    ///
    /// The current screen is drawn, and keys and resizes are passed on. Afterwards their terminal and
    /// the session's size are put back. It has no deadline, so it fails at once if
    /// standard input is not a terminal.
    #[track_caller]
    pub fn interact(&self) {
        or_panic(self.try_interact());
    }

    /// Like [`interact`](Self::interact), but returns the failure.
    #[track_caller]
    pub fn try_interact(&self) -> Result<()> {
        self.call("interact", Aim::ACTION).run(interact::interact)
    }

    /// Hands the child to the person as [`interact`](Self::interact) does, and then gives the test for
    /// what they did. It also prints that, past the harness's capture.
    ///
    /// The test is the calls that repeat their input in [lockstep](Spec::lockstep), on a session named
    /// `app`, and an assertion of the last screen. Without a terminal, as in CI, the call fails at once.
    ///
    /// | What you did | What the test has |
    /// | --- | --- |
    /// | Used a terminal of another size than the `Spec`'s | A `resize` at the start |
    /// | Typed a line, and corrected it with Backspace | One `enter` of the corrected line |
    /// | Pressed keys, pasted, clicked, dragged, scrolled or resized | The call for each |
    /// | Moved the mouse, or left the window | A call only if the screen changed |
    /// | Waited for words that came after the child was idle | An `expect_screen` |
    /// | Typed or pasted text that the screen did not show, such as a password or a PIN | A `send_secret` to fill in if Enter followed, and otherwise a `type_keys` to fill in |
    /// | Pressed what is plainly a menu's keys, though the screen did not show them | The keys. `j`, `k` and the space bar count. If no Enter followed, so do one or two letters, and keys that each changed the screen's words or moved the selection. Two or more digits never count, and nor do keys that each added a symbol such as `*` |
    ///
    /// A secret is also left out of the last assertion. A password that the program shows as you type it is ordinary
    /// text, so read the test before you commit it, and [mask](crate::Screen::mask) what differs from run to run.
    #[track_caller]
    pub fn record_test(&self) -> String {
        or_panic(self.try_record_test())
    }

    /// Like [`record_test`](Self::record_test), but returns the failure.
    #[track_caller]
    pub fn try_record_test(&self) -> Result<String> {
        self.call("record_test", Aim::ACTION)
            .run(interact::record_test)
    }

    /// Asks the child and its descendants to close, as closing a terminal's window does. It does not
    /// wait. What the child prints until it ends can still be read, and so can what its descendants print
    /// within [`Spec::grace`].
    #[track_caller]
    pub fn hang_up(&self) {
        self.act("hang_up", |child| child.hang_up().map(drop));
    }

    /// Closes the terminal under the child, as a closed window or a lost connection does. The child gets
    /// the hang-up, and its reads and writes end or fail. After [`hang_up`](Self::hang_up) on Unix they
    /// still work.
    ///
    /// It first [waits](crate::guide::turns) as Ctrl-C does, so that a child which is starting has set
    /// its handlers, and takes in what the child has written. It does not wait for the child to end, and an
    /// end from here on is no crash, so check the status.
    ///
    /// ```no_run
    /// # use expectty::{Spec, session};
    /// let app = session!(Spec::new("app"));
    /// app.expect("> ");
    /// app.close_terminal();
    /// app.wait_success();
    /// ```
    ///
    /// Nothing more is read from the terminal, though a pipe still is. The looks give what was there at
    /// the closing. An input, a resize and a wait for what is not there fail at once with
    /// [`Invalid`](crate::ErrorKind::Invalid). A second call does nothing.
    #[track_caller]
    pub fn close_terminal(&self) {
        or_panic(self.try_close_terminal());
    }

    /// Like [`close_terminal`](Self::close_terminal), but returns the failure.
    #[track_caller]
    pub fn try_close_terminal(&self) -> Result<()> {
        self.call("close_terminal", Aim::ACTION)
            .run(close_terminal::close_terminal)
    }

    /// Ends the child and its descendants now. It does not wait.
    #[track_caller]
    pub fn kill(&self) {
        self.act("kill", |child| child.kill());
    }

    /// Sends a signal to the child alone, unless it has ended. It does not wait. Unix only.
    ///
    /// `SIGCONT` is what a shell's `fg` sends, and it differs in two ways. It first waits as
    /// [`screen`](View::screen) does, so that a program which handles Ctrl-Z has come to its stop, and it
    /// resumes the child's whole job.
    #[cfg(any(unix, doc))]
    #[track_caller]
    pub fn signal(&self, signal: i32) {
        let call = self.call("signal", Aim::Action(signal.to_string()));
        or_panic(call.run(|call| child::signal(call, signal)));
    }

    #[track_caller]
    fn act(&self, verb: &'static str, act: impl FnOnce(&Backend) -> io::Result<()>) {
        let call = self.call(verb, Aim::ACTION);
        or_panic(call.run(|call| child::act(call, act)));
    }

    /// Hangs up, waits out [`Spec::grace`] only if needed, kills what is left of the process tree,
    /// daemons included, and removes the home that [`Spec::isolated`] made. It gives the status, so unlike
    /// Drop it leaves a crash for the test to judge.
    ///
    /// For the function of a [`child!`](crate::child!) it first [waits](crate::guide::turns) as a look does,
    /// so that the function can act on the last input. The function need not return, but if it has failed, so does
    /// this. Like a look, it also fails if the function is still at work on that input at the timeout. To end such
    /// work on purpose, call [`kill`](Self::kill) first.
    #[track_caller]
    pub fn close(self) -> Result<ExitStatus> {
        let call = self.quiet_call(Step::CLOSE, Aim::ACTION);
        let answered = match self.engine().backend.function() {
            Some(function) => child::let_function_answer(&call, function),
            None => Ok(()),
        };
        // The report is made while the child's screen is still as the test left it.
        let checked = call.look(|call| child::check_function(call).and(answered));
        self.close_after(checked)
    }

    /// Closes the session without a wait. An error in `checked` comes before any that follows from it.
    #[track_caller]
    pub(crate) fn close_after(mut self, checked: Result<()>) -> Result<ExitStatus> {
        if let Some(function) = self.engine().backend.function() {
            function.acknowledge();
        }
        let status = self.shut_down();
        checked?;
        self.quiet_call(Step::CLOSE, Aim::ACTION)
            .look(child::check_function)?;
        status
    }

    /// Fails if the function of a `child!` has failed or has not returned, and the test has not been told.
    fn check_function_returned(&self) -> Result<()> {
        let Engine { spec, backend, .. } = self.engine();
        let unacknowledged = backend.function().filter(|it| !it.is_acknowledged());
        let Some((function, id)) = unacknowledged.zip(spec.function.as_ref()) else {
            return Ok(());
        };
        let step = Step {
            caller: id.place,
            ..Step::new("drop the session", Aim::ACTION)
        };
        // In lockstep the wait ends as soon as the function can do nothing more.
        Call::quiet(&self.view.reader.lockstep(true), step)
            .look(|call| child::check_function_returned(call, function))
    }

    /// Fails if the child has crashed, and the test has not been told.
    fn check_no_crash(&self) -> Result<()> {
        if self.is_closed || self.engine().journal.has_told_end() {
            return Ok(());
        }
        let step = Step {
            caller: self.started_at,
            ..Step::new("drop the session", Aim::ACTION)
        };
        Call::quiet(&self.view.reader.within(DROP_TIMEOUT), step).look(child::check_no_crash)
    }

    fn report_panic(&self) {
        let facts = explain(&self.view.reader, None);
        let report = facts.to_string();
        eprintln!("\n{report}");
        trace::save(self.engine(), &report, &facts);
    }

    fn shut_down(&mut self) -> Result<ExitStatus> {
        self.is_closed = true;
        let engine = self.view.reader.engine();
        let Engine { backend, feed, .. } = engine;
        feed.begin_closing();
        let status = backend.close(engine.spec.grace, |deadline| feed.await_exit(deadline))?;
        // Both threads end with the child, and once they are joined the descriptors are closed.
        if feed.news().end.is_some() {
            let _ = self.reader_thread.take().map(JoinHandle::join);
            engine.keyboard.join();
        }
        Ok(status)
    }
}

impl Deref for Session {
    type Target = View;

    fn deref(&self) -> &View {
        &self.view
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let journal = &self.engine().journal;
        let mut checked = Ok(());
        if !thread::panicking() {
            checked = self
                .check_function_returned()
                .and_then(|()| self.check_no_crash());
            journal.discard_unneeded_files();
        } else if !journal.ends_in_printed_error() {
            let _ = panic::catch_unwind(AssertUnwindSafe(|| self.report_panic()));
        }
        if let Some(Err(error)) = (!self.is_closed).then(|| self.shut_down()) {
            // Written past the test harness, which hides what a passing test prints.
            let warning = format!(
                "\nexpectty: cleaning up pid {} failed: {error}\n",
                self.pid()
            );
            let _ = io::Write::write_all(&mut io::stderr(), warning.as_bytes());
        }
        or_panic(checked);
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("program", &self.engine().spec.program)
            .field("pid", &self.pid())
            .finish_non_exhaustive()
    }
}

// The thread's handle is used only by `close` and Drop.
impl panic::UnwindSafe for Session {}
impl panic::RefUnwindSafe for Session {}
