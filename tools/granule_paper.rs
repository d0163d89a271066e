//! The granule paper's experiment: add a tenth more Fudan papers to a tree, and compare the result
//! with hierarchical clustering of all of them from scratch.
//!
//! `cargo run --release --example granule_paper -- CORPORA`, a folder with `zh-fudan.jsonl.gz`.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::BufReader,
    path::Path,
};

use anyhow::Context;
use cpu_time::ProcessTime;
use granule::{
    DocId, GranuleId,
    internals::{
        Analyzer, Params, Scores, Scratch, Separation, TermId, Tree, Vector, Vocabulary, Weights,
    },
};
use itertools::Itertools;
use serde::Deserialize;

/// The figures are means over this many random samples.
const SAMPLES: u64 = 5;
/// The paper gives no threshold. This is `detect`'s for the same cosine to centroids.
const THRESHOLD: f32 = 0.11;

#[derive(Deserialize)]
struct Paper {
    text: String,
    gold: Gold,
}

#[derive(Deserialize)]
struct Gold {
    theme: String,
}

/// Leaves, leaves of one document, J, B-cubed precision against the categories, and CPU milliseconds.
type Figures = [f64; 5];

fn main() -> anyhow::Result<()> {
    let corpora =
        std::env::args_os().nth(1).context("give the folder that holds zh-fudan.jsonl.gz")?;
    let path = Path::new(&corpora).join("zh-fudan.jsonl.gz");
    let file = File::open(&path).with_context(|| path.display().to_string())?;
    let lines = serde_json::Deserializer::from_reader(BufReader::new(
        flate2::read::MultiGzDecoder::new(file),
    ));
    let papers: Vec<Paper> = lines.into_iter().try_collect()?;

    println!(
        "| Papers | Method | Leaves | Of one paper | J | B-cubed precision | CPU ms |\n|---|---|---|---|---|---|---|"
    );
    for (name, category, old) in [("computer", "Computer", 200), ("all", "", 2000)] {
        let mut pool: Vec<_> =
            papers.iter().filter(|paper| paper.gold.theme.contains(category)).collect();
        let mut means = [Figures::default(); 4];
        for seed in 0..SAMPLES {
            fastrand::Rng::with_seed(seed).shuffle(&mut pool);
            let sample = pool.get(..old + old / 10).context("the corpus has too few papers")?;
            for (mean, figure) in
                means.as_flattened_mut().iter_mut().zip(compare(sample, old).as_flattened())
            {
                *mean += figure / SAMPLES as f64;
            }
        }
        let methods = ["granule", "from scratch", "the paper's rule", "from scratch"];
        for (method, [leaves, single, j, purity, time]) in methods.iter().zip(means) {
            // One category says nothing of a clustering.
            let purity = if category.is_empty() { format!("{purity:.3}") } else { String::new() };
            println!(
                "| {name}, {old} + {} | {method} | {leaves:.0} | {single:.0} | {j:.3} | {purity} | {time:.1} |",
                old / 10
            );
        }
    }
    Ok(())
}

/// Each way of updating, followed by hierarchical clustering at as many leaves. All get the same
/// vectors, and a leaf is any granule that directly holds documents.
fn compare(papers: &[&Paper], old: usize) -> [Figures; 4] {
    let (analyzer, mut vocabulary) = (Analyzer::default(), Vocabulary::default());
    let counts: Vec<_> = papers
        .iter()
        .map(|paper| vocabulary.intern(&analyzer.analyze(None, &paper.text)))
        .collect();
    counts.iter().for_each(|counts| vocabulary.count(counts, None));
    let vectors: Vec<_> =
        counts.iter().map(|counts| vocabulary.weigh(counts, None, &Weights::default())).collect();
    let measure = |update: &mut dyn FnMut() -> Vec<usize>| {
        let start = ProcessTime::now();
        let leaves = update();
        let time = 1e3 * start.elapsed().as_secs_f64();
        let groups = leaves.iter().zip(&vectors).into_group_map();
        let j = Separation::new(groups.values().cloned()).map_or(0.0, |found| found.j);
        let scores = Scores::new(
            papers.iter().zip(&leaves).map(|(paper, leaf)| (&paper.gold.theme, Some(leaf))),
        );
        let single = groups.values().filter(|group| group.len() == 1).count();
        [
            groups.len() as f64,
            single as f64,
            j,
            scores.map_or(0.0, |scores| scores.b_cubed.precision),
            time,
        ]
    };

    let mut ours = Grown {
        tree: Tree::new(Params::default()),
        scratch: Scratch::default(),
        shape: Shape::default(),
    };
    ours.add(&vectors[..old], &vocabulary);
    let mut theirs = Centroids::new(ours.shape.clone(), &vectors);
    let ours = measure(&mut || ours.add(&vectors[old..], &vocabulary));
    let theirs = measure(&mut || theirs.add(&vectors[old..]));
    let from_scratch = |like: Figures| measure(&mut || average_linkage(&vectors, like[0] as usize));
    [ours, from_scratch(ours), theirs, from_scratch(theirs)]
}

/// Each granule's parent, and the granule that holds each document.
#[derive(Clone, Default)]
struct Shape {
    parents: BTreeMap<GranuleId, GranuleId>,
    holders: Vec<GranuleId>,
}

impl Shape {
    fn leaves(&self) -> Vec<usize> {
        self.holders.iter().map(|id| id.index()).collect()
    }

    fn upwards(&self, from: GranuleId) -> impl Iterator<Item = GranuleId> {
        std::iter::successors(Some(from), |id| self.parents.get(id).copied())
    }
}

struct Grown {
    tree: Tree,
    scratch: Scratch,
    shape: Shape,
}

impl Grown {
    fn add(&mut self, vectors: &[Vector], vocabulary: &Vocabulary) -> Vec<usize> {
        for vector in vectors {
            self.shape.holders.push(GranuleId::ROOT);
            self.tree.insert(
                &mut self.scratch,
                DocId(self.shape.holders.len() as u32),
                None,
                vector.clone(),
            );
        }
        while !self.tree.settle(&mut self.scratch) {}
        self.tree.take_changes(&mut self.scratch, vocabulary);
        for (id, holder) in (1..).zip(&mut self.shape.holders) {
            *holder = self.tree.place(DocId(id)).unwrap_or_default().granule;
            let mut below = *holder;
            while let Some(granule) = self.tree.granule(below).filter(|_| below != GranuleId::ROOT)
            {
                self.shape.parents.insert(below, granule.parent);
                below = granule.parent;
            }
        }
        self.shape.leaves()
    }
}

/// The paper's insertion: the cosine to the leaves' centroids, then to each level above.
struct Centroids {
    shape: Shape,
    /// The granules, by their height above their furthest leaf.
    levels: Vec<Vec<GranuleId>>,
    /// The sum of the documents at or below each granule, and its squared length.
    sums: HashMap<GranuleId, (rustc_hash::FxHashMap<TermId, f32>, f32)>,
}

impl Centroids {
    fn new(shape: Shape, vectors: &[Vector]) -> Self {
        let steps = shape.holders.iter().flat_map(|&holder| shape.upwards(holder).zip(0usize..));
        let heights =
            steps.into_grouping_map().max().into_iter().map(|(id, height)| (height, id)).sorted();
        let levels = heights
            .chunk_by(|&(height, _)| height)
            .into_iter()
            .map(|(_, level)| level.map(|(_, id)| id).collect())
            .collect();
        let mut centroids = Self { shape: shape.clone(), levels, sums: HashMap::new() };
        shape
            .holders
            .iter()
            .zip(vectors)
            .for_each(|(&holder, vector)| centroids.count(holder, vector));
        centroids
    }

    fn count(&mut self, holder: GranuleId, vector: &Vector) {
        for id in self.shape.upwards(holder) {
            let (sum, square) = self.sums.entry(id).or_default();
            for (term, weight) in vector.iter() {
                let old = sum.entry(term).or_default();
                *square += weight * (2.0 * *old + weight);
                *old += weight;
            }
        }
    }

    fn add(&mut self, vectors: &[Vector]) -> Vec<usize> {
        for vector in vectors {
            let cosine = |id: &GranuleId| {
                let (sum, square) = &self.sums[id];
                let dot: f32 =
                    vector.iter().filter_map(|(term, weight)| Some(weight * sum.get(&term)?)).sum();
                (*id, dot / square.sqrt())
            };
            let best = |level: &Vec<_>| {
                level
                    .iter()
                    .map(cosine)
                    .filter(|fit| fit.1 > THRESHOLD)
                    .max_by(|a, b| a.1.total_cmp(&b.1))
            };
            let holder = self.levels.iter().find_map(best).map_or(GranuleId::ROOT, |(id, _)| id);
            self.shape.holders.push(holder);
            self.count(holder, vector);
        }
        self.shape.leaves()
    }
}

fn average_linkage(vectors: &[Vector], leaves: usize) -> Vec<usize> {
    let count = vectors.len();
    let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
    let mut distances: Vec<_> = pairs.map(|(a, b)| 1.0 - vectors[a].dot(&vectors[b])).collect();
    let merges = kodama::linkage(&mut distances, count, kodama::Method::Average);
    // Step n makes cluster `count + n`, so going backwards hands each top's number down.
    let mut tops: Vec<_> = (0..2 * count).collect();
    for (nth, step) in merges.steps()[..count - leaves].iter().enumerate().rev() {
        (tops[step.cluster1], tops[step.cluster2]) = (tops[count + nth], tops[count + nth]);
    }
    tops.truncate(count);
    tops
}
