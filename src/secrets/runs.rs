//! Every short run of every secret, as a tree that is walked one character of a text at a time.

/// A run of this many characters is masked wherever it is, so no longer one need be known.
pub(super) const LONG: usize = 6;
/// The index of the empty run. No run leads to it, so it also stands for "none".
pub(super) const EMPTY: usize = 0;

#[derive(Clone)]
pub(super) struct Runs {
    pub(super) all: Vec<Run>,
    /// The run that each ASCII character is on its own. Most steps end here.
    pub(super) ascii: [usize; 128],
    /// The characters of borders that are in a secret, and so cannot be passed over.
    pub(super) borders: String,
}

/// Characters that follow each other in a secret.
#[derive(Clone, Default)]
pub(super) struct Run {
    pub(super) length: usize,
    pub(super) last: char,
    /// The first of the runs that are this one and a character more.
    pub(super) child: usize,
    /// The next run that differs from this one only in its last character.
    pub(super) sibling: usize,
    /// This run without its first character.
    pub(super) shorter: usize,
    pub(super) begins_secret: bool,
    pub(super) ends_secret: bool,
    pub(super) is_secret: bool,
}

impl Default for Runs {
    fn default() -> Self {
        Self {
            all: vec![Run::default()],
            ascii: [EMPTY; 128],
            borders: String::new(),
        }
    }
}

impl Runs {
    pub(super) fn add(&mut self, secret: &str) {
        let letters: Vec<_> = secret.chars().filter(|&c| shows(c)).collect();
        // The runs of each length that start one character later.
        let mut later = [EMPTY; LONG + 1];
        for start in (0..letters.len()).rev() {
            let mut here = [EMPTY; LONG + 1];
            for (index, &c) in letters[start..].iter().take(LONG).enumerate() {
                here[index + 1] = self.extend(here[index], c, later[index]);
                let begins = start == 0;
                let ends = start + index + 1 == letters.len();
                let run = &mut self.all[here[index + 1]];
                run.begins_secret |= begins;
                run.ends_secret |= ends;
                run.is_secret |= begins && ends;
            }
            later = here;
        }
    }

    /// Finds or makes the run that is `parent` and then `c`.
    fn extend(&mut self, parent: usize, c: char, shorter: usize) -> usize {
        let known = child(&self.all, parent, c);
        if known != EMPTY {
            return known;
        }
        let new = self.all.len();
        let run = Run {
            length: self.all[parent].length + 1,
            last: c,
            sibling: std::mem::replace(&mut self.all[parent].child, new),
            shorter,
            ..Run::default()
        };
        self.all.push(run);
        if parent == EMPTY && c.is_ascii() {
            self.ascii[c as usize] = new;
        }
        if parent == EMPTY && is_border(c) {
            self.borders.push(c);
        }
        new
    }
}

/// The run that is `parent` and then `c`, or else the empty one.
pub(super) fn child(all: &[Run], parent: usize, c: char) -> usize {
    let mut child = all[parent].child;
    while child != EMPTY && all[child].last != c {
        child = all[child].sibling;
    }
    child
}

pub(super) fn shows(c: char) -> bool {
    c > ' ' && !c.is_control()
}

/// Whether programs put this character around text, or into it: a box, or an escaping backslash.
pub(super) fn is_border(c: char) -> bool {
    matches!(c, '|' | '\\' | '\u{2500}'..='\u{259f}')
}
