//! Runs each section of `docs/recipes.md`: its `sh` blocks must print its `text` blocks.

use crate::fixture::run;

fn blocks(section: &str, language: &str) -> String {
    section
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

#[test]
fn every_recipe_prints_what_its_page_shows() {
    let sections: Vec<&str> = include_str!("../docs/recipes.md").split("\n## ").skip(1).collect();
    assert!(sections.len() >= 8);
    for section in sections {
        let (commands, expected) = (blocks(section, "sh"), blocks(section, "text"));
        assert!(!commands.is_empty() && !expected.is_empty(), "{section}");
        // It runs the command beside a server of its own, on loopback, and removes that afterwards.
        let with_server = if commands.contains("psql") { "pg_virtualenv -t" } else { "" };
        run(&format!(
            "cat > ../recipe <<'RECIPE'\n{commands}RECIPE\ncat > ../expected <<'RECIPE'\n{expected}RECIPE\nln -s $M mnt\n\
             {with_server} bash -c 'bash -eo pipefail ../recipe > ../printed'\ndiff -u ../expected ../printed"
        ));
    }
}
