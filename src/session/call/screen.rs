//! Calls on the screen and the terminal's state.

use std::sync::Arc;

use super::base::Call;
use super::probe::Probe;
use super::{turn, typing};
use crate::cause::{Cause, Delay};
use crate::output::Finder;
use crate::pattern::Pattern;
use crate::report::{MAX_MATCHES, Outcome};
use crate::screen::{Screen, Watched};
use crate::session::engine::Painted;
use crate::term::Mouse;
use crate::turn::{Input, InputKind, Observation, Purpose, Reply, Setting, Stage};

pub(crate) fn passing(
    call: &Call,
    mut passes: impl FnMut(&Screen) -> bool,
) -> Result<Screen, Cause> {
    accepted(
        call,
        |_| Ok(false),
        |screen| Ok(passes(&screen).then_some(screen)),
    )
}

/// A screen, and where on it a pattern matches.
pub(crate) struct Located {
    pub(crate) screen: Screen,
    pub(crate) at: (u16, u16),
}

pub(crate) fn showing(call: &Call, pattern: &Arc<Pattern>) -> Result<Located, Cause> {
    let is_typed = |input: Arc<Input>| {
        let finder = Finder::new(Arc::clone(pattern));
        call.bounded(pattern.could_be_slow(input.length()), move || {
            input.satisfies(&finder)
        })
    };
    accepted(call, is_typed, |screen| {
        let at = search(call, &screen, pattern, Screen::locate)?;
        Ok(at.map(|at| Located { screen, at }))
    })
}

/// Searches a screen within the call's time.
pub(super) fn search<T: Send + 'static>(
    call: &Call,
    screen: &Screen,
    pattern: &Arc<Pattern>,
    search: fn(&Screen, &Pattern) -> T,
) -> Result<T, Cause> {
    let screen = screen.clone();
    let pattern = Arc::clone(pattern);
    let could_be_slow = pattern.could_be_slow(screen.cell_count());
    call.bounded(could_be_slow, move || search(&screen, &pattern))
}

/// The turn comes first, so that the click goes where the text is once earlier input has been dealt with.
pub(crate) fn click_on(call: &Call, pattern: &Arc<Pattern>) -> Result<(), Cause> {
    drop(typing::prepare(call, b"\x1b[M", InputKind::Other)?.0);
    let Located { screen, at } = showing(call, pattern)?;
    typing::send_event(call, InputKind::Click, |pointer| {
        pointer.mouse(Mouse::Left, at)
    })?;
    // The click has been made, so running out of time in the count is no failure.
    if let Ok(count) = search(call, &screen, pattern, |it, pattern| {
        it.count(pattern, MAX_MATCHES)
    }) {
        call.note_outcome(Outcome::FirstOf(count));
    }
    Ok(())
}

/// Waits for a screen for which `look` gives a value. If the child goes on to finish that screen and `look` accepts
/// the finished one too, its value is taken. `is_typed` tells whether the echo of an input would be accepted.
fn accepted<T>(
    call: &Call,
    is_typed: impl Fn(Arc<Input>) -> Result<bool, Cause>,
    mut look: impl FnMut(Screen) -> Result<Option<T>, Cause>,
) -> Result<T, Cause> {
    call.require_terminal()?;
    // An input that `look` itself sends does not count.
    let input = call.dialogue().last_input();
    let may_be_old = call.dialogue().may_show_old_frame();
    let mut old_frame = may_be_old.then(|| turn::before_input(call)).transpose()?;
    loop {
        let (found, shown) = first(call, &mut look)?;
        let watch = turn::wait(call, Purpose::FinishedScreen)?;
        let is_finished = watch.stage() == Stage::Resting || watch.stage() >= Stage::Animating;
        // The wait has succeeded, so running out of time in this look is no failure.
        let finished =
            is_finished.then(|| look(turn::shown(call, &watch).ok()?.screen.clone()).ok()?);
        let finished = finished.flatten();
        let is_certain = finished.is_some() && watch.stage() >= Stage::Idle;
        let Some(old) = old_frame.take().filter(|_| !is_certain) else {
            return Ok(finished.unwrap_or(found));
        };
        let takes_turns = call.reader().setting() != Setting::Free;
        // Under a virtual clock any sleep finishes a screen, although the answer may be still to come.
        let only_sleeps = call.limits().has_clock && watch.stage() == Stage::Resting;
        if (finished.is_none() || only_sleeps) && takes_turns && look(old.screen.clone())?.is_some()
        {
            if !is_finished || only_sleeps {
                outlast_old_frame(call, &input, &old)?;
            }
            continue;
        }
        let shown = turn::watched(call, shown.screen, shown.scrolled)?;
        if input.reply(&old, &shown, true) == Reply::Answer && !is_typed(Arc::clone(&input))? {
            call.dialogue().note_progress(&input);
        }
        return Ok(finished.unwrap_or(found));
    }
}

/// Waits for the child to answer the last input, since the screen from before it would pass too.
///
/// By default, a timeout that is too short for the settle time is no failure, if the child has drawn an
/// answer and listens again.
fn outlast_old_frame(call: &Call, input: &Input, old: &Watched) -> Result<(), Cause> {
    let Err(cause) = turn::wait(call, Purpose::OldFrame) else {
        return Ok(());
    };
    if matches!(cause, Cause::Timeout(_)) && call.reader().setting() == Setting::Default {
        // A child that ticks can be awake at any one moment.
        let last_look = call.until(call.last_moment());
        let asleep = last_look.wait(|| {
            let seen = turn::glance(&last_look)?;
            let is_telling = seen.is_asleep || seen.seems_to_listen();
            Ok(if is_telling {
                Probe::Done(seen)
            } else {
                Probe::Soon
            })
        });
        if let Some(seen) = asleep.ok().filter(Observation::seems_to_listen) {
            let now = turn::draw(call, seen.output_end, last_look.last_moment())?;
            if input.reply(old, &now, true) == Reply::Answer {
                return Ok(());
            }
        }
    }
    Err(cause.or_delay(Delay::OldFrame))
}

/// Waits for the first whole screen for which `look` gives a value.
pub(super) fn first<T>(
    call: &Call,
    mut look: impl FnMut(Screen) -> Result<Option<T>, Cause>,
) -> Result<(T, Painted), Cause> {
    let painter = call.painter();
    let mut rejected = None;
    call.freshen()?;
    turn::wait_on_child(call, |_| {
        if rejected != Some(painter.version()) {
            let frame = painter.frame(call.last_moment())?;
            if frame.is_whole() {
                if let Some(value) = look(frame.screen.clone())? {
                    return Ok(Probe::Done((value, frame)));
                }
            }
            rejected = Some(frame.version);
        }
        Ok(Probe::AfterOutput)
    })
}

pub(crate) fn resize(call: &Call, size: (u16, u16)) -> Result<(), Cause> {
    call.require_terminal()?;
    turn::wait(call, Purpose::Resize)?;
    call.require_open()?;
    call.catch_up()?;
    typing::as_input(call, &[], InputKind::Resize, || {
        call.painter()
            .resize(call.backend(), size, call.last_moment())
    })
}
