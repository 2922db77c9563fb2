//! Hands one of the targets of `src/fuzz/` to libFuzzer. `tools/fuzz` runs it.

#![no_main]

use std::sync::LazyLock;

use cellfs::fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("CELLFS_TARGET").expect("CELLFS_TARGET");
    TARGETS.iter().find(|target| target.name == name).expect("no such target")
});

libfuzzer_sys::fuzz_target!(
    init: {
        if let Ok(corpus) = std::env::var("CELLFS_CORPUS") {
            for (number, seed) in TARGET.seeds().iter().enumerate() {
                std::fs::write(format!("{corpus}/seed-{number}"), seed).expect("cannot write a seed");
            }
        }
    },
    |input: &[u8]| drop(TARGET.run(input))
);
