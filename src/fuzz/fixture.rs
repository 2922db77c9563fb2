//! The small store that targets work on.

use std::sync::Arc;

use super::assert_is_text;
use crate::disk::SimDisk;
use crate::engine::{Engine, Options};
use crate::error::Result;
use crate::model::{Database, TableName, Timestamp};
use crate::query::{Format, Output, Plan, Query};
use crate::shell::{Script, Session};

const SCRIPT: &str = r#"
    create 't', {NAME => 'f', VERSIONS => 3, NEW_VERSION_BEHAVIOR => true}, {NAME => 'g', TTL => 5000}
    put 't', 'a', 'f:n', '18', 1; put 't', 'a', 'f:n', '-2.5', 2; put 't', 'a', 'g:', 'x'
    put 't', 'm', 'f:q', "\e[2J\xFF"; put 't', "z\n", "f:\e", "\0\0\0\0\0\0\0\x07"
    snapshot 't', 's'; split 't', 'k'
    put 't', 'b', 'f:n', '7'; put 't', 'b', 'g:q', '北京'; deleteall 't', 'a', 'f:n', 1
"#;

pub fn table() -> TableName {
    TableName::parse("t").unwrap()
}

pub fn open(disk: &SimDisk) -> Result<Arc<Engine>> {
    let options = Options {
        background: false,
        block_cache_bytes: 1 << 20,
        clock: Box::new(|| Timestamp(100)),
        report: Box::new(|error| super::assert_is_line(&error.to_string())),
        ..Options::default()
    };
    Engine::open(Arc::new(disk.clone()), options)
}

/// A copy of a store with a snapshot, references, and edits that are only in its log.
pub fn disk() -> SimDisk {
    thread_local! {
        static DISK: SimDisk = {
            // The names of files are random, and the same input should meet the same store.
            fastrand::seed(1);
            let disk = SimDisk::default();
            let db: Arc<dyn Database> = open(&disk).unwrap();
            run_script(&*db, SCRIPT.as_bytes()).unwrap();
            db.sync().unwrap();
            disk.after_power_loss(0)
        };
    }
    DISK.with(|disk| disk.after_power_loss(0))
}

pub fn run_script(db: &dyn Database, text: &[u8]) -> Result<()> {
    let (mut session, mut printed) = (Session::new(0), Vec::new());
    for statement in Script::parse(text)? {
        let mut reply = session.run(db, statement, &mut Vec::new())?;
        while reply.next_chunk(&mut printed)? {}
    }
    assert_is_text(&printed);
    Ok(())
}

pub fn read(db: &dyn Database, table: &TableName, query: &Query, format: &Format) -> Result<Vec<u8>> {
    let view = db.view(table)?;
    let plan = Plan::new(view.schema(), query, format)?;
    let (mut output, mut bytes) = (Output::new(view, plan.into()), Vec::new());
    while output.next_chunk(&mut bytes)? {}
    Ok(bytes)
}

pub fn backup(db: &dyn Database, table: &TableName) -> Result<Vec<u8>> {
    read(db, table, &Query::default(), &Format::Cells).inspect(|text| assert_is_text(text))
}
