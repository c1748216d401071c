//! Random sessions, from their bytes to all that a person is shown of them.

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;

use super::tests::report;
use super::{Aim, Outcome, Page, Recording, Step, Taken, Timeline};
use crate::output::tests::{check_any_bytes, check_search, check_strip, hostile, split};
use crate::output::{Form, Output};
use crate::screen::tests::{check_cursors, check_frames, check_skipping, feed};
use crate::screen::{Frames, Grid, Screen, Surface, Transcript};
use crate::secrets::Secrets;
use crate::secrets::tests::check_secret;
use crate::term::Terminal;

const SECRET: &str = "QZ7VWжXY\"UN日";
/// What would end the trace page's data if it were taken for markup, and the places where a child's
/// text is kept beside the cells.
const EXTRAS: [&str; 6] = [
    "</script>",
    "<!--\"the data\"\\",
    "\x1b]8;;<a>QZ7VWжXY\"UN日\x07",
    "\x1b]8;;\x07",
    "\x1b]52;c;PGI+\x07",
    "\x1b[5 q",
];

fn any_size(random: &mut Rng) -> (u16, u16) {
    match random.u8(..8) {
        0 => (1, random.u16(1..3)),
        1 => (random.u16(100..300), random.u16(1..60)),
        _ => (random.u16(1..30), random.u16(1..9)),
    }
}

fn events(cast: &str) -> Vec<Value> {
    let lines = cast.split_terminator('\n');
    lines.map(|it| serde_json::from_str(it).unwrap()).collect()
}

/// What a player shows at the end of a recording.
fn play(events: &[Value]) -> Screen {
    let side = |name: &str| events[0][name].as_u64().unwrap() as u16;
    let mut grid = Grid::new((side("width"), side("height")));
    for event in &events[1..] {
        let data = event[2].as_str().unwrap();
        if event[1] == "o" {
            feed(&mut grid, data);
        } else if event[1] == "r" {
            let (cols, rows) = data.split_once('x').unwrap();
            grid.resize((cols.parse().unwrap(), rows.parse().unwrap()));
        }
    }
    grid.screen(Secrets::default())
}

fn draw(surface: &mut impl Surface, mut raw: &str) {
    while let (false, Ok(taken)) = (raw.is_empty(), surface.step(raw)) {
        raw = &raw[taken..];
    }
}

/// The data of a trace page on which the secret is typed between each two screens.
fn trace(screens: &[Screen], secrets: &Secrets) -> Value {
    let mut page = Page::new();
    let mut timeline = Timeline::default();
    let step = Taken {
        step: Step::new("send", Aim::typing(SECRET.as_bytes())),
        outcome: Outcome::Passed,
        waited: Duration::ZERO,
    };
    for screen in screens {
        page.push(Some(screen.clone()));
    }
    for _ in 1..screens.len() {
        timeline.step(&step, Duration::ZERO, None, secrets);
    }
    let html = page.into_html(EXTRAS[0], EXTRAS[1], &timeline, secrets);
    let (_, data) = html.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(data.split('<').next().unwrap()).unwrap()
}

/// The text of each row of each screen on a trace page.
fn traced_rows(data: &Value) -> Vec<Vec<String>> {
    let list = |value: &Value| value.as_array().unwrap().clone();
    let text = |span: &Value| {
        let text = span[2].as_str().or(span[2][0].as_str());
        text.unwrap().to_owned()
    };
    let row = |number: &Value| {
        let spans = list(&data["rows"][number.as_u64().unwrap() as usize]);
        spans.iter().map(text).collect()
    };
    let screen = |screen: &Value| list(&screen[4]).iter().map(row).collect();
    list(&data["screens"]).iter().map(screen).collect()
}

/// What a person sees in a row.
fn seen_in(screen: &Screen, row: u16) -> String {
    let cells = (0..screen.size().0).filter_map(|col| screen.cell(col, row));
    let text = cells.map(|cell| {
        if cell.is_hidden() {
            " ".repeat(cell.text().chars().count())
        } else {
            cell.text().to_owned()
        }
    });
    text.collect()
}

/// Hostile output with a secret in it, which is typed at, resized, recorded and traced.
fn check_session(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let mut bytes = Vec::new();
    for _ in 0..4 {
        bytes.extend(hostile(&mut random, 30));
        bytes.extend(random.choice(EXTRAS).unwrap().as_bytes());
        bytes.extend(SECRET.as_bytes());
    }
    let mut secrets = Secrets::default();
    secrets.add(SECRET);
    let size = any_size(&mut random);
    let mut output = Output::new(Terminal::new(size, true), 1 << 20);
    let mut grid = Grid::new(size);
    let mut transcript = Transcript::new(Grid::new(size));
    let mut recording = Recording::new(size, crate::pty::Stopwatch::real());
    let mut frames = Frames::new(Grid::new(size), secrets.clone());
    let mut screens = Vec::new();
    let mut masked_screens = Vec::new();
    for piece in split(&mut random, &bytes, 120) {
        let drawn = output.ends().raw;
        output.push(piece);
        let raw = output.tape(Form::Raw).since(drawn);
        recording.output(raw);
        feed(&mut grid, raw);
        draw(&mut transcript, raw);
        draw(&mut frames, raw);
        recording.input(&hostile(&mut random, 1));
        recording.input(SECRET.as_bytes());
        if random.bool() {
            let size = any_size(&mut random);
            output.resize(size, grid.resize(size));
            recording.resize(size);
            let _ = transcript.resize(size);
            frames.resize(size).unwrap();
        }
        let screen = feed(&mut grid, "");
        let at = output.view.terminal.cursor.shown_at();
        let (cols, rows) = output.view.terminal.size();
        let cursor = (at.col as u16, at.row as u16);
        assert_eq!(
            (screen.size(), screen.cursor()),
            ((cols, rows), cursor),
            "seed {seed}"
        );
        screens.push(screen);
        masked_screens.push(grid.screen(secrets.clone()));
    }
    let traced = traced_rows(&trace(&screens, &Secrets::default()));
    assert_eq!(traced.len(), screens.len(), "seed {seed}");
    for (rows, screen) in traced.iter().zip(&screens) {
        for row in 0..screen.size().1 {
            let traced = rows.get(usize::from(row)).map_or("", String::as_str);
            let seen = seen_in(screen, row);
            assert_eq!(traced.trim_end(), seen.trim_end(), "seed {seed}");
        }
    }
    let plain = events(
        &recording
            .clone()
            .into_cast("\u{2028}\"", &Secrets::default()),
    );
    let played = play(&plain);
    let live = feed(&mut grid, "");
    assert_eq!(played, live, "seed {seed}");
    let frames = frames.finish().unwrap();
    assert_eq!(frames.last(), Some(&live), "seed {seed}");

    let page = trace(&masked_screens, &secrets);
    let masked = events(&recording.into_cast("", &secrets));
    let data = |events: &[Value], code: &str| -> String {
        let events = events.iter().filter(|event| event[1] == code);
        events.map(|event| event[2].as_str().unwrap()).collect()
    };
    let length = |events| data(events, "o").chars().count();
    assert_eq!(length(&masked), length(&plain), "seed {seed}");
    let screen = grid.screen(secrets.clone());
    assert_eq!(
        screen.title(),
        &*output.view.terminal.status.title,
        "seed {seed}"
    );
    let scrolled = transcript.screen(secrets.clone()).ok();
    let report = report(&bytes, SECRET.into(), screen.clone(), secrets);
    assert!(report.len() < 16 << 10, "seed {seed}");
    let mut shown = vec![report, data(&masked, "o"), data(&masked, "i")];
    shown.extend(traced_rows(&page).concat());
    let calls = page["steps"].as_array().unwrap().iter();
    shown.extend(calls.map(|step| step[0].as_str().unwrap().to_owned()));
    for screen in scrolled
        .iter()
        .chain([&screen])
        .chain(random.choice(&frames))
    {
        shown.extend([screen.to_svg(), screen.to_escapes()]);
        // The quote that closes a text is the format's, not the secret's.
        let quoting = [screen.styled().to_string(), format!("{screen:?}")];
        shown.extend(quoting.map(|it| it.replace("\" ", " ").replace("\", ", ", ")));
    }
    let letters: Vec<_> = SECRET.chars().collect();
    for run in letters.windows(6).map(String::from_iter) {
        let leak = shown.iter().find(|shown| shown.contains(&run));
        assert_eq!(leak, None, "seed {seed}: {run}");
    }
}

#[test]
fn any_session_is_recorded_and_traced_as_it_was_and_without_its_secret() {
    (0..100)
        .chain([
            10958792508364912255,
            2097947107089000573,
            4415507273138037153,
            17205339293724725211,
        ])
        .for_each(check_session);
}

#[test]
#[ignore = "runs for ten minutes"]
fn fuzz() {
    let checks = [
        check_any_bytes,
        check_search,
        check_strip,
        check_secret,
        check_cursors,
        check_skipping,
        check_frames,
        check_session,
    ];
    let start = Instant::now();
    let mut cases = 0;
    while start.elapsed() < Duration::from_secs(600) {
        let seed = fastrand::u64(..);
        let check = || checks.map(|check| check(seed));
        assert!(std::panic::catch_unwind(check).is_ok(), "seed {seed}");
        cases += 1;
    }
    println!("{cases} cases");
}
