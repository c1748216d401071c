//! The looks that answer from the output so far: `text`, `contains`, `count` and their kin.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::kept_back::KeptBack;
use super::{RESCAN_PAUSE, weigh};
use crate::cause::Cause;
use crate::output::{Finder, Output, Outputs, Stream, Weight};
use crate::pattern::Pattern;
use crate::pty::Deadline;
use crate::session::call::base::Call;
use crate::session::call::probe::Probe;
use crate::session::call::{look, turn};
use crate::turn::{Purpose, Setting};

/// Waits as a look at the text does, and gives `read` the stream's output and the offset that the reader
/// sees it from.
pub(crate) fn read_all<T>(
    call: &Call,
    stream: Stream,
    read: impl FnOnce(&Output, u64) -> T,
) -> Result<T, Cause> {
    look::prepare(&call.on(stream), Purpose::TextLook)?;
    read_now(call, stream, |outputs, from| {
        read(&outputs[stream.source], from)
    })
}

/// Fails if the history no longer goes back to the reader's start.
fn read_now<T>(
    call: &Call,
    stream: Stream,
    read: impl FnOnce(&Outputs, u64) -> T,
) -> Result<T, Cause> {
    let from = call.reader().start().of(stream.form);
    call.feed().with(|outputs| {
        if from < outputs[stream.source].oldest(stream.form) {
            return Err(Cause::HistoryDropped);
        }
        Ok(read(outputs, from))
    })
}

/// By default it is true as soon as the text is there, unless the next character could take that away.
pub(crate) fn contains(call: &Call, pattern: &Arc<Pattern>) -> Result<bool, Cause> {
    let source = call.reader().stream().source;
    // Under a virtual clock it must take the same time in every run.
    let is_eager = call.reader().setting() == Setting::Default && !call.limits().has_clock;
    let mut searched = None;
    let mut next_search = Deadline::after(Duration::ZERO);
    let mut true_at = Deadline::NEVER;
    turn::wait_or(call, Purpose::TextLook, &mut |_, seen| {
        let end = Some(seen.ends[source]);
        if is_eager && searched != end && next_search.has_passed() {
            let began = Instant::now();
            let (weight, could_be_undone) = search_all(call, pattern, Finder::could_be_undone)?;
            true_at = if weight != Some(Weight::Evidence) {
                Deadline::NEVER
            } else if could_be_undone {
                true_at.min(call.soft_deadline(call.limits().half_second))
            } else {
                Deadline::after(Duration::ZERO)
            };
            searched = end;
            next_search = Deadline::after(RESCAN_PAUSE * began.elapsed());
        }
        Ok(true_at.has_passed())
    })?;
    if true_at.has_passed() {
        return Ok(true);
    }
    call.freshen()?;
    Ok(judged(call, pattern, |_, _, _| ())?.is_some())
}

pub(crate) fn count(call: &Call, pattern: &Arc<Pattern>) -> Result<usize, Cause> {
    look::prepare(call, Purpose::TextLook)?;
    Ok(judged(call, pattern, Finder::count)?.unwrap_or(0))
}

/// What `search` gives, if the pattern is there. It fails if only the test's own typing has it, since
/// neither a yes nor a no would then be honest.
fn judged<T: Send + 'static>(
    call: &Call,
    pattern: &Arc<Pattern>,
    search: fn(&Finder, &str, usize) -> T,
) -> Result<Option<T>, Cause> {
    let mut kept_back = KeptBack::default();
    call.wait(|| match search_all(call, pattern, search)? {
        (None, _) => Ok(Probe::Done(None)),
        (Some(Weight::Evidence), value) => Ok(Probe::Done(Some(value))),
        (Some(Weight::Undecided), _) => kept_back.decide(call).map(|_| Probe::Soon),
        (Some(Weight::Doubt), _) => Err(Cause::MayBeEcho),
        (Some(Weight::Echo), _) => Err(Cause::OnlyEcho),
    })
}

/// Searches a copy of all that the reader sees, and tells what the best of the matches is worth.
pub(in crate::session::call) fn search_all<T: Send + 'static>(
    call: &Call,
    pattern: &Arc<Pattern>,
    search: fn(&Finder, &str, usize) -> T,
) -> Result<(Option<Weight>, T), Cause> {
    let stream = call.reader().stream();
    let (text, start, from, typed) = read_now(call, stream, |outputs, from| {
        let tape = outputs.tape(stream);
        let context = tape.context(from);
        let typed = weigh::typed_in(call, outputs, &(from..tape.end()));
        let text = [context, tape.since(from)].concat();
        (text, from, context.len(), typed)
    })?;
    let finder = Finder::new(Arc::clone(pattern));
    let its_finder = finder.clone();
    let outcome = call.bounded(pattern.could_be_slow(text.len()), move || {
        let best = typed.best(&its_finder, &text, from, start);
        (best, search(&its_finder, &text, from))
    });
    finder.abandon();
    outcome
}
