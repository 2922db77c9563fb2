//! Skewed ranks, by the method of Gray and others (SIGMOD 1994) that YCSB uses.

use fastrand::Rng;

/// YCSB's skew.
const THETA: f64 = 0.99;
/// Past this many terms, an integral is as good as the sum.
const SUMMED_TERMS: u64 = 10_000;

pub struct Zipfian {
    items: f64,
    zeta: f64,
    eta: f64,
    /// The weight of the first two ranks, where the first has 1.
    first_two: f64,
}

impl Zipfian {
    pub fn new(items: u64) -> Self {
        let (items, zeta, first_two) = (items as f64, zeta(items), zeta(2));
        let eta = (1.0 - (2.0 / items).powf(1.0 - THETA)) / (1.0 - first_two / zeta);
        Self { items, zeta, eta, first_two }
    }

    /// Below the number of items. The likeliest is 0.
    pub fn rank(&self, rng: &mut Rng) -> u64 {
        let uniform = rng.f64();
        if uniform * self.zeta < self.first_two {
            return u64::from(uniform * self.zeta >= 1.0);
        }
        let share = (1.0 - self.eta * (1.0 - uniform)).powf(1.0 / (1.0 - THETA));
        (self.items * share).min(self.items - 1.0) as u64
    }
}

fn zeta(items: u64) -> f64 {
    let summed = items.min(SUMMED_TERMS);
    let integral = |to: u64| (to as f64 + 0.5).powf(1.0 - THETA) / (1.0 - THETA);
    (1..=summed).map(|rank| (rank as f64).powf(-THETA)).sum::<f64>() + integral(items) - integral(summed)
}
