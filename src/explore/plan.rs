//! What a test has told its `Explorer`.

use std::panic::Location;

use super::walk::Choices;
use crate::error::{Error, Result};
use crate::pty::PANICKED;
use crate::spec::Isolation;
use crate::{Screen, Session, Spec};

pub(super) struct SearchPlan<'a> {
    pub(super) spec: Spec,
    pub(super) choices: Choices,
    pub(super) setups: Vec<Closure<Setup<'a>>>,
    pub(super) checks: Vec<Closure<Check<'a>>>,
    pub(super) exit_codes: Vec<i32>,
    pub(super) steps: usize,
    pub(super) seed: u64,
}

impl SearchPlan<'_> {
    /// A test that allows the exit code of a panic also allows one that the child outlives.
    pub(super) fn allows_panics(&self) -> bool {
        self.exit_codes.contains(&PANICKED)
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.choices.validate()?;
        if self.steps == 0 {
            return Err(Error::invalid(
                "Explorer::steps is 0, so nothing would be explored",
            ));
        }
        // Putting the folder back could remove the user's files, and a copy would hide the child's files from a
        // check that names the folder.
        if let Isolation::In(dir) = &self.spec.isolation {
            return Err(Error::invalid(format!(
                "the explorer cannot use isolated_in({dir:?}), since each start would find what the \
                 last one left there. Use isolated(true), fill the home with Spec::file or \
                 Spec::prepare, and let a check read it at app.home()"
            )));
        }
        Ok(())
    }
}

type Setup<'a> = dyn Fn(&Session) + 'a;
type Check<'a> = dyn Fn(&Session, &Screen) + 'a;

/// A closure of the test's, and where the test gave it.
pub(super) struct Closure<F: ?Sized> {
    pub(super) call: Box<F>,
    pub(super) place: &'static Location<'static>,
}
