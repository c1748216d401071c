//! Calls on the text: `expect`, and the looks that answer from the output so far.

mod doubt;
mod kept_back;

use std::sync::Arc;
use std::time::{Duration, Instant};

use self::kept_back::KeptBack;
use super::wait::{Call, Probe};
use super::{look, turn};
use crate::cause::Cause;
use crate::output::{Finder, Form, Match, Origin, Output, Position, Search, Stream, Visible};
use crate::pattern::Pattern;
use crate::pty::{Deadline, Source};
use crate::session::engine::Hold;
use crate::turn::{Purpose, Setting};

/// Once a search has passed over this many bytes, it lets reads gather between scans. Waking for each
/// would take the CPU from the child and the reader thread.
const FLOOD: u64 = 64 << 10;
const FLOOD_PACE: Duration = Duration::from_micros(500);
/// After searching old text again in vain, a search pauses for this many times as long as that took.
const RESCAN_PAUSE: u32 = 8;
/// A count searches again from each match, so it can cost many times what one search does.
const RESTARTS: usize = 16;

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
    kept_back: KeptBack,
    /// Until when old text is not searched again.
    next_rescan: Deadline,
}

/// A match that has not moved the read position yet.
pub(super) struct Candidate {
    found: Match,
    from: u64,
    end: u64,
}

impl Expectation {
    pub(super) fn new(call: &Call, pattern: &Arc<Pattern>) -> Result<Self, Cause> {
        let from = call.reader().position().offset;
        let hold = call.engine().feed.hold(call.reader().stream(), from);
        let mut expectation = Self {
            pattern: Arc::clone(pattern),
            from,
            search: None,
            hold,
            kept_back: KeptBack::default(),
            next_rescan: Deadline::after(Duration::ZERO),
        };
        expectation.search = Some(expectation.begin(call)?);
        Ok(expectation)
    }

    fn begin(&self, call: &Call) -> Result<Search, Cause> {
        let (from, form) = (self.from, call.reader().stream().form);
        self.with_visible(call, |output, visible| match from >= output.oldest(form) {
            true => Ok(Search::new(
                Arc::clone(&self.pattern),
                visible,
                visible.offset_of(from),
                output.limit,
            )),
            false => Err(Cause::HistoryDropped),
        })
    }

    fn with_visible<T>(&self, call: &Call, look: impl FnOnce(&Output, Visible<'_>) -> T) -> T {
        let (reader, feed) = (call.reader(), &call.engine().feed);
        feed.with(|outputs| look(&outputs[reader.stream().source], reader.visible(outputs)))
    }

    pub(super) fn meet(mut self, call: &Call) -> Result<Candidate, Cause> {
        let outcome = turn::wait_on_child(call, |is_last| {
            let mut probe = self.look(call, is_last)?;
            if !matches!(probe, Probe::Done(_)) && self.kept_back.is_waiting(call) {
                probe = match self.kept_back.decide(call)? {
                    true => self.look(call, is_last)?,
                    false => Probe::Soon,
                };
            }
            Ok(probe)
        });
        self.refuse_doubt(call, outcome)
    }

    /// Searches on to a match, or to where the output ended when this began.
    fn look(&mut self, call: &Call, is_last: bool) -> Result<Probe<Candidate>, Cause> {
        let mut search = self.search.take().expect("each look puts it back");
        let seen = search.end;
        loop {
            let began = search.is_suspect().then(Instant::now);
            if began.is_some() && !is_last && !self.may_rescan(call, &search) {
                self.search = Some(search);
                return Ok(Probe::Soon);
            }
            let needed = self.with_visible(call, |_, visible| {
                search
                    .fill(visible)
                    .then(|| visible.real_offset(search.needs()))
            });
            // Either the echo's gaps have changed, or cleanup has cut what was held.
            let Some(needed) = needed else {
                search = self.begin(call)?;
                continue;
            };
            self.hold.advance(needed);
            let held = search.needs();
            search = call.bounded(search.cost(), move || {
                search.scan();
                search
            })?;
            if let Some(began) = began {
                self.next_rescan = Deadline::after(RESCAN_PAUSE * began.elapsed());
            }
            if search.needs() != held {
                let needed = self.with_visible(call, |_, it| it.real_offset(search.needs()));
                self.hold.advance(needed);
            }
            if search.has_found() {
                match self.finish(call, search)? {
                    Some(candidate) => return Ok(Probe::Done(candidate)),
                    None => search = self.begin(call)?,
                }
            } else if search.is_current() {
                break;
            }
            call.may_go_on()?;
        }
        let is_flood = search.end - search.from > FLOOD
            && (1..FLOOD).contains(&search.end.saturating_sub(seen));
        self.search = Some(search);
        Ok(match is_flood {
            true => Probe::At(Deadline::after(FLOOD_PACE)),
            false => Probe::AfterOutput,
        })
    }

    /// Gives what the search has found, unless the reader's gaps have changed under it.
    fn finish(&self, call: &Call, search: Search) -> Result<Option<Candidate>, Cause> {
        let (from, secrets) = (self.from, call.engine().journal.secrets());
        let finished = self.with_visible(call, |_, visible| {
            let (found, end) = search.finish(visible, secrets)?;
            Some((found, end, visible.quotes(from, end).is_empty()))
        });
        let (found, end) = match finished {
            Some((found, end, true)) => (Some(found), end),
            Some((found, end, false)) => (self.weigh_quotes(call, found, end)?, end),
            None => return Ok(None),
        };
        Ok(found.map(|found| Candidate { found, from, end }))
    }

    /// Keeps a pattern that every line nearly matches from taking a whole core.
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
        let engine = call.engine();
        let stream = call.reader().stream();
        let input = engine.observer.dialogue().last_input();
        let is_echo = engine.feed.with(|outputs| {
            let since = outputs.tape(stream).between(input.offset(stream), self.end);
            since.is_empty()
                || (stream.source == Source::Terminal && input.may_have_echoed(&self.found, since))
        });
        if !is_echo {
            engine.observer.dialogue().note_progress(&input);
        }
    }
}

/// Waits as a look at the text does, and gives `read` what `read_now` gives it.
pub(crate) fn read_all<T>(
    call: &Call,
    stream: Stream,
    read: impl FnOnce(&Output, u64) -> T,
) -> Result<T, Cause> {
    look::prepare(&call.on(stream), Purpose::TextLook)?;
    read_now(call, stream, read)
}

/// Gives `read` the stream's output and the offset that the reader sees it from, if the history still
/// goes back that far.
fn read_now<T>(
    call: &Call,
    stream: Stream,
    read: impl FnOnce(&Output, u64) -> T,
) -> Result<T, Cause> {
    let from = call.reader().start().of(stream.form);
    call.engine()
        .feed
        .with(|outputs| match &outputs[stream.source] {
            output if from < output.oldest(stream.form) => Err(Cause::HistoryDropped),
            output => Ok(read(output, from)),
        })
}

/// By default it is true as soon as the text is there, since nothing that follows can take that away.
pub(crate) fn contains(call: &Call, pattern: &Arc<Pattern>) -> Result<bool, Cause> {
    let is_there = || {
        search_all(call, Arc::clone(pattern), |finder, text, from| {
            finder.find(text, from).is_some()
        })
    };
    let source = call.reader().stream().source;
    let is_eager = call.reader().setting() == Setting::Default;
    let mut searched = None;
    let mut next_search = Deadline::after(Duration::ZERO);
    let mut is_found = false;
    turn::wait_or(call, Purpose::TextLook, |_, seen| {
        let end = Some(seen.ends[source]);
        if is_eager && searched != end && next_search.has_passed() {
            let began = Instant::now();
            is_found = is_there()?;
            searched = end;
            next_search = Deadline::after(RESCAN_PAUSE * began.elapsed());
        }
        Ok(is_found)
    })?;
    Ok(is_found || call.freshen().and_then(|()| is_there())?)
}

pub(crate) fn count(call: &Call, pattern: &Arc<Pattern>) -> Result<usize, Cause> {
    look::prepare(call, Purpose::TextLook)?;
    search_all(call, Arc::clone(pattern), Finder::count)
}

/// Searches a copy of all that the reader sees.
pub(super) fn search_all<T: Send + 'static>(
    call: &Call,
    pattern: Arc<Pattern>,
    search: fn(&Finder, &str, usize) -> T,
) -> Result<T, Cause> {
    let stream = call.reader().stream();
    let (text, from) = read_now(call, stream, |output, from| {
        let tape = output.tape(stream.form);
        (
            [tape.context(from), tape.since(from)].concat(),
            tape.context(from).len(),
        )
    })?;
    let cost = pattern.cost(text.len()).times(RESTARTS);
    let finder = Finder::new(pattern);
    let its_finder = finder.clone();
    let outcome = call.bounded(cost, move || search(&its_finder, &text, from));
    finder.abandon();
    outcome
}

/// All that went to a pipe, byte for byte.
pub(crate) fn piped_bytes(call: &Call, source: Source) -> Result<Vec<u8>, Cause> {
    if !call.engine().spec.is_piped(source) {
        return Err(Cause::NotPiped(source));
    }
    let stream = Stream {
        source,
        form: Form::Raw,
    };
    read_all(call, stream, Output::raw_bytes)
}

/// All that went to a pipe, without its escapes.
#[cfg(unix)]
pub(crate) fn piped(call: &Call, source: Source) -> Result<String, Cause> {
    let bytes = piped_bytes(call, source)?;
    call.bounded(crate::pattern::Cost::of_bytes(bytes.len()), || {
        crate::output::strip_ansi(bytes)
    })
}
