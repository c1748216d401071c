//! Finds and signals the child and its descendants.
//!
//! If the keeper adopts orphans, the tree is every process below it. Otherwise the tree is the members of its
//! process session, their descendants, and the members of each session that one of those started. That rule
//! also applies with `keep_daemons`, since it leaves daemons out.

use std::collections::HashSet;
use std::{io, mem};

use libc::pid_t;

use super::keeper::{Keeper, SearchArea};
use super::signal;
use super::table::{self, Process, group_of, session_of};
use crate::pty::{Deadline, KILL_LIMIT};

/// How often a listing goes back for the processes that have started or lost their parents meanwhile.
const MOST_ROUNDS: usize = 32;

/// The tree as it was last listed.
#[derive(Default)]
pub(super) struct Tree {
    keeps_daemons: bool,
    sessions: HashSet<pid_t>,
    /// In these two, parents come before their children, so that a shell is stopped before it can see its job stop.
    groups: Vec<pid_t>,
    members: Vec<Process>,
    /// Why a listing has failed, so that some descendants may be unknown.
    failure: Option<String>,
}

impl Tree {
    pub(super) fn new(keeps_daemons: bool) -> Self {
        Self {
            keeps_daemons,
            ..Self::default()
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

    pub(super) fn failure(&self) -> Option<String> {
        self.failure.clone()
    }

    /// Lists the tree anew, and tells whether that worked. If not, it has the members found until then.
    pub(super) fn update(&mut self, keeper: &Keeper) -> bool {
        let listed = self.list(keeper);
        if let Err(error) = &listed {
            self.failure = Some(error.to_string());
        }
        listed.is_ok()
    }

    fn list(&mut self, keeper: &Keeper) -> io::Result<()> {
        let earlier = mem::take(&mut self.members);
        let area = keeper.search_area();
        self.groups.clear();
        if area == SearchArea::Nowhere {
            return Ok(());
        }
        table::check()?;
        // The id of a session with no known member left may be a stranger's by now.
        let alive = earlier.iter().filter(|member| member.is_alive());
        self.sessions = HashSet::from_iter(alive.filter_map(|member| session_of(member.pid)));
        self.sessions.insert(keeper.pid);
        let mut seen = HashSet::from([keeper.pid]);
        if self.is_in_session(keeper.child) {
            self.descend(keeper.child, None, &mut seen)?;
        }
        let parent = (area == SearchArea::BelowKeeper && !self.keeps_daemons).then_some(keeper.pid);
        let mut asked = seen.clone();
        for _ in 0..MOST_ROUNDS {
            let sessions = self.sessions.len();
            let mut tops = keeper.orphans()?;
            tops.retain(|&top| asked.insert(top));
            if tops.is_empty() {
                break;
            }
            for top in tops {
                if parent.is_some() || self.is_in_session(top) {
                    self.descend(top, parent, &mut seen)?;
                }
            }
            if self.sessions.len() > sessions {
                // A process that was passed over may be in a session that has only now become known.
                asked.clone_from(&seen);
            }
        }
        Ok(())
    }

    /// Adds a process and all below it. `parent` is the parent that it must have, unless it is in a known
    /// session.
    fn descend(
        &mut self,
        top: pid_t,
        parent: Option<pid_t>,
        seen: &mut HashSet<pid_t>,
    ) -> io::Result<()> {
        let mut pending = vec![(top, parent)];
        while let Some((pid, parent)) = pending.pop() {
            if seen.contains(&pid) {
                continue;
            }
            let session = session_of(pid);
            let group = group_of(pid);
            let process = table::process(pid)?;
            // Its session or parent is checked, in case the pid was reused since it was listed.
            if self.is_in_session(pid)
                || process.as_ref().is_some_and(|it| Some(it.parent) == parent)
            {
                self.sessions.extend(session);
                // Even if the process has just ended, its group may hold a process that it forked.
                self.groups
                    .extend(group.filter(|it| !self.groups.contains(it)));
            } else if process.is_some() {
                continue;
            }
            seen.insert(pid);
            if let Some(process) = process {
                let children = table::children(pid, process.has_one_thread);
                self.members.push(process);
                pending.extend(children?.into_iter().map(|child| (child, Some(pid))));
            }
        }
        Ok(())
    }

    fn is_in_session(&self, pid: pid_t) -> bool {
        session_of(pid).is_some_and(|session| self.sessions.contains(&session))
    }

    /// Kills every member. It stops them first, so that none can lose its parent or fork away between the
    /// listing and the kill.
    pub(super) fn kill(&mut self, keeper: &Keeper) {
        let mut stopped = HashSet::new();
        let limit = Deadline::after(KILL_LIMIT);
        loop {
            let is_listed = self.update(keeper);
            let before = stopped.len();
            stopped.extend(self.members.iter().map(|it| (it.pid, it.started)));
            let is_last = stopped.len() == before || !is_listed || limit.has_passed();
            let signal = if is_last {
                libc::SIGKILL
            } else {
                libc::SIGSTOP
            };
            // A member may have joined the keeper's group, and the keeper must be spared.
            for &group in self.groups.iter().filter(|&&group| group != keeper.pid) {
                signal::to_group(group, signal);
            }
            for member in &self.members {
                let _ = signal::to_process(member, &[signal]);
            }
            if is_last {
                return;
            }
        }
    }
}
