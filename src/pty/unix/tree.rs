//! Finds and signals the child's descendants.
//!
//! They are the members of the child's process session, and of each session that a member started.

use std::collections::HashSet;
use std::io;

use libc::pid_t;

use super::new_pids::NewPids;
use super::signal;
use super::table::{self, Process, group_of, session_of};
use crate::pty::{Deadline, KILL_LIMIT};

/// How often a listing goes back for the processes that started meanwhile. It gains on them each
/// time, so only a machine that does nothing but fork reaches this.
const MOST_ROUNDS: usize = 32;

/// The descendants of `root`, as they were last listed.
pub(super) struct Tree {
    root: pid_t,
    /// The pids after the root's.
    new_pids: NewPids,
    sessions: HashSet<pid_t>,
    groups: HashSet<pid_t>,
    members: Vec<Process>,
}

impl Tree {
    pub(super) fn new(root: pid_t, new_pids: NewPids) -> Self {
        Self {
            root,
            new_pids,
            sessions: HashSet::new(),
            groups: HashSet::new(),
            members: Vec::new(),
        }
    }

    pub(super) fn members(&self) -> &[Process] {
        &self.members
    }

    /// A listed member that is still alive. Those that have ended are not asked twice.
    pub(super) fn survivor(&mut self) -> Option<Process> {
        while !self.members.last()?.is_alive() {
            self.members.pop();
        }
        self.members.last().cloned()
    }

    /// Lists the descendants anew. After an error it has those that it found until then.
    pub(super) fn discover(&mut self) -> io::Result<()> {
        self.groups = HashSet::from([self.root]);
        table::check()?;
        let mut new_pids = self.new_pids.clone();
        let mut pids = new_pids.take()?;
        if new_pids.may_have_wrapped() {
            // The id of a session with no known member left may be a stranger's by now.
            self.sessions.clear();
        }
        for member in std::mem::take(&mut self.members) {
            self.sessions
                .extend(session_of(member.pid).filter(|_| member.is_alive()));
        }
        self.sessions.insert(self.root);
        self.add_sessions_below(self.root)?;
        let mut others = Vec::new();
        for _ in 0..MOST_ROUNDS {
            // A process that exits is looked at before the one that it forked, so one is found.
            let sessions = self.sessions.len();
            for pid in pids {
                if !self.adopt(pid)? {
                    others.push(pid);
                }
            }
            pids = new_pids.take()?;
            if self.sessions.len() > sessions {
                pids.splice(..0, others.drain(..));
            } else if pids.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Takes the process in if it is in one of the tree's sessions, and tells whether it was.
    fn adopt(&mut self, pid: pid_t) -> io::Result<bool> {
        if pid == self.root || !self.holds(pid) {
            return Ok(false);
        }
        let (group, process) = (group_of(pid), table::process(pid)?);
        // It is asked again, in case the pid changed hands or the process started a session.
        if self.holds(pid) || session_of(pid) == Some(pid) {
            self.groups.extend(group);
            if let Some(process) = process {
                self.members.push(process);
                self.add_sessions_below(pid)?;
            }
        }
        Ok(true)
    }

    fn holds(&self, pid: pid_t) -> bool {
        session_of(pid).is_some_and(|session| self.sessions.contains(&session))
    }

    fn add_sessions_below(&mut self, pid: pid_t) -> io::Result<()> {
        let sessions = table::children(pid)?.into_iter().filter_map(session_of);
        self.sessions
            .extend(sessions.filter(|&session| Some(session) != session_of(0)));
        Ok(())
    }

    /// Signals each member, and tells whether any belongs to another user and so refused.
    pub(super) fn signal(&self, signal: i32) -> bool {
        let outcomes = self
            .members
            .iter()
            .map(|member| signal::to_process(member, signal));
        outcomes.filter(Result::is_err).count() > 0
    }

    /// Kills every descendant, and the root. It stops them first, so that none can lose its parent
    /// or fork away between the listing and the kill.
    pub(super) fn kill(&mut self) -> io::Result<()> {
        let (mut stopped, limit) = (HashSet::new(), Deadline::after(KILL_LIMIT));
        signal::to_group(self.root, libc::SIGSTOP);
        loop {
            let listed = self.discover();
            let before = stopped.len();
            stopped.extend(
                self.members
                    .iter()
                    .map(|member| (member.pid, member.started)),
            );
            let is_last = stopped.len() == before || listed.is_err() || limit.has_passed();
            let signal = if is_last {
                libc::SIGKILL
            } else {
                libc::SIGSTOP
            };
            for &group in &self.groups {
                signal::to_group(group, signal);
            }
            self.signal(signal);
            if is_last {
                return listed;
            }
        }
    }
}
