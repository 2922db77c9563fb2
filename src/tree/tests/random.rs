//! Random file operations agree with a model of directories and files, across flushes and crashes.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::{Kernel, NOW, TABLE};
use crate::disk::SimDisk;

type Versions = BTreeMap<i64, String>;

/// Listed names of rows, then of columns. A row may be empty; a cell never is.
#[derive(Default)]
struct Model(BTreeMap<&'static str, BTreeMap<&'static str, Versions>>);

impl Model {
    /// `None` if there is no such row.
    fn put(&mut self, row: &str, column: &'static str, at: Option<i64>, value: &str) -> Option<()> {
        let versions = self.0.get_mut(row)?.entry(column).or_default();
        let newest = versions.keys().next_back().map_or(NOW, |newest| NOW.max(newest + 1));
        versions.insert(at.unwrap_or(newest), value.to_owned());
        if versions.len() > 3 {
            versions.pop_first();
        }
        Some(())
    }

    fn newest(&self, row: &str, column: &str) -> Option<String> {
        self.0.get(row)?.get(column)?.values().next_back().cloned()
    }

    fn delete_version(&mut self, row: &str, column: &str, at: i64) -> Option<()> {
        let cells = self.0.get_mut(row)?;
        cells.get_mut(column)?.remove(&at)?;
        cells.retain(|_, versions| !versions.is_empty());
        Some(())
    }

    fn move_cell(&mut self, from: (&str, &str), to: (&str, &'static str)) -> Option<()> {
        self.0.get(to.0)?;
        let newest = self.newest(from.0, from.1)?;
        let versions = self.0.get_mut(from.0)?.remove(from.1)?;
        match self.newest(to.0, to.1) {
            Some(_) => self.put(to.0, to.1, None, &newest),
            None => self.0.get_mut(to.0)?.insert(to.1, versions).map_or(Some(()), |_| None),
        }
    }

    fn move_row(&mut self, from: &str, to: &'static str) -> Option<()> {
        self.0.get(to).is_none_or(BTreeMap::is_empty).then_some(())?;
        let cells = self.0.remove(from)?;
        self.0.insert(to, cells);
        Some(())
    }
}

/// Listed name, another spelling, and the key.
const ROWS: [[&str; 3]; 4] =
    [["a", "%61", "a"], ["b%2Fc", "b%2fc", "b/c"], ["%2E.", "%2e%2e", ".."], ["北京", "%E5%8C%97京", "北京"]];
const COLUMNS: [[&str; 3]; 3] =
    [["f:", "%66:", "f:"], ["f:q", "f%3Aq", "f:q"], ["f:q%40", "f:%71%40", "f:q@"]];

fn check(kernel: &mut Kernel, model: &Model) {
    assert_eq!(kernel.list(&format!("{TABLE}/rows")).unwrap(), model.0.keys().copied().collect::<Vec<_>>());
    for [row, spelling, _] in ROWS {
        let names = model.0.get(row).map(|cells| cells.keys().map(|name| name.to_string()).collect());
        assert_eq!(kernel.list(&format!("{TABLE}/rows/{spelling}")).ok(), names);
        for [column, ..] in COLUMNS {
            let path = format!("{TABLE}/rows/{row}/{column}");
            assert_eq!(kernel.read(&path).ok(), model.newest(row, column), "{path}");
            let stored = kernel.list(&format!("{path}@")).unwrap_or_default().into_iter();
            let stored: Versions = stored
                .map(|at| (at.parse().unwrap(), kernel.read(&format!("{path}@/{at}")).unwrap()))
                .collect();
            assert_eq!(
                stored,
                model.0.get(row).and_then(|cells| cells.get(column)).cloned().unwrap_or_default()
            );
        }
    }
    let count = model.0.values().filter(|cells| !cells.is_empty()).count();
    assert_eq!(kernel.read(&format!("{TABLE}/scan/count")).unwrap(), format!("{count}\n"));
}

fn step(kernel: &mut Kernel, model: &mut Model, random: &mut Rng) {
    let [(row, row_path, key), (other_row, other_row_path, _)] = [(); 2].map(|()| {
        let spellings = random.choice(ROWS).unwrap();
        (spellings[0], format!("{TABLE}/rows/{}", spellings[random.usize(..2)]), spellings[2])
    });
    let [(column, path, column_key), (other_column, other_path, _)] =
        [&row_path, &other_row_path].map(|dir| {
            let spellings = random.choice(COLUMNS).unwrap();
            (spellings[0], format!("{dir}/{}", spellings[random.usize(..2)]), spellings[2])
        });
    let (value, at) = ("0123456789".repeat(2)[random.usize(..20)..].to_owned(), random.i64(95..106));
    let choice = random.u32(..16);
    let (done, expected) = match choice {
        0..=2 => (kernel.write(&path, &value, false), model.put(row, column, None, &value)),
        3 => (kernel.write(&path, "", false), model.put(row, column, None, "")),
        4 => (
            kernel.write(&path, &value, true),
            model.put(row, column, None, &(model.newest(row, column).unwrap_or_default() + &value)),
        ),
        5 => {
            (kernel.write(&format!("{path}@/{at}"), &value, false), model.put(row, column, Some(at), &value))
        }
        6 => (kernel.remove(&format!("{path}@/{at}"), false), model.delete_version(row, column, at)),
        7 | 8 => (
            kernel.remove(&path, false),
            model.0.get_mut(row).and_then(|cells| cells.remove(column)).map(drop),
        ),
        9 => (
            kernel.mkdir(&row_path),
            (!model.0.contains_key(row)).then(|| _ = model.0.insert(row, BTreeMap::new())),
        ),
        10 => (
            kernel.remove(&row_path, true),
            model.0.get(row).is_some_and(BTreeMap::is_empty).then(|| _ = model.0.remove(row)),
        ),
        11 if row != other_row => (kernel.rename(&row_path, &other_row_path), model.move_row(row, other_row)),
        // Within a row, what a later write to the old name does depends on the time.
        12 | 13 if row != other_row => {
            (kernel.rename(&path, &other_path), model.move_cell((row, column), (other_row, other_column)))
        }
        _ => {
            model.0.entry(row).or_default();
            let (file, text) = match choice {
                14 => ("import/x.tsv", format!("row\t{column_key}\n{key}\t{value}\n")),
                _ => ("put", format!("{key}\t{column_key}\t{value}\n")),
            };
            (kernel.write(&format!("{TABLE}/{file}"), &text, false), model.put(row, column, None, &value))
        }
    };
    assert_eq!(done.is_ok(), expected.is_some(), "operation {choice} on {path} and {other_path}: {done:?}");
}

#[test]
fn random_file_operations_agree_with_the_model() {
    for seed in 0..30 {
        println!("seed {seed}");
        let (disk, random) = (SimDisk::default(), &mut Rng::with_seed(seed));
        let (mut kernel, mut model) = (Kernel::with_table(&disk), Model::default());
        for _ in 0..300 {
            match random.u32(..30) {
                0 | 1 => kernel.write(&format!("{TABLE}/control/flush"), "\n", false).unwrap(),
                2 => kernel.write(&format!("{TABLE}/control/major_compact"), "1", false).unwrap(),
                3 => {
                    drop(kernel);
                    kernel = Kernel::mount(&disk);
                    model.0.retain(|_, cells| !cells.is_empty());
                }
                _ => step(&mut kernel, &mut model, random),
            }
            check(&mut kernel, &model);
        }
    }
}
