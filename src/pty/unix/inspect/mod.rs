//! The child's activity on Linux, where `/proc` shows what each thread is waiting for.

mod descriptor;
mod scan;
mod sockets;
mod syscall;
#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests;
mod verdict;
mod wakers;

use parking_lot::Mutex;
use scan::{Orphans, Scan};
use verdict::Surroundings;

use super::child::Child;
use super::device::Device;
use super::pipes::Pipes;
use crate::pty::{Activity, Doing};

pub(super) struct Inspector {
    orphans: Mutex<Orphans>,
}

impl Inspector {
    pub(super) fn new(child: &Child) -> Self {
        Self {
            orphans: Mutex::new(Orphans::new(child.new_pids.clone())),
        }
    }

    pub(super) fn activity(&self, child: &Child, device: &Device, pipes: &Pipes) -> Activity {
        let scan = Scan::of(child.pid, &mut self.orphans.lock());
        Surroundings::new(child, device, pipes).judge(&scan)
    }

    pub(super) fn only_input_can_wake(
        &self,
        earlier: &Activity,
        child: &Child,
        device: &Device,
        pipes: &Pipes,
    ) -> bool {
        let scan = Scan::of(child.pid, &mut self.orphans.lock());
        let surroundings = Surroundings::new(child, device, pipes);
        let now = surroundings.judge(&scan);
        now.doing == Doing::WaitingForInput
            && now.nothing_ran_since(earlier)
            && wakers::are_all_inside(&scan, &surroundings, child.new_pids.clone()).unwrap_or(false)
    }
}
