//! Where the target's headers, libraries and start files are.

use crate::tool::TRIPLES;
use crate::{Error, FileId};
use std::path::{Path, PathBuf};

/// The GNU triple of the only target, which also prefixes the names of the cross tools.
pub const TARGET: &str = "riscv64-linux-gnu";

/// Where the target's headers and libraries are: under `--sysroot`, and where Debian's cross
/// packages put them unless the sysroot has a C library of its own.
#[derive(Clone, Debug, Default)]
pub struct Sysroot {
    /// The folder that `--sysroot` names.
    given: Option<PathBuf>,
    /// Whether that is another tree than this machine's own.
    is_foreign: bool,
    /// From `-B`: they are searched first, for tools and for libraries.
    pub(crate) prefixes: Vec<PathBuf>,
    /// The libraries must be for LP64.
    pub(crate) soft_float_abi: bool,
}

impl Sysroot {
    /// The Debian package of the cross C library.
    pub const LIBC_PACKAGE: &str = "libc6-dev-riscv64-cross";
    /// The prefix of the cross libc, which is also where qemu finds the dynamic loader.
    pub const CROSS_PREFIX: &str = "/usr/riscv64-linux-gnu";
    const LIBGCC_PACKAGE: &str = "gcc-riscv64-linux-gnu";
    const LIBGCC_PARENTS: [&str; 2] = ["/usr/lib/gcc-cross", "/usr/lib/gcc"];

    /// The sysroot that `--sysroot` names. An empty path stands for the default.
    pub(crate) fn at(root: PathBuf) -> Sysroot {
        let given = Some(root).filter(|root| !root.as_os_str().is_empty());
        // Debian's cross libc names its files by absolute paths, so its prefix works only as the
        // default does.
        let is_own = |id| {
            ["/", Self::CROSS_PREFIX]
                .iter()
                .any(|own| FileId::of(own.as_ref()) == Some(id))
        };
        let is_foreign = given
            .as_deref()
            .is_some_and(|root| !FileId::of(root).is_some_and(is_own));
        Sysroot {
            given,
            is_foreign,
            ..Sysroot::default()
        }
    }

    pub(crate) fn root(&self) -> &Path {
        self.given.as_deref().unwrap_or(Path::new("/"))
    }

    /// The root of the absolute paths in the libraries' linker scripts.
    pub(crate) fn for_linker(&self) -> &Path {
        if self.is_foreign {
            self.root()
        } else {
            Path::new("/")
        }
    }

    /// A folder that a flag names, with the root in place of a leading `=` or `$SYSROOT`.
    pub(crate) fn expand(&self, dir: &Path) -> PathBuf {
        let within = dir
            .to_str()
            .and_then(|dir| dir.strip_prefix('=').or(dir.strip_prefix("$SYSROOT")));
        within.map_or_else(
            || dir.into(),
            |within| self.root().join(within.trim_start_matches('/')),
        )
    }

    /// The system's header folders, in search order. The host's come last, for libraries that are
    /// the same on every machine, and only behind a cross libc: the host's own libc headers would
    /// describe the wrong machine.
    pub(crate) fn include_dirs(&self) -> Vec<PathBuf> {
        let cross = Path::new(Self::CROSS_PREFIX).join("include");
        let local = self.for_linker().join("usr/local/include");
        let include = self.for_linker().join("usr/include");
        if self.is_foreign {
            let mut dirs = vec![
                local.join(TARGET),
                local,
                include.join(TARGET),
                include,
                self.root().join("include"),
            ];
            dirs.extend((!any_holds(&dirs, "stdio.h")).then_some(cross));
            dirs
        } else if self.lacks_libc() {
            Vec::new()
        } else {
            vec![local.join(TARGET), cross, include.join(TARGET), include]
        }
    }

    /// Whether the C library should come from Debian's cross package, and that is not installed.
    pub fn lacks_libc(&self) -> bool {
        !self.is_foreign
            && !Path::new(Self::CROSS_PREFIX)
                .join("include/stdio.h")
                .exists()
    }

    /// The folders that hold libgcc, libc and the start files, in search order.
    pub(crate) fn library_dirs(&self) -> Vec<PathBuf> {
        let by_abi = match self.soft_float_abi {
            true => ["lib64/lp64", "usr/lib64/lp64"],
            false => ["lib64/lp64d", "usr/lib64/lp64d"],
        };
        let plain_dirs = by_abi
            .into_iter()
            .chain(["lib64", "usr/lib64", "lib", "usr/lib"]);
        let cross = Path::new(Self::CROSS_PREFIX).join("lib");
        let multiarch = ["lib", "usr/lib"].map(|lib| self.for_linker().join(lib).join(TARGET));
        let mut dirs = self.prefixes.clone();
        dirs.extend(self.libgcc_dir());
        if self.is_foreign {
            dirs.extend(multiarch);
            dirs.extend(plain_dirs.map(|lib| self.root().join(lib)));
            dirs.extend((!any_holds(&dirs, "crt1.o")).then_some(cross));
        } else {
            dirs.push(cross);
            dirs.extend(multiarch);
        }
        dirs.retain(|dir| dir.is_dir());
        dirs
    }

    /// The newest gcc's own library folder. Only a compiler for bare machines has one for LP64, and the
    /// one that it has without compressed instructions runs on any core.
    fn libgcc_dir(&self) -> Option<PathBuf> {
        let within = if self.soft_float_abi {
            "rv64im/lp64"
        } else {
            ""
        };
        let of_triple = |triple: &str| Self::newest_libgcc(triple, within);
        TRIPLES.into_iter().find_map(of_triple)
    }

    fn newest_libgcc(triple: &str, within: &str) -> Option<PathBuf> {
        let listings = Self::LIBGCC_PARENTS
            .iter()
            .filter_map(|parent| Path::new(parent).join(triple).read_dir().ok());
        let versions = listings
            .flatten()
            .flatten()
            .filter(|entry| entry.path().join(within).join("libgcc.a").exists());
        let major = |entry: &std::fs::DirEntry| {
            entry
                .file_name()
                .to_str()?
                .split('.')
                .next()?
                .parse::<u32>()
                .ok()
        };
        versions
            .max_by_key(major)
            .map(|entry| entry.path().join(within).components().collect())
    }

    /// The first file of this name in the library folders. If there is none, the error says which
    /// package has it.
    pub fn find_library_file(&self, name: &str) -> Result<PathBuf, Error> {
        let from_gcc = ["crtbegin", "crtend", "libgcc"]
            .iter()
            .any(|prefix| name.starts_with(prefix));
        let package = if from_gcc {
            Self::LIBGCC_PACKAGE
        } else {
            Self::LIBC_PACKAGE
        };
        let found = self
            .library_dirs()
            .into_iter()
            .map(|dir| dir.join(name))
            .find(|path| path.exists());
        found.ok_or_else(|| match self.is_foreign && !from_gcc {
            _ if name == "rcrt1.o" => Error::Usage("'-static-pie' needs rcrt1.o, which this C library lacks; musl and glibc 2.39 have it".into()),
            true => Error::Usage(format!(
                "the sysroot {} has no {name}",
                self.root().display()
            )),
            false => Error::Missing {
                what: format!("{name} for {TARGET}"),
                package,
            },
        })
    }
}

fn any_holds(dirs: &[PathBuf], name: &str) -> bool {
    dirs.iter().any(|dir| dir.join(name).exists())
}
