use std::fs;

use super::TARGETS;

#[test]
fn seeds_are_accepted_and_their_mutations_do_no_harm() {
    let mut random = fastrand::Rng::with_seed(1);
    for target in TARGETS {
        let seeds = target.seeds();
        for seed in &seeds {
            target
                .run(seed)
                .unwrap_or_else(|error| panic!("{}: {error}: {}", target.name, seed.escape_ascii()));
        }
        for mut input in seeds.iter().cycle().take(200).cloned() {
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..input.len());
                input[at] = random.u8(..) >> random.u8(..4);
            }
            _ = target.run(&input);
        }
    }
}

/// Each file is an input that once broke the target that its name begins with.
#[test]
fn what_the_fuzzer_found_stays_mended() {
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/fuzz/found")).unwrap() {
        let path = file.unwrap().path();
        println!("{}", path.display());
        let target = TARGETS.iter().find(|target| path.file_prefix().unwrap() == target.name).unwrap();
        _ = target.run(&fs::read(path).unwrap());
    }
}
