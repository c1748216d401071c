//! Copies the facts for a report out of the session.

use std::time::Duration;

use super::reader::Reader;
use super::worker;
use crate::cause::{Cause, Delay};
use crate::pty::Deadline;
use crate::report::{
    ChildFacts, Evidence, Facts, Failure, LookRecord, Looks, OutputFacts, ScreenOrigin,
};
use crate::screen::Screen;
use crate::session::engine::{Backlog, Engine, StepBudget};

/// With these two limits, a report is ready within half a second.
const SCREEN_LIMIT: Duration = Duration::from_millis(200);
const HINT_LIMIT: Duration = Duration::from_millis(100);

/// The screen that a look gave. For a search of the text it is the one that stood then, which is drawn
/// again if a later wait has taken the grid past it.
fn screen_of(
    engine: &Engine,
    look: &LookRecord,
    deadline: Deadline,
) -> Option<(ScreenOrigin, Screen)> {
    let step = look.step.clone();
    if let Some(screen) = &look.screen {
        return Some((ScreenOrigin::Given(step), screen.clone()));
    }
    let offset = look.extent.whole_until;
    let frame = engine.painter.frame_at(offset, deadline).ok()?;
    if frame.drawn == offset {
        return Some((ScreenOrigin::Searched(step), frame.screen));
    }
    let (mut grid, mut playhead) = engine.painter.fork(offset, deadline).ok()?;
    let mut budget = StepBudget {
        deadline,
        sure_steps: 0,
    };
    let in_time = || budget.take_step();
    playhead.advance(&mut grid, offset, false, in_time).ok()?;
    let screen = grid.screen(engine.journal.secrets());
    Some((ScreenOrigin::Searched(step), screen))
}

/// It also saves the recording, if there is one.
pub(crate) fn explain<'a>(reader: &'a Reader, failure: Option<&'a Failure>) -> Facts<'a> {
    let Engine {
        spec,
        backend,
        journal,
        feed,
        painter,
        observer,
        ..
    } = reader.engine();
    let _ = feed.drain(&mut Backlog::new());
    let looks = match failure {
        Some(_) => Looks::default(),
        None => journal.looks(),
    };
    let deadline = Deadline::after(SCREEN_LIMIT);
    let earlier = match failure.map(|failure| &failure.cause) {
        Some(Cause::Changed { screen, .. }) => {
            Some((ScreenOrigin::Rejected, Screen::clone(screen)))
        }
        _ => (looks.for_screen()).and_then(|look| screen_of(reader.engine(), look, deadline)),
    };
    let secrets = journal.all_secrets();
    let now = painter.frame(deadline).ok();
    let now = now.map(|frame| frame.screen.with_secrets(secrets.clone()));
    let (screen_origin, screen, later_screen) = match earlier {
        Some((origin, screen)) => {
            let later = now.filter(|now| *now != screen);
            (origin, Some(screen.with_secrets(secrets.clone())), later)
        }
        None => (ScreenOrigin::Now, now, None),
    };
    let stream = reader.stream();
    let position = reader.position();
    let (output, evidence) = feed.with(|outputs| {
        let visible = reader.visible(outputs);
        let gather = |failure: &Failure| {
            Evidence::gather(
                &failure.step.aim,
                outputs,
                stream,
                reader.start(),
                position,
                visible,
            )
        };
        (
            OutputFacts::new(outputs, spec, stream, position, looks.for_text()),
            failure.and_then(gather),
        )
    });
    let pattern_hint = evidence.and_then(|evidence| {
        let screen = screen.clone();
        let secrets = secrets.clone();
        let could_be_slow = evidence.could_be_slow(screen.as_ref());
        let hint = move || evidence.hint(screen.as_ref(), &secrets);
        worker::bounded(could_be_slow, Deadline::after(HINT_LIMIT), hint).ok()?
    });
    let activity = observer.activity();
    let is_about_idleness =
        |failure: &Failure| matches!(failure.cause, Cause::Timeout(Delay::NotIdle(..)));
    let doubt = activity
        .doubt
        .filter(|_| failure.is_some_and(is_about_idleness));
    let timed = doubt.or(observer.dialogue().timed());
    Facts {
        timed,
        clock: observer.clock_facts(),
        setting: reader.setting(),
        failure,
        spec,
        child: ChildFacts {
            pid: backend.pid(),
            is_closed: feed.is_closing(),
            status: feed.status(),
            function_failure: backend.function_failure(),
            silence: feed
                .last_output()
                .map(|last| backend.stopwatch().now() - last),
            discipline: backend.discipline(),
            activity,
        },
        output,
        saved: journal.save(screen.as_ref()),
        screen,
        screen_origin,
        later_screen,
        pattern_hint,
        shake: reader.engine().settings.shake,
        steps: journal.steps(),
        secrets,
    }
}
