//! Writes a screen's text and its styles in words. Users store this in snapshots, so it must not change.

use super::Screen;
use super::cell::Cell;
use crate::term::{Color, Style};

const NAMES: [&str; 8] = [
    "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
];

pub(super) fn render(screen: &Screen) -> String {
    let text = |cells: &[Cell]| cells.iter().map(Cell::text).collect::<String>();
    let mut styled = screen.text();
    let runs = screen
        .runs()
        .filter(|run| *run.cells[0].style() != Style::PLAIN);
    for (index, run) in runs.enumerate() {
        if index == 0 {
            styled += if styled.is_empty() {
                "-- styles --"
            } else {
                "\n-- styles --"
            };
        }
        let text = text(run.cells);
        let style = words(*run.cells[0].style());
        styled += &format!("\n({}, {}) \"{text}\" {style}", run.col, run.row);
    }
    styled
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
