//! Lays out the failure report. The parts' budgets add up to under 16 KiB.

use std::fmt;
use std::path::Path;

use super::excerpt::Excerpt;
use super::facts::{Facts, Origin, Saved};
use super::hints;
use super::steps::Aim;
use super::words::{self, duration, shorten, visible};
use crate::output::Form;
use crate::pty::{Source, describe_exit};
use crate::screen::Screen;

/// For all the excerpts together.
const TEXT_BUDGET: usize = 4000;
const SCREEN_BUDGET: usize = 5000;
const MAX_ROW: usize = 600;

/// A titled part of the child's output.
struct Section {
    title: String,
    excerpt: Excerpt,
}

impl fmt::Display for Facts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.failure {
            Some(failure) => writeln!(f, "{}\n", failure.headline(self.spec, &self.secrets))?,
            None => writeln!(f, "the test panicked while this session was open\n")?,
        }
        writeln!(f, "command   {}", command(self))?;
        writeln!(f, "terminal  {}", terminal(self))?;
        let sections = sections(self);
        let leaks = sections.iter().any(|section| section.excerpt.leaks);
        for hint in hints::all(self, leaks) {
            writeln!(f, "hint      {hint}")?;
        }
        self.saved
            .iter()
            .try_for_each(|saved| write_saved(f, saved))?;
        for Section { title, excerpt } in sections {
            write!(f, "\n{title}\n{excerpt}")?;
        }
        write!(f, "\nscreen")?;
        match &self.screen {
            Some(screen) => write_screen(f, screen)?,
            None => write!(f, "\n  (not shown: it is too far behind the output)")?,
        }
        match &self.steps.lines(&self.secrets)[..] {
            [] => Ok(()),
            steps => write!(f, "\n\nsteps\n{}", steps.join("\n")),
        }
    }
}

fn command(facts: &Facts<'_>) -> String {
    let child = &facts.child;
    let doing = child.occupation.describe(&facts.secrets);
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

fn sections(facts: &Facts<'_>) -> Vec<Section> {
    let output = &facts.output;
    let budget = TEXT_BUDGET / (1 + output.pipes.len());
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

fn write_saved(f: &mut fmt::Formatter<'_>, saved: &Saved) -> fmt::Result {
    let name = |path: &Path| visible(&path.to_string_lossy());
    match saved {
        Saved::Failed { dir, error } => {
            writeln!(f, "recording could not be saved in {}: {error}", name(dir))
        }
        Saved::Files { cast, picture, cut } => {
            write!(f, "recording {}", name(cast))?;
            if *cut > 0 {
                write!(f, "   (without the first {cut} bytes of output)")?;
            }
            writeln!(f)?;
            picture
                .iter()
                .try_for_each(|path| writeln!(f, "picture   {}", name(path)))
        }
    }
}

fn write_screen(f: &mut fmt::Formatter<'_>, screen: &Screen) -> fmt::Result {
    let mut rows = screen.masked_lines('▏');
    rows.truncate(
        rows.iter()
            .rposition(|row| !row.is_empty())
            .map_or(0, |last| last + 1),
    );
    if rows.is_empty() {
        return write!(f, "\n  (blank)");
    }
    let line = |index: usize| {
        let row = shorten(visible(&rows[index]), MAX_ROW);
        format!("\n{:3} │ {row}", index + 1)
            .trim_end_matches(' ')
            .to_owned()
    };
    // Rows are taken from both ends in turn, as a title and a prompt are found at the ends.
    let (mut top, mut bottom, mut spent) = (Vec::new(), Vec::new(), 0);
    while top.len() + bottom.len() < rows.len() && spent < SCREEN_BUDGET {
        let (side, index) = match (top.len(), bottom.len()) {
            (above, below) if above < below => (&mut top, above),
            (_, below) => (&mut bottom, rows.len() - 1 - below),
        };
        side.push(line(index));
        spent += side.last().map_or(0, String::len);
    }
    match rows.len() - top.len() - bottom.len() {
        0 => {}
        cut => top.push(format!("\n  … {cut} rows cut …")),
    }
    top.iter()
        .chain(bottom.iter().rev())
        .try_for_each(|line| f.write_str(line))
}
