use fastrand::Rng;

use super::{Surface, TooLong, Transcript};
use crate::screen::Grid;
use crate::secrets::Secrets;

fn transcript(size: (u16, u16), before: &str, mut raw: &str) -> Result<String, TooLong> {
    let mut transcript = Transcript::new(Grid::new(size));
    assert_eq!(transcript.step(before)?, before.len());
    transcript.start_at_cursor();
    while !raw.is_empty() {
        raw = &raw[transcript.step(raw)?..];
    }
    Ok(transcript.screen(Secrets::default())?.text())
}

#[test]
fn a_transcript_keeps_what_scrolled_away_and_nothing_that_was_erased() {
    for (before, raw, wanted) in [
        ("", "1\r\n2\r\n3\r\n4\x1b[H\x1b[2Jnew", "1\nnew"),
        (
            "",
            "1\r\n2\r\n3\r\n4\x1b[H\x1b[2J\x1b[3Jnew\r\n\n\nx",
            "new\n\n\nx",
        ),
        ("", "1\r\n2\r\n3\r\n4\x1bcnew", "new"),
        ("", "\x1b[?1049h\x1bc1\r\n2\r\n3\r\n4", "1\n2\n3\n4"),
        ("", "1\r\n2\r\n3\x1b[H\x1b[M\x1b[S", "2\n3"),
        ("", "\x1b[3Hbar\x1b[1;2r1\r\n2\r\n3\r\n4", "1\n2\n3\n4\nbar"),
        ("", "top\x1b[2;3r\n\r1\r\n2\r\n3", "top\n2\n3"),
        ("old\r\n$ ", "\r$ clear\r\n\x1b[H\x1b[2J$ ", "$"),
        ("old\r\n$ ", "\r> ls\r\na\r\nb\r\nc", "  ls\na\nb\nc"),
        (
            "$ \x1b[?1049h\x1b[3H",
            "pager\x1b[?1049lback\x1b[?1049hmore",
            "  back",
        ),
    ] {
        assert_eq!(transcript((9, 3), before, raw).unwrap(), wanted, "{raw:?}");
    }
    assert!(transcript((1, 3), "", &"\n".repeat(59_999)).is_ok());
    assert!(transcript((1, 3), "", &"\n".repeat(60_000)).is_err());
}

#[test]
fn a_transcript_has_the_same_lines_after_any_resizes() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let size = |random: &mut Rng| (random.u16(2..30), random.u16(1..6));
        let mut transcript = Transcript::new(Grid::new(size(&mut random)));
        transcript.start_at_cursor();
        let mut wanted = String::new();
        for _ in 0..40 {
            let piece = random
                .choice([
                    "a",
                    "bc d",
                    "0123456789",
                    "日",
                    " 本語",
                    "e\u{301}",
                    "x\r\n",
                    "\r\n",
                ])
                .unwrap();
            assert_eq!(transcript.step(piece).unwrap(), piece.len());
            wanted += &piece.replace('\r', "");
            if random.u8(..5) == 0 {
                transcript.resize(size(&mut random)).unwrap();
            }
        }
        transcript.resize((500, 3)).unwrap();
        let shown = transcript.screen(Secrets::default()).unwrap();
        assert_eq!(shown.text(), wanted.trim_end(), "seed {seed}");
    }
}
