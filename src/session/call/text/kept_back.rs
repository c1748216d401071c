//! Lets a reader see the text that is kept back as possible echo, once the child has stopped drawing it.

use crate::cause::Cause;
use crate::output::{Echo, Offsets, Output};
use crate::pty::{Deadline, Source};
use crate::session::call::turn;
use crate::session::call::wait::Call;

#[derive(Default)]
pub(super) struct KeptBack {
    /// Where the output ends, and when it will have been quiet for long enough.
    quiet: Option<(Offsets, Deadline)>,
    /// Where the text that is kept back begins, and when it is let go although it keeps growing.
    limit: Option<(u64, Deadline)>,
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
        let feed = &call.engine().feed;
        let (ends, start) = feed.with(|outputs| {
            let start = call.reader().visible(outputs).decided();
            (outputs[Source::Terminal].ends(), start)
        });
        self.quiet.take_if(|quiet| quiet.0 != ends);
        self.limit.take_if(|limit| limit.0 != start);
        let quiet = self
            .quiet
            .get_or_insert_with(|| (ends, call.patience(call.limits().quiet)))
            .1;
        let limit = self
            .limit
            .get_or_insert_with(|| (start, call.patience(call.limits().half_second)))
            .1;
        let seen = turn::glance(call)?;
        let is_quiet = quiet.has_passed() && feed.is_current()?;
        let is_due = |echo: &Echo, output: &Output| {
            let (is_same, is_overdue) = (output.ends() == ends, limit.has_passed());
            match seen.is_asleep && is_same {
                true => seen.is_listening() || is_quiet || is_overdue,
                false => {
                    (is_overdue || (is_quiet && is_same)) && !echo.is_being_drawn(&output.view)
                }
            }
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
        Ok(is_decided)
    }
}
