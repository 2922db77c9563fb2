//! The HBase shell's language: its commands, with Ruby's literals as their arguments.
//!
//! A [`Script`] cuts text into [`Statement`]s. A [`Session`] runs each against a store, and gives a [`Reply`] that is
//! laid out as HBase's is. `commands` lists every command, and has a file for each group of them.

mod arguments;
mod commands;
mod converter;
mod literal;
mod parser;
mod printer;
mod script;
mod session;
mod statement;
#[cfg(test)]
mod tests;

pub use commands::{KEYWORDS, answer, command_names, may_ask, may_write};
pub use script::Script;
pub use session::{QUESTION_END, Reply, Session, Touched};
pub use statement::{Statement, Value};
