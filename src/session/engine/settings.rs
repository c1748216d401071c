//! The environment variables, which are read at each start.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::spec::Spec;
use crate::turn::Limits;

/// What the environment asks of one session.
pub(crate) struct Settings {
    scale: f64,
    pub(crate) limits: Limits,
    pub(crate) log: bool,
    pub(crate) attach: bool,
    pub(crate) record: Option<PathBuf>,
    /// The seed of `EXPECTTY_SHAKE`.
    pub(crate) shake: Option<u64>,
    pub(crate) idleness: Idleness,
}

/// What `EXPECTTY_IDLE` asks for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Idleness {
    /// Exact where it can be, and timed elsewhere.
    Either,
    Timed,
    Exact,
}

pub(crate) fn is_on(name: &str) -> bool {
    given(name).is_some_and(|value| value != "0" && !value.eq_ignore_ascii_case("false"))
}

impl Settings {
    pub(crate) fn from_env(spec: &Spec) -> Result<Self> {
        let scale = parsed(
            "EXPECTTY_TIMEOUT_SCALE",
            "a number above 0, such as 2.5",
            |text| {
                text.trim()
                    .parse()
                    .ok()
                    .filter(|it: &f64| it.is_finite() && *it > 0.0)
            },
        )?;
        let scale = scale.unwrap_or(1.0);
        let idleness = parsed("EXPECTTY_IDLE", "timed or exact", |text| match text {
            "timed" => Some(Idleness::Timed),
            "exact" => Some(Idleness::Exact),
            _ => None,
        })?;
        let seed = |text: &str| text.trim().parse().ok();
        Ok(Self {
            idleness: idleness.unwrap_or(Idleness::Either),
            shake: parsed("EXPECTTY_SHAKE", "a whole number from 0, such as 7", seed)?,
            scale,
            limits: Limits::new(spec.turns.settle_time, spec.turns.has_clock, |limit| {
                times(limit, scale)
            }),
            log: is_on("EXPECTTY_LOG"),
            attach: is_on("EXPECTTY_ATTACH"),
            record: given("EXPECTTY_RECORD").map(PathBuf::from),
        })
    }

    pub(crate) fn scaled(&self, timeout: Duration) -> Duration {
        times(timeout, self.scale)
    }
}

fn given(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// A variable's value, if it is given. `wanted` says what `parse` accepts.
fn parsed<T>(name: &str, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let read = |value: OsString| {
        let refusal = || Error::invalid(format!("{name} is {value:?}, but must be {wanted}"));
        value.to_str().and_then(parse).ok_or_else(refusal)
    };
    given(name).map(read).transpose()
}

fn times(duration: Duration, scale: f64) -> Duration {
    Duration::try_from_secs_f64(duration.as_secs_f64() * scale).unwrap_or(Duration::MAX)
}
