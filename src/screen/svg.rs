//! Draws a screen as an SVG image.

use super::Screen;
use super::cell::Cell;
use super::runs::StyledRun;
use crate::spec::{CELL_HEIGHT, CELL_WIDTH};

/// Monospace letters are 0.6 times as wide as their font's size, so those of size 15 fill this width.
const WIDTH: usize = CELL_WIDTH as usize;
const HEIGHT: usize = CELL_HEIGHT as usize;
const BASELINE: usize = 14;

pub(super) fn render(screen: &Screen) -> String {
    let (cols, rows) = screen.size();
    let (ink, paper) = screen.ink_and_paper(None);
    let width = usize::from(cols) * WIDTH;
    let height = usize::from(rows) * HEIGHT;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-size=\"15\" xml:space=\"preserve\" \
         font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\">\n"
    );
    if !screen.title().is_empty() {
        svg += &format!("<title>{}</title>\n", escape(screen.title()));
    }
    rectangle(&mut svg, 0, 0, width, height, &paper);
    // Fonts disagree on the width of anything but ASCII, so each other character is placed by itself.
    fn is_ascii(cell: &Cell) -> bool {
        cell.width() == 1 && cell.text().is_ascii()
    }
    for run in screen.runs() {
        for part in run.split(|a, b| b.width() == 0 || (is_ascii(a) && is_ascii(b))) {
            draw_run(&mut svg, screen, &part, &paper);
        }
    }
    if screen.cursor_visible {
        let x = screen.cursor.col * WIDTH;
        let y = screen.cursor.row * HEIGHT;
        svg.push_str("<g id=\"cursor\" opacity=\"0.6\">");
        rectangle(&mut svg, x, y, WIDTH, HEIGHT, &ink);
        svg.push_str("</g>\n");
    }
    svg + "</svg>\n"
}

fn draw_run(svg: &mut String, screen: &Screen, run: &StyledRun<'_>, plain_paper: &str) {
    let cell = &run.cells[0];
    let x = run.col * WIDTH;
    let y = run.row * HEIGHT;
    let width = run.cells.len() * WIDTH;
    let (ink, paper) = screen.ink_and_paper(Some(cell));
    if paper != plain_paper {
        rectangle(svg, x, y, width, HEIGHT, &paper);
    }
    if cell.is_hidden() {
        return;
    }
    if cell.is_underlined() {
        rectangle(svg, x, y + BASELINE + 2, width, 1, &ink);
    }
    if cell.is_struck() {
        rectangle(svg, x, y + HEIGHT / 2, width, 1, &ink);
    }
    let text = run.text();
    if text.trim().is_empty() {
        return;
    }
    let y = y + BASELINE;
    *svg += &format!(r#"<text x="{x}" y="{y}" textLength="{width}" fill="{ink}""#);
    svg.extend(cell.is_bold().then_some(r#" font-weight="bold""#));
    svg.extend(cell.is_dim().then_some(r#" opacity="0.6""#));
    svg.extend(cell.is_italic().then_some(r#" font-style="italic""#));
    // Chromium heeds this on the text itself, and not on the root. Users store SVGs, so no other text has it.
    let would_collapse = text.starts_with(' ') || text.ends_with(' ') || text.contains("  ");
    svg.extend(would_collapse.then_some(r#" xml:space="preserve""#));
    *svg += &format!(">{}</text>\n", escape(&text));
}

fn rectangle(svg: &mut String, x: usize, y: usize, width: usize, height: usize, fill: &str) {
    *svg += &format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"/>"#);
    svg.push('\n');
}

fn escape(text: &str) -> String {
    let forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let text = text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    text.replace(forbidden, "\u{fffd}")
}
