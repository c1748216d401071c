//! What the topics share.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::panic::{self, AssertUnwindSafe};
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use expectty::{Error, ErrorKind, Session, Spec};

/// For a wait that is meant to time out.
pub(crate) const BRIEF: Duration = Duration::from_millis(50);
/// For a wait on megabytes of output.
pub(crate) const LONG: Duration = Duration::from_secs(180);

/// See `fixtures/puppet` for the verbs.
pub(crate) fn puppet(script: &[&str]) -> Spec {
    Spec::new(env!("CARGO_BIN_EXE_puppet")).args(script)
}

/// By default, in lockstep and out of it.
pub(crate) fn under_each_setting(spec: Spec) -> [Spec; 3] {
    [
        spec.clone(),
        spec.clone().lockstep(true),
        spec.lockstep(false),
    ]
}

#[cfg(unix)]
pub(crate) fn sh(script: &str) -> Spec {
    Spec::new("sh").args(["-c", script])
}

/// Checks an error's kind and a part of its first line, and gives its report.
#[track_caller]
pub(crate) fn fails<T: std::fmt::Debug>(
    result: Result<T, Error>,
    kind: ErrorKind,
    words: &str,
) -> String {
    let error = result.unwrap_err();
    let report = error.to_string();
    assert_eq!(error.kind(), kind, "{report}");
    assert!(
        report.lines().next().unwrap().contains(words),
        "no {words:?} in: {report}"
    );
    report
}

pub(crate) fn panic_message<T>(act: impl FnOnce() -> T) -> String {
    let payload = panic::catch_unwind(AssertUnwindSafe(act))
        .err()
        .expect("it should panic");
    *payload.downcast().unwrap()
}

/// Whether this process is one that `rerun` started.
pub(crate) fn is_rerun() -> bool {
    env::var_os("RERUN").is_some()
}

/// Runs the calling test alone in a new process, for what is process-wide: variables and counts.
pub(crate) fn rerun() -> Command {
    rerun_of(thread::current().name().unwrap())
}

pub(crate) fn rerun_of(test: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "--include-ignored", test]);
    command
        .env("RERUN", "1")
        .env("RUST_BACKTRACE", "0")
        .env_remove("RUST_TEST_NOCAPTURE");
    for name in ["LOG", "RECORD", "ATTACH"] {
        command.env_remove(format!("EXPECTTY_{name}"));
    }
    command
}

/// For a test that needs a process to itself: runs it again in one, unless this is that process.
#[track_caller]
pub(crate) fn reran_alone() -> bool {
    if !is_rerun() {
        outcome(&mut rerun(), true);
    }
    !is_rerun()
}

/// For a test of what `EXPECTTY_SHAKE` takes away: if that is set, runs the test again without it.
#[cfg(unix)]
#[track_caller]
pub(crate) fn reran_unshaken() -> bool {
    let is_shaken = env::var_os("EXPECTTY_SHAKE").is_some();
    if is_shaken {
        outcome(rerun().env_remove("EXPECTTY_SHAKE"), true);
    }
    is_shaken
}

/// For a test that must not run into a limit of half a second: runs it again with 100 times as long.
#[cfg(unix)]
#[track_caller]
pub(crate) fn reran_patiently() -> bool {
    reran_at_scale(100)
}

/// The same with a timeout scale of its own, for a test that also waits some limit out.
#[cfg(unix)]
#[track_caller]
pub(crate) fn reran_at_scale(scale: u32) -> bool {
    if !is_rerun() {
        let scale = scale.to_string();
        outcome(rerun().env("EXPECTTY_TIMEOUT_SCALE", scale), true);
    }
    !is_rerun()
}

/// Runs it, checks whether its one test passes, and gives all that it printed.
#[track_caller]
pub(crate) fn outcome(command: &mut Command, passes: bool) -> String {
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        printed.contains(if passes {
            "ok. 1 passed"
        } else {
            "0 passed; 1 failed"
        }),
        "{printed}"
    );
    printed
}

/// A child that has printed `a.txt`, and prints `b.txt` only after the test has looked.
pub(crate) struct Late {
    app: Session,
    connection: TcpStream,
}

impl Late {
    /// `first` is the start of the puppet's script.
    pub(crate) fn start(first: &[&str]) -> Self {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let fetch = format!("fetch={}", server.local_addr().unwrap());
        let spec = puppet(first).args(["say=a.txt\n", &fetch]);
        let app = Session::spawn(spec).unwrap();
        app.raw().expect("a.txt");
        Self {
            app,
            connection: server.accept().unwrap().0,
        }
    }

    /// Gives what `look` gave, once the session has taken in the late text too.
    pub(crate) fn after<T>(&self, look: impl FnOnce(&Session) -> T) -> T {
        let seen = look(&self.app);
        (&self.connection).write_all(b"b.txt\n").unwrap();
        self.app.raw().expect(expectty::re(r"b\.txt(?s:.*)\n"));
        seen
    }

    pub(crate) fn app(&self) -> &Session {
        &self.app
    }
}

/// Tells on any OS when a puppet is gone: its connection closes.
pub(crate) struct Lifeline(TcpListener);

impl Lifeline {
    pub(crate) fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    /// The puppet's step that takes hold of it.
    pub(crate) fn step(&self) -> String {
        format!("hold={}", self.0.local_addr().unwrap())
    }

    pub(crate) fn holder(&self) -> Holder {
        Holder(self.0.accept().unwrap().0)
    }
}

pub(crate) struct Holder(TcpStream);

impl Holder {
    #[cfg(unix)]
    #[track_caller]
    pub(crate) fn assert_there(&self) {
        self.0.set_nonblocking(true).unwrap();
        let outcome = self.0.peek(&mut [0]).map_err(|error| error.kind());
        self.0.set_nonblocking(false).unwrap();
        assert_eq!(outcome, Err(std::io::ErrorKind::WouldBlock), "it is gone");
    }

    #[track_caller]
    pub(crate) fn assert_gone(mut self) {
        self.0
            .set_read_timeout(Some(Duration::from_secs(10)))
            .unwrap();
        let outcome = self.0.read(&mut [0]).map_err(|error| error.kind());
        assert!(
            matches!(outcome, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)),
            "it still runs"
        );
    }
}
