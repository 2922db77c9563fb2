//! The `where=` segment.

use percent_encoding::percent_decode;
use regex::bytes::Regex;

use crate::error::{Error, Result, fail};
use crate::model::text::Printable;
use crate::model::{Column, Condition, Number, Operator, Packing, TableSchema, Test, Type, Types};

/// What it means depends on the table's families and on `types=`, which may come later in the path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Comparison {
    subject: Vec<u8>,
    /// `None` for a pattern.
    operator: Option<Operator>,
    operand: Vec<u8>,
    /// Then it is text, even if it looks like a number.
    is_quoted: bool,
}

impl Comparison {
    /// Whatever is written as `%XX` is neither an operator, a quote nor padding.
    pub fn parse(encoded: &[u8]) -> Result<Self> {
        let (subject, rest) =
            encoded.split_at(encoded.iter().position(|byte| b"=!<>~".contains(byte)).unwrap_or(0));
        let others = [("==", Some(Operator::Equal)), ("<>", Some(Operator::NotEqual)), ("~", None)];
        let mut spellings = others
            .into_iter()
            .chain(Operator::SPELLINGS.map(|(spelling, operator)| (spelling, Some(operator))));
        let found = spellings
            .find_map(|(spelling, operator)| Some((operator, rest.strip_prefix(spelling.as_bytes())?)));
        let is_mistyped = |operand: &[u8]| operand.first().is_some_and(|byte| b"=<>~".contains(byte));
        let Some((operator, operand)) = found.filter(|(operator, operand)| {
            !subject.is_empty() && (operator.is_none() || !is_mistyped(operand))
        }) else {
            fail!(
                Invalid,
                "where={} is not a column, one of = != < <= > >= ~, and a value, as in where=info:age>=18",
                Printable(encoded)
            );
        };
        let (operand, is_quoted) = match operand.trim_ascii() {
            [b'\'', text @ .., b'\''] | [b'"', text @ .., b'"'] => (text, true),
            bare => (bare, false),
        };
        let [subject, operand] = [subject.trim_ascii(), operand].map(|part| percent_decode(part).collect());
        Ok(Self { subject, operator, operand, is_quoted })
    }

    pub fn resolve(&self, schema: &TableSchema, types: &Types) -> Result<Condition> {
        let column = (self.subject != b"row").then(|| column_named(&self.subject, schema)).transpose()?;
        let packing = column.as_ref().map_or(types.row.as_ref(), |column| types.of_column(column));
        Ok(Condition { test: self.test(packing)?, column })
    }

    fn test(&self, packing: Option<&Packing>) -> Result<Test> {
        let Some(operator) = self.operator else {
            return Ok(Test::Pattern(self.pattern()?, packing.cloned()));
        };
        let number = Number::parse(&self.operand);
        Ok(match (packing, number) {
            (None, Some(number)) if !self.is_quoted => Test::Number(operator, number, None),
            (Some(packing), Some(number)) if packing.single().is_some_and(Type::is_number) => {
                Test::Number(operator, number, Some(packing.clone()))
            }
            (Some(packing), _) if packing.single() != Some(Type::Text) => {
                let mut bytes = Vec::new();
                packing.encode(&mut bytes, &self.operand)?;
                Test::Bytes(operator, bytes)
            }
            _ => Test::Text(operator, self.operand.clone()),
        })
    }

    fn pattern(&self) -> Result<Regex> {
        let faulty = |reason: &str| {
            Error::Invalid(format!("'{}' is no regular expression: {reason}", Printable(&self.operand)))
        };
        let text = str::from_utf8(&self.operand)
            .map_err(|_| faulty(r"write a byte that is not text as (?-u:\xFF)"))?;
        // The library draws the pattern first, and gives the reason on its last line.
        Regex::new(text).map_err(|error| {
            faulty(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
        })
    }
}

/// As in an import, a bare name is a column of the table's only family.
pub(super) fn column_named(name: &[u8], schema: &TableSchema) -> Result<Column> {
    let column = match &schema.families[..] {
        [only] if !name.contains(&b':') => Column::new(only.name.as_bytes(), name),
        _ => Column::parse(name)?,
    };
    check_family(&column.family, schema).map(|()| column)
}

/// A mistyped family must not pass for one with no cells.
pub(super) fn check_family(family: &[u8], schema: &TableSchema) -> Result<()> {
    if schema.position(family).is_none() && !schema.families.is_empty() {
        let known: Vec<&str> = schema.families.iter().map(|known| known.name.as_str()).collect();
        let (family, known) = (Printable(family), known.join(", "));
        fail!(
            Invalid,
            "unknown family '{family}' (the table has: {known}); a column is written family:qualifier"
        );
    }
    Ok(())
}
