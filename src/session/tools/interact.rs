//! Hands the live child to the person at the real terminal.

use std::time::Duration;
use std::{io, mem, thread};

use parking_lot::Mutex;

use super::keys::KeyFilter;
use super::record::{self, TestRecorder};
use crate::cause::Cause;
use crate::error::Error;
use crate::output::{Form, Stream};
use crate::pty::{Console, Deadline, Source};
use crate::report::{self, Aim, Step};
use crate::session::call::{Call, Probe, Reader, typing};
use crate::session::engine::Engine;
use crate::spec::check_size;
use crate::term::Relayed;

/// There is one real terminal, and tests run in parallel.
static CONSOLE: Mutex<()> = Mutex::new(());
/// A resize is announced by a signal, which belongs to the test's process, so the size is polled.
const SIZE_POLL: Duration = Duration::from_millis(50);
/// Output that ends in what could be the start of a secret waits this long for the rest.
const SECRETS_DELAY: Duration = Duration::from_millis(50);

pub(crate) fn interact(call: &Call) -> Result<(), Cause> {
    attach(call, None, None)
}

/// Hands the child over after a call has failed, as `EXPECTTY_ATTACH` asks.
pub(super) fn attach_after(reader: &Reader, error: &Error) {
    let call = Call::quiet(reader, Step::new("attach", Aim::ACTION));
    let _ = attach(&call, Some(error), None);
}

/// Gives the test that repeats what the person does.
pub(crate) fn record_test(call: &Call) -> Result<String, Cause> {
    let mut recorder = TestRecorder::default();
    attach(call, None, Some(&mut recorder))?;
    let test = recorder.into_test(call.engine());
    report::say(&format!(
        "\nexpectty: this repeats what you did, in lockstep:\n\n{test}\n"
    ));
    Ok(test)
}

fn attach(
    call: &Call,
    error: Option<&Error>,
    mut recorder: Option<&mut TestRecorder>,
) -> Result<(), Cause> {
    let Engine { feed, journal, .. } = call.engine();
    if !Console::is_present() {
        return Err(Cause::NoConsole);
    }
    let _only = CONSOLE.lock();
    if recorder.is_some() {
        // The recorded test will let the child start before its first call, too.
        record::let_finish(&renewed(call));
    }
    renewed(call).catch_up()?;
    feed.news().end_of(Source::Terminal).map_or(Ok(()), Err)?;
    report::say_attached(journal.test(), error);
    let console = Console::take().map_err(console_failed)?;
    // The real terminal sees the child's queries, and answers them.
    let answer =
        |on| feed.change(|output| mem::replace(&mut output.view.terminal.queries.answered, on));
    let size = feed.with_terminal(|it| it.terminal().size());
    let answered = answer(false);

    // A person lives in real time.
    let clock = call.backend().clock();
    clock.inspect(|it| it.run_freely(true));
    let outcome = relay(call, &console, recorder.as_deref_mut());
    clock.inspect(|it| it.run_freely(false));

    answer(answered);
    let outcome = outcome.and_then(|()| recorder.map_or(Ok(()), |it| it.finish(&renewed(call))));
    let undo = feed.with_terminal(|it| it.terminal().modes.to_undoing_escapes());
    let _ = console.write(&format!("{undo}\x1b[9999H\r\n"));
    outcome.and(follow_size(call, size, None))
}

/// Each part of an interaction has the whole timeout.
fn renewed(call: &Call) -> Call {
    call.until(call.after(call.reader().timeout()))
}

/// A size that the child's terminal refuses leaves it as it was.
fn follow_size(
    call: &Call,
    size: (u16, u16),
    recorder: Option<&mut TestRecorder>,
) -> Result<(), Cause> {
    if check_size(size).is_ok() && call.feed().with_terminal(|it| it.terminal().size()) != size {
        let resize = || {
            call.painter()
                .resize(call.backend(), size, renewed(call).deadline())
        };
        match recorder {
            Some(recorder) => recorder.resize(&renewed(call), size, resize)?,
            None => _ = resize(),
        }
    }
    Ok(())
}

fn relay(
    call: &Call,
    console: &Console,
    mut recorder: Option<&mut TestRecorder>,
) -> Result<(), Cause> {
    let Engine { feed, painter, .. } = call.engine();
    let mut size = console.size().map_err(console_failed)?;
    follow_size(call, size, recorder.as_deref_mut())?;
    let frame = painter.frame(renewed(call).deadline())?;
    let modes = feed.with_terminal(|it| it.terminal().modes.to_escapes());
    // The newlines move what the person was reading into their scrollback.
    let picture = "\n".repeat(size.1.into()) + &modes + &frame.screen.to_escapes();
    console.write(&picture).map_err(console_failed)?;

    let showing = call.until(Deadline::NEVER);
    thread::scope(|scope| {
        let output_thread = thread::Builder::new()
            .spawn_scoped(scope, || show(&showing, console, frame.drawn))
            .map_err(console_failed)?;
        let mut filter = KeyFilter::default();
        let mut pass_keys = || loop {
            let read = console.read(Deadline::after(SIZE_POLL));
            let read = read.map_err(console_failed)?;
            let keys = filter.take_in(&read);
            if mem::replace(&mut size, console.size().map_err(console_failed)?) != size {
                follow_size(call, size, recorder.as_deref_mut())?;
            }
            match (&keys.for_child[..], &mut recorder) {
                ([], Some(recorder)) if read.is_empty() => {
                    recorder.pass_on(|| renewed(call), &[])?
                }
                ([], _) => {}
                (keys, Some(recorder)) => recorder.pass_on(|| renewed(call), keys)?,
                // As on any terminal, keys that the child cannot take are lost.
                (keys, None) => _ = typing::pass_on(&renewed(call), keys),
            }
            if keys.leaves || output_thread.is_finished() {
                return Ok(());
            }
        };
        let outcome = pass_keys();
        showing.cancel();
        outcome
    })
}

/// Copies the raw output to the real terminal, until the child ends or the call is cancelled.
fn show(call: &Call, console: &Console, mut shown: u64) -> Result<(), Cause> {
    let Engine { feed, journal, .. } = call.engine();
    let mut relayed = Relayed::default();
    let mut kept_back: Option<Deadline> = None;
    call.wait(|| {
        let secrets = journal.all_secrets();
        let is_last = feed.news().end_of(Source::Terminal).is_some() || call.may_go_on().is_err();
        let text = feed.with(|outputs| {
            let raw = outputs.tape(Stream::terminal(Form::Raw));
            let kept = raw.since(0);
            let from = kept.len() - raw.since(shown).len();
            let text = secrets.mask_part(kept, from..kept.len());
            let is_overdue = is_last || kept_back.is_some_and(Deadline::has_passed);
            (is_overdue || secrets.is_empty() || text == secrets.mask_live(kept, from)).then(|| {
                shown = raw.end();
                text
            })
        });
        let Some(text) = text else {
            return Ok(Probe::At(
                *kept_back.get_or_insert_with(|| Deadline::after(SECRETS_DELAY)),
            ));
        };
        kept_back = None;
        console
            .write(&relayed.pass(&text))
            .map_err(console_failed)?;
        Ok(Probe::AfterOutput)
    })
}

fn console_failed(error: io::Error) -> Cause {
    Cause::failed("the real terminal", error)
}
