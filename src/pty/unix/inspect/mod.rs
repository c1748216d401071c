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

use parking_lot::Mutex;
use scan::{Orphans, Scan};
use sockets::Sockets;
use verdict::Surroundings;

use super::child::Child;
use super::device::Device;
use super::pipes::Pipes;
use crate::pty::{Activity, Waker};

pub(super) struct Inspector(Mutex<Known>);

/// What one scan leaves for the next.
struct Known {
    orphans: Orphans,
    scan: Scan,
    sockets: Sockets,
}

impl Known {
    fn update(&mut self, child: &Child) {
        self.scan = Scan::of(child.pid, &mut self.orphans, mem::take(&mut self.scan));
        self.sockets.update(&self.scan);
    }
}

impl Inspector {
    pub(super) fn new(child: &Child) -> Self {
        Self(Mutex::new(Known {
            orphans: Orphans::new(child.new_pids.clone()),
            scan: Scan::default(),
            sockets: Sockets::default(),
        }))
    }

    pub(super) fn activity(&self, child: &Child, device: &Device, pipes: &Pipes) -> Activity {
        let mut known = self.0.lock();
        known.update(child);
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
        known.update(child);
        let surroundings = Surroundings::new(child, device, pipes, &known.sockets);
        let now = surroundings.judge(&known.scan);
        if now.doing != earlier.doing || !now.nothing_ran_since(earlier) {
            return Some(Waker::Work);
        }
        wakers::find(&known.scan, &surroundings, child.new_pids.clone()).unwrap_or(Some(
            Waker::Missing("the child's descriptors (/proc/PID/fd)"),
        ))
    }
}
