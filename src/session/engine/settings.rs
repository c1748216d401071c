//! The environment variables, which are read at each start.

use std::env;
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
    /// The seed.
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
    env::var_os(name).is_some_and(|value| {
        !["", "0", "false"]
            .iter()
            .any(|off| value.eq_ignore_ascii_case(off))
    })
}

impl Settings {
    pub(crate) fn from_env(spec: &Spec) -> Result<Self> {
        let given = |name| env::var_os(name).filter(|value| !value.is_empty());
        let scale = given("EXPECTTY_TIMEOUT_SCALE").map_or(Ok(1.0), |value| {
            let scale = value
                .to_str()
                .and_then(|text| text.trim().parse::<f64>().ok());
            scale.filter(|scale| scale.is_finite() && *scale > 0.0).ok_or_else(|| {
                Error::invalid(format!(
                    "EXPECTTY_TIMEOUT_SCALE is {value:?}, but must be a number above 0, such as 2.5"
                ))
            })
        })?;
        let seed = |value: std::ffi::OsString| {
            let seed = value.to_str().and_then(|text| text.trim().parse().ok());
            seed.ok_or_else(|| {
                Error::invalid(format!(
                    "EXPECTTY_SHAKE is {value:?}, but must be a whole number from 0, such as 7"
                ))
            })
        };
        let idleness = match given("EXPECTTY_IDLE") {
            None => Idleness::Either,
            Some(value) if value == "timed" => Idleness::Timed,
            Some(value) if value == "exact" => Idleness::Exact,
            Some(value) => {
                let report = format!("EXPECTTY_IDLE is {value:?}, but must be timed or exact");
                return Err(Error::invalid(report));
            }
        };
        Ok(Self {
            idleness,
            shake: given("EXPECTTY_SHAKE").map(seed).transpose()?,
            scale,
            limits: Limits::new(spec.turns.settle_time, |limit| times(limit, scale)),
            log: is_on("EXPECTTY_LOG"),
            attach: is_on("EXPECTTY_ATTACH"),
            record: given("EXPECTTY_RECORD").map(PathBuf::from),
        })
    }

    pub(crate) fn scaled(&self, timeout: Duration) -> Duration {
        times(timeout, self.scale)
    }
}

fn times(duration: Duration, scale: f64) -> Duration {
    Duration::try_from_secs_f64(duration.as_secs_f64() * scale).unwrap_or(Duration::MAX)
}
