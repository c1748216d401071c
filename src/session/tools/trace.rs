//! Draws the screen after each step from the raw history, and saves the trace page.

use std::time::Duration;

use crate::cause::Cause;
use crate::output::Form;
use crate::pty::{Deadline, Source};
use crate::report::{self, Facts, MAX_PICTURE, Page, Point};
use crate::screen::{Grid, Screen};
use crate::session::engine::{Engine, Playhead};

/// Of more output than this between two steps, only the end is drawn.
const MAX_GAP: u64 = 256 << 10;
/// The first steps are left out if they would take the output that is drawn past this.
const MAX_DRAWN: u64 = 8 << 20;
/// Output that is slow to draw gets this long, and a millisecond for each step.
const TIME_LIMIT: Duration = Duration::from_millis(150);
/// So many of the grid's steps for each screen, and a few more, are taken even past that, for a busy
/// machine.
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

    let mut replay = Replay::new(engine, points.len());
    let mut page = Page::new();
    let fitting = |screen: Option<Screen>| screen.filter(|it| it.filled_cells() <= MAX_PICTURE);
    for point in points {
        page.push(fitting(replay.screen_at(point)), replay.has_jumped);
    }
    for screen in last {
        page.push(fitting(screen), false);
    }
    let html = page.into_html(journal.test(), report, &timeline, &journal.secrets());
    if let Err(error) = journal.write_page(&html) {
        report::say(&format!(
            "\nexpectty: the trace page could not be saved: {error}\n"
        ));
    }
}

struct Replay<'a> {
    engine: &'a Engine,
    drawing: Option<Drawing>,
    has_jumped: bool,
    deadline: Deadline,
    spare_steps: usize,
}

struct Drawing {
    grid: Grid,
    playhead: Playhead,
    /// How far the grid is drawn.
    at: Point,
}

impl<'a> Replay<'a> {
    fn new(engine: &'a Engine, screens: usize) -> Self {
        Self {
            engine,
            drawing: None,
            has_jumped: false,
            deadline: Deadline::after(TIME_LIMIT + Duration::from_millis(screens as u64)),
            spare_steps: MIN_STEPS * (screens + 8),
        }
    }

    /// Gives `None` if the history no longer has that output, or the time is up.
    fn screen_at(&mut self, point: Point) -> Option<Screen> {
        let is_near = |drawing: &Drawing| point.offset - drawing.at.offset <= MAX_GAP;
        let mut drawing = match self.drawing.take() {
            Some(drawing) if is_near(&drawing) => drawing,
            Some(_) => self.jump(point.offset)?,
            // The first screen has all the steps that are left out before it.
            None if !self.has_jumped && point.offset <= MAX_DRAWN / 4 => self.jump(0)?,
            None => self.jump(point.offset)?,
        };
        let Drawing { grid, playhead, at } = &mut drawing;
        let in_time = || {
            self.spare_steps = self.spare_steps.saturating_sub(1);
            if self.spare_steps == 0 && self.deadline.has_passed() {
                Err(Cause::TIMEOUT)
            } else {
                Ok(())
            }
        };
        playhead.advance(grid, point.offset, false, in_time).ok()?;
        // A later step may have resized at the same offset.
        let mut made = if at.offset == point.offset {
            at.resizes
        } else {
            0
        };
        let _ = playhead.advance(grid, point.offset, true, || {
            made += 1;
            (made <= point.resizes)
                .then_some(())
                .ok_or(Cause::Cancelled)
        });
        *at = point;
        let screen = grid.screen(self.engine.journal.secrets());
        self.drawing = Some(drawing);
        Some(screen)
    }

    /// Starts a blank grid a little before `offset`.
    fn jump(&mut self, offset: u64) -> Option<Drawing> {
        let feed = &self.engine.feed;
        let checkpoint = feed.with(|outputs| {
            let output = &outputs[Source::Terminal];
            let checkpoint = output.replay().before(offset);
            checkpoint.filter(|it| it.offset >= output.oldest(Form::Raw))
        });
        self.has_jumped |= checkpoint.as_ref().is_none_or(|it| it.offset > 0);
        checkpoint.map(|from| Drawing {
            playhead: Playhead::new(feed, from.offset, from.resizes),
            at: Point {
                offset: from.offset,
                resizes: 0,
            },
            grid: Grid::resume(from.terminal),
        })
    }
}
