//! Makes JSON of what programs write as JSON: `NaN`, `Infinity`, and half of an emoji. It also cuts
//! a string that is past the limit, so that it costs only its own record.

use std::io::{self, BufRead, Read};

use crate::formats::limits;

pub struct Mended<R> {
    text: R,
    ready: io::Cursor<Vec<u8>>,
    /// How much of the open string has gone by.
    string: Option<u64>,
}

impl<R: BufRead> Mended<R> {
    pub fn new(text: R) -> Self {
        Self { text, ready: io::Cursor::default(), string: None }
    }

    fn mend(&mut self, mut rest: &[u8]) {
        let out = self.ready.get_mut();
        let unit = |text: &[u8]| {
            u16::from_str_radix(str::from_utf8(text.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok()
        };
        while let Some(&byte) = rest.first() {
            let odd = || {
                [&b"NaN"[..], b"Infinity", b"-Infinity"]
                    .into_iter()
                    .find(|odd| rest.starts_with(odd))
            };
            let (length, replacement) = match (self.string, byte) {
                (None, b'N' | b'I' | b'-') if let Some(odd) = odd() => {
                    (odd.len(), Some(&b"null"[..]))
                }
                (None, _) | (_, b'"') => (1, None),
                (_, b'\\') => match (unit(rest), rest.get(6..).and_then(unit)) {
                    (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, None),
                    (Some(0xd800..0xe000), _) => (6, Some(&b""[..])),
                    (unit, _) => (if unit.is_some() { 6 } else { 2.min(rest.len()) }, None),
                },
                _ => (memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len()), None),
            };
            let past = self.string.is_some_and(|taken| taken > limits::DOCUMENT.bytes);
            if !past || byte == b'"' {
                out.extend(replacement.unwrap_or(&rest[..length]));
            }
            // An escape counts as the one byte that it stands for at the least.
            self.string = match (byte, self.string) {
                (b'"', open) => open.xor(Some(0)),
                (_, open) => {
                    open.map(|taken| taken + if byte == b'\\' { 1 } else { length as u64 })
                }
            };
            rest = &rest[length..];
        }
    }
}

impl<R: BufRead> Read for Mended<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        /// A piece ends after a comma or a space, which is inside no escape, character or word.
        const PIECE: u64 = 1 << 16;
        while self.ready.position() as usize == self.ready.get_ref().len() {
            let mut piece = Vec::new();
            if self.text.by_ref().take(PIECE).read_to_end(&mut piece)? == 0 {
                break;
            }
            for byte in self.text.by_ref().take(PIECE).bytes() {
                if matches!(*piece.push_mut(byte?), b',' | b' ') {
                    break;
                }
            }
            self.ready = io::Cursor::default();
            self.mend(&piece);
        }
        self.ready.read(buffer)
    }
}
