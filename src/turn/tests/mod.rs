//! The rules of taking turns, as a table. A row is a child's story, with one observation every 10 ms.

mod child;

use std::sync::Arc;
use std::time::Duration;

use child::{Child, STEP, ms};

use super::{Dialogue, Input, InputKind, Observation, Reason, Reply, Stage};
use crate::pty::{Doing, Doubt, Waker, Worker};

type Story = fn(&mut Child, u64);

fn on_a_tick(child: &mut Child, at: u64) {
    child.timer = Some(ms(50));
    child.tick(at, 50);
}

fn animates(child: &mut Child, at: u64) {
    child.timer = Some(ms(50));
    child.is_new = child.tick(at, 50);
}

#[test]
fn each_child_is_idle_when_its_row_says() {
    // The settle time is 120 ms, and where idleness is timed, 200 ms. An observation that a waking
    // precedes counts for a nanosecond less than its step.
    let rows: &[(&str, Story, Option<u64>)] = &[
        ("blocks", |_, _| {}, Some(0)),
        (
            "has a long timer",
            |it, _| it.timer = Some(ms(121)),
            Some(0),
        ),
        ("works", |it, _| it.activity.doing = Doing::Working, None),
        ("sleeps", |it, _| it.activity.doing = Doing::Sleeping, None),
        ("leaves its input unread", |it, _| it.unread = 1, None),
        ("ticks", on_a_tick, Some(250)),
        (
            "draws on the second of two slow ticks, which a quick timer hides",
            |it, at| {
                it.timer = Some(ms(10));
                it.tick(at, 10);
                it.is_new = at == 200;
            },
            Some(330),
        ),
        ("animates", animates, None),
        (
            "animates, while the test is stalled in some of its observations",
            |it, at| {
                it.activity.doubt = Some(Doubt::Hidden);
                it.is_new = at % 50 == 0;
                it.output_end += u64::from(it.is_new);
                it.stall = ms(300 * u64::from(it.is_new));
            },
            None,
        ),
        (
            "draws on its fourth tick",
            |it, at| {
                on_a_tick(it, at);
                it.is_new = at == 150;
            },
            Some(280),
        ),
        (
            "has a short timer that fires late",
            |it, at| {
                it.timer = Some(ms(120));
                it.tick(at, 500);
            },
            Some(500),
        ),
        (
            "ends its short timer early",
            |it, at| it.timer = (at < 30).then(|| ms(20)),
            Some(30),
        ),
        (
            "waits in the queue for a processor for half of the time",
            |it, _| {
                it.timer = Some(ms(50));
                it.work(STEP / 2 - Duration::from_nanos(1));
            },
            Some(480),
        ),
        (
            "ticks in silence, and is looked at once a second",
            |it, _| {
                it.timer = Some(ms(50));
                it.tick(0, 50);
                it.now += ms(1000);
            },
            Some(10),
        ),
        (
            "writes on its ticks, and is looked at once a second",
            |it, _| {
                it.timer = Some(ms(50));
                it.output_end += u64::from(it.tick(0, 50));
                it.now += ms(1000);
            },
            Some(40),
        ),
        (
            "waits on a server",
            |it, _| it.activity.awaits_socket = true,
            Some(120),
        ),
        ("catches SIGALRM", |it, _| it.catch_alarm(1), Some(120)),
        (
            "runs on SIGALRM",
            |it, at| {
                it.catch_alarm(1);
                it.is_new = it.tick(at, 100) && at <= 200;
            },
            Some(330),
        ),
        (
            "wakes during every observation",
            |it, _| (it.is_restless, it.timer) = (true, Some(ms(5))),
            Some(310),
        ),
        (
            "cannot be seen",
            |it, _| it.activity = it.activity.clone().without_waits(),
            Some(200),
        ),
        (
            "listens, with a fact missing",
            |it, _| it.activity.doubt = Some(Doubt::Hidden),
            Some(200),
        ),
        (
            "sleeps, with a fact missing",
            |it, _| (it.activity.doing, it.activity.doubt) = (Doing::Sleeping, Some(Doubt::Hidden)),
            None,
        ),
        ("naps", |it, at| _ = it.nap(at, 50), None),
        (
            "waits briefly for a key between naps",
            |it, at| {
                it.nap(at, 50);
                if at == 50 {
                    it.activity.doing = Doing::WaitingForInput;
                }
            },
            Some(300),
        ),
        (
            "naps after a brief wait for a key",
            |it, at| {
                it.nap(at, 50);
                if at == 0 {
                    it.activity.doing = Doing::WaitingForInput;
                }
            },
            None,
        ),
    ];
    for (name, story, wanted) in rows {
        assert_eq!(
            Child::new(120).idle_at(story),
            *wanted,
            "a child that {name}"
        );
    }
}

#[test]
fn only_the_first_wait_after_an_input_allows_for_a_hidden_tick() {
    let mut child = Child::new(120);
    assert_eq!(child.idle_at(on_a_tick), Some(250));
    assert_eq!(child.idle_at(on_a_tick), Some(130));
    child.take_input(1);
    assert_eq!(child.idle_at(on_a_tick), Some(250));
}

#[test]
fn the_settle_time_is_the_longest_timer_that_counts() {
    let debounces: Story = |it, at| {
        it.timer = (at < 200).then(|| ms(200));
        it.is_new = it.tick(at, 200);
    };
    assert_eq!(Child::new(120).idle_at(debounces), Some(0));
    assert_eq!(Child::new(300).idle_at(debounces), Some(200));
    assert_eq!(Child::new(0).idle_at(animates), Some(0));
}

#[test]
fn a_child_is_taken_to_animate_after_twice_the_settle_time() {
    let animating = |story: Story| Child::new(120).time_of(Stage::Animating, story);
    assert_eq!(animating(animates), Some(250));
    assert_eq!(animating(|it, _| it.timer = Some(ms(50))), None);
    let answers_late: Story = |it, at| {
        on_a_tick(it, at);
        it.is_new = at == 230;
    };
    assert_eq!(animating(answers_late), None);
    let is_still_while_the_test_stalls: Story = |it, _| {
        it.activity.doubt = Some(Doubt::Hidden);
        it.stall = ms(100);
    };
    assert_eq!(animating(is_still_while_the_test_stalls), None);
}

#[test]
fn two_scans_agree_only_if_nothing_ran_or_a_ticking_child_mostly_slept() {
    let is_asleep = |work, is_silent, is_ticking| {
        let mut child = Child::new(120);
        let mut seen = child.observe();
        child.activity.threads[0].runs += work;
        seen.confirm(
            Arc::new(child.activity),
            Duration::from_nanos(100),
            is_silent,
            is_ticking,
        );
        (seen.is_asleep, seen.is_undisturbed)
    };
    assert_eq!(is_asleep(0, true, false), (true, true));
    assert_eq!(is_asleep(0, false, false), (false, false));
    assert_eq!(is_asleep(1, true, false), (false, false));
    assert_eq!(is_asleep(49, false, true), (true, false));
    assert_eq!(is_asleep(50, true, true), (false, false));
}

#[test]
fn catching_the_signal_is_paid_for_once_and_running_on_it_each_time() {
    let mut child = Child::new(120);
    let still = |_: &mut Child, _| {};
    let next_key = |child: &mut Child, story: Story| {
        child.take_input(1);
        child.idle_at(story)
    };
    child.catch_alarm(1);
    assert_eq!(child.idle_at(still), Some(120));
    assert_eq!(next_key(&mut child, still), Some(0));
    assert!(child.observe().may_be_signalled(ms(120)));
    child.now += ms(120);
    assert!(!child.observe().may_be_signalled(ms(120)));

    // A new handler, and each key that draws nothing, may have come with a timer.
    child.catch_alarm(3);
    assert_eq!(next_key(&mut child, still), Some(120));
    child.unanswered = Some(Arc::default());
    assert_eq!(next_key(&mut child, still), Some(120));
    assert_eq!(next_key(&mut child, still), Some(120));
    child.unanswered = None;
    assert_eq!(next_key(&mut child, still), Some(0));

    child.work(Duration::ZERO);
    assert_eq!(child.idle_at(still), Some(120));
    assert!(child.observe().may_be_signalled(ms(120)));
    for _ in 0..2 {
        assert_eq!(
            next_key(&mut child, |it, at| _ = it.tick(at + 10, 50)),
            Some(130)
        );
    }
}

#[test]
fn a_runtime_whose_timers_end_soon_after_a_key_pays_for_its_handler_once() {
    let mut child = Child::new(120);
    let winds_down: Story = |it, at| {
        it.catch_alarm(1);
        it.timer = (at < 30).then(|| ms(10));
        if at <= 30 {
            it.work(Duration::ZERO);
        }
    };
    assert_eq!(child.idle_at(winds_down), Some(150));
    child.take_input(1);
    assert_eq!(child.idle_at(winds_down), Some(30));
}

#[test]
fn a_napping_child_polls_if_it_takes_a_key_within_its_naps() {
    let idle_at = |nap: u64, taken_at: u64, is_watched: bool| {
        let mut child = Child::new(120);
        assert_eq!(child.idle_at(|it, at| _ = it.nap(at, nap)), None);
        assert_eq!(child.time_of(Stage::MayPoll, |_, _| {}), Some(0));
        child.habits.note_input(3, false);
        if !is_watched {
            child.habits.end_trial();
        }
        child.idle_at(|it, at| {
            it.nap(at, nap);
            // It reads one byte after each nap.
            it.unread = 3 - ((at + nap).saturating_sub(taken_at) / nap).min(3) as usize;
        })
    };
    assert_eq!(idle_at(50, 50, true), Some(400));
    assert_eq!(idle_at(50, 100, true), Some(450));
    assert_eq!(idle_at(50, 150, true), None);
    assert_eq!(idle_at(50, 50, false), None);
}

#[test]
fn a_glimpse_between_two_naps_does_not_hide_that_a_child_polls() {
    let mut child = Child::new(120);
    assert_eq!(child.idle_at(|it, at| _ = it.nap(at, 50)), None);
    child.habits.note_input(1, false);
    let idle_at = child.idle_at(|it, at| {
        it.nap(at, 50);
        it.unread = usize::from(at < 50);
        it.is_restless = at == 40;
        if it.is_restless {
            it.activity.doing = Doing::Sleeping;
            it.timer = None;
        }
    });
    assert!(idle_at.is_some());
}

#[test]
fn a_child_that_polls_gets_its_whole_nap_to_answer() {
    let mut child = Child::new(120);
    let naps: Story = |it, at| _ = it.nap(at, 400);
    child.idle_at(naps);
    child.take_input(1);
    assert_eq!(child.idle_at(naps), Some(400));
    child.take_input(1);
    let reads_after_this_nap = |it: &mut Child, at| {
        it.nap(at, 400);
        it.unread = usize::from(at < 400);
    };
    assert_eq!(child.idle_at(reads_after_this_nap), Some(800));
    child.take_input(1);
    let in_another_job = |it: &mut Child, at| {
        it.nap(at, 400);
        it.activity.doing = Doing::Napping(3);
    };
    assert_eq!(child.idle_at(in_another_job), None);
}

#[test]
fn a_tick_during_the_last_check_does_not_hide_what_wakes_the_child() {
    let work = Reason::Waker(Waker::Work);
    let busy = Reason::NotListening {
        doing: Doing::Working,
        descendant: None,
        has_read_all: true,
    };
    let signal = Reason::TimerSignal;
    for (kept, latest, is_asleep, wanted) in [
        (&signal, &work, true, &signal),
        (&signal, &busy, false, &signal),
        (&work, &signal, true, &signal),
        (&busy, &work, true, &work),
        (&signal, &busy, true, &busy),
    ] {
        let reported = kept.clone().followed_by(latest.clone(), is_asleep);
        assert_eq!(format!("{reported:?}"), format!("{wanted:?}"));
    }
}

#[test]
fn a_child_that_shows_nothing_gets_half_a_second_if_a_timer_or_a_socket_could_answer() {
    let idle_at = |settle_time, story: Story| {
        let mut child = Child::new(settle_time);
        child.unanswered = Some(Arc::default());
        child.idle_at(story)
    };
    assert_eq!(idle_at(120, |it, _| it.timer = Some(ms(500))), Some(500));
    assert_eq!(idle_at(120, |it, _| it.timer = Some(ms(501))), Some(0));
    assert_eq!(
        idle_at(120, |it, _| it.activity.awaits_socket = true),
        Some(500)
    );
    assert_eq!(idle_at(0, |it, _| it.timer = Some(ms(500))), Some(0));
    assert_eq!(
        idle_at(0, |it, _| it.activity.awaits_socket = true),
        Some(0)
    );
    assert_eq!(
        Child::new(120).idle_at(|it, _| it.timer = Some(ms(250))),
        Some(0)
    );
}

#[test]
fn on_a_slow_tick_the_keys_that_a_text_field_draws_are_its_answer() {
    let awaits = |timer_before: Option<u64>, reply| {
        let mut child = Child::new(120);
        child.timer = timer_before.map(ms);
        child.observe();
        child.habits.note_input(1, true);
        child.timer = Some(ms(250));
        child.observe().awaits_answer(reply, &child.limits)
    };
    assert!(!awaits(Some(250), Reply::Keys));
    assert!(awaits(Some(250), Reply::Nothing));
    assert!(awaits(None, Reply::Keys));
}

/// It never sleeps, and its one thread writes a frame between any two observations.
fn renders(child: &mut Child, _: u64) {
    child.activity.doing = Doing::Working;
    child.work(STEP);
    child.output_end += 1;
    child.activity.workers = vec![Worker {
        id: 2,
        writes: child.output_end,
    }];
}

#[test]
fn a_render_loop_is_idle_once_it_is_known_to_take_keys() {
    let mut child = Child::new(120);
    assert_eq!(child.time_of(Stage::MayPoll, renders), Some(1000));
    assert_eq!(child.idle_at(renders), None);
    child.take_input(1);
    assert_eq!(child.idle_at(renders), Some(240));

    let in_the_queue_for_half: Story = |it, at| {
        renders(it, at);
        it.activity.threads[0].queued += STEP.as_nanos() as u64 / 2;
    };
    child.take_input(1);
    assert_eq!(child.idle_at(in_the_queue_for_half), Some(480));

    let beside_a_job: Story = |it, at| {
        renders(it, at);
        it.activity.workers.push(Worker { id: 3, writes: 0 });
    };
    child.take_input(1);
    assert_eq!(child.idle_at(beside_a_job), None);

    let with_a_reader: Story = |it, at| {
        renders(it, at);
        it.activity.has_reader = true;
    };
    assert_eq!(Child::new(120).idle_at(with_a_reader), Some(340));
}

#[test]
fn frames_that_begin_after_an_input_or_leave_it_unread_are_work() {
    let mut child = Child::new(120);
    child.take_input(1);
    assert_eq!(child.time_of(Stage::MayPoll, renders), None);
    child.take_input(1);
    let reads_late: Story = |it, at| {
        renders(it, at);
        it.unread = usize::from(at < 500);
    };
    assert_eq!(child.idle_at(reads_late), None);
}

#[test]
fn an_observation_during_which_another_thread_types_shows_nothing_read() {
    let child = Child::new(120);
    let mut dialogue = Dialogue::new(child.limits);
    let begin =
        |it: &Dialogue| Observation::new(child.now, it.input_count(), true, child.activity.clone());
    let has_read_all = |dialogue: &mut Dialogue, mut seen: Observation| {
        dialogue.learn(&mut seen);
        seen.has_read_all
    };
    let before = begin(&dialogue);
    assert!(has_read_all(&mut dialogue, before.clone()));
    dialogue.begin_input(Input::default(), InputKind::Key, 1);
    let during = begin(&dialogue);
    assert!(!has_read_all(&mut dialogue, during.clone()));
    dialogue.end_input();
    assert!(!has_read_all(&mut dialogue, before) && !has_read_all(&mut dialogue, during));
    let after = begin(&dialogue);
    assert!(has_read_all(&mut dialogue, after));
}

#[test]
fn where_writes_are_not_counted_new_work_in_a_loop_that_used_to_sleep_is_a_job() {
    let always_works: Story = |it, at| {
        renders(it, at);
        it.activity = it.activity.clone().without_waits();
    };
    let sleeps: Story = |it, _| {
        it.output_end += 1;
        it.activity = it.activity.clone().without_waits();
    };
    for (before, wanted) in [(always_works, Some(320)), (sleeps, None)] {
        let mut child = Child::new(120);
        child.idle_at(before);
        child.take_input(1);
        assert_eq!(child.idle_at(always_works), wanted);
    }
}
