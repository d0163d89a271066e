//! The Adam optimiser. Plain descent barely moves the weights of rare words.

use ndarray::{Array, Dimension, Zip};

use super::network::Layer;

const DECAY: (f32, f32) = (0.9, 0.99);

/// The running mean and mean square of one layer's gradient.
pub struct Adam {
    mean: Layer,
    square: Layer,
    steps: i32,
}

impl Adam {
    pub fn new(layer: &Layer) -> Self {
        Self { mean: layer.zeros_like(), square: layer.zeros_like(), steps: 0 }
    }

    pub fn step(&mut self, layer: &mut Layer, gradient: &Layer, rate: f32) {
        self.steps = self.steps.saturating_add(1);
        let Self { mean, square, steps } = self;
        let rate = rate * (1.0 - DECAY.1.powi(*steps)).sqrt() / (1.0 - DECAY.0.powi(*steps));
        update(&mut layer.weights, &gradient.weights, &mut mean.weights, &mut square.weights, rate);
        update(&mut layer.visible, &gradient.visible, &mut mean.visible, &mut square.visible, rate);
        update(&mut layer.hidden, &gradient.hidden, &mut mean.hidden, &mut square.hidden, rate);
    }
}

fn update<D: Dimension>(
    values: &mut Array<f32, D>,
    gradient: &Array<f32, D>,
    mean: &mut Array<f32, D>,
    square: &mut Array<f32, D>,
    rate: f32,
) {
    Zip::from(values).and(gradient).and(mean).and(square).par_for_each(move |value, g, m, s| {
        *m = DECAY.0 * *m + (1.0 - DECAY.0) * g;
        *s = DECAY.1 * *s + (1.0 - DECAY.1) * g * g;
        *value -= rate * *m / (s.sqrt() + 1e-8);
    });
}
