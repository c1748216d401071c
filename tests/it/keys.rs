use expectty::{ErrorKind, Key, Session, session};

use crate::support::{fails, puppet};

/// Checks the bytes that reach a child which has printed `setup`.
#[track_caller]
fn assert_receives(setup: &str, act: impl FnOnce(&Session), wanted: &str) {
    let app = session!(puppet(&[
        "stty=raw -echo",
        &format!("say={setup}ready"),
        "keys"
    ]));
    app.expect("ready");
    act(&app);
    app.send("!");
    assert_eq!(
        app.expect(expectty::re("keys <(.*)>\n")).get(1).unwrap(),
        wanted.as_bytes().escape_ascii().to_string()
    );
}

#[test]
fn arrows_follow_the_cursor_key_mode() {
    let press = |app: &Session| {
        [Key::Down, Key::Down.ctrl(), Key::Char('é')]
            .into_iter()
            .for_each(|key| app.press(key))
    };
    assert_receives("", press, "\x1b[B\x1b[1;5Bé");
    assert_receives("\x1b[?1h", press, "\x1bOB\x1b[1;5Bé");
}

#[test]
fn a_paste_is_bracketed_if_asked_and_cannot_end_early() {
    assert_receives("", |app| app.paste("a\nb\r\n"), "a\rb\r");
    assert_receives(
        "\x1b[?2004h",
        |app| app.paste("a\x1b\x1b[201~b"),
        "\x1b[200~a[201~b\x1b[201~",
    );
}

#[test]
fn the_mouse_uses_the_encoding_asked_for() {
    let act = |app: &Session| {
        app.click(4, 2);
        app.scroll(4, 2, -2);
        app.scroll(4, 2, 1);
    };
    assert_receives(
        "\x1b[?1000;1006h",
        act,
        "\x1b[<0;5;3M\x1b[<0;5;3m\x1b[<64;5;3M\x1b[<64;5;3M\x1b[<65;5;3M",
    );
    assert_receives(
        "\x1b[?1000h",
        act,
        "\x1b[M %#\x1b[M#%#\x1b[M`%#\x1b[M`%#\x1b[Ma%#",
    );
}

#[test]
fn input_that_cannot_be_sent_is_a_clear_error() {
    let act = |app: &Session| {
        fails(
            app.try_click(1, 1),
            ErrorKind::Invalid,
            "tried to click at (1, 1), but the child has not turned mouse reporting on",
        );
        fails(
            app.try_scroll(1, 1, 3),
            ErrorKind::Invalid,
            "mouse reporting",
        );
        fails(
            app.try_press(Key::F(25)),
            ErrorKind::Invalid,
            "tried to press F(25), but function keys go from 1 to 24",
        );
        fails(
            app.try_press(Key::Ctrl('é').alt()),
            ErrorKind::Invalid,
            "Char('é').ctrl().alt()",
        );
    };
    assert_receives("", act, "");
    assert_receives(
        "\x1b[?1000h",
        |app| {
            _ = fails(
                app.try_click(120, 0),
                ErrorKind::Invalid,
                "outside the 120x40",
            )
        },
        "",
    );
}

#[test]
fn the_cursor_report_gives_the_true_position() {
    assert_receives("a\r\n日本\x1b[6n", |_| {}, "\x1b[2;5R");
}

#[test]
fn queries_can_go_unanswered() {
    let app = session!(
        puppet(&["stty=raw -echo", "say=\x1b[6n\x1b[cready", "keys"]).answer_queries(false)
    );
    app.expect("ready");
    app.send("!");
    app.expect("keys <>");
}

#[test]
fn the_key_after_escape_does_not_make_a_sequence_with_it() {
    need!("perl");
    let script = r#"$| = 1; system 'stty raw -echo'; print 'ready'; sysread STDIN, $key, 1;
        vec($in, 0, 1) = 1; print select($in, undef, undef, 0.04) ? '<alt>' : '<escape>'; <STDIN>"#;
    let app = session!(expectty::Spec::new("perl").args(["-e", script]));
    app.expect("ready");
    app.press(Key::Esc);
    app.press(Key::Char('q'));
    assert_eq!(app.expect(expectty::re("<.*>")).as_str(), "<escape>");
}

#[test]
fn each_button_a_hover_a_drag_and_the_focus_are_reported() {
    use expectty::Mouse;
    let act = |app: &Session| {
        app.mouse(Mouse::Right.ctrl(), 0, 1);
        app.mouse(Mouse::Middle.shift().alt(), 0, 1);
        app.mouse(Mouse::Hover, 0, 1);
        app.drag((3, 0), (1, 2));
        app.focus(false);
        app.focus(true);
        app.click_on("dy");
    };
    assert_receives(
        "\x1b[?1003;1004;1006h",
        act,
        "\x1b[<18;1;2M\x1b[<18;1;2m\x1b[<13;1;2M\x1b[<13;1;2m\x1b[<35;1;2M\
         \x1b[<0;4;1M\x1b[<32;3;2M\x1b[<32;2;3M\x1b[<0;2;3m\x1b[O\x1b[I\x1b[<0;4;1M\x1b[<0;4;1m",
    );
    assert_receives(
        "\x1b[?1000h",
        |app| app.mouse(Mouse::Right.ctrl(), 1, 1),
        "\x1b[M2\"\"\x1b[M3\"\"",
    );
}

#[test]
fn events_that_the_child_has_not_asked_for_are_refused() {
    use expectty::Mouse;
    let act = |app: &Session| {
        let hover =
            "tried to mouse Hover.ctrl() at (1, 1), but the child has not asked for moves with no";
        fails(
            app.try_mouse(Mouse::Hover.ctrl(), 1, 1),
            ErrorKind::Invalid,
            hover,
        );
        let drag = "tried to drag from (0, 0) to (1, 1), but the child has asked only for clicks, not for moves";
        fails(app.try_drag((0, 0), (1, 1)), ErrorKind::Invalid, drag);
        fails(
            app.try_drag((0, 0), (0, 40)),
            ErrorKind::Invalid,
            "outside the 120x40",
        );
        fails(
            app.try_focus(true),
            ErrorKind::Invalid,
            "has not turned focus reports on",
        );
        let absent = app.within(crate::support::BRIEF).try_click_on("absent");
        fails(
            absent,
            ErrorKind::Timeout,
            "expected \"absent\" on the screen",
        );
    };
    assert_receives("\x1b[?1000h", act, "");
}

#[test]
fn with_the_kitty_protocol_shift_enter_is_not_enter() {
    let script = ["stty=raw -echo", "say=\x1b[>1u\x1b[?uready", "keys"];
    for (on, wanted) in [(true, r"keys <\x1b[?1u\x1b[13;2u>"), (false, r"keys <\r>")] {
        let app = session!(puppet(&script).kitty_keyboard(on));
        app.expect("ready");
        app.press(Key::Enter.shift());
        app.send("!");
        app.expect(wanted);
    }
}
