//! The child's activity on systems that show whether a thread is at work, but not what it waits for.

use std::time::Duration;

use super::Backend;
use super::table::{self, Process};
use crate::pty::activity::ThreadRuns;
use crate::pty::{Activity, Doing, Waker};

#[derive(Default)]
pub(super) struct Inspector {}

impl Inspector {
    pub(super) fn activity(&mut self, backend: &Backend) -> Activity {
        let processes = backend.child.processes();
        let mut activity = Activity::only(Doing::Unknown, None);
        if !processes.is_empty() && processes.iter().all(|it| it.is_stopped) {
            activity.doing = Doing::Stopped;
        }
        for Process { pid, name, .. } in processes {
            let Some(runs) = table::runs_if_asleep(pid) else {
                return Activity::only(Doing::Working, (pid != backend.child.pid).then_some(name));
            };
            activity.threads.push(ThreadRuns {
                id: pid,
                runs,
                queued: 0,
            });
        }
        activity
    }

    pub(super) fn waker(&mut self, _: &Backend, _: &Activity) -> Option<Waker> {
        Some(Waker::Missing("what a thread waits for"))
    }

    pub(super) fn is_cut_off(&mut self, _: &Backend, _: &Activity) -> bool {
        false
    }

    /// These systems do not show that a helper rests, so it must have ended.
    pub(super) fn do_helpers_rest(&mut self, backend: &Backend, _: Duration) -> bool {
        backend.child.processes().is_empty()
    }
}
