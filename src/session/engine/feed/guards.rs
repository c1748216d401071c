//! What keeps the feed from going on for a while: a hold on its history, and a pause.

use std::sync::Arc;

use super::Feed;
use crate::cause::Cause;
use crate::output::Stream;

/// How much a hold copies at a time. The grid can skip nearly all of a plain piece.
const PIECE: u64 = 512 << 10;

/// Where a hold stands. It has no id, since two holds at the same place are interchangeable.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Held {
    pub(super) stream: Stream,
    pub(super) from: u64,
}

/// See [`Feed::hold`].
pub(crate) struct Hold {
    feed: Arc<Feed>,
    held: Held,
}

impl Hold {
    pub(super) fn new(feed: &Arc<Feed>, stream: Stream, from: u64) -> Self {
        let feed = Arc::clone(feed);
        let held = Held { stream, from };
        feed.state.lock().holds.push(held);
        Self { feed, held }
    }

    pub(crate) fn start(&self) -> u64 {
        self.held.from
    }

    /// A copy of the next piece of what it holds, up to `until`. Only cleanup can have cut that.
    pub(crate) fn piece(&self, until: u64) -> Result<String, Cause> {
        self.feed.with(|outputs| {
            let tape = outputs.tape(self.held.stream);
            let from = self.held.from;
            if from < tape.start() {
                return Err(Cause::HistoryDropped);
            }
            Ok(tape.between(from, until.min(from + PIECE)).into())
        })
    }

    /// Lets the history before `from` go.
    pub(crate) fn advance(&mut self, from: u64) {
        if from != self.held.from {
            *self = Self::new(&self.feed, self.held.stream, from);
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let holds = &mut self.feed.state.lock().holds;
        let index = holds.iter().position(|&held| held == self.held);
        holds.swap_remove(index.expect("each hold is listed"));
        self.feed.unblocked.notify_one();
    }
}

/// See [`Feed::pause`].
pub(crate) struct Pause<'a>(&'a Feed);

impl<'a> Pause<'a> {
    pub(super) fn new(feed: &'a Feed) -> Self {
        feed.state.lock().paused = true;
        Self(feed)
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.0.state.lock().paused = false;
        self.0.alarm();
    }
}
