//! Whether this host allows pseudo-terminals, and what its error codes mean.

use std::process::ExitStatus;
use std::sync::OnceLock;

use super::sys;
use crate::error::{Error, ErrorKind, Result};

/// `STATUS_DLL_INIT_FAILED`: a Windows process died while it was being loaded.
pub(super) const DIED_AT_LOAD: u32 = 0xC000_0142;

/// Whether this host can run a child on a pseudo-terminal.
///
/// It is probed once, on Windows with a child that is known to work. A passing shortage, such as
/// running out of descriptors, is not a "no": the spawn that meets it fails instead.
#[must_use]
pub fn is_available() -> bool {
    require_host().is_ok()
}

/// Fails with `HostBlocked`, and with nothing else.
pub(crate) fn require_host() -> Result<()> {
    static VERDICT: OnceLock<Result<(), String>> = OnceLock::new();
    let verdict = match VERDICT.get() {
        Some(verdict) => verdict,
        None => match sys::probe() {
            // Any other error is a passing shortage, so the next call probes again.
            Err(error) if error.kind() != ErrorKind::HostBlocked => return Ok(()),
            probed => VERDICT.get_or_init(|| probed.map_err(|error| error.to_string())),
        },
    };
    (verdict.clone()).map_err(|reason| Error::new(ErrorKind::HostBlocked, reason))
}

pub(super) fn blocked(reason: &str) -> Error {
    let report = format!("this host blocks pseudo-terminals: {reason}");
    Error::new(ErrorKind::HostBlocked, report)
}

/// The OS's error code in one of portable-pty's messages, which are all that it gives.
pub(super) fn os_code(message: &str) -> Option<i32> {
    let code_after = |label| {
        let (_, rest) = message.rsplit_once(label)?;
        let mut words = rest.split(|c: char| !c.is_ascii_digit() && c != '-');
        words.next()?.parse::<i32>().ok()
    };
    let labels = ["(os error ", "Os { code: ", "HRESULT "];
    let code = labels.into_iter().find_map(code_after)?;
    // An HRESULT of the form 0x8007xxxx wraps a Win32 code.
    let is_wrapped = code as u32 >> 16 == 0x8007;
    Some(if is_wrapped { code & 0xFFFF } else { code })
}

/// Whether Windows refused by policy, and not for want of a resource.
#[cfg(any(windows, test))]
pub(super) fn is_windows_refusal(message: &str) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const NOT_SUPPORTED: i32 = 50;
    const CALL_NOT_IMPLEMENTED: i32 = 120;
    const DISABLED_BY_POLICY: i32 = 1260;
    const E_NOTIMPL: i32 = 0x8000_4001_u32 as i32;
    matches!(
        os_code(message),
        Some(ACCESS_DENIED | NOT_SUPPORTED | CALL_NOT_IMPLEMENTED | DISABLED_BY_POLICY | E_NOTIMPL)
    )
}

/// How the child ended, to follow "the child".
pub(crate) fn describe_exit(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => describe_code(code as u32),
        None => format!("was ended by {}", status.to_string().replacen(':', "", 1)),
    }
}

fn describe_code(code: u32) -> String {
    match code {
        DIED_AT_LOAD => format!(
            "exited with code {code:#X} (it died while loading: a DLL failed to start, or the \
             desktop heap ran out)"
        ),
        0xC000_0135 => format!("exited with code {code:#X} (a DLL that it needs is missing)"),
        0xC000_013A => format!("exited with code {code:#X} (Ctrl-C, or its console closed)"),
        0x8000_0000.. => format!("exited with code {code:#X}"),
        _ => format!("exited with code {code}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_by_policy_counts_as_blocked() {
        for (message, refusal) in [
            ("failed to create psuedo console: HRESULT -2147024891", true),
            ("failed to create psuedo console: HRESULT -2147467263", true),
            (
                "CreateProcessW `\"cmd\"` in cwd `None` failed: Access denied. (os error 5)",
                true,
            ),
            (
                "failed to create psuedo console: HRESULT -2147024882",
                false,
            ),
            (
                "CreateProcessW `\"a (os error 5)\"` failed: not found (os error 2)",
                false,
            ),
            ("CreateProcessW failed: no resources (os error 1450)", false),
            ("no code at all", false),
        ] {
            assert_eq!(is_windows_refusal(message), refusal, "{message}");
        }
    }

    #[test]
    fn the_code_of_a_failed_openpty_is_found() {
        assert_eq!(
            os_code("failed to openpty: Os { code: 24, kind: Uncategorized }"),
            Some(24)
        );
    }

    #[test]
    fn a_death_at_load_is_explained() {
        assert!(describe_code(DIED_AT_LOAD).starts_with("exited with code 0xC0000142 (it died"));
    }
}
