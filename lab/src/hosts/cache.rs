//! The cache of fetched sources, of what they compile to, and of the hosts.
//!
//! ```text
//! sources/SHA256/              a crate's files
//! drivers/HASH/                the `main` of a built-in program
//! mir/NAME.TARGET/HASH/        the pieces of one source file, by the hash of its preprocessed text
//! objects/NAME.TARGET/F/HASH/  what clang made of one source file with the flags F, likewise
//! profiles/HASH/               what a training run counted
//! modules/NAME.wasi/HASH/      a linked WebAssembly module, by its hash
//! hosts/NAME-HASH/             a host, by the hash of its source
//! added/NAME                   the path of a user's manifest
//! ```
//!
//! For a user's program, `NAME` begins with the hash of its path.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regcolor_formats::{InputError, Place};
use regcolor_llvm::run;
use sha2::{Digest, Sha256};

use super::Outcome;
use super::program::{Fetch, Program};

/// The file in which a finished folder keeps the hash of its other files.
const SEAL: &str = ".seal";

/// A folder in which programs are built.
#[derive(Clone, Debug)]
pub struct Cache(PathBuf);

impl Cache {
    /// The cache in `folder`, which need not exist yet.
    pub fn at(folder: &Path) -> Self {
        Self(folder.into())
    }

    /// The cache in `$REGCOLOR_CACHE`, or else among the user's caches.
    pub fn usual() -> Self {
        let users = || dirs::cache_dir().unwrap_or_default().join("regcolor");
        Self(std::env::var_os("REGCOLOR_CACHE").map_or_else(users, Into::into))
    }

    /// The built-in programs, and then those that were [added](Self::add).
    pub fn programs(&self) -> Vec<Result<Program, InputError>> {
        let added =
            files(&self.0.join("added")).into_iter().filter_map(|it| fs::read_to_string(it).ok());
        Program::all_built_in()
            .into_iter()
            .map(Ok)
            .chain(added.map(|it| Program::read(Path::new(&it))))
            .collect()
    }

    /// The program that has this name, or else the manifest, the C file or the module at this path.
    pub fn find(&self, name: &str) -> Result<Program, InputError> {
        let known: Vec<Program> = self.programs().into_iter().flatten().collect();
        if let Some(program) = known.iter().rfind(|it| it.name().eq_ignore_ascii_case(name)) {
            return Ok(program.clone());
        }
        if name.contains(['.', '/']) {
            return Program::read(Path::new(name));
        }
        let names = known.iter().map(Program::name).collect::<Vec<_>>().join(", ");
        Err(Place::file(name).error(format_args!(
            "no program has this name; the choices are {names}, a manifest, a C file or a WebAssembly module"
        )))
    }

    /// Remembers a user's program by its name.
    pub fn add(&self, program: &Program) -> Result<(), InputError> {
        let (folder, fault) =
            (self.0.join("added"), |error| Place::file(program.name()).error(error));
        match program.driver {
            Some(_) => Ok(()),
            None if Program::all_built_in()
                .iter()
                .any(|it| it.name().eq_ignore_ascii_case(program.name())) =>
            {
                Err(fault(std::io::Error::other(
                    "a built-in program has this name; give another as `name`",
                )))
            }
            None => fs::create_dir_all(&folder)
                .and_then(|()| {
                    fs::write(
                        folder.join(program.name()),
                        program.path.as_os_str().as_encoded_bytes(),
                    )
                })
                .map_err(fault),
        }
    }

    /// The whole path of one of its folders.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        let path = self.0.join(name);
        std::path::absolute(&path).unwrap_or(path)
    }

    /// The folder in `kind` for what `program` compiles to for `target`.
    pub(crate) fn folder_of(&self, kind: &str, program: &Program, target: &str) -> PathBuf {
        // Users' programs may have the name of another.
        let place = short_hash(program.path.as_os_str().as_encoded_bytes());
        let owner = if program.driver.is_some() { String::new() } else { format!("{place}-") };
        self.0.join(kind).join(format!("{owner}{}.{target}", program.name()))
    }

    /// Has cargo download a crate, so that the user's mirrors and proxies apply.
    pub(crate) fn fetch(&self, Fetch { name, version, sha256, .. }: &Fetch) -> Outcome<PathBuf> {
        once(&self.0.join("sources").join(sha256), |new| {
            let manifest = format!(
                "[package]\nname = \"fetch\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n\
                 [dependencies]\n\"{name}\" = {{ version = \"={version}\", default-features = false }}\n"
            );
            fs::write(new.join("Cargo.toml"), manifest)?;
            fs::write(new.join("lib.rs"), "")?;
            run(
                Command::new("cargo").args(["vendor", "--respect-source-config"]).current_dir(new),
                "cargo",
                b"",
            )?;
            let files = new.join("vendor").join(name);
            let sums: serde_json::Value =
                serde_json::from_slice(&fs::read(files.join(".cargo-checksum.json"))?)?;
            if !sums["package"].as_str().is_some_and(|found| found.eq_ignore_ascii_case(sha256)) {
                return Err(format!(
                    "the SHA-256 of {name} {version} is {}, not \"{sha256}\"",
                    sums["package"]
                )
                .into());
            }
            Ok(files)
        })
    }
}

pub(crate) fn short_hash(bytes: &[u8]) -> String {
    crate::results::hex(&Sha256::digest(bytes)[..8])
}

/// Unless `folder` is there and whole, makes it what `fill` returns, which is the new folder that
/// it is given or one inside that. So an interrupted build, or a damaged file, is built again.
pub(crate) fn once(
    folder: &Path,
    fill: impl FnOnce(&Path) -> Outcome<PathBuf>,
) -> Outcome<PathBuf> {
    let is_whole = || {
        fs::read_to_string(folder.join(SEAL))
            .is_ok_and(|was| seal(folder).is_ok_and(|now| now == was))
    };
    if is_whole() {
        return Ok(folder.into());
    }
    let (parent, name) =
        (folder.parent().unwrap_or(folder), folder.file_name().unwrap_or_default());
    let lock = fs::create_dir_all(parent)
        .and_then(|()| fs::File::create(parent.join(format!(".{}.lock", name.display()))));
    let mut lock = fd_lock::RwLock::new(
        lock.map_err(|error| format!("cannot write in {}: {error}", parent.display()))?,
    );
    // Another process may be building the same. Then this one waits, and finds it done.
    let _held = lock.write()?;
    if !is_whole() {
        let new = tempfile::tempdir_in(parent)?;
        let filled = fill(new.path())?;
        fs::write(filled.join(SEAL), seal(&filled)?)?;
        if folder.exists() {
            fs::remove_dir_all(folder).or_else(|_| fs::remove_file(folder))?;
        }
        fs::rename(filled, folder)?;
    }
    Ok(folder.into())
}

/// A hash of the names and the contents of the files in and below `folder`.
fn seal(folder: &Path) -> Outcome<String> {
    let mut hasher = Sha256::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() && entry.file_name() != SEAL {
            hasher.update(entry.path().strip_prefix(folder)?.as_os_str().as_encoded_bytes());
            hasher.update(Sha256::digest(fs::read(entry.path())?));
        }
    }
    Ok(crate::results::hex(&hasher.finalize()))
}

/// What is in `folder` and is not hidden, in order.
pub(crate) fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = visible.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

#[test]
fn a_folder_is_built_once_and_again_when_a_file_is_emptied_changed_or_deleted() {
    let cache = tempfile::tempdir().unwrap();
    let (folder, mut builds) = (cache.path().join("a/b"), 0);
    let file = folder.join("file");
    let damages: [(&dyn Fn() -> std::io::Result<()>, u32); 5] = [
        (&|| Ok(()), 1),
        (&|| Ok(()), 1),
        (&|| fs::write(&file, ""), 2),
        (&|| fs::write(&file, "tent"), 3),
        (&|| fs::remove_file(&file), 4),
    ];
    for (damage, expected) in damages {
        damage().unwrap();
        let fill = |new: &Path| {
            builds += 1;
            Ok(fs::write(new.join("file"), "text").map(|()| new.into())?)
        };
        once(&folder, fill).unwrap();
        assert_eq!((builds, &*fs::read_to_string(&file).unwrap()), (expected, "text"));
    }
}
