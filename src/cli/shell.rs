//! `cellfs shell`: reads statements, has `control/shell` run them one by one, and prints what that answers.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufWriter, IsTerminal, StdoutLock, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, anyhow, bail};
use jiff::tz::TimeZone;

use super::editor::{Editor, Typed};
use super::place::{self, CHUNK_BYTES, Mode, Place, Purpose, TreeFile, TreePath};
use crate::shell::{Script, Statement, Value, may_write};

#[derive(clap::Args)]
pub struct Arguments {
    /// A mount point, or a store's directory
    place: PathBuf,
    /// A script to run. Without one, or with -, statements come from standard input
    file: Option<PathBuf>,
    /// Run this instead. It may be given more than once
    #[arg(short = 'c', value_name = "STATEMENT", conflicts_with = "file")]
    statements: Vec<OsString>,
    /// Accepted as HBase's shell does. A failure always stops a script
    #[arg(short = 'n', long = "noninteractive")]
    noninteractive: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let text = match arguments.file.as_deref().filter(|file| *file != Path::new("-")) {
        Some(file) => Some(std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?),
        None => (!arguments.statements.is_empty())
            .then(|| arguments.statements.join(OsStr::new("\n")).into_encoded_bytes()),
    };
    // As in Ruby, a script with a fault in its syntax does nothing at all.
    let whole = text.map(|text| Script::parse(&text)).transpose()?;
    let only_reads =
        whole.as_ref().is_some_and(|whole| !whole.iter().any(|statement| may_write(&statement.name)));
    let is_there = super::store::has_entries(&arguments.place);
    place::with(
        &arguments.place,
        if only_reads && is_there { Purpose::Read } else { Purpose::Write },
        |place| {
            let mut shell = Shell::new(place);
            let status = match whole {
                Some(whole) => shell.run_all(whole),
                None if io::stdin().is_terminal() && !arguments.noninteractive => shell.converse(),
                None => shell.follow(io::stdin().lock()),
            };
            let finished = shell.finish();
            let status = status?.unwrap_or(ExitCode::SUCCESS);
            finished.map(|()| status)
        },
    )
}

/// The status of an `exit`, if one has come.
type Exit = Option<ExitCode>;

struct Shell<'a> {
    place: &'a dyn Place,
    /// A handle takes nothing after a failure, so it is opened anew then, and given `settings` again.
    file: Option<Box<dyn TreeFile + 'a>>,
    settings: Vec<Statement>,
    out: BufWriter<StdoutLock<'static>>,
    buffer: Vec<u8>,
    interrupted: Arc<AtomicBool>,
}

impl<'a> Shell<'a> {
    fn new(place: &'a dyn Place) -> Self {
        let out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
        Self {
            place,
            file: None,
            settings: vec![output_settings()],
            out,
            buffer: vec![0; CHUNK_BYTES],
            interrupted: Arc::default(),
        }
    }

    fn run_all(&mut self, statements: Vec<Statement>) -> Result<Exit> {
        for statement in statements {
            let line = statement.line;
            if let Some(status) = self.run_one(statement).with_context(|| format!("line {line}"))? {
                return Ok(Some(status));
            }
        }
        Ok(None)
    }

    /// Runs each line as it comes, for a program that waits for the answer.
    fn follow(&mut self, input: impl BufRead) -> Result<Exit> {
        let mut script = Script::default();
        for line in input.split(b'\n') {
            let line = [line.context("cannot read standard input")?, b"\n".to_vec()].concat();
            if let Some(status) = self.run_all(script.push(&line)?)? {
                return Ok(Some(status));
            }
            self.out.flush()?;
        }
        self.run_all(script.finish()?)
    }

    fn converse(&mut self) -> Result<Exit> {
        let (mut editor, mut script) = (Editor::new()?, Script::default());
        signal_hook::flag::register(signal_hook::consts::SIGINT, self.interrupted.clone())?;
        println!(
            "cellfs {}. Type help for the commands, and exit or Ctrl-D to leave.",
            env!("CARGO_PKG_VERSION")
        );
        loop {
            let statements = match editor.read(self.place, script.is_unfinished())? {
                Typed::Line(line) => script.push(format!("{line}\n").as_bytes()),
                Typed::Interrupt => {
                    script = Script::default();
                    continue;
                }
                Typed::End => return Ok(None),
            };
            self.interrupted.store(false, Relaxed);
            let run = |statements: Vec<_>| {
                statements.into_iter().find_map(|statement| self.run_one(statement).transpose()).transpose()
            };
            let ran = statements.map_err(Into::into).and_then(run);
            self.out.flush()?;
            match ran {
                Ok(None) => {}
                Ok(status) => return Ok(status),
                Err(error) => eprintln!("\nERROR: {error:#}\n"),
            }
        }
    }

    fn run_one(&mut self, mut statement: Statement) -> Result<Exit> {
        if statement.is_exit() {
            return Ok(Some(match &statement.arguments[..] {
                [] => ExitCode::SUCCESS,
                [Value::Number(status)] if let Ok(status) = status.parse::<u8>() => status.into(),
                _ => bail!("exit takes a status from 0 to 255"),
            }));
        }
        statement.arguments.iter_mut().try_for_each(read_splits_file)?;
        let mut file = self.file.take().map_or_else(|| self.open(), Ok)?;
        file.write(format!("{statement};").as_bytes())?;
        while let length @ 1.. = file.read(&mut self.buffer)? {
            self.out.write_all(&self.buffer[..length])?;
            if self.interrupted.load(Relaxed) {
                bail!("interrupted");
            }
        }
        self.settings.extend((statement.name == "set_output").then_some(statement));
        self.file = Some(file);
        Ok(None)
    }

    fn open(&self) -> Result<Box<dyn TreeFile + 'a>> {
        let mut file = self.place.open(&TreePath::default().join("control").join("shell"), Mode::BOTH)?;
        self.settings.iter().try_for_each(|statement| file.write(format!("{statement};").as_bytes()))?;
        Ok(file)
    }

    /// What was written is synced, also if a later statement has failed.
    fn finish(mut self) -> Result<()> {
        self.file.take().map_or_else(|| self.open(), Ok)?.commit()?;
        Ok(self.out.flush()?)
    }
}

/// The daemon has no terminal, and may be in another time zone.
fn output_settings() -> Statement {
    let width = rustix::termios::tcgetwinsize(io::stdout()).map_or(0, |size| size.ws_col);
    let by_rule = || std::env::var("TZ").ok().filter(|rule| TimeZone::posix(rule).is_ok());
    let zone =
        TimeZone::system().iana_name().map(str::to_owned).or_else(by_rule).map_or(Value::Nil, Value::text);
    let pairs = vec![("WIDTH".to_owned(), Value::Number(width.to_string())), ("TIME_ZONE".to_owned(), zone)];
    Statement { line: 1, name: "set_output".to_owned(), arguments: vec![Value::Hash(pairs)] }
}

/// Puts the keys of a `SPLITS_FILE` in its place, since the daemon opens no path that a caller names.
fn read_splits_file(argument: &mut Value) -> Result<()> {
    let Value::Hash(pairs) = argument else { return Ok(()) };
    for (key, value) in pairs.iter_mut().filter(|(key, _)| key == "SPLITS_FILE") {
        let Value::Text(path) = value else { bail!("SPLITS_FILE takes a file's name") };
        let path = Path::new(OsStr::from_bytes(path));
        let bytes =
            std::fs::read(path).map_err(|error| anyhow!("cannot read {}: {error}", path.display()))?;
        let text = match encoding_rs::Encoding::for_bom(&bytes) {
            Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
            None => bytes,
        };
        let keys =
            text.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii).filter(|key| !key.is_empty());
        (*key, *value) = ("SPLITS".to_owned(), Value::Array(keys.map(Value::text).collect()));
    }
    Ok(())
}
