//! Lays out the failure report. The parts' budgets add up to under 16 KiB.

use std::fmt;

use super::Excerpt;
use super::words::{shorten, visible};
use crate::screen::Screen;

const SCREEN_BUDGET: usize = 5000;
const MAX_ROW: usize = 600;

pub(crate) struct Report {
    pub(crate) headline: String,
    /// Labelled lines: the command, the terminal, hints and files.
    pub(crate) facts: Vec<(&'static str, String)>,
    /// Titled parts of the child's output.
    pub(crate) excerpts: Vec<(String, Excerpt)>,
    /// `None` if it is too far behind.
    pub(crate) screen: Option<Screen>,
    pub(crate) steps: Vec<String>,
}

impl Report {
    /// For all the excerpts together.
    pub(crate) const TEXT_BUDGET: usize = 4000;
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.headline)?;
        for (label, fact) in &self.facts {
            writeln!(f, "{label:9} {fact}")?;
        }
        for (title, excerpt) in &self.excerpts {
            write!(f, "\n{title}\n{excerpt}")?;
        }
        write!(f, "\nscreen")?;
        match &self.screen {
            Some(screen) => write_screen(f, screen)?,
            None => write!(f, "\n  (not shown: it is too far behind the output)")?,
        }
        if !self.steps.is_empty() {
            write!(f, "\n\nsteps\n{}", self.steps.join("\n"))?;
        }
        Ok(())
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
