use super::*;
use crate::model::{Operator, RowRange};

fn refusal(text: &str) -> String {
    Filter::parse(text.as_bytes()).unwrap_err().to_string()
}

fn equals(comparator: &[u8], stored: &[u8]) -> bool {
    Comparison::new(Operator::Equal, comparator, 1 << 20).unwrap().passes(stored)
}

#[test]
fn an_error_says_where_and_what_was_expected() {
    for (text, message) in [
        (
            "",
            "column 1 of the filter, at its end: expected SKIP, WHILE, ( or a filter: ColumnCountGetFilter, ",
        ),
        ("PrefixFilter('é') and x", r#"column 19 of the filter, at "and x": expected AND, OR or the end"#),
        ("(KeyOnlyFilter()", "column 17 of the filter, at its end: expected AND, OR or )"),
        (
            "PrefixFilter(a)",
            r#"at "a)": expected a string in single quotes; the form is PrefixFilter('PREFIX')"#,
        ),
        ("PrefixFilter( 'a'')", r#"column 15 of the filter, at "'a'')": expected a quote to close"#),
        ("PageFilter(1, 2)", r#"at "2)": expected ); the form is PageFilter(ROWS)"#),
        ("PageFilter(9223372036854775808)", "expected a whole number"),
        (
            "RowFilter(==, 'binary:a')",
            "column 11 of the filter, at \"==, 'binary:a')\": expected one of < <=",
        ),
        ("RowFilter(=, 'a')", "column 14 of the filter, at \"'a')\": expected a comparator"),
        ("RowFilter(<, 'bitand:a')", "expected = or != before the comparator bitand"),
        ("RowFilter(=, 'regexstring:(')", "expected a regular expression: unclosed group"),
        (
            &"(".repeat(5000),
            "column 66 of the filter, at \"((((((((((((((((((((((((((((((...\": expected at most 64 levels",
        ),
        (&"SKIP ".repeat(5000), "expected at most 64 levels"),
        (&" ".repeat(70_000), "a filter may have 65535 bytes"),
    ] {
        assert!(refusal(text).contains(message), "{}", refusal(text));
    }
}

#[test]
fn operators_bind_from_skip_to_or() {
    let filter =
        Filter::parse(b"(PageFilter(1) OR\nSKIP PageFilter(2) AND PrefixFilter('\xff''') AND PageFilter(3))");
    assert_eq!(
        format!("{:?}", filter.unwrap()),
        "Or([Term(Page(1)), And([Skip(Term(Page(2))), Term(Prefix([255, 39])), Term(Page(3))])])"
    );
}

#[test]
fn damaged_text_is_refused_or_read_but_never_panics() {
    let whole = r"SKIP (ValueFilter(=,'regexstring:(?m)[^é\d-]\07\p{L}\Qx\E$') OR ColumnRangeFilter('',true,'é''',false))";
    let mut random = fastrand::Rng::with_seed(1);
    let mut is_read = || {
        let mut text = whole.as_bytes().to_vec();
        text[random.usize(..whole.len())] = whole.as_bytes()[random.usize(..whole.len())];
        text.remove(random.usize(..whole.len()));
        Filter::parse(&text).is_ok()
    };
    assert!((1..500).contains(&(0..1000).filter(|_| is_read()).count()));
}

#[test]
fn patterns_mean_what_they_do_in_java() {
    for (pattern, matching, other) in [
        ("^18$", "18\n", "18\n\n"),
        ("(?m)^b$", "a\nb\nc", "a\nbc"),
        ("(?m:a$).b$", "a\nb\n", "a\nb\nc"),
        ("a.b", "a\nb", "ab"),
        (r"^\w\d\s$", "a1 ", "é1 "),
        (r"[\D]", "٣", "3"),
        (r"\p{Alpha}\P{Digit}\p{L}", "a-é", "é-é"),
        (r"\Q.*\E+", "a.**", "ab"),
        (r"\<\0101\e\cA\x{42}+", "<A\x1b\x01B", "A"),
        ("^[[:alpha:]]$", ":", "b"),
        ("^[]$~~]+$", "]$~", "a"),
        (r"a\h\R", "a\t\r\n", "a\n\n"),
    ] {
        let comparator = format!("regexstring:{pattern}");
        let results = [matching, other].map(|stored| equals(comparator.as_bytes(), stored.as_bytes()));
        assert_eq!(results, [true, false], "{pattern}");
    }
    assert!(equals(b"regexstring:^a.b$", b"a\xffb"));
}

#[test]
fn what_only_java_can_match_is_refused_by_name() {
    for (pattern, name) in [
        ("a(?=b)", "lookahead"),
        ("(?<!a)b", "lookbehind"),
        ("(?>a)", "an atomic group"),
        (r"(a)\1", "a backreference"),
        ("a*+", "a possessive quantifier"),
        ("(?U)a", "the flag (?U)"),
        (r"\p{javaLowerCase}", r"the class \p{javaLowerCase}"),
    ] {
        assert!(
            refusal(&format!("RowFilter(=, 'regexstring:{pattern}')")).contains(&format!("uses {name},")),
            "{pattern}"
        );
    }
}

#[test]
fn substrings_bits_and_null() {
    assert!(equals(b"substring:a.B", b"xA.by") && !equals(b"substring:a.b", b"axb"));
    assert!(
        equals("substring:É".as_bytes(), "café".as_bytes()) && !equals("substring:É".as_bytes(), b"cafe")
    );
    assert!(equals(b"bitand:\x01\x04", b"\0\x06") && !equals(b"bitand:\x01\x04", b"\x02\x03"));
    assert!(
        equals(b"bitor:\0", b"\x01") && !equals(b"bitor:\0", b"\0") && !equals(b"bitor:\x01", b"\x01\x01")
    );
    assert!(equals(b"bitxor:a", b"b") && !equals(b"bitxor:a", b"a"));
    assert!(!equals(b"null:", b"") && Comparison::new(Operator::NotEqual, b"null:", 0).unwrap().passes(b""));
}

#[test]
fn keys_narrow_the_rows_to_read() {
    for (text, reverse, expected) in [
        (
            "PrefixFilter('x') OR PrefixFilter('ab') OR PrefixFilter('a') OR PrefixFilter('b')",
            false,
            "a-c x-y",
        ),
        ("RowFilter(!=, 'binaryprefix:c') AND InclusiveStopFilter('m')", false, "-c d-m\0"),
        ("RowFilter(>, 'binary:c') AND InclusiveStopFilter('m')", true, "m-"),
        ("RowFilter(<, 'binary:') OR RowFilter(>, 'binaryprefix:')", false, ""),
        ("PrefixFilter('a') OR KeyOnlyFilter()", false, "-"),
        ("PrefixFilter('a') AND WHILE KeyOnlyFilter()", false, "-"),
    ] {
        let ranges = Filter::parse(text.as_bytes()).unwrap().narrow(&RowRange::default(), reverse);
        let ranges = Vec::from_iter(ranges.iter().map(|rows| [&*rows.start, &rows.stop].join(&b'-')));
        assert_eq!(String::from_utf8(ranges.join(&b' ')).unwrap(), expected, "{text}");
    }
}
