use expectty::{Color, ErrorKind, session};

use crate::support::{LONG, fails, puppet};

fn numbered(lines: std::ops::RangeInclusive<u32>) -> String {
    lines
        .map(|line| format!("line {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
#[cfg_attr(windows, ignore = "ConPTY may not send rows that scroll away at once")]
fn a_transcript_has_every_row_once_as_a_person_saw_it() {
    let status = |step: u8| format!("say=\x1b[2A\x1b[Jlog {step}\n[box]\n[step {step}]\n");
    let app = session!(
        puppet(&[
            "say=\x1b[32mN\x08NA\x08A_\x08M\x1b[m\n10%\r99%\rdone\n",
            "lines=30",
            "say=\x1b[?1049hpager\n\n\n\n\n\n\x1b[?1049l[box]\n[step 0]\n",
            &status(1),
            &status(2),
        ])
        .size(20, 4)
    );
    app.wait_success();
    let all = app.transcript();
    assert_eq!(
        all.text(),
        format!(
            "NAM\ndone\n{}\nlog 1\nlog 2\n[box]\n[step 2]",
            numbered(1..=30)
        )
    );
    assert_eq!(
        (all.size(), all.cursor(), all.find("line 30")),
        ((20, 37), (0, 36), Some((0, 31)))
    );
    assert_eq!(all.cell(0, 0).unwrap().foreground(), Color::Indexed(2));
}

#[test]
#[cfg(unix)]
fn through_a_mark_it_starts_at_the_cursor_even_after_a_flood() {
    let script = ["lines=200000", "say=\x1b[1mname? ", "wait", "lines=9"];
    let app = session!(puppet(&script).size(20, 4).history(100_000).timeout(LONG));
    app.expect_screen("name? ");
    let mark = app.mark();
    app.send_line("tom");
    app.wait_success();
    let part = app.since(mark).transcript();
    assert_eq!(part.text(), format!("      tom\n{}", numbered(1..=9)));
    assert!(part.cell(6, 0).unwrap().is_bold() && !part.cell(0, 0).unwrap().is_bold());
    fails(
        app.try_transcript(),
        ErrorKind::HistoryDropped,
        "tried to draw the transcript, but the output",
    );
}

#[test]
#[cfg(unix)]
fn a_transcript_stays_right_across_resizes() {
    let long = "0123456789日本語abcdefghij";
    let first = format!("say={long}\n{long}\n{long}$ ");
    let app = session!(puppet(&[&first, "wait", "lines=5", "say=> ", "hang"]).size(11, 4));
    app.expect("$ ");
    let mark = app.mark();
    app.resize(7, 3);
    app.send_line("typed");
    app.expect("> ");
    app.resize(40, 5);
    let lines = numbered(1..=5);
    assert_eq!(
        app.transcript().text(),
        format!("{long}\n{long}\n{long}$ typed\n{lines}\n>")
    );
    assert_eq!(
        app.since(mark).transcript().text().trim_start(),
        format!("typed\n{lines}\n>")
    );
}

#[test]
fn a_transcript_past_its_limits_is_refused() {
    let app = session!(puppet(&["lines=4000"]).size(2000, 5).timeout(LONG));
    app.wait_success();
    fails(
        app.try_transcript(),
        ErrorKind::Invalid,
        "tried to draw the transcript, but it has more than 60000 rows or 8000000 cells: start from a later mark",
    );
}

#[test]
#[cfg(unix)]
fn a_screen_and_a_transcript_stop_short_of_what_is_still_open() {
    if crate::support::reran_patiently() {
        return;
    }
    for open in ["\x1b[?2026h\x1b]2;new\x07\rnew", "\x1b]2;new"] {
        let script = ["say=\x1b]2;old\x07old", &format!("say={open}"), "hang"];
        let app = session!(puppet(&script));
        app.raw().expect(open);
        for shown in [app.screen(), app.transcript()] {
            assert_eq!((shown.title(), &*shown.text()), ("old", "old"), "{open:?}");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_transcript_has_a_title_from_before_the_history_that_is_kept() {
    let title = "say=\x1b]2;first\x07\x1b[22t\x1b]2;second\x07";
    let script = [title, "lines=200000", "say=> ", "wait", "say=\x1b[23t"];
    let app = session!(puppet(&script).history(100_000).timeout(LONG));
    app.expect_screen("> ");
    let part = app.since(app.mark());
    assert_eq!(part.transcript().title(), "second");
    app.send_line("");
    app.wait_success();
    assert_eq!(part.transcript().title(), "first");
}

#[test]
#[cfg(unix)]
fn a_transcript_from_a_mark_inside_a_sequence_has_no_part_of_it() {
    // The command is longer than the distance between two saved states of the terminal.
    let script = [
        "say=\x1b]2;",
        "repeat=200000,x",
        "say=!",
        "wait",
        "say=\x07text",
    ];
    let app = session!(puppet(&script).echo(false).timeout(LONG));
    app.raw().expect("!");
    let part = app.since(app.mark());
    app.send_line("");
    app.wait_success();
    assert_eq!(part.transcript().text(), "text");
}

#[test]
#[cfg(unix)]
fn ask_has_the_rows_that_leave_a_region_below_a_header_and_a_transcript_has_not() {
    let header = "say=header\x1b[2;6r\x1b[2H> ";
    let app = session!(puppet(&[header, "wait", "lines=20", "say=> ", "wait"]).size(20, 6));
    app.expect("> ");
    assert_eq!(app.ask("list", "> "), numbered(1..=20) + "\n");
    let shown = format!("header\n{}\n>", numbered(17..=20));
    assert_eq!(app.transcript().text(), shown);
}
