//! Writes the test that repeats what a person did.

use std::fmt::Write;
use std::process::ExitStatus;

use super::action::Action;
use super::event::{Moment, UserEvent};
use super::lines::TypedLine;
use crate::screen::Screen;
use crate::secrets::Secrets;
use crate::term::{Key, Mouse};

/// A key that is pressed this often in a row becomes a loop.
const MIN_LOOP: usize = 4;

/// The test, and the secrets that are left out of it.
pub(crate) struct Test {
    pub(crate) source: String,
    pub(crate) secrets: Vec<String>,
}

/// `status` is how the child ended, if it has. `known` are the secrets that the session had before.
pub(crate) fn write_test(
    events: Vec<UserEvent>,
    end: &Moment,
    status: Option<ExitStatus>,
    known: &Secrets,
) -> Test {
    let (actions, secrets) = actions(&without_idle_moves(events, end), end);
    let mut hidden = known.clone();
    secrets.iter().for_each(|secret| hidden.add(secret));
    let actions = actions.into_iter().filter_map(|action| match &action {
        // The same secret may have been typed once more, at a prompt that showed it.
        Action::Enter(text) if holds_any(text, &secrets) => Some(Action::SendSecret),
        Action::TypeKeys(text) | Action::Paste(text) if holds_any(text, &secrets) => {
            Some(Action::TypeSecret)
        }
        Action::ExpectScreen(text) if hidden.mask(text) != *text => None,
        _ => Some(action),
    });
    let mut source = statements(&actions.collect::<Vec<_>>());
    source += &match status.map(|status| status.code()) {
        None => String::new(),
        Some(Some(0)) => "assert!(app.wait_exit().success());\n".into(),
        Some(code) => format!("assert_eq!(app.wait_exit().code(), {code:?});\n"),
    };
    source += &screen_assertion(&end.screen, &hidden);
    Test { source, secrets }
}

fn holds_any(text: &str, secrets: &[String]) -> bool {
    let is_in = |secret: &String| text == secret || (secret.len() > 3 && text.contains(secret));
    secrets.iter().any(is_in)
}

/// Leaves out the hovers and changes of focus that the screen took no notice of.
fn without_idle_moves(events: Vec<UserEvent>, end: &Moment) -> Vec<UserEvent> {
    let mut kept = Vec::new();
    let mut events = events.into_iter().peekable();
    while let Some(event) = events.next() {
        let after = events.peek().map_or(end, |next| &next.before);
        let is_move = matches!(
            event.action,
            Action::Mouse(Mouse::Hover, _) | Action::Focus(_)
        );
        if !is_move || after.screen != event.before.screen {
            kept.push(event);
        }
    }
    kept
}

fn actions(mut events: &[UserEvent], end: &Moment) -> (Vec<Action>, Vec<String>) {
    let mut actions = Vec::new();
    let mut secrets = Vec::new();
    while !events.is_empty() {
        let count = match TypedLine::first_of(events, end) {
            Some(line) if line.is_secret() => {
                secrets.extend(line.readings());
                actions.push(if line.is_entered {
                    Action::SendSecret
                } else {
                    Action::TypeSecret
                });
                line.events.len() + usize::from(line.is_entered)
            }
            Some(line) => push_line(&mut actions, &line, events),
            None => {
                push(&mut actions, &events[0].action);
                1
            }
        };
        let answer = events[count - 1].answer.as_ref();
        events = &events[count..];
        let next = events.first().map_or(end, |next| &next.before);
        let awaited = answer.and_then(|answer| late_row(answer, &next.screen));
        actions.extend(awaited.map(Action::ExpectScreen));
    }
    let single_keys = actions.into_iter().map(|action| match &action {
        Action::TypeKeys(text) => text.parse().map_or(action, |c| Action::Press(Key::Char(c))),
        _ => action,
    });
    (single_keys.collect(), secrets)
}

/// Adds the calls for a line that is no secret, and tells how many of `events` they stand for.
fn push_line(actions: &mut Vec<Action>, line: &TypedLine<'_>, events: &[UserEvent]) -> usize {
    let count = line.events.len();
    let by_enter = line.is_entered && events[count].action == Action::Press(Key::Enter);
    match line.corrected() {
        Some(text) if by_enter => {
            actions.push(Action::Enter(text));
            return count + 1;
        }
        Some(text) => actions.push(Action::TypeKeys(text)),
        None => {
            // Its text must not join that of the line before.
            let mut own = Vec::new();
            line.events.iter().for_each(|it| push(&mut own, &it.action));
            actions.extend(own);
        }
    }
    count
}

/// Adds an action, or joins it to the last one if the two are one call.
fn push(actions: &mut Vec<Action>, action: &Action) {
    match (actions.last_mut(), action) {
        (Some(Action::TypeKeys(text)), Action::TypeKeys(more)) => *text += more,
        (
            Some(Action::Scroll { at, lines }),
            Action::Scroll {
                at: same,
                lines: more,
            },
        ) if at == same && lines.signum() == more.signum() => {
            *lines += more;
        }
        (Some(Action::Drag { to, .. }), Action::Drag { to: further, .. }) => *to = *further,
        (Some(last @ Action::Mouse(Mouse::Left, _)), &Action::Drag { to, .. }) => match *last {
            Action::Mouse(_, from) if from != to => *last = Action::Drag { from, to },
            _ => {}
        },
        (_, Action::Drag { .. }) => {}
        _ => actions.push(action.clone()),
    }
}

/// A row that came after the child was idle, so that lockstep alone would not wait for it. One in
/// which only digits or symbols changed is taken for a clock or a spinner.
fn late_row(answer: &Screen, later: &Screen) -> Option<String> {
    let letters = |row: &str| row.replace(|c: char| !c.is_alphabetic(), "");
    let old: Vec<_> = answer.text().lines().map(letters).collect();
    let is_new = |row: &&str| !letters(row).is_empty() && !old.contains(&letters(row));
    let text = later.text();
    text.lines().rfind(is_new).map(|row| row.trim().to_owned())
}

fn statements(actions: &[Action]) -> String {
    let mut source = String::new();
    if actions.iter().any(|it| matches!(it, Action::Press(_))) {
        source += "use expectty::Key;\n";
    }
    for run in actions.chunk_by(|a, b| a == b && matches!(a, Action::Press(_))) {
        if matches!(run[0], Action::SendSecret | Action::TypeSecret) {
            source += "// Fill in what you typed here.\n";
        }
        source += &match run.len() {
            count @ ..MIN_LOOP => format!("{}\n", run[0]).repeat(count),
            count => format!("for _ in 0..{count} {{\n    {}\n}}\n", run[0]),
        };
    }
    source
}

fn screen_assertion(screen: &Screen, secrets: &Secrets) -> String {
    let text = screen.text();
    let mut masked: Vec<_> = text.split_inclusive('\n').map(str::to_owned).collect();
    secrets.mask_pieces(masked.iter_mut().collect());
    let mut source = String::new();
    if masked.concat() != text {
        source += "// The rows that may show a secret are left out.\nlet screen = app.screen();\n";
        let rows = masked.iter().map(|row| row.trim_end_matches('\n'));
        for (index, row) in (0..screen.size().1).zip(rows.chain([""])) {
            if screen.row(index) == row {
                let _ = writeln!(source, "assert_eq!(screen.row({index}), {row:?});");
            }
        }
    } else if masked.len() <= 1 {
        let _ = writeln!(source, "assert_eq!(app.screen().text(), {text:?});");
    } else {
        source += "assert_eq!(\n    app.screen().text(),\n    concat!(\n";
        for row in masked {
            let _ = writeln!(source, "        {row:?},");
        }
        source += "    )\n);\n";
    }
    source
}
