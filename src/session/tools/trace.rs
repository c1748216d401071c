//! Draws the screen after each step from the raw history, and saves the trace page.

use std::time::Duration;

use crate::cause::Cause;
use crate::pty::Deadline;
use crate::report::{self, Facts, MAX_PICTURE, Page, TracePoint};
use crate::screen::{Grid, Screen};
use crate::session::engine::{Engine, Playhead, StepBudget};

/// After more output than this between two steps, the drawing goes on from a checkpoint of the session's grid.
const MAX_GAP: u64 = 256 << 10;
/// The first steps are left out if they would take the output that is drawn past this.
const MAX_DRAWN: u64 = 8 << 20;
/// Output that is slow to draw gets this long, and a millisecond for each step.
const TIME_LIMIT: Duration = Duration::from_millis(150);
/// A busy machine gets this many of the grid's steps for each screen even past that, and enough more to draw from
/// one checkpoint to the next.
const MIN_STEPS: usize = 8;

/// Writes the page that the report names.
pub(crate) fn save(engine: &Engine, report: &str, facts: &Facts<'_>) {
    let journal = &engine.journal;
    // The report has the last screens, however much output came before them.
    let mut last = vec![facts.screen.clone()];
    if facts.failure.is_none() {
        journal.add_panic(facts);
        last.extend(facts.later_screen.clone().map(Some));
    }
    let Some(mut timeline) = journal.timeline() else {
        return;
    };
    let mut points = timeline.points();
    let mut drawn = 0;
    let gaps = points.windows(2).rev().skip(last.len());
    let too_early = gaps.skip_while(|pair| {
        drawn += (pair[1].offset - pair[0].offset).min(MAX_GAP);
        drawn <= MAX_DRAWN
    });
    timeline.drop_first(too_early.count());
    points = timeline.points();
    points.truncate(points.len() - last.len());

    let mut redrawing = Redrawing::new(engine, points.len());
    let mut page = Page::new();
    let earlier = points.into_iter().map(|point| redrawing.screen_at(point));
    for screen in earlier.chain(last) {
        page.push(screen.filter(|it| it.filled_cells() <= MAX_PICTURE));
    }
    let html = page.into_html(journal.test(), report, &timeline, &journal.all_secrets());
    if let Err(error) = journal.write_page(&html) {
        report::say(&format!(
            "\nexpectty: the trace page could not be saved: {error}\n"
        ));
    }
}

struct Redrawing<'a> {
    engine: &'a Engine,
    canvas: Option<Canvas>,
    budget: StepBudget,
}

struct Canvas {
    grid: Grid,
    playhead: Playhead,
    /// How far the grid is drawn.
    at: TracePoint,
}

impl<'a> Redrawing<'a> {
    fn new(engine: &'a Engine, screens: usize) -> Self {
        Self {
            engine,
            canvas: None,
            budget: StepBudget {
                deadline: Deadline::after(TIME_LIMIT + Duration::from_millis(screens as u64)),
                sure_steps: MIN_STEPS * (screens + 32),
            },
        }
    }

    /// Gives `None` if the history no longer has that output, or the time is up.
    fn screen_at(&mut self, point: TracePoint) -> Option<Screen> {
        let near = self
            .canvas
            .take()
            .filter(|it| point.offset - it.at.offset <= MAX_GAP);
        let mut canvas = near.or_else(|| {
            let (grid, playhead) = self
                .engine
                .painter
                .fork(point.offset, self.budget.deadline)
                .ok()?;
            let at = TracePoint {
                offset: playhead.offset(),
                resizes: 0,
            };
            Some(Canvas { grid, playhead, at })
        })?;
        let Canvas { grid, playhead, at } = &mut canvas;
        let in_time = || self.budget.take_step();
        playhead.advance(grid, point.offset, false, in_time).ok()?;
        // Several steps may have resized at this offset, so only this step's share of those resizes is made.
        let made = if at.offset == point.offset {
            at.resizes
        } else {
            0
        };
        let mut due = made..point.resizes;
        let is_due = || due.next().map(drop).ok_or(Cause::Cancelled);
        let _ = playhead.advance(grid, point.offset, true, is_due);
        *at = point;
        let screen = grid.screen(self.engine.journal.all_secrets());
        self.canvas = Some(canvas);
        Some(screen)
    }
}
