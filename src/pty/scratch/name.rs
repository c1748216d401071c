//! A temporary folder's name.
//!
//! A *signed* one, such as `expectty-1f0c_9ab`, ends in a checksum of its random digits and of the host's
//! name. It says that the folder is locked for as long as it is in use, by a lock that this host can see.
//! Every version of this crate that shares a temporary folder relies on that meaning.

use std::ffi::OsStr;
use std::hash::{BuildHasher, RandomState};

pub(super) const PREFIX: &str = "expectty-";
/// The fewest characters after the prefix.
pub(super) const MIN_DIGITS: usize = 8;

pub(super) fn unsigned(digits: usize) -> String {
    format!("{PREFIX}{}", random(digits))
}

pub(super) fn signed(digits: usize, host: &[u8]) -> String {
    let length = checksum_length(digits);
    let random = random(digits - 1 - length);
    format!("{PREFIX}{random}_{}", &checksum(&random, host)[..length])
}

pub(super) fn is_signed(name: &OsStr, host: &[u8]) -> bool {
    let rest = name.to_str().and_then(|name| name.strip_prefix(PREFIX));
    let Some(rest) = rest.filter(|rest| rest.len() >= MIN_DIGITS) else {
        return false;
    };
    rest.split_once('_').is_some_and(|(random, sum)| {
        random.bytes().all(|byte| byte.is_ascii_hexdigit())
            && *sum == checksum(random, host)[..checksum_length(rest.len())]
    })
}

fn random(digits: usize) -> String {
    let random = RandomState::new();
    (0..digits)
        .filter_map(|index| char::from_digit(random.hash_one(index) as u32 % 16, 16))
        .collect()
}

fn checksum_length(digits: usize) -> usize {
    ((digits - 1) / 2).min(16)
}

/// FNV-1a, because the standard library's hashes may change from one build to the next. The prefix comes
/// last to carry each byte into the leading digits.
fn checksum(random: &str, host: &[u8]) -> String {
    let bytes = [host, random.as_bytes(), PREFIX.as_bytes()].concat();
    let hash = bytes.iter().fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{hash:016x}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_was_signed_on_this_host_counts() {
        for digits in MIN_DIGITS..60 {
            let name = signed(digits, b"here");
            assert_eq!(name.len(), PREFIX.len() + digits);
            assert!(is_signed(name.as_ref(), b"here"), "{name}");
            for other in [unsigned(digits), format!("{name}.bak"), format!("a{name}")] {
                assert!(!is_signed(other.as_ref(), b"here"), "{other}");
            }
        }
        assert!(!is_signed(signed(40, b"there").as_ref(), b"here"));
        for name in [
            "",
            "expectty-",
            "expectty-_",
            "expectty-released",
            "expectty-12345678_",
        ] {
            assert!(!is_signed(name.as_ref(), b"here"), "{name}");
        }
    }
}
