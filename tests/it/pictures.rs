//! The pixels that Chromium draws for an SVG.

use std::fs;

use expectty::session;

use crate::browser::{ALIGNED, Browser};
use crate::support::puppet;

#[test]
fn each_letter_of_an_svg_is_in_its_cell_wherever_the_svg_is_shown() {
    let app = session!(puppet(&[ALIGNED]).size(30, 10));
    app.wait_success();
    let screen = app.screen();
    let svg = screen.to_svg();
    let dir = tempfile::tempdir().unwrap();
    let pages = [
        ("screen.svg", svg.clone(), "svg"),
        ("image.html", "<img src=screen.svg>".into(), "img"),
        ("inline.html", format!("<!doctype html>{svg}"), "svg"),
    ];
    for (name, content, _) in &pages {
        fs::write(dir.path().join(name), content).unwrap();
    }
    let Some(mut browser) = Browser::open(&dir.path().join("screen.svg")) else {
        return;
    };
    for (name, _, element) in pages {
        browser.visit(&dir.path().join(name));
        browser.assert_shows(element, &screen);
    }
}

#[test]
fn only_a_text_whose_spaces_would_collapse_says_to_keep_them() {
    let app = session!(puppet(&["say=a b\n a\n\x1b[1ma \x1b[m\na  b"]));
    app.wait_success();
    let svg = app.screen().to_svg();
    let texts = Vec::from_iter(svg.lines().filter(|line| line.starts_with("<text")));
    insta::assert_snapshot!(texts.join("\n"), @r##"
    <text x="0" y="14" textLength="27" fill="#e5e5e5">a b</text>
    <text x="0" y="32" textLength="18" fill="#e5e5e5" xml:space="preserve"> a</text>
    <text x="0" y="50" textLength="18" fill="#e5e5e5" font-weight="bold" xml:space="preserve">a </text>
    <text x="0" y="68" textLength="36" fill="#e5e5e5" xml:space="preserve">a  b</text>
    "##);
}
