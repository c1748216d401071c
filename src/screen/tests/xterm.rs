//! Compares the screen, and the cursor of the text view, with what a real xterm has shown.

use std::process::Command;
use std::{env, fs};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{feed, screen};
use crate::output::Output;
use crate::screen::{Cell, Grid, Screen};
use crate::term::Terminal;

fn rows_text(screen: &Screen) -> Vec<String> {
    (0..screen.size().1).map(|row| screen.row(row)).collect()
}

/// For each row, its runs of cells that are not plain, as `[col, count, "#ink #paper flags"]`.
/// The default colours are those that xterm was given, and differ from all of the palette's.
fn looks(screen: &Screen) -> Value {
    const PLAIN: &str = "#fefefe #010101";
    let look = |cell: Cell| {
        let (ink, paper) = screen.ink_and_paper(Some(&cell));
        let own = |color: &str| match color {
            "#e5e5e5" => "#fefefe".to_owned(),
            "#000000" => "#010101".to_owned(),
            _ => color.to_owned(),
        };
        let flags = match (cell.is_underlined(), cell.is_struck()) {
            (true, true) => " lu",
            (true, false) => " ul",
            (false, true) => " st",
            (false, false) => "",
        };
        let bold = if cell.is_bold() { " bd" } else { "" };
        let italic = if cell.is_italic() { " it" } else { "" };
        format!("{} {}{bold}{italic}{flags}", own(&ink), own(&paper))
    };
    let (cols, rows) = screen.size();
    let runs = |row| {
        let cells = (0..cols).map(|col| (col, look(screen.cell(col, row).unwrap())));
        let cells: Vec<_> = cells.collect();
        let runs = cells.chunk_by(|a, b| a.1 == b.1);
        let runs = runs.filter(|run| run[0].1 != PLAIN);
        Value::from_iter(runs.map(|run| json!([run[0].0, run.len(), run[0].1])))
    };
    (0..rows).map(runs).collect()
}

/// The look of each cell. xterm keeps a colour for the text of a blank, which nobody can see.
fn visible_looks(looks: &Value, screen: &Screen) -> Vec<(u64, usize, String)> {
    let mut cells = Vec::new();
    for (row, runs) in looks.as_array().unwrap().iter().enumerate() {
        for run in runs.as_array().unwrap() {
            let first = run[0].as_u64().unwrap();
            for col in first..first + run[1].as_u64().unwrap() {
                let look = run[2].as_str().unwrap();
                let cell = screen.cell(col as u16, row as u16);
                let is_blank = cell.is_none_or(|cell| cell.text() == " ") && look.len() == 15;
                match &look[if is_blank { 8 } else { 0 }..] {
                    "#010101" => {}
                    look => cells.push((col, row, look.to_owned())),
                }
            }
        }
    }
    cells
}

/// Tells how these pieces of output are drawn otherwise than xterm has `shown` them.
fn difference(size: (u16, u16), pieces: &[&str], shown: &Value) -> Option<String> {
    let mut grid = Grid::new(size);
    let mut output = Output::new(Terminal::new(size, true), 1 << 20);
    for piece in pieces {
        feed(&mut grid, piece);
        output.push(piece.as_bytes());
    }
    let screen = feed(&mut grid, "");
    let followed = output.terminal().cursor.shown_at();
    let looks = looks(&screen);
    let is_same = json!(rows_text(&screen)) == shown["rows_text"]
        && json!(screen.cursor()) == shown["cursor"]
        && json!([followed.col, followed.row]) == shown["cursor"]
        && (shown["looks"].is_null()
            || visible_looks(&looks, &screen) == visible_looks(&shown["looks"], &screen));
    (!is_same).then(|| {
        format!(
            "{pieces:?} at {size:?}\n here  {} {} {looks}\n xterm {} {} {}",
            json!(rows_text(&screen)),
            json!(screen.cursor()),
            shown["rows_text"],
            shown["cursor"],
            shown["looks"]
        )
    })
}

#[test]
fn each_case_shows_what_xterm_showed_at_every_split() {
    let cases = fs::read_to_string("fixtures/cases/xterm.jsonl").unwrap();
    assert!(!cases.is_empty());
    let differs = |case: &str| {
        let case: Value = serde_json::from_str(case).unwrap();
        let side = |name: &str| case[name].as_u64().unwrap() as u16;
        let raw = case["input"].as_str().unwrap();
        raw.char_indices().find_map(|(at, _)| {
            let size = (side("cols"), side("rows"));
            difference(size, &[&raw[..at], &raw[at..]], &case)
        })
    };
    let wrong: Vec<_> = cases.lines().filter_map(differs).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs XTERMJS_FIXTURES, the folder of the escape sequence fixtures of xterm.js"]
fn each_fixture_of_xterm_js_shows_its_text() {
    let folder = fs::read_dir(env::var("XTERMJS_FIXTURES").unwrap()).unwrap();
    let mut inputs: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    inputs.retain(|path| path.extension().is_some_and(|it| it == "in"));
    assert!(!inputs.is_empty());
    inputs.retain(|path| {
        let raw = String::from_utf8_lossy(&fs::read(path).unwrap()).replace('\n', "\r\n");
        let text = fs::read_to_string(path.with_extension("text")).unwrap();
        let rows: Vec<_> = text.lines().map(|row| row.trim_end_matches(' ')).collect();
        screen((80, 25), &raw).text() != rows.join("\n").trim_end_matches('\n')
    });
    assert!(inputs.is_empty(), "{inputs:#?}");
}

/// A piece of output that xterm and the screen both claim to draw. It avoids these faults of xterm 379:
///
/// - DECALN in an RGB colour crashes it.
/// - The line-drawing set's `_` loses a character at the margin.
/// - DEL is printed once a set of 96 characters has been named.
/// - SGR 7 and 27 bring back the background from before DECRC.
fn piece(random: &mut Rng, is_ascii: bool) -> String {
    const TEXTS: &str =
        "a|bc|word |0123456789|a longer run of text| |q~`#|é|да|─│|日|日本語|🦀|e\u{301}|\u{ad}|கா";
    const CONTROLS: &str = "\r|\n|\r\n|\t|\x08|\x0b|\x0c|\x0e|\x0f|\0|\x7f|\x18";
    const ESCAPES: &str = "7|8|D|E|M|H|7|8|M|c|[39m\x1b#8|(0|(B|(B|)0|)B|(A|=|l|m|[s|[u|[!p|[4h|[4l|[4l|[20h|[20l|[r|[g|[3g|\
        [?J|[?1J|[?2J|[?K|[?1K|[?2K|[J|[1J|[2J|[K|[1K|[2K|[K|[H|]2;title\x07|[3\n;2H|[2日|[5 q|[?1;25l";
    // While G2 is another set than ASCII, xterm no longer reads UTF-8.
    const SHIFTS: &str = "*0|+0|*B|+A|n|o|N|O";
    const STYLES: &str = "|0|1|3|4|7;49|7;44|22|23|24|27;49|31|39|44|49|92|105|38;5;200|48;5;22|48:5:99|38;2;9;8;7|38;5;300";
    let choose = |random: &mut Rng, list: &'static str| {
        random.choice(Vec::from_iter(list.split('|'))).unwrap()
    };
    let number = |random: &mut Rng| match random.u8(..16) {
        0..3 => String::new(),
        3..12 => random.u8(..5).to_string(),
        12..15 => random.u8(..14).to_string(),
        _ => "999".to_owned(),
    };
    match random.u8(..100) {
        0..8 if is_ascii => format!("\x1b{}", choose(random, SHIFTS)),
        0..30 => choose(random, TEXTS).to_owned(),
        30..42 => choose(random, CONTROLS).to_owned(),
        42..58 => format!("\x1b{}", choose(random, ESCAPES)),
        58..65 => format!("\x1b[{}m", choose(random, STYLES)),
        65..83 => {
            let action = random.choice(*b"ABCDEFGIJKLMPSTWXZ@^`abde").unwrap();
            format!("\x1b[{}{}", number(random), action as char)
        }
        83..92 => {
            let action = choose(random, "H|H|f|r|r");
            format!("\x1b[{};{}{action}", number(random), number(random))
        }
        _ => {
            let mode = choose(random, "6|6|7|7|7|45|47|1047|1048|1049|1049|6;7|47;1049");
            format!("\x1b[?{mode}{}", choose(random, "h|l"))
        }
    }
}

/// Leaves out an erase while a wrap is pending, which is drawn otherwise on purpose.
fn stream(seed: u64, size: (u16, u16)) -> String {
    let mut random = Rng::with_seed(seed);
    let mut output = Output::new(Terminal::new(size, false), 1 << 20);
    let mut raw = String::new();
    let most = random.choice([8, 20, 60]).unwrap();
    let is_ascii = random.u8(..6) == 0;
    for _ in 0..random.usize(3..most) {
        let mut piece = piece(&mut random, is_ascii);
        if is_ascii {
            piece = piece.replace(|c: char| !c.is_ascii(), "x");
        }
        let cursor = &output.terminal().cursor;
        let is_pending = cursor.at.col == cursor.cols && !cursor.no_wrap;
        if !(is_pending && piece.ends_with(['J', 'K', 'X'])) {
            output.push(piece.as_bytes());
            raw += &piece;
        }
    }
    raw
}

/// The program takes `COLSxROWS` and files. For each it prints a line of JSON, as the stored cases have it.
#[test]
#[ignore = "needs XTERM_ORACLE, a program that draws files in a real xterm"]
fn seeded_streams_show_what_a_real_xterm_shows() {
    let count = env::var("STREAMS").map_or(5000, |it| it.parse().unwrap());
    let sizes = [(10, 4), (7, 5), (20, 6), (3, 2), (33, 12)];
    let mut wrong = Vec::new();
    for (first, size) in sizes.into_iter().enumerate() {
        let seeds = (first as u64..count).step_by(sizes.len());
        let streams: Vec<_> = seeds.map(|seed| stream(seed, size)).collect();
        let folder = tempfile::tempdir().unwrap();
        let mut oracle = Command::new(env::var("XTERM_ORACLE").unwrap());
        oracle.arg(format!("{}x{}", size.0, size.1));
        for (index, raw) in streams.iter().enumerate() {
            fs::write(folder.path().join(index.to_string()), raw).unwrap();
            oracle.arg(index.to_string());
        }
        let shown = oracle.current_dir(&folder).output().unwrap().stdout;
        let shown = String::from_utf8(shown).unwrap();
        assert_eq!(shown.lines().count(), streams.len());
        for (raw, shown) in streams.iter().zip(shown.lines()) {
            let mut shown: Value = serde_json::from_str(shown).unwrap();
            // Where xterm has left half of a wide character, its dump of the styles lacks a column.
            if raw.contains(['日', '🦀']) {
                shown["looks"].take();
            }
            let found = difference(size, &[raw], &shown);
            wrong.extend(found.map(|it| (raw.len(), it)));
        }
    }
    wrong.sort();
    let shortest = wrong.iter().take(20).map(|(_, it)| format!("\n{it}"));
    let shortest: String = shortest.collect();
    assert!(wrong.is_empty(), "{} differ:{shortest}", wrong.len());
}
