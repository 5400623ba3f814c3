//! Random streams that depend only on a seed and a task's index, never on threads or platform.

use rand::{Rng as _, SeedableRng, seq::SliceRandom};
use rand_distr::{Distribution, StandardNormal};

/// The generator used for every random choice.
pub type Rng = rand_chacha::ChaCha8Rng;

/// Creates the random stream of `task` under `seed`.
pub fn create_stream(seed: u64, task: u64) -> Rng {
    let mut rng = Rng::seed_from_u64(seed);
    rng.set_stream(task);
    rng
}

/// Derives a seed for a `task` that has subtasks.
pub fn derive_seed(seed: u64, task: u64) -> u64 {
    create_stream(seed, task).next_u64()
}

/// Draws a permutation of the indices below `n`.
pub fn draw_permutation(n: usize, rng: &mut Rng) -> Vec<usize> {
    let mut order: Vec<usize> = (0..n).collect();
    order.shuffle(rng);
    order
}

/// Draws one standard normal value.
pub fn draw_normal(rng: &mut Rng) -> f64 {
    StandardNormal.sample(rng)
}

/// Draws `count` distinct indices below `n`, and returns them in ascending order.
pub fn draw_subset(n: usize, count: usize, rng: &mut Rng) -> Vec<usize> {
    let mut indices = rand::seq::index::sample(rng, n, count).into_vec();
    indices.sort_unstable();
    indices
}

/// Draws `n` indices below `n` with replacement.
pub fn draw_resample(n: usize, rng: &mut Rng) -> Vec<usize> {
    (0..n).map(|_| rand::RngExt::random_range(rng, 0..n as u64) as usize).collect()
}
