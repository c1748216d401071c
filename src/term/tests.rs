use fastrand::Rng;

use super::{Key, Modes, Terminal};
use crate::output::Output;

/// Output that is dense in the sequences that move the cursor.
pub(crate) fn escapes(random: &mut Rng, pieces: usize) -> String {
    const WORDS: &[&str] = &[
        "a",
        "word ",
        "a longer run of text",
        "é",
        "да",
        "日",
        "🦀",
        "\r",
        "\n",
        "\r\n",
        "\t",
        "\x08",
        "\x07",
        "\x7f",
        "\u{85}",
        "\u{a0}",
        "\u{fffd}",
        "\x1b[m",
        "\x1b[1;31m",
        "\x1b[38:5:9m",
        "\x1b[K",
        "\x1b7",
        "\x1b8",
        "\x1bM",
        "\x1bD",
        "\x1bE",
        "\x1bH",
        "\x1b[s",
        "\x1b[u",
        "\x1b[!p",
        "\x1b]0;é\x07",
        "\x1b]2;t\x1b\\",
        "\x1bP+q1\x1b\\",
        "\x1b[6n",
        "\x1b[20h",
        "\x1b[20l",
        "\x1b[1?m",
        "\x1b[3\n1m",
    ];
    let piece = |random: &mut Rng| match random.u8(..100) {
        0 => "\x1bc".to_owned(),
        1..60 => random.choice(WORDS).unwrap().to_string(),
        60..80 => format!(
            "\x1b[{}{}",
            random.u8(..12),
            random.choice(*b"ABCDEFGIJKLMPSTXZ@`adeg").unwrap() as char
        ),
        80..90 => format!(
            "\x1b[{};{}{}",
            random.u8(..9),
            random.u8(..14),
            random.choice(*b"HHfr").unwrap() as char
        ),
        _ => format!(
            "\x1b[?{}{}",
            random.choice([6, 7, 25, 47, 1048, 1049, 2026]).unwrap(),
            random.choice(['h', 'l']).unwrap()
        ),
    };
    (0..pieces).map(|_| piece(random)).collect()
}

fn replies(raw: &str) -> String {
    let mut output = Output::new(Terminal::new((80, 24), true), 1000);
    output.push(raw.as_bytes());
    String::from_utf8(output.view.terminal.queries.pending).unwrap()
}

#[test]
fn queries_get_true_answers() {
    for (query, reply) in [
        ("\x1b[5n", "\x1b[0n"),
        ("ab\x1b[6n\r\n\x1b[?6n", "\x1b[1;3R\x1b[?2;1R"),
        ("\x1b[999;999Hx\x1b[6n", "\x1b[24;80R"),
        ("\x1b[5;9r\x1b[?6h\n\x1b[6n", "\x1b[2;1R"),
        (
            "\x1b[c\x1b[0c\x1b[>c",
            "\x1b[?62;22c\x1b[?62;22c\x1b[>1;10;0c",
        ),
        (
            "\x1b[>0q",
            concat!("\x1bP>|expectty(", env!("CARGO_PKG_VERSION"), ")\x1b\\"),
        ),
        ("\x1b[18t", "\x1b[8;24;80t"),
        (
            "\x1b]10;?\x07\x1b]11;?\x1b\\",
            "\x1b]10;rgb:e5e5/e5e5/e5e5\x07\x1b]11;rgb:0000/0000/0000\x1b\\",
        ),
        (
            "\x1b[?2026$p\x1b[?2004h\x1b[?2004$p\x1b[?2027$p",
            "\x1b[?2026;2$y\x1b[?2004;1$y\x1b[?2027;0$y",
        ),
        ("\x1b[?u\x1b[14t\x1b[?62;22c\x1b[>1;10;0c\x1b[1;1R", ""),
    ] {
        assert_eq!(replies(query), reply, "{query:?}");
    }
    assert!(replies(&"\x1b[c".repeat(50_000)).len() < 66_000);
}

#[test]
fn keys_are_encoded_as_xterm_does() {
    use Key::*;
    let other_keys = Modes {
        other_keys: 2,
        ..Modes::default()
    };
    for (key, plain, modified) in [
        (Enter, "\r", "\r"),
        (Enter.shift(), "\r", "\x1b[27;2;13~"),
        (Tab.shift(), "\x1b[Z", "\x1b[Z"),
        (Backspace, "\x7f", "\x7f"),
        (Backspace.ctrl().alt(), "\x1b\x08", "\x1b\x08"),
        (Esc, "\x1b", "\x1b"),
        (Insert, "\x1b[2~", "\x1b[2~"),
        (Delete.ctrl(), "\x1b[3;5~", "\x1b[3;5~"),
        (PageUp, "\x1b[5~", "\x1b[5~"),
        (Home, "\x1b[H", "\x1b[H"),
        (End.shift().alt(), "\x1b[1;4F", "\x1b[1;4F"),
        (F(1), "\x1bOP", "\x1bOP"),
        (F(12), "\x1b[24~", "\x1b[24~"),
        (F(13), "\x1b[1;2P", "\x1b[1;2P"),
        (Char('a').shift(), "A", "A"),
        (Ctrl('c'), "\x03", "\x1b[27;5;99~"),
        (Ctrl(' '), "\0", "\x1b[27;5;32~"),
        (Alt('é'), "\x1bé", "\x1b[27;3;233~"),
    ] {
        assert_eq!(
            [
                key.encode(&Modes::default()).unwrap(),
                key.encode(&other_keys).unwrap()
            ],
            [plain, modified],
            "{key:?}"
        );
    }
    for key in [F(0), Ctrl('1'), Char('1').shift()] {
        key.encode(&Modes::default()).unwrap_err();
    }
}

#[test]
fn the_old_mouse_encodings_and_their_limits_hold() {
    let click = |modes: &[u16], col| {
        let mut terminal = Terminal::new((300, 5), true);
        modes
            .iter()
            .for_each(|&mode| terminal.modes.set(mode, true));
        terminal
            .click((col, 0))
            .map(|bytes| bytes.escape_ascii().to_string())
    };
    assert_eq!(click(&[9], 222).unwrap(), r"\x1b[M \xff!");
    assert_eq!(click(&[9, 1005], 223).unwrap(), r"\x1b[M \xc4\x80!");
    assert_eq!(
        click(&[1003, 1015], 0).unwrap(),
        r"\x1b[32;1;1M\x1b[35;1;1M"
    );
    assert!(click(&[1000], 223).unwrap_err().contains("222"));
}
