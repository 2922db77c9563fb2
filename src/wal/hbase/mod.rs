//! Reading HBase's own logs: the files under `WALs/` and `recovered.edits/`.
//!
//! A file is `PWAL`, a header and entries, and after a clean close a trailer that ends in `LAWP`. An entry is a
//! key and some cells. Nothing is checksummed, so damage shows only where it breaks that structure. An entry that
//! the end of an unclosed file cuts short was never acknowledged, and is no damage.

mod dictionary;
mod entry;
mod input;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use prost::Message;

use self::entry::Decoder;
pub use self::entry::{Entry, MARKER_FAMILY};
use self::input::{Fault, Input};
use crate::disk::ReadFile;
use crate::error::{Error, Result, fail};
use crate::hfile::CODECS;
use crate::model::text::Printable;
use crate::proto::hbase_root::LogHeader;

const MAGIC: &[u8] = b"PWAL";
/// Of Hadoop's sequence files, which held logs before HBase 0.96.
const OBSOLETE_MAGIC: &[u8] = b"SEQ";
/// An empty message, its size, and the magic backwards.
const TRAILER: &[u8; 8] = b"\0\0\0\0LAWP";

pub struct LogReader {
    input: Input,
    decoder: Decoder,
    entry: Entry,
    is_closed: bool,
}

impl LogReader {
    pub fn open(file: Arc<dyn ReadFile>) -> Result<Self> {
        let (path, mut tail) = (file.path(), [0; TRAILER.len()]);
        if let Some(offset) = file.size().checked_sub(TRAILER.len() as u64) {
            file.read_at(offset, &mut tail)?;
        }
        let is_closed = tail == *TRAILER;
        let mut input =
            Input::new(file.clone(), file.size() - if is_closed { TRAILER.len() as u64 } else { 0 });
        let header = read_header(&mut input).map_err(|fault| match fault {
            Fault::CutShort => {
                Error::corrupt(path, 0, "the log has no header: it may have been copied while it was open")
            }
            fault => fault.into_error(path, 0),
        })?;

        let (name, codec) = (path.display(), header.cell_codec());
        if header.encryption_key.is_some() {
            fail!(Unsupported, "{name} is an encrypted log, which only HBase can replay");
        }
        // The secure codec writes plain cells when it has no key.
        if !["", "WALCellCodec", "SecureWALCellCodec"].contains(&codec.rsplit('.').next().unwrap_or(codec)) {
            fail!(
                Unsupported,
                "{name} was written by {}, so only HBase can replay it",
                Printable(codec.as_bytes())
            );
        }
        let value_codec = CODECS.get(header.value_codec.unwrap_or(1) as usize).copied().flatten();
        if header.has_value_codec() && value_codec.is_none() {
            fail!(Unsupported, "{name} compresses its values with a codec that cellfs lacks");
        }
        let of_one_region = path.iter().any(|part| part == "recovered.edits");
        let decoder = Decoder::new(&header, value_codec.filter(|_| header.has_value_codec()), of_one_region);
        Ok(Self { input, decoder, entry: Entry::default(), is_closed })
    }

    /// After an error it goes on with the next entry that can be found, if there is one.
    pub fn next_entry(&mut self) -> Result<Option<&Entry>> {
        let start = self.input.offset();
        if self.input.is_at_end() {
            return Ok(None);
        }
        let Err(fault) = self.decoder.read(&mut self.input, &mut self.entry) else {
            return Ok(Some(&self.entry));
        };
        let survey = self.survey(start);
        // What a dictionary should have learnt from the damaged entry is lost, and every later one may need it.
        let resume =
            survey.as_ref().ok().and_then(|(next, _)| *next).filter(|_| !self.decoder.has_dictionaries());
        self.input.seek(resume.unwrap_or(u64::MAX));
        match (survey, fault) {
            (Err(fault), _) | (_, fault @ Fault::Failed(_)) => {
                Err(fault.into_error(self.input.path(), start))
            }
            (Ok((None, _)), Fault::CutShort) | (Ok((None, true)), _) if !self.is_closed => Ok(None),
            (_, fault) => {
                let rest = resume.map_or("the rest of the log is lost".to_owned(), |at| {
                    format!("the log goes on at byte {at}")
                });
                Err(Error::corrupt(self.input.path(), start, format!("{}; {rest}", fault.reason())))
            }
        }
    }

    /// Where the next key after a bad entry is, and whether all from that entry on is zeros, as a file system may
    /// leave after a crash.
    fn survey(&mut self, bad_entry: u64) -> Result<(Option<u64>, bool), Fault> {
        let mut all_zeros = true;
        self.input.seek(bad_entry);
        while !self.input.is_at_end() {
            all_zeros &= self.input.u8()? == 0;
            if self.decoder.begins_with_key(self.input.peek(entry::KEY_SEARCH_BYTES)?) {
                return Ok((Some(self.input.offset()), false));
            }
        }
        Ok((None, all_zeros))
    }
}

fn read_header(input: &mut Input) -> Result<LogHeader, Fault> {
    let magic = input.take(MAGIC.len())?;
    if magic.starts_with(OBSOLETE_MAGIC) {
        let message = format!("{} is a log of HBase before 0.96, which is not read", input.path().display());
        return Err(Fault::Failed(Error::Unsupported(message)));
    }
    if magic != MAGIC {
        return Err(Fault::Malformed("this is not a log"));
    }
    LogHeader::decode(input.delimited()?).map_err(|_| Fault::Malformed("the log's header is malformed"))
}
