//! The child's activity on Linux, where `/proc` shows what each thread is waiting for.

mod classifier;
mod descriptor;
mod outside;
mod scan;
mod sockets;
mod syscall;
#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests;
mod wakers;

use std::mem;
use std::time::Duration;

use classifier::Classifier;
use scan::{Scan, Scope};
use sockets::Sockets;

use super::Backend;
use super::keeper::SearchArea;
use crate::pty::{Activity, Doing, Waker};

/// Scans the child's tree. It keeps the last scan, so that the next reads only what may have changed.
#[derive(Default)]
pub(super) struct Inspector {
    scan: Scan,
    sockets: Sockets,
}

impl Inspector {
    pub(super) fn activity(&mut self, backend: &Backend) -> Activity {
        self.rescan(backend, Scope::Child).activity()
    }

    pub(super) fn waker(&mut self, backend: &Backend, earlier: &Activity) -> Option<Waker> {
        wakers::find(&self.rescan(backend, Scope::Child), earlier)
    }

    pub(super) fn is_cut_off(&mut self, backend: &Backend, earlier: &Activity) -> bool {
        // The tree's descriptors are those of the earlier scan only if nothing has run until they are read.
        !outside::could_answer(&Classifier::new(backend, &self.scan, &self.sockets))
            && self.scan.runs_now().eq(earlier.threads.iter().copied())
    }

    /// Whether all that the child has left behind have ended, or will do nothing by themselves within `time`.
    pub(super) fn do_helpers_rest(&mut self, backend: &Backend, time: Duration) -> bool {
        let activity = self.rescan(backend, Scope::Helpers).activity();
        if activity.threads.is_empty() {
            // A process can fork and end between a listing and the look at it, so an empty scan proves little.
            // A keeper that adopts orphans knows for certain: it exits with the last of them.
            let child = &backend.child;
            return child.keeper.search_area() != SearchArea::BelowKeeper
                && child.processes().is_empty();
        }
        let waker = || wakers::find(&self.rescan(backend, Scope::Helpers), &activity);
        activity.doing != Doing::Working && activity.rests(time, waker)
    }

    fn rescan<'a>(&'a mut self, backend: &'a Backend, scope: Scope) -> Classifier<'a> {
        let scope = match scope {
            Scope::Child if backend.clock().is_some() => Scope::Traced,
            scope => scope,
        };
        self.scan = Scan::of(&backend.child.keeper, scope, mem::take(&mut self.scan));
        self.sockets.update(&self.scan);
        Classifier::new(backend, &self.scan, &self.sockets)
    }
}
