//! Cuts a child's text to its head and tail, and says how much went.

use std::fmt;
use std::ops::Range;

use super::words::{push_visible, visible};
use crate::secrets::Secrets;

const HEAD_LINES: usize = 8;
const TAIL_LINES: usize = 40;
/// What the gutter and the newline add to each line.
const LINE_COST: usize = 7;

pub(super) struct Excerpt {
    head: String,
    cut: usize,
    tail: String,
    /// Whether it hides a secret that the child printed.
    pub(super) leaks: bool,
}

impl Excerpt {
    /// Keeps as much of a part of `all` as prints in about `budget` bytes, and takes time in proportion to that, not to the
    /// text. A secret that crosses an edge of the part is masked too.
    pub(super) fn new(all: &str, part: Range<usize>, budget: usize, secrets: &Secrets) -> Self {
        let start = part.start;
        let text = &all[part];
        let mut head = fitting(text.chars(), budget / 4, HEAD_LINES);
        let backwards = text[head..].chars().rev();
        let mut tail = text.len() - fitting(backwards, budget - budget / 4, TAIL_LINES + 1);
        if tail == head {
            head = text.len();
            tail = text.len();
        } else {
            // Whole lines read better, where there are any.
            let after = |newline: usize| newline + 1;
            head = text[..head].rfind('\n').map_or(head, after);
            tail += text[tail..].trim_end().find('\n').map_or(0, after);
        }
        let first = secrets.mask_part(all, start..start + head);
        let last = secrets.mask_part(all, start + tail..start + text.len());
        Self {
            leaks: first != text[..head] || last != text[tail..],
            head: first,
            cut: tail - head,
            tail: last,
        }
    }
}

/// How many bytes of `chars` can be shown within the limits.
fn fitting(chars: impl Iterator<Item = char>, budget: usize, mut lines: usize) -> usize {
    let mut length = 0;
    let mut shown = String::new();
    for c in chars {
        if c == '\n' {
            shown += &" ".repeat(LINE_COST);
            lines -= 1;
        } else {
            push_visible(&mut shown, c);
        }
        if shown.len() > budget {
            break;
        }
        length += c.len_utf8();
        if lines == 0 {
            break;
        }
    }
    length
}

/// Each line comes after a newline.
impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.head.is_empty() {
            return write!(f, "\n  (nothing)");
        }
        write_lines(f, &self.head)?;
        if self.cut > 0 {
            write!(f, "\n  … {} bytes cut …", self.cut)?;
        }
        write_lines(f, &self.tail)
    }
}

fn write_lines(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    for line in text.split_terminator('\n') {
        f.write_str(format!("\n  │ {}", visible(line)).trim_end_matches(' '))?;
    }
    Ok(())
}
