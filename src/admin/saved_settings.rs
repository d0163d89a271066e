//! A store's settings and word lists, into a backup and out of one.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use crate::{
    error::{AtPath, Result},
    formats,
    settings::Settings,
    store::{SETTINGS_FILE, SavedSettings, StoreFolder},
};

/// The settings that may name a file.
const LISTS: [&str; 2] = ["dictionary", "stop_words"];

/// The file that a setting names, and where in the text its name stands.
fn list_file(toml: &str, setting: &str) -> Option<(PathBuf, std::ops::Range<usize>)> {
    let table = toml::de::DeTable::parse(toml).ok()?;
    let value = table.get_ref().get(setting)?;
    Some((value.get_ref().as_str()?.into(), value.span()))
}

pub fn save_settings(dir: &Path) -> Result<SavedSettings> {
    // Settings that cannot be used would make a backup that cannot be restored.
    Settings::load(dir)?.config(dir)?;
    let path = dir.join(SETTINGS_FILE);
    let toml = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Ok(SavedSettings::default());
        }
        other => formats::decode(&other.at(&path)?),
    };
    let mut lists = Vec::new();
    for setting in LISTS {
        if let Some(path) = list_file(&toml, setting).map(|(name, _)| dir.join(name)) {
            lists.push((setting.to_owned(), fs::read(&path).at(&path)?));
        }
    }
    Ok(SavedSettings { toml: Some(toml), lists })
}

/// The files to put in the store's folder. Nothing is written outside it: a word list from
/// elsewhere that is no longer as it was gets a place inside, and its setting is changed to match.
pub fn settings_files(saved: &SavedSettings, dir: &Path) -> Vec<(String, Vec<u8>)> {
    let (mut files, mut toml) = (BTreeMap::new(), saved.toml.clone().unwrap_or_default());
    for (setting, bytes) in
        saved.lists.iter().filter(|(setting, _)| LISTS.contains(&setting.as_str()))
    {
        let Some((path, span)) = list_file(&toml, setting) else { continue };
        if path.is_absolute()
            && !path.starts_with(dir)
            && path.is_file()
            && fs::read(&path).is_ok_and(|now| now == *bytes)
        {
            continue;
        }
        let mut name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        while name.is_empty()
            || StoreFolder::reserves(&name)
            || files.get(&name).is_some_and(|other| other != bytes)
        {
            name = format!("{setting}-{name}");
        }
        if path != Path::new(&name) {
            toml.replace_range(span, &toml::Value::from(name.as_str()).to_string());
        }
        files.insert(name, bytes.clone());
    }
    // Other settings than the backup's would have the tree rebuilt.
    if saved.toml.is_some() || dir.join(SETTINGS_FILE).exists() {
        files.insert(SETTINGS_FILE.into(), toml.into_bytes());
    }
    files.into_iter().collect()
}
