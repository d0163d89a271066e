//! Knowing granule's own exports, digests and reports by how they start.

use std::{fs::File, io::Read, path::Path};

use super::pattern;

const START_BYTES: u64 = 512;

/// Filing them would double every document, and again at each export.
pub fn is_own_output(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
    pattern!(
        r"^\x{feff}?(?:id,source,key,title,time,path,theme,topic,event,duplicate_of",
        r#"|\[?\{"id":"d[0-9]+","source":|\{"seq":[0-9]+,"time":"[^"]*","op":"#,
        r#"|\{"since":[^,]*,"documents":[0-9]+,(?:"[a-z]+":[0-9]+,)*"topics":"#,
        r"|(?:# )?[0-9]+ documents? (?:since the last digest|since [0-9-]{10}\n|in this first digest)",
        r#"|<!DOCTYPE html>.*<meta name="generator" content="granule">)"#,
    )
    .is_match(&String::from_utf8_lossy(&start))
}
