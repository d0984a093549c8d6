//! Joins campaigns, such as the shards of one.

use crate::CampaignSummary;
use crate::folder::CampaignFolder;
use crate::store::{self, BUILD, CampaignSettings, Store};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use vouch_driver::Error;

/// Adds the programs of the campaigns in `folders` to the one in `out`, all of them or none. A seed
/// counts once.
pub fn merge(folders: &[PathBuf], out: &Path) -> Result<CampaignSummary, Error> {
    let is_out = |folder: &Path| {
        folder
            .canonicalize()
            .is_ok_and(|it| out.canonicalize().is_ok_and(|out| out == it))
    };
    let mut shared = SharedSettings::default();
    for folder in folders {
        shared.admit(folder, &Store::open(folder)?)?;
    }
    let target = CampaignFolder::claim(out)?;
    shared.admit(out, &target.store)?;
    let settings = shared.settings();
    target.store.atomically(|| {
        target.store.set_settings(&settings)?;
        let mut others = folders.iter().filter(|folder| !is_out(folder));
        others.try_for_each(|folder| {
            Store::open(folder)?.for_each(|outcome| target.store.insert(&outcome))
        })
    })?;
    let summary = target.load(drop)?;
    target.write_report(&settings, &summary)?;
    Ok(summary)
}

/// The settings that the campaigns share. Machines may each have built their own vouch, so all the
/// builds are listed.
#[derive(Default)]
struct SharedSettings {
    first: Option<(PathBuf, CampaignSettings)>,
    builds: BTreeSet<String>,
}

impl SharedSettings {
    const SEPARATOR: &str = ", ";

    fn admit(&mut self, folder: &Path, store: &Store) -> Result<(), Error> {
        let Some(mut settings) = store.settings()? else {
            return Ok(());
        };
        self.builds.extend(
            settings
                .remove(BUILD)
                .iter()
                .flat_map(|it| it.split(Self::SEPARATOR))
                .map(String::from),
        );
        let (first, expected) = self
            .first
            .get_or_insert_with(|| (folder.into(), settings.clone()));
        store::difference(&settings, expected).map_or(Ok(()), |difference| {
            Err(Error::Usage(format!(
                "{} has other settings than {}:{difference}",
                folder.display(),
                first.display()
            )))
        })
    }

    fn settings(self) -> CampaignSettings {
        let mut settings = self.first.map(|(_, settings)| settings).unwrap_or_default();
        settings.insert(
            BUILD.into(),
            Vec::from_iter(self.builds).join(Self::SEPARATOR),
        );
        settings
    }
}
