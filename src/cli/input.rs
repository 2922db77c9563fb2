//! The file that `cellfs import` reads, up to its end or to a signal.
//!
//! Ctrl-C also ends the program that feeds a pipe, which looks like the end of the file. So a signal is noted in
//! its very handler, and looked for after each read.

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::place::CHUNK_BYTES;

/// A signal that comes just before a wait, or to another thread, does not end that wait.
const WAIT: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

#[derive(Debug, thiserror::Error)]
#[error("interrupted, so nothing was loaded")]
pub struct Interrupted(c_int);

impl Interrupted {
    /// A shell stops its loop only for a command that the signal itself has ended.
    pub fn end_process(&self) {
        _ = signal_hook::low_level::emulate_default_handler(self.0);
    }
}

pub struct Input {
    file: File,
    name: String,
    buffer: Vec<u8>,
    length: usize,
    /// The last to come, or 0.
    signal: Arc<AtomicUsize>,
}

impl Input {
    /// With no path, standard input. From here on only a second Ctrl-C ends the process at once.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let name = path.map_or("standard input".to_owned(), |path| path.display().to_string());
        let file = path.map_or_else(|| io::stdin().as_fd().try_clone_to_owned().map(File::from), File::open);
        let file = file.with_context(|| format!("cannot open {name}"))?;

        let (signal, is_repeat) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        flag::register_conditional_default(SIGINT, is_repeat.clone())?;
        flag::register(SIGINT, is_repeat)?;
        for number in [SIGINT, SIGTERM] {
            flag::register_usize(number, signal.clone(), number as usize)?;
        }
        Ok(Self { file, name, buffer: vec![0; CHUNK_BYTES], length: 0, signal })
    }

    /// Unless it is a pipe or the like.
    pub fn size(&self) -> Option<u64> {
        self.file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
    }

    /// What the last [`advance`](Self::advance) read: nothing at the end.
    pub fn chunk(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    pub fn advance(&mut self) -> Result<()> {
        while matches!(
            poll(&mut [PollFd::new(&self.file, PollFlags::IN)], Some(&WAIT)),
            Ok(0) | Err(Errno::INTR)
        ) {
            self.check_signals()?;
        }
        self.length =
            self.file.read(&mut self.buffer).with_context(|| format!("cannot read {}", self.name))?;
        Ok(self.check_signals()?)
    }

    pub fn check_signals(&self) -> Result<(), Interrupted> {
        match self.signal.load(SeqCst) {
            0 => Ok(()),
            number => Err(Interrupted(number as c_int)),
        }
    }
}
