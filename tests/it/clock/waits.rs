//! How the test's calls move the child's time.

use std::time::{Duration, Instant};
use std::{io, thread};

use expectty::{ErrorKind, Key, Spec, child, session};

use super::due::{assert_fires_in_30_s, ms};
use crate::support::{fails, puppet, reran_at_scale, sh};

const HOUR: Duration = Duration::from_secs(3600);

fn clocked(script: &[&str]) -> Spec {
    puppet(script).virtual_clock(true)
}

#[test]
fn a_descendant_behind_a_shell_follows_it() {
    assert_fires_in_30_s(sh("echo armed; sleep 30 | cat; echo fired; read line"));
    assert_fires_in_30_s(sh(
        "echo armed; (setsid sh -c 'sleep 30; echo fired' &); read line",
    ));
}

#[test]
fn the_start_and_each_input_take_the_settle_time_and_further_looks_take_none() {
    let app = session!(clocked(&["say=ready", "answer"]));
    assert_eq!(app.elapsed(), ms(0));
    for _ in 0..3 {
        assert!(app.screen().contains("ready") && app.contains("ready"));
        assert_eq!(app.elapsed(), ms(120));
    }
    app.send_line("one");
    app.send_line("two");
    assert_eq!(app.elapsed(), ms(240));
    app.type_keys("abc");
    assert!(app.within(ms(2000)).screen().contains("abc"));
    assert_eq!(app.elapsed(), ms(480));
    app.advance(HOUR);
    assert_eq!(app.elapsed(), HOUR + ms(480));
}

#[test]
fn a_look_gives_a_late_answer_up_to_half_a_second() {
    for (nap, is_shown, elapsed) in [
        (100, true, 120),
        (400, true, 400),
        (550, false, 500),
        (5000, false, 120),
    ] {
        let app = session!(clocked(&[&format!("nap={nap}"), "say=late", "wait"]));
        assert_eq!(
            (app.contains("late"), app.elapsed()),
            (is_shown, ms(elapsed))
        );
    }
}

#[test]
fn an_input_waits_until_the_child_listens() {
    let app = session!(clocked(&["say=loading ", "nap=7000", "greet"]));
    assert_eq!(app.screen().text(), "loading");
    app.send_line("tom");
    assert_eq!(app.elapsed(), ms(7000));
    app.wait_success();
    assert_eq!(app.text(), "loading name? tom\nhello, tom!\n");

    let app = session!(clocked(&["nap=6000000", "greet"]));
    fails(
        app.try_send_line("tom"),
        ErrorKind::Timeout,
        "did not come to wait for input",
    );
}

#[test]
fn time_stands_while_the_child_works_and_while_the_test_does() {
    let app = session!(
        child!(|| {
            let began = Instant::now();
            thread::spawn(|| thread::sleep(ms(1)));
            let sum: u64 = (0..5_000_000).map(std::hint::black_box).sum();
            println!("{sum} took {:?}", began.elapsed());
            io::stdin().lines().next();
            println!("then {}", began.elapsed().as_millis());
        })
        .virtual_clock(true)
    );
    assert!(app.screen().contains("took 0ns"));
    thread::sleep(ms(50));
    app.send_line("");
    app.expect("then 120\n");
}

#[test]
fn timers_of_several_processes_fire_in_order() {
    let script = "for n in 5 3 9 1 7 2 8 4 6; do (sleep 1.00$n; printf $n) & done; wait";
    let app = session!(sh(script).virtual_clock(true));
    app.wait_success();
    assert_eq!((app.text(), app.elapsed()), ("123456789".into(), ms(1009)));
}

#[test]
fn a_wait_jumps_to_what_it_waits_for_and_no_further() {
    let app =
        session!(clocked(&["nap=1800000", "say=one", "nap=1", "say=two", "hang"]).timeout(HOUR));
    app.expect("one");
    assert_eq!((app.elapsed(), app.text()), (HOUR / 2, "one".into()));
}

#[test]
fn a_timeout_is_in_the_childs_time_and_the_report_says_so() {
    if reran_at_scale(1) {
        return;
    }
    let app = session!(clocked(&["say=waiting", "nap=4000000", "say=late"]).timeout(HOUR));
    let report = fails(app.try_expect("late"), ErrorKind::Timeout, "did not appear");
    assert_eq!(app.elapsed(), HOUR);
    let clock = "clock     virtual: 3600s of the child's time have passed, and its next timer is due in 400s";
    let hint = "hint      the wait covered at most 3600s of the child's time. For what comes later, call advance first";
    for part in [clock, hint, "silent for 3600s"] {
        assert!(report.contains(part), "{report}");
    }
    app.expect("late");
}

#[test]
fn in_lockstep_a_wait_fails_early_only_once_no_timer_is_left() {
    let script = ["spawn", "nap=2000", "say=late", "end", "wait"];
    let app = session!(clocked(&script).lockstep(true));
    app.expect("late");
    fails(
        app.try_expect("never"),
        ErrorKind::Idle,
        "the child is idle",
    );
    assert_eq!(app.elapsed(), ms(2000));
}

#[test]
fn wait_quiet_counts_the_childs_time() {
    let app = session!(clocked(&[
        "nap=900", "say=a", "nap=900", "say=b", "nap=1100", "say=c"
    ]));
    app.wait_quiet(ms(1000));
    assert_eq!((app.elapsed(), app.text()), (ms(2800), "ab".into()));
}

#[test]
fn assert_stays_sees_every_screen_that_the_child_slept_on() {
    let script = [
        "say=good",
        "nap=60000",
        "say=\rbad ",
        "nap=1",
        "say=\rgood",
        "hang",
    ];
    let app = session!(clocked(&script));
    app.assert_stays(ms(59_879), |screen| screen.contains("good"));
    assert_eq!(app.elapsed(), ms(59_999));
    let stayed = app.try_assert_stays(HOUR, |screen| screen.contains("good"));
    fails(stayed, ErrorKind::Changed, "one did not, after 1ms");
}

#[test]
fn assert_stays_sees_the_screens_that_its_check_has_waited_through() {
    let app = session!(clocked(&[
        "say=good",
        "wait",
        "say=bad",
        "nap=200",
        "say=\rfixed",
        "wait"
    ]));
    let mut is_first = true;
    let stayed = app.try_assert_stays(HOUR, |screen| {
        if std::mem::take(&mut is_first) {
            app.send_line("");
            app.expect("fixed");
        }
        !screen.contains("bad")
    });
    fails(stayed, ErrorKind::Changed, "one did not");
}

#[test]
fn the_screen_from_before_an_input_is_no_answer_while_the_child_sleeps() {
    let script = [
        "stty=-echo",
        "say=saved",
        "wait",
        "nap=3000",
        "say=\rerror",
        "wait",
    ];
    let app = session!(clocked(&script));
    app.send_line("");
    fails(
        app.try_expect_screen("saved"),
        ErrorKind::Timeout,
        "did not appear",
    );

    let app = session!(clocked(&["stty=-echo", "say=saved", "wait", "hang"]).lockstep(true));
    app.send_line("");
    fails(
        app.try_expect_screen("saved"),
        ErrorKind::Timeout,
        "before the last input too",
    );
}

#[test]
fn advance_ends_with_the_child() {
    let app = session!(clocked(&["say=up", "nap=5000", "exit=3"]));
    app.advance(HOUR);
    assert_eq!(
        (app.elapsed(), app.exit_status().unwrap().code()),
        (ms(5000), Some(3))
    );
    app.advance(HOUR);
    fails(
        app.try_advance(Duration::MAX),
        ErrorKind::Invalid,
        "100 years",
    );
}

#[test]
fn the_other_ways_to_talk_work_on_it() {
    let app = session!(clocked(&[
        "tick=20",
        "say=> ",
        "wait",
        "nap=3000",
        "say=done\n> ",
        "hang"
    ]));
    app.wait_idle();
    app.enter("tom");
    app.expect("hello, tom!");
    assert_eq!(app.ask("go", "> "), "done\n");
    app.press(Key::Ctrl('c'));
    assert!(!app.wait_exit().success());

    let app = session!(
        clocked(&["nap=5000", "complain=late", "nap=5000"])
            .pipe_stderr()
            .timeout(HOUR)
    );
    pollster::block_on(app.stderr().expect_async("late")).unwrap();
    app.close_terminal();
    app.advance(HOUR);
    assert!(app.exit_status().is_some());
}

#[test]
fn a_long_input_takes_no_time_while_the_child_reads() {
    let app =
        session!(sh("stty raw -echo; echo ready; head -c 3000000 | wc -c").virtual_clock(true));
    app.send("x".repeat(3_000_000));
    app.expect("3000000");
    assert_eq!(app.elapsed(), ms(120));
}

#[test]
fn a_wait_on_another_thread_does_not_outlast_its_timeout() {
    if reran_at_scale(1) {
        return;
    }
    let app = session!(clocked(&["nap=150", "nap=100", "say=late", "wait"]));
    let late = app.within(ms(200)).expect_async("late");
    fails(
        pollster::block_on(late),
        ErrorKind::Timeout,
        "did not appear",
    );
}

#[test]
fn a_wait_on_another_thread_leaves_the_test_its_time() {
    let app = session!(clocked(&["greet"]));
    thread::scope(|scope| {
        let watcher = scope.spawn(|| app.expect("hello"));
        thread::sleep(ms(100));
        app.send_line("tom");
        watcher.join().unwrap();
    });
    assert_eq!(app.elapsed(), ms(120));
}
