//! The child's activity on systems that show whether a thread is at work, but not what it waits for.

use super::child::Child;
use super::device::Device;
use super::pipes::Pipes;
use super::table;
use crate::pty::{Activity, Doing, Waker};

pub(super) struct Inspector;

impl Inspector {
    pub(super) fn new(_: &Child) -> Self {
        Self
    }

    pub(super) fn activity(&self, child: &Child, _: &Device, _: &Pipes) -> Activity {
        let mut processes = child.processes().into_iter();
        match processes.find(|process| table::is_at_work(process.pid)) {
            Some(process) => Activity::only(
                Doing::Working,
                (process.pid != child.pid).then_some(process.name),
            ),
            None => Activity::only(Doing::Unknown, None),
        }
    }

    pub(super) fn waker(&self, _: &Activity, _: &Child, _: &Device, _: &Pipes) -> Option<Waker> {
        Some(Waker::OtherWait)
    }
}
