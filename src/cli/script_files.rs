//! The files that `cellfs shell` reads itself, since the daemon opens no path that a caller names.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::model::text::Printable;
use crate::shell::Value;

/// A file with a byte order mark, as Windows saves it, becomes UTF-8. Any other keeps its bytes.
pub fn read_text(path: &Path) -> Result<Vec<u8>> {
    let bytes = std::fs::read(path)
        .with_context(|| format!("cannot read {}", Printable(path.as_os_str().as_bytes())))?;
    Ok(match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => bytes[mark..].to_vec(),
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
        None => bytes,
    })
}

/// Puts the keys of a `SPLITS_FILE` in its place.
pub fn read_splits_file(argument: &mut Value) -> Result<()> {
    let pairs = match argument {
        Value::Hash(pairs) => pairs,
        Value::Array(values) => return values.iter_mut().try_for_each(read_splits_file),
        _ => return Ok(()),
    };
    for (key, value) in pairs.iter_mut().filter(|(key, _)| key == "SPLITS_FILE") {
        let Value::Text(path) = value else { bail!("SPLITS_FILE takes a file's name") };
        let text = read_text(Path::new(OsStr::from_bytes(path)))?;
        let keys =
            text.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii).filter(|key| !key.is_empty());
        (*key, *value) = ("SPLITS".to_owned(), Value::Array(keys.map(Value::text).collect()));
    }
    Ok(())
}
