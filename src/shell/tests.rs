//! The language alone. `mount-tests/shell.rs` runs the commands.

use super::*;

fn spelled(text: &str) -> String {
    Script::parse(text.as_bytes())
        .unwrap()
        .iter()
        .map(|statement| format!("{}:{statement}", statement.line))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn literals_mean_what_they_do_in_ruby() {
    for (text, expected) in [
        (
            r#"put't','a\'b\\c\xFF',"\xFF\x7\t\0\101\e\u5317\u{4eac 21}\#{}'\"""#,
            r##"1:put("t", "a'b\\c\\xFF", "\xFF\x07\x09\x00A\x1B北京!\#{}'\"")"##,
        ),
        (
            "f 1_000, -0x1F, +2, 0, 1.50, 1e3, true, FALSE, nil, :a, %w[b c]",
            r#"1:f(1000, -31, 2, 0, 1.5, 1000.0, true, false, nil, "a", ["b", "c"])"#,
        ),
        ("f 't',{NAME=>'f'},A=>[1,[]],'b' => {}", r#"1:f("t", {"NAME"=>"f"}, {"A"=>[1, []], "b"=>{}})"#),
        (
            "\u{feff}# note\r\nlist\r\n\r\nf 'a', # why\r\n {B =>\n 1,\n}; g(\n'#;\n' \\\n \"x\"\n)",
            r##"2:list() 4:f("a", {"B"=>1}) 7:g("\#;\x0Ax")"##,
        ),
        ("f 0.0001, 0.00001, 1.5e16, -1e100", "1:f(0.0001, 1.0e-05, 1.5e+16, -1.0e+100)"),
        ("f ('t'), {A => ('b')}", r#"1:f("t", {"A"=>"b"})"#),
        ("=begin\nf 'open\n=end\nlist # last", "4:list()"),
    ] {
        assert_eq!(spelled(text), expected);
    }
}

#[test]
fn other_ruby_and_slips_are_refused_by_name_and_line() {
    for (text, expected) in [
        ("list\nfor i in 1..3 do", "line 2: 'for' is Ruby"),
        ("t = get_table 't'", "the assignment to 't'"),
        ("t.put 'r'", "the call of 't.put'"),
        ("3.times { list }", "the call of '3.times'"),
        ("(1..3).each", "the expression at '(1..3).each'"),
        ("import org.apache.hadoop.hbase.filter.CompareFilter", "'import'"),
        ("put 't', Bytes.toBytes(1)", "the call of 'Bytes.toBytes'"),
        ("put 't',\n\"r#{i}\"", "line 2: interpolation"),
        ("put 't', 'a' + 'b'", "the expression at '+ 'b''"),
        ("put 't', row", "the variable 'row'"),
        ("put 't', ROW", "ROW needs quotes"),
        ("put 't', 000111", "octal"),
        ("scan 't' do", "'do'"),
        ("scan 't', {LIMIT: 1}", "write LIMIT =>"),
        ("scan ‘t’", "must be those of ASCII"),
        ("scan 't', {LIMIT 1}", "expected =>"),
        (
            "list\n\nput 't', 'open\nlist\n",
            "line 3: the text ends before this statement does: expected the closing quote",
        ),
        (&format!("f {}", "[".repeat(9999)), "nested"),
        (&format!("f {}", "(".repeat(9999)), "nested"),
        (&format!("f [{}]", "1,".repeat(200_000)), "more than 200000 values"),
        (&format!("f %w[{}]", "a ".repeat(200_000)), "more than 200000 values"),
        ("f A => ('a', 'b')", "write an array in [ ]"),
    ] {
        let error = Script::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn any_text_gives_the_same_however_it_is_cut_and_reads_back_from_its_spelling() {
    let pieces = [
        "f ",
        "f(",
        ")",
        "'a;'",
        "\"\\xFF\n\"",
        "\"",
        ",",
        ", ",
        "\n",
        ";",
        "# c",
        "[",
        "]",
        "{",
        "}",
        "A=>",
        "12",
        "-1.5",
        "true",
        "北",
        "\\\n",
        ":",
    ];
    let (mut random, mut sound) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..100_000 {
        let text: String = ["f "]
            .into_iter()
            .chain((0..random.usize(..7)).map(|_| random.choice(pieces).unwrap()))
            .collect();
        let (mut script, (first, second)) =
            (Script::default(), text.as_bytes().split_at(random.usize(..=text.len())));
        let cut: Option<Vec<_>> =
            [script.push(first).ok(), script.push(second).ok(), script.finish().ok()].into_iter().collect();
        assert_eq!(
            cut.as_deref().map(<[_]>::concat),
            Script::parse(text.as_bytes()).ok(),
            "{text:?} cut at {}",
            first.len()
        );
        for statement in cut.into_iter().flatten().flatten() {
            assert_eq!(
                Script::parse(statement.to_string().as_bytes()).unwrap(),
                [Statement { line: 1, ..statement }]
            );
            sound += 1;
        }
    }
    assert!(sound > 10_000);
}

/// Parsed anew for each line, it would take an hour.
#[test]
fn a_list_of_many_lines_is_whole_with_its_last() {
    let mut script = Script::default();
    for line in ["f [\n"].into_iter().chain(std::iter::repeat_n("'a#b',\r\n", 100_000)) {
        assert_eq!(script.push(line.as_bytes()).unwrap(), []);
    }
    assert_eq!(script.push(b"] # done,\n").unwrap()[0].arguments, [Value::texts(vec!["a#b"; 100_000])]);
    assert_eq!(script.push(b"g\n").unwrap()[0].line, 100_003);
}

#[test]
fn help_has_a_paragraph_for_each_command_and_its_examples_parse() {
    let paragraphs =
        include_str!("commands/help.txt").split("\n\n").filter(|paragraph| !paragraph.starts_with('#'));
    let examples =
        paragraphs.map(|paragraph| Script::parse(paragraph.lines().next().unwrap().as_bytes()).unwrap());
    assert!(examples.map(|statements| statements[0].name.clone()).eq(command_names()));
}
