//! Prepares a child's output for a person's real terminal.

/// The mode in which a Windows console sends each key as a record. ConPTY asks for it, but under it
/// the key that leaves `interact` would not be recognised.
const WIN32_INPUT: &str = "9001";
const INTRODUCER: &str = "\x1b[?";
/// No real list of modes is longer.
const MAX_HELD: usize = 256;

/// Takes win32-input-mode out of every list of private modes, however the output is split.
#[derive(Default)]
pub(crate) struct Relayed {
    /// The start of such a list, whose end has not come yet.
    held: String,
}

impl Relayed {
    pub(crate) fn pass(&mut self, output: &str) -> String {
        let all = std::mem::take(&mut self.held) + output;
        let mut passed = String::new();
        let mut rest = all.as_str();
        while let Some(start) = rest.find('\x1b') {
            passed += &rest[..start];
            rest = &rest[start..];
            let list = rest.strip_prefix(INTRODUCER);
            let after = list.map(|list| list.trim_start_matches(|c| matches!(c, '0'..='9' | ';')));
            if INTRODUCER.starts_with(rest) || (after == Some("") && rest.len() < MAX_HELD) {
                self.held = rest.to_owned();
                return passed;
            }
            match list.zip(after).filter(|(_, after)| after.starts_with('h')) {
                Some((list, after)) => {
                    let modes = list[..list.len() - after.len()].split(';');
                    let kept: Vec<_> = modes.filter(|&mode| mode != WIN32_INPUT).collect();
                    if !kept.is_empty() {
                        passed += &format!("{INTRODUCER}{}h", kept.join(";"));
                    }
                    rest = &after[1..];
                }
                None => {
                    passed.push('\x1b');
                    rest = &rest[1..];
                }
            }
        }
        passed + rest
    }
}
