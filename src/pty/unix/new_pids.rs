//! The pids that were handed out since some moment.
//!
//! Only a process that started after the child can descend from it. Linux hands out pids in order,
//! so those are a range, whatever else runs on the machine. Elsewhere every process is listed.

use std::collections::HashSet;
use std::io;
use std::time::{Duration, Instant};

use libc::pid_t;

use super::table;

/// Past this many pids, listing the live processes is quicker than asking about each pid.
const LONGEST_RANGE: pid_t = 8192;
/// Pids start again from the bottom, passing over those in use. Until this share of them has been
/// handed out, they cannot have come full circle.
const SAFE_LAPS: f64 = 0.125;
/// No machine comes near a full circle so soon. Counting is slow, more so with many CPUs.
const SAFE_TIME: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub(super) struct NewPids {
    newest: Option<pid_t>,
    laps: Option<f64>,
    counted: Instant,
    /// What the last listing of every process held, if there was one.
    listed: Option<HashSet<pid_t>>,
}

impl NewPids {
    /// Those after a process that has just started.
    pub(super) fn after(pid: pid_t) -> Self {
        Self {
            newest: Some(pid),
            counted: Instant::now(),
            laps: table::laps(),
            listed: None,
        }
    }

    /// Gives at least the pids that came into use since the last call, in the order of their birth
    /// where that is known. Some may be free again, or belong to threads.
    pub(super) fn take(&mut self) -> io::Result<Vec<pid_t>> {
        let newest = table::newest_pid();
        if newest.is_some() && newest == self.newest {
            return Ok(Vec::new());
        }
        let mut laps = self.laps;
        if self.counted.elapsed() > SAFE_TIME {
            (self.counted, laps) = (Instant::now(), table::laps());
        }
        let pids = match (self.newest.zip(newest), self.laps.zip(laps)) {
            (Some((last, newest)), Some((before, now)))
                if (0..=LONGEST_RANGE).contains(&(newest - last)) && now - before < SAFE_LAPS =>
            {
                (last + 1..=newest).collect()
            }
            _ => {
                let mut pids = table::pids()?;
                let earlier = self.listed.replace(pids.iter().copied().collect());
                // With no order to go by, only a comparison can tell that nothing is new.
                if let Some(earlier) = earlier.filter(|_| newest.is_none()) {
                    pids.retain(|pid| !earlier.contains(pid));
                }
                pids
            }
        };
        (self.newest, self.laps) = (newest, laps);
        Ok(pids)
    }

    /// Whether a pid that has been given may have been in use twice.
    pub(super) fn may_have_wrapped(&self) -> bool {
        self.listed.is_some()
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn older_processes_are_listed_only_when_pids_may_have_wrapped() {
        let own = std::process::id() as pid_t;
        let start = NewPids::after(table::newest_pid().unwrap_or(own));
        let (Some(newest), Some(laps)) = (table::newest_pid(), start.laps) else {
            return assert!(start.clone().take().unwrap().contains(&own));
        };
        std::thread::spawn(|| ()).join().unwrap();
        let mut new_pids = start.clone();
        assert_eq!(
            new_pids.take().unwrap().contains(&own),
            new_pids.may_have_wrapped()
        );
        for mut new_pids in [
            NewPids {
                laps: Some(laps - 1.0),
                counted: start.counted - SAFE_TIME * 2,
                ..start.clone()
            },
            NewPids {
                newest: Some(newest + (1 << 23)),
                ..start
            },
        ] {
            assert!(new_pids.take().unwrap().contains(&own));
            assert!(new_pids.may_have_wrapped());
        }
    }
}
