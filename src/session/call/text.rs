//! `expect`: waits for a match that is finished, and is not the test's own typing.

mod kept_back;
pub(crate) mod so_far;
mod weigh;

use std::sync::Arc;
use std::time::{Duration, Instant};

use self::kept_back::KeptBack;
use super::base::Call;
use super::probe::Probe;
use super::turn::{self, Waiter};
use crate::cause::Cause;
use crate::output::{Match, Origin, Output, Position, Search, Visible, Weight};
use crate::pattern::Pattern;
use crate::pty::{Deadline, Source};
use crate::session::engine::Hold;
use crate::turn::{Purpose, Setting};

/// Once a search has passed over this many bytes, it lets reads gather between scans. Waking for each
/// would take the CPU from the child and the reader thread.
const FLOOD: u64 = 64 << 10;
const FLOOD_PACE: Duration = Duration::from_millis(2);
/// After searching old text again in vain, a search pauses for this many times as long as that took.
const RESCAN_PAUSE: u32 = 8;

pub(crate) fn expect(call: &Call, pattern: &Arc<Pattern>) -> Result<Match, Cause> {
    loop {
        if let Some(found) = Expectation::new(call, pattern)?.meet(call)?.take(call) {
            return Ok(found);
        }
    }
}

/// A search from the read position, which holds the history that it needs.
pub(super) struct Expectation {
    pattern: Arc<Pattern>,
    from: u64,
    /// `None` only while it is being scanned.
    search: Option<Search>,
    hold: Hold,
    /// The first match that was passed over because it may be echo.
    doubted: Option<String>,
    /// Until when old text is not searched again.
    next_rescan: Deadline,
}

/// A match that has not moved the read position yet.
pub(super) struct Candidate {
    found: Match,
    from: u64,
    end: u64,
}

/// What a look at the text has come to.
enum SearchResult {
    Found(Candidate),
    /// The next character could lengthen or undo the match.
    Unfinished,
    /// The match may turn out to be echo.
    Undecided,
    Nothing(Probe<Candidate>),
}

impl Expectation {
    pub(super) fn new(call: &Call, pattern: &Arc<Pattern>) -> Result<Self, Cause> {
        let from = call.reader().position().offset;
        let hold = call.feed().hold(call.reader().stream(), from);
        let mut expectation = Self {
            pattern: Arc::clone(pattern),
            from,
            search: None,
            hold,
            doubted: None,
            next_rescan: Deadline::after(Duration::ZERO),
        };
        expectation.search = Some(expectation.begin(call)?);
        Ok(expectation)
    }

    fn begin(&self, call: &Call) -> Result<Search, Cause> {
        let from = self.from;
        let form = call.reader().stream().form;
        self.with_visible(call, |output, visible| {
            if from < output.oldest(form) {
                return Err(Cause::HistoryDropped);
            }
            let pattern = Arc::clone(&self.pattern);
            let from = visible.offset_of(from);
            Ok(Search::new(pattern, visible, from, output.limit))
        })
    }

    fn with_visible<T>(&self, call: &Call, look: impl FnOnce(&Output, Visible<'_>) -> T) -> T {
        let reader = call.reader();
        let feed = call.feed();
        feed.with(|outputs| look(&outputs[reader.stream().source], reader.visible(outputs)))
    }

    pub(super) fn meet(mut self, call: &Call) -> Result<Candidate, Cause> {
        let mut kept_back = KeptBack::default();
        let mut finishing: Option<Waiter<'_>> = None;
        let outcome = turn::wait_on_child(call, |is_last| {
            let mut takes_unfinished = is_last || call.reader().setting() == Setting::Free;
            let mut is_decided = false;
            loop {
                let look = self.look(call, is_last, takes_unfinished)?;
                if matches!(look, SearchResult::Nothing(_)) {
                    finishing = None;
                }
                match look {
                    SearchResult::Found(candidate) => return Ok(Probe::Done(candidate)),
                    SearchResult::Unfinished => {
                        let new = || Waiter::new(call, Purpose::FinishedMatch);
                        takes_unfinished = finishing.get_or_insert_with(new).is_over()?;
                        if !takes_unfinished {
                            return Ok(Probe::Soon);
                        }
                    }
                    SearchResult::Nothing(probe) if !KeptBack::hides_text(call) => {
                        return Ok(probe);
                    }
                    _ if is_decided || !kept_back.decide(call)? => return Ok(Probe::Soon),
                    _ => is_decided = true,
                }
            }
        });
        self.refuse_doubt(outcome)
    }

    /// Fails a wait that would have ended in another way if the text that is in doubt were an answer.
    fn refuse_doubt(&self, outcome: Result<Candidate, Cause>) -> Result<Candidate, Cause> {
        match (&self.doubted, &outcome) {
            (Some(doubted), Ok(it)) if doubted != it.found.as_str() => Err(Cause::MayBeEcho),
            (
                Some(_),
                Err(Cause::Timeout(_) | Cause::Exited(_) | Cause::TerminalClosed | Cause::Idle),
            ) => Err(Cause::MayBeEcho),
            _ => outcome,
        }
    }

    /// Searches on to a match that counts, or to where the output ended when this began.
    fn look(
        &mut self,
        call: &Call,
        is_last: bool,
        takes_unfinished: bool,
    ) -> Result<SearchResult, Cause> {
        let mut search = self.search.take().expect("each look puts it back");
        let seen = search.end;
        loop {
            let began = search.is_rescan().then(Instant::now);
            if began.is_some() && !is_last && !self.may_rescan(call, &search) {
                self.search = Some(search);
                let soon = self.next_rescan.min(Deadline::after(FLOOD_PACE));
                return Ok(SearchResult::Nothing(Probe::At(soon)));
            }
            let needed = self.with_visible(call, |_, visible| {
                let is_valid = search.fill(visible);
                is_valid.then(|| visible.real_offset(search.needs()))
            });
            // Either the echo's gaps have changed, or cleanup has cut what was held.
            let Some(needed) = needed else {
                search = self.begin(call)?;
                continue;
            };
            self.hold.advance(needed);
            let held = search.needs();
            let is_unfinished;
            (is_unfinished, search) = call.bounded(search.could_be_slow(), move || {
                search.scan();
                (!takes_unfinished && search.is_unfinished(), search)
            })?;
            if let Some(began) = began {
                self.next_rescan = Deadline::after(RESCAN_PAUSE * began.elapsed());
            }
            if search.needs() != held {
                let needed = self.with_visible(call, |_, it| it.real_offset(search.needs()));
                self.hold.advance(needed);
            }
            if is_unfinished {
                self.search = Some(search);
                return Ok(SearchResult::Unfinished);
            } else if search.has_found() {
                let look = self.judge(call, &mut search)?;
                if let Some(look) = look {
                    self.search = Some(search);
                    return Ok(look);
                }
            } else if search.is_current() {
                break;
            }
            call.may_go_on()?;
        }
        let is_flood = search.end - search.from > FLOOD
            && (1..FLOOD).contains(&search.end.saturating_sub(seen));
        self.search = Some(search);
        Ok(SearchResult::Nothing(if is_flood {
            Probe::At(Deadline::after(FLOOD_PACE))
        } else {
            Probe::AfterOutput
        }))
    }

    /// Weighs what the search has found. It gives `None` if the search is to go on.
    fn judge(&mut self, call: &Call, search: &mut Search) -> Result<Option<SearchResult>, Cause> {
        // Without a place, the reader's gaps have changed, and the search begins again.
        let Some(place) = self.with_visible(call, |_, visible| search.place(visible)) else {
            return Ok(None);
        };
        match weigh::weigh(call, &self.pattern, &place)? {
            Weight::Evidence => {}
            Weight::Undecided => return Ok(Some(SearchResult::Undecided)),
            Weight::Echo => {
                search.pass_over();
                return Ok(None);
            }
            Weight::Doubt => {
                let passed = search.pass_over();
                self.doubted.get_or_insert(passed);
                return Ok(None);
            }
        }
        let secrets = call.journal().secrets();
        let from = self.from;
        let end = place.end;
        Ok(self.with_visible(call, |output, visible| {
            let mut found = search.finish(visible, secrets)?;
            let has_entered = output.echoes.of(call.reader().id()).is_some();
            if has_entered && output.echoes.has_doubt_in(&(from..place.start)) {
                found = found.after_doubt();
            }
            Some(SearchResult::Found(Candidate { found, from, end }))
        }))
    }

    /// Paces the scans of a long window, so that a flood costs linear time and a drip does not take a whole core.
    fn may_rescan(&self, call: &Call, search: &Search) -> bool {
        self.next_rescan.has_passed()
            || self.with_visible(call, |_, visible| search.is_outgrown(visible))
    }
}

impl Candidate {
    /// Gives `None` if another thread has moved the read position meanwhile.
    pub(super) fn take(self, call: &Call) -> Option<Match> {
        let next = Position {
            offset: self.end,
            origin: Origin::Match(call.step().caller),
        };
        call.reader().advance(self.from, next).then(|| {
            self.note_progress(call);
            self.found
        })
    }

    fn note_progress(&self, call: &Call) {
        let stream = call.reader().stream();
        let input = call.dialogue().last_input();
        let is_echo = call.feed().with(|outputs| {
            let since = outputs.tape(stream).between(input.offset(stream), self.end);
            since.is_empty()
                || (stream.source == Source::Terminal && input.may_have_echoed(&self.found, since))
        });
        if !is_echo {
            call.dialogue().note_progress(&input);
        }
    }
}
