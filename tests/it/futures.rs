use std::future::Future;
use std::pin::pin;
use std::task::{Context, Waker};

use expectty::{ErrorKind, re, session};
use tokio::io::AsyncWriteExt;

use crate::support::{BRIEF, fails, puppet};

#[tokio::test]
async fn the_child_talks_to_a_server_on_the_same_single_thread() {
    let server = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let app = session!(puppet(&[
        &format!("fetch={}", server.local_addr().unwrap()),
        "exit=2"
    ]));
    // It first runs when the wait below yields the thread.
    tokio::spawn(async move {
        server
            .accept()
            .await
            .unwrap()
            .0
            .write_all(b"served 42\n")
            .await
    });
    assert_eq!(
        app.expect_async(re(r"served (\d+)\n"))
            .await
            .unwrap()
            .get(1),
        Some("42")
    );
    assert_eq!(
        tokio::spawn(app.wait_exit_async())
            .await
            .unwrap()
            .unwrap()
            .code(),
        Some(2)
    );
}

#[test]
fn futures_keep_their_deadlines_under_an_executor_with_no_timer() {
    let app = session!(puppet(&["greet"]));
    pollster::block_on(async {
        app.expect_async("name? ").await.unwrap();
        let report = fails(
            app.within(BRIEF).expect_async("never").await,
            ErrorKind::Timeout,
            "\"never\"",
        );
        assert!(report.contains("futures.rs:"), "{report}");
        fails(
            app.within(BRIEF).wait_exit_async().await,
            ErrorKind::Timeout,
            "to exit",
        );
        fails(app.expect_async(re("(")).await, ErrorKind::Invalid, "regex");
        app.send_line("tom");
        fails(app.expect_async("never").await, ErrorKind::Exited, "code 0");
    });
}

#[test]
fn a_dropped_future_moves_nothing_even_after_its_text_came() {
    let app = session!(puppet(&["greet"]));
    app.expect("name? ");
    {
        let future = pin!(app.expect_async("hello"));
        assert!(
            future
                .poll(&mut Context::from_waker(Waker::noop()))
                .is_pending()
        );
        app.send_line("tom");
        app.wait_success();
    }
    assert_eq!(app.expect("hello").before(), "tom\n");
}

#[tokio::test]
async fn two_futures_take_different_matches() {
    let app = session!(puppet(&["lines=2"]));
    let (a, b) = tokio::join!(
        app.expect_async(re(r"line \d")),
        app.expect_async(re(r"line \d"))
    );
    assert_ne!(a.unwrap().as_str(), b.unwrap().as_str());
}
