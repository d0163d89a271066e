use fastrand::Rng;
use ndarray::array;

use super::{network::backpropagate, *};
use crate::methods::encode::{
    Error,
    samples::{self, assert_slope, assert_subjects_part, reloaded},
};

fn parameters(layer: &mut Layer) -> impl Iterator<Item = &mut f32> {
    layer.weights.iter_mut().chain(&mut layer.visible).chain(&mut layer.hidden)
}

fn random_layer(shape: (usize, usize), rng: &mut Rng) -> Layer {
    let mut layer = Layer::new(&Array1::zeros(shape.0), shape.1, shape.0 < 5, rng);
    parameters(&mut layer).for_each(|value| *value = 2.0 * rng.f32() - 1.0);
    layer
}

#[test]
fn gradients_agree_with_finite_differences() {
    let rng = &mut Rng::with_seed(1);
    let layers = [(5, 4), (4, 3), (3, 2)].map(|shape| random_layer(shape, rng));
    let batch = array![[1.0, 0.0, 0.3, 0.0, 0.8], [0.0, 0.5, 1.0, 0.0, 0.0]];
    let mut gradients = layers.clone();
    backpropagate(&layers, batch.clone(), &mut gradients);
    for (level, gradient) in gradients.iter_mut().enumerate() {
        for (at, &mut gradient) in parameters(gradient).enumerate() {
            assert_slope(gradient, |nudge| {
                let mut nudged = layers.clone();
                *parameters(&mut nudged[level]).nth(at).unwrap() += nudge;
                backpropagate(&nudged, batch.clone(), &mut layers.clone()) / 2.0
            });
        }
    }
}

#[test]
fn contrastive_divergence_learns_two_patterns() {
    let rng = &mut Rng::with_seed(1);
    let data = array![[1.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 1.0]];
    let mut layer = Layer::new(&Array1::from_elem(4, 0.5), 3, false, rng);
    let (mut adam, mut gradient) = (adam::Adam::new(&layer), layer.zeros_like());
    for _ in 0..200 {
        layer.contrast(&data, rng, &mut gradient);
        adam.step(&mut layer, &gradient, 0.05);
    }
    // The mean's error is 2.
    assert!(network::squared_error(&data, &layer.down(&layer.up(&data))) < 0.1);
}

fn weighted(documents: &[Vec<String>]) -> Vec<Weighted<'_>> {
    documents.iter().map(|words| words.iter().map(|word| (&**word, 1.0)).collect()).collect()
}

fn options() -> Options {
    Options { layers: vec![18, 12, 6], epochs: 20, rate: 0.05, ..Options::default() }
}

#[test]
fn a_saved_model_beats_the_mean_and_parts_unseen_subjects() {
    let documents = samples::documents(30, 1);
    let train = || Autoencoder::train(&weighted(&documents), &options(), &mut |_| ()).unwrap();
    let (model, report) = train();
    assert_eq!((report.trained, report.unseen), (27, 3));
    assert!(report.unseen_error < report.mean_error / 2.0, "{report:?}");
    assert_eq!(model.mean, train().0.mean);

    let mut model = reloaded(&model);
    assert_subjects_part(|documents| model.encode(&weighted(documents)));
    assert!(model.is_sound());
    model.layers.pop();
    assert!(!model.is_sound());
}

#[test]
fn bad_options_and_too_few_documents_are_refused() {
    let documents = samples::documents(4, 1);
    let refusal = |options| Autoencoder::train(&weighted(&documents), &options, &mut |_| ()).err();
    assert_eq!(refusal(options()), Some(Error::TooFewDocuments(2)));
    for layers in [vec![], vec![9], vec![9, 0], vec![50_000, 50_000]] {
        assert!(matches!(refusal(Options { layers, ..options() }), Some(Error::BadOption(_))));
    }
}
