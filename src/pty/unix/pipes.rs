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

    #[cfg(target_os = "linux")]
    pub(super) fn is_input(&self, inode: u64) -> bool {
        self.stdin.as_ref().is_some_and(|it| it.inode == inode)
    }

    #[cfg(target_os = "linux")]
    pub(super) fn is_output(&self, inode: u64) -> bool {
        use std::os::unix::fs::MetadataExt;
        let mut pipes = self.stdout.iter().chain(&self.stderr);
        pipes.any(|pipe| pipe.file().metadata().is_ok_and(|it| it.ino() == inode))
    }
}
