//! Published methods of topic detection, which cluster a collection in one run.

pub mod edge;
mod points;
pub mod single_pass;
pub mod sp_htd;
pub mod word_clusters;

pub use points::Points;

/// Each document's cluster, or none for a document with an empty vector. Numbers may be skipped.
pub type Clustering = Vec<Option<usize>>;

#[cfg(test)]
mod tests;
