//! What a salvaging query passes over.

use anyhow::Result;

use super::place::{CHUNK_BYTES, Mode, Place, TreePath};
use crate::formats::lines::parse_loss;
use crate::model::Loss;

/// The exit status when anything is lost.
pub const PARTIAL_RESCUE: u8 = 3;

/// `query` is a directory under `stream/`.
pub fn of(place: &dyn Place, query: &TreePath) -> Result<Vec<Loss>> {
    let mut file = place.open(&query.join("lost"), Mode::READ)?;
    let (mut text, mut buffer) = (Vec::new(), vec![0; CHUNK_BYTES]);
    while let length @ 1.. = file.read(&mut buffer)? {
        text.extend_from_slice(&buffer[..length]);
    }
    let lines = text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    Ok(lines.map(parse_loss).collect::<Result<_, _>>()?)
}
