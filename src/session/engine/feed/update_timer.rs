//! Ends a synchronized update that stays open for too long.
//!
//! A call can read an opening while the reader thread sleeps on, so the time is kept by a thread of its own.
//! That thread starts when an update is left open, and ends when it wakes to find none.

use std::io;
use std::sync::Weak;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::{Backlog, Feed, State};
use crate::output::Form;
use crate::pty::{Deadline, Source};
use crate::threads;

pub(super) struct UpdateTimer {
    feed: Weak<Feed>,
    limit: Duration,
    update: Option<TimedUpdate>,
    thread: Option<JoinHandle<()>>,
    is_running: bool,
}

struct TimedUpdate {
    /// The raw offset at which it opened.
    offset: u64,
    opened: Instant,
    /// How much longer than the limit it may take. This is set when the limit is first seen to have passed.
    grace: Option<Duration>,
}

impl UpdateTimer {
    pub(super) fn new(feed: Weak<Feed>, limit: Duration) -> Self {
        Self {
            feed,
            limit,
            update: None,
            thread: None,
            is_running: false,
        }
    }

    /// Is told after each read where the update that is open began.
    pub(super) fn follow(&mut self, open: Option<u64>) -> io::Result<()> {
        if open != self.update.as_ref().map(|it| it.offset) {
            self.update = open.map(|offset| TimedUpdate {
                offset,
                opened: Instant::now(),
                grace: None,
            });
        }
        if open.is_none() || self.is_running {
            return Ok(());
        }
        let feed = self.feed.upgrade().expect("the feed is reading");
        let thread = threads::spawn("expectty update", move || run(&feed))?;
        self.is_running = true;
        // The earlier thread needs the feed's lock no more, so it can be joined under it.
        self.thread.replace(thread).map(JoinHandle::join);
        Ok(())
    }

    /// The thread ends with the feed, and must be joined without the feed's lock.
    pub(super) fn take_thread(&mut self) -> Option<JoinHandle<()>> {
        self.thread.take()
    }

    /// When the open update times out. If the test's process was stalled past the limit, the child may have
    /// been unable to write, so it gets that time back, once.
    fn due(&mut self) -> Option<Deadline> {
        let update = self.update.as_mut()?;
        let lateness = update.opened.elapsed().checked_sub(self.limit);
        let grace = lateness.map(|late| late.saturating_add(late.min(self.limit)));
        update.grace = update.grace.or(grace);
        Some(Deadline::at(update.opened, self.limit).plus(update.grace.unwrap_or_default()))
    }
}

fn run(feed: &Feed) {
    let _ = feed.guard("ending a synchronized update", || {
        let mut state = feed.state.lock();
        while state.news.end.is_none() {
            let Some(due) = state.update_timer.due() else {
                break;
            };
            if !due.has_passed() {
                due.wait(&feed.alarmed, &mut state);
            } else if !time_out(feed, &mut state)? {
                feed.changed.wait(&mut state);
            }
        }
        state.update_timer.is_running = false;
        Ok(())
    });
}

/// Ends the overdue update, unless its close is waiting to be read. It gives `false` if a pause or a full
/// history keeps it from telling.
fn time_out(feed: &Feed, state: &mut State) -> io::Result<bool> {
    let overdue = state.outputs[Source::Terminal].updates.open();
    let changes = state.news.changes;
    let is_current = feed.read_backlog(state, &mut Backlog::new())?;
    let output = &mut state.outputs[Source::Terminal];
    let is_open = overdue.is_some() && output.updates.open() == overdue;
    // A call that follows the screen holds the history from the opening on, so no room would ever come.
    let fills_history = overdue < Some(output.cut_point(Form::Raw));
    if is_open && (is_current || fills_history) {
        output.time_out_update();
        feed.journal.output(output, output.ends());
        state.news.changes += 1;
    }
    let open = output.updates.open();
    state.update_timer.follow(open)?;
    if state.news.changes != changes {
        feed.changed.notify_all();
    }
    Ok(open.is_none() || open != overdue)
}
