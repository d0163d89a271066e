//! Matrix products on every core, and the stored form of a matrix.

use fastrand::Rng;
use ndarray::{Array1, Array2, ArrayView2, Axis, linalg::general_mat_mul};
use rayon::prelude::*;

/// Sets `c` to `scale * a * b + keep * c`. The threads share out the columns of `c`, so the
/// result does not depend on their number.
pub fn multiply(
    scale: f32,
    a: ArrayView2<f32>,
    b: ArrayView2<f32>,
    keep: f32,
    c: &mut Array2<f32>,
) {
    let width = c.ncols().div_ceil(rayon::current_num_threads()).next_multiple_of(64).max(64);
    (c.axis_chunks_iter_mut(Axis(1), width).into_par_iter())
        .zip(b.axis_chunks_iter(Axis(1), width))
        .for_each(|(mut c, b)| general_mat_mul(scale, &a, &b, keep, &mut c));
}

pub(super) fn product(a: ArrayView2<f32>, b: ArrayView2<f32>) -> Array2<f32> {
    let mut c = Array2::zeros((a.nrows(), b.ncols()));
    multiply(1.0, a, b, 0.0, &mut c);
    c
}

/// Values drawn evenly from `-reach..reach`.
pub(super) fn random(shape: (usize, usize), reach: f32, rng: &mut Rng) -> Array2<f32> {
    Array2::from_shape_simple_fn(shape, || (2.0 * rng.f32() - 1.0) * reach)
}

/// Scales each row to length 1, unless it is all zeros.
pub(super) fn normalise(rows: &mut Array2<f32>) {
    for mut row in rows.rows_mut() {
        let length = row.dot(&row).sqrt();
        if length > 0.0 {
            row /= length;
        }
    }
}

/// Takes the mean away from the rows and scales them to length 1, since codes that all point the
/// same way have no useful cosines. A row of zeros is a document with no known word, and stays so.
pub(super) fn centre(rows: &mut Array2<f32>, mean: &Array1<f32>) {
    for mut row in rows.rows_mut() {
        if row.iter().any(|&value| value != 0.0) {
            row -= mean;
        }
    }
    normalise(rows);
}

/// Serialises a matrix at a byte a value, with a scale for each row.
pub(super) mod packed {
    use ndarray::Array2;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(matrix: &Array2<f32>, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(matrix.outer_iter().map(|row| {
            let step = row.fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs())) / 127.0;
            (step, row.iter().map(|value| (value / step).round() as i8).collect::<Vec<_>>())
        }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Array2<f32>, D::Error> {
        let rows = Vec::<(f32, Vec<i8>)>::deserialize(from)?;
        let shape = (rows.len(), rows.first().map_or(0, |(_, row)| row.len()));
        let values = rows.iter().flat_map(|(step, row)| row.iter().map(|&v| f32::from(v) * *step));
        Array2::from_shape_vec(shape, values.collect()).map_err(de::Error::custom)
    }
}
