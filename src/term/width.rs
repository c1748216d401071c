//! How many columns text takes on the screen.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The characters to which xterm gives another width than unicode-width does. Most are vowel signs
/// that stand beside their letter, as in Bengali and Tamil. The first is the soft hyphen.
fn exception(c: char) -> Option<usize> {
    match c as u32 {
        0xad
        | 0x605
        | 0x70f
        | 0x890..=0x891
        | 0x8e2
        | 0x9be
        | 0x9d7
        | 0xb3e
        | 0xb57
        | 0xbbe
        | 0xbd7
        | 0xcc0
        | 0xcc2
        | 0xcc7..=0xcc8
        | 0xcca..=0xccb
        | 0xcd5..=0xcd6
        | 0xd3e
        | 0xd4e
        | 0xd57
        | 0xdcf
        | 0xddf
        | 0x1715
        | 0x1734
        | 0x17a4
        | 0x17d8
        | 0x1b35
        | 0x1b3b
        | 0x1b3d
        | 0x1b43..=0x1b44
        | 0x1baa
        | 0x1bf2..=0x1bf3
        | 0xa8fa
        | 0xa953
        | 0xa9c0
        | 0xffa0
        | 0x111c0
        | 0x111c2..=0x111c3
        | 0x11235
        | 0x1133e
        | 0x1134d
        | 0x11357
        | 0x114b0
        | 0x114bd
        | 0x115af
        | 0x116b6
        | 0x11930
        | 0x1193d
        | 0x1193f
        | 0x11941
        | 0x11a84..=0x11a89
        | 0x11d46
        | 0x1d165..=0x1d166
        | 0x1d16d..=0x1d172 => Some(1),
        0x302e..=0x302f | 0x3164 | 0x3248..=0x324f | 0x16ff0..=0x16ff1 => Some(2),
        0x2d7f | 0xfff9..=0xfffb | 0x1171e | 0x13430..=0x13438 => Some(0),
        _ => None,
    }
}

pub(crate) trait Columns {
    fn columns(&self) -> usize;
}

impl Columns for char {
    /// What it takes alone: 0, 1 or 2.
    fn columns(&self) -> usize {
        exception(*self).or(self.width()).unwrap_or(1)
    }
}

impl Columns for str {
    /// An emoji sequence counts as one cell.
    fn columns(&self) -> usize {
        if self.is_ascii() {
            return self.len();
        }
        let between = self.split(|c| exception(c).is_some()).map(str::width);
        between.chain(self.chars().filter_map(exception)).sum()
    }
}
