//! JSON Lines: one object a line, whose fields may differ from line to line.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::text::Lines;
use crate::error::{Error, Result, fail};
use crate::formats::splitter::{Fields, Record};
use crate::import::Options;
use crate::import::header::Header;
use crate::import::key::Template;
use crate::import::staging::Staging;
use crate::model::text::Printable;
use crate::sort::record::{put_field, take_field};

/// Of the names of all the headers that are kept.
const MAX_HEADER_BYTES: usize = 64 << 10;

/// Each line is a record under a header of its own. Most files have few distinct ones.
pub struct JsonRows {
    options: Options,
    /// By their packed names.
    headers: HashMap<Vec<u8>, Header>,
    header_bytes: usize,
    names: Vec<u8>,
    fields: Fields,
}

impl JsonRows {
    pub fn new(options: &Options) -> Self {
        let (headers, names, fields) = Default::default();
        Self { options: options.clone(), headers, header_bytes: 0, names, fields }
    }

    #[cold]
    fn add_header(&mut self, staging: &mut Staging) -> Result<()> {
        let (mut packed, mut names) = (&*self.names, Vec::new());
        while !packed.is_empty() {
            names.push(take_field(&mut packed).to_vec());
        }
        if self.options.key.is_none() {
            self.options.key =
                Some(Template::Column(default_key(&names, &self.fields.as_record(0))?.to_vec()));
        }
        self.header_bytes += self.names.len();
        if self.header_bytes > MAX_HEADER_BYTES {
            self.headers.clear();
            self.header_bytes = self.names.len();
        }
        self.headers.insert(self.names.clone(), Header::new(names, &self.options, &mut staging.families)?);
        Ok(())
    }
}

fn default_key<'a>(names: &'a [Vec<u8>], first: &Record<'_>) -> Result<&'a [u8]> {
    let field = |wanted: &str| names.iter().position(|name| name == wanted.as_bytes());
    let has = |name: &str| field(name).or(field(&format!("{name}_base64"))).is_some();
    if has("row")
        && has("value")
        && field("column").is_some_and(|field| first.raw_field(field).contains(&b':'))
    {
        fail!(
            Invalid,
            "this is a cell, not a row: name the file cells.jsonl or *.cells.jsonl, or import under key=row/"
        );
    }
    Ok(&names[field("row").unwrap_or(0)])
}

impl Lines for JsonRows {
    fn read(&mut self, line: &Record<'_>, staging: &mut Staging) -> Result<()> {
        self.names.clear();
        self.fields.clear();
        for_each_field(line.text, |name, value| {
            put_field(&mut self.names, name);
            self.fields.text.extend_from_slice(value.unwrap_or_default());
            self.fields.end_field();
            Ok(())
        })?;
        if self.names.is_empty() {
            return Ok(());
        }
        if !self.headers.contains_key(&self.names) {
            self.add_header(staging)?;
        }
        let (header, record) =
            (self.headers.get_mut(&self.names).expect("just added"), self.fields.as_record(line.line));
        header.check_all_named(&record)?;
        header.stage(&record, staging)
    }
}

/// Visits each name with its value: a string's text, `None` for null, and anything else as it was written.
/// A blank line has no fields.
pub fn for_each_field(line: &[u8], visit: impl FnMut(&[u8], Option<&[u8]>) -> Result<()>) -> Result<()> {
    let line = str::from_utf8(line).expect("the splitter decodes its text");
    // Files that were joined have a byte order mark each.
    let line = line.trim_start_matches('\u{feff}');
    if line.trim_ascii().is_empty() {
        return Ok(());
    }
    let mut parser = serde_json::Deserializer::from_str(line);
    let visited = parser.deserialize_map(Object(visit)).map_err(|error| {
        // Python's json module writes these unless it is told not to.
        match line.get(error.column().saturating_sub(1)..) {
            Some(rest) if rest.starts_with("NaN") || rest.starts_with("Infinity") => {
                Error::Invalid("JSON has no NaN or Infinity: write null or a string".to_owned())
            }
            _ => malformed(error),
        }
    })?;
    visited.and(parser.end().map_err(malformed))
}

struct Object<F>(F);

impl<'a, F: FnMut(&[u8], Option<&[u8]>) -> Result<()>> Visitor<'a> for Object<F> {
    type Value = Result<()>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut object: A) -> Result<Result<()>, A::Error> {
        let mut visited = Ok(());
        while let Some((name, value)) = object.next_entry::<&RawValue, &RawValue>()? {
            visited = visited.and_then(|()| {
                let value = (value.get() != "null").then(|| text_of(value)).transpose()?;
                self.0(text_of(name)?.as_bytes(), value.as_deref().map(str::as_bytes))
            });
        }
        Ok(visited)
    }
}

#[inline]
fn text_of(value: &RawValue) -> Result<Cow<'_, str>> {
    let json = value.get();
    match json.strip_prefix('"') {
        Some(_) if json.contains('\\') => serde_json::from_str(json).map(Cow::Owned).map_err(malformed),
        Some(open) => Ok(open[..open.len() - 1].into()),
        None => Ok(json.into()),
    }
}

#[cold]
fn malformed(error: serde_json::Error) -> Error {
    // The parser sees one line at a time, so its own count of lines would mislead.
    let cause = error.to_string().replace(" at line 1 column ", " at byte ");
    Error::Invalid(format!(
        "{}: each line must be one JSON object, as `jq -c .` writes them, or `jq -c '.[]'` from an array",
        Printable(cause.as_bytes())
    ))
}
