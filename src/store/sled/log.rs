//! sled's data file, as it lies on the disk.
//!
//! It is a log, cut into segments that lie in the file's slots in any order. A *position* counts
//! bytes of the log, and an *offset* bytes of the file. A segment is a header and then messages,
//! each with its CRC.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use itertools::iproduct;
use sled::{MAX_MSG_HEADER_LEN, SEG_HEADER_LEN, Serialize};

pub const DATA_FILE: &str = "db";
/// Where sled notes the size of a segment.
pub const CONF_FILE: &str = "conf";
/// Opening costs a read for each segment. A page of up to 20 values must also fit in a quarter of
/// one, or it goes to a file that sled never syncs.
const SEGMENT: u64 = 2 << 20;
/// That of formats 1 and 2.
pub const OLD_SEGMENT: u64 = 512 << 10;

/// Kinds of message: one that sled skips, and one that ends a segment.
const CANCELED: u8 = 1;
const CAP: u8 = 2;
/// The page of the message that opens a transaction.
const MANIFEST: u64 = u64::MAX - 666;

pub fn segment_size(dir: &Path) -> u64 {
    let old = format!("segment_size: {OLD_SEGMENT}\n");
    match fs::read(dir.join(CONF_FILE)) {
        Ok(conf) if conf.starts_with(old.as_bytes()) => OLD_SEGMENT,
        _ => SEGMENT,
    }
}

pub struct Log {
    pub file: File,
    pub segment: u64,
}

#[derive(Clone, Copy)]
pub struct Header {
    pub offset: u64,
    pub position: u64,
    /// The log had been written this far, to the end of a transaction, when the segment was begun.
    pub stable: u64,
}

/// How far a segment reads.
pub struct Reach {
    pub position: u64,
    /// Whether it stops at a transaction that failed.
    pub failed: bool,
}

struct Message {
    kind: u8,
    page: u64,
    length: usize,
}

impl Log {
    pub fn open(dir: &Path) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(dir.join(DATA_FILE))?;
        Ok(Self { file, segment: segment_size(dir) })
    }

    /// The start of the segment that has a position, or of the slot that has an offset.
    pub fn floor(&self, at: u64) -> u64 {
        at - at % self.segment
    }

    pub fn slots(&self) -> io::Result<impl Iterator<Item = u64> + use<>> {
        Ok((0..self.file.metadata()?.len()).step_by(self.segment as usize))
    }

    /// Past the end of the file there are zeros, as there are for sled.
    pub fn read(&self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length as usize);
        (&self.file).seek(SeekFrom::Start(offset))?;
        (&self.file).take(length).read_to_end(&mut bytes)?;
        bytes.resize(length as usize, 0);
        Ok(bytes)
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start(offset))?;
        (&self.file).write_all(bytes)
    }

    /// `None` if the slot is blank or garbled. The fields are inverted, so that zeros are no header.
    pub fn header(&self, offset: u64) -> io::Result<Option<Header>> {
        let bytes = self.read(offset, SEG_HEADER_LEN as u64)?;
        let field = |at: usize| i64::deserialize(&mut &bytes[at..]).unwrap_or(0) ^ i64::MAX;
        let sound = bytes[..4] == (!crc(&[&bytes[4..]])).to_le_bytes();
        Ok(sound.then(|| Header {
            offset,
            position: field(4) as u64,
            stable: field(12).wrapping_add(1) as u64,
        }))
    }

    pub fn reach(&self, header: Header) -> io::Result<Reach> {
        Ok(self.walk(&self.read(header.offset, self.segment)?, header, SEG_HEADER_LEN))
    }

    fn walk(&self, bytes: &[u8], header: Header, mut at: usize) -> Reach {
        let failed = loop {
            match self.message(bytes, header, at) {
                Some(Message { kind: CANCELED, page: MANIFEST, .. }) => break true,
                Some(Message { kind, length, .. }) if kind != CAP => at += length,
                None if at + MAX_MSG_HEADER_LEN <= bytes.len() => break false,
                _ => return Reach { position: header.position + self.segment, failed: false },
            }
        };
        Reach { position: header.position + at as u64, failed }
    }

    /// A message is a CRC, its kind, three varints (length, segment and page), and its body.
    fn message(&self, bytes: &[u8], header: Header, at: usize) -> Option<Message> {
        let head = bytes.get(at..at + MAX_MSG_HEADER_LEN)?;
        let mut rest = &head[5..];
        let mut varint = || u64::deserialize(&mut rest).ok();
        let (length, segment, page) = (varint()?, varint()?, varint()?);
        let head = &head[..head.len() - rest.len()];
        let body = bytes[at + head.len()..].get(..usize::try_from(length).ok()?)?;
        let sound = head[4] != 0
            && segment == header.position / self.segment
            && head[..4] == (!crc(&[body, &head[4..]])).to_le_bytes();
        sound.then_some(Message { kind: head[4], page, length: head.len() + body.len() })
    }

    /// Writes a message with no meaning but its kind, `length` bytes long in all.
    fn pad(&self, header: Header, at: u64, kind: u8, length: u64) -> io::Result<()> {
        let head = |(body, page): (u64, u64)| {
            let varints = [body, header.position / self.segment, page].map(|n| n.serialize());
            ([vec![kind], varints.concat()].concat(), vec![0; body as usize])
        };
        // The page's width makes up for the lengths that a wider varint steps over.
        let mut choices = iproduct!(length.saturating_sub(16)..length, [0, 1000]).map(head);
        let fits = choices.find(|(head, body)| (4 + head.len() + body.len()) as u64 == length);
        let Some((head, body)) = fits else { return Ok(()) };
        let sum = (!crc(&[&body, &head])).to_le_bytes();
        self.write(header.offset + at - header.position, &[&sum[..], &head, &body].concat())
    }

    /// Ends a segment early.
    pub fn cap(&self, header: Header, position: u64) -> io::Result<()> {
        self.pad(header, position, CAP, MAX_MSG_HEADER_LEN as u64)
    }

    /// sled only cancels the opening message of a transaction that fails, and would replay the half
    /// that was written. A tear there makes it discard all that follows.
    pub fn tear(&self, header: Header, position: u64) -> io::Result<()> {
        self.write(header.offset + position - header.position, &[0; 5])?;
        self.file.sync_all()
    }

    /// Readies a damaged log for a replay from one position. Up to `whole`, a bad message is
    /// canceled, since sled would give up the rest of its segment or of the log.
    pub fn mend(&self, from: u64, whole: u64) -> io::Result<()> {
        for offset in self.slots()? {
            let replayed = |header: &Header| header.position >= self.floor(from);
            let Some(header) = self.header(offset)?.filter(replayed) else { continue };
            let within = |at: u64| at.saturating_sub(header.position).min(self.segment) as usize;
            let (bytes, mut next) = (self.read(offset, self.segment)?, Some(SEG_HEADER_LEN));
            while let Some(at) = next {
                let Reach { position, failed } = self.walk(&bytes, header, at);
                if failed && position >= whole {
                    self.tear(header, position)?;
                }
                let bad = within(position);
                // The end of what is replayed is left torn, so that its transaction is dropped whole.
                next = (bad + 1..within(whole))
                    .find(|at| self.message(&bytes, header, *at).is_some())
                    .or((bad < within(from)).then(|| within(from)));
                if let Some(next) = next {
                    self.pad(header, position, CANCELED, (next - bad) as u64)?;
                }
            }
        }
        Ok(())
    }
}

pub fn crc(pieces: &[&[u8]]) -> u32 {
    let mut crc = flate2::Crc::new();
    pieces.iter().for_each(|piece| crc.update(piece));
    crc.sum()
}
