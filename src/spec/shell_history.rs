//! Keeps a shell under test from the user's history. bash cuts that file to 500 lines, and adds what the
//! test has typed, unless `HISTFILE` is empty.

use std::env;
use std::ffi::OsStr;
use std::path::Path;

use super::base::Spec;

const VARIABLE: &str = "HISTFILE";

impl Spec {
    /// Sets or removes `HISTFILE`, unless this `Spec` names it. `home` is the isolated one, if any.
    pub(crate) fn sparing_shell_history(self, home: Option<&Path>) -> Self {
        if self.setting_of(VARIABLE).is_some() {
            return self;
        }
        let own_home = env::var_os("HOME");
        let inherited = own_home.as_deref().filter(|_| self.inherit_env);
        let default = home.map(Path::as_os_str).or(inherited);
        let childs_home = self.setting_of("HOME").unwrap_or(default);
        let is_users = match (childs_home, &own_home) {
            (Some(childs), Some(own)) => is_same_folder(childs, own),
            (Some(_), None) => false,
            // A shell then asks the system for the home, but `env_clear` promises an exact list.
            (None, _) => self.inherit_env,
        };
        if is_users {
            self.env(VARIABLE, "")
        } else {
            // A value that the test has inherited names the user's history.
            self.env_remove(VARIABLE)
        }
    }
}

fn is_same_folder(one: &OsStr, other: &OsStr) -> bool {
    let resolved = |path| Path::new(path).canonicalize().ok();
    one == other || resolved(one).is_some_and(|one| Some(one) == resolved(other))
}
