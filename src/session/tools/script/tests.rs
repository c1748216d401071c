use super::{Action, Decoded, decode};
use crate::output::Output;
use crate::term::{Key, Terminal};

fn calls(mut input: &[u8]) -> String {
    let mut calls = Vec::new();
    while !input.is_empty() {
        match decode(input) {
            Decoded::Action(action, length) => {
                calls.push(action.to_string().replace("app.", ""));
                input = &input[length..];
            }
            Decoded::Other(length) => input = &input[length..],
            unfinished => return format!("{unfinished:?}"),
        }
    }
    calls.join(" ")
}

#[test]
fn what_a_key_sends_is_read_as_a_key_that_sends_the_same() {
    use Key::*;
    let named = [
        Enter, Tab, Backspace, Delete, Insert, Esc, Up, Left, Home, End, PageUp,
    ];
    let others = [
        F(1),
        F(4),
        F(5),
        F(10),
        F(12),
        F(20),
        Char('a'),
        Char('é'),
        Char('/'),
    ];
    let holds: [fn(Key) -> Key; 5] = [
        |it| it,
        Key::ctrl,
        Key::alt,
        Key::shift,
        |it| it.ctrl().shift(),
    ];
    for setup in ["", "\x1b[?1h", "\x1b[>4;2m", "\x1b[>1u", "\x1b[>31u"] {
        let terminal = Terminal::new((80, 24), true).with_kitty_keyboard(true);
        let mut output = Output::new(terminal, 1000);
        output.push(setup.as_bytes());
        let encode = |key: Key| key.encode(&output.view.terminal.modes);
        for key in named
            .into_iter()
            .chain(others)
            .flat_map(|it| holds.map(|hold| hold(it)))
        {
            // Two keys send each of these.
            let Some(sent) = encode(key)
                .ok()
                .filter(|sent| !["\x1b\x1b", "\x08"].contains(&&**sent))
            else {
                continue;
            };
            let read = match decode(sent.as_bytes()) {
                Decoded::Action(Action::Press(read), _) => read,
                Decoded::Action(Action::TypeKeys(text), _) => Char(text.parse().unwrap()),
                other => panic!("{key:?} after {setup:?} is {other:?}"),
            };
            let is_capital = setup == "\x1b[>4;2m" && read == Char('A');
            assert!(
                is_capital || encode(read) == Ok(sent),
                "{key:?} after {setup:?} is {read:?}"
            );
        }
    }
}

#[test]
fn input_becomes_statements_and_replies_become_nothing() {
    for (input, wanted) in [
        (
            &b"\"\\\xe2\x80\xae\r"[..],
            r#"type_keys("\""); type_keys("\\"); type_keys("\u{202e}"); press(Key::Enter);"#,
        ),
        (
            b"\x1b'\x1c\xe9\x1b",
            r#"press(Key::Alt('\'')); press(Key::Ctrl('\\')); send(b"\xe9"); press(Key::Esc);"#,
        ),
        (
            b"\x1b[1;6A\x1b[99~",
            r#"press(Key::Up.ctrl().shift()); send(b"\x1b[99~");"#,
        ),
        (b"\x1b[200~a\r\x1b[A\x1b[201~", r#"paste("a\n\u{1b}[A");"#),
        (
            b"\x1b[<0;4;5M\x1b[<0;4;5m\x1b[M %#\x1b[M#%#",
            "click(3, 4); click(4, 2);",
        ),
        (
            b"\x1b[<18;1;2M",
            "mouse(expectty::Mouse::Right.ctrl(), 0, 1);",
        ),
        (b"\x1b[<64;1;1M\x1b[O", "scroll(0, 0, -1); focus(false);"),
        (
            b"\x1b[5;1R\x1b[?62;4c\x1b[?1u\x1b]11;rgb:0/0/0\x07\x1bP>|x\x1b\\\x1b[57441;2u",
            "",
        ),
        (b"\x1b[1;", "Unfinished"),
        (b"\xe6\x97", "Unfinished"),
        (b"\x1b[200~a", "UnfinishedPaste"),
    ] {
        assert_eq!(calls(input), wanted);
    }
}

#[test]
fn any_input_is_read_to_its_end() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let byte = |_| {
            random
                .choice(*b"\x1b\x1b[[OP]M<0129;:~u\\\x07\r\xe6\x97\xff")
                .unwrap()
        };
        let input: Vec<u8> = (0..12).map(byte).collect();
        if let Decoded::Action(_, length) | Decoded::Other(length) = decode(&input) {
            assert!((1..=input.len()).contains(&length), "{input:?}");
        }
    }
}
