//! Refuses a match that depends on text which may be either echo or an answer.

use std::sync::Arc;

use super::{Candidate, Expectation, bounded};
use crate::cause::Cause;
use crate::output::{Finder, Match, Visible};
use crate::session::call::wait::Call;

impl Expectation {
    /// Fails a wait that would have ended in another way if text that may be echo were an answer.
    pub(super) fn refuse_doubt(
        &self,
        call: &Call,
        outcome: Result<Candidate, Cause>,
    ) -> Result<Candidate, Cause> {
        let outcome = outcome.map(|it| self.after_quotes(call, it));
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
        let differs = bounded(call, cost, move || {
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

    /// Whether the match is in the typed text of a line such as `got tom`, and the pattern does not need
    /// the words before that. Such text is then left out, and the search must begin again.
    pub(super) fn passes_on_quote(
        &self,
        call: &Call,
        found: &Match,
        end: u64,
    ) -> Result<bool, Cause> {
        let words_end = self.with_visible(call, |_, visible| {
            let start = start_of(found, end, visible);
            let last = visible.quotes(visible.real_offset(start), end).last()?;
            Some(visible.offset_of(last.words_end).saturating_sub(start) as usize)
        });
        let Some(words_end) = words_end else {
            return Ok(false);
        };
        let rest = found
            .as_str()
            .get(words_end..)
            .unwrap_or_default()
            .to_owned();
        let (cost, finder) = (
            self.pattern.cost(rest.len()),
            Finder::new(Arc::clone(&self.pattern)),
        );
        let passes =
            words_end == 0 || bounded(call, cost, move || finder.find(&rest, 0).is_some())?;
        if passes {
            (call.engine().feed).change(|output| output.doubt_quotes(call.reader().id()));
        }
        Ok(passes)
    }

    /// What comes before a match is not known if a quote was passed over.
    fn after_quotes(&self, call: &Call, mut candidate: Candidate) -> Candidate {
        let has_passed_one = self.with_visible(call, |_, visible| {
            let start = start_of(&candidate.found, candidate.end, visible);
            !visible
                .quotes(self.from, visible.real_offset(start))
                .is_empty()
        });
        if has_passed_one {
            candidate.found = candidate.found.after_doubt();
        }
        candidate
    }
}

/// Where in the visible text a match begins that ends at this offset of the tape.
fn start_of(found: &Match, end: u64, visible: Visible<'_>) -> u64 {
    visible
        .offset_of(end)
        .saturating_sub(found.as_str().len() as u64)
}
