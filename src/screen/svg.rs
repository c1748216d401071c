//! Draws a screen as an SVG image.

use std::fmt::{self, Write};

use super::Screen;
use super::cell::Cell;
use crate::term::{Color, Theme};

/// A cell's size in pixels. Monospace letters are 0.6 times as wide as their font's size, 15.
const WIDTH: usize = 9;
const HEIGHT: usize = 18;
const BASELINE: usize = 14;

/// xterm's first 16 colours.
const PALETTE: [u32; 16] = [
    0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, 0x7f7f7f,
    0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
];

pub(super) fn write(svg: &mut String, screen: &Screen) -> fmt::Result {
    let (cols, rows) = screen.size();
    let theme = screen.status.theme;
    let width = usize::from(cols) * WIDTH;
    let height = usize::from(rows) * HEIGHT;
    writeln!(
        svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-size=\"15\" xml:space=\"preserve\" \
             font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\">"
    )?;
    if !screen.title().is_empty() {
        writeln!(svg, "<title>{}</title>", escape(screen.title()))?;
    }
    rectangle(
        svg,
        (0, 0),
        (width, height),
        &hex(Color::Default, theme.background()),
    )?;
    // Fonts disagree on the width of anything but ASCII, so each other character is placed.
    fn is_ascii(cell: &Cell) -> bool {
        cell.width() == 1 && cell.text().is_ascii()
    }
    for run in screen.runs() {
        for part in run.split(|a, b| b.width() == 0 || (is_ascii(a) && is_ascii(b))) {
            write_run(
                svg,
                (part.col * WIDTH, part.row * HEIGHT),
                part.cells,
                theme,
            )?;
        }
    }
    if screen.cursor_visible {
        let at = (screen.cursor.col * WIDTH, screen.cursor.row * HEIGHT);
        svg.push_str("<g id=\"cursor\" opacity=\"0.6\">");
        rectangle(
            svg,
            at,
            (WIDTH, HEIGHT),
            &hex(Color::Default, theme.foreground()),
        )?;
        svg.push_str("</g>\n");
    }
    writeln!(svg, "</svg>")
}

fn write_run(svg: &mut String, (x, y): (usize, usize), run: &[Cell], theme: Theme) -> fmt::Result {
    let style = &run[0];
    let width = run.len() * WIDTH;
    let mut ink = hex(style.foreground(), theme.foreground());
    let mut paper = hex(style.background(), theme.background());
    if style.is_inverse() {
        (ink, paper) = (paper, ink);
    }
    if paper != hex(Color::Default, theme.background()) {
        rectangle(svg, (x, y), (width, HEIGHT), &paper)?;
    }
    if style.is_hidden() {
        return Ok(());
    }
    for (on, drop) in [
        (style.is_underlined(), BASELINE + 2),
        (style.is_struck(), HEIGHT / 2),
    ] {
        if on {
            rectangle(svg, (x, y + drop), (width, 1), &ink)?;
        }
    }
    let text: String = run.iter().map(Cell::text).collect();
    if text.trim().is_empty() {
        return Ok(());
    }
    write!(
        svg,
        "<text x=\"{x}\" y=\"{}\" textLength=\"{width}\" fill=\"{ink}\"",
        y + BASELINE
    )?;
    let attributes = [
        (style.is_bold(), " font-weight=\"bold\""),
        (style.is_dim(), " opacity=\"0.6\""),
        (style.is_italic(), " font-style=\"italic\""),
    ];
    svg.extend(
        attributes
            .into_iter()
            .filter_map(|(on, attribute)| on.then_some(attribute)),
    );
    writeln!(svg, ">{}</text>", escape(&text))
}

fn rectangle(
    svg: &mut String,
    (x, y): (usize, usize),
    (width, height): (usize, usize),
    fill: &str,
) -> fmt::Result {
    writeln!(
        svg,
        "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" fill=\"{fill}\"/>"
    )
}

pub(super) fn hex(color: Color, default: [u8; 3]) -> String {
    let [r, g, b] = match color {
        Color::Default => default,
        Color::Rgb(r, g, b) => [r, g, b],
        Color::Indexed(index @ ..16) => return format!("#{:06x}", PALETTE[usize::from(index)]),
        Color::Indexed(index @ 232..) => [8 + 10 * (index - 232); 3],
        Color::Indexed(index) => [36, 6, 1].map(|place| match (index - 16) / place % 6 {
            0 => 0,
            level => 55 + 40 * level,
        }),
    };
    format!("#{r:02x}{g:02x}{b:02x}")
}

fn escape(text: &str) -> String {
    let forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let text = text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    text.replace(forbidden, "\u{fffd}")
}
