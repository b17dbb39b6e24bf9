//! The folder that results go to. It replaces nothing unasked, and never a file it did not write.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail, ensure};

use crate::scene::BadInput;

/// Lists what Noyes wrote in a folder, a name a line. A run holds a lock on it.
const MANIFEST: &str = ".noyes-files";

pub struct Folder {
    pub path: PathBuf,
    manifest: File,
    ours: Mutex<BTreeSet<String>>,
}

/// The files of a folder that its manifest lists.
fn listed(path: &Path) -> BTreeSet<String> {
    let is_inside =
        |name: &&str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let manifest = fs::read_to_string(path.join(MANIFEST)).unwrap_or_default();
    manifest
        .lines()
        .filter(is_inside)
        .filter(|name| path.join(name).is_file())
        .map(String::from)
        .collect()
}

fn make(path: &Path) -> Result<(), BadInput> {
    fs::create_dir_all(path)
        .map_err(|error| BadInput(format!("cannot make the folder {}: {error}", path.display())))
}

impl Folder {
    /// Makes the first of `out/NAME-001`, `out/NAME-002` and so on that does not exist.
    pub fn fresh(name: &str) -> Result<Self> {
        fs::create_dir_all("out")
            .context("cannot make the folder `out`; choose another with --out")?;
        for number in 1.. {
            let path = Path::new("out").join(format!("{name}-{number:03}"));
            match fs::create_dir(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                made => made.with_context(|| format!("cannot make {}", path.display()))?,
            }
            return Self::open(&path);
        }
        unreachable!("there are fewer folders than numbers")
    }

    /// Uses a folder that may exist. `names` are files that will be written in it.
    pub fn claim(path: &Path, names: &[&str], force: bool) -> Result<Self> {
        let earlier = listed(path);
        if let Some(name) =
            names.iter().find(|name| path.join(name).exists() && !earlier.contains(**name))
        {
            bail!(BadInput(format!(
                "{} was not written by Noyes; move it, or choose another --out",
                path.join(name).display()
            )));
        }
        if !earlier.is_empty() && !force {
            bail!(BadInput(format!(
                "{} holds earlier results; add --force to replace them, or choose another --out",
                path.display()
            )));
        }
        make(path)?;
        let folder = Self::open(path)?;
        folder.keep_only(&BTreeSet::new())?;
        Ok(folder)
    }

    /// Goes on in a folder, with whatever is in it.
    pub fn open(path: &Path) -> Result<Self> {
        Self::lock(path, File::try_lock)
    }

    /// Opens a folder that processes take turns with. It is made if need be.
    pub fn wait_for(path: &Path) -> Result<Self> {
        make(path)?;
        Self::lock(path, |manifest| manifest.lock().map_err(TryLockError::Error))
    }

    fn lock(path: &Path, lock: impl FnOnce(&File) -> Result<(), TryLockError>) -> Result<Self> {
        let manifest = File::options().create(true).append(true).open(path.join(MANIFEST));
        let manifest = manifest
            .map_err(|error| BadInput(format!("cannot write in {}: {error}", path.display())))?;
        // Some clusters' file systems have no locks.
        if let Err(TryLockError::WouldBlock) = lock(&manifest) {
            bail!(BadInput(format!("another run is writing in {}", path.display())));
        }
        Ok(Self { path: path.into(), manifest, ours: listed(path).into() })
    }

    /// Removes the other files that Noyes wrote. Those that are kept count as its own from now on.
    pub fn keep_only(&self, kept: &BTreeSet<String>) -> Result<()> {
        for name in std::mem::take(&mut *self.files()).difference(kept) {
            let path = self.path.join(name);
            fs::remove_file(&path).with_context(|| format!("cannot replace {}", path.display()))?;
            if name.contains('/') {
                // This fails, as it should, while the folder holds anything.
                let _ = path.parent().map(fs::remove_dir);
            }
        }
        self.manifest.set_len(0)?;
        kept.iter().try_for_each(|name| self.list(name))
    }

    pub fn files(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.ours.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn list(&self, name: &str) -> Result<()> {
        if self.files().insert(name.into()) {
            (&self.manifest).write_all(format!("{name}\n").as_bytes())?;
        }
        Ok(())
    }

    /// The path for a file of Noyes's own.
    pub fn reserve(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(name);
        ensure!(
            !path.exists() || self.files().contains(name),
            "{} was not written by Noyes; move it",
            path.display()
        );
        fs::create_dir_all(path.parent().unwrap_or(&self.path))?;
        self.list(name).with_context(|| format!("cannot write in {}", self.path.display()))?;
        Ok(path)
    }

    /// The file appears whole or not at all.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        self.replace(name, |mut file| file.write_all(contents.as_ref()))
    }

    /// The same, even if the machine loses power.
    pub fn write_durably(&self, name: &str, contents: &[u8]) -> Result<()> {
        self.replace(name, |mut file| file.write_all(contents).and_then(|()| file.sync_all()))?;
        // The rename is on the disk only when the folder is. Some file systems cannot sync one.
        match self.manifest.sync_data().and_then(|()| File::open(&self.path)?.sync_all()) {
            Err(error)
                if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) =>
            {
                Ok(())
            }
            synced => synced.with_context(|| format!("cannot write in {}", self.path.display())),
        }
    }

    fn replace(&self, name: &str, write: impl FnOnce(File) -> std::io::Result<()>) -> Result<()> {
        let path = self.reserve(name)?;
        // Threads that write at once write different kinds of file.
        let partial =
            self.path.join(".noyes-partial").with_extension(path.extension().unwrap_or_default());
        let written =
            File::create(&partial).and_then(write).and_then(|()| fs::rename(&partial, &path));
        written
            .inspect_err(|_| drop(fs::remove_file(&partial)))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
