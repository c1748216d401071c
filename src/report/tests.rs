use std::sync::Arc;
use std::time::Duration;

use super::{Aim, ChildFacts, Evidence, Facts, Failure, OutputFacts, Recording, Step};
use crate::cause::Cause;
use crate::output::{Form, Offsets, Origin, Outputs, Position, Stream, Visible};
use crate::pattern::Pattern;
use crate::pty::{Activity, Doing, Source};
use crate::screen::Screen;
use crate::secrets::Secrets;
use crate::spec::Spec;

/// The report of a raw `expect` that timed out on a child which printed `bytes`.
pub(crate) fn report(bytes: &[u8], pattern: Pattern, screen: Screen, secrets: Secrets) -> String {
    let spec = Spec::new("app");
    let stream = Stream::terminal(Form::Raw);
    let mut outputs = Outputs::new(&spec);
    outputs[Source::Terminal].push(bytes);
    let failure = Failure {
        step: Step::new("expect", Aim::Text(Arc::new(pattern))),
        cause: Cause::TIMEOUT,
        timeout: Duration::from_secs(1),
        hope: None,
    };
    let position = Position {
        offset: 0,
        origin: Origin::Start,
    };
    let aim = &failure.step.aim;
    let visible = Visible::new(outputs.tape(stream), None);
    let evidence = Evidence::gather(aim, &outputs, stream, Offsets::default(), position, visible);
    let facts = Facts {
        clock: None,
        failure: Some(&failure),
        spec: &spec,
        child: ChildFacts {
            pid: 2,
            is_closed: false,
            status: None,
            function_failure: None,
            silence: None,
            discipline: None,
            activity: Activity::only(Doing::Unknown, None),
        },
        output: OutputFacts::new(&outputs, &spec, stream, position, None),
        pattern_hint: evidence.and_then(|evidence| evidence.hint(Some(&screen), &secrets)),
        screen: Some(screen),
        screen_origin: super::ScreenOrigin::Now,
        later_screen: None,
        saved: None,
        shake: None,
        timed: None,
        setting: crate::turn::Setting::Default,
        steps: Default::default(),
        secrets,
    };
    facts.to_string()
}

#[test]
fn a_recording_keeps_its_last_two_mebibytes_and_the_size_that_they_began_at() {
    let mut recording = Recording::new((80, 24), crate::pty::Stopwatch::real());
    recording.output("first");
    recording.resize((50, 10));
    (0..3000).for_each(|_| recording.output(&"x".repeat(1000)));
    recording.output("last");
    let cut = recording.cut;
    let cast = recording.into_cast("", &Secrets::default());
    assert_eq!(cut + cast.matches('x').count(), 3_000_005);
    assert!((2_000_000..2 << 20).contains(&cast.len()), "{}", cast.len());
    assert!(cast.contains(r#""width": 50"#) && cast.ends_with("\"last\"]\n"));
}
