//! Knowing granule's own exports, digests, reports and JSON by how they start.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
};

use super::pattern;

pub const PARQUET_MAKER: &str = "granule export";
const START_BYTES: u64 = 512;

/// Filing them would double every document, and again at each export.
pub fn is_own_output(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|mut file| {
        file.by_ref().take(START_BYTES).read_to_end(&mut start)?;
        // Parquet names its maker at the end.
        if start.starts_with(b"PAR1") {
            file.seek(SeekFrom::End(-(START_BYTES as i64)))?;
            file.read_to_end(&mut start)?;
        }
        Ok(())
    });
    pattern!(
        r"^\x{feff}?(?:id,source,key,title,time,path,theme,topic,event,duplicate_of",
        r#"|\[?\{"id":"d[0-9]+","source":|\{"seq":[0-9]+,"time":"[^"]*","op":"#,
        r#"|\{"since":[^,]*,"documents":[0-9]+,(?:"[a-z]+":[0-9]+,)*"topics":"#,
        r#"|\{"seq":[0-9]+,"subject":|\[\{"id":"[^"]*","label":"(?:[^"\\]|\\.)*","size":[0-9]+,"keywords":"#,
        r#"|\{"source":"(?:[^"\\]|\\.)*","key":(?:null|"(?:[^"\\]|\\.)*"),"row":"#,
        r#"|\{"type":"(?:document|granule)","id":"[dg][0-9]+",|\{"path":\[(?:\],"new_granule":|\{"id":"g[0-9]+",)"#,
        r#"|(?:\{"granule":)?\{"id":"g[0-9]+","kind":"(?:theme|topic|event)","label":"#,
        r#"|\[\{"value":"g[0-9]+","label":|\[\{"words":\[[^\]]*\],"documents":[0-9]+,"ids":"#,
        r"|id,label,size,keywords,first,last,parent,typical|PAR1(?s:.*)", PARQUET_MAKER,
        r"|.* · [0-9\\ –-]{10,27}\n\n(?:Chosen from [0-9,]+ reports?|[选選]自 [0-9,]+ 篇[报報][道導])\n",
        r"|(?:# )?[0-9,]+ (?:documents? (?:since the last digest|(?:since|from) [0-9\\-]{10,12}(?:\n| to )|in this first digest)",
        r"|篇文[档件]，(?:发表于|發表於|上次[简簡]|首份[简簡]))",
        r#"|<!DOCTYPE html>.*<meta name="generator" content="granule">)"#,
    )
    .is_match(&String::from_utf8_lossy(&start))
}
