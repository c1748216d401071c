//! What only a look inside can show. Most of these leave the reader thread out, to control who reads.

use std::fs::File;
use std::io::Write;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;

use super::base::Call;
use super::probe::Probe;
#[cfg(target_os = "linux")]
use super::turn::Waiter;
use super::{Reader, text};
use crate::cause::Cause;
use crate::output::{Form, Stream};
use crate::pty::prepared::Prepared;
use crate::pty::{Deadline, Source};
use crate::report::{Aim, Step};
use crate::session::engine::{Backlog, Engine, Settings};
use crate::session::tools::ON_FAILURE;
#[cfg(target_os = "linux")]
use crate::turn::Purpose;
use crate::{ErrorKind, Key, Spec, View, require_pty, session};

const TEXT: Stream = Stream::terminal(Form::Text);

/// A child, by default `cat`, on a terminal that only calls read.
struct Unread(View);

impl Unread {
    fn new() -> Self {
        Self::of(Spec::new("cat"))
    }

    fn of(spec: Spec) -> Self {
        let prepared = Prepared::new(spec.timeout(Duration::MAX).lockstep(false)).unwrap();
        let settings = Settings::from_env(&prepared.spec).unwrap();
        let engine = Engine::spawn(prepared, settings).unwrap();
        Self(View {
            reader: Reader::new(Arc::new(engine), TEXT, &ON_FAILURE),
        })
    }

    fn engine(&self) -> &Engine {
        self.0.reader.engine()
    }

    fn print(&self, text: &str) {
        let terminal = File::options()
            .write(true)
            .open(self.engine().backend.tty_name());
        terminal.unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// Takes output in until the text has all of these parts, and gives it.
    fn text_with(&self, parts: &[&str]) -> String {
        until(&self.0, || {
            self.engine().feed.drain(&mut Backlog::new()).unwrap();
            parts.iter().all(|&part| self.0.contains(part))
        });
        self.0.text()
    }

    /// Checks that `fault` gives an `Io` error, and the same one to waits of each kind.
    #[track_caller]
    fn assert_everyone_learns(&self, words: &str, fault: impl FnOnce() -> Cause) {
        thread::scope(|scope| {
            let text = scope.spawn(|| self.0.try_expect("never").unwrap_err());
            let exit = scope.spawn(|| self.0.try_wait_exit().unwrap_err());
            until(&self.0, || self.engine().feed.hold_count() == 2);
            assert_eq!(fault().kind(), ErrorKind::Io);
            let later = self.0.try_screen().unwrap_err();
            for error in [text.join().unwrap(), exit.join().unwrap(), later] {
                assert_eq!(error.kind(), ErrorKind::Io);
                assert!(error.to_string().contains(words), "{error}");
            }
        });
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        let Engine { backend, feed, .. } = self.engine();
        feed.end(Cause::Cancelled);
        backend
            .close(Duration::ZERO, |deadline| feed.await_exit(deadline))
            .unwrap();
    }
}

fn call(view: &View, timeout: Duration) -> Call {
    Call::quiet(&view.reader.within(timeout), Step::new("test", Aim::ACTION))
}

#[track_caller]
fn until(view: &View, mut is_so: impl FnMut() -> bool) {
    let probe = || Ok(Probe::done_or(is_so(), Probe::Soon));
    call(view, Duration::from_secs(60)).wait(probe).unwrap();
}

#[test]
fn a_wait_takes_in_the_output_itself_at_its_deadline() {
    require_pty!();
    let cat = Unread::new();
    cat.print("in time");
    cat.0.within(Duration::from_millis(1)).expect("in time");
}

#[test]
fn a_key_is_encoded_for_modes_that_have_not_been_taken_in_yet() {
    require_pty!();
    let cat = Unread::new();
    cat.print("\x1b[?1h");
    cat.0.press(Key::Down);
    assert_eq!(cat.text_with(&["B"]), "^[OB");
}

#[test]
fn a_drain_that_goes_on_after_the_childs_end_takes_its_last_words() {
    require_pty!();
    let cat = Unread::new();
    let mut backlog = Backlog::new();
    let Engine { feed, backend, .. } = cat.engine();
    feed.drain(&mut backlog).unwrap();
    cat.print("last words");
    backend.kill().unwrap();
    until(&cat.0, || {
        feed.drain(&mut backlog).unwrap();
        feed.status().is_some()
    });
    assert_eq!(cat.0.text(), "last words");
}

#[test]
fn a_reply_does_not_land_inside_an_input() {
    require_pty!();
    let cat = Unread::new();
    let mut keyboard = cat.engine().keyboard.lock(Deadline::NEVER).unwrap();
    let mut delivery = keyboard.deliver(b"typed", Deadline::NEVER).unwrap();
    cat.print("\x1b[5n>");
    cat.text_with(&[">"]);
    assert!(delivery.advance().unwrap());
    drop(delivery);
    assert_eq!(cat.text_with(&["0n", "typed"]), ">typed^[[0n");
}

#[test]
fn only_the_key_straight_after_escape_waits_for_it() {
    let cat = session!(Spec::new("cat"));
    let keyboard = &cat.reader.engine().keyboard;
    let follows_escape = || keyboard.lock(Deadline::NEVER).unwrap().follows_escape();
    cat.press(Key::Esc);
    assert!(follows_escape());
    cat.send("x");
    assert!(!follows_escape());
}

#[test]
fn a_child_is_not_asleep_in_the_look_that_takes_its_output_in() {
    require_pty!();
    let cat = Unread::new();
    let is_asleep = || cat.engine().observer.observe().unwrap().is_asleep;
    until(&cat.0, is_asleep);
    // That output could hold a query, whose reply would wake it.
    cat.print("late");
    until(&cat.0, || {
        let ready = cat
            .engine()
            .backend
            .await_output(Deadline::after(Duration::ZERO));
        ready.unwrap().has(Source::Terminal)
    });
    assert!(!is_asleep());
}

#[test]
#[cfg(target_os = "linux")]
fn an_animation_that_goes_right_round_between_two_looks_is_not_idle() {
    let blinks = "stty raw -echo min 0 time 1; while :; do printf '\\r0'; read x; printf '\\r1'; read x; done";
    let app = session!(Spec::new("sh").args(["-c", blinks]));
    let call = call(&app, Duration::from_secs(60));
    let mut waiter = Waiter::new(&call, Purpose::Idle);
    for _ in 0..12 {
        app.expect("0");
        app.expect("1");
        assert!(!is_idle_when_listening(&app, &mut waiter));
    }
}

#[cfg(target_os = "linux")]
fn is_idle_when_listening(view: &View, waiter: &mut Waiter<'_>) -> bool {
    let mut is_idle = false;
    until(view, || {
        is_idle = waiter.is_over().unwrap();
        waiter.seen().is_listening()
    });
    is_idle
}

#[test]
#[cfg(target_os = "linux")]
fn an_animation_that_goes_right_round_while_the_test_is_stalled_is_not_idle() {
    let ticks = "stty raw -echo min 0 time 1; printf 0; while :; do read x; done";
    let app = Unread::of(Spec::new("sh").args(["-c", ticks]));
    app.text_with(&["0"]);
    let call = call(&app.0, Duration::from_secs(60));
    let mut waiter = Waiter::new(&call, Purpose::Idle);
    let mut is_idle = || is_idle_when_listening(&app.0, &mut waiter);
    assert!(!is_idle());
    // Nothing is read during the stall, so no silence marks the picture in between.
    app.print("\r1\r0");
    thread::sleep(Duration::from_millis(400));
    assert!(!is_idle());
    until(&app.0, is_idle);
}

#[test]
#[cfg(target_os = "linux")]
fn a_look_leaves_out_what_comes_after_the_child_was_found_idle() {
    let cat = Unread::new();
    cat.print("whole");
    cat.text_with(&["whole"]);
    let call = call(&cat.0, Duration::from_secs(60));
    let watch = super::turn::wait(&call, Purpose::Idle).unwrap();
    cat.print(", and half of the ne");
    cat.text_with(&["half"]);
    assert_eq!(
        super::turn::shown(&call, &watch).unwrap().screen.text(),
        "whole"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn the_kernel_has_taken_a_line_that_is_typed_ahead_when_enter_returns() {
    for _ in 0..100 {
        let app = session!(Spec::new("sh").args(["-c", "read x; echo busy; exec sleep 60"]));
        app.enter("start");
        app.expect("busy\n");
        app.enter("tom");
        assert_eq!(app.reader.engine().backend.unread_bytes(), "tom\n".len());
    }
}

#[test]
fn no_wait_fails_early_while_another_call_is_about_to_type() {
    let spec = Spec::new("cat").lockstep(true);
    let cat = session!(spec.timeout(Duration::from_millis(300)));
    cat.within(Duration::from_secs(60)).wait_idle();
    let _keyboard = cat.reader.engine().keyboard.lock(Deadline::NEVER).unwrap();
    let error = cat.try_expect("never").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
}

#[test]
fn a_future_holds_the_history_from_its_first_poll_until_it_is_dropped() {
    let cat = session!(Spec::new("cat").timeout(Duration::MAX));
    let holds = || cat.reader.engine().feed.hold_count();
    let painters = holds();
    for _ in 0..20 {
        {
            let waiting = pin!(cat.expect_async("never"));
            assert!(
                waiting
                    .poll(&mut Context::from_waker(Waker::noop()))
                    .is_pending()
            );
            assert_eq!(holds(), painters + 1);
        }
        until(&cat, || holds() == painters);
    }
}

#[test]
fn a_hold_keeps_the_history_and_holds_the_child_up() {
    let flood = "read x; yes 'a line of the log' | head -c 3000000";
    let spec = Spec::new("sh").args(["-c", flood]).history(1 << 20);
    let app = session!(spec.timeout(Duration::from_secs(180)));
    let feed = &app.reader.engine().feed;
    let hold = feed.hold(TEXT, 0);
    app.send_line("");
    until(&app, || {
        feed.with(|outputs| outputs.tape(TEXT).end()) > 9 << 17
    });
    app.within(Duration::from_millis(200))
        .try_wait_exit()
        .unwrap_err();
    assert_eq!(feed.with(|outputs| outputs.tape(TEXT).start()), 0);
    drop(hold);
    app.wait_success();
}

#[test]
fn a_heavy_search_is_left_behind_at_the_deadline() {
    let app = session!(Spec::new("sh").args(["-c", "yes | head -c 300000"]));
    app.wait_success();
    let endless = |_: &_, _: &str, _| thread::park();
    let outcome =
        text::so_far::search_all(&call(&app, Duration::ZERO), &Arc::new("x".into()), endless);
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Timeout);
}

#[test]
fn a_panic_in_a_search_on_its_own_thread_is_one_error_for_everyone() {
    require_pty!();
    let cat = Unread::new();
    cat.assert_everyone_learns("the search failed: expectty panicked: a bug", || {
        call(&cat.0, Duration::MAX)
            .bounded(true, || panic!("a bug"))
            .unwrap_err()
    });
}

#[test]
fn a_panic_in_a_drain_is_one_error_for_everyone() {
    require_pty!();
    let cat = Unread::new();
    // No text fits in no columns.
    cat.engine()
        .feed
        .change(|output| output.view.terminal.cursor.cols = 0);
    cat.assert_everyone_learns("output failed: expectty panicked", || {
        cat.print("text");
        cat.engine().feed.drain(&mut Backlog::new()).unwrap_err()
    });
}

#[test]
fn a_panic_in_a_resize_is_one_error_for_everyone() {
    require_pty!();
    let cat = Unread::new();
    let Engine {
        painter, backend, ..
    } = cat.engine();
    cat.assert_everyone_learns("resizing the screen failed: expectty panicked", || {
        painter
            .resize(backend, (0, 0), Deadline::NEVER)
            .unwrap_err()
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_error_in_a_drain_is_one_error_for_everyone_and_ends_the_reader_thread() {
    use std::os::fd::AsRawFd;
    require_pty!();
    let cat = Unread::new();
    let number = cat.engine().backend.tty_name().file_name().unwrap();
    let index = format!("tty-index:\t{}\n", number.to_string_lossy());
    let is_master = |fd: &i32| {
        std::fs::read_to_string(format!("/proc/self/fdinfo/{fd}"))
            .is_ok_and(|it| it.contains(&index))
    };
    let master = (3..4096).find(is_master).unwrap();
    let kept = nix::fcntl::fcntl(master, nix::fcntl::F_DUPFD_CLOEXEC(0)).unwrap();
    cat.assert_everyone_learns("output failed: Is a directory", || {
        // A directory is always ready, and cannot be read.
        nix::unistd::dup2(File::open("/").unwrap().as_raw_fd(), master).unwrap();
        cat.engine().feed.drain(&mut Backlog::new()).unwrap_err()
    });
    cat.engine().read_to_end();
    nix::unistd::dup2(kept, master)
        .and(nix::unistd::close(kept))
        .unwrap();
}
