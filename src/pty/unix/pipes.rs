//! Our ends of the standard streams that are pipes.

use super::feeder::Feeder;
use super::outlet::Outlet;
use crate::spec::Source;

pub(super) struct Pipes {
    pub(super) stdin: Option<Feeder>,
    pub(super) stdout: Option<Outlet>,
    pub(super) stderr: Option<Outlet>,
}

impl Pipes {
    pub(super) fn outlet(&self, source: Source) -> Option<&Outlet> {
        match source {
            Source::Terminal => None,
            Source::Stdout => self.stdout.as_ref(),
            Source::Stderr => self.stderr.as_ref(),
        }
    }
}
