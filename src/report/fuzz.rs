//! Random sessions, from their bytes to all that a person is shown of them.

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;

use super::Recording;
use super::tests::report;
use crate::output::tests::{check_any_bytes, check_search, check_strip, hostile, split};
use crate::output::{Form, Output};
use crate::screen::tests::feed;
use crate::screen::{Grid, Screen, Surface, Transcript};
use crate::secrets::Secrets;
use crate::secrets::tests::check_secret;
use crate::term::Terminal;

const SECRET: &str = "QZ7VWжXY\"UN日";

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

/// Hostile output with a secret in it, which is typed at, resized and recorded.
fn check_session(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let mut bytes = Vec::new();
    for _ in 0..4 {
        bytes.extend(hostile(&mut random, 30));
        bytes.extend(SECRET.as_bytes());
    }
    let size = any_size(&mut random);
    let mut output = Output::new(Terminal::new(size, true), 1 << 20);
    let (mut grid, mut transcript) = (Grid::new(size), Transcript::new(Terminal::new(size, false)));
    let mut recording = Recording::new(size, Instant::now());
    for piece in split(&mut random, &bytes, 120) {
        let drawn = output.ends().raw;
        output.push(piece);
        let mut raw = output.tape(Form::Raw).since(drawn);
        recording.output(raw);
        feed(&mut grid, raw);
        while let (false, Ok(taken)) = (raw.is_empty(), transcript.step(raw)) {
            raw = &raw[taken..];
        }
        recording.input(&hostile(&mut random, 1));
        recording.input(SECRET.as_bytes());
        if random.bool() {
            let size = any_size(&mut random);
            output.resize(size, grid.resize(size));
            recording.resize(size);
            let _ = transcript.resize(size);
        }
        let (screen, at) = (feed(&mut grid, ""), output.view.terminal.cursor.at);
        let (cols, rows) = output.view.terminal.size();
        let cursor = ((at.col as u16).min(cols - 1), at.row as u16);
        assert_eq!(
            (screen.size(), screen.cursor()),
            ((cols, rows), cursor),
            "seed {seed}"
        );
    }
    let plain = events(
        &recording
            .clone()
            .into_cast("\u{2028}\"", &Secrets::default()),
    );
    let (played, live) = (play(&plain), feed(&mut grid, ""));
    assert_eq!(played, live, "seed {seed}");

    let mut secrets = Secrets::default();
    secrets.add(SECRET);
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
    for screen in scrolled.iter().chain([&screen]) {
        shown.extend([
            screen.to_svg(),
            screen.to_escapes(),
            // The quote that closes a run is the format's, not the secret's.
            screen.styled().to_string().replace("\" ", " "),
        ]);
        shown.push(format!("{screen:?}"));
    }
    let letters: Vec<_> = SECRET.chars().collect();
    for run in letters.windows(6).map(String::from_iter) {
        let leak = shown.iter().find(|shown| shown.contains(&run));
        assert_eq!(leak, None, "seed {seed}: {run}");
    }
}

#[test]
fn a_recording_plays_back_any_session_and_shows_no_secret() {
    (0..100)
        .chain([
            10958792508364912255,
            2097947107089000573,
            4415507273138037153,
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
        check_session,
    ];
    let (start, mut cases) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_secs(600) {
        let seed = fastrand::u64(..);
        let check = || checks.map(|check| check(seed));
        assert!(std::panic::catch_unwind(check).is_ok(), "seed {seed}");
        cases += 1;
    }
    println!("{cases} cases");
}
