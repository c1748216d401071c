//! Writes the page. All that it shows goes in as JSON, which `page.js` puts into text nodes.

use std::collections::{HashMap, VecDeque};
use std::fmt::Write;

use super::timeline::{Timeline, TracedStep};
use crate::report::recording::push_json;
use crate::report::words::visible;
use crate::screen::{Cell, RowChange, Screen, Span};
use crate::secrets::Secrets;

/// The most bytes of steps and rows. With the rest, a page stays under 10 MB.
const MAX_DATA: usize = 9_500_000;
/// The number of the row that shows nothing.
const BLANK: usize = 0;
const RECENT_STYLES: usize = 16;

/// The screens of a page. Each different row and style is stored once, as JSON.
pub(crate) struct Page {
    rows: Numbering,
    styles: Numbering,
    /// A cell in each of the last styles, and the style's number. Most spans have one of these.
    recent_styles: VecDeque<(Cell, usize)>,
    /// The screen before the first step, and then one after each step.
    screens: Vec<StoredScreen>,
    /// The last screen that was drawn, and the numbers of its rows.
    last: Option<(Screen, Vec<usize>)>,
}

struct StoredScreen {
    json: String,
    rows: Vec<usize>,
}

/// Gives each different piece of JSON a number.
#[derive(Default)]
struct Numbering(HashMap<String, usize>);

impl Numbering {
    fn number(&mut self, json: String) -> usize {
        let next = self.0.len();
        *self.0.entry(json).or_insert(next)
    }

    fn in_order(&self) -> Vec<&str> {
        let mut all = vec![""; self.0.len()];
        self.0.iter().for_each(|(json, &number)| all[number] = json);
        all
    }
}

impl Page {
    pub(crate) fn new() -> Self {
        let mut rows = Numbering::default();
        rows.number("[]".into());
        Self {
            rows,
            styles: Numbering::default(),
            recent_styles: VecDeque::new(),
            screens: Vec::new(),
            last: None,
        }
    }

    /// Adds the next screen, or `None` for one that could not be drawn.
    pub(crate) fn push(&mut self, screen: Option<Screen>) {
        let Some(screen) = screen else {
            let json = "null".into();
            let rows = Vec::new();
            return self.screens.push(StoredScreen { json, rows });
        };
        let (earlier, numbers) = self.last.take().unzip();
        let changes = screen.changes_since(earlier.as_ref()).into_iter();
        let numbers = numbers.unwrap_or_default();
        let rows = Vec::from_iter(changes.map(|change| match change {
            RowChange::Blank => BLANK,
            RowChange::Kept(index) => numbers[index],
            RowChange::New(spans) => self.row(&screen, spans),
        }));
        let used = rows.iter().rposition(|&row| row != BLANK);
        let used = &rows[..used.map_or(0, |last| last + 1)];
        let (cols, height) = screen.size();
        let (col, row) = screen.cursor();
        let cursor = if screen.is_cursor_visible() {
            format!("{col},{row}")
        } else {
            "null,null".into()
        };
        let numbers = format!("{used:?}").replace(' ', "");
        self.screens.push(StoredScreen {
            json: format!("[{cols},{height},{cursor},{numbers}]"),
            rows: used.to_vec(),
        });
        self.last = Some((screen, rows));
    }

    fn row(&mut self, screen: &Screen, spans: Vec<Span>) -> usize {
        let mut json = String::from("[");
        for span in spans {
            let style = self.style(screen, &span.first);
            let text = string(&span.text);
            let _ = if span.is_one_cell {
                write!(json, "[{style},{},[{text}]],", span.width)
            } else {
                write!(json, "[{style},{},{text}],", span.width)
            };
        }
        let json = json.trim_end_matches(',').to_owned() + "]";
        self.rows.number(json)
    }

    fn style(&mut self, screen: &Screen, cell: &Cell) -> usize {
        let mut recent = self.recent_styles.iter();
        if let Some((_, number)) = recent.find(|(like, _)| like.has_style_of(cell)) {
            return *number;
        }
        let (ink, paper) = screen.ink_and_paper(Some(cell));
        let classes = [
            (cell.is_bold(), " bold"),
            (cell.is_dim(), " dim"),
            (cell.is_italic(), " italic"),
            (cell.is_underlined(), " underlined"),
            (cell.is_struck(), " struck"),
        ];
        let classes: String = classes
            .into_iter()
            .filter_map(|(is_on, name)| is_on.then_some(name))
            .collect();
        let json = format!(r#"["{ink}","{paper}","{classes}"]"#);
        let number = self.styles.number(json);
        self.recent_styles.truncate(RECENT_STYLES - 1);
        self.recent_styles.push_front((cell.clone(), number));
        number
    }

    /// `report` is masked already. The last steps that fit are kept.
    pub(crate) fn into_html(
        self,
        test: &str,
        report: &str,
        timeline: &Timeline,
        secrets: &Secrets,
    ) -> String {
        let all_rows = self.rows.in_order();
        let mut rows = vec!["0"; all_rows.len()];
        let mut steps = Vec::new();
        let mut screens = Vec::new();
        let styles = self.styles.in_order().join(",");
        let mut size = 2 * rows.len() + styles.len();
        rows[BLANK] = all_rows[BLANK];
        let entries = timeline.entries.iter().rev().map(Some).chain([None]);
        for (entry, shown) in entries.zip(self.screens.iter().rev()) {
            let step = entry.map(|entry| step(entry, secrets));
            let new_rows = shown.rows.iter().filter(|&&row| rows[row] == "0");
            size += new_rows.map(|&row| all_rows[row].len()).sum::<usize>();
            size += shown.json.len() + step.as_ref().map_or(0, String::len) + 2;
            if size > MAX_DATA {
                screens.push("null");
                break;
            }
            shown.rows.iter().for_each(|&row| rows[row] = all_rows[row]);
            screens.push(&shown.json);
            steps.extend(step);
        }
        steps.reverse();
        screens.reverse();
        let colours = self.last.as_ref().map(|(it, _)| it.ink_and_paper(None));
        let (ink, paper) = colours.unwrap_or_default();
        let data = format!(
            r#"{{"test":{},"report":{},"panic":{},"missing":{},"ink":"{ink}","paper":"{paper}",
"steps":[{}],
"screens":[{}],
"rows":[{}],
"styles":[{styles}]}}"#,
            string(&visible(test)),
            string(report),
            string(&timeline.panic),
            timeline.dropped + timeline.entries.len() - steps.len(),
            steps.join(","),
            screens.join(","),
            rows.join(","),
        );
        // The data goes in last, so that nothing in it is taken for a marker.
        include_str!("page.html")
            .replace("/* page.css */", include_str!("page.css"))
            .replace("/* page.js */", include_str!("page.js"))
            .replace("\"the data\"", &data)
    }
}

fn step(entry: &TracedStep, secrets: &Secrets) -> String {
    let waited = entry.waited.map(|it| format!("{:.4}", it.as_secs_f64()));
    format!(
        "[{},{},{:.3},\"{}\",{},{}]",
        string(&secrets.mask(&entry.call)),
        string(&entry.place),
        entry.ended.as_secs_f64(),
        entry.failure,
        waited.as_deref().unwrap_or("null"),
        string(&entry.note)
    )
}

/// With no `<` in it, a string can neither end the script element nor open a comment there.
fn string(text: &str) -> String {
    let mut json = String::new();
    push_json(&mut json, text);
    json.replace('<', "\\u003c")
}
