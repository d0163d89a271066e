//! Seeded, made-up reports with a known structure: subjects, and stories within them.

use serde_json::{Value, json};

/// A pronounceable word that no other number gives, and that stemming leaves alone.
pub fn word(number: usize) -> String {
    let syllable = |n: usize| [b"bdfgkmnprtvz"[n % 12] as char, b"aou"[n / 12 % 3] as char];
    [number, number / 36, number / 1296, number / 46_656]
        .into_iter()
        .flat_map(syllable)
        .chain(['k'])
        .collect()
}

/// A report's text: words of its story, of its subject and of all news. Stories of one subject
/// have different numbers below 100, and `serial` makes each report different.
pub fn text(subject: usize, story: usize, serial: usize) -> String {
    let mut random = fastrand::Rng::with_seed((subject << 40 | story << 24 | serial) as u64);
    let pools = [
        (14, 10_000 + (subject * 100 + story) * 20, 20),
        (14, 2000 + subject * 120, 120),
        (22, 0, 2000),
    ];
    let mut words = Vec::new();
    for (count, first, size) in pools {
        words.extend((0..count).map(|_| word(first + random.usize(..size))));
    }
    random.shuffle(&mut words);
    words.join(" ") + "."
}

/// The same report as a record, whose id is `subject-story-serial`.
pub fn record(subject: usize, story: usize, serial: usize) -> Value {
    json!({ "id": format!("{subject}-{story}-{serial}"), "text": text(subject, story, serial) })
}

/// `reports` records for each story of each subject, interleaved as a wire would bring them.
pub fn wire(subjects: usize, stories: usize, reports: usize) -> Vec<Value> {
    let stories = (0..stories).flat_map(|story| (0..subjects).map(move |subject| (subject, story)));
    (0..reports)
        .flat_map(|serial| {
            stories.clone().map(move |(subject, story)| record(subject, story, serial))
        })
        .collect()
}
