//! The grammar of one statement: a name, and arguments with or without brackets around them.

use super::Value;
use super::literal::{self, Parsed, Stop, beyond, eat, take_while};
use crate::model::text::Printable;

const MAX_DEPTH: usize = 32;
/// Room for the keys of the most regions. A value takes far more memory than its text.
const MAX_VALUES: usize = 200_000;
const RUBY_WORDS: [&str; 24] = [
    "begin",
    "case",
    "class",
    "def",
    "do",
    "else",
    "end",
    "eval",
    "for",
    "if",
    "import",
    "include",
    "java_import",
    "load",
    "loop",
    "module",
    "p",
    "print",
    "puts",
    "require",
    "sleep",
    "unless",
    "until",
    "while",
];

/// After a fault, `rest` starts where that is.
pub(super) struct Parser<'a> {
    pub rest: &'a [u8],
    depth: usize,
    /// So far in this statement.
    values: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text, depth: 0, values: 0 }
    }

    /// Passes what lies between statements.
    pub fn skip_gap(&mut self) -> Parsed<()> {
        loop {
            self.skip_space()?;
            if self.rest.starts_with(b"=begin") {
                let end = memchr::memmem::find(self.rest, b"\n=end").ok_or(Stop::Unfinished("=end"))?;
                self.rest = &self.rest[end + 1..];
                take_while(&mut self.rest, |byte| byte != b'\n');
            } else if !self.eat(";") && !self.eat("\n") {
                return Ok(());
            }
        }
    }

    /// Takes the line end or the semicolon after it too.
    pub fn statement(&mut self) -> Parsed<(String, Vec<Value>)> {
        self.values = 0;
        let name = self.word();
        if name.is_empty() || name.starts_with(|first: char| first.is_ascii_digit()) {
            return Err(if self.eat(".") { self.method(&name) } else { self.unexpected("a command") });
        }
        self.skip_space()?;
        let next = self.rest;
        let arguments = match next {
            _ if RUBY_WORDS.contains(&&*name) => return Err(beyond(&format!("'{name}'"))),
            [b'=', ..] => return Err(beyond(&format!("the assignment to '{name}'"))),
            _ if self.eat(".") => return Err(self.method(&name)),
            _ if self.eat("(") => {
                let mut arguments = self.list(Some(")"))?;
                self.skip_space()?;
                // In `scan ('t'), {...}` the brackets are around the first argument alone.
                if arguments.len() == 1 && self.eat(",") {
                    arguments.append(&mut self.list(None)?);
                }
                arguments
            }
            [b'\n' | b';', ..] => Vec::new(),
            _ => self.list(None)?,
        };
        self.skip_space()?;
        if self.eat("\n") || self.eat(";") {
            Ok((name, arguments))
        } else {
            Err(self.unexpected("a comma or the end of the line"))
        }
    }

    /// Values between commas, up to `close`. Pairs at its end make one hash.
    fn list(&mut self, close: Option<&'static str>) -> Parsed<Vec<Value>> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Stop::Fault(format!("brackets are nested more than {MAX_DEPTH} deep")));
        }
        let (mut values, mut pairs) = (Vec::new(), Vec::new());
        loop {
            self.skip_lines()?;
            if close.is_some_and(|close| self.eat(close)) {
                break;
            }
            let start = self.rest;
            let value = self.value()?;
            self.skip_within(close)?;
            match value {
                Value::Text(key) if self.eat("=>") => {
                    self.skip_lines()?;
                    pairs.push((String::from_utf8_lossy(&key).into_owned(), self.value()?));
                    self.skip_within(close)?;
                }
                _ if !pairs.is_empty() || close == Some("}") => return Err(self.unexpected("=>")),
                Value::Text(name) if start[0].is_ascii_uppercase() => {
                    return Err(Stop::Fault(format!(
                        "{} needs quotes around it, or => and a value after it",
                        Printable(&name)
                    )));
                }
                value => values.push(value),
            }
            match close {
                _ if self.eat(",") => {}
                Some(close) if !self.eat(close) => return Err(self.unexpected(close)),
                _ => break,
            }
        }
        self.depth -= 1;
        values.extend((!pairs.is_empty()).then_some(Value::Hash(pairs)));
        Ok(values)
    }

    fn count_values(&mut self, more: usize) -> Parsed<()> {
        self.values += more;
        if self.values > MAX_VALUES {
            return Err(Stop::Fault(format!("the statement has more than {MAX_VALUES} values")));
        }
        Ok(())
    }

    fn value(&mut self) -> Parsed<Value> {
        self.count_values(1)?;
        let next = self.rest;
        Ok(match next {
            [b'\'' | b'"', ..] => {
                let mut text = Vec::new();
                while let [b'\'' | b'"', ..] = self.rest {
                    literal::string(&mut self.rest, &mut text)?;
                    self.skip_space()?;
                }
                Value::Text(text)
            }
            [b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9', ..] => {
                Value::Number(literal::number(&mut self.rest)?)
            }
            [b':', b'A'..=b'Z' | b'a'..=b'z' | b'_', ..] if self.eat(":") => Value::text(self.word()),
            _ if self.eat("[") => Value::Array(self.list(Some("]"))?),
            _ if self.eat("{") => self.list(Some("}"))?.pop().unwrap_or(Value::Hash(Vec::new())),
            _ if self.eat("(") => match <[Value; 1]>::try_from(self.list(Some(")"))?) {
                Ok([value]) => value,
                Err(_) => return Err(Stop::Fault("( ) holds one value: write an array in [ ]".to_owned())),
            },
            _ if self.eat("%w[") => self.words("]")?,
            _ if self.eat("%w(") => self.words(")")?,
            [b'A'..=b'Z' | b'a'..=b'z' | b'_', ..] => match &*self.word() {
                name if self.eat(".") || self.eat("::") => return Err(self.method(name)),
                name if self.rest.starts_with(b":") => {
                    return Err(Stop::Fault(format!("write {name} => in place of {name}:")));
                }
                "nil" => Value::Nil,
                "true" | "TRUE" => Value::Bool(true),
                "false" | "FALSE" => Value::Bool(false),
                name if name.starts_with(char::is_uppercase) => Value::text(name),
                name => return Err(beyond(&format!("the variable '{name}' (put text in quotes)"))),
            },
            _ => return Err(self.unexpected("a value")),
        })
    }

    fn words(&mut self, close: &'static str) -> Parsed<Value> {
        let words = take_while(&mut self.rest, |byte| byte != close.as_bytes()[0] && byte != b'\\');
        if !self.eat(close) {
            return Err(self.unexpected(close));
        }
        let words = words.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        self.count_values(words.clone().count())?;
        Ok(Value::texts(words))
    }

    fn word(&mut self) -> String {
        String::from_utf8_lossy(take_while(&mut self.rest, |byte| {
            byte.is_ascii_alphanumeric() || byte == b'_'
        }))
        .into_owned()
    }

    fn eat(&mut self, start: &str) -> bool {
        eat(&mut self.rest, start)
    }

    /// Stops at the end of the line, unless a backslash joins the next to it.
    fn skip_space(&mut self) -> Parsed<()> {
        while !take_while(&mut self.rest, |byte| b" \t\r".contains(&byte)).is_empty()
            || self.eat("\\\n")
            || self.eat("\\\r\n")
        {}
        if self.rest.starts_with(b"#") {
            self.rest = &self.rest
                [memchr::memchr(b'\n', self.rest).ok_or(Stop::Unfinished("the end of the line"))?..];
        }
        Ok(())
    }

    fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_within(Some(""))
    }

    /// Within brackets, a line end is only space.
    fn skip_within(&mut self, close: Option<&str>) -> Parsed<()> {
        self.skip_space()?;
        while close.is_some() && self.eat("\n") {
            self.skip_space()?;
        }
        Ok(())
    }

    fn method(&mut self, receiver: &str) -> Stop {
        let path = take_while(&mut self.rest, |byte| byte.is_ascii_alphanumeric() || b"_.:".contains(&byte));
        beyond(&format!("the call of '{receiver}.{}'", Printable(path)))
    }

    fn unexpected(&mut self, expected: &'static str) -> Stop {
        let line = self.rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let (found, word) = (Printable(line.trim_ascii_end()), Self::new(line).word());
        match line {
            _ if self.rest.is_empty() => Stop::Unfinished(expected),
            _ if RUBY_WORDS.contains(&&*word) => beyond(&format!("'{word}'")),
            [b'.', ..] if self.eat(".") => self.method(""),
            [b'(' | b'+' | b'-' | b'*' | b'/' | b'%' | b'<' | b'|' | b'&' | b'`' | b'$' | b'@', ..] => {
                beyond(&format!("the expression at '{found}'"))
            }
            [0x80..=0xff, ..] => Stop::Fault(format!(
                "expected {expected}, not '{found}': quotes, commas and spaces must be those of ASCII"
            )),
            [] => Stop::Fault(format!("expected {expected} before the end of the line")),
            _ => Stop::Fault(format!("expected {expected}, not '{found}'")),
        }
    }
}
