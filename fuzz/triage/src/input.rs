//! What there is to triage: files of C or IR text, libFuzzer's inputs, and the folders of findings.

use crate::Failure;
use crate::folder::{REDUCED, REPORT, files_of_finding, program_in};
use std::path::{Path, PathBuf};
use vouch_diff::{Bundle, Input, is_program, walk_error};
use vouch_driver::{Error, Pass, Source};
use vouch_faults::Fault;
use vouch_finding::{CAMPAIGN_BUGS, CAMPAIGN_STORE, Finding, FindingKind, Record};
use vouch_reduce::{Case, Diagnosis, Setup};

/// What the command line says of how inputs are compiled.
pub struct InputOptions {
    /// It adds to a finding's flags, and replaces its faults, its tools or its input.
    pub setup: Setup,
    /// Leave out the faults that findings record.
    pub no_inject: bool,
    /// The paths are the files of one program.
    pub together: bool,
}

/// A program that may fail, and where it came from.
pub struct Reproducer {
    /// The file, or the finding's folder.
    pub(crate) path: PathBuf,
    /// The program, and how to compile it.
    pub case: Case,
    pub(crate) record: Option<Record>,
    /// It is a finding that an earlier triage made, and its program is the reduced one.
    pub(crate) is_triaged: bool,
    is_artifact: bool,
}

impl InputOptions {
    /// All that is under the paths, in order.
    pub(crate) fn inputs_in(&self, paths: &[PathBuf]) -> Result<Vec<Reproducer>, Error> {
        if self.together {
            return Ok(vec![self.joined(paths)?]);
        }
        self.inputs_under(paths)
    }

    /// The one program that these files, and those in these folders, make up.
    pub fn joined(&self, paths: &[PathBuf]) -> Result<Reproducer, Error> {
        let source = Bundle::gather(paths)?;
        Ok(self.program(&source.path.clone(), source, false))
    }

    /// All that is under the paths, with each file a program of its own.
    pub(crate) fn inputs_under(&self, paths: &[PathBuf]) -> Result<Vec<Reproducer>, Error> {
        let mut inputs = Vec::new();
        for path in paths {
            let mut walk = walkdir::WalkDir::new(path)
                .follow_links(true)
                .sort_by_file_name()
                .into_iter();
            while let Some(entry) = walk.next() {
                let entry = entry.map_err(walk_error)?;
                let path = entry.path();
                let is_named = entry.depth() == 0;
                // A campaign's own findings are only its failing programs over again.
                let is_derived = entry.file_name() == CAMPAIGN_BUGS
                    && path.with_file_name(CAMPAIGN_STORE).exists();
                let is_hidden = !is_named && (is_derived || has_prefix(path, "."));

                if !entry.file_type().is_dir() {
                    if !is_hidden && (is_named || is_program(path) || target_of(path).is_some()) {
                        inputs.push(self.input(path)?);
                    }
                } else if is_hidden || path.join(Record::FILE).exists() {
                    walk.skip_current_dir();
                    inputs.extend((!is_hidden).then(|| self.input(path)).transpose()?);
                }
            }
        }
        Ok(inputs)
    }

    /// Reads a file, or a finding's folder.
    pub fn input(&self, path: &Path) -> Result<Reproducer, Error> {
        if path.is_dir() {
            self.finding(path)
        } else {
            self.file(path)
        }
    }

    fn file(&self, path: &Path) -> Result<Reproducer, Error> {
        let mut source = match target_of(path) {
            Some(_) => Source::read(path)?,
            None => Source::read_program(path)?,
        };
        let target = target_of(path);
        let is_artifact = target.is_some();
        if let Some(target) = target {
            let program = target.program(&source.bytes).ok_or_else(|| {
                let path = path.display();
                Error::Usage(format!(
                    "{path}: an input of the target `{target}` is not a program; \
                     to replay it, run: cargo run -p vouch-fuzz --bin {target} -- {path}"
                ))
            })?;
            source.bytes = program.text;
            source.is_ir = program.is_ir;
        } else if ["crash-", "timeout-", "oom-"]
            .iter()
            .any(|kind| has_prefix(path, kind))
            && path.extension().is_none()
        {
            let message = "an artifact must be in a folder named after its fuzz target, which says how to read it";
            return Err(Error::Usage(format!("{}: {message}", path.display())));
        }
        Ok(self.program(path, source, is_artifact))
    }

    fn program(&self, path: &Path, source: Source, is_artifact: bool) -> Reproducer {
        let mut setup = self.setup.clone();
        // Copies of the program will stand in other folders, and must still find the headers that
        // are beside it.
        if !source.is_ir
            && Bundle::parse(&source.bytes).is_none()
            && String::from_utf8_lossy(&source.bytes)
                .lines()
                .any(|line| line.contains("include") && line.contains('"'))
        {
            setup.flags.push(format!(
                "-I{}",
                path.parent().unwrap_or(path).join(".").display()
            ));
        }
        for flag in &mut setup.flags {
            *flag = vouch_driver::gcc::with_absolute_path(flag);
        }
        Reproducer {
            path: path.into(),
            case: Case { source, setup },
            record: None,
            is_triaged: false,
            is_artifact,
        }
    }

    fn finding(&self, folder: &Path) -> Result<Reproducer, Error> {
        let record = Record::read(&folder.join(Record::FILE))?;
        let original = program_in(folder, crate::folder::ORIGINAL);
        // The report is written last, so without it the reduction was cut short. A regression has
        // no original.
        let reduced = program_in(folder, REDUCED)
            .filter(|_| original.is_none() || folder.join(REPORT).exists());
        let is_triaged = reduced.is_some();
        let source = Source::read(
            &reduced
                .or(original)
                .unwrap_or_else(|| folder.join(Record::PROGRAM)),
        )?;
        Ok(Reproducer {
            is_triaged,
            ..self.recorded(folder, record, source)?
        })
    }

    /// A program with the record of how it failed. `path` is what messages call it.
    pub fn recorded(
        &self,
        path: &Path,
        record: Record,
        source: Source,
    ) -> Result<Reproducer, Error> {
        let mut setup = self.setup.clone();
        let level = record
            .level
            .iter()
            .filter(|_| !record.flags.iter().any(|flag| flag.starts_with("-O")));
        setup
            .flags
            .splice(0..0, record.flags.iter().chain(level).cloned());
        if setup.faults.is_empty() && setup.tools.cc.is_none() {
            let named = |name: &String| {
                Fault::named(name)
                    .map_err(|error| Error::Usage(format!("{}: {error}", path.display())))
            };
            setup.faults = record
                .faults
                .iter()
                .filter(|_| !self.no_inject)
                .map(named)
                .collect::<Result<_, _>>()?;
            setup.tools.cc = record.tools.cc.clone();
        }
        setup.tools.reference = setup
            .tools
            .reference
            .or_else(|| record.tools.reference.clone());
        setup.tools.runner = setup.tools.runner.or_else(|| record.tools.runner.clone());
        if setup.input == Input::default() {
            setup.input = record.input.clone();
        }
        Ok(Reproducer {
            path: path.into(),
            case: Case { source, setup },
            record: Some(record),
            is_triaged: false,
            is_artifact: false,
        })
    }
}

fn has_prefix(path: &Path, prefix: &str) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
}

/// libFuzzer's files have no extension, and cargo-fuzz keeps them in a folder named after their
/// target.
fn target_of(path: &Path) -> Option<vouch_generate::FuzzTarget> {
    let path = std::path::absolute(path)
        .ok()
        .filter(|path| path.extension().is_none())?;
    path.parent()?.file_name()?.to_str()?.parse().ok()
}

impl Reproducer {
    /// The files that it is read from, with the rest of any finding that it is part of, and those
    /// of its tools.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = vec![self.case.source.path.clone()];
        files.extend(files_of_finding(&self.path));
        let tools = self.case.setup.tools.named();
        files.extend(tools.flat_map(|(_, tool)| tool.files()).map(Into::into));
        files
    }

    /// The headers that it includes, unless to look for them might end this process as the failure
    /// did.
    pub fn headers(&self, finding: &Finding) -> Result<Vec<PathBuf>, Error> {
        let Case { source, setup } = &self.case;
        if source.is_ir || finding.is_fatal() {
            return Ok(Vec::new());
        }
        Ok(source.headers(&setup.settings()?))
    }

    /// Whether and how it fails now. The failure that it is known for is tried first, and in
    /// another process if it was fatal.
    pub fn diagnose(&self) -> Result<Diagnosis, vouch_prove::Error> {
        let record = self.record.as_ref();
        let may_kill = self.is_artifact
            || record.is_some_and(|record| record.pass.is_none() && record.level.is_none());
        if may_kill && let Some(finding) = self.case.fatal_failure()? {
            return Ok(Diagnosis::Fails(finding));
        }
        if let Some(wanted) = record.and_then(|record| self.seen_only_if_sought(record))
            && let Some(finding) = self.case.shows(&wanted)?
        {
            return Ok(Diagnosis::Fails(finding));
        }
        // Raw bytes need not be a program: all that is asked of vouch is to refuse them calmly.
        let may_be_invalid =
            may_kill || record.is_some_and(|record| record.kind == FindingKind::InternalError);
        Ok(match self.case.diagnose()? {
            Diagnosis::Invalid(_) if may_be_invalid => Diagnosis::Passes,
            diagnosis => diagnosis,
        })
    }

    /// The record's failure, if another might hide it or it would pass for no failure at all.
    fn seen_only_if_sought(&self, record: &Record) -> Option<Finding> {
        let settings = self.case.setup.settings().ok()?;
        let wanted = Finding {
            level: Some(settings.level),
            ..Finding::fatal(record.kind, String::new())
        };
        if record.kind == FindingKind::Undefined {
            return Some(wanted);
        }
        let pass = Pass::named(record.pass.as_ref()?).ok()?;
        let is_provable =
            self.case.setup.tools.cc.is_none() && settings.pipeline().passes.contains(&pass);
        (record.kind.is_of_proof() && is_provable).then_some(Finding {
            blame: Some(pass.name),
            ..wanted
        })
    }

    /// Its failure with the signature, or else the diagnosis.
    pub fn examine(&self) -> Result<Result<Failure, Diagnosis>, vouch_prove::Error> {
        let finding = match self.diagnose()? {
            Diagnosis::Fails(finding) => finding,
            other => return Ok(Err(other)),
        };
        let mut failure = Failure::new(self.case.clone(), finding)?;
        if let Some(earlier) = &self.record {
            failure.record.generator = earlier.generator.clone();
            failure.record.seed = earlier.seed;
        }
        Ok(Ok(failure))
    }
}
