//! What the encoders' tests share.

use fastrand::Rng;
use ndarray::Array2;
use serde::{Serialize, de::DeserializeOwned};

/// Documents on three subjects in turn, each with six words of its own: `a0` to `c5`.
pub fn documents(count: usize, seed: u64) -> Vec<Vec<String>> {
    let mut rng = Rng::with_seed(seed);
    let subjects = ['a', 'b', 'c'].into_iter().cycle().take(count);
    subjects.map(|subject| (0..14).map(|_| format!("{subject}{}", rng.u8(..6))).collect()).collect()
}

/// Asserts that new documents are alike just within a subject, and that unknown words give zeros.
pub fn assert_subjects_part(encode: impl Fn(&[Vec<String>]) -> Array2<f32>) {
    let mut unseen = documents(6, 99);
    unseen.push(vec!["unknown".into()]);
    let codes = encode(&unseen);
    for ((a, b), &cosine) in codes.dot(&codes.t()).indexed_iter() {
        match a.max(b) {
            6 => assert_eq!(cosine, 0.0),
            _ => assert_eq!(cosine > 0.5, a % 3 == b % 3, "{a} and {b} have cosine {cosine}"),
        }
    }
}

pub fn reloaded<T: Serialize + DeserializeOwned>(model: &T) -> T {
    let config = bincode::config::standard();
    let bytes = bincode::serde::encode_to_vec(model, config).unwrap();
    bincode::serde::decode_from_slice(&bytes, config).unwrap().0
}

/// Asserts that `gradient` is the slope of `loss`, which takes a nudge to one parameter.
#[track_caller]
pub fn assert_slope(gradient: f32, mut loss: impl FnMut(f32) -> f64) {
    let slope = (loss(0.01) - loss(-0.01)) / 0.02;
    let error = (f64::from(gradient) - slope).abs();
    assert!(error < 1e-3 + 0.01 * slope.abs(), "the gradient is {gradient}, the slope {slope}");
}
