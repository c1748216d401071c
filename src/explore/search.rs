//! The explorer's work as a whole: it searches, shortens what it finds, and runs that once more.

use std::env;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use super::base::Explorer;
use super::finding::{Fault, Finding, Origin, Shortened};
use super::run::{Role, Run};
use super::shorten::{OutOfTime, Shortener};
use super::walk::Walk;
use crate::error::{Error, Result};
use crate::pty::Deadline;
use crate::session::Action;

/// Shortening may take this long, and `MARGIN` times as long as the run that it shortens.
const SHORTENING_TIME: Duration = Duration::from_secs(60);
const MARGIN: u32 = 4;
/// A try waits this long for an answer, or `MARGIN` times as long as the slowest so far. A hang gets less,
/// since each try that brings it back waits to the end, and the final run tells if that was too little.
const PATIENCE: Duration = Duration::from_secs(3);
const HANG_PATIENCE: Duration = Duration::from_millis(300);

#[track_caller]
pub(super) fn explore(explorer: &Explorer<'_>) -> Result<()> {
    explorer.choices.validate()?;
    if explorer.steps == 0 {
        return Err(Error::invalid(
            "Explorer::steps is 0, so nothing would be explored",
        ));
    }
    let time = time_from_env()?;
    let seed = time.map_or(explorer.seed, |_| RandomState::new().hash_one(()));
    let limit = time.map(Deadline::after);
    let Some((finding, steps)) = search(explorer, seed, limit)? else {
        return Ok(());
    };
    let (finding, shortened) = shorten(explorer, &finding).unwrap_or((finding, Shortened::No));
    Err(finding.into_error(explorer, Origin { seed, steps }, shortened))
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

/// Gives the first finding, and how many steps had been taken by then.
#[track_caller]
fn search(
    explorer: &Explorer<'_>,
    seed: u64,
    limit: Option<Deadline>,
) -> Result<Option<(Finding, usize)>> {
    let mut walk = Walk::new(&explorer.choices, seed);
    let mut steps = 0;
    let is_done = |steps| limit.map_or(steps >= explorer.steps, |it| steps > 0 && it.has_passed());
    while !is_done(steps) {
        let mut run = Run::start(explorer, Role::Trial, None)?;
        let earlier = steps;
        while run.is_going() && !is_done(steps) {
            if run.take(&walk.step(run.size())) {
                steps += 1;
            } else if explorer.choices.has_only_clicks() && !run.takes_clicks() {
                break;
            }
        }
        if let Some(finding) = run.finish(|_| true)? {
            return Ok(Some((finding, steps)));
        } else if steps == earlier {
            return Err(Error::invalid(
                "the explorer has only clicks to choose from, and the child has not turned mouse \
                 reporting on",
            ));
        }
    }
    Ok(None)
}

/// Gives the finding of a final run with the test's own `Spec`, unless it does not come back.
#[track_caller]
fn shorten(explorer: &Explorer<'_>, found: &Finding) -> Option<(Finding, Shortened)> {
    let fault = found.fault;
    let all = &found.trail.steps;
    let limit = Deadline::after(SHORTENING_TIME + MARGIN * found.took);
    let size = found.spec.size;
    let home = (explorer.choices.sizes).map_or(size, |(cols, rows)| {
        (cols.nearest(size.0), rows.nearest(size.1))
    });
    let least = match fault {
        Fault::Hang => HANG_PATIENCE,
        _ => PATIENCE,
    };
    let mut patience = least.max(MARGIN * found.trail.slowest);
    loop {
        let hurry = Some(patience).filter(|&it| it < found.spec.timeout);
        let mut shortener = Shortener::new(all.clone(), home, limit, |steps| {
            let finding = replay(explorer, Role::Trial, steps, fault, hurry, limit)?;
            Some(finding.trail.steps)
        });
        let shortened = match shortener.run() {
            Ok(true) => Shortened::Fully,
            Ok(false) => return None,
            Err(OutOfTime) => Shortened::UntilTheLimit,
        };
        let best = shortener.into_best();
        if let Some(finding) = replay(explorer, Role::Final, &best, fault, None, Deadline::NEVER) {
            return Some((finding, shortened));
        } else if fault != Fault::Hang || hurry.is_none() || best == *all {
            return None;
        }
        // A child that was only slow has been taken for one that hangs.
        patience *= MARGIN;
    }
}

/// Takes the steps on a new child, and gives the finding if the fault comes back before the limit.
#[track_caller]
fn replay(
    explorer: &Explorer<'_>,
    role: Role,
    steps: &[Action],
    fault: Fault,
    patience: Option<Duration>,
    limit: Deadline,
) -> Option<Finding> {
    let mut run = Run::start(explorer, role, patience).ok()?;
    for step in steps.iter().take_while(|_| !limit.has_passed()) {
        run.take(step);
    }
    run.finish(|found| *found == fault).ok()?
}
