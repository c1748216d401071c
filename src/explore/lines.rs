//! Writes a finding as lines of Rust, which fail until the fault is mended.
//!
//! The explorer waits for the whole answer to each step. A test in lockstep sometimes waits for less,
//! and there the lines have a wait of their own.

use std::panic::Location;

use super::finding::{Fault, Finding, Pace};
use super::plan::SearchPlan;
use crate::Key;
use crate::pty::PANICKED;
use crate::session::Action;
use crate::turn::Stage;

/// curses takes a second to tell Escape from the start of a sequence. In lockstep a key waits that long, but a
/// resize, a Ctrl key or an assertion does not. A child that may be polling needs the same pause.
const PAUSE: &str = "app.wait_quiet(std::time::Duration::from_millis(1500));";
pub(super) const CLOSE: &str = "app.close().unwrap();";

pub(super) fn write(plan: &SearchPlan<'_>, finding: &Finding) -> String {
    let trail = &finding.trail;
    let mut lines = Vec::new();
    let mut last = None;
    for (step, pace) in trail.steps.iter().zip(&trail.paces) {
        lines.extend(wait_line(last, *pace, step, plan.spec.turns.has_clock).map(str::to_owned));
        lines.push(step.to_string());
        last = Some(step);
    }
    if let (Some(Action::TypeKeys(text)), Some(line)) = (last, lines.last_mut()) {
        // The child may end there, so the rest of the text is not what should fail.
        if trail.is_cut_short && finding.status.is_some() {
            *line = format!("app.try_type_keys({text:?}).ok();");
        }
    }
    let was_slow = (trail.paces.get(trail.steps.len())).is_none_or(|pace| pace.was_slow);
    let waits_for_exit = matches!(finding.fault, Fault::Ended(_) | Fault::Panicked);
    if was_slow && last.is_some_and(ends_in_escape) && !waits_for_exit {
        lines.push(PAUSE.into());
    }
    lines.push(match finding.fault {
        Fault::Ended(_) | Fault::Panicked => exit_assertion(finding, &plan.exit_codes),
        Fault::EndedAtOnce(_) => exit_assertion(finding, &[]),
        Fault::Hang => "app.wait_idle();".into(),
        Fault::Unrestored => "app.assert_restored();".into(),
        Fault::Setup(at) => todo_line("set-up", at),
        Fault::Check(_, at) => todo_line("check", at),
    });
    // Only this hears a panic that the function has outlived.
    let has_died_of_it = finding.status.is_some_and(|it| it.code() == Some(PANICKED));
    if finding.fault == Fault::Panicked && !has_died_of_it {
        lines.push(CLOSE.into());
    }
    lines.join("\n")
}

/// The source of a closure is not known, so this line fails in its place.
fn todo_line(what: &str, at: &Location<'_>) -> String {
    let message = format!("put the {what} at {}:{} here", at.file(), at.line());
    format!(
        "todo!({:?});",
        message.replace('{', "{{").replace('}', "}}")
    )
}

/// The line that is needed before `next`, if the child answered `last` at this pace.
fn wait_line(
    last: Option<&Action>,
    pace: Pace,
    next: &Action,
    has_clock: bool,
) -> Option<&'static str> {
    let is_plain = |step: &Action| !matches!(step, Action::Resize(..) | Action::Press(Key::Enter));
    let is_in_a_row = last.is_some_and(is_plain) && is_plain(next);
    let is_too_early =
        pace.was_slow && matches!(next, Action::Resize(..) | Action::Press(Key::Ctrl(_)));
    match pace.stage {
        _ if is_too_early && last.is_some_and(ends_in_escape) => Some(PAUSE),
        // The explorer has given each key its time, which keys in a row would not get.
        _ if has_clock && is_in_a_row && !is_too_early => {
            Some("app.advance(std::time::Duration::ZERO);")
        }
        Stage::Idle if is_too_early || (is_in_a_row && pace.has_settled) => {
            Some("app.wait_idle();")
        }
        Stage::Idle => None,
        Stage::MayPoll if is_too_early => Some(PAUSE),
        Stage::MayPoll => None,
        // It is never idle, and this waits until it animates.
        _ if is_too_early || is_in_a_row => Some("app.wait_screen(|_| true);"),
        _ => None,
    }
}

fn ends_in_escape(step: &Action) -> bool {
    match step {
        Action::TypeKeys(text) => text.ends_with('\x1b'),
        step => *step == Action::Press(Key::Esc),
    }
}

/// The line that allows only these exit codes. A child that goes on running passes it too.
fn exit_assertion(finding: &Finding, codes: &[i32]) -> String {
    // The failure of a function is an error of `try_wait_exit`.
    let end = match finding.spec.function {
        Some(_) => "app.try_wait_exit().ok().or(app.exit_status())",
        None => "app.try_wait_exit().ok()",
    };
    let is_allowed = match codes {
        [] => return format!("assert_eq!({end}, None);"),
        [0] => "end.success()".to_owned(),
        _ => format!("{codes:?}.map(Some).contains(&end.code())"),
    };
    format!("assert!({end}.is_none_or(|end| {is_allowed}));")
}
