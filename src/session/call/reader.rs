//! A reader: the part of a session's output that a call sees, and its read position there.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use crate::error::Error;
use crate::output::{Mark, Offsets, Origin, Outputs, Position, ReaderId, Stream, Visible};
use crate::report::Facts;
use crate::session::engine::Engine;
use crate::turn::{Reason, Setting};

/// The tools that a failure sets off. They are built on calls, so a call cannot name them, and the session
/// hands them in.
pub(crate) struct OnFailure {
    /// It is given the report, and the facts behind it.
    pub(crate) save_page: fn(&Engine, &str, &Facts<'_>),
    pub(crate) attach: fn(&Reader, &Error),
}

/// What a view is made of. A clone shares the read position.
#[derive(Clone)]
pub(crate) struct Reader {
    engine: Arc<Engine>,
    pub(crate) on_failure: &'static OnFailure,
    stream: Stream,
    mark: Option<Mark>,
    id: ReaderId,
    position: Arc<Mutex<Position>>,
    timeout: Duration,
    /// The test chose it with `within`, and so means to wait it out.
    has_own_timeout: bool,
    setting: Setting,
}

impl Reader {
    pub(crate) fn new(engine: Arc<Engine>, stream: Stream, on_failure: &'static OnFailure) -> Self {
        Self {
            timeout: engine.settings.scaled(engine.spec.timeout),
            setting: engine.spec.turns.lockstep.map_or(Setting::Default, chosen),
            engine,
            on_failure,
            stream,
            mark: None,
            id: ReaderId::default(),
            position: position_at(None),
            has_own_timeout: false,
        }
    }

    /// A reader with a read position of its own, from the later of the two marks.
    pub(crate) fn branch(&self, stream: Stream, mark: Option<Mark>) -> Self {
        let marks = self.mark.into_iter().chain(mark);
        let mark = marks.max_by_key(|&mark| self.offsets_of(mark));
        Self {
            stream,
            mark,
            id: ReaderId::default(),
            position: position_at(mark),
            ..self.clone()
        }
    }

    pub(crate) fn within(&self, timeout: Duration) -> Self {
        Self {
            timeout: self.engine.settings.scaled(timeout),
            has_own_timeout: true,
            ..self.clone()
        }
    }

    pub(crate) fn lockstep(&self, on: bool) -> Self {
        self.with(chosen(on))
    }

    pub(super) fn with(&self, setting: Setting) -> Self {
        Self {
            setting,
            ..self.clone()
        }
    }

    pub(super) fn setting(&self) -> Setting {
        self.setting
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
        self.mark
            .map_or_else(Offsets::default, |mark| self.offsets_of(mark))
    }

    fn offsets_of(&self, mark: Mark) -> Offsets {
        let first = || self.engine.observer.dialogue().first_mark()[mark.source];
        mark.offsets.unwrap_or_else(first)
    }

    /// Why a wait must go on although the child can do nothing more.
    pub(super) fn why_not_fail_early(&self) -> Option<Reason> {
        let is_elsewhere = !self.engine.is_on_starter();
        (self.has_own_timeout.then_some(Reason::Within))
            .or(is_elsewhere.then_some(Reason::OtherThread))
    }

    pub(crate) fn position(&self) -> Position {
        *self.lock_position()
    }

    /// The session's first mark can be placed after a reader has been made from it.
    fn lock_position(&self) -> MutexGuard<'_, Position> {
        let start = self.start().of(self.stream.form);
        let mut position = self.position.lock();
        position.offset = position.offset.max(start);
        position
    }

    pub(super) fn id(&self) -> &ReaderId {
        &self.id
    }

    /// Its output, without the echo of what it has entered.
    pub(super) fn visible<'a>(&self, outputs: &'a Outputs) -> Visible<'a> {
        let gaps = outputs[self.stream.source].echoes.gaps(&self.id);
        Visible::new(outputs.tape(self.stream), gaps)
    }

    /// Moves the read position unless another thread has, and tells whether it did.
    pub(super) fn advance(&self, from: u64, to: Position) -> bool {
        let position = &mut *self.lock_position();
        (position.offset == from).then(|| *position = to).is_some()
    }

    /// Moves on to where Enter is pressed.
    pub(super) fn pass_over(&self, to: Position) {
        let position = &mut *self.lock_position();
        if position.offset <= to.offset {
            *position = to;
        }
    }
}

fn chosen(lockstep: bool) -> Setting {
    if lockstep {
        Setting::Lockstep
    } else {
        Setting::Free
    }
}

fn position_at(mark: Option<Mark>) -> Arc<Mutex<Position>> {
    let position = Position {
        offset: 0,
        origin: mark.map_or(Origin::Start, |mark| Origin::Mark(mark.taken_at)),
    };
    Arc::new(Mutex::new(position))
}
