//! What a test has told its `Explorer`.

use std::panic::Location;

use super::walk::Choices;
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

type Setup<'a> = dyn Fn(&Session) + 'a;
type Check<'a> = dyn Fn(&Session, &Screen) + 'a;

/// A closure of the test's, and where the test gave it.
pub(super) struct Closure<F: ?Sized> {
    pub(super) call: Box<F>,
    pub(super) place: &'static Location<'static>,
}
