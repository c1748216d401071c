//! What converts into a `Spec`.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use super::base::Spec;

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
