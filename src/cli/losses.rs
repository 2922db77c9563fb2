//! What a rescue or a salvaging query passes over.

use anyhow::Result;

use super::place::{CHUNK_BYTES, Mode, Place, TreePath};
use crate::formats::lines::parse_loss;
use crate::model::{Loss, RowRange};

/// The exit status when anything is lost.
pub const PARTIAL_RESCUE: u8 = 3;

/// `query` is a directory under `stream/`.
pub fn of(place: &dyn Place, query: &TreePath) -> Result<Vec<Loss>> {
    let text = read(place, &query.join("lost"))?;
    let lines = text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    Ok(lines.map(parse_loss).collect::<Result<_, _>>()?)
}

/// What a root that HBase wrote lacks, such as a log: a table, or `*` for any, and the cause.
pub fn at_open(place: &dyn Place) -> Result<Vec<(String, Loss)>> {
    let text = read(place, &TreePath::default().join("status"))?;
    let text = String::from_utf8_lossy(&text);
    let losses = text.lines().filter_map(|line| line.strip_prefix("lost ")?.split_once('\t'));
    Ok(losses
        .map(|(table, cause)| (table.to_owned(), Loss { rows: RowRange::default(), cause: cause.to_owned() }))
        .collect())
}

fn read(place: &dyn Place, path: &TreePath) -> Result<Vec<u8>> {
    let mut file = place.open(path, Mode::READ)?;
    let (mut text, mut buffer) = (Vec::new(), vec![0; CHUNK_BYTES]);
    while let length @ 1.. = file.read(&mut buffer)? {
        text.extend_from_slice(&buffer[..length]);
    }
    Ok(text)
}
