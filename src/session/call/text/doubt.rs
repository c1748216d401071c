//! Refuses a match that depends on text which may be either echo or an answer.

use std::sync::Arc;

use super::{Candidate, Expectation};
use crate::cause::Cause;
use crate::output::{Finder, Match};
use crate::session::call::wait::Call;

impl Expectation {
    /// Fails a wait that would have ended in another way if text that may be echo were an answer.
    pub(super) fn refuse_doubt(
        &self,
        call: &Call,
        outcome: Result<Candidate, Cause>,
    ) -> Result<Candidate, Cause> {
        let (until, matched) = match &outcome {
            Ok(candidate) => (candidate.end, Some(candidate.found.as_str().to_owned())),
            Err(Cause::Timeout(_) | Cause::Exited(_) | Cause::Idle) => (u64::MAX, None),
            Err(_) => return outcome,
        };
        let doubtful = self.with_visible(call, |_, visible| {
            let text = visible.with_doubts(self.from, until.min(visible.decided()))?;
            Some((
                visible.context(visible.offset_of(self.from)).to_owned(),
                text,
            ))
        });
        let Some((context, text)) = doubtful else {
            return outcome;
        };
        let (cost, finder) = (
            self.pattern.cost(text.len()),
            Finder::new(Arc::clone(&self.pattern)),
        );
        let differs = call.bounded(cost, move || {
            let (from, text) = (context.len(), context + &text);
            finder
                .find(&text, from)
                .is_some_and(|(_, found)| Some(&text[found]) != matched.as_deref())
        })?;
        match differs {
            true => Err(Cause::MayBeEcho),
            false => outcome.map(|it| Candidate {
                found: it.found.after_doubt(),
                ..it
            }),
        }
    }

    /// Weighs a match against the quotes, such as `got tom`, that come before its end. If it is in one
    /// and the pattern does not need that one's words, they are all left out, and it is no match.
    pub(super) fn weigh_quotes(
        &self,
        call: &Call,
        found: Match,
        end: u64,
    ) -> Result<Option<Match>, Cause> {
        let text = found.as_str();
        let (has_passed_one, words_end) = self.with_visible(call, |_, visible| {
            let start = visible.offset_of(end).saturating_sub(text.len() as u64);
            let real_start = visible.real_offset(start);
            let last = visible.quotes(real_start, end).last();
            (
                !visible.quotes(self.from, real_start).is_empty(),
                last.map(|it| visible.offset_of(it.words_end).saturating_sub(start) as usize),
            )
        });
        if let Some(words_end) = words_end {
            let rest = text.get(words_end..).unwrap_or_default().to_owned();
            let (cost, finder) = (
                self.pattern.cost(rest.len()),
                Finder::new(Arc::clone(&self.pattern)),
            );
            if words_end == 0 || call.bounded(cost, move || finder.find(&rest, 0).is_some())? {
                (call.engine().feed).change(|output| output.doubt_quotes(call.reader().id()));
                return Ok(None);
            }
        }
        Ok(Some(if has_passed_one {
            found.after_doubt()
        } else {
            found
        }))
    }
}
