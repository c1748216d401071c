//! Each system call that concerns time, as a `child!` makes it.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

use std::io::Error;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{env, mem, ptr, thread};

use expectty::{Spec, child, session};
use libc::{CLOCK_MONOTONIC, CLOCK_REALTIME, c_int, itimerspec, timespec};

use super::due::{advance_to, assert_fires_at, assert_fires_in_30_s, ms};

static SIGNALS: AtomicU32 = AtomicU32::new(0);

fn seconds(tv_sec: i64) -> timespec {
    timespec { tv_sec, tv_nsec: 0 }
}

fn in_30_s(clock: libc::clockid_t) -> timespec {
    let mut now = seconds(0);
    unsafe { libc::clock_gettime(clock, &mut now) };
    now.tv_sec += 30;
    now
}

fn setting(it_value: timespec, interval: i64) -> itimerspec {
    let it_interval = seconds(interval);
    itimerspec {
        it_value,
        it_interval,
    }
}

fn catch(signal: c_int) {
    extern "C" fn count(_: c_int) {
        SIGNALS.fetch_add(1, Ordering::Relaxed);
    }
    unsafe { libc::signal(signal, count as extern "C" fn(c_int) as usize) };
}

fn fails_with(result: i64, errno: c_int) -> bool {
    result == -1 && Error::last_os_error().raw_os_error() == Some(errno)
}

fn expirations(timer: c_int) -> u64 {
    let mut count = 0_u64;
    unsafe { libc::read(timer, ptr::from_mut(&mut count).cast(), 8) };
    count
}

/// Waits for 30 s in this way, and tells whether the result was that of a timeout.
fn waits(way: &str) -> bool {
    let mut time = seconds(30);
    let mut timeval = libc::timeval {
        tv_sec: 30,
        tv_usec: 0,
    };
    let none = ptr::null_mut();
    unsafe {
        let futex = |operation: c_int, time: timespec| {
            let result = libc::syscall(libc::SYS_futex, &0, operation, 0, &time, 0_usize, -1);
            fails_with(result, libc::ETIMEDOUT)
        };
        let mut signals = mem::zeroed();
        libc::sigaddset(&mut signals, libc::SIGUSR1);
        match way {
            "poll" => libc::poll(ptr::null_mut(), 0, 30_000) == 0,
            "ppoll" => {
                libc::syscall(libc::SYS_ppoll, 0_usize, 0, &mut time, 0_usize) == 0
                    && time.tv_sec == 0
            }
            "select" => libc::select(0, none, none, none, &mut timeval) == 0,
            "pselect" => libc::pselect(0, none, none, none, &time, &signals) == 0,
            "epoll" => libc::epoll_wait(libc::epoll_create1(0), &mut mem::zeroed(), 1, 30_000) == 0,
            "nanosleep" => {
                libc::syscall(libc::SYS_nanosleep, &raw mut time, &raw mut time) == 0
                    && time.tv_sec == 30
            }
            "sleep" => libc::sleep(30) == 0,
            "sleep until" => {
                let end = in_30_s(CLOCK_REALTIME);
                libc::clock_nanosleep(CLOCK_REALTIME, libc::TIMER_ABSTIME, &end, ptr::null_mut())
                    == 0
            }
            "futex" => futex(libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG, time),
            "futex until" => futex(libc::FUTEX_WAIT_BITSET, in_30_s(CLOCK_MONOTONIC)),
            "futex until a date" => futex(
                libc::FUTEX_WAIT_BITSET | libc::FUTEX_CLOCK_REALTIME,
                in_30_s(CLOCK_REALTIME),
            ),
            "sigtimedwait" => fails_with(
                libc::sigtimedwait(&signals, ptr::null_mut(), &time).into(),
                libc::EAGAIN,
            ),
            "alarm" => {
                catch(libc::SIGALRM);
                libc::alarm(5) == 0 && libc::alarm(30) == 5 && libc::sleep(100) == 70
            }
            "POSIX timer" => {
                catch(libc::SIGALRM);
                let mut timer = mem::zeroed();
                libc::timer_create(CLOCK_MONOTONIC, ptr::null_mut(), &mut timer);
                libc::timer_settime(timer, 0, &setting(time, 0), ptr::null_mut());
                fails_with(libc::pause().into(), libc::EINTR) && libc::timer_delete(timer) == 0
            }
            "timerfd" => {
                let timer = libc::timerfd_create(CLOCK_REALTIME, libc::TFD_CLOEXEC);
                let end = setting(in_30_s(CLOCK_REALTIME), 0);
                libc::timerfd_settime(timer, libc::TFD_TIMER_ABSTIME, &end, ptr::null_mut());
                expirations(timer) == 1
            }
            _ => unreachable!(),
        }
    }
}

fn waiting(way: &str) -> Spec {
    let spec = child!(|| {
        let began = Instant::now();
        println!("armed");
        assert!(waits(&env::var("WAY").unwrap()));
        assert_eq!(began.elapsed().as_millis(), 30_000);
        println!("fired");
    });
    spec.env("WAY", way).virtual_clock(true)
}

/// The ways that no signal ends.
const WAITS: [&str; 12] = [
    "poll",
    "ppoll",
    "select",
    "pselect",
    "epoll",
    "nanosleep",
    "sleep",
    "sleep until",
    "futex",
    "futex until",
    "futex until a date",
    "sigtimedwait",
];
const TIMERS: [&str; 3] = ["alarm", "POSIX timer", "timerfd"];

#[test]
fn each_wait_and_timer_ends_when_it_is_due() {
    for way in WAITS.into_iter().chain(TIMERS) {
        println!("{way}");
        assert_fires_in_30_s(waiting(way));
    }
}

#[test]
fn a_wait_keeps_its_deadline_through_a_stop_and_an_ignored_signal() {
    for way in WAITS.into_iter().chain(TIMERS) {
        println!("{way}");
        let app = session!(waiting(way));
        advance_to(&app, ms(5000));
        app.signal(libc::SIGCHLD);
        advance_to(&app, ms(10_000));
        app.signal(libc::SIGSTOP);
        advance_to(&app, ms(20_000));
        app.signal(libc::SIGCONT);
        assert_fires_at(&app, ms(30_000));
    }
}

#[test]
fn a_wait_that_falls_due_in_a_stop_ends_when_the_job_goes_on() {
    let app =
        session!(crate::support::puppet(&["nap=30000", "say=fired", "wait"]).virtual_clock(true));
    app.advance(ms(1000));
    app.signal(libc::SIGSTOP);
    advance_to(&app, ms(60_000));
    assert!(!app.screen().contains("fired"));
    app.signal(libc::SIGCONT);
    assert!(app.screen().contains("fired"));
    assert_eq!(app.elapsed(), ms(60_000));
}

#[test]
fn after_a_handler_the_same_call_is_a_new_wait() {
    let app = session!(
        child!(|| {
            catch(libc::SIGUSR1);
            while !waits("poll") {}
            println!("fired after {} signal", SIGNALS.load(Ordering::Relaxed));
        })
        .virtual_clock(true)
    );
    advance_to(&app, ms(10_000));
    app.signal(libc::SIGUSR1);
    assert_fires_at(&app, ms(40_000));
    assert_eq!(app.screen().text(), "fired after 1 signal");
}

#[test]
fn no_tick_is_passed_over() {
    // The kernel lets a wait of no length sleep for a moment, and a timer slack makes that moment long.
    let app = session!(
        child!(|| unsafe {
            libc::prctl(libc::PR_SET_TIMERSLACK, 5_000_000_u64);
            for _ in 0..20 {
                thread::sleep(ms(1000));
                libc::syscall(libc::SYS_nanosleep, &seconds(0), 0_usize);
            }
        })
        .virtual_clock(true)
    );
    app.advance(ms(3_600_000));
    assert_eq!(app.elapsed(), ms(20_000));
}

#[test]
fn timers_that_repeat_lose_no_count() {
    let app = session!(
        child!(|| unsafe {
            catch(libc::SIGALRM);
            let mut alarm = mem::zeroed();
            libc::timer_create(CLOCK_MONOTONIC, ptr::null_mut(), &mut alarm);
            libc::timer_settime(alarm, 0, &setting(seconds(1), 1), ptr::null_mut());
            let file = libc::timerfd_create(CLOCK_MONOTONIC, libc::TFD_NONBLOCK);
            libc::timerfd_settime(file, 0, &setting(seconds(2), 2), ptr::null_mut());
            assert_eq!(expirations(file), 0);
            thread::sleep(ms(10_500));
            let mut left: itimerspec = mem::zeroed();
            libc::timerfd_gettime(file, &mut left);
            let signals = SIGNALS.load(Ordering::Relaxed);
            let left = left.it_value;
            println!(
                "{signals} signals, {} expirations, {}.{} left",
                expirations(file),
                left.tv_sec,
                left.tv_nsec
            );
        })
        .virtual_clock(true)
    );
    app.advance(ms(11_000));
    assert_eq!(
        app.screen().text(),
        "10 signals, 5 expirations, 1.500000000 left"
    );
}

#[test]
fn every_way_to_read_the_date_agrees() {
    let spec = child!(|| unsafe {
        thread::sleep(ms(1500));
        let mut times = [seconds(0); 4];
        libc::clock_gettime(libc::CLOCK_REALTIME_COARSE, &mut times[0]);
        libc::syscall(libc::SYS_clock_gettime, CLOCK_REALTIME, &mut times[1]);
        libc::gettimeofday(ptr::from_mut(&mut times[2]).cast(), ptr::null_mut());
        libc::syscall(libc::SYS_gettimeofday, &mut times[3], 0_usize);
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
        println!("{now:?} {}", libc::time(ptr::null_mut()));
        times
            .iter()
            .for_each(|it| println!("{} {}", it.tv_sec, it.tv_nsec));
    });
    for start in [0, 4_000_000_000] {
        let app = session!(
            spec.clone()
                .clock_starts_at(UNIX_EPOCH + Duration::from_secs(start))
        );
        app.wait_success();
        let wanted = "S.500000001s S\nS 500000001\nS 500000001\nS 500000\nS 500000\n";
        assert_eq!(app.text(), wanted.replace('S', &(start + 1).to_string()));
    }
}

#[test]
fn the_date_starts_as_the_real_one() {
    let now = || {
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_nanos()
    };
    let before = now();
    let spec = child!(|| print!(
        "{}",
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_nanos()
    ));
    let output = expectty::run(spec.virtual_clock(true)).unwrap();
    let date = String::from_utf8(output.stdout).unwrap().parse().unwrap();
    assert!((before..now()).contains(&date));
}

#[test]
fn invalid_calls_fail_as_they_do_without_the_clock() {
    let spec = child!(|| unsafe {
        let invalid = timespec {
            tv_sec: 1,
            tv_nsec: -1,
        };
        assert!(fails_with(
            libc::syscall(libc::SYS_nanosleep, &invalid, 0_usize),
            libc::EINVAL
        ));
        assert!(fails_with(
            libc::syscall(libc::SYS_nanosleep, 8_usize, 0_usize),
            libc::EFAULT
        ));
        assert!(fails_with(
            libc::syscall(libc::SYS_clock_gettime, 0, 8_usize),
            libc::EFAULT
        ));
        assert!(fails_with(libc::timerfd_create(99, 0).into(), libc::EINVAL));
        let set =
            |file, time| libc::timerfd_settime(file, 0, &setting(time, 0), ptr::null_mut()).into();
        assert!(fails_with(
            set(libc::timerfd_create(CLOCK_REALTIME, 0), invalid),
            libc::EINVAL
        ));
        assert!(fails_with(set(0, seconds(1)), libc::EINVAL));
        assert!(fails_with(set(999, seconds(1)), libc::EBADF));
    });
    for has_clock in [false, true] {
        session!(spec.clone().virtual_clock(has_clock)).wait_success();
    }
}
