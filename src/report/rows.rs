//! Numbers the rows of a screen for a report, and cuts them to the room that there is.

use super::words::{shorten, visible};
use crate::screen::Screen;
use crate::secrets::Secrets;

/// The most bytes of a row, when not all of the screen fits.
const MAX_ROW: usize = 600;
/// How many cells at each end of the screen are read. That is more than a report can hold.
const END_CELLS: usize = 64 << 10;
/// Room for the line that says how many rows are cut.
const CUT_NOTE: usize = 40;

pub(super) struct Rows {
    /// They are masked, and go down to the last that shows anything. `None` if the screen was not drawn.
    rows: Option<Vec<String>>,
    leaks: bool,
}

impl Rows {
    pub(super) fn new(screen: Option<&Screen>, secrets: &Secrets) -> Self {
        let Some(ends) = screen.map(|screen| screen.ends(END_CELLS)) else {
            return Self {
                rows: None,
                leaks: false,
            };
        };
        let mut rows = ends.masked_lines('▏');
        while rows.pop_if(|row| row.is_empty()).is_some() {}
        let has_stars = rows.iter().any(|row| row.contains('*'));
        let text = has_stars.then(|| ends.text());
        Self {
            leaks: text.is_some_and(|text| secrets.mask(&text) != text),
            rows: Some(rows),
        }
    }

    /// Whether they hide a secret that the child printed.
    pub(super) fn leaks(&self) -> bool {
        self.leaks
    }

    /// Each row after a newline, if all of them fit in so many bytes.
    pub(super) fn whole(&self, room: usize) -> Option<String> {
        let whole = match self.rows.as_deref() {
            None => "\n  (not shown: it is too far behind the output)".to_owned(),
            Some([]) => "\n  (blank)".to_owned(),
            Some(rows) if rows.iter().map(String::len).sum::<usize>() > room => return None,
            Some(rows) => {
                let rows = rows.iter().enumerate();
                rows.map(|(index, row)| numbered(index, &visible(row)))
                    .collect()
            }
        };
        (whole.len() <= room).then_some(whole)
    }

    /// As many rows as fit in so many bytes.
    pub(super) fn within(&self, room: usize) -> String {
        let rows = self.rows.as_deref().unwrap_or_default();
        self.whole(room)
            .unwrap_or_else(|| cut(rows, room.saturating_sub(CUT_NOTE)))
    }
}

/// The number is the one that `Screen::row` takes.
fn numbered(index: usize, row: &str) -> String {
    let line = format!("\n{index:3} │ {row}");
    line.trim_end_matches(' ').to_owned()
}

/// Rows are taken from both ends in turn, as a title and a prompt are found at the ends.
fn cut(rows: &[String], mut room: usize) -> String {
    let mut top = Vec::new();
    let mut bottom = Vec::new();
    while top.len() + bottom.len() < rows.len() {
        let is_top = top.len() < bottom.len();
        let from_bottom = rows.len() - 1 - bottom.len();
        let index = if is_top { top.len() } else { from_bottom };
        let line = numbered(index, &shorten(visible(&rows[index]), MAX_ROW));
        let Some(left) = room.checked_sub(line.len()) else {
            break;
        };
        room = left;
        let side = if is_top { &mut top } else { &mut bottom };
        side.push(line);
    }
    match rows.len() - top.len() - bottom.len() {
        0 => {}
        cut => top.push(format!("\n  … {cut} rows cut …")),
    }
    top.into_iter().chain(bottom.into_iter().rev()).collect()
}
