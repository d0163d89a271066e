//! Documents as sparse or dense vectors, and sums of them to compare with.

use ndarray::{Array1, Array2};
use rustc_hash::FxHashMap;

use crate::vector::Vector;

/// Documents in order of time, as vectors of length 1, or 0 where they have no usable word.
#[derive(Clone, Copy)]
pub enum Points<'a> {
    /// TF-IDF vectors.
    Sparse(&'a [Vector]),
    /// A learned encoder's codes, a row each.
    Dense(&'a Array2<f32>),
}

impl Points<'_> {
    pub(super) fn len(self) -> usize {
        match self {
            Self::Sparse(vectors) => vectors.len(),
            Self::Dense(rows) => rows.nrows(),
        }
    }

    pub(super) fn cosine(self, a: usize, b: usize) -> f32 {
        match self {
            Self::Sparse(vectors) => vectors[a].dot(&vectors[b]),
            Self::Dense(rows) => rows.row(a).dot(&rows.row(b)),
        }
    }

    /// The documents that can be compared.
    pub(super) fn usable(self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(move |&point| self.cosine(point, point) > 0.0)
    }

    /// The member with the highest mean similarity to the others.
    pub fn centre(self, members: &[usize]) -> Option<usize> {
        let mut sum = Centroids::new(self);
        members.iter().for_each(|&member| sum.add(0, member));
        best(members.iter().filter_map(|&member| Some((member, sum.nearest(member)?.1))))
            .map(|(member, _)| member)
    }
}

/// The highest score. Of equal ones, the lowest number.
pub(super) fn best(scores: impl IntoIterator<Item = (usize, f32)>) -> Option<(usize, f32)> {
    scores.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)))
}

/// Numbered sums of documents.
pub(super) struct Centroids<'a> {
    points: Points<'a>,
    sizes: Vec<usize>,
    /// Each sum's squared length.
    squares: Vec<f64>,
    /// Sparse sums, by family and term, so that a document meets only those that share a word with it.
    postings: FxHashMap<(u32, u32), Vec<(usize, f32)>>,
    /// Each sum's family, if not 0. A document is compared with one family at a time.
    families: Vec<u32>,
    /// Dense sums.
    rows: Vec<Array1<f32>>,
    /// Zeros between comparisons.
    dots: Vec<f32>,
}

impl<'a> Centroids<'a> {
    pub fn new(points: Points<'a>) -> Self {
        let (sizes, squares, postings, families, rows, dots) = Default::default();
        Self { points, sizes, squares, postings, families, rows, dots }
    }

    /// Puts the next sum in a family.
    pub fn push_family(&mut self, family: usize) {
        self.families.push(family as u32);
    }

    fn family(&self, number: usize) -> u32 {
        self.families.get(number).copied().unwrap_or(0)
    }

    /// One more than the highest number used.
    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    pub fn add(&mut self, number: usize, point: usize) {
        let len = self.len().max(number + 1);
        self.sizes.resize(len, 0);
        self.squares.resize(len, 0.0);
        self.dots.resize(len, 0.0);
        self.sizes[number] += 1;
        self.shift(number, point, 1.0);
    }

    /// Takes out a document that was added.
    pub fn remove(&mut self, number: usize, point: usize) {
        self.sizes[number] -= 1;
        self.shift(number, point, -1.0);
    }

    fn shift(&mut self, number: usize, point: usize, sign: f32) {
        let family = self.family(number);
        match self.points {
            Points::Sparse(vectors) => {
                for (term, weight) in vectors[point].iter() {
                    let sums = self.postings.entry((family, term)).or_default();
                    let at = sums.binary_search_by_key(&number, |sum| sum.0);
                    let at = at.inspect_err(|&at| sums.insert(at, (number, 0.0)));
                    let (Ok(at) | Err(at)) = at;
                    let old = f64::from(sums[at].1);
                    sums[at].1 += sign * weight;
                    self.squares[number] += f64::from(sums[at].1).powi(2) - old * old;
                    // What is left of a removed weight is rounding error.
                    if sums[at].1 < 1e-5 {
                        sums.remove(at);
                    }
                }
            }
            Points::Dense(rows) => {
                self.rows.resize_with(self.sizes.len(), || Array1::zeros(rows.ncols()));
                let sum = &mut self.rows[number];
                sum.scaled_add(sign, &rows.row(point));
                self.squares[number] = sum.dot(sum).into();
            }
        }
    }

    /// A document's positive cosines with a family's sums that are not empty.
    pub fn cosines(&mut self, point: usize, family: usize) -> Vec<(usize, f32)> {
        let family = family as u32;
        let wanted = |&number: &usize| self.sizes[number] > 0;
        let mut found: Vec<_> = match self.points {
            Points::Sparse(vectors) => {
                let mut met = Vec::new();
                for (term, weight) in vectors[point].iter() {
                    for &(number, sum) in self.postings.get(&(family, term)).into_iter().flatten() {
                        if self.dots[number] == 0.0 {
                            met.push(number);
                        }
                        self.dots[number] += weight * sum;
                    }
                }
                let dots =
                    met.iter().map(|&number| (number, std::mem::take(&mut self.dots[number])));
                dots.filter(|(number, _)| wanted(number)).collect()
            }
            Points::Dense(rows) => (0..self.len())
                .filter(|number| wanted(number) && self.family(*number) == family)
                .map(|number| (number, self.rows[number].dot(&rows.row(point))))
                .collect(),
        };
        found.retain_mut(|(number, dot)| {
            *dot /= self.squares[*number].sqrt() as f32;
            *dot > 0.0
        });
        found
    }

    pub fn nearest(&mut self, point: usize) -> Option<(usize, f32)> {
        best(self.cosines(point, 0))
    }

    /// The nearest sum, if its cosine passes the threshold.
    pub fn matching(&mut self, point: usize, threshold: f32) -> Option<usize> {
        self.nearest(point).filter(|&(_, cosine)| cosine > threshold).map(|(number, _)| number)
    }
}
