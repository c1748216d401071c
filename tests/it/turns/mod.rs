//! Taking turns.

#[cfg(target_os = "linux")]
mod exact;
mod marks;

use expectty::{ErrorKind, Key, Session, re, session};

use crate::support::{BRIEF, fails, is_rerun, outcome, puppet, rerun};

#[test]
fn a_view_can_enter_and_leave_lockstep_and_keeps_its_read_position() {
    let app = session!(puppet(&["greet", "say=ready", "repeat=endless,noise\n"]));
    let in_step = app.lockstep(true);
    assert_eq!(in_step.screen().text(), "name?");
    in_step.expect("name");
    assert_eq!(app.expect("? ").before(), "");
    in_step.type_keys("tom\r");
    app.expect("hello, tom!");
    app.expect("noise");
    fails(
        in_step.within(BRIEF).try_screen(),
        ErrorKind::Timeout,
        "draw the screen",
    );
    assert!(in_step.lockstep(false).screen().contains("noise"));
}

#[test]
fn press_until_stops_at_the_first_screen_that_passes() {
    let app = session!(puppet(&["say=> ", "answer"]));
    let answers = |screen: &expectty::Screen| screen.find_all("got <>").len();
    assert_eq!(
        answers(&app.press_until(Key::Enter, |it| answers(it) >= 3)),
        3
    );
    assert_eq!(
        answers(&app.press_until(Key::Enter, |it| answers(it) >= 2)),
        3
    );
    assert_eq!(answers(&app.wait_idle()), 3);
}

#[test]
fn press_until_fails_once_the_child_has_ended() {
    let app = session!(puppet(&["greet"]));
    fails(
        app.try_press_until(Key::Enter, |_| false),
        ErrorKind::Exited,
        "press_until",
    );
}

#[test]
fn an_invalid_pattern_to_ignore_fails_the_start() {
    fails(
        Session::spawn(puppet(&[]).ignore(re("("))),
        ErrorKind::Invalid,
        "regex",
    );
}

#[test]
fn any_other_value_of_expectty_idle_is_an_error() {
    if is_rerun() {
        fails(
            Session::spawn(puppet(&[])),
            ErrorKind::Invalid,
            "but must be timed or exact",
        );
    } else {
        outcome(rerun().env("EXPECTTY_IDLE", "fast"), true);
    }
}

#[test]
#[cfg(unix)]
fn where_idleness_is_timed_a_slow_start_is_waited_for_and_a_silent_child_is_typed_at() {
    use crate::support::sh;
    if !is_rerun() {
        outcome(rerun().env("EXPECTTY_IDLE", "timed"), true);
        return;
    }
    let slow =
        session!(sh("sleep 2.5; printf 'name? '; read x; echo hello; read x").lockstep(true));
    slow.resize(50, 10);
    slow.send_line("tom");
    assert_eq!(slow.screen().text(), "name? tom\nhello");
    let report = fails(
        slow.within(BRIEF).try_expect("never"),
        ErrorKind::Timeout,
        "did not appear",
    );
    assert!(
        report.contains("\nidleness  timed, since EXPECTTY_IDLE is timed\n"),
        "{report}"
    );

    let silent = session!(expectty::Spec::new("cat").lockstep(true));
    silent.send_line("x");
    assert_eq!(silent.screen().text(), "x\nx");
}

#[tokio::test(flavor = "current_thread")]
async fn wait_idle_async_lets_a_server_on_the_same_runtime_answer() {
    use tokio::io::AsyncWriteExt;
    let server = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let fetch = format!("fetch={}", server.local_addr().unwrap());
    tokio::spawn(async move { server.accept().await?.0.write_all(b"served\n").await });
    let app = session!(puppet(&[&fetch, "greet"]).lockstep(true));
    assert_eq!(app.wait_idle_async().await.unwrap().text(), "served\nname?");
    app.enter("tom");
    app.expect("hello, tom!");
}
