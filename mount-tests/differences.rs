//! Each difference that `docs/differences.md` lists names a test, and that test exists.

use std::process::Command;

#[test]
fn every_listed_difference_has_its_test() {
    let page = include_str!("../docs/differences.md");
    let tables = page
        .split("\n\n")
        .filter(|block| block.lines().next().is_some_and(|head| head.ends_with("| Test |")));
    let rows = Vec::from_iter(tables.flat_map(|table| table.lines().skip(2)));
    assert!(rows.len() >= 20, "the page's tables end with a column Test");

    let mut search = Command::new("grep");
    search.args(["-rh", "-A3", "--include=*.rs", "-F", "#[test]", "src", "mount-tests"]);
    let tests =
        String::from_utf8(search.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap().stdout).unwrap();
    for row in rows {
        for name in row.rsplit('|').nth(1).unwrap().split(',').map(|name| name.trim_matches([' ', '`'])) {
            assert!(tests.contains(&format!("fn {name}()")), "there is no test '{name}', for: {row}");
        }
    }
}
