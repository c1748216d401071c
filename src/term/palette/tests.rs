use super::Theme;
use crate::output::Output;
use crate::term::Terminal;
use crate::term::tests::after;

/// Commands are separated by `|`, and one that starts with an escape is sent as it is.
fn commands(list: &str) -> String {
    let whole = |it: &str| {
        if it.starts_with('\x1b') {
            it.to_owned()
        } else {
            format!("\x1b]{it}\x07")
        }
    };
    list.split('|').map(whole).collect()
}

#[test]
fn a_changed_colour_is_named_until_it_is_put_back_in_any_way() {
    let many: String = (0..20).map(|index| format!(";{index};red")).collect();
    let many = format!("4{many}|104;0;1;2;3;4;5;6;7;8;9;10;11;12;13;14;15;16;17;18");
    for (change, undo, name) in [
        ("4;1;red", "104", "palette"),
        ("4;1;?;255;#fff|104;1", "104;7;255", "palette"),
        ("4;1;?|4;1;red", "4;1;rgb:cdcd/0000/0000", "palette"),
        ("4;1;#cd0000", "\x1b[!p", "palette"),
        ("12;?|12;red", "12;#e5e5e5", "cursor colour"),
        (&many, "104;19", "palette"),
        ("\x1b[#P|4;1;red", "\x1b[#Q", "palette"),
        ("10;red|111", "110", "foreground colour"),
        ("10;?|10;#000", "10;rgb:e5e5/e5e5/e5e5", "foreground colour"),
        ("10;?|10;#e5e5e4", "10;#E5E5E5", "foreground colour"),
        ("10;?;?|10;;white", "11;rgb:0/00/000", "background colour"),
        ("30001|11;red|30001|30101", "30101", "background colour"),
        ("12;red", "112;", "cursor colour"),
        ("11;red;blue|111", "112", "cursor colour"),
        // The value was guessed, or was told when it had been changed already.
        ("11;#000000", "111", "background colour"),
        ("11;#123456|11;?|11;#123456", "111", "background colour"),
        ("11;red|11;?|11;#000000", "111", "background colour"),
    ] {
        let left = |list: &str| after(&commands(list)).unrestored();
        assert_eq!(left(change), [format!("{name} changed")], "{change:?}");
        for undo in [undo, "\x1bc"] {
            assert_eq!(left(&format!("{change}|{undo}")), [""; 0], "{change:?}");
        }
    }
}

#[test]
fn queries_are_answered_to_suit_the_background() {
    let replies = |background, raw: &str| {
        let terminal = Terminal::new((9, 9), true).with_theme(Theme::new(background));
        let mut output = Output::new(terminal, 1000);
        output.push(raw.as_bytes());
        String::from_utf8(output.view.terminal.queries.pending).unwrap()
    };
    let colours = "\x1bc\x1b]10;?;?\x07";
    let scheme = "\x1b[?996n\x1b[?2031$p";
    for (background, text, paper, told) in [
        (None, "e5e5", "0000/0000/0000", "\x1b[?2031;0$y"),
        (
            Some((0, 0, 255)),
            "e5e5",
            "0000/0000/ffff",
            "\x1b[?997;1n\x1b[?2031;2$y",
        ),
        (
            Some((253, 246, 1)),
            "0000",
            "fdfd/f6f6/0101",
            "\x1b[?997;2n\x1b[?2031;2$y",
        ),
    ] {
        let wanted = format!("\x1b]10;rgb:{text}/{text}/{text}\x07\x1b]11;rgb:{paper}\x07");
        assert_eq!(replies(background, colours), wanted);
        assert_eq!(replies(background, scheme), told);
    }
    assert_eq!(
        replies(None, "\x1b]11;#102030\x07\x1b]11;?\x1b\\"),
        "\x1b]11;rgb:1010/2020/3030\x1b\\"
    );
    assert_eq!(
        replies(None, "\x1b[?5$p\x1b[?2048$p"),
        "\x1b[?5;0$y\x1b[?2048;0$y"
    );
    assert_eq!(replies(None, "\x1b]52;c;YQ==\x07\x1b]52;c;?\x07"), "");
}
