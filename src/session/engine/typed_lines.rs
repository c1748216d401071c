//! The lines that any call has typed, as a prompt probably shows them. The echo of the next line may repeat them.

/// Older or longer typing than this is forgotten.
const MAX_LINES: usize = 256;
const MAX_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct TypedLines {
    /// The plain text since the last Enter, or the last key that may have moved the cursor.
    open: String,
    /// The lines that have been ended since the last one whose echo is followed.
    unfollowed: Vec<String>,
}

impl TypedLines {
    pub(super) fn add(&mut self, bytes: &[u8]) {
        let recent = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(MAX_BYTES)..]);
        let pasted = recent
            .strip_prefix("\x1b[200~")
            .and_then(|it| it.strip_suffix("\x1b[201~"));
        for run in pasted.unwrap_or(&recent).split_inclusive(['\r', '\n']) {
            let text = run.trim_end_matches(['\r', '\n']);
            match text {
                "\x7f" | "\x08" => drop(self.open.pop()),
                _ if text.contains(|c: char| c.is_control() && c != '\t') => self.open.clear(),
                _ if self.open.len() + text.len() > MAX_BYTES => self.open.clear(),
                _ => self.open += text,
            }
            if text.len() < run.len() && !self.open.is_empty() {
                self.unfollowed.push(std::mem::take(&mut self.open));
            }
        }
        let excess = self.unfollowed.len().saturating_sub(MAX_LINES);
        self.unfollowed.drain(..excess);
    }

    pub(crate) fn open(&self) -> &str {
        &self.open
    }

    pub(crate) fn unfollowed(&self) -> &[String] {
        &self.unfollowed
    }

    pub(crate) fn note_followed(&mut self) {
        self.unfollowed.clear();
    }
}
