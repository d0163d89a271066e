//! Compares the rate of the autoencoder's training with that of a plain matrix product.
//!
//! `cargo run --release --example matmul`

use std::time::Instant;

use cpu_time::ProcessTime;
use granule::internals::{
    autoencoder::{Autoencoder, Options},
    multiply,
};
use ndarray::Array2;

const SIDE: usize = 2048;
/// Enough for full batches.
const DOCUMENTS: usize = 2275;

/// Seconds of wall time and of CPU time.
struct Clock(Instant, ProcessTime);

impl Clock {
    fn start() -> Self {
        Self(Instant::now(), ProcessTime::now())
    }

    fn lap(&mut self) -> [f64; 2] {
        let Self(wall, cpu) = std::mem::replace(self, Self::start());
        [wall.elapsed().as_secs_f64(), cpu.elapsed().as_secs_f64()]
    }
}

/// The best of several products, in GFLOP for a second of each time.
fn plain_rates() -> [f64; 2] {
    let a = Array2::from_shape_simple_fn((SIDE, SIDE), fastrand::f32);
    let (mut c, mut best) = (a.clone(), [0.0f64; 2]);
    for _ in 0..10 {
        let mut clock = Clock::start();
        multiply(1.0, a.view(), a.view(), 0.0, &mut c);
        let rates = clock.lap().map(|seconds| 2e-9 * SIDE.pow(3) as f64 / seconds);
        best = [best[0].max(rates[0]), best[1].max(rates[1])];
    }
    best
}

fn main() -> anyhow::Result<()> {
    let plain = plain_rates();
    let show = |name: &str, rates: [f64; 2]| {
        let [wall, cpu] =
            [0, 1].map(|n| format!("{:.0} ({:.0}%)", rates[n], 100.0 * rates[n] / plain[n]));
        println!("| {name} | {wall} | {cpu} |");
    };
    println!(
        "| {} threads | GFLOP a second | GFLOP a CPU second |\n|---|---|---|",
        rayon::current_num_threads()
    );
    show("plain product", plain);

    // The products are dense, so random documents take as long as real ones.
    let options = Options { pretrain_epochs: 2, epochs: 2, ..Options::default() };
    let words: Vec<_> = (0..options.layers[0]).map(|word| word.to_string()).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut word = || (words[rng.usize(..words.len())].as_str(), rng.f32());
    let documents: Vec<Vec<_>> =
        (0..DOCUMENTS).map(|_| (0..50).map(|_| word()).collect()).collect();

    // Only second epochs are timed, since a stage's first includes setting it up.
    let (mut clock, mut laps) = (Clock::start(), Vec::new());
    let (model, report) = Autoencoder::train(&documents, &options, &mut |progress| {
        let lap = clock.lap();
        laps.extend((progress.epoch == 2).then(|| (progress.stage.to_owned(), lap)));
    })?;

    // Contrastive divergence takes five products with a layer's weights. Fine-tuning takes six
    // with each layer's, less the one that would carry the error into the input.
    let weights: Vec<_> = model.widths().windows(2).map(|pair| pair[0] * pair[1]).collect();
    let fine_tuning = 6 * weights.iter().sum::<usize>() - weights[0];
    for ((stage, lap), products) in
        laps.iter().zip(weights.iter().map(|count| 5 * count).chain([fine_tuning]))
    {
        show(stage, lap.map(|seconds| 2e-9 * (products * report.trained) as f64 / seconds));
    }
    Ok(())
}
