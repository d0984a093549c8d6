//! Joins campaigns, such as the shards of one.
//!
//! Runs and bugs have keys that no other folder has, unless it is a copy or has been merged with. So
//! a merge can be repeated, and shards that began as copies of one folder can be joined again.

use crate::bug::free_name;
use crate::folder::CampaignFolder;
use crate::plan::{CampaignSettings, difference};
use crate::store::{News, Run, Store};
use crate::{Bug, CampaignSummary};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use vouch_driver::{Error, print_message};

/// Adds the campaigns in `folders` to the one in `out`, all of them or none.
pub fn merge(folders: &[PathBuf], out: &Path) -> Result<CampaignSummary, Error> {
    let is_out = |folder: &Path| {
        folder
            .canonicalize()
            .is_ok_and(|it| out.canonicalize().is_ok_and(|out| out == it))
    };
    let mut shared = SharedSettings::default();
    let mut others = Vec::new();
    for folder in folders {
        let store = Store::open_existing(folder)?;
        shared.admit(folder, &store)?;
        others.extend((!is_out(folder)).then_some(store));
    }
    let target = CampaignFolder::claim(out)?;
    shared.admit(out, &target.store)?;
    let before = target.store.bugs()?;
    target.store.atomically(|| {
        target
            .store
            .set_settings(&shared.0.map(|(_, settings)| settings).unwrap_or_default())?;
        // First, since which rows count as one depends on which runs are of the present build.
        set_aside_old_builds(&target.store, &others)?;
        for other in &others {
            take_runs(&target.store, other, &take_bugs(&target, other)?)?;
        }
        // A folder that has not seen the fix still counts the programs as the bug's.
        let mut fixed = target
            .store
            .bugs()?
            .into_iter()
            .filter(|bug| !bug.is_open());
        fixed.try_for_each(|bug| target.store.release_members(bug.id))
    })?;
    for bug in target.store.bugs()? {
        let is_outdated =
            |old: &Bug| old.id == bug.id && old.dossier.reduced != bug.dossier.reduced;
        if before.iter().any(is_outdated) {
            target.export_bug(&bug, true)?;
        }
    }
    target.restore()?;
    let runs = target.store.runs()?;
    let builds = BTreeSet::from_iter(
        runs.iter()
            .filter(|run| run.is_current)
            .map(|run| &*run.build),
    );
    if builds.len() > 1 {
        print_message(format_args!(
            "the totals are of several builds: {}",
            Vec::from_iter(builds).join("; ")
        ));
    }
    target.publish()
}

/// A run that any folder knows to be of an earlier build is so for all.
fn set_aside_old_builds(target: &Store, others: &[Store]) -> Result<(), Error> {
    let mut known: BTreeSet<i64> = target.runs()?.iter().map(|run| run.id).collect();
    for other in others {
        for run in other.runs()?.into_iter().filter(|run| !run.is_current) {
            if known.insert(run.id) {
                target.put_run(&Run {
                    folded: Default::default(),
                    folded_below: 0,
                    ..run
                })?;
            } else {
                target.update_run(run.id, |ours| ours.is_current = false)?;
            }
        }
    }
    Ok(())
}

/// Gives the target's key for each of the other's bugs. The later state and the later note prevail.
fn take_bugs(target: &CampaignFolder, other: &Store) -> Result<BTreeMap<i64, i64>, Error> {
    let mut ours = target.store.bugs()?;
    let mut keys = BTreeMap::new();
    let runs = [target.store.runs()?, other.runs()?];
    for theirs in other.bugs()? {
        let their_id = theirs.id;
        let is_alike = |bug: &Bug| {
            let [a, b] = [bug, &theirs].map(|it| it.dossier.signature());
            bug.dossier.record.signature.is_some()
                && a.matches(b)
                && b.matches(a)
                && (a.is_conclusive() || bug.is_open() == theirs.is_open())
        };
        let position = ours
            .iter()
            .position(|bug| bug.id == theirs.id)
            .or_else(|| ours.iter().position(is_alike));
        let merged = match position.map(|at| ours.remove(at)) {
            Some(bug) => joined(bug, theirs, &runs),
            None => {
                let is_taken = ours.iter().any(|bug| bug.name == theirs.name)
                    || theirs.folder(&target.path).exists();
                let name = if is_taken {
                    free_name(&theirs.dossier, &ours, &target.path)
                } else {
                    theirs.name.clone()
                };
                Bug { name, ..theirs }
            }
        };
        target.store.put_bug(&merged)?;
        keys.insert(their_id, merged.id);
        ours.push(merged);
    }
    Ok(keys)
}

/// Orders what folders say of one bug. Within a night, a shard that has seen it outweighs one that found
/// its old program to pass.
fn standing(bug: &Bug, runs: &[Run]) -> (Option<u32>, bool, i64) {
    let begun = runs.iter().filter(|run| run.started <= Some(bug.updated));
    (begun.map(|run| run.night).max(), bug.is_open(), bug.updated)
}

/// `runs` has those of our folder, and then those of theirs.
fn joined(ours: Bug, theirs: Bug, runs: &[Vec<Run>; 2]) -> Bug {
    let noted = if theirs.noted > ours.noted {
        &theirs
    } else {
        &ours
    };
    let tried = if standing(&theirs, &runs[1]) > standing(&ours, &runs[0]) {
        &theirs
    } else {
        &ours
    };
    // Two shards may each have reduced a program of their own for one bug, and its folder has ours.
    let dossier = if ours.id == theirs.id {
        &tried.dossier
    } else {
        &ours.dossier
    };
    Bug {
        id: ours.id,
        name: ours.name.clone(),
        first_night: ours.first_night.min(theirs.first_night),
        note: noted.note.clone(),
        noted: noted.noted,
        dossier: dossier.clone(),
        ..tried.clone()
    }
}

fn take_runs(target: &Store, other: &Store, bugs: &BTreeMap<i64, i64>) -> Result<(), Error> {
    let ours = target.runs()?;
    for mut run in other.runs()? {
        let rekey =
            |ids: &BTreeSet<i64>| ids.iter().filter_map(|id| bugs.get(id).copied()).collect();
        let News {
            new,
            fixed,
            regressed,
        } = &run.news;
        run.news = News {
            new: rekey(new),
            fixed: rekey(fixed),
            regressed: rekey(regressed),
        };
        if let Some(known) = ours.iter().find(|known| known.id == run.id) {
            run.is_current &= known.is_current;
            // The copy that has folded more has the sum of rows that the other still holds.
            match known.folded.all.programs.cmp(&run.folded.all.programs) {
                std::cmp::Ordering::Greater => continue,
                std::cmp::Ordering::Less => target.forget_passing(run.id)?,
                std::cmp::Ordering::Equal if run.ended < known.ended => continue,
                std::cmp::Ordering::Equal => {}
            }
        }
        target.put_run(&run)?;
        target.copy_programs(other, &run, bugs)?;
    }
    Ok(())
}

/// The settings that the campaigns share, and the first that has them.
#[derive(Default)]
struct SharedSettings(Option<(PathBuf, CampaignSettings)>);

impl SharedSettings {
    fn admit(&mut self, folder: &Path, store: &Store) -> Result<(), Error> {
        let Some(settings) = store.settings()? else {
            return Ok(());
        };
        let (first, expected) = self
            .0
            .get_or_insert_with(|| (folder.into(), settings.clone()));
        difference(&settings, expected).map_or(Ok(()), |difference| {
            Err(Error::Usage(format!(
                "{} has other settings than {}:{difference}",
                folder.display(),
                first.display()
            )))
        })
    }
}
