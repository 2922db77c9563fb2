//! The `cellfs` binary as people use it: real mounts, driven by real shells, editors and copying tools.
//!
//! Each test is a bash script; `fixture.sh` explains their variables and checks.

mod cells;
mod command;
mod control;
mod crashes;
mod damage;
mod delete;
mod differences;
mod editors;
mod first_minute;
mod fixture;
mod formats;
mod hbck;
mod import;
mod import_formats;
mod incr;
mod inspection;
mod interrupts;
mod killed_writers;
mod layers;
mod limits;
mod moves;
mod names;
mod places;
mod put;
mod queries;
mod races;
mod recipes;
mod regions;
mod rescue;
mod salvage;
mod scale;
mod segments;
mod shell;
mod shell_command;
mod snapshots;
mod stores;
mod stress;
mod surroundings;
mod tables;
mod upkeep;
mod versions;

/// A number that `tools/torture` raises.
fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |number| number.parse().expect(variable))
}
