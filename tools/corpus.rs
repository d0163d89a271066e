//! The parts of the speed benchmarks that need jieba or the library.
//!
//! `corpus floor FILE` prints the seconds that one thread takes to parse a JSON Lines file and
//! segment its text. `corpus grow FILE FIRST COPIES` prints copies of it, each as new stories;
//! copy 0 is the file as it is. `corpus library STORE WORD` times calls to an open `Archive`.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    hint::black_box,
    io::{self, BufRead, BufReader, BufWriter, Write},
    time::Instant,
};

use anyhow::{Result, bail};
use granule::{
    Archive, Document, GetTree, Search, Time,
    internals::{DAY, is_han},
};
use jieba_rs::Jieba;
use serde::{Deserialize, Serialize};

/// A word in a smaller share of the documents than this is renamed.
const RARE: f64 = 0.02;
/// Words trade names within groups of this many, of one length and about one frequency.
const GROUP: usize = 500;

#[derive(Serialize, Deserialize)]
struct Record {
    id: String,
    #[serde(default)]
    title: String,
    time: Option<Time>,
    text: String,
}

fn main() -> Result<()> {
    let args = Vec::from_iter(std::env::args().skip(1));
    match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["floor", path] => floor(&Jieba::new(), path),
        ["grow", path, first, copies] => grow(&Jieba::new(), path, first.parse()?, copies.parse()?),
        ["library", store, word] => library(store, word),
        _ => bail!("usage: corpus floor FILE | grow FILE FIRST COPIES | library STORE WORD"),
    }
}

fn records(path: &str) -> Result<impl Iterator<Item = Result<Record>>> {
    Ok(BufReader::new(File::open(path)?).lines().map(|line| Ok(serde_json::from_str(&line?)?)))
}

fn floor(jieba: &Jieba, path: &str) -> Result<()> {
    let start = Instant::now();
    for record in records(path)? {
        black_box(jieba.cut(&record?.text, true));
    }
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}

/// Prints a line for each call: its name, and the seconds that it takes at first and the next time.
fn library(store: &str, word: &str) -> Result<()> {
    let archive = Archive::open(store)?;
    let document =
        || Document { text: format!("{word} {}", fastrand::u64(..)), ..Document::default() };
    let calls: [(&str, &dyn Fn() -> granule::Result<()>); 3] = [
        ("tree", &|| archive.ask(GetTree { depth: Some(1), ..GetTree::default() }).map(drop)),
        ("search", &|| archive.ask(Search::new(word)).map(drop)),
        ("add", &|| archive.add(document()).map(drop)),
    ];
    for (name, call) in calls {
        let timed = |start: Instant| call().map(|()| start.elapsed().as_secs_f64());
        println!("{name} {} {}", timed(Instant::now())?, timed(Instant::now())?);
    }
    Ok(())
}

/// In each copy the dates move on a month, and the rarer words trade names, which keeps them words.
/// A word of one article gets a made-up name instead, so that the vocabulary grows as a real one does.
fn grow(jieba: &Jieba, path: &str, first: i64, copies: i64) -> Result<()> {
    let records = records(path)?.collect::<Result<Vec<_>>>()?;
    let cut =
        |text| jieba.cut(text, true).into_iter().map(|token| token.word).collect::<Vec<&str>>();
    let words: Vec<_> =
        records.iter().map(|record| [cut(&record.title), cut(&record.text)]).collect();
    let mut holders = HashMap::<&str, usize>::new();
    for parts in &words {
        parts
            .iter()
            .flatten()
            .collect::<HashSet<_>>()
            .into_iter()
            .for_each(|word| *holders.entry(word).or_default() += 1);
    }
    let is_word = |word: &str| {
        word.chars().count() > 1
            && (word.chars().all(is_han) || word.chars().all(|c| c.is_ascii_alphabetic()))
    };
    let mut rare: Vec<_> = holders
        .into_iter()
        .filter(|(word, count)| is_word(word) && (*count as f64) < RARE * records.len() as f64)
        .collect();
    rare.sort_unstable_by_key(|&(word, count)| (word.len(), count, word));

    let mut out = BufWriter::new(io::stdout().lock());
    for copy in first..first + copies {
        let (mut names, mut random) = (rare.clone(), fastrand::Rng::with_seed(copy as u64));
        if copy > 0 {
            names
                .chunk_by_mut(|a, b| a.0.len() == b.0.len())
                .flat_map(|run| run.chunks_mut(GROUP))
                .for_each(|group| random.shuffle(group));
        }
        let rename = |(from, holders): (&str, usize), to: &str| match holders {
            1 if copy > 0 => from.chars().take(1).chain(to.chars().skip(1)).collect(),
            _ => to.to_owned(),
        };
        let renamed: rustc_hash::FxHashMap<_, _> =
            rare.iter().zip(names).map(|(from, to)| (from.0, rename(*from, to.0))).collect();
        let join = |words: &[&str]| {
            words.iter().map(|word| renamed.get(word).map_or(*word, String::as_str)).collect()
        };
        for (record, [title, text]) in records.iter().zip(&words) {
            let time =
                record.time.map(|time| Time { seconds: time.seconds + copy * 30 * DAY, ..time });
            serde_json::to_writer(
                &mut out,
                &Record {
                    id: format!("{}-{copy}", record.id),
                    title: join(title),
                    time,
                    text: join(text),
                },
            )?;
            writeln!(out)?;
        }
    }
    Ok(out.flush()?)
}
