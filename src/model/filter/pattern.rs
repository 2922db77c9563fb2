//! Java's regular expressions, respelled for the `regex` crate. What that cannot do is refused by name.

use regex::{Regex, RegexBuilder};

use crate::error::{Result, fail};
use crate::model::text::Printable;

/// Java's `$` also matches before a final line break.
const END_OF_TEXT: &str = r"(?:(?:\r\n|[\n\r\x{85}\x{2028}\x{2029}])?\z)";
const HORIZONTAL_SPACE: &str = r"\t\x20\xA0\x{1680}\x{180E}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000}";
const VERTICAL_SPACE: &str = r"\n-\r\x{85}\x{2028}\x{2029}";

/// Java reads these as ASCII only.
const POSIX_CLASSES: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl",
    "XDigit", "Space",
];

/// What follows `(?` in the groups that need backtracking.
const MISSING_GROUPS: [(&str, &str); 5] = [
    ("=", "lookahead"),
    ("!", "lookahead"),
    ("<=", "lookbehind"),
    ("<!", "lookbehind"),
    (">", "an atomic group"),
];

pub(super) fn compile(java: &str, ignores_case: bool, max_bytes: usize) -> Result<Regex> {
    let mut speller = Speller { rest: java, out: String::new(), open_classes: 0, multiline: vec![false] };
    while let Some(next) = speller.take() {
        if speller.open_classes > 0 { speller.in_class(next)? } else { speller.outside_class(next)? }
    }
    let mut builder = RegexBuilder::new(&speller.out);
    builder
        .size_limit(max_bytes)
        .dot_matches_new_line(true)
        .crlf(true)
        .case_insensitive(ignores_case)
        .build()
        .or_else(|error| {
            // The lines before the last show the respelled pattern, which the user never wrote.
            let error = error.to_string();
            let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            fail!(Invalid, "expected a regular expression: {}", Printable(reason.as_bytes()))
        })
}

fn missing(feature: &str) -> Result<()> {
    fail!(Unsupported, "the regular expression uses {feature}, which cellfs lacks")
}

struct Speller<'a> {
    rest: &'a str,
    out: String,
    open_classes: usize,
    /// Whether `(?m)` holds, at the top and in each open group.
    multiline: Vec<bool>,
}

impl Speller<'_> {
    fn take(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn literal(&mut self, code: u32) {
        self.out += &format!(r"\x{{{code:X}}}");
    }

    fn outside_class(&mut self, next: char) -> Result<()> {
        match next {
            '\\' => return self.escape(),
            '(' => return self.group(),
            '*' | '+' | '?' | '}' if self.rest.starts_with('+') => return missing("a possessive quantifier"),
            '$' if self.multiline.last() == Some(&false) => {
                self.out += END_OF_TEXT;
                return Ok(());
            }
            ')' if self.multiline.len() > 1 => _ = self.multiline.pop(),
            '[' => self.open_classes = 1,
            _ => {}
        }
        self.out.push(next);
        Ok(())
    }

    fn in_class(&mut self, next: char) -> Result<()> {
        let is_first = self.out.ends_with('[') || self.out.ends_with("[^");
        match next {
            '\\' => return self.escape(),
            // The crate would see `[:name:]`, `~~` or `--`, none of which Java has.
            ':' | '~' => self.literal(next.into()),
            '-' if self.out.ends_with('-') => self.literal(next.into()),
            ']' if is_first => self.literal(next.into()),
            _ => {
                self.open_classes = self.open_classes + usize::from(next == '[') - usize::from(next == ']');
                self.out.push(next);
            }
        }
        Ok(())
    }

    fn group(&mut self) -> Result<()> {
        let mut multiline = self.multiline.last() == Some(&true);
        if let Some(rest) = self.rest.strip_prefix('?') {
            if let Some((_, feature)) = MISSING_GROUPS.iter().find(|(start, _)| rest.starts_with(start)) {
                return missing(feature);
            }
            let flags =
                &rest[..rest.find(|c: char| !c.is_ascii_alphabetic() && c != '-').unwrap_or(rest.len())];
            if let Some(flag) = flags.chars().find(|&flag| !"imsxu-".contains(flag)) {
                return missing(&format!("the flag (?{flag})"));
            }
            if let Some(at) = flags.rfind('m') {
                multiline = !flags[..at].contains('-');
            }
            // Flags with no group of their own hold for the rest of the group around them.
            if let (true, Some(outer)) = (rest[flags.len()..].starts_with(')'), self.multiline.last_mut()) {
                *outer = multiline;
            }
        }
        self.multiline.push(multiline);
        self.out.push('(');
        Ok(())
    }

    fn escape(&mut self) -> Result<()> {
        let Some(letter) = self.take() else {
            fail!(Invalid, "expected a character after the last backslash")
        };
        let not = if letter.is_ascii_uppercase() { "^" } else { "" };
        match letter {
            'd' | 'D' => self.out += &format!("[[:{not}digit:]]"),
            's' | 'S' => self.out += &format!("[[:{not}space:]]"),
            'w' | 'W' => self.out += &format!("[[:{not}word:]]"),
            'h' | 'H' => self.out += &format!("[{not}{HORIZONTAL_SPACE}]"),
            'v' | 'V' => self.out += &format!("[{not}{VERTICAL_SPACE}]"),
            'R' => self.out += &format!(r"(?:\r\n|[{VERTICAL_SPACE}])"),
            'Z' => self.out += END_OF_TEXT,
            'e' => self.literal(0x1b),
            'c' if let Some(control) = self.take() => self.literal(u32::from(control) ^ 0x40),
            '0' => {
                let digits = (1..=3).rev().filter_map(|length| self.rest.get(..length));
                let mut codes = digits.filter(|digits| !digits.starts_with('+'));
                let found =
                    codes.find_map(|digits| Some((digits.len(), u8::from_str_radix(digits, 8).ok()?)));
                let Some((length, code)) = found else { fail!(Invalid, r"expected octal digits after \0") };
                self.rest = &self.rest[length..];
                self.literal(code.into());
            }
            'Q' => {
                let quoted;
                (quoted, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                quoted.chars().for_each(|plain| self.literal(plain.into()));
            }
            'p' | 'P' | 'x'
                if let Some((name, rest)) =
                    self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) =>
            {
                self.rest = rest;
                if name.starts_with("java") || name.starts_with("In") {
                    return missing(&format!(r"the class \p{{{}}}", Printable(name.as_bytes())));
                }
                self.out += &match POSIX_CLASSES.contains(&name) {
                    true => format!("[[:{not}{}:]]", name.to_lowercase()),
                    false => format!(r"\{letter}{{{name}}}"),
                };
            }
            '1'..='9' | 'k' => return missing("a backreference"),
            'G' | 'X' | 'N' => return missing(&format!(r"\{letter}")),
            _ if letter.is_ascii_alphabetic() => self.out.extend(['\\', letter]),
            _ => self.literal(letter.into()),
        }
        Ok(())
    }
}
