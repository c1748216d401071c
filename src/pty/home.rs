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
    /// Makes the home that `spec` asks for, if any, once its files are known to have a place there.
    pub(super) fn make(spec: &Spec) -> Result<Option<Self>> {
        (spec.files.iter()).try_for_each(|file| place_in_home(file).map(drop))?;
        let home = match &spec.isolation {
            Isolation::New => Self::new(),
            Isolation::In(dir) => Self::open(dir),
            Isolation::Off => return check_needs_no_home(spec).map(|()| None),
        };
        let failed = |cause| cannot_start(spec, format!("its home cannot be made: {cause}"));
        let home = home.map_err(failed)?;
        system_folders(&home.path)
            .try_for_each(fs::create_dir_all)
            .map_err(failed)?;
        Ok(Some(home))
    }

    pub(super) fn is_asked_for_by(&self, spec: &Spec) -> bool {
        match (&spec.isolation, &self.scratch) {
            (Isolation::New, Some(_)) => true,
            (Isolation::In(dir), None) => path::absolute(dir).is_ok_and(|dir| dir == self.path),
            _ => false,
        }
    }

    pub(super) fn put_files(&self, spec: &Spec) -> Result<()> {
        for file in &spec.files {
            let place = place_in_home(file)?;
            if !self.keeps_within(&place) {
                return Err(refuse(file, "leaves the home through a link"));
            }
            let why = |cause| format!("{place:?} cannot be put in its home: {cause}");
            replace(&self.path.join(&place), &file.bytes.0)
                .map_err(|cause| cannot_start(spec, why(cause)))?;
        }
        Ok(())
    }

    fn new() -> io::Result<Self> {
        let scratch = Scratch::new()?;
        let path = scratch.path().join("home");
        create_private(&path)?;
        let scratch = Some(scratch);
        Ok(Self { path, scratch })
    }

    fn open(dir: &Path) -> io::Result<Self> {
        Scratch::remove_stale();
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
    pub(super) fn apply_to(&self, spec: &Spec) -> Result<Spec> {
        let mut applied = spec.at_home(&self.path);
        if spec.dir.is_none() {
            // The child changes directory first, and would look for a relative program in its home.
            match locate(spec) {
                Ok(file) if file.is_relative() => {
                    let file = path::absolute(file).map_err(|cause| cannot_start(spec, cause))?;
                    applied.program = file.into();
                }
                // `configure` may yet change `PATH`.
                Err(error) if !spec.is_configured() => return Err(error),
                _ => {}
            }
        }
        Ok(applied)
    }

    /// Removes a home that was made for this start.
    pub(super) fn remove(&self) -> Result<()> {
        let removed = self.scratch.as_ref().map_or(Ok(()), Scratch::remove);
        removed.map_err(|cause| Error::io("remove the child's home", cause))
    }

    /// Whether each link on the way to `place` points into the home.
    fn keeps_within(&self, place: &Path) -> bool {
        let steps = place.ancestors().filter(|step| step.file_name().is_some());
        let mut steps = steps.map(|step| self.path.join(step));
        let leads_within = |link: &Path| match (link.canonicalize(), self.path.canonicalize()) {
            (Ok(target), Ok(home)) => target.starts_with(home),
            _ => false,
        };
        steps.all(|step| !step.is_symlink() || leads_within(&step))
    }
}

fn check_needs_no_home(spec: &Spec) -> Result<()> {
    if let Some(file) = spec.files.first() {
        return Err(refuse(file, "has no home to go in: add isolated(true)"));
    } else if !spec.preparers.is_empty() {
        let why = "Spec::prepare has no home to prepare: add isolated(true)";
        return Err(Error::invalid(why));
    }
    Ok(())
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
