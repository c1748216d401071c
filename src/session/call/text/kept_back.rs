//! Lets a reader see the text that is kept back as possible echo, once the child has stopped drawing it.

use crate::cause::Cause;
use crate::output::{Echo, Output};
use crate::pty::{Deadline, Source};
use crate::session::call::idle::STILLNESS;
use crate::session::call::wait::Call;
use crate::session::engine::Engine;

#[derive(Default)]
pub(super) struct KeptBack {
    /// From then on the child need not be seen listening.
    limit: Option<Deadline>,
}

impl KeptBack {
    fn check(call: &Call, check: impl FnOnce(&Echo, &Output) -> bool) -> bool {
        call.engine().feed.with(|outputs| {
            let output = &outputs[call.reader().stream().source];
            output
                .echoes
                .of(call.reader().id())
                .is_some_and(|echo| check(echo, output))
        })
    }

    pub(super) fn is_waiting(&self, call: &Call) -> bool {
        Self::check(call, |echo, output| echo.awaits_sleep(&output.view))
    }

    /// Tells whether it has decided.
    pub(super) fn decide(&mut self, call: &Call) -> Result<bool, Cause> {
        let Engine { feed, settings, .. } = call.engine();
        let ends = feed.with(|outputs| outputs[Source::Terminal].ends());
        let seen = call.engine().observe()?;
        let is_overdue = self
            .limit
            .get_or_insert_with(|| call.patience(settings.scaled(STILLNESS)))
            .has_passed();
        let is_due = |echo: &Echo, output: &Output| {
            let is_asleep = seen.is_asleep && output.ends() == ends;
            (is_asleep && (seen.is_listening() || is_overdue))
                || (is_overdue && !echo.is_being_drawn(&output.view))
        };
        let reader = call.reader().id();
        let is_decided = Self::check(call, is_due)
            && feed.change(|output| {
                let is_due = output
                    .echoes
                    .of(reader)
                    .is_some_and(|echo| is_due(echo, output));
                is_due
                    .then(|| output.tell_echo(reader, Echo::decide))
                    .is_some()
            });
        self.limit.take_if(|_| is_decided);
        Ok(is_decided)
    }
}
