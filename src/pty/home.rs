//! The home of an isolated child.

use std::path::{self, Component, Path, PathBuf};
use std::{fs, io};

use super::program::{cannot_start, locate};
use super::scratch::{Scratch, create_private};
use crate::error::{Error, Result};
use crate::spec::{HomeFile, Isolation, Spec, system_folders};

pub(super) struct Home {
    path: PathBuf,
    /// The folder around a new home, so that the child may also replace the home itself. A home that
    /// the test chose has none, and so cannot be removed.
    scratch: Option<Scratch>,
}

impl Home {
    /// Makes the home that `spec` asks for, if any, with its files.
    pub(super) fn prepare(spec: &Spec) -> Result<Option<Self>> {
        let places = spec.files.iter().map(place_in_home);
        let places = places.collect::<Result<Vec<_>>>()?;
        let home = match (&spec.isolation, spec.files.first()) {
            (Isolation::Off, None) => return Ok(None),
            (Isolation::Off, Some(file)) => {
                return Err(refuse(file, "has no home to go in: add isolated(true)"));
            }
            (Isolation::New, _) => Self::new(),
            (Isolation::In(dir), _) => Self::open(dir),
        };
        let home = home
            .and_then(|home| {
                system_folders(&home.path).try_for_each(fs::create_dir_all)?;
                Ok(home)
            })
            .map_err(|cause| cannot_start(spec, format!("its home cannot be made: {cause}")))?;
        for (file, place) in spec.files.iter().zip(places) {
            if !home.keeps_within(&place) {
                return Err(refuse(file, "leaves the home through a link"));
            }
            replace(&home.path.join(&place), &file.bytes.0).map_err(|cause| {
                cannot_start(
                    spec,
                    format!("{place:?} cannot be put in its home: {cause}"),
                )
            })?;
        }
        Ok(Some(home))
    }

    fn new() -> io::Result<Self> {
        let scratch = Scratch::new()?;
        let path = scratch.path().join("home");
        create_private(&path)?;
        let scratch = Some(scratch);
        Ok(Self { path, scratch })
    }

    fn open(dir: &Path) -> io::Result<Self> {
        let path = path::absolute(dir)
            .and_then(|path| fs::create_dir_all(&path).map(|()| path))
            .map_err(|error| io::Error::new(error.kind(), format!("{dir:?}: {error}")))?;
        let scratch = None;
        Ok(Self { path, scratch })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// The plain `Spec` that starts the program in this home.
    pub(super) fn adopt(&self, spec: &Spec) -> Result<Spec> {
        let mut adopted = spec.at_home(&self.path);
        if spec.dir.is_none() {
            // The child changes directory first, and would look for a relative program in its home.
            match locate(spec) {
                Ok(file) if file.is_relative() => {
                    let file = path::absolute(file).map_err(|cause| cannot_start(spec, cause))?;
                    adopted.program = file.into();
                }
                // `configure` may yet change `PATH`.
                Err(error) if !spec.is_configured() => return Err(error),
                _ => {}
            }
        }
        Ok(adopted)
    }

    /// Removes a home that was made for this start.
    pub(super) fn remove(&self) -> Result<()> {
        let removed = self.scratch.as_ref().map_or(Ok(()), Scratch::remove);
        removed.map_err(|cause| Error::io("remove the child's home", cause))
    }

    /// Whether each link on the way to `place` points into the home.
    fn keeps_within(&self, place: &Path) -> bool {
        let steps = place.ancestors().filter(|step| step.file_name().is_some());
        let mut links = steps
            .map(|step| self.path.join(step))
            .filter(|step| step.is_symlink());
        links.all(
            |link| match (link.canonicalize(), self.path.canonicalize()) {
                (Ok(target), Ok(home)) => target.starts_with(home),
                _ => false,
            },
        )
    }
}

/// The file's path, with `.` and `..` worked out.
fn place_in_home(file: &HomeFile) -> Result<PathBuf> {
    let mut place = PathBuf::new();
    for part in file.path.components() {
        match part {
            Component::Normal(name) => place.push(name),
            Component::CurDir => {}
            Component::ParentDir if place.pop() => {}
            _ => return Err(refuse(file, "leaves the home: give a path within it")),
        }
    }
    match place.file_name() {
        Some(_) => Ok(place),
        None => Err(refuse(file, "names no file")),
    }
}

fn refuse(file: &HomeFile, why: &str) -> Error {
    Error::invalid(format!("Spec::file({:?}) {why}", file.path))
}

/// The old file is removed first, because it may be read-only, or a hard link to one elsewhere.
fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    let _ = fs::remove_file(file);
    fs::write(file, bytes)
}
