//! `cellfs hbck` and `cellfs repair`. On a bare store they open no engine, so they work where a mount would not.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::options::Options;
use super::place::{self, CHUNK_BYTES, Mode, Place, TreePath};
use super::store::{self, StoreFiles};
use crate::rescue::READ_ONLY_REASON;

use crate::error::Error;
use crate::hbck::{self, Request, Task};
use crate::layout::root;
use crate::model::{TableName, Unheld};

/// Options of HBase's hbck that ask for some repair. Here each asks for all, since half a repair can hide data.
const OLD_REPAIRS: &str = "fix fixAssignments fixEmptyMetaCells fixHdfsHoles fixHdfsOrphans fixHdfsOverlaps fixHFileLinks fixMeta \
    fixReferenceFiles fixSplitParents fixTableOrphans fixVersionFile removeParents repair repairHoles sidelineBigOverlaps sidelineCorruptHFiles";
/// These ask for what is always done, or only mean something to a running cluster.
const OLD_WITHOUT_EFFECT: &str =
    "boundaries exclusive ignorePreCheckPermission metaonly noHdfsChecking summary";
const OLD_WITH_A_NUMBER: &str = "maxMerge maxOverlapsToSideline sleepBeforeRerun timelag";

#[derive(clap::Args)]
#[command(
    after_help = "The spellings of HBase's hbck work too: -details, -checkCorruptHFiles, and -repair, -fixMeta and their kin."
)]
pub struct CheckArguments {
    #[command(flatten)]
    common: Common,
    /// Read every block of every store file
    #[arg(long)]
    deep: bool,
    /// Mend what is found, as `cellfs repair` does
    #[arg(long)]
    repair: bool,
}

#[derive(clap::Args)]
pub struct RepairArguments {
    #[command(flatten)]
    common: Common,
    /// Only say what would be done
    #[arg(long)]
    plan: bool,
    /// Take the last repair back
    #[arg(long, conflicts_with_all = ["plan", "table", "json"])]
    undo: bool,
}

#[derive(clap::Args)]
#[command(args_override_self = true)]
struct Common {
    /// A mount point, a store's directory, or an HBase root
    place: PathBuf,
    /// Only this table
    #[arg(value_parser = TableName::parse)]
    table: Option<TableName>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Draw every region, and list every path and range
    #[arg(long)]
    details: bool,
}

/// Rewrites the options of HBase's hbck, which have one dash, in the arguments of the whole command.
pub fn respell(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = arguments.peekable();
    let mut respelled: Vec<_> = arguments.by_ref().take(2).collect();
    let command = respelled
        .get(1)
        .and_then(|command| command.to_str())
        .filter(|command| ["hbck", "repair"].contains(command))
        .map(str::to_owned);
    while let Some(argument) = arguments.next() {
        let name = argument
            .to_str()
            .and_then(|text| text.strip_prefix('-'))
            .filter(|_| command.is_some())
            .unwrap_or_default()
            .trim_start_matches('-');
        let (is_in, is_check) =
            (|list: &str| list.split_whitespace().any(|old| old == name), command.as_deref() == Some("hbck"));
        match name {
            "details" => respelled.push("--details".into()),
            "checkCorruptHFiles" => respelled.extend(is_check.then(|| "--deep".into())),
            _ if is_in(OLD_REPAIRS) => respelled.extend(is_check.then(|| "--repair".into())),
            _ if is_in(OLD_WITH_A_NUMBER) => {
                _ = arguments.next_if(|number| number.to_string_lossy().parse::<u64>().is_ok())
            }
            _ if is_in(OLD_WITHOUT_EFFECT) => {}
            _ => respelled.push(argument),
        }
    }
    respelled
}

pub fn check(arguments: &CheckArguments) -> Result<ExitCode> {
    run(&arguments.common, if arguments.repair { Task::Repair } else { Task::Check { deep: arguments.deep } })
}

pub fn repair(arguments: &RepairArguments) -> Result<ExitCode> {
    let task = match arguments {
        RepairArguments { undo: true, .. } => Task::Undo,
        RepairArguments { plan: true, .. } => Task::Plan,
        _ => Task::Repair,
    };
    run(&arguments.common, task)
}

fn run(common: &Common, task: Task) -> Result<ExitCode> {
    let (path, request) =
        (store::resolve(&common.place)?, Request { task, json: common.json, details: common.details });
    let (text, is_clean) = match place::mounted(&path)? {
        Some(mount) => through_mount(&*mount, common.table.as_ref(), request)?,
        None => on_store(&path, common.table.as_ref(), request)?,
    };
    // The status must say what was found, even if the reader has left.
    io::stdout()
        .write_all(&text)
        .or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?;
    Ok(if is_clean || task == Task::Plan { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn through_mount(mount: &dyn Place, table: Option<&TableName>, request: Request) -> Result<(Vec<u8>, bool)> {
    let name = if matches!(request.task, Task::Check { .. }) { "hbck" } else { "repair" };
    let mut file =
        mount.open(&table.map(TreePath::table).unwrap_or_default().join("control").join(name), Mode::BOTH)?;
    let (written, mut text, mut buffer) =
        (file.write(format!("{request}\n").as_bytes()), Vec::new(), vec![0; CHUNK_BYTES]);
    // A check that has findings fails, and so does the read after its report.
    while let length @ 1.. =
        file.read(&mut buffer).or_else(|error| if written.is_err() { Ok(0) } else { Err(error) })?
    {
        text.extend_from_slice(&buffer[..length]);
    }
    match written {
        Err(failure) if text.is_empty() => Err(failure),
        written => Ok((text, written.is_ok())),
    }
}

fn on_store(path: &Path, table: Option<&TableName>, request: Request) -> Result<(Vec<u8>, bool)> {
    let cannot_open = || format!("cannot open {}", path.display());
    let StoreFiles { disk, rescue_notes } =
        store::files(path, &Options::for_command(true)).with_context(cannot_open)?;
    ensure!(rescue_notes.is_none() || !request.changes(), READ_ONLY_REASON);
    let prepare = || {
        root::check_version(&*disk)?;
        let lock = store::patiently(|| if request.changes() { disk.lock() } else { disk.lock_shared() })?;
        if request.changes()
            && let Some(dir) = hbck::prepare_for_repair(&*disk)?
        {
            eprintln!(
                "cellfs: the intent of the last commit is unreadable, so it and its files are now in {}",
                dir.display()
            );
        }
        Ok::<_, Error>(lock)
    };
    let _lock = prepare().with_context(cannot_open)?;
    let outcome = request.run(&disk, &Unheld, table, &rescue_notes.unwrap_or_default())?;
    Ok((outcome.text.into(), outcome.unmended == 0))
}
