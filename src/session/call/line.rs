//! `send_line`, and what it shares with `enter`: the session follows the echo of each line that is typed.

use super::base::Call;
use super::{turn, typing};
use crate::cause::Cause;
use crate::output::{Echo, InputLayout, Output, Sight};
use crate::pty::{LineDiscipline, Source};
use crate::session::engine::{Engine, KeyboardGuard};
use crate::turn::{InputKind, Observation, Purpose, Setting, Stage, Watch};

/// The line and its Enter go in one write, since a program may read them as one burst.
pub(crate) fn send_line(call: &Call, line: &[u8]) -> Result<(), Cause> {
    let (mut keyboard, watch) = typing::prepare(call, b"\r", InputKind::Other)?;
    let bytes = [line, typing::line_end(call)].concat();
    let is_free = call.reader().setting() == Setting::Free
        && call.engine().spec.turns.lockstep == Some(false);
    let discipline = call.backend().discipline();
    if is_free || discipline.is_some_and(|now| now.line_mode && !now.echo) {
        return typing::write(call, &mut keyboard, &bytes, InputKind::Other);
    }
    let is_reading = watch.stage() >= Stage::Unseen;
    let line = String::from_utf8_lossy(line);
    follow(call, &mut keyboard, &line, discipline, &watch, is_reading)?;
    call.feed()
        .change(|output| output.echoes.latest().map(Echo::await_reading));
    let sent = typing::write(call, &mut keyboard, &bytes, InputKind::Other);
    keyboard.lines().note_followed();
    // ConPTY takes input whether or not the child reads it.
    note_reading(call, is_reading && sent.is_ok() && !cfg!(windows));
    sent
}

/// Begins to follow the echo of a line that is about to be typed.
pub(super) fn follow(
    call: &Call,
    keyboard: &mut KeyboardGuard<'_>,
    line: &str,
    discipline: Option<LineDiscipline>,
    watch: &Watch,
    is_reading: bool,
) -> Result<(), Cause> {
    let Engine { feed, backend, .. } = call.engine();
    let lines = keyboard.lines();
    let mut input;
    if discipline.is_some_and(|now| now.line_mode) {
        input = feed.with_terminal(|it| InputLayout::for_kernel(lines.open(), line, &it.view));
        let was_listening = watch.seen().is_some_and(Observation::is_listening);
        input.is_behind = !was_listening && backend.has_unread_input();
    } else {
        call.catch_up()?;
        input = InputLayout::for_child(lines.unfollowed(), lines.open(), line, &sight(call)?);
        // Out of line mode, earlier lines may wait in the child or behind it.
        input.is_behind = true;
    }
    if input.is_behind && !is_reading {
        input.unread = lines.unfollowed().to_vec();
    }
    feed.change(|output| output.follow_line(input));
    Ok(())
}

/// Tells the echo whether the child has read the line that has just been ended. Only one that `was_reading` can have.
pub(super) fn note_reading(call: &Call, was_reading: bool) {
    let Engine { feed, backend, .. } = call.engine();
    // Asking makes the kernel take Enter now, before the test's next step can change the child's mode.
    let is_unread = backend.has_unread_input();
    let was_read =
        was_reading && (!is_unread || is_read_at_once(call, Purpose::LineRead).unwrap_or(false));
    feed.change(|output| output.tell_echoes(|echo, view| echo.note_reading(was_read, view)));
}

/// Whether the child takes the line that has just been ended. One that only seemed to listen, as node
/// does between two questions, sleeps on.
pub(super) fn is_read_at_once(call: &Call, purpose: Purpose) -> Result<bool, Cause> {
    let is_read = || !call.backend().has_unread_input();
    if !is_read() {
        turn::wait_or(call, purpose, &mut |_, _| Ok(is_read()))?;
    }
    Ok(is_read())
}

/// The screen that the echo will be drawn on. If the child sleeps within a synchronized update, as a shell does
/// after a program has died in one, that includes what the update hides.
pub(super) fn sight(call: &Call) -> Result<Sight, Cause> {
    let painter = call.painter();
    let is_hidden = |output: &Output| output.whole_until() < output.ends().raw;
    let was_hidden = call.feed().with_terminal(is_hidden);
    let frame = painter.frame(call.last_moment())?;
    let seen = was_hidden.then(|| turn::glance(call)).transpose()?;
    let Some(seen) = seen.filter(|it| it.is_asleep) else {
        return Ok(Sight {
            screen: frame.screen,
            scrolled: frame.scrolled,
        });
    };
    let (mut grid, mut playhead) = painter.fork_late(frame.drawn, call.last_moment())?;
    let end = seen.ends[Source::Terminal].raw;
    playhead.advance(&mut grid, end, true, || call.may_go_on())?;
    Ok(Sight {
        screen: grid.screen(call.journal().secrets()),
        scrolled: seen.scrolled,
    })
}
