//! The files that `EXPECTTY_RECORD` saves for a failed session.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const MAX_STEM: usize = 100;
/// The most cells in a picture. A larger one would take a report past its half second.
pub(crate) const MAX_PICTURE: usize = 100_000;

pub(crate) struct Files {
    pub(crate) cast: PathBuf,
    pub(crate) svg: PathBuf,
    pub(crate) page: PathBuf,
}

impl Files {
    /// Claims a name that no other test, in any process, has.
    pub(crate) fn claim(dir: &Path, test: &str) -> io::Result<Self> {
        fs::create_dir_all(dir)?;
        let mut stem = String::new();
        for c in test.replace("::", "-").chars() {
            if stem.len() < MAX_STEM {
                let is_safe = c.is_alphanumeric() || c == '-';
                stem.push(if is_safe { c } else { '_' });
            }
        }
        // The number also keeps a test named `con` or `nul` from naming a Windows device.
        let mut number = 1;
        loop {
            let cast = dir.join(format!("{}-{number}.cast", stem.trim_start_matches('-')));
            match File::create_new(&cast) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                created => {
                    return created.map(|_| Self {
                        svg: cast.with_extension("svg"),
                        page: cast.with_extension("html"),
                        cast,
                    });
                }
            }
        }
    }

    pub(crate) fn write(&self, cast: &str, svg: Option<&str>) -> io::Result<()> {
        fs::write(&self.cast, cast)?;
        svg.map_or(Ok(()), |svg| fs::write(&self.svg, svg))
    }

    pub(crate) fn remove(self) {
        let _ = [self.cast, self.svg, self.page].map(fs::remove_file);
    }
}
