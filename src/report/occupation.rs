//! What the child is doing, in words.

use super::words::quote;
use crate::pty::{Activity, Doing};
use crate::secrets::Secrets;

/// The part of a scan of the child's processes that a report tells.
#[derive(Clone, Debug)]
pub(crate) struct Occupation {
    pub(crate) doing: Doing,
    /// The process that is doing it, unless that is the child itself.
    pub(crate) descendant: Option<String>,
}

impl From<&Activity> for Occupation {
    fn from(activity: &Activity) -> Self {
        Self {
            doing: activity.doing,
            descendant: activity.descendant.clone(),
        }
    }
}

impl Occupation {
    pub(super) fn describe(&self, secrets: &Secrets) -> String {
        let doing = match self.doing {
            Doing::Working => "working",
            Doing::WaitingForInput => "waiting for input",
            Doing::Sleeping => "sleeping",
            Doing::Stopped => "stopped",
            Doing::Held => "held by Ctrl-S",
            Doing::Unknown => return "running".into(),
        };
        match &self.descendant {
            Some(name) => format!("{doing} in {}", quote(name, secrets)),
            None => doing.into(),
        }
    }
}
