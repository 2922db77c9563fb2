//! `cellfs shell`: reads statements, has `control/shell` run them one by one, and prints what that answers.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufWriter, ErrorKind, IsTerminal, Read, StdoutLock, Write};

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail, ensure};
use jiff::tz::TimeZone;

use super::editor::{Editor, Typed};
use super::place::{self, CHUNK_BYTES, Mode, Place, Purpose, TreeFile, TreePath};
use super::script_files::{read_splits_file, read_text};
use crate::interrupt::Watch;
use crate::shell::{QUESTION_END, Script, Statement, Value, answer, may_ask, may_write};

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
        Some(file) => Some(read_text(file)?),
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
                Some(whole) => shell.run_script(whole),
                None if io::stdin().is_terminal() && !arguments.noninteractive => shell.converse(),
                None => shell.follow(io::stdin().lock()),
            };
            let finished = shell.finish();
            let status = status?.unwrap_or(ExitCode::SUCCESS);
            finished.map(|()| status)
        },
    )
}

/// Set by Ctrl-C, which at a terminal ends only the statement.
static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The status of an `exit`, if one has come.
type Exit = Option<ExitCode>;

struct Shell<'a> {
    place: &'a dyn Place,
    /// A handle takes nothing after a failure, so it is opened anew then, and given `settings` again.
    file: Option<Box<dyn TreeFile + 'a>>,
    settings: Vec<Statement>,
    /// `None` once its reader has gone, as with `| head`. The script goes on, or it would end half done.
    out: Option<BufWriter<StdoutLock<'static>>>,
    /// The line of a question that is yet to be answered.
    asked: Option<u64>,
    buffer: Vec<u8>,
}

impl<'a> Shell<'a> {
    fn new(place: &'a dyn Place) -> Self {
        let out = Some(BufWriter::with_capacity(64 << 10, io::stdout().lock()));
        Self {
            place,
            file: None,
            settings: vec![output_settings()],
            out,
            asked: None,
            buffer: vec![0; CHUNK_BYTES],
        }
    }

    /// As in HBase, a question that the script does not answer is answered from standard input.
    fn run_script(&mut self, statements: Vec<Statement>) -> Result<Exit> {
        let mut statements = statements.into_iter().peekable();
        while let Some(statement) = statements.next() {
            if let Some(status) = self.run_all([statement])? {
                return Ok(Some(status));
            }
            if let Some(line) = self.asked
                && statements.peek().is_none_or(|next| answer(&next.name).is_none())
            {
                self.flush()?;
                let name =
                    String::from_utf8_lossy(read_line(&mut io::stdin().lock())?.trim_ascii()).into_owned();
                self.run_all(answer(&name).map(|_| Statement { line, name, arguments: Vec::new() }))?;
                self.check_answered()?;
            }
        }
        Ok(None)
    }

    fn run_all(&mut self, statements: impl IntoIterator<Item = Statement>) -> Result<Exit> {
        for statement in statements {
            let line = statement.line;
            if let Some(status) = self.run_one(statement).with_context(|| format!("line {line}"))? {
                return self.check_answered().map(|()| Some(status));
            }
        }
        Ok(None)
    }

    fn check_answered(&self) -> Result<()> {
        self.asked.map_or(Ok(()), |line| {
            bail!("line {line}: the question needs a line with y or n, so nothing was done")
        })
    }

    /// Runs each line as it comes, for a program that waits for the answer.
    fn follow(&mut self, mut input: impl BufRead) -> Result<Exit> {
        let mut script = Script::default();
        while let line @ [_, ..] = &read_line(&mut input)?[..] {
            if let Some(status) = self.run_all(script.push(line)?)? {
                return Ok(Some(status));
            }
            self.flush()?;
        }
        let status = self.run_all(script.finish()?)?;
        self.check_answered().map(|()| status)
    }

    fn converse(&mut self) -> Result<Exit> {
        let (mut editor, mut script) = (Editor::new()?, Script::default());
        signal_hook::flag::register(signal_hook::consts::SIGINT, INTERRUPTED.clone())?;
        println!(
            "cellfs {}. Type help for the commands, and exit or Ctrl-D to leave.",
            env!("CARGO_PKG_VERSION")
        );
        loop {
            if !script.is_unfinished() {
                // A fault's line is counted from the start of its statement.
                script = Script::default();
            }
            let statements = match editor.read(self.place, script.is_unfinished())? {
                Typed::Line(line) => script.push(format!("{line}\n").as_bytes()),
                Typed::Interrupt => {
                    script = Script::default();
                    script.push(if self.asked.is_some() { b"n\n" } else { b"" })
                }
                Typed::End => return Ok(None),
            };
            INTERRUPTED.store(false, Relaxed);
            let run = |statements: Vec<_>| {
                statements.into_iter().find_map(|statement| self.run_one(statement).transpose()).transpose()
            };
            let ran = Watch::new(0, |_| INTERRUPTED.load(Relaxed))
                .over(|| statements.map_err(Into::into).and_then(run));
            self.flush()?;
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
                [] | [Value::Bool(true)] => ExitCode::SUCCESS,
                [Value::Bool(false)] => ExitCode::FAILURE,
                [Value::Number(status)] if let Ok(status) = status.parse::<u8>() => status.into(),
                _ => bail!("exit takes a status from 0 to 255"),
            }));
        }
        statement.arguments.iter_mut().try_for_each(read_splits_file)?;
        let mut file = self.file.take().map_or_else(|| self.open(), Ok)?;
        self.asked = None;
        file.write(format!("{statement};").as_bytes())?;
        let (may_ask, mut said) = (may_ask(&statement.name), Vec::new());
        while let length @ 1.. = file.read(&mut self.buffer)? {
            let text = &self.buffer[..length];
            print(&mut self.out, |out| out.write_all(text))?;
            let interrupted = INTERRUPTED.load(Relaxed);
            if may_ask {
                said.extend_from_slice(text);
            } else if interrupted || (self.out.is_none() && !may_write(&statement.name)) {
                // Closing the handle is what ends a scan.
                file.commit()?;
                ensure!(!interrupted, "interrupted");
                return Ok(None);
            }
        }
        self.asked = said.ends_with(QUESTION_END.as_bytes()).then_some(statement.line);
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
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        print(&mut self.out, Write::flush)
    }
}

/// Forgets an output whose reader has gone.
fn print<W>(out: &mut Option<W>, write: impl FnOnce(&mut W) -> io::Result<()>) -> Result<()> {
    match out.as_mut().map_or(Ok(()), write) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => *out = None,
        other => other.context("cannot write to standard output")?,
    }
    Ok(())
}

/// Empty at the end. A long line comes in pieces, so that the limit on a statement can refuse it.
fn read_line(input: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    input.take(CHUNK_BYTES as u64).read_until(b'\n', &mut line).context("cannot read standard input")?;
    Ok(line)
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
