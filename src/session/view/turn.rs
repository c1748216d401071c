//! What an explorer needs beyond the calls of a test.

use super::base::View;
use crate::cause::Cause;
use crate::error::{Error, Result};
use crate::report::Aim;
use crate::screen::Screen;
use crate::session::call::answer::{self, Answered};
use crate::turn::Stage;

impl View {
    /// Waits as an input in lockstep does, and types nothing. The child's end is no failure. With
    /// `stops_at_panic` the wait also ends once the function of a `child!` has panicked and is asleep.
    #[track_caller]
    pub(crate) fn try_await_answer(&self, stops_at_panic: bool) -> Result<Answered> {
        self.quiet_call("wait for the answer", Aim::Idle)
            .look(|call| answer::wait(call, stops_at_panic))
    }

    #[track_caller]
    pub(crate) fn let_timers_fire(&self) {
        answer::let_timers_fire(&self.quiet_call("wait for the timers", Aim::Idle));
    }

    /// The panics of the child's function, if it is one of `child!` and has not returned since.
    pub(crate) fn function_panics(&self) -> Option<String> {
        self.reader.engine().backend.function()?.panics()
    }

    #[track_caller]
    pub(crate) fn try_screen_of(&self, answered: &Answered) -> Result<Screen> {
        self.quiet_call("draw the screen", Aim::ACTION)
            .look(|call| answer::screen(call, answered))
    }

    /// A view whose next input does not wait for this answer again. It stays in lockstep for a child that was only
    /// seen to sleep, since only such an input finds out whether the child checks for keys in between.
    pub(crate) fn after(&self, answered: &Answered) -> View {
        let count = self.reader.engine().observer.dialogue().input_count();
        let has_typed_since = answered.watch.input_count() != Some(count);
        self.lockstep(has_typed_since || answered.watch.stage() < Stage::Animating)
    }

    /// Whether a click on this cell could be sent now.
    pub(crate) fn takes_click(&self, at: (u16, u16)) -> bool {
        let feed = &self.reader.engine().feed;
        let pointer = feed.with_terminal(|it| it.terminal().pointer());
        pointer.mouse(crate::Mouse::Left, at).is_ok()
    }

    pub(crate) fn size(&self) -> (u16, u16) {
        (self.reader.engine().feed).with_terminal(|it| it.terminal().size())
    }

    /// The report of a failure that is no call's. It begins "tried to `verb`, but `reason`".
    #[track_caller]
    pub(crate) fn failure(&self, verb: &'static str, reason: String) -> Error {
        self.quiet_call(verb, Aim::ACTION)
            .fail(Cause::Unsupported(reason))
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.reader.engine().journal.all_secrets().mask(text)
    }
}
