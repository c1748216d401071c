//! Puts values into words that are short and safe to print.

use std::env;
use std::path::Path;
use std::time::Duration;

use crate::pattern::{Needle, Pattern, floor_boundary};
use crate::pty::{Doing, Source};
use crate::secrets::Secrets;
use crate::spec::Spec;

/// The most bytes of one value in a sentence.
const MAX_VALUE: usize = 240;

/// Appends `c`, as an escape if it could move the cursor or reorder the line.
pub(super) fn push_visible(text: &mut String, c: char) {
    match c {
        '\t' | '\n' | '\r' => text.extend(c.escape_default()),
        '\0'..='\x1f' | '\x7f' => *text += &format!("\\x{:02x}", c as u8),
        '\u{80}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            text.extend(c.escape_unicode());
        }
        _ => text.push(c),
    }
}

/// `text` with its control characters shown as escapes.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::new();
    text.chars().for_each(|c| push_visible(&mut shown, c));
    shown
}

/// Cuts printable text to about `limit` bytes.
pub(crate) fn shorten(mut text: String, limit: usize) -> String {
    if text.len() > limit {
        let cut = text.split_off(floor_boundary(&text, limit));
        text += &format!("… ({} more bytes)", cut.len());
    }
    text
}

fn enclose(text: &str, secrets: &Secrets, edge: char, escape: fn(String) -> String) -> String {
    let shown = floor_boundary(text, MAX_VALUE);
    let head = visible(&escape(secrets.mask_part(text, 0..shown)));
    match text.len() - shown {
        0 => format!("{edge}{head}{edge}"),
        cut => format!("{edge}{head}{edge}… ({cut} more bytes)"),
    }
}

pub(super) fn quote(text: &str, secrets: &Secrets) -> String {
    enclose(text, secrets, '"', |text| {
        text.replace('\\', "\\\\").replace('"', "\\\"")
    })
}

pub(super) fn pattern(pattern: &Pattern, secrets: &Secrets) -> String {
    let one = |needle: &Needle| match needle {
        Needle::Literal(text) => quote(text, secrets),
        Needle::Line(text) => format!("the line {}", quote(text, secrets)),
        Needle::Regex(regex) => enclose(regex.as_str(), secrets, '/', |it| it),
        Needle::Invalid(_) => "an invalid pattern".to_owned(),
    };
    let needles = Vec::from_iter(pattern.needles().map(one));
    shorten(needles.join(" or "), 4 * MAX_VALUE)
}

pub(super) fn source(source: Source) -> &'static str {
    match source {
        Source::Terminal => "terminal",
        Source::Stdout => "stdout",
        Source::Stderr => "stderr",
    }
}

/// As in "it went to the terminal".
pub(crate) fn stream(from: Source) -> String {
    match from {
        Source::Terminal => "the terminal".into(),
        pipe => format!("the piped {}", source(pipe)),
    }
}

/// As in "the child was sleeping".
pub(super) fn activity(doing: Doing, descendant: Option<&str>, secrets: &Secrets) -> String {
    let doing = match doing {
        Doing::Working => "working",
        Doing::WaitingForInput => "waiting for input",
        Doing::Sleeping | Doing::Napping(_) => "sleeping",
        Doing::Stopped => "stopped",
        Doing::Held => "held by Ctrl-S",
        Doing::Unknown => return "running".into(),
    };
    match descendant {
        Some(name) => format!("{doing} in {}", quote(name, secrets)),
        None => doing.into(),
    }
}

/// To about three figures: `10s`, `9.98s`, `250ms`.
pub(super) fn duration(duration: Duration) -> String {
    match duration.as_millis() {
        0 if !duration.is_zero() => format!("{:.1}ms", duration.as_secs_f64() * 1e3),
        millis @ ..1000 => format!("{millis}ms"),
        millis => format!("{}s", (millis / 10) as f64 / 100.0),
    }
}

/// `how` may hold a panic's message, whose lines are kept.
pub(super) fn function_failure(how: &str, secrets: &Secrets) -> String {
    panic("the child's function", how, secrets)
}

/// Who has panicked, and how.
pub(super) fn panic(who: &str, how: &str, secrets: &Secrets) -> String {
    let lines: Vec<_> = secrets.mask(how).lines().map(visible).collect();
    shorten(format!("{who} {}", lines.join("\n")), 12 * MAX_VALUE)
}

pub(super) fn command(spec: &Spec, secrets: &Secrets) -> String {
    let program = Path::new(&spec.program);
    let here = env::current_dir().unwrap_or_default();
    let program = program.strip_prefix(here).unwrap_or(program);
    let mut line = visible(&program.to_string_lossy());
    for arg in spec.args.iter().map(|arg| arg.to_string_lossy()) {
        let bare = |c: char| c.is_alphanumeric() || "-_=+./:,@%".contains(c);
        let is_bare = !arg.is_empty() && arg.chars().all(bare);
        line += " ";
        line += &if is_bare {
            secrets.mask(&arg)
        } else {
            quote(&arg, secrets)
        };
    }
    shorten(line, 3 * MAX_VALUE)
}
