//! Running the published methods on a store, and scoring. They work on a [`Corpus`], a copy of what they need from the
//! store, so that nothing waits for them.

mod corpus;
mod detection;
mod evaluation;
mod labels;
mod model;
mod training;

pub use corpus::{Corpus, Entry, GetCorpus, Selection};
pub use detection::{Assignment, Encoder, Method};
pub use evaluation::{Evaluation, Level};
pub use labels::Labels;
pub use model::{GetModel, PutModel};

pub use crate::index::{Model, ModelKind};
