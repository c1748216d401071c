//! The child's activity on systems that show whether a thread is at work, but not what it waits for.

use std::time::Duration;

use super::child::Child;
use super::device::Device;
use super::pipes::Pipes;
use super::table::{self, Process};
use crate::pty::activity::ThreadRuns;
use crate::pty::{Activity, Doing, Waker};

#[derive(Default)]
pub(super) struct Inspector {}

impl Inspector {
    pub(super) fn activity(&self, child: &Child, _: &Device, _: &Pipes) -> Activity {
        let processes = child.processes();
        let mut activity = Activity::only(Doing::Unknown, None);
        if !processes.is_empty() && processes.iter().all(|it| it.is_stopped) {
            activity.doing = Doing::Stopped;
        }
        for Process { pid, name, .. } in processes {
            let Some(runs) = table::runs_if_asleep(pid) else {
                return Activity::only(Doing::Working, (pid != child.pid).then_some(name));
            };
            activity.threads.push(ThreadRuns {
                id: pid,
                runs,
                queued: 0,
            });
        }
        activity
    }

    pub(super) fn waker(&self, _: &Activity, _: &Child, _: &Device, _: &Pipes) -> Option<Waker> {
        Some(Waker::OtherWait)
    }

    /// Only their end can be seen.
    pub(super) fn do_helpers_rest(
        &self,
        _: Duration,
        child: &Child,
        _: &Device,
        _: &Pipes,
    ) -> bool {
        child.processes().is_empty()
    }
}
