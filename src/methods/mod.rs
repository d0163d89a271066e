//! The published encoders and detectors. `docs/methods.md` describes them.

pub mod detect;
pub mod encode;
