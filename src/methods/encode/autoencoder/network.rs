//! Sigmoid layers with tied weights, and their gradients.
//!
//! A hidden unit passes on its sigmoid less a half. The biases can make up the difference, so the
//! network is the same; but otherwise every gradient is swamped by what all documents share.

use fastrand::Rng;
use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};
use serde::{Deserialize, Serialize};

use crate::methods::encode::{
    matrix::{multiply, packed, product, random},
    sigmoid,
};

const HALF: f32 = 0.5;

/// One layer's parameters, or a value for each of them. It encodes through `weights`, and decodes
/// through their transpose. A batch has a row for each document.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layer {
    #[serde(with = "packed")]
    pub weights: Array2<f32>,
    pub visible: Array1<f32>,
    pub hidden: Array1<f32>,
    /// Whether the visible units are another layer's hidden ones.
    pub stacked: bool,
}

impl Layer {
    /// Small random weights, with biases that decode to the mean input.
    pub fn new(mean: &Array1<f32>, width: usize, stacked: bool, rng: &mut Rng) -> Self {
        let reach = (6.0 / (mean.len() + width) as f32).sqrt();
        Self {
            weights: random((mean.len(), width), reach, rng),
            visible: (mean + offset(stacked)).mapv(|p| ((p + 1e-4) / (1.0 - p + 1e-4)).ln()),
            stacked,
            hidden: Array1::zeros(width),
        }
    }

    pub fn zeros_like(&self) -> Self {
        Self {
            weights: Array2::zeros(self.weights.dim()),
            visible: Array1::zeros(self.visible.len()),
            hidden: Array1::zeros(self.hidden.len()),
            stacked: self.stacked,
        }
    }

    pub fn up(&self, visible: &Array2<f32>) -> Array2<f32> {
        activate(visible, self.weights.view(), &self.hidden, HALF)
    }

    pub fn down(&self, hidden: &Array2<f32>) -> Array2<f32> {
        activate(hidden, self.weights.t(), &self.visible, offset(self.stacked))
    }

    /// One step of contrastive divergence, with the layer as a restricted Boltzmann machine.
    /// Sets `gradient`, and returns the squared error of the reconstruction.
    pub fn contrast(&self, data: &Array2<f32>, rng: &mut Rng, gradient: &mut Self) -> f64 {
        let share = 1.0 / data.nrows() as f32;
        let hidden = self.up(data);
        let dream = self.down(&hidden.mapv(|unit| f32::from(rng.f32() < unit + HALF) - HALF));
        let dream_hidden = self.up(&dream);
        multiply(share, dream.t(), dream_hidden.view(), 0.0, &mut gradient.weights);
        multiply(-share, data.t(), hidden.view(), 1.0, &mut gradient.weights);
        gradient.visible = (dream.sum_axis(Axis(0)) - data.sum_axis(Axis(0))) * share;
        gradient.hidden = (dream_hidden - hidden).sum_axis(Axis(0)) * share;
        squared_error(data, &dream)
    }
}

fn offset(hidden: bool) -> f32 {
    if hidden { HALF } else { 0.0 }
}

fn activate(
    input: &Array2<f32>,
    weights: ArrayView2<f32>,
    bias: &Array1<f32>,
    offset: f32,
) -> Array2<f32> {
    let mut output = product(input.view(), weights);
    Zip::from(&mut output)
        .and_broadcast(bias)
        .par_for_each(|x, bias| *x = sigmoid(*x + bias) - offset);
    output
}

pub fn encode(layers: &[Layer], batch: Array2<f32>) -> Array2<f32> {
    layers.iter().fold(batch, |batch, layer| layer.up(&batch))
}

pub fn decode(layers: &[Layer], codes: Array2<f32>) -> Array2<f32> {
    layers.iter().rfold(codes, |codes, layer| layer.down(&codes))
}

/// The sum of squared differences.
pub fn squared_error(a: &Array2<f32>, b: &Array2<f32>) -> f64 {
    Zip::from(a).and(b).fold(0.0, |sum, a, b| sum + f64::from(a - b).powi(2))
}

/// Returns the batch's summed cross-entropy, and sets `gradients` to those of its mean.
pub fn backpropagate(layers: &[Layer], batch: Array2<f32>, gradients: &mut [Layer]) -> f64 {
    let depth = layers.len();
    // The input, each encoding, then each decoding.
    let mut values = vec![batch];
    for layer in layers {
        values.push(layer.up(&values[values.len() - 1]));
    }
    for layer in layers.iter().rev() {
        values.push(layer.down(&values[values.len() - 1]));
    }
    let (input, output) = (&values[0], &values[2 * depth]);
    let losses = Zip::from(input).and(output).par_map_collect(|&x, &y| {
        let present = if x > 0.0 { x * y.ln() } else { 0.0 };
        -present - (1.0 - x) * (1.0 - y).ln()
    });

    let mut delta = (output - input) / input.nrows() as f32;
    for (level, (layer, gradient)) in layers.iter().zip(&mut *gradients).enumerate() {
        let hidden = &values[2 * depth - 1 - level];
        multiply(1.0, delta.t(), hidden.view(), 0.0, &mut gradient.weights);
        gradient.visible = delta.sum_axis(Axis(0));
        delta = step_back(&delta, layer.weights.view(), hidden);
    }
    for (level, (layer, gradient)) in layers.iter().zip(gradients).enumerate().rev() {
        multiply(1.0, values[level].t(), delta.view(), 1.0, &mut gradient.weights);
        gradient.hidden = delta.sum_axis(Axis(0));
        if level > 0 {
            delta = step_back(&delta, layer.weights.t(), &values[level]);
        }
    }
    losses.fold(0.0, |sum, &loss| sum + f64::from(loss))
}

/// Carries an error back through `weights`, and through the sigmoid that gave `values`.
fn step_back(delta: &Array2<f32>, weights: ArrayView2<f32>, values: &Array2<f32>) -> Array2<f32> {
    let mut delta = product(delta.view(), weights);
    Zip::from(&mut delta).and(values).par_for_each(|delta, y| *delta *= (HALF + y) * (HALF - y));
    delta
}
