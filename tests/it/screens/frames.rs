//! Every screen that the child has shown, and what a screen has beside its cells.

use expectty::{ErrorKind, Screen, session};

use crate::support::{LONG, fails, puppet};
#[cfg(unix)]
use crate::support::{is_rerun, outcome, rerun};

fn texts(frames: &[Screen]) -> Vec<String> {
    frames.iter().map(Screen::text).collect()
}

#[test]
fn a_screen_that_waits_for_input_is_a_frame_on_every_system() {
    let app = session!(puppet(&["say=one", "wait", "say=\x1b[Htwo"]));
    app.expect_screen("one");
    let mark = app.mark();
    app.send_line("");
    app.wait_success();
    assert!(texts(&app.frames()).iter().any(|it| it.contains("one")));
    assert_eq!(app.since(mark).frames().last(), Some(&app.screen()));
    assert_eq!(app.since(app.mark()).frames(), []);
}

#[test]
#[cfg(unix)]
fn frames_are_the_same_however_the_output_is_shaken() {
    let steps: Vec<_> = (0..40)
        .map(|step| format!("é {step:2} ⚠\u{fe0f}"))
        .collect();
    let app = session!(puppet(&[&format!("say={}", steps.join("\r"))]).timeout(LONG));
    app.wait_success();
    assert_eq!(texts(&app.frames()), steps);
    for seed in ["1", "2", "3"].into_iter().filter(|_| !is_rerun()) {
        outcome(rerun().env("EXPECTTY_SHAKE", seed), true);
    }
}

#[test]
#[cfg(unix)]
fn frames_stop_short_of_an_open_update_and_follow_a_resize() {
    let script = ["say=abcdef", "wait", "say=!\x1b[?2026hhalf", "hang"];
    let app = session!(puppet(&script).size(9, 3).echo(false));
    app.expect("abcdef");
    app.resize(4, 3);
    app.send_line("");
    app.expect("half");
    assert_eq!(texts(&app.frames()), ["abcdef", "abcd\nef!"]);
}

#[test]
#[cfg(unix)]
fn all_that_was_shown_before_the_history_was_cut_is_still_known() {
    let start = "say=\x07\x1b]52;c;aGk=\x07\x1b[6 q\x1b]8;;a\x07title\x1b]8;;b\x07\n";
    let flood = "repeat=150000,\r\x1b[31mwörking\x1b[m\x07";
    let script = [start, flood, "say=\x1b[2K\r> ", "wait", "say=\r1\r2 3"];
    let spec = puppet(&script).echo(false).history(100_000).timeout(LONG);
    let app = session!(spec.background(255, 255, 254));
    // A search of the text could begin after the flood has pushed its start out of the history.
    app.wait_screen(|screen| screen.row(1) == ">" && screen.cursor() == (2, 1));
    let part = app.since(app.mark());
    app.send_line("");
    app.wait_success();
    let frames = part.frames();
    assert_eq!(texts(&frames), ["title\n1", "title\n2 3"]);
    assert_eq!(frames[0].cell(0, 0).unwrap().link(), Some("a"));
    for shown in [&frames[1], &app.screen(), &part.transcript()] {
        assert_eq!(
            (shown.bells(), shown.clipboard(), shown.cursor_shape()),
            (150_001, Some("hi"), expectty::CursorShape::Bar)
        );
        let (col, row) = shown.find("3").unwrap();
        assert_eq!(shown.cell(col, row).unwrap().link(), Some("b"));
        let svg = shown.to_svg();
        assert!(
            svg.contains(r##"fill="#fffffe""##) && !svg.contains("#e5e5e5"),
            "{svg}"
        );
    }
    fails(
        app.try_frames(),
        ErrorKind::HistoryDropped,
        "tried to draw the frames",
    );
}

#[test]
#[cfg_attr(windows, ignore = "ConPTY joins frames")]
fn frames_past_their_limit_are_refused() {
    let app = session!(
        puppet(&["repeat=2000,x", "repeat=3000,\ra\rb\rc"])
            .size(2000, 1)
            .timeout(LONG)
    );
    app.wait_success();
    fails(
        app.try_frames(),
        ErrorKind::Invalid,
        "tried to draw the frames, but they take more than 256 MiB: start from a later mark",
    );
}

#[test]
#[cfg(unix)]
fn a_wait_sees_a_bell_and_a_copy_of_a_mebibyte() {
    let script = [
        "wait",
        "say=\x07",
        "wait",
        "say=\x1b]52;c;",
        "repeat=349526,YWJj",
        "say=\x07",
        "hang",
    ];
    let app = session!(puppet(&script).echo(false).history(1000).timeout(LONG));
    app.send_line("");
    app.wait_screen(|screen| screen.bells() == 1);
    app.send_line("");
    let screen = app.wait_screen(|screen| screen.clipboard().is_some());
    assert!(screen.clipboard() == Some(&"abc".repeat(349_526)));
    assert_eq!(screen.bells(), 1);
}
