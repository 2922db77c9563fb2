//! Random histories give the same answers in the engine and in HBase's own regions.
//!
//! `random` proposes steps, and a `History` runs those that meet no listed difference. HBase then runs the same.
//! `DIFFERENTIAL_OPERATIONS` and `DIFFERENTIAL_SEED` are how `tools/differential` makes this a long run.

mod history;
mod random;
mod tally;
mod writes;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::sync_channel;
use std::time::Instant;
use std::{env, thread};

use self::history::History;
use self::tally::Tally;
use crate::java::{HBase, contrast};
use crate::steps::Step;
use crate::table::Done;

const OPERATIONS: u64 = 100_000;

/// The run ends after this many histories that differ.
const MOST_REPORTS: usize = 8;

#[test]
#[ignore = "needs Java and HBase"]
fn random_histories_agree_with_hbase() {
    let setting =
        |name, default| env::var(name).map_or(default, |text| text.parse::<u64>().expect("a whole number"));
    let (operations, first_seed) =
        (setting("DIFFERENTIAL_OPERATIONS", OPERATIONS), setting("DIFFERENTIAL_SEED", 1));
    let (began, mut hbase, mut tally, mut failed_seeds) =
        (Instant::now(), HBase::start(), Tally::default(), Vec::new());
    let (sender, histories) = sync_channel(1);
    let generator = thread::spawn(move || {
        (first_seed..).try_for_each(|seed| sender.send((seed, random::history(seed).steps)).ok())
    });
    for (seed, steps) in histories {
        tally.add(&steps);
        let compared = catch_unwind(AssertUnwindSafe(|| first_difference(&mut hbase, steps)));
        if let Some(difference) = compared.unwrap_or_else(|_| panic!("HBase failed at seed {seed}")) {
            let Difference { steps, theirs } = shrink(&mut hbase, difference);
            println!("Seed {seed} differs. Its shortest history:");
            steps.iter().for_each(|done| println!("  {}", done.line));
            println!("{}", contrast(&steps[steps.len() - 1].answer, &theirs));
            failed_seeds.push(seed);
        }
        if tally.operations >= operations || failed_seeds.len() == MOST_REPORTS {
            break;
        }
    }
    generator.join().expect("the engine runs every history");
    println!("{tally}in {:.0?}", began.elapsed());
    assert!(
        failed_seeds.is_empty(),
        "to run one of the seeds {failed_seeds:?} again: tools/differential 1 SEED"
    );
    // A short run is for looking at one history.
    if operations >= OPERATIONS {
        tally.assert_is_broad();
    }
}

struct Difference {
    /// The last is the first that HBase answers otherwise.
    steps: Vec<Done>,
    theirs: String,
}

fn first_difference(hbase: &mut HBase, mut steps: Vec<Done>) -> Option<Difference> {
    let (position, theirs) =
        hbase.run(&steps).into_iter().enumerate().find(|(at, theirs)| steps[*at].answer != *theirs)?;
    steps.truncate(position + 1);
    Some(Difference { steps, theirs })
}

/// Leaves out steps for as long as a difference remains: other reads, other rows, and then runs of falling length.
fn shrink(hbase: &mut HBase, mut shortest: Difference) -> Difference {
    let mut leave_out = |shortest: &mut Difference, is_left_out: &dyn Fn(usize, &Step) -> bool| {
        let Step::Create(families) = &shortest.steps[0].step else {
            panic!("a history begins with its table")
        };
        let mut history = History::new(families.clone());
        for (position, Done { step, .. }) in shortest.steps.iter().enumerate().skip(1) {
            if position == shortest.steps.len() - 1 || !is_left_out(position, step) {
                history.offer(step.clone());
            }
        }
        first_difference(hbase, history.steps).map(|shorter| *shortest = shorter).is_some()
    };
    leave_out(&mut shortest, &|_, step| matches!(step, Step::Read(_)));
    let last = &shortest.steps[shortest.steps.len() - 1];
    let row = match &last.step {
        Step::Write(write) => Some(write.row.clone()),
        _ => last
            .answer
            .split(' ')
            .zip(shortest.theirs.split(' '))
            .find(|(ours, theirs)| ours != theirs)
            .and_then(|(ours, theirs)| {
                [ours, theirs].into_iter().filter_map(|cell| Some(cell.split_once('/')?.0.to_owned())).min()
            }),
    };
    leave_out(
        &mut shortest,
        &|_, step| matches!(step, Step::Write(write) if Some(&write.row) != row.as_ref()),
    );
    let mut length = shortest.steps.len();
    while length > 1 {
        length = length.div_ceil(2);
        let mut start = 1;
        while start < shortest.steps.len() - 1 {
            if !leave_out(&mut shortest, &|position, _| (start..start + length).contains(&position)) {
                start += length;
            }
        }
    }
    shortest
}
