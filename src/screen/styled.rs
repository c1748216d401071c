//! Writes a screen's text and its styles in words. Users store this in snapshots, so it must not change.

use super::Screen;
use super::runs::StyledRun;
use crate::term::{Color, Style};

const NAMES: [&str; 8] = [
    "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
];

pub(super) fn render(screen: &Screen) -> String {
    let text = screen.text();
    let mut styles = String::new();
    for run in screen.runs() {
        let style = *run.cells[0].style();
        if style != Style::PLAIN {
            let StyledRun { col, row, .. } = run;
            styles += &format!("\n({col}, {row}) \"{}\" {}", run.text(), words(style));
        }
    }
    if styles.is_empty() {
        return text;
    }
    let separator = if text.is_empty() { "" } else { "\n" };
    format!("{text}{separator}-- styles --{styles}")
}

fn words(style: Style) -> String {
    let attributes = style.attribute_names().into_iter().map(str::to_owned);
    let background = name(style.background).map(|name| format!("on {name}"));
    let words = attributes.chain(name(style.foreground)).chain(background);
    words.collect::<Vec<_>>().join(" ")
}

fn name(color: Color) -> Option<String> {
    Some(match color {
        Color::Default => return None,
        Color::Indexed(index @ ..8) => NAMES[usize::from(index)].to_owned(),
        Color::Indexed(index @ ..16) => format!("bright {}", NAMES[usize::from(index) - 8]),
        Color::Indexed(index) => format!("color {index}"),
        Color::Rgb(r, g, b) => format!("#{r:02x}{g:02x}{b:02x}"),
    })
}
