//! The child's activity on Linux, where `/proc` shows what each thread is waiting for.

mod descriptor;
mod scan;
mod sockets;
mod syscall;
#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests;
mod verdict;
mod wakers;

use std::mem;
use std::time::Duration;

use parking_lot::Mutex;
use scan::{Scan, Scope};
use sockets::Sockets;
use verdict::Surroundings;

use super::child::Child;
use super::device::Device;
use super::keeper::SearchArea;
use super::pipes::Pipes;
use crate::pty::{Activity, Doing, Waker};

#[derive(Default)]
pub(super) struct Inspector(Mutex<LastScan>);

/// What one scan leaves for the next.
#[derive(Default)]
struct LastScan {
    scan: Scan,
    sockets: Sockets,
}

impl LastScan {
    fn update(&mut self, child: &Child, scope: Scope) {
        self.scan = Scan::of(&child.keeper, scope, mem::take(&mut self.scan));
        self.sockets.update(&self.scan);
    }

    fn waker(
        &mut self,
        earlier: &Activity,
        child: &Child,
        scope: Scope,
        device: &Device,
        pipes: &Pipes,
    ) -> Option<Waker> {
        self.update(child, scope);
        let surroundings = Surroundings::new(child, device, pipes, &self.sockets);
        let now = surroundings.judge(&self.scan);
        if now.doing != earlier.doing || !now.nothing_ran_since(earlier) {
            return Some(Waker::Work);
        }
        wakers::find(&self.scan, &surroundings, child.keeper.pid).unwrap_or(Some(Waker::Missing(
            "the child's descriptors (/proc/PID/fd)",
        )))
    }
}

impl Inspector {
    pub(super) fn activity(&self, child: &Child, device: &Device, pipes: &Pipes) -> Activity {
        let mut known = self.0.lock();
        known.update(child, Scope::Child);
        Surroundings::new(child, device, pipes, &known.sockets).judge(&known.scan)
    }

    pub(super) fn waker(
        &self,
        earlier: &Activity,
        child: &Child,
        device: &Device,
        pipes: &Pipes,
    ) -> Option<Waker> {
        let mut known = self.0.lock();
        known.waker(earlier, child, Scope::Child, device, pipes)
    }

    /// Whether all that the child has left behind have ended, or will do nothing by themselves within `time`.
    pub(super) fn do_helpers_rest(
        &self,
        time: Duration,
        child: &Child,
        device: &Device,
        pipes: &Pipes,
    ) -> bool {
        let mut known = self.0.lock();
        known.update(child, Scope::Helpers);
        if known.scan.threads.is_empty() {
            // A process can fork and end between a listing and the look at it, so an empty scan proves little.
            // A keeper that adopts orphans knows for certain: it exits with the last of them.
            return child.keeper.search_area() != SearchArea::BelowKeeper
                && child.processes().is_empty();
        }
        let activity = Surroundings::new(child, device, pipes, &known.sockets).judge(&known.scan);
        let waker = || known.waker(&activity, child, Scope::Helpers, device, pipes);
        activity.doing != Doing::Working && activity.rests(time, waker)
    }
}
