//! The filters that can be named, and the arguments of each.

use std::collections::BTreeSet;
use std::ops::Bound;

use super::parse::Reader;
use super::{Comparison, Filter, Term};
use crate::error::{Error, Result};
use crate::model::{Column, Operator, Timestamp};

/// A name, its arguments as a person reads them, and how to read them.
pub(super) struct Form(&'static str, &'static str, fn(&mut Arguments<'_, '_>) -> Result<Term>);

const COMPARISON: &str = "OPERATOR, 'COMPARATOR'";
const SINGLE_COLUMN: &str = "'FAMILY', 'QUALIFIER', OPERATOR, 'COMPARATOR'[, REQUIRED, NEWEST_ONLY]";

static FORMS: [Form; 19] = [
    Form("ColumnCountGetFilter", "COLUMNS", |given| given.count().map(Term::ColumnCountGet)),
    Form("ColumnPaginationFilter", "LIMIT, OFFSET", |given| {
        Ok(Term::ColumnPagination { limit: given.count()?, offset: given.count()? })
    }),
    Form("ColumnPrefixFilter", "'PREFIX'", |given| Ok(Term::ColumnPrefixes(vec![given.string()?]))),
    Form("ColumnRangeFilter", "'MIN', INCLUSIVE, 'MAX', INCLUSIVE", |given| {
        Ok(Term::ColumnRange { min: given.bound()?, max: given.bound()? })
    }),
    Form("ColumnValueFilter", "'FAMILY', 'QUALIFIER', OPERATOR, 'COMPARATOR'", |given| {
        Ok(Term::ColumnValue(given.column()?, given.comparison()?))
    }),
    Form("DependentColumnFilter", "'FAMILY', 'QUALIFIER'[, DROP[, OPERATOR, 'COMPARATOR']]", |given| {
        let (column, is_hidden) = (given.column()?, given.has_more() && given.flag()?);
        Ok(Term::DependentColumn {
            column,
            is_hidden,
            test: given.has_more().then(|| given.comparison()).transpose()?,
        })
    }),
    Form("FamilyFilter", COMPARISON, |given| given.comparison().map(Term::Family)),
    Form("FirstKeyOnlyFilter", "", |_| Ok(Term::FirstKeyOnly)),
    Form("InclusiveStopFilter", "'ROW'", |given| given.string().map(Term::InclusiveStop)),
    Form("KeyOnlyFilter", "[LENGTH_AS_VALUE]", |given| {
        Ok(Term::KeyOnly { length_as_value: given.has_more() && given.flag()? })
    }),
    Form("MultipleColumnPrefixFilter", "'PREFIX', ...", column_prefixes),
    Form("PageFilter", "ROWS", |given| given.count().map(Term::Page)),
    Form("PrefixFilter", "'PREFIX'", |given| given.string().map(Term::Prefix)),
    Form("QualifierFilter", COMPARISON, |given| given.comparison().map(Term::Qualifier)),
    Form("RowFilter", COMPARISON, |given| given.comparison().map(Term::Row)),
    Form("SingleColumnValueExcludeFilter", SINGLE_COLUMN, |given| single_column_value(given, true)),
    Form("SingleColumnValueFilter", SINGLE_COLUMN, |given| single_column_value(given, false)),
    Form("TimestampsFilter", "TIMESTAMP, ...", |given| {
        let mut timestamps = BTreeSet::new();
        while given.has_more() {
            timestamps.insert(Timestamp(given.count()?.cast_signed()));
        }
        Ok(Term::Timestamps(Vec::from_iter(timestamps)))
    }),
    Form("ValueFilter", COMPARISON, |given| given.comparison().map(Term::Value)),
];

impl Filter {
    /// In order.
    pub fn names() -> impl Iterator<Item = &'static str> {
        FORMS.iter().map(|form| form.0)
    }
}

pub(super) fn form(name: &str) -> Option<&'static Form> {
    FORMS.iter().find(|form| form.0 == name)
}

fn column_prefixes(given: &mut Arguments<'_, '_>) -> Result<Term> {
    let mut prefixes = BTreeSet::new();
    while given.has_more() {
        let start = *given.reader;
        if !prefixes.insert(given.string()?) {
            return Err(start.expected("a prefix that was not given before"));
        }
    }
    let mut prefixes = if prefixes.is_empty() { vec![Vec::new()] } else { Vec::from_iter(prefixes) };
    prefixes.dedup_by(|next, kept| next.starts_with(kept));
    Ok(Term::ColumnPrefixes(prefixes))
}

fn single_column_value(given: &mut Arguments<'_, '_>, is_hidden: bool) -> Result<Term> {
    let (column, test) = (given.column()?, given.comparison()?);
    let (is_required, newest_only) =
        if given.has_more() { (given.flag()?, given.flag()?) } else { (false, true) };
    Ok(Term::SingleColumnValue { column, test, is_required, newest_only, is_hidden })
}

/// What lies between a filter's brackets. As in HBase, commas count for no more than spaces.
pub(super) struct Arguments<'a, 'text> {
    reader: &'a mut Reader<'text>,
}

impl<'a, 'text> Arguments<'a, 'text> {
    pub fn read(reader: &'a mut Reader<'text>, Form(name, usage, build): &Form) -> Result<Term> {
        Self { reader }.in_brackets(*build).map_err(|error| match error {
            Error::Invalid(message) => Error::Invalid(format!("{message}; the form is {name}({usage})")),
            other => other,
        })
    }

    fn in_brackets(mut self, build: fn(&mut Arguments<'_, '_>) -> Result<Term>) -> Result<Term> {
        if !self.reader.take(b'(') {
            return Err(self.reader.expected("("));
        }
        let term = build(&mut self)?;
        if self.next().take(b')') { Ok(term) } else { Err(self.reader.expected(")")) }
    }

    fn next(&mut self) -> &mut Reader<'text> {
        while self.reader.take(b',') {}
        self.reader
    }

    fn has_more(&mut self) -> bool {
        self.next().peek().is_some_and(|next| next != b')')
    }

    fn word<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.next().word(read).ok_or_else(|| self.reader.expected(what))
    }

    fn string(&mut self) -> Result<Vec<u8>> {
        self.next().string()
    }

    fn count(&mut self) -> Result<u64> {
        self.word("a whole number, 0 or more, with no quotes", |word| {
            u64::try_from(word.parse::<i64>().ok().filter(|_| !word.starts_with('+'))?).ok()
        })
    }

    fn flag(&mut self) -> Result<bool> {
        self.word("true or false", |word| word.to_ascii_lowercase().parse().ok())
    }

    fn column(&mut self) -> Result<Column> {
        Ok(Column { family: self.string()?, qualifier: self.string()? })
    }

    fn bound(&mut self) -> Result<Bound<Vec<u8>>> {
        Ok(match (self.string()?, self.flag()?) {
            (qualifier, _) if qualifier.is_empty() => Bound::Unbounded,
            (qualifier, true) => Bound::Included(qualifier),
            (qualifier, false) => Bound::Excluded(qualifier),
        })
    }

    fn comparison(&mut self) -> Result<Comparison> {
        let (_, operator) = self.word("one of < <= = != >= >", |word| {
            Operator::SPELLINGS.into_iter().find(|&(spelling, _)| spelling == word)
        })?;
        let start = *self.next();
        Comparison::new(operator, &self.string()?, start.pattern_bytes).map_err(|error| start.locate(error))
    }
}
