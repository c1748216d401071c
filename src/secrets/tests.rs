use fastrand::Rng;

use super::Secrets;
use crate::pattern::re;
use crate::report::Recording;
use crate::report::tests::report;
use crate::screen::Grid;
use crate::screen::tests::feed;

fn knowing(secret: &str) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.add(secret);
    secrets
}

#[test]
fn each_whole_secret_and_each_run_of_six_is_masked() {
    for (secret, text, masked) in [
        ("abcdefghij", "xcdefghx xcdefgx", "x******x xcdefgx"),
        ("abcdefghij", "abcde, fghij", "abcde, fghij"),
        ("abcdefghij", "50%abcdef", "50%******"),
        ("abcdefghij", "\x1b[bcdefg", "\x1b[******"),
        ("password", "│ pas│\r\n│sword", "│ ***│\r\n│*****"),
        ("a%41\\nb|c", "a%41\\nb|c", "*********"),
        ("a%41\\nb|c", "a%2541%5Cnb%7Cc", "***************"),
        ("|||", "a ||| |", "a *** *"),
        ("tab\tbed", r"tab\tbed", r"***\t***"),
        ("p@ss/w", "p%4│\r\n│0ss%2fw", "****\r\n********"),
        (
            "abcdefghij",
            "│ a │\n│ bcdefghi│\n|j|",
            "│ * │\n│ ********│\n|*|",
        ),
        ("abcdefghij", "abcdefghi\rij", "*********\r**"),
        ("abcdefghij", "abcdefghij\njump", "**********\njump"),
        ("password", "pas\rssword", "***\r******"),
        ("a.b|c", r"a\.b\|c", "*******"),
        ("пароль日本", "<ароль日>", "<******>"),
        ("hunter2", "\x1bhunter2\r", "\x1b*******\r"),
        ("1234", "\x1b[1234\r \x1b[123m", "\x1b[****\r \x1b[123m"),
        ("1", "\x1b[1m1 \x1b1", "\x1b[1m* \x1b*"),
        ("two words", "two words, two", "*** *****, two"),
    ] {
        assert_eq!(knowing(secret).mask(text), masked, "{text:?}");
    }
}

/// No report, picture or recording has three of these in a row for a reason of its own.
const LETTERS: &str = "QZVWXYUNжщ日";

#[test]
fn a_short_secret_that_ends_as_a_longer_one_does_is_masked_at_the_start_of_a_text() {
    let mut secrets = knowing("4711");
    secrets.add("long-11");
    assert_eq!(secrets.mask("4711 left"), "**** left");
}

/// A secret as a child might print it: in pieces, with what wraps, boxes and colours between them.
fn disguised(random: &mut Rng, secret: &[char]) -> String {
    let gaps = [
        "\r\n",
        " \r\n  ",
        "\x1b[1;31m",
        "\x1b[2;5H",
        "\x1b(B",
        " │\r\n│ ",
        "|\r\n|",
        "\\\r\n",
        "x\r\nx",
        " │ other pane │\r\n│ ",
    ];
    let leads = ["", "token=", "glued", "\x1b", "\x1b[", "\x1b]0;"];
    let mut text = random.choice(leads).unwrap().to_owned();
    let mut at = 0;
    let longest = random.choice([2, 5, 9, 40]).unwrap();
    while at < secret.len() {
        let end = secret.len().min(at + random.usize(1..=longest));
        text.extend(&secret[at..end]);
        match random.choice(gaps).unwrap() {
            // Line drawing, whose letters are set apart only by the sequences around them.
            "x\r\nx" => text += "\x1b(0x\x1b(B\r\n\x1b(0x\x1b(B",
            _ if random.u8(..8) == 0 => text.extend(['\r', secret[end - 1]]),
            gap => text += gap,
        }
        at = end;
    }
    text + "\x07 the end"
}

/// Every output for a person, of a secret that comes back in some disguise and split.
pub(crate) fn check_secret(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let alphabet: Vec<_> = LETTERS.chars().collect();
    let length = random.usize(6..40);
    let letters: Vec<_> = (0..length)
        .map(|_| *random.choice(&alphabet).unwrap())
        .collect();
    let secret = String::from_iter(&letters);
    let secrets = knowing(&secret);
    let raw = disguised(&mut random, &letters);

    let mut grid = Grid::new((random.u16(2..50), random.u16(1..12)));
    let mut recording = Recording::new((80, 24), crate::pty::Stopwatch::real());
    let mut live = String::new();
    let mut relayed = String::new();
    let mut from = 0;
    recording.input(
        random
            .choice(["", "\x1b", "\x1b[", "\x1bO"])
            .unwrap()
            .as_bytes(),
    );
    recording.input(secret.as_bytes());
    while from < raw.len() {
        let end = (from + random.usize(1..12)..raw.len()).find(|&at| raw.is_char_boundary(at));
        let end = end.unwrap_or(raw.len());
        feed(&mut grid, &raw[from..end]);
        recording.output(&raw[from..end]);
        live += &secrets.mask_live(&raw[..end], from);
        relayed += &secrets.mask_part(&raw[..end], from..end);
        if random.u8(..10) == 0 {
            let size = (random.u16(2..50), random.u16(1..12));
            grid.resize(size);
            recording.resize(size);
        }
        from = end;
    }
    let cast = recording.into_cast("", &secrets);
    let recorded = |code: &str| -> String {
        let events = cast.lines().map(serde_json::from_str::<serde_json::Value>);
        let events = events.map(Result::unwrap).filter(|event| event[1] == code);
        events
            .map(|it| it[2].as_str().unwrap().to_owned())
            .collect()
    };
    assert_eq!(recorded("o"), secrets.mask(&raw), "seed {seed}");
    assert!(recorded("i").ends_with(&"*".repeat(length)), "seed {seed}");

    feed(&mut grid, &format!("\x1b]2;{secret}\x07"));
    let screen = grid.screen(secrets.clone());
    let invalid = re(format!("({}", regex::escape(&secret))).check(&secrets);
    let report = report(
        raw.as_bytes(),
        (&secret).into(),
        screen.clone(),
        secrets.clone(),
    );
    for shown in [
        recorded("o"),
        invalid.unwrap_err().to_string(),
        live,
        relayed,
        screen.to_svg(),
        screen.to_escapes(),
        format!("{screen:?}"),
        report,
    ] {
        let mut runs = letters.windows(6).map(String::from_iter);
        let leak = runs.find(|run| shown.contains(run));
        assert_eq!(leak, None, "seed {seed}: {secret} as {raw:?} in {shown}");
    }
}

#[test]
fn no_output_shows_a_run_of_a_secret_however_it_is_split_wrapped_or_boxed() {
    (0..600).for_each(check_secret);
}

#[test]
fn a_secret_in_a_box_of_any_width_is_masked_to_its_last_character() {
    let mut random = Rng::with_seed(1);
    for width in 1..30 {
        let letters: Vec<_> = (0..24).map(|_| random.uppercase()).collect();
        let mut grid = Grid::new((34, 26));
        for row in letters.chunks(width).map(String::from_iter) {
            feed(&mut grid, &format!("\x1b[34m│\x1b[m {row:width$} │\r\n"));
        }
        let screen = grid.screen(knowing(&String::from_iter(letters)));
        for shown in [screen.to_svg(), screen.masked_lines(' ').concat()] {
            assert_eq!(shown.matches('*').count(), 24, "{shown}");
        }
    }
}

#[test]
fn a_secret_is_masked_in_a_copy_and_in_a_link() {
    let secrets = knowing("p@ss wörd!");
    for (raw, masked) in [
        (
            "\x1b]52;c;cEBzcyB3w7ZyZCE=\x07",
            "\x1b]52;c;****************\x07",
        ),
        (
            "\x1b]52;;aXMgYSBwQHNzIH\r\nfDtnJkISBvaw==",
            "\x1b]52;;aXMgYSB*******\r\n*******SBvaw==",
        ),
        ("\x1b]52;c;aW5ub2NlbnQ=\x07", "\x1b]52;c;aW5ub2NlbnQ=\x07"),
        (
            "\x1b]8;;x://p%40ss%20w%C3%B6rd%21@h%\x07",
            "\x1b]8;;x://******%20************@h%\x07",
        ),
        (
            "\x1b]8;;x://p@ss%20wörd!/é\x07",
            "\x1b]8;;x://****%20*****/é\x07",
        ),
    ] {
        assert_eq!(secrets.mask(raw), masked);
    }
}

#[test]
fn a_secret_is_masked_in_any_part_of_a_long_copy() {
    let secrets = knowing("hunter2-x");
    let filler = "YWFh".repeat(3000);
    let raw = format!("\x1b]52;c;{filler}aHVudGVyMi14{filler}\x07");
    let at = raw.find("aHVu").unwrap();
    for shift in 0..4 {
        let masked = secrets.mask_part(&raw, at - shift..at + 16);
        assert_eq!(&masked[shift..], "************YWFh");
        let cut = secrets.mask(&format!("{}\x07", &raw[at - shift..at + 16]));
        assert_eq!(&cut[shift..], "************YWFh\x07");
    }
}
