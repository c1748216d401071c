//! The child's variables.

use std::ffi::OsStr;

use super::base::{Spec, has_nul};
use crate::error::{Error, Result};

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
    pub fn env_clear(mut self) -> Self {
        self.env.clear();
        self.inherit_env = false;
        self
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

    pub(super) fn check_variables(&self) -> Result<()> {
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
