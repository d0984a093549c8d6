//! A bug that a campaign knows, from night to night.

use crate::folder::CampaignFolder;
use crate::store::{self, Store};
use std::path::{Path, PathBuf};
use vouch_driver::Error;
use vouch_finding::CAMPAIGN_BUGS;
use vouch_triage::{Dossier, folder_names};

/// What the latest replay made of a bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum BugState {
    /// It was first found on the latest night.
    New,
    /// It had been fixed, and is back.
    Regressed,
    /// It was found earlier, and is still there.
    Known,
    /// Its reduced program no longer shows it.
    Fixed,
}

/// One bug, with its reduced program.
#[derive(Clone, Debug)]
pub struct Bug {
    pub(crate) id: i64,
    /// That of its folder.
    pub name: String,
    /// Whether it is still there.
    pub state: BugState,
    /// The night on which it was found.
    pub first_night: u32,
    /// The night on which it was last found, fixed or seen to have come back.
    pub since_night: u32,
    /// When it was last tried, by which a merge chooses between two states.
    pub(crate) updated: i64,
    /// What a user wrote on marking it as known.
    pub note: Option<String>,
    /// When that was written or taken away.
    pub(crate) noted: i64,
    /// Its programs, and how the reduced one fails.
    pub dossier: Dossier,
}

impl Bug {
    pub(crate) fn new(name: String, dossier: Dossier, night: u32) -> Bug {
        Bug {
            id: store::fresh_id(),
            name,
            state: BugState::New,
            first_night: night,
            since_night: night,
            updated: store::now(),
            note: None,
            noted: 0,
            dossier,
        }
    }

    /// Whether it is still there.
    pub fn is_open(&self) -> bool {
        self.state != BugState::Fixed
    }

    /// Whether it is still there, and no one has marked it as known.
    pub fn fails_the_night(&self) -> bool {
        self.is_open() && self.note.is_none()
    }

    /// Its folder, in the campaign's.
    pub fn folder(&self, campaign: &Path) -> PathBuf {
        campaign.join(CAMPAIGN_BUGS).join(&self.name)
    }
}

/// A name that no bug has, nor any other file where their folders are.
pub(crate) fn free_name(dossier: &Dossier, bugs: &[Bug], campaign: &Path) -> String {
    let is_free = |name: &String| {
        bugs.iter().all(|bug| bug.name != *name)
            && campaign
                .join(CAMPAIGN_BUGS)
                .join(name)
                .symlink_metadata()
                .is_err()
    };
    folder_names(&dossier.record)
        .find(is_free)
        .expect("the numbers do not end")
}

/// Marks the campaign's bug of this name as known, so that it no longer fails a night. With no note it takes the mark away.
pub fn mark(campaign: &Path, name: &str, note: Option<&str>) -> Result<(), Error> {
    let store = Store::open_existing(campaign)?;
    let bugs = store.bugs()?;
    let Some(bug) = bugs.iter().find(|bug| bug.name == name) else {
        let names = Vec::from_iter(bugs.iter().map(|bug| bug.name.as_str())).join(", ");
        let others = if bugs.is_empty() {
            "it has none".into()
        } else {
            format!("its bugs are {names}")
        };
        return Err(Error::Usage(format!(
            "{} has no bug '{name}'; {others}",
            campaign.display()
        )));
    };
    if !bug.is_open() && note.is_some() {
        return Err(Error::Usage(format!(
            "{name} is fixed, so it fails no night"
        )));
    }
    store.set_note(bug.id, note)?;
    // A campaign that is running there writes its own report soon.
    match CampaignFolder::try_claim(campaign)? {
        Some(folder) => folder.publish().map(drop),
        None => Ok(()),
    }
}
