//! Reading only what has been appended to a file of JSON Lines.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use xxhash_rust::xxh3::Xxh3;

/// A shorter file is read whole, which costs little.
const LEAST_BYTES: u64 = 1 << 20;

/// How far a file was read.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Mark {
    /// Of its text as UTF-8, and their hash.
    pub bytes: u64,
    pub hash: u64,
    pub lines: u64,
    /// Its records, readable or not.
    pub rows: u32,
}

/// A place in a file from which to read on. The default is its start.
#[derive(Clone, Default)]
pub struct Tail {
    pub(super) mark: Mark,
    hasher: Box<Xxh3>,
    in_line: bool,
}

impl Tail {
    /// Only if every byte before the mark is as it was. Those of a packed file, or of one in another
    /// encoding, never are.
    pub fn at(path: &Path, mark: Mark) -> Option<Self> {
        let mut start = BufReader::with_capacity(1 << 18, File::open(path).ok()?.take(mark.bytes));
        let mut hasher = Box::<Xxh3>::default();
        while let some @ [_, ..] = start.fill_buf().ok()? {
            hasher.update(some);
            let count = some.len();
            start.consume(count);
        }
        (hasher.digest() == mark.hash).then_some(Self { mark, hasher, in_line: false })
    }

    /// Moves past a line, and returns its number.
    pub(super) fn pass(&mut self, line: &[u8]) -> u64 {
        self.hasher.update(line);
        self.in_line = !line.ends_with(b"\n");
        self.mark.bytes += line.len() as u64;
        self.mark.lines += 1;
        self.mark.lines
    }

    /// `None` within a line, which may go on.
    pub(super) fn end(self) -> Option<Mark> {
        let mark = Mark { hash: self.hasher.digest(), ..self.mark };
        (!self.in_line && mark.bytes >= LEAST_BYTES).then_some(mark)
    }
}
