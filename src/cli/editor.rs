//! The prompt of `cellfs shell`: line editing, history, and completion of commands, options and tables.

use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use anyhow::{Result, bail};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Helper, highlight, hint, validate};

use super::place::{Place, TreePath};
use crate::model::TableName;
use crate::shell::{KEYWORDS, command_names};

pub struct Editor {
    lines: rustyline::Editor<Completion, FileHistory>,
    history: Option<PathBuf>,
    count: u64,
}

pub enum Typed {
    Line(String),
    /// Ctrl-C.
    Interrupt,
    End,
}

impl Editor {
    pub fn new() -> Result<Self> {
        let config = Config::builder()
            .auto_add_history(true)
            .completion_type(CompletionType::List)
            .max_history_size(1000)?;
        let mut lines = rustyline::Editor::with_config(config.build())?;
        // A shell with no place for its history still works.
        let state = std::env::var_os("XDG_STATE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".local/state")));
        let dir = state
            .map(|state| state.join("cellfs"))
            .filter(|dir| std::fs::DirBuilder::new().recursive(true).mode(0o700).create(dir).is_ok());
        let history = dir.map(|dir| dir.join("shell-history"));
        history.iter().for_each(|history| _ = lines.load_history(history));
        Ok(Self { lines, history, count: 0 })
    }

    /// `goes_on` says that the line continues a statement.
    pub fn read(&mut self, place: &dyn Place, goes_on: bool) -> Result<Typed> {
        self.count += 1;
        self.lines.set_helper(Some(Completion { tables: table_names(place).unwrap_or_default() }));
        match self.lines.readline(&format!("cellfs:{:03}{} ", self.count, if goes_on { '*' } else { '>' })) {
            Ok(line) => {
                self.history.iter().for_each(|history| _ = self.lines.append_history(history));
                Ok(Typed::Line(line))
            }
            Err(ReadlineError::Interrupted) => Ok(Typed::Interrupt),
            Err(ReadlineError::Eof) => Ok(Typed::End),
            Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => {
                bail!(
                    r#"what was typed is not UTF-8: set the terminal to that, and write other bytes as "\xFF""#
                )
            }
            Err(error) => Err(error.into()),
        }
    }
}

fn table_names(place: &dyn Place) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for namespace in place.list(&TreePath::data())? {
        for table in place.list(&TreePath::data().join(&namespace))? {
            names.push(TableName::new(&namespace, &table)?.to_string());
        }
    }
    Ok(names)
}

struct Completion {
    tables: Vec<String>,
}

impl Completer for Completion {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let before = line[..cursor]
            .trim_end_matches(|letter: char| letter.is_alphanumeric() || "_-.:".contains(letter));
        let words: Vec<&str> = match before.trim() {
            "" | "help '" | "help \"" => command_names().collect(),
            quoted if quoted.ends_with(['\'', '"']) => self.tables.iter().map(String::as_str).collect(),
            _ => KEYWORDS.split_whitespace().collect(),
        };
        let start = &line[before.len()..cursor];
        Ok((
            before.len(),
            words.into_iter().filter(|word| word.starts_with(start)).map(str::to_owned).collect(),
        ))
    }
}

impl hint::Hinter for Completion {
    type Hint = String;
}

impl highlight::Highlighter for Completion {}

impl validate::Validator for Completion {}

impl Helper for Completion {}
