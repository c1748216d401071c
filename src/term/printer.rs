//! Cuts printable text into runs of cells for a [`Handler`].

use super::cluster::Join;
use super::handler::{Handler, TextRun};
use super::scan;
use super::width::Columns;

/// The most times that one sequence repeats a cell: the width of the widest terminal.
const MAX_REPEAT: usize = crate::spec::MAX_SIDE as usize;
/// The longest run that is copied.
const LONGEST_COPY: usize = 256;

/// Prints the printable characters at the start of `from`, which is a suffix of `text`, and gives what
/// follows them. Unoptimised, cutting a `str` is slow, so it is done once for each run.
pub(super) fn print<'a>(text: &str, from: &'a [u8], handler: &mut impl Handler) -> &'a [u8] {
    let start = text.len() - from.len();
    let (rest, count) = if handler.terminal().pen.charsets.are_plain() {
        scan::after_narrow(from)
    } else {
        (from, 0)
    };
    if count == 0 {
        return &from[print_others(&text[start..], handler)..];
    }
    let text = &text[start..text.len() - rest.len()];
    print_run(TextRun::new(text, count, 1), handler);
    rest
}

/// Prints the ASCII at the start of `rest` as one run, although colours change within it, and gives what follows.
/// Unoptimised, a run costs more than copying a line does, and a coloured log has several runs in each line.
pub(super) fn print_across_colours<'a>(mut rest: &'a [u8], handler: &mut impl Handler) -> &'a [u8] {
    let style = &mut handler.terminal().pen.style;
    let mut run = [0; LONGEST_COPY];
    let mut room = &mut run[..];
    let mut room_at_colour = LONGEST_COPY;
    loop {
        while let [
            a @ b' '..=b'~',
            b @ b' '..=b'~',
            c @ b' '..=b'~',
            d @ b' '..=b'~',
            ref tail @ ..,
        ] = *rest
        {
            let [w, x, y, z, left @ ..] = room else { break };
            *w = a;
            *x = b;
            *y = c;
            *z = d;
            rest = tail;
            room = left;
        }
        while let [byte @ b' '..=b'~', ref tail @ ..] = *rest {
            let [place, left @ ..] = room else { break };
            *place = byte;
            rest = tail;
            room = left;
        }
        let Some(tail) = scan::apply_short_colour(rest, style) else {
            break;
        };
        rest = tail;
        room_at_colour = room.len();
    }
    let ends_in_colour = room_at_colour == room.len();
    let count = LONGEST_COPY - room.len();
    let text = std::str::from_utf8(&run[..count]).expect("it is ASCII");
    print_run(TextRun::new(text, count, 1), handler);
    if ends_in_colour {
        handler.terminal().last.interrupt();
    }
    rest
}

#[inline(always)]
fn print_run(run: TextRun<'_>, handler: &mut impl Handler) {
    let last = match run.text.as_bytes() {
        [.., last @ 0..0x80] => *last as char,
        _ => run.text.chars().next_back().unwrap_or(' '),
    };
    handler.print(run);
    handler.terminal().last.start(last, run.width);
}

/// Prints the first character, and after it any Chinese, Japanese or Korean ones if it is wide.
fn print_others(text: &str, handler: &mut impl Handler) -> usize {
    let mut chars = text.chars();
    let Some(first) = chars.next() else { return 0 };
    let width = first.columns();
    let terminal = handler.terminal();
    match first {
        // As in a UTF-8 xterm, the controls from U+0080 to U+009F do nothing.
        _ if first.is_control() => terminal.last.interrupt(),
        _ if width == 0 || terminal.last.is_continued_by(first) => {
            // After a move or an erase, a mark goes to the cell under the cursor.
            let printed_to = terminal.cursor.printed_to();
            let is_open = printed_to.is_some() && terminal.last.is_open();
            let join = Join {
                mark: first,
                end: printed_to.unwrap_or(terminal.cursor.col() + 1),
                new_width: is_open.then(|| terminal.last.add(first)).flatten(),
            };
            handler.join(join);
        }
        _ if width == 2 && terminal.pen.charsets.are_plain() => {
            let is_wide =
                |c: &char| matches!(c, 'ぁ'..='ゖ' | 'ァ'..='ヿ' | '一'..='鿿' | '가'..='힣');
            let more = chars.take_while(is_wide).count();
            let text = &text[..first.len_utf8() + 3 * more];
            print_run(TextRun::new(text, 1 + more, width), handler);
            return text.len();
        }
        _ => {
            let mut buffer = [0; 4];
            let shown = terminal.pen.charsets.translate(first);
            handler.print(TextRun::new(shown.encode_utf8(&mut buffer), 1, width));
            handler.terminal().last.start(first, width);
        }
    }
    first.len_utf8()
}

/// REP: prints the last cell again, `count` times, if nothing has come since.
pub(super) fn repeat(count: usize, handler: &mut impl Handler) {
    let terminal = handler.terminal();
    let Some(text) = terminal.last.repeated() else {
        return;
    };
    let text = String::from_iter(text.chars().map(|c| terminal.pen.charsets.translate(c)));
    // The count of a long cluster is cut, so that it makes no more text than a four-byte character would.
    let count = count.min(MAX_REPEAT).min(4 * MAX_REPEAT / text.len());
    let width = terminal.last.width();
    handler.repeat(TextRun::new(&text, count, width));
}
