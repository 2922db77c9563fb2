//! Files whose text is made when they are looked up: query results, `status`, `schema` and their kin.
//!
//! Programs trust a file's size, and the kernel caches its pages by inode. So each text is an [`Edition`] with an
//! inode of its own, which never changes. It is held for the process that looked it up, so that a `stat` and the
//! `open` after it agree; another process, or a later `open`, gets a new one. Line and control files are pages
//! too, since the kernel makes writers of one inode wait for each other.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::control::Action;
use super::inodes::Ino;
use super::node::{Attr, CellId};
use super::put::Verb;
use super::spool::{Budget, Spool};
use super::{Caller, Tree};
use crate::error::Result;
use crate::formats::lines::write_raw_cell;
use crate::model::{Batch, Cursor, Scope, TableName, Timestamp};
use crate::query::{Format, Output, Query};

const HOLD: Duration = Duration::from_secs(2);
/// For each process. A walk of the tree opens each page before it goes on to the next.
const MAX_HELD: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Page {
    Status,
    Metrics,
    Errors,
    Schema(TableName),
    Regions(TableName),
    Edits(TableName, Verb),
    Result(TableName, Arc<Query>, Format),
    /// A cell in a query's `rows/`.
    MatchedCell(CellId, Arc<Query>),
    /// `import/NAME.failed`.
    Failure(TableName, Vec<u8>),
    Control(Arc<Scope>, Action),
    Shell,
    Region(Arc<Scope>),
    Memstore(Arc<Scope>),
    FileCells(Arc<Scope>, Arc<str>),
    FileProperties(Arc<Scope>, Arc<str>),
}

impl Page {
    /// Whether a line written to it may ask for something that changes nothing, so that a read-only mount must take it.
    pub fn can_only_read(&self) -> bool {
        matches!(self, Self::Shell) || matches!(self, Self::Control(_, action) if action.is_check())
    }
}

#[derive(Debug)]
pub(super) struct Edition {
    pub ino: Ino,
    pub page: Page,
    pub attr: Attr,
    /// Lives while it is held or open. The kernel may keep the inode much longer.
    spool: Weak<Spool>,
}

impl PartialEq for Edition {
    fn eq(&self, other: &Self) -> bool {
        self.ino == other.ino
    }
}

#[derive(Clone)]
struct Held {
    dir: Ino,
    edition: Arc<Edition>,
    spool: Arc<Spool>,
    since: Instant,
    /// Its process has opened it or has written something, and is owed fresh text.
    spent: bool,
}

#[derive(Default)]
pub(super) struct Pages {
    held: Mutex<HashMap<u32, Vec<Held>>>,
    pub budget: Budget,
}

impl Pages {
    /// `None` if the text has expired.
    pub fn open(&self, caller: Caller, edition: &Edition) -> Option<Arc<Spool>> {
        let spool = edition.spool.upgrade();
        self.spend(caller.pid, |held| held.edition.ino == edition.ino);
        spool
    }

    /// To be called when a process writes, which it must see in whatever it reads next, from any thread.
    pub fn let_go(&self, writer: Caller) {
        let waiting = |(&pid, held): (&u32, &Vec<Held>)| held.iter().any(|held| !held.spent).then_some(pid);
        let holders: Vec<u32> = self.held.lock().iter().filter_map(waiting).collect();
        // Most are left by an `ls -l` that has ended, and need not be asked about again.
        let concerned = |&pid: &u32| writer.is_same_process(pid) || !Caller { pid, ..writer }.is_running();
        holders.into_iter().filter(concerned).for_each(|pid| self.spend(pid, |_| true));
    }

    pub fn expire(&self) {
        let mut expired = Vec::new();
        self.held.lock().retain(|_, held| {
            expired.extend(held.extract_if(.., |held| held.since.elapsed() >= HOLD));
            !held.is_empty()
        });
    }

    fn spend(&self, pid: u32, chosen: impl Fn(&Held) -> bool) {
        // Removing a large file takes a while, so that is left until the lock is free.
        let _large: Vec<Held> = {
            let mut held = self.held.lock();
            let Some(held) = held.get_mut(&pid) else { return };
            held.iter_mut().for_each(|held| held.spent |= chosen(held));
            held.extract_if(.., |held| held.spent && held.spool.in_memory().is_none()).collect()
        };
    }

    fn find(&self, caller: Caller, dir: Ino, page: &Page) -> Option<Held> {
        self.held
            .lock()
            .get(&caller.pid)?
            .iter()
            .find(|held| held.dir == dir && held.edition.page == *page)
            .cloned()
    }

    fn hold(&self, caller: Caller, new: Held) {
        let mut held = self.held.lock();
        let held = held.entry(caller.pid).or_default();
        held.retain(|old| old.dir != new.dir || old.edition.page != new.edition.page);
        if held.len() == MAX_HELD {
            held.remove(0);
        }
        held.push(new);
    }
}

impl Tree {
    pub(super) fn edition(&self, caller: Caller, dir: Ino, page: Page) -> Result<Arc<Edition>> {
        let held = self.pages.find(caller, dir, &page);
        if let Some(held) = held.as_ref().filter(|held| !held.spent && held.since.elapsed() < HOLD) {
            return Ok(held.edition.clone());
        }
        let mut modified = Timestamp::now();
        let spool = Arc::new(self.render(caller, dir, &page, &mut modified)?);
        // While the text stays the same so does the inode, which editors check before they save.
        let (edition, spool) = match held
            .filter(|held| spool.in_memory().is_some() && held.spool.in_memory() == spool.in_memory())
        {
            Some(same) => (same.edition, same.spool),
            None => {
                let (modified, writable) = match page {
                    Page::Schema(ref table) => {
                        (Timestamp(self.schema_written.load(Relaxed)), table.check_is_users().is_ok())
                    }
                    Page::Edits(..) | Page::Control(..) => (self.started, true),
                    Page::Shell => (self.started, true),
                    _ => (modified, false),
                };

                let attr = Attr::file(
                    spool.size(),
                    modified,
                    writable && (!self.settings.read_only || page.can_only_read()),
                );
                let attr = if matches!(page, Page::Result(..)) { attr.of_result() } else { attr };
                (
                    Arc::new(Edition {
                        ino: self.inodes.reserve(),
                        page,
                        attr,
                        spool: Arc::downgrade(&spool),
                    }),
                    spool,
                )
            }
        };
        self.pages
            .hold(caller, Held { dir, edition: edition.clone(), spool, since: Instant::now(), spent: false });
        Ok(edition)
    }

    /// A page that has a time of its own sets `modified`.
    fn render(&self, caller: Caller, dir: Ino, page: &Page, modified: &mut Timestamp) -> Result<Spool> {
        let fill = |produce: &mut dyn FnMut(&mut Vec<u8>) -> Result<bool>| {
            Spool::fill(&self.settings, &self.pages.budget, produce)
        };
        let raw_cells = |mut cursor: Box<dyn Cursor>| {
            let mut batch = Batch::default();
            fill(&mut |out| {
                cursor.fill(&mut batch).inspect(|_| batch.cells().for_each(|cell| write_raw_cell(out, cell)))
            })
        };
        let text = match page {
            Page::Result(table, query, format) => {
                let (view, plan) = self.prepare_query(caller, dir, table, query, format)?;
                let mut output = Output::new(view, plan);
                return fill(&mut |out| output.next_chunk(out));
            }
            Page::MatchedCell(cell, query) => {
                let mut version = self.matched_cell(cell, query)?;
                *modified = version.timestamp;
                return fill(&mut |out| {
                    out.append(&mut version.value);
                    Ok(false)
                });
            }
            Page::Memstore(store) => {
                self.drafts.await_closed(|cell| Some(&cell.row.table) == store.table.as_ref());
                return raw_cells(self.db.memstore(store)?);
            }
            Page::FileCells(store, name) => return raw_cells(self.db.file_cells(store, name)?),
            Page::FileProperties(store, name) => self
                .db
                .file_properties(store, name)?
                .iter()
                .map(|(name, value)| format!("{name} {value}\n"))
                .collect(),
            Page::Status => self.status_text(),
            Page::Shell => self.shell_text(),
            Page::Metrics => self.metrics_text(),
            Page::Errors => self.errors.text(),
            Page::Schema(table) => super::schema::text(&*self.db.schema(table)?),
            Page::Regions(table) => self.regions_text(table)?,
            Page::Region(region) => self.region_text(region)?,
            Page::Edits(table, _) => self.db.schema(table).map(|_| String::new())?,
            Page::Failure(table, name) => self.failed_imports.text(table, name)?,
            Page::Control(scope, action) => self.control_text(scope, *action)?,
        };
        fill(&mut |out| {
            out.extend_from_slice(text.as_bytes());
            Ok(false)
        })
    }
}
