use fastrand::Rng;

use super::modes::Modes;
use super::{Key, Mouse, Relayed, Terminal};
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
        "e\u{301}",
        "\u{301}",
        "\u{fe0f}",
        "\u{fe0e}",
        "\u{200d}",
        "⚠",
        "⌚",
        "👩‍💻",
        "🏽",
        "🇯",
        "\u{40001}",
        "─│",
        "日本語",
        "\x0b",
        "\x0c",
        "\x0e",
        "\x0f",
        "\x1b(0",
        "\x1b(B",
        "\x1b)0",
        "\x1b*A",
        "\x1bN",
        "\x1b#8",
        "\x1b[4h",
        "\x1b[4l",
        "\x1b[7;44m",
        "\x1b[8m",
        "\x1b[?45h",
        "\x1b[?K",
        "\x1bl",
        "\x1b[?6;7s",
        "\x1b[?6;7r",
        "\x1bP1$t2;3;1;@;@;H;0;2;@;BBBB\x1b\\",
    ];
    let piece = |random: &mut Rng| match random.u8(..100) {
        0 => "\x1bc".to_owned(),
        1..60 => random.choice(WORDS).unwrap().to_string(),
        60..80 => format!(
            "\x1b[{}{}",
            random.u8(..12),
            random.choice(*b"ABCDEFGIJKLMPSTWXZ@`abdeg").unwrap() as char
        ),
        80..90 => format!(
            "\x1b[{};{}{}",
            random.u8(..9),
            random.u8(..14),
            random.choice(*b"HHfr").unwrap() as char
        ),
        _ => format!(
            "\x1b[?{}{}",
            random
                .choice([6, 7, 25, 47, 1047, 1048, 1049, 2026])
                .unwrap(),
            random.choice(['h', 'l']).unwrap()
        ),
    };
    (0..pieces).map(|_| piece(random)).collect()
}

pub(super) fn after(raw: &str) -> Terminal {
    let mut output = Output::new(Terminal::new((80, 24), true), 1000);
    output.push(raw.as_bytes());
    output.view.terminal
}

fn with_kitty(raw: &str) -> Terminal {
    let mut output = Output::new(
        Terminal::new((80, 24), true).with_kitty_keyboard(true),
        1000,
    );
    output.push(raw.as_bytes());
    output.view.terminal
}

fn replies(raw: &str) -> String {
    String::from_utf8(after(raw).queries.pending).unwrap()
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
        ("\x1b[4$p\x1b[4h\x1b[4$p", "\x1b[4;2$y\x1b[4;1$y"),
        ("👩‍💻⚠️🇯🇵👍🏽⌚︎\x1b[6n", "\x1b[1;10R"),
        ("e\u{301}\x1b[3b\x1b[6n", "\x1b[1;5R"),
        (
            "\x1b[3g\x1b[4G\x1bH\r\t\x1b[6n\t\x1b[6n",
            "\x1b[1;4R\x1b[1;80R",
        ),
        ("\x1b[5;9r\x1b[?6h\n\n\x1bM\x1b[6n", "\x1b[2;1R"),
        ("\x1b[18t", "\x1b[8;24;80t"),
        (
            "\x1b]10;?\x07\x1b]11;?\x1b\\",
            "\x1b]10;rgb:e5e5/e5e5/e5e5\x07\x1b]11;rgb:0000/0000/0000\x1b\\",
        ),
        (
            "\x1b[?2026$p\x1b[?2004h\x1b[?2004$p\x1b[?2027$p",
            "\x1b[?2026;2$y\x1b[?2004;1$y\x1b[?2027;3$y",
        ),
        (
            "\x1b[14t\x1b[15t\x1b[16t",
            "\x1b[4;432;720t\x1b[5;432;720t\x1b[6;18;9t",
        ),
        ("\x1b[11t\x1b[13t", "\x1b[1t\x1b[3;0;0t"),
        ("\x1b[=c\x1bZ", "\x1bP!|00000000\x1b\\\x1b[?62;22c"),
        (
            "\x1bP$qm\x1b\\\x1bP+q5463;524742\x1b\\",
            "\x1bP0$r\x1b\\\x1bP0+r\x1b\\",
        ),
        (
            "\x1b]4;1;?;200;?;256;?\x07\x1b]12;?\x1b\\",
            "\x1b]4;1;rgb:cdcd/0000/0000\x07\x1b]4;200;rgb:ffff/0000/d7d7\x07\x1b]12;rgb:e5e5/e5e5/e5e5\x1b\\",
        ),
        ("\x1b]4;7;#123;7;?\x07", "\x1b]4;7;rgb:1111/2222/3333\x07"),
        ("\x1b[?69h\x1b[?69$p", "\x1b[?69;0$y"),
        // A reply that comes back as an echo is no query.
        (
            "\x1b[4;432;720t\x1bP0$r\x1b\\\x1bP0+r\x1b\\\x1bP!|00000000\x1b\\",
            "",
        ),
        ("\x1b[?u\x1b[21t\x1b[?62;22c\x1b[>1;10;0c\x1b[1;1R", ""),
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
        (Backspace.ctrl().alt(), "\x1b\x08", "\x1b[27;7;8~"),
        (Backspace.alt(), "\x1b\x7f", "\x1b[27;3;127~"),
        (Backspace.ctrl(), "\x08", "\x08"),
        (Tab.shift().ctrl(), "\x1b[Z", "\x1b[27;6;9~"),
        (Char(' ').shift(), " ", "\x1b[27;2;32~"),
        (Esc, "\x1b", "\x1b"),
        (Insert, "\x1b[2~", "\x1b[2~"),
        (Delete.ctrl(), "\x1b[3;5~", "\x1b[3;5~"),
        (PageUp, "\x1b[5~", "\x1b[5~"),
        (Home, "\x1b[H", "\x1b[H"),
        (End.shift().alt(), "\x1b[1;4F", "\x1b[1;4F"),
        (F(1), "\x1bOP", "\x1bOP"),
        (F(12), "\x1b[24~", "\x1b[24~"),
        (F(13), "\x1b[1;2P", "\x1b[1;2P"),
        (Char('a').shift(), "A", "\x1b[27;2;65~"),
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
            .pointer()
            .mouse(Mouse::Left, (col, 0))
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

#[test]
fn in_newline_mode_enter_is_two_bytes() {
    assert_eq!(Key::Enter.encode(&after("\x1b[20h").modes).unwrap(), "\r\n");
}

#[test]
fn keys_are_encoded_for_the_kitty_flags_in_force() {
    use Key::*;
    for (flags, key, wanted) in [
        (1, Enter, "\r"),
        (1, Enter.shift(), "\x1b[13;2u"),
        (1, BackTab, "\x1b[9;2u"),
        (1, Backspace.alt(), "\x1b[127;3u"),
        (1, Esc, "\x1b[27u"),
        (1, Char('A'), "A"),
        (1, Ctrl('i'), "\x1b[105;5u"),
        (1, Ctrl('C'), "\x1b[99;5u"),
        (1, Ctrl('é'), "\x1b[233;5u"),
        (1, Alt('A'), "\x1b[97;4u"),
        (1, Up, "\x1b[A"),
        (1, End.ctrl(), "\x1b[1;5F"),
        (1, Delete, "\x1b[3~"),
        (1, F(1), "\x1b[P"),
        (1, F(3).shift(), "\x1b[13;2~"),
        (1, F(12), "\x1b[24~"),
        (1, F(24), "\x1b[57387u"),
        (3, Char('a'), "a\x1b[97;1:3u"),
        (3, Enter, "\r"),
        (3, Left, "\x1b[D\x1b[1;1:3D"),
        (4, Ctrl('a'), "\x01"),
        (5, Ctrl('a').shift(), "\x1b[97:65;6u"),
        (8, Char('a'), "\x1b[97u"),
        (10, Enter, "\x1b[13u\x1b[13;1:3u"),
        (24, Char('a'), "\x1b[97;;97u"),
        (28, Char('A'), "\x1b[97:65;2;65u"),
        (24, Ctrl('a'), "\x1b[97;5u"),
    ] {
        let modes = with_kitty(&format!("\x1b[?1h\x1b[>{flags}u")).modes;
        assert_eq!(key.encode(&modes).unwrap(), wanted, "{key:?} under {flags}");
    }
    assert_eq!(
        Enter.shift().encode(&after("\x1b[>1u").modes).unwrap(),
        "\r"
    );
}

#[test]
fn each_screen_has_its_own_stack_of_kitty_flags() {
    for (raw, flags) in [
        ("", 0),
        ("\x1b[>1u\x1b[>8u", 8),
        ("\x1b[>1u\x1b[>8u\x1b[<u", 1),
        ("\x1b[>1u\x1b[>8u\x1b[<99u", 0),
        ("\x1b[=5u\x1b[=2;2u\x1b[=1;3u", 6),
        ("\x1b[>1u\x1b[?1049h", 0),
        ("\x1b[>1u\x1b[?1049h\x1b[>3u\x1b[?1049l", 1),
        ("\x1b[>1u\x1bc", 0),
    ] {
        let reply = with_kitty(&format!("{raw}\x1b[?u")).queries.pending;
        assert_eq!(reply, format!("\x1b[?{flags}u").as_bytes(), "{raw:?}");
    }
}

#[test]
fn each_thing_that_would_harm_the_next_program_is_named_until_it_is_undone() {
    for (on, off, name) in [
        #[cfg(unix)]
        ("\x1b[?1004h", "\x1b[?1004l", "focus reports on"),
        ("\x1b[>1u", "\x1b[<u", "kitty keys on"),
        (
            "\x1b[>1u\x1b[?47h\x1b[<u\x1b[?47l",
            "\x1b[=0u",
            "kitty keys on",
        ),
        ("\x1b[>4;2m", "\x1b[>4m", "modifyOtherKeys on"),
        ("\x1b[>4;1m", "\x1b[>4n", "modifyOtherKeys on"),
        ("\x1b[>4;1m", "\x1b[!p", "modifyOtherKeys on"),
        ("\x1b[2;99r", "\x1b[1;99r", "scroll region set"),
        ("\x1b[?7l", "\x1b[!p", "wrapping off"),
        ("\x1b[4h", "\x1b[4l", "insert mode on"),
        ("\x1b[20h", "\x1bc", "newline mode on"),
        ("\x1b[?67h", "\x1b[?67l", "Backspace sends Ctrl-H"),
        ("\x1b[?6h", "\x1b[?6l", "origin mode on"),
        ("\x1b7\x1b(0", "\x1b8", "line drawing on"),
        ("\x1b)0\x0e", "\x0f", "line drawing on"),
        ("\x1b[31m", "\x1b[39m", "colour or attribute on"),
        ("\x1b[4:3m", "\x1b[4:0m", "colour or attribute on"),
        ("\x1b[?2026h", "\x1b[?2026l", "in a synchronized update"),
        ("\x1b[?5h", "\x1b[?5l", "reverse video on"),
        ("\x1b[?5s\x1b[?5h", "\x1b[?5r", "reverse video on"),
        ("\x1b[?2031h", "\x1b[?2031l", "colour scheme reports on"),
        ("\x1b[?2048h", "\x1b[?25;2048l\x1b[?25h", "size reports on"),
        ("\x1b]8;;t\x07\x1b[m", "\x1b]8;id=1;\x1b\\", "link open"),
        ("\x1b]8;;t\x07", "\x1b[!p", "link open"),
        (
            "\x1b]9;4;1;50\x07",
            "\x1b]9;4;0;0\x07",
            "progress indicator on",
        ),
        (
            "\x1b]9;4;3\x07\x1b]9;4 done\x07",
            "\x1b]9;4;\x07",
            "progress indicator on",
        ),
        ("\x1b]9;4;2;0\x07", "\x1b]9;4\x07", "progress indicator on"),
        (
            "\x1b[?1000s\x1b[?1000h",
            "\x1b[?1000r",
            "mouse reporting on",
        ),
    ] {
        assert_eq!(after(on).unrestored(), [name], "{on:?}");
        assert_eq!(after(&format!("{on}\x1bc")).unrestored(), [""; 0], "{on:?}");
        assert_eq!(
            after(&format!("{on}{off}")).unrestored(),
            [""; 0],
            "{off:?}"
        );
    }
    assert_eq!(after("\x1b[5 q\x1b=\x1b[?1h\x1b)0").unrestored(), [""; 0]);
}

#[test]
fn a_saved_title_or_mouse_mode_comes_back() {
    let terminal =
        after("\x1b]0;shell\x07\x1b[22;0;0t\x1b[22;1t\x1b]0;vim\x07\x1b[23;0;0t\x1b[23;0;0t");
    assert_eq!(&*terminal.status.title, "shell");
    assert_eq!(
        after("\x1b[?1002h\x1b[?1000s\x1b[?1000h\x1b[?1000r")
            .modes
            .mouse,
        1002
    );
}

#[test]
fn win32_input_mode_is_never_relayed_at_any_split() {
    let raw = "a\x1b[?9001h\x1b[?1004;9001;25h\x1b[?19001h\x1b[?9001l\x1b\x1b[mé";
    for at in (0..=raw.len()).filter(|&at| raw.is_char_boundary(at)) {
        let mut relayed = Relayed::default();
        assert_eq!(
            relayed.pass(&raw[..at]) + &relayed.pass(&raw[at..]),
            "a\x1b[?1004;25h\x1b[?19001h\x1b[?9001l\x1b\x1b[mé"
        );
    }
}

#[test]
fn the_quickly_scanned_characters_are_all_narrow() {
    for c in '\0'..='\u{ffff}' {
        if super::scan::after_narrow(c.to_string().as_bytes()).1 == 1 {
            assert_eq!(super::Columns::columns(&c), 1, "{c:?}");
        }
    }
}
