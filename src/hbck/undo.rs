//! Taking a repair back, unless that would lose cells.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::journal::{FILES, Journal, Paths, is_within};
use super::survey::Survey;
use crate::disk::Disk;
use crate::error::{Error, Result, fail};
use crate::layout::{Commit, paths};
use crate::model::TableName;
use crate::model::text::Printable;

/// Returns the time of the repair.
pub(super) fn last_repair(disk: &Arc<dyn Disk>) -> Result<String> {
    let Some(time) = paths::last_repair(&**disk)? else { fail!(NotFound, "there is no repair to undo") };
    let (dir, mut commit) = (paths::repair(time), Commit::new(disk));
    let (journal, originals) = (Journal::read(&**disk, &dir)?, dir.join(FILES));
    let mut discarded = additions(&**disk, &journal)?;
    spare_logged_edits(&**disk, &journal, &mut discarded)?;
    check_unneeded(&**disk, &discarded, &originals)?;

    let bin = Path::new(paths::TMP).join(format!("undone-{:032x}", fastrand::u128(..)));
    for (number, path) in discarded.iter().enumerate() {
        // If one that is not there were listed, a commit that is repeated would discard the original in its place.
        if disk.exists(path)? {
            commit.set_aside(path, &bin.join(number.to_string()));
        }
    }
    for path in &journal.set_aside {
        if !disk.exists(&originals.join(path))? {
            return Err(refusal(path, "is no longer set aside"));
        }
        if disk.exists(path)? && !discarded.contains(path) {
            return Err(refusal(path, "has been made anew"));
        }
        if let Some(parent) = path.parent().filter(|_| !is_derived(path)) {
            require(&**disk, parent)?;
        }
        commit.rename(&originals.join(path), path);
    }
    commit.remove(&dir);
    commit.run()?;
    disk.remove(&bin)?;
    let emptied = journal.made.iter().rev().filter(|made| !is_within(made, &journal.set_aside));
    for made in emptied.map(PathBuf::as_path).chain([Path::new(paths::REPAIRS)]) {
        if disk.list(made)?.is_empty() {
            disk.remove(made)?;
        }
    }
    Ok(jiff::Timestamp::from_millisecond(time.0).map_or(time.to_string(), |time| time.to_string()))
}

/// What the repair added. Fails if that now holds later writes or the only copy of its cells, or if a compaction has
/// mixed it with other cells.
fn additions(disk: &dyn Disk, journal: &Journal) -> Result<Paths> {
    let Journal { set_aside, written, made, sources, .. } = journal;
    let is_region = |dir: &Path| written.contains(&dir.join(paths::REGION_INFO));
    let whole: Paths =
        made.iter().filter(|dir| is_region(dir) || set_aside.contains(*dir)).cloned().collect();
    written
        .iter()
        .filter(|file| !is_derived(file))
        .chain(sources)
        .try_for_each(|file| require(disk, file))?;
    for dir in made.iter().filter(|dir| is_within(dir, &whole) && !is_derived(dir)) {
        let mut paths = disk.list(dir)?.into_iter().map(|entry| dir.join(entry.name));
        if let Some(later) = paths.find(|path| !written.contains(path) && !made.contains(path)) {
            return Err(refusal(&later, "was written after it"));
        }
    }
    let outermost =
        whole.iter().chain(written).filter(|path| !path.parent().is_some_and(|dir| is_within(dir, &whole)));
    Ok(outermost.cloned().collect())
}

/// Once the log has moved on, the files that were made from it are the only copy of those edits, so they must stay.
fn spare_logged_edits(disk: &dyn Disk, journal: &Journal, discarded: &mut Paths) -> Result<()> {
    if journal.list_bystanders(disk)? == journal.bystanders {
        return Ok(());
    }
    if let Some(segment) = journal.set_aside.iter().find(|path| path.starts_with(paths::WALS)) {
        return Err(refusal(segment, "belongs to a log that has been replaced"));
    }
    match journal.from_log.iter().find(|file| !discarded.remove(*file)) {
        Some(in_new_region) => Err(refusal(in_new_region, "has writes that the log may no longer have")),
        None => Ok(()),
    }
}

/// A snapshot, a clone or a split since the repair may have come to rely on a file that it wrote.
fn check_unneeded(disk: &dyn Disk, discarded: &Paths, originals: &Path) -> Result<()> {
    let survey = Survey::take(disk)?;
    let staying =
        survey.tables.values().flat_map(|dir| dir.files()).filter(|file| !is_within(&file.path(), discarded));
    let targets = staying.filter_map(|file| Some(file.resolve()?.1));
    for path in
        targets.chain(survey.manifests().flat_map(|manifest| manifest.targets())).map(|file| file.path())
    {
        if is_within(&path, discarded) && !disk.exists(&originals.join(&path))? {
            return Err(refusal(&path, "is now needed by a snapshot, a clone or a split"));
        }
    }
    Ok(())
}

/// The catalog changes all the time, and what a repair adds to it or to the archive is elsewhere too.
fn is_derived(path: &Path) -> bool {
    path.starts_with(paths::namespace(TableName::SYSTEM_NAMESPACE)) || path.starts_with(paths::ARCHIVE)
}

fn require(disk: &dyn Disk, path: &Path) -> Result<()> {
    disk.exists(path)?.then_some(()).ok_or_else(|| refusal(path, "has gone"))
}

fn refusal(path: &Path, reason: &str) -> Error {
    Error::Refused(format!(
        "the repair cannot be undone, since {} {reason}: what it set aside is in the store's .hbck/, and an HFile \
         there can be copied to import/",
        Printable(path.as_os_str().as_encoded_bytes())
    ))
}
