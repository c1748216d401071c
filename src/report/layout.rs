//! Lays out the failure report. It is under 16 KiB, and the screen has the room that the rest leaves.

use std::fmt::{self, Write};
use std::path::Path;

use super::excerpt::Excerpt;
use super::facts::{Facts, Saved};
use super::failure::Failure;
use super::steps::Aim;
use super::words::{self, duration, shorten, visible};
use super::{hints, turns};
use crate::cause::Cause;
use crate::output::{Form, Origin};
use crate::pty::{Source, describe_exit};
use crate::screen::Screen;

const MAX_REPORT: usize = (16 << 10) - 1;
/// The most bytes of a row, when not all of the screen fits.
const MAX_ROW: usize = 600;
/// How much of each end of the screen is read. Even cut to `MAX_ROW`, its rows overfill a report.
const END_CELLS: usize = 64 << 10;
/// The most bytes of one inherited variable.
const MAX_SETTING: usize = 60;
/// More than the line that stands for the rows which are cut.
const CUT_NOTE: usize = 40;

/// How much is shown beside the screen.
#[derive(Clone, Copy)]
struct Detail {
    /// In bytes, for all the excerpts together.
    text: usize,
    steps: usize,
}

impl Detail {
    /// The first is the usual one. A later one is used only if that lets the whole screen fit.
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
        let ends = self.screen.as_ref().map(|screen| screen.ends(END_CELLS));
        let rows = ends.as_ref().map(rows).unwrap_or_default();
        let whole = match &self.screen {
            None => Some("\n  (not shown: it is too far behind the output)".to_owned()),
            Some(_) if rows.is_empty() => Some("\n  (blank)".to_owned()),
            Some(_) => whole_screen(&rows),
        };
        let leaks_in = |screen: &Screen| self.secrets.leak_in(&screen.text());
        let leaks_on_screen = !self.secrets.is_empty()
            && rows.iter().any(|row| row.contains('*'))
            && ends.as_ref().is_some_and(leaks_in);
        if let Some(whole) = whole {
            for detail in Detail::ALL {
                let Surround { above, below } = surround(self, detail, leaks_on_screen)?;
                if above.len() + whole.len() + below.len() <= MAX_REPORT {
                    return write!(f, "{above}{whole}{below}");
                }
            }
        }
        let Surround { above, below } = surround(self, Detail::ALL[0], leaks_on_screen)?;
        let room = MAX_REPORT.saturating_sub(above.len() + below.len() + CUT_NOTE);
        write!(f, "{above}{}{below}", cut_screen(&rows, room))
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
    for note in turns::notes(facts) {
        writeln!(f, "idleness  {note}")?;
    }
    let sections = sections(facts, detail.text);
    let leaks = leaks_on_screen || sections.iter().any(|section| section.excerpt.leaks);
    for hint in hints::all(facts, leaks) {
        writeln!(f, "hint      {hint}")?;
    }
    facts
        .saved
        .iter()
        .try_for_each(|saved| write_saved(f, saved))?;
    for Section { title, excerpt } in sections {
        write!(f, "\n{title}\n{excerpt}")?;
    }
    write!(f, "\nscreen")?;
    let below = match &facts.steps.lines(detail.steps, &facts.secrets)[..] {
        [] => String::new(),
        steps => format!("\n\nsteps\n{}", steps.join("\n")),
    };
    Ok(Surround { above, below })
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
    let size = format!("{cols}x{rows}");
    let mut parts = vec![&*size];
    if let Some(discipline) = facts.child.discipline {
        parts.push(if discipline.line_mode {
            "line mode"
        } else {
            "raw mode"
        });
        parts.push(if discipline.echo {
            "echo on"
        } else {
            "echo off"
        });
    }
    parts.extend(&facts.output.modes);
    parts.join(", ")
}

fn sections(facts: &Facts<'_>, budget: usize) -> Vec<Section> {
    let output = &facts.output;
    let budget = budget / (1 + output.pipes.len());
    let section = |title, text| Section {
        title,
        excerpt: Excerpt::new(text, budget, &facts.secrets),
    };
    let unread = (!facts.is_about_screen()).then(|| section(unread_title(facts), &output.unread));
    let pipes = output.pipes.iter().map(|pipe| {
        let part = if pipe.is_whole { "" } else { "the end of " };
        section(
            format!("{part}piped {}", words::source(pipe.source)),
            &pipe.text,
        )
    });
    unread.into_iter().chain(pipes).collect()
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
    let since = |event, at: &std::panic::Location<'_>| {
        format!(", since {event} at {}:{}", at.file(), at.line())
    };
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

fn write_saved(f: &mut String, saved: &Saved) -> fmt::Result {
    let name = |path: &Path| visible(&path.to_string_lossy());
    match saved {
        Saved::Failed { dir, error } => {
            writeln!(f, "recording could not be saved in {}: {error}", name(dir))
        }
        Saved::Files {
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
            match picture {
                Some(path) => writeln!(f, "picture   {}", name(path)),
                None => writeln!(
                    f,
                    "picture   none: the screen is too large, or too far behind"
                ),
            }
        }
    }
}

/// The screen's masked rows, down to the last that shows anything.
fn rows(screen: &Screen) -> Vec<String> {
    let mut rows = screen.masked_lines('▏');
    while rows.pop_if(|row| row.is_empty()).is_some() {}
    rows
}

fn numbered(index: usize, row: &str) -> String {
    let line = format!("\n{:3} │ {row}", index + 1);
    line.trim_end_matches(' ').to_owned()
}

/// Gives `None` for a screen that no report has room for.
fn whole_screen(rows: &[String]) -> Option<String> {
    let lines = rows.iter().enumerate();
    (rows.iter().map(String::len).sum::<usize>() < MAX_REPORT).then(|| {
        lines
            .map(|(index, row)| numbered(index, &visible(row)))
            .collect()
    })
}

/// Rows are taken from both ends in turn, as a title and a prompt are found at the ends.
fn cut_screen(rows: &[String], mut room: usize) -> String {
    let (mut top, mut bottom) = (Vec::new(), Vec::new());
    while top.len() + bottom.len() < rows.len() {
        let (side, index) = match (top.len(), bottom.len()) {
            (above, below) if above < below => (&mut top, above),
            (_, below) => (&mut bottom, rows.len() - 1 - below),
        };
        let line = numbered(index, &shorten(visible(&rows[index]), MAX_ROW));
        let Some(left) = room.checked_sub(line.len()) else {
            break;
        };
        room = left;
        side.push(line);
    }
    match rows.len() - top.len() - bottom.len() {
        0 => {}
        cut => top.push(format!("\n  … {cut} rows cut …")),
    }
    top.into_iter().chain(bottom.into_iter().rev()).collect()
}
