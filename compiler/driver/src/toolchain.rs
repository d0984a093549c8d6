//! The outside programs and files that a build needs, and the Debian package that holds each.

use crate::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const TARGET: &str = "riscv64-linux-gnu";

#[derive(Clone, Copy, Debug)]
pub struct Tool {
    pub program: &'static str,
    pub package: &'static str,
}

impl Tool {
    pub const AS: Tool = Tool { program: "riscv64-linux-gnu-as", package: "binutils-riscv64-linux-gnu" };
    pub const LD: Tool = Tool { program: "riscv64-linux-gnu-ld", package: "binutils-riscv64-linux-gnu" };

    /// A command that runs the tool, if it is on the `PATH`.
    pub fn command(self) -> Result<Command, Error> {
        let missing = |_| Error::Missing { what: self.program.into(), package: self.package };
        Ok(Command::new(which::which(self.program).map_err(missing)?))
    }
}

/// Where the target's headers and libraries are: under `--sysroot`, or else where Debian's cross packages put them.
#[derive(Clone, Debug, Default)]
pub struct Sysroot(pub Option<PathBuf>);

impl Sysroot {
    pub const LIBC_PACKAGE: &str = "libc6-dev-riscv64-cross";
    /// The prefix of the cross libc, which is also where qemu finds the dynamic loader.
    pub const CROSS_PREFIX: &str = "/usr/riscv64-linux-gnu";
    const LIBGCC_PACKAGE: &str = "gcc-riscv64-linux-gnu";
    const LIBGCC_PARENTS: [&str; 2] = ["/usr/lib/gcc-cross", "/usr/lib/gcc"];

    /// Debian's cross libc names its files by absolute paths, so its prefix works only as the default does.
    pub fn at(root: PathBuf) -> Sysroot {
        Sysroot(Some(root).filter(|root| root.parent().is_some() && root != Path::new(Self::CROSS_PREFIX)))
    }

    /// The system's header folders, in search order. The host's come last, for libraries that are the same on every
    /// machine, and only behind a cross libc: the host's own libc headers would describe the wrong machine.
    pub fn include_dirs(&self) -> Vec<PathBuf> {
        match &self.0 {
            Some(root) => {
                let include = root.join("usr/include");
                let dirs = [root.join("usr/local/include"), include.join(TARGET), include, root.join("include")];
                dirs.into_iter().filter(|dir| dir.is_dir()).collect()
            }
            None if self.lacks_libc() => Vec::new(),
            None => vec![Path::new(Self::CROSS_PREFIX).join("include"), "/usr/include".into()],
        }
    }

    pub fn lacks_libc(&self) -> bool {
        self.0.is_none() && !Path::new(Self::CROSS_PREFIX).join("include/stdio.h").exists()
    }

    /// The folders that hold libgcc, libc and the start files, in search order.
    pub fn library_dirs(&self) -> Vec<PathBuf> {
        let root = self.0.as_deref().unwrap_or(Path::new("/"));
        let mut dirs = Vec::from_iter(Self::libgcc_dir());
        if self.0.is_none() {
            dirs.push(Path::new(Self::CROSS_PREFIX).join("lib"));
        }
        dirs.extend(["lib", "usr/lib"].map(|lib| root.join(lib).join(TARGET)));
        if self.0.is_some() {
            dirs.extend(
                ["lib64/lp64d", "usr/lib64/lp64d", "lib64", "usr/lib64", "lib", "usr/lib"].map(|lib| root.join(lib)),
            );
        }
        dirs.retain(|dir| dir.is_dir());
        dirs
    }

    /// The newest gcc's own library folder.
    fn libgcc_dir() -> Option<PathBuf> {
        let listings = Self::LIBGCC_PARENTS.iter().filter_map(|parent| Path::new(parent).join(TARGET).read_dir().ok());
        let versions = listings.flatten().flatten().filter(|entry| entry.path().join("libgcc.a").exists());
        let major = |entry: &std::fs::DirEntry| entry.file_name().to_str()?.split('.').next()?.parse::<u32>().ok();
        versions.max_by_key(major).map(|entry| entry.path())
    }

    pub fn find_library_file(&self, name: &str) -> Result<PathBuf, Error> {
        let from_gcc = ["crtbegin", "crtend", "libgcc"].iter().any(|prefix| name.starts_with(prefix));
        let package = if from_gcc { Self::LIBGCC_PACKAGE } else { Self::LIBC_PACKAGE };
        let found = self.library_dirs().into_iter().map(|dir| dir.join(name)).find(|path| path.exists());
        found.ok_or_else(|| match &self.0 {
            Some(root) if !from_gcc => Error::Usage(format!("the sysroot {} has no {name}", root.display())),
            _ => Error::Missing { what: format!("{name} for {TARGET}"), package },
        })
    }
}
