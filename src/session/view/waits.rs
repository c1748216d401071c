//! Waiting for the child rather than for its text.

use std::process::ExitStatus;
use std::time::Duration;

use super::base::View;
use crate::error::Result;
use crate::report::{Aim, Step};
use crate::screen::Screen;
use crate::session::call::{Call, advance, background, child, look};

impl View {
    /// Waits until the child is **idle**, or has ended, and returns that screen.
    ///
    /// It is idle once it has read all that was typed, none of its threads or descendants is at work,
    /// and one of them is waiting for the terminal's input. If a short timer, a timer's signal or a connected
    /// socket could wake it, it must also have shown nothing new for the
    /// [settle time](crate::Spec::settle_time), and it gets up to half a second to show any answer at all.
    /// A stopped job is idle too. A child that only sleeps, computes or waits for a pipe is
    /// not idle, and neither is one that animates, unless those cells are [ignored](crate::Spec::ignore).
    /// The timeout says what it is doing instead.
    ///
    /// A program that listens while a longer timer, a sleeping job or a remote end is pending *is*
    /// idle, so [`expect`](Self::expect) that result.
    ///
    /// This is exact on Linux. Elsewhere, and for a child that may not be inspected, such as `sudo`, it
    /// is [timed](crate::guide::turns#where-idleness-is-timed), and a sleeping child passes
    /// for idle.
    #[track_caller]
    pub fn wait_idle(&self) -> Screen {
        self.or_panic(self.try_wait_idle())
    }

    /// Like [`wait_idle`](Self::wait_idle), but returns the failure.
    #[track_caller]
    pub fn try_wait_idle(&self) -> Result<Screen> {
        self.call("wait_idle", Aim::Idle).run(look::idle)
    }

    /// [`try_wait_idle`](Self::try_wait_idle) as a future. See [`expect_async`](Self::expect_async).
    ///
    /// An input or a look blocks its thread while it waits for the child. Await this first if the child is
    /// waiting for something on the same runtime, such as a mock server.
    #[track_caller]
    pub fn wait_idle_async(&self) -> impl Future<Output = Result<Screen>> + Send + 'static + use<> {
        let reader = self.reader.clone();
        let step = Step::new("wait_idle_async", Aim::Idle);
        async move { background::wait(Call::new(&reader, step), look::idle).await }
    }

    /// Waits as [`wait_exit`](Self::wait_exit) does, and fails with [`Exited`](crate::ErrorKind::Exited)
    /// unless the child's status is a success.
    #[track_caller]
    pub fn wait_success(&self) {
        self.or_panic(self.try_wait_success());
    }

    /// Like [`wait_success`](Self::wait_success), but returns the failure.
    #[track_caller]
    pub fn try_wait_success(&self) -> Result<()> {
        self.call("wait_success", Aim::Success).run(child::success)
    }

    /// Waits until the child has ended and all that it wrote is in the history, and gives its status for
    /// the test to check. It may be called again.
    ///
    /// On Unix it also waits up to half a second for a
    /// [helper](crate::guide::platforms#cleanup) that the child has left at work.
    #[must_use = "check the status, or call `wait_success`"]
    #[track_caller]
    pub fn wait_exit(&self) -> ExitStatus {
        self.or_panic(self.try_wait_exit())
    }

    /// Like [`wait_exit`](Self::wait_exit), but returns the failure.
    #[track_caller]
    pub fn try_wait_exit(&self) -> Result<ExitStatus> {
        let status = self.call("wait_exit", Aim::Exit).run(child::exit)?;
        self.reader.engine().journal.note_end_told();
        Ok(status)
    }

    /// [`try_wait_exit`](Self::try_wait_exit) as a future. See [`expect_async`](Self::expect_async).
    #[track_caller]
    pub fn wait_exit_async(
        &self,
    ) -> impl Future<Output = Result<ExitStatus>> + Send + 'static + use<> {
        let reader = self.reader.clone();
        let step = Step::new("wait_exit_async", Aim::Exit);
        async move {
            let status = background::wait(Call::new(&reader, step), child::exit).await?;
            reader.engine().journal.note_end_told();
            Ok(status)
        }
    }

    /// Waits until nothing has been printed for `quiet`, counted from the call or from the last byte,
    /// whichever is later. Once the child has ended, nothing more can come, and it returns at once.
    ///
    /// A busy machine can make a child silent too, so wait for text where there is any.
    #[track_caller]
    pub fn wait_quiet(&self, quiet: Duration) {
        self.or_panic(self.try_wait_quiet(quiet));
    }

    /// Like [`wait_quiet`](Self::wait_quiet), but returns the failure.
    #[track_caller]
    pub fn try_wait_quiet(&self, quiet: Duration) -> Result<()> {
        self.call("wait_quiet", Aim::Quiet(quiet))
            .run(|call| child::quiet(call, quiet))
    }

    /// Moves the child's time on, under a [virtual clock](crate::guide::clock).
    ///
    /// It first waits as a look does, which gives the last input its time. Then the clock jumps from timer to
    /// timer, even while something outside the child could answer it. The call returns when the child has done
    /// all that fell due, or has ended. Its timeout is in real time alone.
    ///
    /// It fails with [`Invalid`](crate::ErrorKind::Invalid) without
    /// [`Spec::virtual_clock`](crate::Spec::virtual_clock), and while a thread is in a wait whose timeout
    /// [stays real](crate::guide::clock#what-stays-real).
    #[track_caller]
    pub fn advance(&self, duration: Duration) {
        self.or_panic(self.try_advance(duration));
    }

    /// Like [`advance`](Self::advance), but returns the failure.
    #[track_caller]
    pub fn try_advance(&self, duration: Duration) -> Result<()> {
        self.call("advance", Aim::Advance(duration))
            .run(|call| advance::advance(call, duration))
    }

    /// Waits until the program with this file name is in the foreground job, so that Ctrl-C reaches
    /// it and not its shell. Unix only.
    #[cfg(any(unix, doc))]
    #[track_caller]
    pub fn wait_foreground(&self, name: impl AsRef<str>) {
        self.or_panic(self.try_wait_foreground(name));
    }

    /// Like [`wait_foreground`](Self::wait_foreground), but returns the failure. Unix only.
    #[cfg(any(unix, doc))]
    #[track_caller]
    pub fn try_wait_foreground(&self, name: impl AsRef<str>) -> Result<()> {
        let name = name.as_ref().rsplit('/').next().unwrap_or_default();
        self.call("wait_foreground", Aim::Foreground(name.into()))
            .run(|call| child::foreground(call, name))
    }
}
