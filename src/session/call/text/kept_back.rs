//! Text that may be echo is kept back from a reader. This has it judged once the child has stopped drawing it.

use crate::cause::Cause;
use crate::output::{Echo, Offsets, Output};
use crate::pty::Deadline;
use crate::session::call::base::Call;
use crate::session::call::turn;

#[derive(Default)]
pub(super) struct KeptBack {
    /// Where the output ends, and when it will have been quiet for long enough.
    quiet: Option<(Offsets, Deadline)>,
    /// Where the text that is kept back begins, and when it is let go although it keeps growing.
    limit: Option<(Option<u64>, Deadline)>,
}

impl KeptBack {
    /// Whether the reader has entered a line, and cannot see all the text because of that.
    pub(super) fn hides_text(call: &Call) -> bool {
        call.feed().with(|outputs| {
            let output = &outputs[call.reader().stream().source];
            let echo = output.echoes.of(call.reader().id());
            echo.is_some_and(|echo| echo.awaits_sleep(&output.view))
        })
    }

    /// Has the text judged if the child sleeps or has been quiet for long enough, and tells whether it did.
    pub(super) fn decide(&mut self, call: &Call) -> Result<bool, Cause> {
        let feed = call.feed();
        let (ends, start) = feed
            .with_terminal(|output| (output.ends(), output.echoes.all().map(Echo::decided).min()));
        self.quiet.take_if(|quiet| quiet.0 != ends);
        self.limit.take_if(|limit| limit.0 != start);
        let quiet = call.soft_deadline(call.limits().quiet);
        let limit = call.soft_deadline(call.limits().half_second);
        let (_, quiet) = *self.quiet.get_or_insert((ends, quiet));
        let (_, limit) = *self.limit.get_or_insert((start, limit));
        let seen = turn::glance(call)?;
        let is_quiet = call.has_passed(quiet) && feed.is_current()?;
        let is_overdue = call.has_passed(limit);
        let is_due = |output: &Output| {
            let is_same = output.ends() == ends;
            let view = &output.view;
            let mut waiting = output.echoes.all().filter(|it| it.awaits_sleep(view));
            if seen.is_asleep && is_same {
                (seen.is_listening() || is_quiet || is_overdue) && waiting.next().is_some()
            } else {
                (is_overdue || (is_quiet && is_same))
                    && waiting.map(|it| it.is_being_drawn(view)).max() == Some(false)
            }
        };
        let is_decided = feed.with_terminal(|it| is_due(it))
            && feed.change(|output| is_due(output).then(|| output.decide_echoes()).is_some());
        Ok(is_decided)
    }
}
