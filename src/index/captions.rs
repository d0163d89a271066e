//! What the log calls a granule. It is settled when an entry is made, so that a line never changes.

use itertools::Itertools;

use crate::{
    error::Result,
    label,
    store::{Batch, Caption},
    tree::{Granule, Kind},
};

const THEME_WORDS: usize = 3;
/// In characters.
const LONGEST: usize = 200;

pub fn caption(granule: &Granule, batch: &Batch) -> Result<Option<Caption>> {
    if let Some(name) = &granule.name {
        return Ok(Some(Caption { text: name.clone(), quotes: None }));
    }
    let Some(&centre) = granule.exemplars.first() else { return Ok(None) };
    let packed = batch.text(centre)?;
    let text = if granule.kind == Kind::Theme {
        // Only words of the one document, so that they can go when it does.
        let document = [packed.unpack(None)?];
        let words = granule.keywords.iter().filter_map(|term| label::written_form(term, &document));
        words.filter(|word| document[0].text.contains(word)).take(THEME_WORDS).join(" · ")
    } else {
        packed.headline()?.chars().take(LONGEST).collect()
    };
    Ok((!text.is_empty()).then_some(Caption { text, quotes: Some(centre) }))
}
