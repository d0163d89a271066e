//! The page's port and token, which the store's folder keeps so that a bookmark outlives a restart.

use std::{fs, io::Write, path::Path};

use crate::{
    error::{AtPath, Error, Result},
    platform::files,
    store::LINK_FILE,
};

#[derive(Clone)]
pub struct Address {
    /// 0 is any that is free.
    pub port: u16,
    pub token: String,
}

impl Address {
    /// The one that was last served.
    pub fn saved(store: &Path) -> Option<Self> {
        let text = fs::read_to_string(store.join(LINK_FILE)).ok()?;
        let (port, token) = text.trim().split_once(' ')?;
        let sound = token.len() == 32 && token.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(Self { port: port.parse().ok().filter(|_| sound)?, token: token.into() })
    }

    /// With a token that nobody has seen.
    pub fn new(port: u16) -> Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|error| Error::Internal(format!("cannot make a secret token: {error}")))?;
        Ok(Self { port, token: format!("{:032x}", u128::from_le_bytes(secret)) })
    }

    pub fn save(&self, store: &Path) -> Result<()> {
        let path = store.join(LINK_FILE);
        let file = files::private_file().write(true).create(true).truncate(true).open(&path);
        file.and_then(|mut file| writeln!(file, "{} {}", self.port, self.token)).at(&path)
    }

    pub fn link(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }
}
