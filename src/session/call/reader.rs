//! A reader: the part of a session's output that a call sees, and its read position there.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::output::{Mark, Offsets, Stream};
use crate::report::{Origin, Position};
use crate::session::engine::Engine;

/// What a view is made of. A clone shares the read position.
#[derive(Clone)]
pub(crate) struct Reader {
    engine: Arc<Engine>,
    stream: Stream,
    mark: Option<Mark>,
    position: Arc<Mutex<Position>>,
    timeout: Duration,
}

impl Reader {
    pub(crate) fn new(engine: Arc<Engine>, stream: Stream) -> Self {
        Self {
            timeout: engine.settings.scaled(engine.spec.timeout),
            engine,
            stream,
            mark: None,
            position: position_at(None, stream),
        }
    }

    /// A reader with a read position of its own, from the later of the two marks.
    pub(crate) fn branch(&self, stream: Stream, mark: Option<Mark>) -> Self {
        let mark = self
            .mark
            .into_iter()
            .chain(mark)
            .max_by_key(|mark| mark.offsets);
        Self {
            stream,
            mark,
            position: position_at(mark, stream),
            ..self.clone()
        }
    }

    pub(crate) fn within(&self, timeout: Duration) -> Self {
        Self {
            timeout: self.engine.settings.scaled(timeout),
            ..self.clone()
        }
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn stream(&self) -> Stream {
        self.stream
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Where the output that it sees begins.
    pub(crate) fn start(&self) -> Offsets {
        self.mark.map_or_else(Offsets::default, |mark| mark.offsets)
    }

    pub(crate) fn position(&self) -> Position {
        *self.position.lock()
    }

    /// Moves the read position if `allows` accepts its present offset, and tells whether it did.
    pub(crate) fn move_to(&self, next: Position, allows: impl FnOnce(u64) -> bool) -> bool {
        let mut position = self.position.lock();
        allows(position.offset).then(|| *position = next).is_some()
    }
}

fn position_at(mark: Option<Mark>, stream: Stream) -> Arc<Mutex<Position>> {
    Arc::new(Mutex::new(Position {
        offset: mark.map_or(0, |mark| mark.offset(stream.form)),
        origin: mark.map_or(Origin::Start, |mark| Origin::Mark(mark.taken_at)),
    }))
}
