//! `Spec`: the program, and the settings of its terminal and its session.

use std::ffi::{OsStr, OsString};
use std::panic::{AssertUnwindSafe, Location};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use super::parts::{HomeFile, Isolation, Opaque, Turns};
use super::source::Source;
use crate::error::{Error, Result};
use crate::secrets::Secrets;

type Preparer = AssertUnwindSafe<Box<dyn Fn(&Path, Spec) -> Spec + Send + Sync>>;
#[cfg(unix)]
type Configurer = AssertUnwindSafe<Box<dyn Fn(&mut std::process::Command) + Send + Sync>>;

/// The most columns or rows that a terminal may have.
pub(crate) const MAX_SIDE: u16 = 2000;
/// At one column, a wide character hangs Windows' console host.
pub(crate) const MIN_COLS: u16 = if cfg!(windows) { 2 } else { 1 };
/// The size of a cell in pixels, both for the child and in an SVG.
pub(crate) const CELL_WIDTH: u16 = 9;
pub(crate) const CELL_HEIGHT: u16 = 18;
// The kernel keeps the terminal's size in pixels in 16 bits.
const _: () = assert!(MAX_SIDE <= u16::MAX / CELL_WIDTH && MAX_SIDE <= u16::MAX / CELL_HEIGHT);

/// A program to run, and the terminal to run it on.
///
/// The child starts in the test's directory with the test's environment, except that `TERM` is
/// `xterm-256color` and variables that describe the outer terminal (`COLUMNS`, `LINES`,
/// `TERM_PROGRAM`, `TMUX` and the like) are removed. `HISTFILE` is empty, to
/// [spare the user's history](crate::guide::isolation#your-shell-history). What the `Spec` sets wins.
/// [`isolated`](Self::isolated) keeps the rest of the machine from the child too.
///
/// ```
/// # use expectty::Spec;
/// let spec = Spec::new("git").args(["add", "-p"]).env("NO_COLOR", "1").size(80, 24);
/// ```
///
/// # From a `Command`
///
/// A [`Command`](std::process::Command) converts into a `Spec` with its program, arguments, variables
/// and directory, which is all that the standard library lets others read. **Every other setting is
/// lost without a word**, so a `Command` with a `uid` still runs as the test's user:
///
/// | Lost | Use instead |
/// | --- | --- |
/// | `env_clear` | [`env_clear`](Self::env_clear) |
/// | `stdin`, `stdout`, `stderr` | `pipe_stdin`, `pipe_stdout`, `pipe_stderr`, or `configure` for a file |
/// | `uid`, `gid`, `groups`, `arg0`, `chroot`, `pre_exec` | `configure` |
/// | `process_group`, `setsid` | Nothing: the child always leads a process group of its own, which is the terminal's foreground job |
/// | On Windows, `creation_flags` and the other extensions. A `raw_arg` is quoted like any other | Nothing |
#[derive(Clone, Debug)]
#[must_use = "a Spec does nothing until it is spawned"]
pub struct Spec {
    pub(crate) program: OsString,
    /// With this, `program` only names the function in a report.
    pub(crate) function: Option<FunctionId>,
    pub(crate) args: Vec<OsString>,
    pub(super) env: Vec<(OsString, Option<OsString>)>,
    pub(crate) inherit_env: bool,
    pub(crate) dir: Option<PathBuf>,
    pub(crate) isolation: Isolation,
    pub(crate) files: Vec<HomeFile>,
    pub(crate) preparers: Vec<Opaque<Preparer>>,
    pub(crate) size: (u16, u16),
    pub(crate) timeout: Duration,
    pub(crate) grace: Duration,
    #[cfg(unix)]
    pub(crate) keeps_daemons: bool,
    /// The limit of the back end's short waits, which a session multiplies by the timeout scale.
    pub(crate) half_second: Duration,
    pub(crate) history: usize,
    #[cfg(unix)]
    pub(crate) echo: bool,
    pub(crate) answer_queries: bool,
    pub(crate) turns: Turns,
    pub(crate) kitty_keyboard: bool,
    pub(crate) background: Option<(u8, u8, u8)>,
    pub(super) pipes: Vec<Source>,
    #[cfg(unix)]
    pub(crate) stdin: Option<Opaque<Vec<u8>>>,
    #[cfg(unix)]
    pub(crate) configurers: Vec<Opaque<Configurer>>,
}

/// Which `child!` of the test's executable to run.
#[derive(Clone, Debug)]
pub(crate) struct FunctionId {
    pub(crate) identity: String,
    pub(crate) place: &'static Location<'static>,
}

impl Spec {
    /// Runs `program`, which is looked up on `PATH` unless it is a path.
    ///
    /// On Windows, `.exe`, `.com`, `.bat` and `.cmd` are tried in that order. An argument that cmd
    /// cannot pass whole to a batch file is refused.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program: program.as_ref().to_owned(),
            function: None,
            args: Vec::new(),
            env: Vec::new(),
            inherit_env: true,
            dir: None,
            isolation: Isolation::Off,
            files: Vec::new(),
            preparers: Vec::new(),
            size: (120, 40),
            timeout: Duration::from_secs(10),
            grace: Duration::from_millis(250),
            #[cfg(unix)]
            keeps_daemons: false,
            half_second: Duration::from_millis(500),
            history: 64 << 20,
            #[cfg(unix)]
            echo: true,
            answer_queries: true,
            turns: Turns::default(),
            kitty_keyboard: false,
            background: None,
            pipes: Vec::new(),
            #[cfg(unix)]
            stdin: None,
            #[cfg(unix)]
            configurers: Vec::new(),
        }
    }

    /// Adds an argument.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().to_owned());
        self
    }

    /// Adds several arguments.
    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    /// Sets the directory that the child starts in.
    pub fn current_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.dir = Some(dir.as_ref().to_owned());
        self
    }

    /// Sets the terminal's size. The default is 120 by 40, and each side is from 1 to 2,000.
    /// Windows needs at least two columns.
    pub fn size(mut self, cols: u16, rows: u16) -> Self {
        self.size = (cols, rows);
        self
    }

    /// Sets how long each call may take. The default is 10 s.
    ///
    /// `EXPECTTY_TIMEOUT_SCALE` multiplies it. [`Duration::MAX`] means no deadline.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Sets how long cleanup waits between hanging up and killing. The default is 250 ms.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.grace = grace;
        self
    }

    /// Spares the child's daemons at [cleanup](crate::guide::platforms#cleanup), for one that a later session
    /// attaches to. The default is off. Unix only.
    ///
    /// A daemon is a process that has left both the terminal's process session and its parent. It is then
    /// for the test to end it.
    #[cfg(any(unix, doc))]
    pub fn keep_daemons(mut self, on: bool) -> Self {
        self.keeps_daemons = on;
        self
    }

    /// Sets how many bytes are kept of the text, of the raw text and of each pipe. The default is
    /// 64 MiB.
    ///
    /// Past it the oldest output goes, and a call that needs that output fails with
    /// [`HistoryDropped`](crate::ErrorKind::HistoryDropped). An `expect` that is already waiting
    /// still misses no match of up to half this size.
    pub fn history(mut self, bytes: usize) -> Self {
        self.history = bytes;
        self
    }

    /// Sets whether the terminal starts out echoing what is typed. The default is on. Unix only.
    #[cfg(any(unix, doc))]
    pub fn echo(mut self, on: bool) -> Self {
        self.echo = on;
        self
    }

    /// Sets whether the terminal answers the child's queries, such as the one for the cursor's
    /// position. The default is on; turn it off to test a program's fallback.
    ///
    /// ConPTY's own start-up handshake is always answered.
    ///
    /// It answers for:
    ///
    /// - the cursor's position, its own status, its version, and its primary, secondary and tertiary attributes;
    /// - its size in cells and in pixels. A cell is 9 by 18 pixels, also in the size that the kernel gives on Unix;
    /// - its default colours, the cursor's colour and the palette. They are xterm's on black, or suit
    ///   [`Spec::background`](Self::background), or are as the child has set them;
    /// - the state of a mode. Mode 2027, which keeps an emoji sequence in one cell, is always on;
    /// - its light or dark scheme if it has a background, and the kitty keyboard protocol with
    ///   [`Spec::kitty_keyboard`](Self::kitty_keyboard).
    ///
    /// Asked for a setting (DECRQSS) or a terminfo capability (XTGETTCAP), it answers that it does not know. It does not say
    /// that it is xterm, because nvim and tmux would then use left and right margins. It leaves queries for graphics, the title
    /// and the clipboard unanswered. On Windows the console host answers for status, attributes and modes itself.
    pub fn answer_queries(mut self, on: bool) -> Self {
        self.answer_queries = on;
        self
    }

    /// Gives the terminal the kitty keyboard protocol, with which a program can tell Shift-Enter from
    /// Enter, or Ctrl-I from Tab. The default is off, as in xterm.
    ///
    /// The terminal then answers the protocol's query, and [`press`](crate::View::press) encodes for
    /// the flags that the child has set.
    pub fn kitty_keyboard(mut self, on: bool) -> Self {
        self.kitty_keyboard = on;
        self
    }

    /// Sets the terminal's default background, to test a program that suits its theme to it. Text is
    /// black on a light one. The default is light grey on black.
    ///
    /// Queries for the default colours, and for a light or dark scheme, are answered to suit, and
    /// pictures follow it.
    pub fn background(mut self, r: u8, g: u8, b: u8) -> Self {
        self.background = Some((r, g, b));
        self
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_size(self.size)?;
        for pattern in self.turns.patterns() {
            pattern.check(&Secrets::default())?;
        }
        if self.history == 0 {
            return Err(Error::invalid(
                "Spec::history is 0 bytes, so no output could be read",
            ));
        }
        let mut words = self.args.iter().chain([&self.program]);
        if let Some(word) = words.find(|word| has_nul(word)) {
            return Err(Error::invalid(format!(
                "{word:?} in the command contains a NUL byte"
            )));
        }
        self.check_clock()?;
        self.check_variables()
    }

    fn check_clock(&self) -> Result<()> {
        let year_2200 = UNIX_EPOCH + Duration::from_secs(7_258_118_400);
        let is_out_of_range = |date| !(UNIX_EPOCH..year_2200).contains(&date);
        #[cfg(unix)]
        let keeps_daemons = self.keeps_daemons;
        #[cfg(windows)]
        let keeps_daemons = false;
        let why = if !self.turns.has_clock {
            return Ok(());
        } else if self.turns.lockstep == Some(false) {
            "moves only while the test waits, so it cannot be used with lockstep(false)"
        } else if keeps_daemons {
            "ends with the session, so it cannot be used with keep_daemons"
        } else if self.turns.clock_start.is_some_and(is_out_of_range) {
            "must start at a date from 1970 to 2199"
        } else if cfg!(not(all(
            target_os = "linux",
            any(target_arch = "x86_64", target_arch = "aarch64")
        ))) {
            "works only on Linux, on x86-64 and aarch64: put #[cfg(target_os = \"linux\")] on the test"
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("the virtual clock {why}")))
    }
}

pub(super) fn has_nul(text: &OsStr) -> bool {
    text.as_encoded_bytes().contains(&0)
}

pub(crate) fn check_size((cols, rows): (u16, u16)) -> Result<()> {
    let why = if !(1..=MAX_SIDE).contains(&cols) || !(1..=MAX_SIDE).contains(&rows) {
        format!("columns and rows must be from 1 to {MAX_SIDE}")
    } else if cols < MIN_COLS {
        "Windows needs at least 2 columns, because a wide character hangs its console host at 1"
            .into()
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!(
        "the terminal size {cols}x{rows} is invalid: {why}"
    )))
}
