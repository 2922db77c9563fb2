//! The faults of an HBase root that the overlay heals or hides, so that a check of it would not find them.

use super::{Fault, Finding};
use crate::rescue::{Note, NoteKind};

impl From<&Note> for Finding {
    fn from(note: &Note) -> Self {
        let (fault, fix) = match note.kind {
            NoteKind::MissingLog => (Fault::MissingLog, "go without its edits"),
            NoteKind::UnreadableLog => (Fault::CorruptLog, "keep the edits that can be read"),
            NoteKind::UnplacedEdits => (Fault::UnplacedEdits, "go without them; `cellfs wal` prints them"),
            NoteKind::TableDescriptor => (Fault::Descriptor, "write the one that stands in for it"),
            NoteKind::RegionInfo => (Fault::RegionInfo, "write the one that stands in for it"),
            NoteKind::MissingRegion => (Fault::NotOnDisk, "make the region from its logged edits"),
            NoteKind::StaleRegion => (Fault::Overlap, "set it aside"),
            NoteKind::EmptyFile => (Fault::CorruptFile, "leave it out"),
            NoteKind::FileList => (Fault::FileList, "keep the files that are there"),
        };
        let loss = if note.loses_data { ". Cells may be lost, so that needs --accept-loss" } else { "" };
        let finding =
            Self::new(fault, note.table.as_ref(), &note.cause, format!("in adopt's copy, {fix}{loss}"));
        let unbounded = (note.loses_data && note.rows.is_empty()).then(Default::default);
        finding.at(note.paths.clone()).in_rows(note.rows.iter().cloned().chain(unbounded))
    }
}
