//! The explorer's work as a whole: it searches, shortens what it finds, and runs that once more.

use std::env;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use super::finding::{Fault, Finding};
use super::plan::SearchPlan;
use super::run::{Role, Run};
use super::shorten::{OutOfTime, Shortener};
use super::summary::{Shortened, Summary};
use super::walk::Walk;
use crate::error::{Error, Result};
use crate::pty::Deadline;
use crate::session::Action;

/// Shortening may take this long, and `MARGIN` times as long as the run that it shortens.
const SHORTENING_TIME: Duration = Duration::from_secs(60);
const MARGIN: u32 = 4;
/// While shortening, a step waits this long for its answer, or `MARGIN` times as long as the slowest so far.
const STEP_TIMEOUT: Duration = Duration::from_secs(3);
/// A hang gets less, since each run that repeats it waits to the end. The final run tells if that was too little.
const HANG_TIMEOUT: Duration = Duration::from_millis(300);

#[track_caller]
pub(super) fn explore(plan: &SearchPlan<'_>) -> Result<()> {
    plan.validate()?;
    let time = time_from_env()?;
    let seed = time.map_or(plan.seed, |_| RandomState::new().hash_one(()));
    let limit = time.map(Deadline::after);
    let Some(mut summary) = search(plan, seed, limit)? else {
        return Ok(());
    };
    shorten(plan, &mut summary);
    Err(summary.into_error(plan))
}

fn time_from_env() -> Result<Option<Duration>> {
    let Some(value) = env::var_os("EXPECTTY_EXPLORE").filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let seconds = value.to_str().and_then(|text| text.trim().parse().ok());
    match seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
        Some(time) => Ok(Some(time).filter(|time| !time.is_zero())),
        None => Err(Error::invalid(format!(
            "EXPECTTY_EXPLORE is {value:?}, but must be a number of seconds, such as 60"
        ))),
    }
}

/// Takes steps until the first finding.
#[track_caller]
fn search(plan: &SearchPlan<'_>, seed: u64, limit: Option<Deadline>) -> Result<Option<Summary>> {
    let mut walk = Walk::new(&plan.choices, seed);
    let mut steps = 0;
    let is_done = |steps| limit.map_or(steps >= plan.steps, |it| steps > 0 && it.has_passed());
    while !is_done(steps) {
        let mut run = Run::start(plan, Role::Trial, None)?;
        let earlier = steps;
        while run.is_going() && !is_done(steps) {
            if run.take(&walk.step(run.size())) {
                steps += 1;
            } else if plan.choices.has_only_clicks() && !run.takes_clicks() {
                break;
            }
        }
        run.look_for_late_fault();
        if let Some(finding) = run.finish(|_| true)? {
            return Ok(Some(Summary {
                finding,
                seed,
                steps,
                shortened: Shortened::No,
            }));
        } else if steps == earlier {
            return Err(Error::invalid(
                "the explorer has only clicks to choose from, and the child has not turned mouse \
                 reporting on",
            ));
        }
    }
    Ok(None)
}

/// Replaces the finding with that of a final run of the shortest steps, unless it does not come back.
#[track_caller]
fn shorten(plan: &SearchPlan<'_>, summary: &mut Summary) {
    let found = &summary.finding;
    let fault = found.fault;
    let all = &found.trail.steps;
    let limit = Deadline::after(SHORTENING_TIME + MARGIN * found.took);
    let usual_size = plan.choices.nearest_size(found.spec.size);
    let least = match fault {
        Fault::Hang => HANG_TIMEOUT,
        _ => STEP_TIMEOUT,
    };
    let mut step_timeout = least.max(MARGIN * found.trail.slowest);
    loop {
        let shorter = Some(step_timeout).filter(|&it| it < found.spec.timeout);
        let mut shortener = Shortener::new(all.clone(), usual_size, limit, |steps| {
            let finding = replay(plan, Role::Trial, steps, found, shorter, limit)?;
            Some(finding.trail.steps)
        });
        let shortened = match shortener.shorten() {
            Ok(true) => Shortened::Fully,
            Ok(false) => return,
            Err(OutOfTime) => Shortened::UntilTheLimit,
        };
        let best = shortener.into_best();
        if let Some(finding) = replay(plan, Role::Final, &best, found, None, Deadline::NEVER) {
            summary.finding = finding;
            summary.shortened = shortened;
            return;
        } else if fault != Fault::Hang || shorter.is_none() || best == *all {
            return;
        }
        // A child that was only slow has been taken for one that hangs.
        step_timeout *= MARGIN;
    }
}

/// Takes the steps on a new child, and gives the finding if the fault comes back before the limit.
#[track_caller]
fn replay(
    plan: &SearchPlan<'_>,
    role: Role,
    steps: &[Action],
    found: &Finding,
    step_timeout: Option<Duration>,
    limit: Deadline,
) -> Option<Finding> {
    let mut run = Run::start(plan, role, step_timeout).ok()?;
    for step in steps.iter().take_while(|_| !limit.has_passed()) {
        run.take(step);
    }
    // A worker may have panicked several steps after the one that started it.
    if found.trail.has_late_fault || (found.fault == Fault::Panicked && found.status.is_none()) {
        run.look_for_late_fault();
    }
    run.finish(|fault| *fault == found.fault).ok()?
}
