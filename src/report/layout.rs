//! Lays out the failure report. It is under 16 KiB, and the screen has the room that the rest leaves.

use std::fmt::{self, Write};
use std::ops::Range;
use std::panic::Location;
use std::path::Path;

use super::excerpt::Excerpt;
use super::facts::{ClockFacts, Facts, SaveOutcome, StreamEnd};
use super::failure::Failure;
use super::rows::Rows;
use super::steps::Aim;
use super::words::{self, duration, shorten, visible};
use super::{hints, turns};
use crate::cause::Cause;
use crate::output::{Form, Origin};
use crate::pty::{Source, describe_exit};
use crate::screen::Screen;
use crate::turn::Reason;

const MAX_REPORT: usize = (16 << 10) - 1;
/// The most bytes of one inherited variable.
const MAX_SETTING: usize = 60;

/// How much is shown beside the screen.
#[derive(Clone, Copy)]
struct Detail {
    /// In bytes, for all the excerpts together.
    text: usize,
    steps: usize,
}

impl Detail {
    /// The first is the usual one. Less is shown only if that lets the whole screen fit.
    const ALL: [Self; 3] = [
        Self {
            text: 4000,
            steps: usize::MAX,
        },
        Self {
            text: 1200,
            steps: 10,
        },
        Self {
            text: 500,
            steps: 4,
        },
    ];
}

/// All of a report but the screen's rows.
struct Surround {
    above: String,
    below: String,
}

/// A titled part of the child's output.
struct Section {
    title: String,
    excerpt: Excerpt,
}

impl fmt::Display for Facts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = Rows::new(self.screen.as_ref(), &self.secrets);
        let later = self.later_screen.as_ref();
        let later = later.map(|screen| Rows::new(Some(screen), &self.secrets));
        let leaks = rows.leaks() || later.as_ref().is_some_and(Rows::leaks);
        let later_within = |room| match &later {
            Some(later) => format!("\n\nscreen, later{}", later.within(room)),
            None => String::new(),
        };
        if let Some(whole) = rows.whole(MAX_REPORT) {
            let whole = whole + &later_within(MAX_REPORT);
            for detail in Detail::ALL {
                let Surround { above, below } = surround(self, detail, leaks)?;
                if above.len() + whole.len() + below.len() <= MAX_REPORT {
                    return write!(f, "{above}{whole}{below}");
                }
            }
        }
        let Surround { above, below } = surround(self, Detail::ALL[0], leaks)?;
        let room = MAX_REPORT.saturating_sub(above.len() + below.len());
        let later = later_within(room / 3);
        let rows = rows.within(room.saturating_sub(later.len()));
        write!(f, "{above}{rows}{later}{below}")
    }
}

fn surround(
    facts: &Facts<'_>,
    detail: Detail,
    leaks_on_screen: bool,
) -> Result<Surround, fmt::Error> {
    let mut above = String::new();
    let f = &mut above;
    match facts.failure {
        Some(failure) => writeln!(f, "{}\n", failure.headline(facts.spec, &facts.secrets))?,
        None => writeln!(f, "the test panicked while this session was open\n")?,
    }
    let is_in_headline = |failure: &Failure| matches!(failure.cause, Cause::FunctionFailed(_));
    if let Some(how) = (facts.child.function_failure.as_ref())
        .filter(|_| !facts.failure.is_some_and(is_in_headline))
    {
        writeln!(f, "{}\n", words::function_failure(how, &facts.secrets))?;
    }
    writeln!(f, "command   {}", command(facts))?;
    writeln!(f, "terminal  {}", terminal(facts))?;
    if let settings @ [_, ..] = &facts.spec.inherited_influences()[..] {
        let shown = |setting: &String| shorten(visible(&facts.secrets.mask(setting)), MAX_SETTING);
        let settings: Vec<_> = settings.iter().map(shown).collect();
        writeln!(f, "inherited {}", settings.join(", "))?;
    }
    if let Some(seed) = facts.shake {
        writeln!(
            f,
            "shaken    EXPECTTY_SHAKE={seed}: output is taken in late and in small pieces"
        )?;
    }
    if let Some(clock) = &facts.clock {
        write_clock(f, clock)?;
    }
    write_idleness(f, facts)?;
    let sections = sections(facts, detail.text);
    let leaks = leaks_on_screen || sections.iter().any(|section| section.excerpt.leaks);
    for hint in hints::all(facts, leaks) {
        writeln!(f, "hint      {hint}")?;
    }
    if let Some(saved) = &facts.saved {
        write_saved(f, saved)?;
    }
    let mut below = String::new();
    // The text of a full-screen program is a run of repaints, which tells a reader little.
    let is_screen_first = facts.screen.as_ref().is_some_and(Screen::is_alternate);
    for Section { title, excerpt } in sections {
        if is_screen_first {
            write!(below, "\n\n{title}{excerpt}")?;
        } else {
            writeln!(f, "\n{title}{excerpt}")?;
        }
    }
    match facts.screen_origin.describe() {
        Some(origin) => write!(f, "\nscreen, {origin}")?,
        None => write!(f, "\nscreen")?,
    }
    if let steps @ [_, ..] = &facts.steps.lines(detail.steps, &facts.secrets)[..] {
        write!(below, "\n\nsteps\n{}", steps.join("\n"))?;
    }
    Ok(Surround { above, below })
}

fn write_clock(f: &mut String, clock: &ClockFacts) -> fmt::Result {
    let timer = match clock.next_timer {
        Some(left) => format!("its next timer is due in {}", duration(left)),
        None => "it has no timer".into(),
    };
    let elapsed = duration(clock.elapsed);
    writeln!(
        f,
        "clock     virtual: {elapsed} of the child's time have passed, and {timer}"
    )?;
    if clock.heeds_outside {
        writeln!(
            f,
            "clock     waits went at real pace, since something outside the child could answer it"
        )?;
    }
    if let Some(limit) = clock.let_go_after.map(duration) {
        writeln!(
            f,
            "clock     the child used {limit} of processor time without a sleep, so its time was let go at \
             real pace until it slept"
        )?;
    }
    Ok(())
}

fn write_idleness(f: &mut String, facts: &Facts<'_>) -> fmt::Result {
    let hope = facts.hope();
    let is_told_below = matches!(hope, Some(Reason::Timed(_)));
    if let Some(doubt) = facts.timed.filter(|_| !is_told_below) {
        writeln!(f, "idleness  timed, since {}", turns::doubt(doubt))?;
    }
    let reason = match hope {
        None => return Ok(()),
        Some(Reason::NotListening { .. }) => "the child was not waiting for input".into(),
        Some(reason) => turns::reason(reason, &facts.secrets),
    };
    writeln!(f, "idleness  the wait could not fail early: {reason}")
}

fn command(facts: &Facts<'_>) -> String {
    let child = &facts.child;
    let descendant = child.activity.descendant.as_deref();
    let doing = words::activity(child.activity.doing, descendant, &facts.secrets);
    let life = match (child.status, child.silence) {
        (Some(status), _) => describe_exit(status),
        (None, Some(silence)) => format!("{doing}, silent for {}", duration(silence)),
        (None, None) => format!("{doing}, has printed nothing"),
    };
    let command = words::command(facts.spec, &facts.secrets);
    format!("{command}   (pid {}, {life})", child.pid)
}

fn terminal(facts: &Facts<'_>) -> String {
    let (cols, rows) = facts.output.size;
    let mut line = format!("{cols}x{rows}");
    if let Some(discipline) = facts.child.discipline {
        let mode = if discipline.line_mode { "line" } else { "raw" };
        let echo = if discipline.echo { "on" } else { "off" };
        line += &format!(", {mode} mode, echo {echo}");
    }
    line.extend(facts.output.modes.iter().map(|mode| format!(", {mode}")));
    line
}

/// A part of the text that a section shows.
struct Part<'a> {
    title: String,
    text: &'a str,
    range: Range<usize>,
}

fn sections(facts: &Facts<'_>, budget: usize) -> Vec<Section> {
    let output = &facts.output;
    let unread = (!facts.is_about_screen()).then(|| (unread_title(facts), &output.unread));
    let pipes = output.pipes.iter().map(|pipe| {
        let part = if pipe.is_whole { "" } else { "the end of " };
        let title = format!("{part}piped {}", words::source(pipe.source));
        (title, &pipe.printed)
    });
    let mut parts = Vec::new();
    for (title, StreamEnd { text, unseen_from }) in unread.into_iter().chain(pipes) {
        let mut add = |title, range| parts.push(Part { title, text, range });
        match unseen_from.zip(output.look.as_ref()) {
            Some((from, look)) => {
                let look = look.cite();
                add(format!("{title}, up to the last look ({look})"), 0..from);
                add("printed after that look".into(), from..text.len());
            }
            None => add(title, 0..text.len()),
        }
    }
    let budget = budget / parts.len().max(1 + output.pipes.len());
    let section = |Part { title, text, range }| Section {
        title,
        excerpt: Excerpt::new(text, range, budget, &facts.secrets),
    };
    parts.into_iter().map(section).collect()
}

fn unread_title(facts: &Facts<'_>) -> String {
    let mut title = match facts.failure.map(|failure| &failure.step.aim) {
        Some(Aim::Text(_)) => "searched".to_owned(),
        _ => "unread".to_owned(),
    };
    if facts.output.stream.source != Source::Terminal {
        title += &format!(" piped {}", words::source(facts.output.stream.source));
    }
    if facts.output.stream.form == Form::Raw {
        title += " raw output";
    }
    let since =
        |event, at: &Location<'_>| format!(", since {event} at {}:{}", at.file(), at.line());
    title += &match facts.output.origin {
        Origin::Start => ", from the start".to_owned(),
        Origin::Mark(at) => since("the mark", at),
        Origin::Match(at) => since("the match", at),
        Origin::Entered(at) => since("the line entered", at),
    };
    match facts.output.gone {
        0 => title,
        gone => format!("{title} (its first {gone} bytes are no longer kept)"),
    }
}

fn write_saved(f: &mut String, saved: &SaveOutcome) -> fmt::Result {
    let name = |path: &Path| visible(&path.to_string_lossy());
    match saved {
        SaveOutcome::Failed { dir, error } => {
            writeln!(f, "recording could not be saved in {}: {error}", name(dir))
        }
        SaveOutcome::Files {
            page,
            cast,
            picture,
            cut,
        } => {
            writeln!(f, "trace     {}", name(page))?;
            write!(f, "recording {}", name(cast))?;
            if *cut > 0 {
                write!(f, "   (without the first {cut} bytes of output)")?;
            }
            writeln!(f)?;
            let none = "none: the screen is too large, or too far behind";
            let picture = picture.as_deref().map_or(none.into(), name);
            writeln!(f, "picture   {picture}")
        }
    }
}
