use std::thread;

use expectty::{Regex, session};

use crate::support::puppet;

#[test]
fn threads_watch_through_marks_while_another_types() {
    let app = session!(puppet(&["say=>", "answer"]));
    app.expect(">");
    let mark = app.mark();
    let watch = || {
        let view = app.since(mark);
        (0..20).for_each(|round| _ = view.expect(format!("got <{round}>")));
    };
    thread::scope(|scope| {
        (0..3).for_each(|_| _ = scope.spawn(watch));
        for round in 0..20 {
            app.send_line(round.to_string());
            app.expect(format!("got <{round}>\n"));
        }
        scope.spawn(watch);
    });
}

#[test]
fn two_expects_never_take_the_same_match() {
    let app = session!(puppet(&["lines=400"]));
    let number = Regex::new(r"line (\d+)\n").unwrap();
    let take = || {
        (0..100)
            .map(|_| app.expect(&number).get(1).unwrap().parse().unwrap())
            .collect::<Vec<u32>>()
    };
    let mut taken = thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(take))
            .map(|taker| taker.join().unwrap())
            .concat()
    });
    taken.sort();
    assert_eq!(taken, Vec::from_iter(1..=400));
}

#[test]
fn concurrent_sends_never_interleave() {
    // On Unix each is more than the terminal holds, so it is written in many pieces.
    let length = if cfg!(unix) { 100_000 } else { 30 };
    let copy = format!("copy={}", 4 * length);
    let script = if cfg!(unix) {
        ["stty=raw -echo", "say=ready\n", &copy]
    } else {
        ["say=ready\n", "wait", "exit=0"]
    };
    let app = session!(puppet(&script).size(200, 10).timeout(crate::support::LONG));
    app.expect("ready\n");
    let mark = app.mark();
    let app = &app;
    thread::scope(|scope| {
        ["a", "b", "c", "d"].map(|letter| _ = scope.spawn(move || app.send(letter.repeat(length))))
    });
    if cfg!(windows) {
        app.send_line("");
    }
    app.wait_success();
    let text = app.since(mark).text();
    let runs: Vec<_> = text
        .trim()
        .as_bytes()
        .chunk_by(|a, b| a == b)
        .map(<[u8]>::len)
        .collect();
    assert_eq!(runs, [length; 4]);
}
