//! Calls on the text: `expect`, and the looks that answer from the output so far.

use std::sync::Arc;
use std::time::Duration;

use super::wait::{Call, Probe};
use super::worker;
use crate::output::{Finder, Form, Match, Output, Search, Stream, strip_ansi};
use crate::pattern::Pattern;
use crate::pty::{Deadline, Source};
use crate::report::{Cause, Origin, Position};
use crate::session::engine::Hold;

/// Once a search has passed over this many bytes, it lets reads gather between scans. Waking for each
/// would take the CPU from the child and the reader thread.
const FLOOD: u64 = 64 << 10;
const FLOOD_PACE: Duration = Duration::from_micros(500);
/// A search of more bytes than this could overrun a deadline.
const HEAVY: usize = 256 << 10;

pub(crate) fn expect(call: &Call, pattern: &Arc<Pattern>) -> Result<Match, Cause> {
    loop {
        if let Some(found) = Expectation::new(call, pattern)?.meet(call)?.take(call) {
            return Ok(found);
        }
    }
}

/// A search from the read position, which holds the history that it needs.
pub(super) struct Expectation {
    search: Search,
    hold: Hold,
}

/// A match that has not moved the read position yet.
pub(super) struct Candidate {
    found: Match,
    from: u64,
    end: u64,
}

impl Expectation {
    pub(super) fn new(call: &Call, pattern: &Arc<Pattern>) -> Result<Self, Cause> {
        let (feed, stream) = (&call.engine().feed, call.reader().stream());
        let from = call.reader().position().offset;
        let hold = feed.hold(stream, from);
        let search = feed.with(|outputs| {
            let output = &outputs[stream.source];
            let is_kept = from >= output.oldest(stream.form);
            is_kept.then(|| Search::new(Arc::clone(pattern), output, stream.form, from))
        });
        Ok(Self {
            search: search.ok_or(Cause::HistoryDropped)?,
            hold,
        })
    }

    pub(super) fn meet(self, call: &Call) -> Result<Candidate, Cause> {
        let Self { search, mut hold } = self;
        let (feed, stream) = (&call.engine().feed, call.reader().stream());
        let (from, mut slot) = (search.from, Some(search));
        call.wait(|| {
            let search = slot.take().expect("each look puts it back");
            let seen = search.end;
            let search = scan(call, search, &mut hold)?;
            if search.has_found() {
                let secrets = call.engine().journal.secrets();
                let (found, end) =
                    feed.with(|outputs| search.finish(&outputs[stream.source], secrets));
                return Ok(Probe::Done(Candidate { found, from, end }));
            }
            let is_flood = search.end - from > FLOOD && (1..FLOOD).contains(&(search.end - seen));
            slot = Some(search);
            Ok(match is_flood {
                true => Probe::At(Deadline::after(FLOOD_PACE)),
                false => Probe::AfterOutput,
            })
        })
    }
}

/// Searches on to a match, or to where the output ended when this began.
fn scan(call: &Call, mut search: Search, hold: &mut Hold) -> Result<Search, Cause> {
    let source = call.reader().stream().source;
    loop {
        // Only cleanup cuts what is held.
        if !call
            .engine()
            .feed
            .with(|outputs| search.fill(&outputs[source]))
        {
            return Err(Cause::HistoryDropped);
        }
        hold.advance(search.needs());
        search = bounded(call, search.size(), move || {
            search.scan();
            search
        })?;
        if search.has_found() || search.is_current() {
            return Ok(search);
        }
        call.may_go_on()?;
    }
}

/// Runs a search of `size` bytes within the call's time.
pub(super) fn bounded<T: Send + 'static>(
    call: &Call,
    size: usize,
    search: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Cause> {
    worker::bounded(size > HEAVY, call.last_moment(), search).map_err(|cause| match cause {
        Cause::Timeout(_) => cause,
        fault => call.engine().feed.end(fault),
    })
}

impl Candidate {
    /// Gives `None` if another thread has moved the read position meanwhile.
    pub(super) fn take(self, call: &Call) -> Option<Match> {
        let next = Position {
            offset: self.end,
            origin: Origin::Match(call.step().caller),
        };
        call.reader()
            .move_to(next, |offset| offset == self.from)
            .then_some(self.found)
    }
}

/// Gives `read` the stream's output and the offset that the reader sees it from, if the history still
/// goes back that far.
pub(crate) fn read_all<T>(
    call: &Call,
    stream: Stream,
    read: impl FnOnce(&Output, u64) -> T,
) -> Result<T, Cause> {
    call.catch_up()?;
    let from = call.reader().start().of(stream.form);
    call.engine()
        .feed
        .with(|outputs| match &outputs[stream.source] {
            output if from < output.oldest(stream.form) => Err(Cause::HistoryDropped),
            output => Ok(read(output, from)),
        })
}

/// Searches a copy of all that the reader sees.
pub(crate) fn search_all<T: Send + 'static>(
    call: &Call,
    pattern: Arc<Pattern>,
    search: fn(&mut Finder, &str, usize) -> T,
) -> Result<T, Cause> {
    let stream = call.reader().stream();
    let (text, from) = read_all(call, stream, |output, from| {
        let tape = output.tape(stream.form);
        (
            [tape.context(from), tape.since(from)].concat(),
            tape.context(from).len(),
        )
    })?;
    bounded(call, text.len(), move || {
        search(&mut Finder::new(pattern), &text, from)
    })
}

/// All that went to a pipe, without its escapes.
pub(crate) fn piped(call: &Call, source: Source) -> Result<String, Cause> {
    if !call.engine().spec.is_piped(source) {
        return Err(Cause::NotPiped(source));
    }
    let stream = Stream {
        source,
        form: Form::Raw,
    };
    read_all(call, stream, Output::raw_bytes).map(strip_ansi)
}
