//! Puts a finding into the words of the explorer's error.

use super::finding::{Fault, Finding};
use super::lines::{self, CLOSE};
use super::plan::SearchPlan;
use crate::error::{Error, ErrorKind};
use crate::report::{shorten, visible};

/// The most lines that are shown of a panic, and the most bytes of each.
const PANIC_LINES: usize = 60;
const PANIC_LINE: usize = 400;

/// A finding, and where in the search it came.
pub(super) struct Summary {
    pub(super) finding: Finding,
    pub(super) seed: u64,
    /// How many steps had been taken, over all starts.
    pub(super) steps: usize,
    pub(super) shortened: Shortened,
}

/// How far the steps were shortened.
pub(super) enum Shortened {
    Fully,
    UntilTheLimit,
    /// The finding did not come back.
    No,
}

impl Summary {
    pub(super) fn into_error(self, plan: &SearchPlan<'_>) -> Error {
        let Self {
            finding,
            seed,
            steps,
            shortened,
        } = self;
        let lines = lines::write(plan, &finding);
        let count = match finding.trail.steps.len() {
            1 => "1 step".to_owned(),
            count => format!("{count} steps"),
        };
        let mut report = format!("the explorer found that {}\n\n", finding.fault);
        report += &format!(
            "seed      {seed}, after {steps} of its steps. To take them again, use \
             .seed({seed}).steps({})\n",
            steps.max(1)
        );
        report += &match shortened {
            Shortened::Fully => format!("steps     shortened to {count}\n"),
            Shortened::UntilTheLimit => {
                format!("steps     shortened to {count}, when the time for that ran out\n")
            }
            Shortened::No => format!(
                "steps     the finding did not repeat, so this is all of its run, {count}. It may \
                 depend on timing, or on what an earlier run left behind\n"
            ),
        };
        if finding.status.is_some() && matches!(finding.fault, Fault::Check(..)) {
            report += "hint      the child had ended. A check that holds only while it runs can \
                       first ask for exit_status()\n";
        }
        if !finding.had_new_folder {
            report += "hint      all runs shared a folder, so these steps may need files that an earlier \
                       run left there. isolated(true) without current_dir gives each a new one\n";
        }
        if finding.spec.function.is_some() && !lines.ends_with(CLOSE) {
            report += &format!(
                "hint      unless the function returns by itself, end the test with {CLOSE}\n"
            );
        }
        let when = if plan.setups.is_empty() {
            ""
        } else {
            ", after the set-up"
        };
        report += &format!("\nas a test, on a session `app` of the same Spec in lockstep{when}\n");
        report.extend(lines.lines().map(|line| format!("    {line}\n")));
        if let Some(panic) = &finding.panic {
            report += "\npanic\n";
            let shown = |line| format!("    {}\n", shorten(visible(line), PANIC_LINE));
            report.extend(panic.lines().take(PANIC_LINES).map(shown));
        }
        report += &format!("\n{}", finding.report);
        Error::with_text(ErrorKind::Finding, report, lines)
    }
}
