//! `vouch doctor`.

use crate::{Status, report};
use clap::Args;
use serde_json::{Value, json};
use std::path::PathBuf;
use vouch_campaign::{CSMITH, csmith_include_dir};
use vouch_diff::{GCC, QEMU, version_of};
use vouch_driver::{Error, Sysroot, Tool};

const BUILDING: &str = "vouchcc, cc, diff, fuzz, reduce, triage";
const COMPARING: &str = "diff, fuzz, reduce, triage";

/// Tools that read what vouch writes. No command of ours runs them.
const OPTIONAL: [(Tool, &str, &str); 3] = [
    (
        Tool {
            program: "dot",
            package: "graphviz",
        },
        "-V",
        "drawing what 'vouch ir --dot' prints",
    ),
    (
        Tool {
            program: "cvc5",
            package: "cvc5",
        },
        "--version",
        "checking what --emit-smt writes",
    ),
    (
        Tool {
            program: "cvise",
            package: "cvise",
        },
        "--version",
        "running what --cvise-script writes",
    ),
];

#[derive(Args)]
pub struct DoctorArgs {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

struct Check {
    name: &'static str,
    purpose: &'static str,
    is_optional: bool,
    /// Z3 has none that will do.
    package: Option<&'static str>,
    /// Its version, or its place if it has none; or else what is wrong.
    found: Result<String, String>,
}

impl Check {
    fn program(tool: Tool, flag: &str, purpose: &'static str) -> Result<Check, Error> {
        let found = match tool.command() {
            Ok(mut command) => {
                version_of(command.arg(flag))?.ok_or("on the PATH, but it gives no version".into())
            }
            Err(_) => Err("not on the PATH".into()),
        };
        Ok(Check {
            name: tool.program,
            purpose,
            is_optional: false,
            package: Some(tool.package),
            found,
        })
    }

    fn file(
        name: &'static str,
        package: &'static str,
        purpose: &'static str,
        path: Option<PathBuf>,
    ) -> Check {
        let found = path
            .map(|path| path.display().to_string())
            .ok_or("not found".into());
        Check {
            name,
            purpose,
            is_optional: false,
            package: Some(package),
            found,
        }
    }

    fn source(&self) -> String {
        self.package
            .map_or("vouch's own package, ci/setup or the README".into(), |it| {
                format!("apt-get install {it}")
            })
    }

    fn is_lacking(&self) -> bool {
        self.found.is_err() && !self.is_optional
    }
}

fn checks() -> Result<Vec<Check>, Error> {
    let library = |name| Sysroot::default().find_library_file(name).ok();
    let libc = library("libc.a").filter(|_| !Sysroot::default().lacks_libc());
    let mut checks = vec![
        Check {
            name: "Z3",
            purpose: "every proof",
            is_optional: false,
            package: None,
            found: vouch_kernel::check_solver(),
        },
        Check::program(
            Tool::AS,
            "--version",
            "assembly text, -fno-integrated-as, diff, fuzz, reduce, triage",
        )?,
        Check::program(Tool::LD, "--version", BUILDING)?,
        Check::file(
            "libc for RISC-V",
            Sysroot::LIBC_PACKAGE,
            "linking, and any file that includes its headers",
            libc,
        ),
        Check::file(
            "libgcc for RISC-V",
            GCC.package,
            "linking",
            library("libgcc.a"),
        ),
        Check::program(GCC, "--version", COMPARING)?,
        Check::program(QEMU, "--version", COMPARING)?,
        Check::program(CSMITH, "--version", "fuzz, unless --generator vouch")?,
        Check::file(
            "csmith.h",
            "libcsmith-dev",
            "fuzz, unless --generator vouch",
            csmith_include_dir().ok(),
        ),
    ];
    for (tool, flag, purpose) in OPTIONAL {
        checks.push(Check {
            is_optional: true,
            ..Check::program(tool, flag, purpose)?
        });
    }
    Ok(checks)
}

pub fn doctor(args: &DoctorArgs) -> Result<Status, Error> {
    let checks = checks()?;
    let status = if checks.iter().any(Check::is_lacking) {
        Status::BAD_INPUT
    } else {
        Status::GOOD
    };
    report::print(
        &if args.json {
            to_json(&checks)
        } else {
            to_text(&checks)
        },
        status,
    )
}

fn to_text(checks: &[Check]) -> String {
    let entry = |check: &Check| {
        let (state, detail) = match &check.found {
            Ok(version) => ("ok", version),
            Err(problem) => (
                if check.is_optional {
                    "optional"
                } else {
                    "MISSING"
                },
                problem,
            ),
        };
        format!(
            "{state:<9}{}: {detail}\n{:9}for {}; from {}\n",
            check.name,
            "",
            check.purpose,
            check.source()
        )
    };
    let mut packages: Vec<&str> = checks
        .iter()
        .filter(|it| it.is_lacking())
        .filter_map(|it| it.package)
        .collect();
    packages.sort_unstable();
    packages.dedup();
    let advice = match (checks.iter().any(Check::is_lacking), &packages[..]) {
        (false, _) => "Every command has what it needs.".into(),
        (true, []) => "Install vouch again, with its own Z3.".into(),
        (true, _) => format!(
            "On Debian or Ubuntu, run as root: apt-get install {}",
            packages.join(" ")
        ),
    };
    format!(
        "{}\n{advice}\n",
        checks.iter().map(entry).collect::<String>()
    )
}

fn to_json(checks: &[Check]) -> String {
    let entry = |check: &Check| {
        json!({
            "name": check.name, "optional": check.is_optional, "package": check.package, "for": check.purpose,
            "found": check.found.as_ref().ok(), "problem": check.found.as_ref().err(),
        })
    };
    format!(
        "{}\n",
        json!({ "tools": checks.iter().map(entry).collect::<Value>() })
    )
}
