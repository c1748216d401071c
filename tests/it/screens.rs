mod frames;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod xterm;

use expectty::{ErrorKind, line, re, session};

use crate::support::{BRIEF, fails, panic_message, puppet};

#[test]
fn the_screen_shows_what_a_person_would_see() {
    let app = session!(puppet(&["say=Report\n10%\r99%\n\n  name? ", "hang"]).size(40, 10));
    let screen = app.expect_screen("name? ");
    insta::assert_snapshot!(screen, @r"
    Report
    99%

      name?
    ");
    assert_eq!(
        (screen.size(), screen.row(1), screen.row(9)),
        ((40, 10), "99%".into(), "".into())
    );
    assert_eq!(
        (
            screen.find("name"),
            screen.find(re(r"\d+%")),
            screen.find("10%")
        ),
        (Some((2, 3)), Some((0, 1)), None)
    );
    assert!(screen.contains(line("99%")) && !screen.contains(line("99")));
    assert!(screen.cell(40, 0).is_none() && panic_message(|| screen.row(10)).contains("no row 10"));
    app.wait_screen(|screen| screen.cursor() == (8, 3));
    app.expect("Report");
}

#[test]
#[cfg_attr(wine, ignore = "Wine's console ends a full row with a newline")]
fn a_search_sees_across_wrapped_rows() {
    let screen = session!(puppet(&["say=12345678 wrapped here\n"]).size(10, 5))
        .expect_screen("wrapped here");
    assert_eq!(
        (screen.find("wrapped"), screen.row(0)),
        (Some((9, 0)), "12345678 w".into())
    );
}

#[test]
fn a_screen_that_never_comes_is_a_timeout_or_an_exit() {
    let app = session!(puppet(&["say=shown", "wait"]));
    app.expect("shown");
    let error = app.within(BRIEF).try_expect_screen("other").unwrap_err();
    assert_eq!((error.kind(), error.text()), (ErrorKind::Timeout, "shown"));
    app.send_line("");
    fails(
        app.try_wait_screen(|_| false),
        ErrorKind::Exited,
        "expected a screen that passes the check",
    );
}

#[test]
#[cfg_attr(wine, ignore = "Wine stores the child's escapes as characters")]
fn cells_have_colours_and_attributes() {
    use expectty::Color;
    let app = session!(puppet(&[
        "say=\x1b]0;a title\x07\x1b[1;31;48;2;1;2;3mr\x1b[0;4;7m日\x1b[m.",
        "hang"
    ]));
    let screen = app.wait_screen(|screen| screen.contains(".") && screen.title() == "a title");
    let [red, wide, half, plain] = [0, 1, 2, 3].map(|col| screen.cell(col, 0).unwrap());
    assert_eq!(
        (red.text(), red.foreground(), red.background()),
        ("r", Color::Indexed(1), Color::Rgb(1, 2, 3))
    );
    assert!(red.is_bold() && !wide.is_bold() && wide.is_underlined() && wide.is_inverse());
    assert_eq!(
        (wide.text(), half.text(), plain.foreground()),
        ("日", "", Color::Default)
    );
}

#[test]
#[cfg(unix)]
fn half_of_a_synchronized_update_is_never_seen() {
    if crate::support::reran_at_scale(20) {
        return;
    }
    let app = session!(
        puppet(&[
            "say=old\x1b[?2026h\rhalf",
            "wait",
            "say=\rwhole\x1b[?2026l",
            "hang"
        ])
        .echo(false)
    );
    app.expect("half");
    assert_eq!(app.screen().text(), "old");
    let report = fails(
        app.within(BRIEF).try_expect_screen("half"),
        ErrorKind::Timeout,
        "on the screen",
    );
    assert!(report.contains("in a synchronized update"), "{report}");
    app.send_line("");
    app.expect_screen("whole");
}

#[test]
#[cfg_attr(wine, ignore = "Wine cannot resize")]
fn resize_changes_the_screen_after_earlier_output() {
    let app = session!(puppet(&["say=\x1b[99Cx\n", "hang"]).size(10, 5));
    app.expect("x\n");
    app.resize(30, 8);
    let screen = app.expect_screen("x");
    assert_eq!((screen.size(), screen.find("x")), ((30, 8), Some((9, 0))));
    fails(app.try_resize(0, 5), ErrorKind::Invalid, "0x5");
}

#[test]
#[cfg(unix)]
fn assert_restored_names_each_thing_that_is_left() {
    let set = "say=\x1b[?25l\x1b[?1049h\x1b[?1002h\x1b[?2004h";
    let careless = session!(puppet(&["stty=raw -echo", set]));
    careless.wait_success();
    assert_eq!(
        panic_message(|| careless.assert_restored())
            .lines()
            .next()
            .unwrap(),
        "expected the terminal to be restored, but it was left with: echo off, raw mode, cursor \
         hidden, alternate screen, mouse reporting on, bracketed paste on"
    );
    let tidy = session!(puppet(&[
        "stty=raw -echo",
        set,
        "say=\x1b[?1049;1002;2004l\x1b[?25h",
        "stty=sane"
    ]));
    tidy.wait_success();
    tidy.assert_restored();
}

#[test]
#[cfg(unix)]
fn the_smallest_and_largest_sizes_work() {
    for (cols, rows) in [(1, 1), (2000, 1), (1, 2000), (2000, 2000)] {
        let app = session!(
            puppet(&["say=日e\u{301}\t\x1b[9999;9999Hx"])
                .size(cols, rows)
                .timeout(crate::support::LONG)
        );
        app.wait_success();
        assert_eq!(app.screen().cell(cols - 1, rows - 1).unwrap().text(), "x");
    }
}

#[test]
#[cfg(unix)]
fn half_of_an_update_that_a_resize_forced_onto_the_screen_does_not_pass() {
    if crate::support::reran_at_scale(20) {
        return;
    }
    let script = [
        "say=old\x1b[?2026h\rhalf",
        "wait",
        "say=\x1b[?2026l",
        "hang",
    ];
    let app = session!(puppet(&script));
    app.expect("half");
    app.resize(50, 10);
    fails(
        app.within(BRIEF).try_expect_screen("half"),
        ErrorKind::Timeout,
        "on the screen",
    );
    app.send_line("");
    app.expect_screen("half");
}

/// Prints on the child's terminal, through `act`, for as long as a slow resize takes.
#[cfg(unix)]
fn during_a_resize(act: impl Fn(&expectty::Session, &mut std::fs::File)) {
    if crate::support::reran_unshaken() {
        return;
    }
    let slow = "repeat=40000,\x1b[9;9Hslow to draw\x1b[H";
    let script = ["stty=raw -echo", slow, "say=drawn", "keys"];
    let app = session!(puppet(&script).size(2000, 20).timeout(crate::support::LONG));
    app.expect("drawn");
    let mut terminal = std::fs::File::options()
        .write(true)
        .open(app.tty_name())
        .unwrap();
    std::thread::scope(|scope| {
        let resize = scope.spawn(|| app.resize(2000, 21));
        while !resize.is_finished() {
            act(&app, &mut terminal);
        }
    });
    // Output that was read in the middle of the resize would have left the two cursors apart.
    std::io::Write::write_all(&mut terminal, b"\x1b[6n").unwrap();
    let (col, row) = app.screen().cursor();
    app.send("!");
    app.expect(format!(r"keys <\x1b[{};{}R>", row + 1, col + 1));
}

#[test]
#[cfg(unix)]
fn output_that_comes_during_a_resize_waits_for_it() {
    use std::io::Write;
    during_a_resize(|_, terminal| terminal.write_all(b"x").unwrap());
}

#[test]
#[cfg(unix)]
fn a_mark_is_current_while_another_thread_resizes() {
    use std::io::Write;
    during_a_resize(|app, terminal| {
        terminal.write_all(b"\rbefore\r").unwrap();
        let mark = app.mark();
        terminal.write_all(b"after").unwrap();
        assert_eq!(app.since(mark).text(), "\nafter");
    });
}
