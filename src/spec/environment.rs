//! The child's variables.

use std::env;
use std::ffi::OsStr;

use super::base::{Spec, has_nul};
use super::parts::Isolation;
use crate::error::{Error, Result};

pub(super) const TERM: &str = "xterm-256color";

/// Variables that commonly change what a program does.
const INFLUENTIAL: [&str; 5] = [
    "CI",
    "NO_COLOR",
    "FORCE_COLOR",
    "CLICOLOR",
    "CLICOLOR_FORCE",
];
/// The first of these that is not empty decides the encoding.
const LOCALES: [&str; 3] = ["LC_ALL", "LC_CTYPE", "LANG"];

/// Variables that describe the terminal that the test runs in, and would mislead the child.
const OUTER_TERMINAL: &str = "ALACRITTY_WINDOW_ID COLORFGBG COLORTERM COLUMNS ConEmuANSI GPG_TTY \
    INSIDE_EMACS ITERM_PROFILE ITERM_SESSION_ID KITTY_PID KITTY_WINDOW_ID KONSOLE_VERSION \
    LC_TERMINAL LC_TERMINAL_VERSION LINES SSH_TTY STY TERMCAP TERMINAL_EMULATOR TERM_PROGRAM \
    TERM_PROGRAM_VERSION TERM_SESSION_ID TMUX TMUX_PANE VTE_VERSION WEZTERM_PANE WINDOWID \
    WT_PROFILE_ID WT_SESSION XTERM_VERSION ZELLIJ ZELLIJ_PANE_ID ZELLIJ_SESSION_NAME";

impl Spec {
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
    ///
    /// An [isolated](Self::isolated) child also gets those that point into its home. Any other can
    /// still find the user's real home by asking the system, and one that is given the test's own `HOME`
    /// gets an [empty `HISTFILE`](crate::guide::isolation#your-shell-history) with it.
    pub fn env_clear(mut self) -> Self {
        self.env.clear();
        self.inherit_env = false;
        self
    }

    /// Calls `apply` with each change to the inherited environment, in order. `None` removes.
    pub(crate) fn change_env(&self, mut apply: impl FnMut(&OsStr, Option<&OsStr>)) {
        if self.inherit_env {
            let is_set = |name: &&str| env::var_os(name).is_some();
            for name in OUTER_TERMINAL.split_ascii_whitespace().filter(is_set) {
                apply(name.as_ref(), None);
            }
            apply("TERM".as_ref(), Some(TERM.as_ref()));
        }
        for (name, value) in &self.env {
            apply(name, value.as_deref());
        }
    }

    /// The last thing that this `Spec` says of a variable, if anything. `Some(None)` removes it.
    pub(super) fn setting_of(&self, name: &str) -> Option<Option<&OsStr>> {
        let is_it = |set: &OsStr| set == name || (cfg!(windows) && set.eq_ignore_ascii_case(name));
        let last = self.env.iter().rfind(|(set, _)| is_it(set));
        last.map(|(_, value)| value.as_deref())
    }

    /// What the child inherits that commonly changes a program, as in `CI=true`.
    pub(crate) fn inherited_influences(&self) -> Vec<String> {
        // What `configure` does to the environment cannot be seen.
        if !self.inherit_env || !matches!(self.isolation, Isolation::Off) || self.is_configured() {
            return Vec::new();
        }
        let own = |name: &str| Some(self.setting_of(name)?.map(OsStr::to_owned));
        let inherited = |name: &str| {
            let value = env::var_os(name).filter(|_| own(name).is_none())?;
            Some(format!("{name}={}", value.to_string_lossy()))
        };
        let is_set = |name: &&str| {
            let value = own(name).unwrap_or_else(|| env::var_os(name));
            value.is_some_and(|value| !value.is_empty())
        };
        let is_utf8 = |setting: &String| setting.to_lowercase().replace('-', "").contains("utf8");
        let locale = match LOCALES.into_iter().find(is_set) {
            Some(name) => inherited(name).filter(|setting| !is_utf8(setting)),
            None if cfg!(windows) || LOCALES.into_iter().any(|name| own(name).is_some()) => None,
            None => Some("no LANG".into()),
        };
        let switches = INFLUENTIAL.into_iter().filter_map(inherited);
        switches.chain(locale).collect()
    }

    pub(super) fn check_variables(&self) -> Result<()> {
        for (name, value) in &self.env {
            // Windows has names such as `=C:`.
            let after_first = name.as_encoded_bytes().get(1..);
            if after_first.is_none_or(|rest| rest.contains(&b'=')) || has_nul(name) {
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
