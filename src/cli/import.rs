//! `cellfs import`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::input::Input;
use super::place::{self, Mode, Place, Purpose, TreePath};
use super::{Usage, segments};
use crate::import::{Options, README};
use crate::model::TableName;

#[derive(clap::Args)]
#[command(after_long_help = README)]
pub struct Arguments {
    /// A mount point, or a store's directory
    place: PathBuf,
    /// NAME or NAMESPACE:NAME
    #[arg(value_parser = TableName::parse)]
    table: TableName,
    /// Its extension picks the format. For standard input, give - and a segment such as format=csv
    file: PathBuf,
    /// As under import/, such as key=id and family=info
    #[arg(value_name = "SEGMENT")]
    segments: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let options = segments::check(&arguments.segments, "key=id", Options::narrow)?;
    let file = Some(&*arguments.file).filter(|file| *file != Path::new("-"));
    if file.is_none() && !options.iter().any(|name| name.starts_with(b"format=")) {
        bail!(Usage(
            "standard input has no extension to tell its format: add a segment such as format=csv".to_owned()
        ));
    }
    let table = TreePath::table(&arguments.table);
    let target = table.join("import").join_all(options).join(upload_name(file));

    // An input that cannot be read makes no store, and a slow one does not hold the store before it starts.
    let mut input = Input::open(file)?;
    input.advance()?;
    place::with(&arguments.place, Purpose::Write, |place| {
        let mut made = Vec::new();
        let mut create_and_load = || {
            for dir in [TreePath::data().join(arguments.table.namespace()), table.clone()] {
                made.extend(place.mkdir(&dir)?.then_some(dir));
            }
            load(place, &target, &mut input)
        };
        // Whatever another process has filled meanwhile cannot be removed, and stays.
        create_and_load().inspect_err(|_| made.iter().rev().for_each(|dir| _ = place.rmdir(dir)))
    })
}

/// The file's own name, which picks the format, kept from meaning anything else to `import/`.
fn upload_name(file: Option<&Path>) -> String {
    let name = file.and_then(Path::file_name).map_or("stdin".into(), |name| name.to_string_lossy());
    let is_special =
        ["readme", ".part", ".failed"].iter().any(|end| name.trim().to_lowercase().ends_with(end));
    name.replace('=', "_") + if is_special { "_" } else { "" }
}

fn load(place: &dyn Place, target: &TreePath, input: &mut Input) -> Result<()> {
    let mut upload = place.open(target, Mode::WRITE)?;
    let progress = progress_bar(input.size());
    while !input.chunk().is_empty() {
        upload.write(input.chunk())?;
        progress.inc(input.chunk().len() as u64);
        input.advance()?;
    }
    input.check_signals()?;
    progress.set_message("storing");
    upload.commit()
}

/// It draws on standard error only if that is a terminal, and leaves nothing behind.
pub fn progress_bar(size: Option<u64>) -> ProgressBar {
    let (bar, template) = match size {
        Some(size) => (ProgressBar::new(size), "{msg} {wide_bar} {bytes}/{total_bytes} {elapsed}"),
        None => (ProgressBar::no_length(), "{msg} {spinner} {bytes} {elapsed}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is sound");
    let bar = bar.with_style(style).with_message("reading").with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
