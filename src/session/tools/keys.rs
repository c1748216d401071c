//! Finds Ctrl-\ in what the person types. There is no I/O here.

const ESC: u8 = 0x1b;
const BACKSLASH: u32 = b'\\' as u32;
/// No key sends a longer sequence.
const MAX_SEQUENCE: usize = 64;

/// Splits the person's typing at the key that leaves, whose sequence may come in several reads.
#[derive(Default)]
pub(super) struct KeyFilter {
    /// The start of a sequence whose end has not come.
    unfinished: Vec<u8>,
    /// How many of those bytes have been given out already.
    given: usize,
}

/// What one read brings.
#[derive(Debug, PartialEq)]
pub(super) struct Keys {
    pub(super) for_child: Vec<u8>,
    pub(super) leaves: bool,
}

impl KeyFilter {
    pub(super) fn take_in(&mut self, read: &[u8]) -> Keys {
        let all = [&self.unfinished, read].concat();
        let leave = (0..all.len()).find(|&at| begins_with_leaving_key(&all[at..]));
        let last_escape = memchr::memrchr(ESC, &all);
        let unfinished = last_escape.filter(|&at| is_unfinished(&all[at..]));
        let unfinished = unfinished.unwrap_or(all.len());
        // Escape and Alt-[ send the start of a sequence. Held back, they would run into the next key.
        let is_whole_key = all.len() - unfinished <= 2;
        let end = leave.unwrap_or(if is_whole_key { all.len() } else { unfinished });
        let end = end.max(self.given);
        let for_child = all[self.given..end].to_vec();
        self.given = end.saturating_sub(unfinished);
        self.unfinished = all[unfinished..].to_vec();
        Keys {
            for_child,
            leaves: leave.is_some(),
        }
    }
}

fn is_parameter(byte: &u8) -> bool {
    matches!(byte, b'0'..=b';')
}

fn is_unfinished(input: &[u8]) -> bool {
    match input {
        [ESC] => true,
        [ESC, b'[', rest @ ..] => rest.len() < MAX_SEQUENCE && rest.iter().all(is_parameter),
        _ => false,
    }
}

/// The key is one byte, unless the child has turned on kitty's keyboard protocol or `modifyOtherKeys`.
fn begins_with_leaving_key(input: &[u8]) -> bool {
    let [ESC, b'[', rest @ ..] = input else {
        return input.starts_with(b"\x1c");
    };
    let length = rest.iter().take_while(|it| is_parameter(it)).count();
    let parameters = String::from_utf8_lossy(&rest[..length]);
    // The `part` of the parameter at `index`, as in `92:124;5:1`.
    let number = |index: usize, part: usize| -> Option<u32> {
        let parameter = parameters.split(';').nth(index)?;
        parameter.split(':').nth(part)?.parse().ok()
    };
    let is_backslash = match rest.get(length) {
        // kitty names the key, the same with Shift, and the key at its place on a US keyboard.
        Some(b'u') => (0..3).any(|part| number(0, part) == Some(BACKSLASH)),
        Some(b'~') => number(0, 0) == Some(27) && number(2, 0) == Some(BACKSLASH),
        _ => false,
    };
    let is_release = number(1, 1) == Some(3);
    is_backslash && !is_release && number(1, 0).is_some_and(is_ctrl)
}

/// Some keyboards need Shift for a backslash, and the lock keys count as modifiers while they are lit.
fn is_ctrl(modifiers: u32) -> bool {
    const SHIFT: u32 = 1;
    const CTRL: u32 = 4;
    const CAPS_LOCK: u32 = 64;
    const NUM_LOCK: u32 = 128;
    modifiers.saturating_sub(1) & !(SHIFT | CAPS_LOCK | NUM_LOCK) == CTRL
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the child gets, and whether the person leaves.
    fn filtered(reads: &[&str]) -> (String, bool) {
        let mut filter = KeyFilter::default();
        let mut got = String::new();
        for read in reads {
            let keys = filter.take_in(read.as_bytes());
            got += &String::from_utf8(keys.for_child).unwrap();
            if keys.leaves {
                return (got, true);
            }
        }
        (got, false)
    }

    #[test]
    fn the_key_is_found_at_every_split_and_nothing_else_is_lost() {
        let before = "a\x1b\x1b[A\x1b[92;5:3u";
        let input = format!("{before}\x1b[92:124;133:1uz");
        for at in 0..input.len() {
            let (first, second) = input.split_at(at);
            let (got, leaves) = filtered(&[first, "", second]);
            let extra = got.strip_prefix(before).unwrap();
            assert!(leaves && "\x1b[".starts_with(extra), "{at}: {got:?}");
        }
    }

    #[test]
    fn escape_reaches_the_child_at_once_and_only_once() {
        assert_eq!(filtered(&["\x1b"]), ("\x1b".into(), false));
        assert_eq!(
            filtered(&["\x1b", "", "", "[", ""]),
            ("\x1b[".into(), false)
        );
        assert_eq!(
            filtered(&["\x1b", "", "\x1b", "", "x"]),
            ("\x1b\x1bx".into(), false)
        );
        assert_eq!(filtered(&["\x1b", "\x1c"]), ("\x1b".into(), true));
    }
}
