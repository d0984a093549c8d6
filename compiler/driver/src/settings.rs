//! How sources are read and compiled.

use crate::{Editor, Encoder, Error, Level, Pass, Pipeline, Swap, Sysroot, search_path};
use std::sync::Arc;
use std::time::SystemTime;

/// How C is read and compiled. The default is `-O0`, with the cross C library.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The front end's options, without what follows from the other fields and the environment. Its
    /// `libc_dirs` are searched after the sysroot's.
    pub front: vouch_front::Options,
    /// How objects are made, without the folders that follow from the other fields.
    pub encoder: Encoder,
    /// Where the system's headers and libraries are.
    pub sysroot: Sysroot,
    /// The level of optimisation, which also decides macros such as `__OPTIMIZE__`.
    pub level: Level,
    /// Whether `-ftime-report` was given.
    pub reports_time: bool,
    /// The optional passes that flags such as `-fno-gvn` leave out.
    pub switched_off: Vec<&'static Pass>,
    /// The runs that trade places, each by its number before any does.
    pub swaps: Vec<Swap>,
    /// What alters the passes' output in each pipeline that is made from these settings. No flag of
    /// gcc's sets it.
    pub editor: Option<Arc<dyn Editor>>,
}

impl Settings {
    /// The passes to run at the settings' own level.
    pub fn pipeline(&self) -> Pipeline {
        self.pipeline_at(self.level)
    }

    /// The passes to run at another level, without those that are switched off. Runs that the level
    /// lacks are not swapped.
    pub fn pipeline_at(&self, level: Level) -> Pipeline {
        let usual = self.unswapped_pipeline(level);
        let mut pipeline = usual.clone();
        for Swap(runs) in &self.swaps {
            let positions = Vec::from_iter(usual.positions(runs).unwrap_or_default());
            if let [first, second] = positions[..] {
                pipeline.passes.swap(first, second);
            }
        }
        pipeline
    }

    fn unswapped_pipeline(&self, level: Level) -> Pipeline {
        let mut pipeline = Pipeline::new(level);
        pipeline
            .passes
            .retain(|pass| !self.switched_off.contains(pass));
        pipeline.editor = self.editor.clone();
        let include_dirs = self.front.include_dirs.iter();
        pipeline.encoder = Encoder {
            include_dirs: include_dirs.map(|dir| self.sysroot.expand(dir)).collect(),
            ..self.encoder.clone()
        };
        pipeline
    }

    /// Refuses to swap a run that does not take place.
    pub(crate) fn check_swaps(&self) -> Result<(), Error> {
        let check = |Swap(runs): &Swap| {
            self.unswapped_pipeline(self.level)
                .positions(runs)
                .map(drop)
        };
        self.swaps.iter().try_for_each(check)
    }

    pub(crate) fn set_standard(&mut self, name: &str) -> Result<(), Error> {
        if self.front.set_standard(name) {
            return Ok(());
        }
        Err(Error::Usage(format!(
            "'-std={name}' is not supported; the standards are c89 to c2x and gnu89 to gnu2x"
        )))
    }

    /// The front end's options in full: with the search path, the level's macros and the time.
    pub(crate) fn front_options(&self) -> vouch_front::Options {
        let mut options = self.front.clone();
        search_path::complete(&mut options, &self.sysroot);
        options.optimize = self.level != Level::O0;
        options.optimize_size = self.level == Level::Size;
        let now = || {
            SystemTime::UNIX_EPOCH
                .elapsed()
                .map_or(0, |elapsed| elapsed.as_secs())
        };
        options.timestamp = std::env::var("SOURCE_DATE_EPOCH")
            .ok()
            .and_then(|text| text.parse().ok())
            .unwrap_or_else(now);
        options
    }
}
