//! What keeps the feed from going on for a while: a hold on its history, and a pause.

use std::mem;
use std::sync::Arc;

use super::Feed;
use crate::cause::Cause;
use crate::output::Stream;

/// How much a hold copies at a time. The grid can skip nearly all of a plain piece.
const PIECE: u64 = 512 << 10;

/// The holds that have not been dropped.
#[derive(Default)]
pub(super) struct Holds {
    held: Vec<Held>,
    last_id: u64,
}

struct Held {
    id: u64,
    stream: Stream,
    from: u64,
}

impl Holds {
    /// The oldest offset of the stream that is still needed.
    pub(super) fn earliest(&self, stream: Stream) -> Option<u64> {
        let of_stream = self.held.iter().filter(|held| held.stream == stream);
        of_stream.map(|held| held.from).min()
    }

    #[cfg(all(test, unix))]
    pub(super) fn count(&self) -> usize {
        self.held.len()
    }
}

/// See [`Feed::hold`].
pub(crate) struct Hold {
    feed: Arc<Feed>,
    id: u64,
    stream: Stream,
    from: u64,
}

impl Hold {
    pub(super) fn new(feed: &Arc<Feed>, stream: Stream, from: u64) -> Self {
        let holds = &mut feed.state.lock().holds;
        holds.last_id += 1;
        let id = holds.last_id;
        holds.held.push(Held { id, stream, from });
        Self {
            feed: Arc::clone(feed),
            id,
            stream,
            from,
        }
    }

    pub(crate) fn start(&self) -> u64 {
        self.from
    }

    /// A copy of the next piece of what it holds, up to `until`. Only cleanup can have cut that.
    pub(crate) fn piece(&self, until: u64) -> Result<String, Cause> {
        self.feed.with(|outputs| {
            let tape = outputs.tape(self.stream);
            match self.from >= tape.start() {
                true => Ok(tape.between(self.from, until.min(self.from + PIECE)).into()),
                false => Err(Cause::HistoryDropped),
            }
        })
    }

    /// Lets the history before `from` go.
    pub(crate) fn advance(&mut self, from: u64) {
        if mem::replace(&mut self.from, from) != from {
            let holds = &mut self.feed.state.lock().holds.held;
            holds
                .iter_mut()
                .filter(|held| held.id == self.id)
                .for_each(|held| held.from = from);
            self.feed.unblocked.notify_one();
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.feed
            .state
            .lock()
            .holds
            .held
            .retain(|held| held.id != self.id);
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
