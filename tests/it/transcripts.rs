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
    app.wait_exit();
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
    app.wait_exit();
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
    app.wait_exit();
    fails(
        app.try_transcript(),
        ErrorKind::Invalid,
        "tried to draw the transcript, but it has more than 60000 rows or 8000000 cells: start from a later mark",
    );
}
