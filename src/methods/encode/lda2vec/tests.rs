use super::{objective::Window, train::joint_step, *};
use crate::methods::encode::{
    Error,
    samples::{self, assert_slope, assert_subjects_part, reloaded},
};

#[derive(Clone)]
struct Parameters {
    words: WordVectors,
    topics: Array2<f32>,
    weights: Array1<f32>,
}

impl Parameters {
    fn random() -> Self {
        let rng = &mut Rng::with_seed(1);
        let [pivots, targets, topics] = [5, 5, 3].map(|rows| matrix::random((rows, 4), 0.8, rng));
        let weights = ndarray::array![0.5, -1.0, 0.1];
        Self { words: WordVectors { pivots, targets }, topics, weights }
    }

    fn all(&mut self) -> impl Iterator<Item = &mut f32> {
        let words = self.words.pivots.iter_mut().chain(&mut self.words.targets);
        words.chain(&mut self.topics).chain(&mut self.weights)
    }

    fn step(&mut self, windows: &[Window], rate: f32) -> f64 {
        let rates = [rate / windows.len() as f32, rate];
        joint_step(&mut self.words, &mut self.topics, &mut self.weights, windows, 0.3, rates)
    }
}

fn windows() -> Vec<Window> {
    let words = vec![0, 1, 2, 1, 3, 4];
    Noise::new(std::slice::from_ref(&words), 5).windows(&words, &mut Rng::with_seed(1))
}

#[test]
fn a_window_is_two_words_each_side() {
    let near = |at: usize| -> Vec<_> {
        windows()[at].targets.iter().filter(|target| target.1).map(|target| target.0).collect()
    };
    assert_eq!([near(0), near(3)], [vec![1, 2], vec![1, 2, 3, 4]]);
}

#[test]
fn a_joint_step_follows_the_finite_differences() {
    let (windows, mut before, mut after) = (windows(), Parameters::random(), Parameters::random());
    after.step(&windows, 2e-4);
    for (at, (old, new)) in before.all().zip(after.all()).enumerate() {
        assert_slope((*old - *new) / 2e-4, |nudge| {
            let mut nudged = Parameters::random();
            *nudged.all().nth(at).unwrap() += nudge;
            nudged.step(&windows, 0.0)
        });
    }
}

#[test]
fn inference_descends_the_same_loss_as_training() {
    let Parameters { mut words, topics, .. } = Parameters::random();
    let inferring = Frozen::new(&words, &windows()).gradient(topics.row(0));
    let training = words.learn(&windows(), topics.row(0), 0.0).1;
    assert!((inferring - training).iter().all(|error| error.abs() < 1e-4));
}

#[test]
fn the_dirichlet_term_makes_shares_sparse() {
    let Parameters { topics, mut weights, .. } = Parameters::random();
    for _ in 0..5 {
        weights -= &Mixture::new(&weights, &topics).gradient(&topics, &Array1::zeros(4), 1.0);
    }
    assert!(Mixture::new(&weights, &topics).shares[0] > 0.95);
}

fn options() -> Options {
    Options { topics: Some(3), dimensions: 8, sweeps: 30, epochs: 3, ..Options::default() }
}

#[test]
fn a_saved_model_names_the_subjects_and_parts_unseen_documents() {
    let documents = samples::documents(18, 1);
    let train = || Lda2Vec::train(&documents, &[], &options(), &mut |_| ()).unwrap();
    let model = train();
    assert_eq!(model.topics, train().topics);

    let mut model = reloaded(&model);
    let initials = |topic: &Topic| topic.words.iter().map(|word| &word[..1]).collect();
    let mut subjects: Vec<String> = model.topics(4).iter().map(initials).collect();
    subjects.sort();
    assert_eq!(subjects, ["aaaa", "bbbb", "cccc"]);
    assert_subjects_part(|documents| model.encode(documents));
    assert!(model.is_sound());
    model.lda.chances[0].push((3, 0.5));
    assert!(!model.is_sound());
}

#[test]
fn words_start_from_the_given_vectors() {
    let documents = samples::documents(9, 1);
    let options = Options { dimensions: 2, pretrain_epochs: 0, epochs: 0, ..options() };
    let train =
        |vector| Lda2Vec::train(&documents, &[("a1".into(), vector)], &options, &mut |_| ());
    let model = train(vec![30.0, -40.0]).unwrap();
    assert_eq!(model.words.pivots.row(model.lexicon.number("a1").unwrap()).to_vec(), [0.6, -0.8]);
    assert!(matches!(train(vec![1.0]), Err(Error::BadOption(_))));
}
