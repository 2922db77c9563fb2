//! Imports point down the layers that `src/lib.rs` lists. Tests may import from anywhere.

use std::fs;
use std::path::{Path, PathBuf};

#[test]
fn imports_point_down_the_layers() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(src.join("lib.rs")).unwrap();
    let layers: Vec<&str> =
        lib.lines().filter_map(|line| Some(line.strip_prefix("//! | [`")?.split_once('`')?.0)).collect();
    let code = without_tests_and_comments(&lib);
    let (mut declared, mut listed) = (submodules(&code), layers.clone());
    declared.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, declared, "the table in src/lib.rs must list every module");

    let mut faults = Vec::new();
    for (place, layer) in layers.iter().enumerate() {
        visit_module(&src.join(layer), 1, &mut |file, code, depth| {
            for import in imports(code, depth).iter().filter(|name| layers[place + 1..].contains(name)) {
                faults.push(format!("{} imports {import}", file.display()));
            }
        });
    }
    assert!(faults.is_empty(), "imports that point up:\n{}", faults.join("\n"));
}

#[test]
fn every_way_to_name_a_layer_is_seen() {
    let code = "use crate::{a::{x, y}, b}; crate::c::f(); use super::super::d; use super::sibling;";
    assert_eq!(imports(code, 2), ["a", "b", "c", "d"]);
}

/// Calls `visit` with the file, the code and the depth of a module and of each beneath it.
fn visit_module(module: &Path, depth: usize, visit: &mut dyn FnMut(&Path, &str, usize)) {
    let file: PathBuf = [module.with_extension("rs"), module.join("mod.rs")]
        .into_iter()
        .find(|file| file.exists())
        .unwrap_or_else(|| panic!("no file for {}", module.display()));
    let code = without_tests_and_comments(&fs::read_to_string(&file).unwrap());
    visit(&file, &code, depth);
    for name in submodules(&code) {
        visit_module(&module.join(name), depth + 1, visit);
    }
}

/// Relies on rustfmt: an item of several lines ends with a brace that is indented as its first line is.
fn without_tests_and_comments(source: &str) -> String {
    let mut lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let mut code = String::new();
    while let Some(line) = lines.next() {
        match line.strip_suffix("#[cfg(test)]").or(line.strip_suffix("#[cfg(any(test, fuzzing))]")) {
            Some(indent) => {
                let ends_item = |line: &str| !line.starts_with(' ') && line.ends_with([';', '}', ',']);
                lines.find(|line| line.strip_prefix(indent).is_some_and(ends_item));
            }
            None => code.extend([line, "\n"]),
        }
    }
    code
}

fn submodules(code: &str) -> Vec<&str> {
    let declaration = |line| Some(str::strip_suffix(line, ';')?.split_once("mod ")?.1);
    code.lines().filter(|line| !line.starts_with([' ', '/'])).filter_map(declaration).collect()
}

/// The first name of each path from the crate's root, in a module that lies `depth` beneath it.
fn imports(code: &str, depth: usize) -> Vec<&str> {
    let mut names = Vec::new();
    for root in ["crate::".to_owned(), "super::".repeat(depth)] {
        for path in code.split(&root).skip(1) {
            names.extend(first_names(path));
        }
    }
    names
}

/// `a` of `a::b`, and `a` and `c` of `{a::b, c}`.
fn first_names(path: &str) -> Vec<&str> {
    fn name(text: &str) -> &str {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
    }
    let mut names = Vec::new();
    let mut nesting = 0;
    for (at, c) in path.char_indices() {
        nesting += i32::from(c == '{') - i32::from(c == '}');
        match (nesting, c) {
            (0, _) if at == 0 => return vec![name(path)],
            (0, _) => break,
            (1, '{' | ',') => names.push(name(&path[at + 1..])),
            _ => {}
        }
    }
    names
}
