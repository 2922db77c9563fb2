//! `cellfs adopt`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::import::progress_bar;
use super::losses::PARTIAL_RESCUE;
use super::options::Options;
use super::store;
use crate::disk::{Disk, LocalDisk};
use crate::hbck::{self, Finding};
use crate::model::Unheld;
use crate::rescue::{self, Adoption, Rescued};

#[derive(clap::Args)]
pub struct Arguments {
    /// A copy of HBase's root directory, which is never changed
    #[arg(value_name = "HBASE_ROOT")]
    root: PathBuf,
    /// A new or empty directory, for the store
    dest: PathBuf,
    /// Go on although a log, or something else, is missing or unreadable
    #[arg(long)]
    accept_loss: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let (root_path, dest_path) = (store::resolve(&arguments.root)?, store::resolve(&arguments.dest)?);
    let (root, dest): (Arc<dyn Disk>, Arc<dyn Disk>) =
        (Arc::new(LocalDisk::new(&root_path)), Arc::new(LocalDisk::new(&dest_path)));
    let (root_name, dest_name) = (root_path.display(), dest_path.display());
    ensure!(
        rescue::is_hbase_root(&*root)?,
        "{root_name} is not a root that HBase wrote: that holds hbase.version and data/"
    );
    store::check_outside_root(&dest_path, &root_path)?;
    let check_empty = || {
        rescue::check_adoption_finished(&*dest).with_context(|| format!("cannot use {dest_name}"))?;
        let is_empty = dest.list("".as_ref())?.iter().all(|entry| entry.name == "lost+found");
        ensure!(is_empty, "{dest_name} is not empty, and adopt replaces nothing: name a new directory");
        Ok(())
    };
    check_empty()?;

    let rescued = Rescued::open(root.clone(), Options::for_command(true).import_bytes())?;
    let adoption = Adoption::plan(&root, &rescued)?;
    rescued.notes.iter().filter(|note| !note.loses_data).for_each(|note| eprintln!("cellfs: {}", note.cause));
    adoption.losses.iter().for_each(|loss| eprintln!("cellfs: lost: {loss}"));
    ensure!(
        adoption.losses.is_empty() || arguments.accept_loss,
        "the new store would lack what is lost: copy that from the cluster, or go without it by --accept-loss"
    );

    store::create_dir(&dest_path)?;
    let _lock = dest.lock()?;
    check_empty()?;
    let bar = progress_bar(Some(adoption.size_bytes())).with_message("copying");
    let copied = adoption.copy_to(&dest, &|bytes| bar.inc(bytes));
    copied.with_context(|| format!("{dest_name} is unfinished, and must be removed"))?;
    drop(bar);
    let report = hbck::repair(&dest, &Unheld, None)
        .with_context(|| format!("{dest_name} is unfinished, and must be removed"))?;
    adoption.finish(&*dest)?;
    if !report.findings.is_empty() {
        eprint!("{}", report.text(false));
    }
    let is_partial = !arguments.accept_loss && report.findings.iter().any(Finding::is_a_loss);
    Ok(if is_partial { ExitCode::from(PARTIAL_RESCUE) } else { ExitCode::SUCCESS })
}
