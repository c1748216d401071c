//! A started child, with what was made for it.

use std::ops::Deref;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use super::home::Home;
use super::{Deadline, program, sys};
use crate::error::Result;
use crate::spec::Spec;

/// The system's back end, whose calls it has too, and what is the same on every system.
pub(crate) struct Backend {
    system: sys::Backend,
    home: Option<Home>,
}

impl Backend {
    pub(crate) fn spawn(spec: &Spec) -> Result<Self> {
        spec.validate()?;
        let home = Home::prepare(spec)?;
        let adopted = home.as_ref().map(|home| home.adopt(spec)).transpose()?;
        let started = adopted.as_ref().unwrap_or(spec);
        program::check_dir(started)?;
        let system = sys::Backend::start(started)?;
        Ok(Self { system, home })
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.home.as_ref().map(Home::path)
    }

    /// Ends the whole process tree, and then removes its home. `await_end` waits for the child while
    /// its output is read, because a child that cannot write cannot finish.
    pub(crate) fn close(
        &self,
        grace: Duration,
        await_end: impl Fn(Deadline),
    ) -> Result<ExitStatus> {
        let status = self.system.close(grace, await_end)?;
        self.home.as_ref().map_or(Ok(()), Home::remove)?;
        Ok(status)
    }
}

impl Deref for Backend {
    type Target = sys::Backend;

    fn deref(&self) -> &sys::Backend {
        &self.system
    }
}
