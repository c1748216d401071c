//! Stands for the virtual clock on the systems that have none. A `Spec` that asks for one is refused earlier.

use std::process::Command;

use crate::error::Result;
use crate::pty::VirtualClock;
use crate::spec::Spec;

pub(super) enum Clock {}

impl Clock {
    pub(super) fn start(_: &Spec) -> Result<Option<Self>> {
        Ok(None)
    }

    pub(super) fn attach_to(&self, _: &mut Command) {
        match *self {}
    }

    pub(super) fn finish_start(&self) -> Result<()> {
        match *self {}
    }

    pub(super) fn controls(&self) -> &dyn VirtualClock {
        match *self {}
    }
}
