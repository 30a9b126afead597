//! Compiled kernels on disk. An entry is a magic line, a checksum of its key and code, and the code.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blake3::Hash;

const MAGIC: &[u8] = b"reduce-runtime kernel\n";
const EXTENSION: &str = "kernel";

/// A folder of compiled kernels. It is disposable: an entry that cannot be read is compiled again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
}

impl Cache {
    /// A cache in `folder`, of at most 256 MiB. The folder is made, private to the user, at the first write.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), max_bytes: 256 << 20 }
    }

    /// The folder that `REDUCE_CACHE_DIR` names, `None` if that is `off`, and otherwise
    /// `reduce-runtime` in the user's cache folder.
    pub fn from_env() -> Option<Self> {
        match std::env::var_os("REDUCE_CACHE_DIR").filter(|folder| !folder.is_empty()) {
            Some(folder) => (folder != "off").then(|| Self::new(folder)),
            None => dirs::cache_dir().map(|folder| Self::new(folder.join("reduce-runtime"))),
        }
    }

    /// The same cache with another limit, past which the least recently used entries go.
    #[must_use]
    pub fn with_max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// The folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn path(&self, key: &Hash) -> PathBuf {
        self.folder.join(format!("{key}.{EXTENSION}"))
    }

    pub(in crate::cuda) fn read(&self, key: &Hash) -> Option<Vec<u8>> {
        let (mut file, mut entry) = (File::open(self.path(key)).ok()?, Vec::new());
        file.read_to_end(&mut entry).ok()?;
        let (checksum, cubin) = entry.strip_prefix(MAGIC)?.split_at_checked(blake3::OUT_LEN)?;
        // A read-only cache still serves its entries.
        let _ = file.set_modified(SystemTime::now());
        (blake3::keyed_hash(key.as_bytes(), cubin) == *checksum).then(|| cubin.to_vec())
    }

    pub(in crate::cuda) fn write(&self, key: &Hash, cubin: &[u8]) -> io::Result<()> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;
        // What a killed writer leaves looks like an entry, and so goes in its turn.
        let (prefix, suffix) = (format!("{key}."), format!(".{EXTENSION}"));
        let mut file = tempfile::Builder::new().prefix(&prefix).suffix(&suffix).tempfile_in(&self.folder)?;
        file.write_all(&[MAGIC, blake3::keyed_hash(key.as_bytes(), cubin).as_bytes(), cubin].concat())?;
        file.persist(self.path(key))?.set_modified(SystemTime::now())?;
        self.trim()
    }

    fn trim(&self) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry.ok()?;
            let (path, about) = (entry.path(), entry.metadata().ok()?);
            (about.is_file() && has_entry_name(&path)).then_some((about.modified().ok()?, about.len(), path))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.filter_map(describe).collect();
        entries.sort_unstable();
        let mut bytes = 0;
        for (_, len, path) in entries.iter().rev() {
            bytes += len;
            if bytes > self.max_bytes && has_magic(path) {
                // Another process may have removed it.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn has_entry_name(path: &Path) -> bool {
    let key = path.file_prefix().map(|prefix| Hash::from_hex(prefix.as_encoded_bytes()));
    path.extension().is_some_and(|extension| extension == EXTENSION) && matches!(key, Some(Ok(_)))
}

fn has_magic(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == MAGIC
}
