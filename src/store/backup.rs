//! The backup file: a line that names the format, and then checksummed records.
//!
//! A record is its length, its bytes, and a hash of those seeded with the hash before, so none can
//! be lost, repeated or moved. The first holds the settings, the rest a [`DumpRecord`] each, and an
//! empty one ends the file.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{DumpRecord, Emit, SavedSettings, codec, head::FORMAT};
use crate::error::{AtPath, Error, Result};

const MAGIC: &str = "granule backup format ";

impl BackupFile {
    /// Writes a dump into `file`, whose path is for messages.
    pub fn write(
        settings: &SavedSettings,
        file: &File,
        path: &Path,
        dump: impl FnOnce(Emit) -> Result<()>,
    ) -> Result<()> {
        let (mut out, mut hash) = (BufWriter::with_capacity(1 << 20, file), 0);
        writeln!(out, "{MAGIC}{FORMAT}").at(path)?;
        let mut write = |bytes: &[u8]| {
            hash = xxh3_64_with_seed(bytes, hash);
            let parts = [&(bytes.len() as u64).to_le_bytes(), bytes, &hash.to_le_bytes()];
            parts.iter().try_for_each(|part| out.write_all(part)).at(path)
        };
        write(&codec::encode(settings))?;
        dump(&mut |record| write(&codec::encode(&record.portable())))?;
        write(&[])?;
        out.flush().at(path)
    }
}

/// A backup, open for reading.
pub struct BackupFile {
    pub settings: SavedSettings,
    path: PathBuf,
    input: BufReader<File>,
    hash: u64,
    pub(super) format: u32,
}

impl BackupFile {
    /// Whether a file starts as a backup of any format does.
    pub fn resembles(path: &Path) -> io::Result<bool> {
        let mut start = Vec::new();
        File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
        Ok(MAGIC.as_bytes().starts_with(&start))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let refuse = |fault: &str| Err(Error::BadArgument(format!("{} {fault}", path.display())));
        // It is read twice, which a pipe cannot be.
        if !fs::metadata(path).at(path)?.is_file() {
            return refuse("is not a file: name one that `granule backup` wrote");
        }
        let (mut input, mut line) = (BufReader::new(File::open(path).at(path)?), Vec::new());
        (&mut input).take(64).read_until(b'\n', &mut line).at(path)?;
        let line = String::from_utf8_lossy(&line);
        let format = match line
            .strip_prefix(MAGIC)
            .and_then(|rest| rest.strip_suffix('\n')?.parse::<u32>().ok())
        {
            Some(known @ 1..=FORMAT) => known,
            Some(found) if found > FORMAT => {
                return refuse(&format!(
                    "has format {found}, and this granule reads format {FORMAT}: upgrade granule"
                ));
            }
            _ => return refuse("is not a granule backup, or its start is damaged"),
        };
        let mut backup = Self {
            settings: SavedSettings::default(),
            path: path.to_owned(),
            input,
            hash: 0,
            format,
        };
        backup.settings = backup.record()?.ok_or_else(|| backup.damaged("it is empty"))?;
        Ok(backup)
    }

    /// Reads a whole backup against its checksums, and counts its documents.
    pub fn verify(path: &Path) -> Result<u64> {
        let mut documents = 0;
        Self::open(path)?.records(&mut |record| {
            documents += u64::from(matches!(record, DumpRecord::Document(..)));
            Ok(())
        })?;
        Ok(documents)
    }

    /// Its records, which the caller knows the type of by its format.
    pub(super) fn for_each<T: DeserializeOwned>(
        mut self,
        visit: &mut dyn FnMut(T) -> Result<()>,
    ) -> Result<()> {
        while let Some(record) = self.record()? {
            visit(record)?;
        }
        match self.input.fill_buf().at(&self.path)?.is_empty() {
            true => Ok(()),
            false => Err(self.damaged("it goes on past its end")),
        }
    }

    fn record<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let length = self.number()?;
        if length > codec::LIMIT as u64 {
            return Err(self.damaged("a record has an impossible length"));
        }
        let mut bytes = Vec::new();
        (&mut self.input).take(length).read_to_end(&mut bytes).at(&self.path)?;
        self.hash = xxh3_64_with_seed(&bytes, self.hash);
        if self.number()? != self.hash {
            return Err(self.damaged("a record fails its checksum"));
        }
        let record = (length > 0).then(|| codec::decode(&bytes)).transpose();
        record.map_err(|why| self.damaged(&format!("a record cannot be read ({why})")))
    }

    fn number(&mut self) -> Result<u64> {
        let mut bytes = [0; 8];
        match self.input.read_exact(&mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(self.damaged("it is cut short"))
            }
            other => other.map(|()| u64::from_le_bytes(bytes)).at(&self.path),
        }
    }

    fn damaged(&self, fault: &str) -> Error {
        Error::DamagedBackup { path: self.path.clone(), fault: fault.into() }
    }
}
