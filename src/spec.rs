//! What to run, and on what kind of terminal.

mod turns;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
#[cfg(unix)]
use std::{fmt, panic::AssertUnwindSafe, sync::Arc};

pub(crate) use turns::Ignored;
use turns::Turns;

use crate::error::{Error, Result};

/// The most columns or rows that a terminal may have.
pub(crate) const MAX_SIDE: u16 = 2000;

/// Variables that describe the terminal that the test runs in, and would mislead the child.
const OUTER_TERMINAL: &str = "ALACRITTY_WINDOW_ID COLORFGBG COLORTERM COLUMNS ConEmuANSI GPG_TTY \
    INSIDE_EMACS ITERM_PROFILE ITERM_SESSION_ID KITTY_PID KITTY_WINDOW_ID KONSOLE_VERSION \
    LC_TERMINAL LC_TERMINAL_VERSION LINES SSH_TTY STY TERMCAP TERMINAL_EMULATOR TERM_PROGRAM \
    TERM_PROGRAM_VERSION TERM_SESSION_ID TMUX TMUX_PANE VTE_VERSION WEZTERM_PANE WINDOWID \
    WT_PROFILE_ID WT_SESSION XTERM_VERSION ZELLIJ ZELLIJ_PANE_ID ZELLIJ_SESSION_NAME";

/// A place that the child's output comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Terminal,
    Stdout,
    Stderr,
}

impl Source {
    pub(crate) const ALL: [Self; 3] = [Self::Terminal, Self::Stdout, Self::Stderr];

    /// More than the OS can hold of this source. Whatever follows was written after a drain began,
    /// so a drain that stops here is complete, and ends even if a grandchild prints for ever.
    pub(crate) fn capacity(self) -> usize {
        match self {
            // Linux holds about 20 KB of a terminal's output, the BSDs less, and ConPTY's queue 72 KB.
            Self::Terminal => 128 << 10,
            Self::Stdout | Self::Stderr => 1 << 20,
        }
    }
}

/// A program to run, and the terminal to run it on.
///
/// The child starts in the test's directory with the test's environment, except that `TERM` is
/// `xterm-256color` and variables that describe the outer terminal (`COLUMNS`, `LINES`,
/// `TERM_PROGRAM`, `TMUX` and the like) are removed. What the `Spec` sets wins.
///
/// ```
/// # use expectty::Spec;
/// let spec = Spec::new("git").args(["add", "-p"]).env("NO_COLOR", "1").size(80, 24);
/// ```
///
/// # From a `Command`
///
/// A [`Command`] converts into a `Spec` with its program, arguments, variables and directory, which
/// is all that the standard library lets others read. **Every other setting is lost without a
/// word**, so a `Command` with a `uid` still runs as the test's user:
///
/// | Lost | Use instead |
/// | --- | --- |
/// | `env_clear` | [`env_clear`](Self::env_clear) |
/// | `stdin`, `stdout`, `stderr` | `pipe_stdin`, `pipe_stdout`, `pipe_stderr`, or `configure` for a file |
/// | `uid`, `gid`, `groups`, `arg0`, `chroot`, `pre_exec` | `configure` |
/// | `process_group`, `setsid` | Nothing: the child always leads a process session of its own |
/// | On Windows, `creation_flags` and the other extensions. A `raw_arg` is quoted like any other | Nothing |
#[derive(Clone, Debug)]
#[must_use = "a Spec does nothing until it is spawned"]
pub struct Spec {
    pub(crate) program: OsString,
    pub(crate) args: Vec<OsString>,
    env: Vec<(OsString, Option<OsString>)>,
    pub(crate) inherit_env: bool,
    pub(crate) dir: Option<PathBuf>,
    pub(crate) size: (u16, u16),
    pub(crate) timeout: Duration,
    pub(crate) grace: Duration,
    pub(crate) history: usize,
    #[cfg(unix)]
    pub(crate) echo: bool,
    pub(crate) answer_queries: bool,
    pub(crate) turns: Turns,
    pub(crate) kitty_keyboard: bool,
    pub(crate) background: Option<(u8, u8, u8)>,
    pipes: Vec<Source>,
    #[cfg(unix)]
    pub(crate) stdin: Option<Opaque<Vec<u8>>>,
    #[cfg(unix)]
    pub(crate) configurers: Vec<Opaque<Configurer>>,
}

#[cfg(unix)]
type Configurer = AssertUnwindSafe<Box<dyn Fn(&mut Command) + Send + Sync>>;

/// A setting that clones of the `Spec` share, and that its `Debug` does not spell out.
#[cfg(unix)]
pub(crate) struct Opaque<T>(pub(crate) Arc<T>);

#[cfg(unix)]
impl<T> Clone for Opaque<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

#[cfg(unix)]
impl<T> fmt::Debug for Opaque<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Spec {
    /// Runs `program`, which is looked up on `PATH` unless it is a path.
    ///
    /// On Windows, `.exe`, `.com`, `.bat` and `.cmd` are tried in that order. An argument that cmd
    /// cannot pass whole to a batch file is refused.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program: program.as_ref().to_owned(),
            args: Vec::new(),
            env: Vec::new(),
            inherit_env: true,
            dir: None,
            size: (120, 40),
            timeout: Duration::from_secs(10),
            grace: Duration::from_millis(250),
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

    /// Sets a variable. The last setting of a name wins, and on Windows names ignore case.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env
            .push((name.as_ref().to_owned(), Some(value.as_ref().to_owned())));
        self
    }

    /// Sets several variables.
    pub fn envs(
        self,
        vars: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        vars.into_iter()
            .fold(self, |spec, (name, value)| spec.env(name, value))
    }

    /// Removes a variable.
    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().to_owned(), None));
        self
    }

    /// Gives the child exactly the variables that are set after this call, and not even `TERM`.
    pub fn env_clear(mut self) -> Self {
        self.env.clear();
        self.inherit_env = false;
        self
    }

    /// Sets the directory that the child starts in.
    pub fn current_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.dir = Some(dir.as_ref().to_owned());
        self
    }

    /// Sets the terminal's size. The default is 120 by 40, and each side is from 1 to 2,000.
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

    /// Makes standard input a pipe that gives these bytes and ends, as in `cat data | app`. Unix only.
    ///
    /// What the test types still arrives through `/dev/tty`, where pagers and pickers read their
    /// keys. The child need not read all of the bytes.
    ///
    /// ```no_run
    /// # use expectty::{Spec, session};
    /// let fzf = session!(Spec::new("fzf").pipe_stdin("apple\nbanana\n"));
    /// fzf.expect_screen("2/2");
    /// ```
    #[cfg(any(unix, doc))]
    pub fn pipe_stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(Opaque(Arc::new(bytes.into())));
        self
    }

    /// Makes standard output a pipe, as in `app | cat`. Unix only.
    ///
    /// Read it with [`Session::stdout`](crate::Session::stdout).
    #[cfg(any(unix, doc))]
    pub fn pipe_stdout(mut self) -> Self {
        self.pipes.push(Source::Stdout);
        self
    }

    /// Makes standard error a pipe, as in `app 2>log`. Unix only.
    ///
    /// Read it with [`Session::stderr`](crate::Session::stderr).
    #[cfg(any(unix, doc))]
    pub fn pipe_stderr(mut self) -> Self {
        self.pipes.push(Source::Stderr);
        self
    }

    /// Runs `configure` on the [`Command`] just before each start, for what a `Spec` has no setting
    /// for. Several run in the order in which they were added. Unix only.
    ///
    /// The `Command` has the `Spec`'s settings by then. A `pre_exec` runs after the child has its
    /// terminal and default signal handling, and after descriptors above 2 are marked to close. If it
    /// fails, so does the start. A panic in `configure` passes to the caller, with nothing started.
    ///
    /// A stream can be sent to a file here, but `Stdio::piped` and `process_group` are refused.
    /// Reports show the command as the `Spec` has it.
    ///
    /// ```no_run
    /// # #[cfg(unix)] {
    /// use std::os::unix::process::CommandExt;
    ///
    /// let login_shell = expectty::Spec::new("bash").configure(|command| {
    ///     command.arg0("-bash").uid(65534);
    /// });
    /// # }
    /// ```
    #[cfg(any(unix, doc))]
    pub fn configure(mut self, configure: impl Fn(&mut Command) + Send + Sync + 'static) -> Self {
        self.configurers
            .push(Opaque(Arc::new(AssertUnwindSafe(Box::new(configure)))));
        self
    }

    pub(crate) fn is_configured(&self) -> bool {
        #[cfg(unix)]
        return !self.configurers.is_empty();
        #[cfg(not(unix))]
        false
    }

    pub(crate) fn is_piped(&self, source: Source) -> bool {
        self.pipes.contains(&source)
    }

    /// Calls `apply` with each change to the inherited environment, in order. `None` removes.
    pub(crate) fn change_env(&self, mut apply: impl FnMut(&OsStr, Option<&OsStr>)) {
        if self.inherit_env {
            let is_set = |name: &&str| std::env::var_os(name).is_some();
            for name in OUTER_TERMINAL.split_ascii_whitespace().filter(is_set) {
                apply(name.as_ref(), None);
            }
            apply("TERM".as_ref(), Some("xterm-256color".as_ref()));
        }
        for (name, value) in &self.env {
            apply(name, value.as_deref());
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_size(self.size)?;
        self.turns.validate()?;
        if self.history == 0 {
            return Err(Error::invalid(
                "Spec::history is 0 bytes, so no output could be read",
            ));
        }
        let has_nul = |text: &OsStr| text.as_encoded_bytes().contains(&0);
        if let Some(word) = self
            .args
            .iter()
            .chain([&self.program])
            .find(|word| has_nul(word))
        {
            return Err(Error::invalid(format!(
                "{word:?} in the command contains a NUL byte"
            )));
        }
        for (name, value) in &self.env {
            // Windows has names such as `=C:`.
            let has_equals = name
                .as_encoded_bytes()
                .iter()
                .skip(1)
                .any(|&byte| byte == b'=');
            if name.is_empty() || has_equals || has_nul(name) {
                return Err(Error::invalid(format!(
                    "{name:?} cannot be a variable's name"
                )));
            }
            if value.as_deref().is_some_and(has_nul) {
                return Err(Error::invalid(format!(
                    "the value of {name:?} contains a NUL byte"
                )));
            }
        }
        Ok(())
    }
}

pub(crate) fn check_size((cols, rows): (u16, u16)) -> Result<()> {
    if (1..=MAX_SIDE).contains(&cols) && (1..=MAX_SIDE).contains(&rows) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "the terminal size {cols}x{rows} is invalid: columns and rows must be from 1 to {MAX_SIDE}"
    )))
}

impl From<&Command> for Spec {
    fn from(command: &Command) -> Self {
        let env = command.get_envs();
        Self {
            env: env
                .map(|(name, value)| (name.to_owned(), value.map(OsStr::to_owned)))
                .collect(),
            dir: command.get_current_dir().map(Path::to_owned),
            ..Self::new(command.get_program()).args(command.get_args())
        }
    }
}

impl From<&mut Command> for Spec {
    fn from(command: &mut Command) -> Self {
        Self::from(&*command)
    }
}

impl From<Command> for Spec {
    fn from(command: Command) -> Self {
        Self::from(&command)
    }
}

impl From<&Spec> for Spec {
    fn from(spec: &Spec) -> Self {
        spec.clone()
    }
}
