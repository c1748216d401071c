//! `expect_gone`: waits for a settled screen without a pattern.

use std::sync::Arc;

use super::base::Call;
use super::probe::Probe;
use super::redraw::Follower;
use super::{screen, turn};
use crate::cause::{Cause, Delay};
use crate::output::Form;
use crate::pattern::Pattern;
use crate::pty::Source;
use crate::screen::Screen;
use crate::turn::{Observation, Purpose, Reason, Stage};

pub(crate) fn expect(call: &Call, pattern: &Arc<Pattern>) -> Result<Screen, Cause> {
    call.require_terminal()?;
    let watch = turn::wait(call, Purpose::ScreenLook)?;
    let is_still = |seen: &Observation| {
        matches!(watch.stage(), Stage::Resting | Stage::Idle)
            && seen.is_asleep
            && has_printed(call, seen.ends[Source::Terminal].text)
    };
    if watch.seen().is_some_and(is_still) {
        let screen = turn::shown(call, &watch)?.screen.clone();
        if lacks(call, &screen, pattern)? {
            return Ok(screen);
        }
    }
    await_start(call)?;
    loop {
        let is_gone = |screen| Ok(lacks(call, &screen, pattern)?.then_some(()));
        let ((), first) = screen::first(call, is_gone)?;
        if let Some(screen) = settled_without(call, pattern, first.drawn)? {
            return Ok(screen);
        } else if call.has_passed(call.deadline()) {
            return Err(Cause::TIMEOUT);
        }
    }
}

/// Gives the screen on which the child settles, unless the pattern is on that or on any frame after the
/// raw offset. Frames are judged because every look at a child that animates could fall within a repaint.
fn settled_without(
    call: &Call,
    pattern: &Arc<Pattern>,
    from: u64,
) -> Result<Option<Screen>, Cause> {
    let mut follower = Follower::new(call, from)?;
    let mut last_frame = None;
    let mut is_back = false;
    let mut comes_back = |seen: &Observation| {
        for frame in follower.advance(seen.output_end)? {
            is_back = is_back || !lacks(call, &frame, pattern)?;
            last_frame = Some(frame);
        }
        Ok(is_back)
    };
    let watch = turn::wait_or(call, Purpose::SettledScreen, &mut |_, seen| {
        comes_back(seen)
    })?;
    let seen = watch.seen().expect("this wait always observes");
    if let Some(end) = call.feed().news().end_of(Source::Terminal) {
        return Err(end);
    } else if comes_back(seen)? {
        return Ok(None);
    }
    let screen = follower.screen();
    if !lacks(call, &screen, pattern)? {
        Ok(None)
    } else if seen.is_asleep {
        Ok(Some(screen))
    } else {
        // A render loop may be halfway through a frame, unless its screen has stood for the settle time.
        Ok(last_frame.or(watch.has_settled().then_some(screen)))
    }
}

/// A child can listen or rest before it has drawn anything, as one that waits for a timer at its start does.
fn await_start(call: &Call) -> Result<(), Cause> {
    let outcome = turn::wait_on_child(call, |_| {
        Ok(Probe::done_or(
            has_printed(call, u64::MAX),
            Probe::AfterOutput,
        ))
    });
    outcome.map_err(|cause| cause.or_delay(Delay::NotIdle(Reason::NotStarted)))
}

/// Whether the text before this offset is more than blanks.
fn has_printed(call: &Call, until: u64) -> bool {
    call.feed().with_terminal(|output| {
        let text = output.tape(Form::Text);
        text.start() > 0 || !text.between(0, until).trim_start().is_empty()
    })
}

fn lacks(call: &Call, screen: &Screen, pattern: &Arc<Pattern>) -> Result<bool, Cause> {
    Ok(screen::search(call, screen, pattern, Screen::locate)?.is_none())
}
