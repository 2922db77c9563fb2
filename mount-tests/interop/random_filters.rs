//! Random text in HBase's filter language, clear of the cases that `docs/filters.md` lists as differences.

use cellfs::model::FamilySchema;
use fastrand::Rng;

pub const QUALIFIERS: [&str; 6] = ["p", "pq", "pr", "q", "qq", "r"];
pub const VALUES: [&str; 9] = ["", "1", "10", "9", "ab", "AB", "b'c", "é1", "a-b"];
const PATTERNS: [&str; 14] = [
    "^a",
    "b$",
    r"^\d+$",
    r"^\w\d",
    r"^\W",
    "^[a-c]{2}",
    "^.1",
    r"\Qa-\E",
    r"^\p{Upper}",
    "^(1|9)$",
    "^[^:~1]",
    r"^\x41",
    "^(?i)a",
    "^[p-r&&[^q]]",
];

pub struct Generator<'a> {
    pub random: &'a mut Rng,
    /// Those that the scan selects.
    pub families: &'a [&'a str],
    pub reverse: bool,
}

/// No row has a `b`, `d` or `f`: going backwards, HBase never leaves the row that is the successor of a prefix.
pub fn row(random: &mut Rng, length: usize) -> String {
    (0..length).map(|_| random.choice(['a', 'c', 'e']).unwrap()).collect()
}

/// Each family whole, or some of its columns.
pub fn columns(
    random: &mut Rng,
    families: &[&FamilySchema],
    qualifiers: &[&str],
    filters_old_versions: bool,
) -> Vec<String> {
    let mut columns = Vec::new();
    for FamilySchema { name, new_version_behavior, .. } in families {
        // Under the new behaviour HBase's filters cannot leave a named column's older versions.
        if random.usize(..3) > 0 || (filters_old_versions && *new_version_behavior) {
            columns.push(name.clone());
        } else {
            let count = random.usize(1..=3);
            columns.extend(
                random
                    .choose_multiple(qualifiers, count)
                    .iter()
                    .map(|qualifier| format!("{name}:{qualifier}")),
            );
        }
    }
    columns
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub fn has_row_prefix(text: &str) -> bool {
    text.replace("ColumnPrefix", "").contains("Prefix")
}

impl Generator<'_> {
    pub fn filter(&mut self) -> String {
        loop {
            let depth = self.random.usize(..4);
            let text = self.expression(depth, true);
            let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
            // Each of HBase's families ends its scan, and jumps to a prefix, by itself.
            let parts_families = has(&["ColumnCountGet"]) || (has(&["WHILE"]) && has_row_prefix(&text));
            // It may judge a row by the tested families alone, and add the others afterwards.
            let tests_columns_only = text.matches("Filter(").count() == text.matches("ColumnValue").count();
            let parts_families =
                parts_families || tests_columns_only && has(&["Exclude", "SKIP", "WHILE", " OR ", " AND "]);
            // Going backwards it takes no hint at a column, and under OR takes it the wrong way.
            let needs_hints = has(&["ColumnPrefix", "ColumnRange"])
                && has(&[
                    " OR ",
                    "WHILE",
                    "SKIP",
                    "First",
                    "Pagination",
                    "Count",
                    "ColumnValue",
                    "Dependent",
                ]);
            if !(parts_families && self.families.len() > 1 || needs_hints && self.reverse) {
                return text;
            }
        }
    }

    /// HBase misreads brackets that end with two operators pending, so only the top level relies on precedence.
    fn expression(&mut self, depth: usize, is_top: bool) -> String {
        if depth == 0 {
            return self.term();
        }
        let kind = self.random.usize(..8);
        let joints: &[&str] = match kind {
            0 => return format!("SKIP {}", self.operand(depth)),
            1 => return format!("WHILE {}", self.operand_of_while(depth)),
            2 if is_top => &[" AND ", " OR ", " AND SKIP ", " OR WHILE "],
            2..=4 => &[" AND "],
            _ => &[" OR "],
        };
        let mut text = self.operand(depth);
        for _ in 0..self.random.usize(1..3) {
            let joint = self.pick(joints);
            text += joint;
            text += &if joint.contains("WHILE") { self.operand_of_while(depth) } else { self.operand(depth) };
        }
        text
    }

    fn operand(&mut self, depth: usize) -> String {
        match self.random.usize(..depth) {
            0 => self.term(),
            depth => format!("({})", self.expression(depth, false)),
        }
    }

    /// HBase does not tell it the scan's direction.
    fn operand_of_while(&mut self, depth: usize) -> String {
        loop {
            let text = self.operand(depth);
            if !(self.reverse && (has_row_prefix(&text) || text.contains("InclusiveStop"))) {
                return text;
            }
        }
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn flag(&mut self) -> &'static str {
        self.pick(&["true", "false", "TRUE", "False"])
    }

    fn qualifier(&mut self) -> String {
        quoted(self.pick(&QUALIFIERS))
    }

    fn column(&mut self) -> String {
        format!("'{}', {}", self.pick(self.families), self.qualifier())
    }

    fn comparison(&mut self, operands: &[&str]) -> String {
        let (kind, operand) = match self.pick(&[
            "binary",
            "binary",
            "binaryprefix",
            "substring",
            "regexstring",
            "regexstringnocase",
        ]) {
            kind if kind.starts_with("regex") => (kind, self.pick(&PATTERNS)),
            kind => (kind, self.pick(operands)),
        };
        let operators = ["=", "!=", "!=", "<", "<=", ">", ">="];
        let operator = self.pick(if kind.starts_with("binary") { &operators } else { &operators[..3] });
        format!("{operator}, {}", quoted(&format!("{kind}:{operand}")))
    }

    fn term(&mut self) -> String {
        let name = self.pick(&Vec::from_iter(cellfs::model::Filter::names()));
        let length = self.random.usize(1..=3);
        let (row, small, is_long) = (row(self.random, length), self.random.usize(..5), self.random.bool());
        let arguments = match name.strip_suffix("Filter").unwrap() {
            "KeyOnly" if is_long => self.flag().to_owned(),
            "KeyOnly" | "FirstKeyOnly" => String::new(),
            "Prefix" | "InclusiveStop" => quoted(&row),
            "Page" | "ColumnCountGet" => (small * length).to_string(),
            "Row" => self.comparison(&[&row]),
            "Family" => self.comparison(self.families),
            "Qualifier" => self.comparison(&QUALIFIERS),
            "Value" => self.comparison(&VALUES),
            "ColumnPrefix" => self.qualifier(),
            // HBase loses columns if one prefix starts with another.
            "MultipleColumnPrefix" => {
                Vec::from_iter(["'r'", "'pq'", "'q'", "'a'"].into_iter().filter(|_| self.random.bool()))
                    .join(",")
            }
            "ColumnRange" => {
                let mut bound =
                    || format!("'{}', {}", self.pick(&["", "p", "pr", "q", "qz", "r"]), self.flag());
                format!("{}, {}", bound(), bound())
            }
            "ColumnPagination" => format!("{small} {}", length - 1),
            "Timestamps" => Vec::from_iter((0..small).map(|_| self.random.u8(..6).to_string())).join(", "),
            "SingleColumnValue" | "SingleColumnValueExclude" if is_long => {
                format!("{}, {}, {}, {}", self.column(), self.comparison(&VALUES), self.flag(), self.flag())
            }
            "ColumnValue" | "SingleColumnValue" | "SingleColumnValueExclude" => {
                format!("{}, {}", self.column(), self.comparison(&VALUES))
            }
            "DependentColumn" if is_long => {
                format!("{}, {}, {}", self.column(), self.flag(), self.comparison(&VALUES))
            }
            "DependentColumn" if small > 1 => format!("{}, {}", self.column(), self.flag()),
            "DependentColumn" => self.column(),
            other => panic!("no arguments are made for {other}"),
        };
        format!("{name}({arguments})")
    }
}
