//! From source to a cubin, through the cache. It needs no GPU and no driver.

use std::sync::atomic::{AtomicUsize, Ordering};

use blake3::Hash;
use rayon::prelude::*;

use super::cache::Cache;
use super::nvrtc::{MAJORS, Nvrtc};
use super::source;
use crate::cuda::driver;
use crate::cuda::schedule::profile::Profile;
use crate::cuda::schedule::tuning::variants;
use crate::cuda::schedule::variant::Inputs;
use crate::{Error, ReduceOp, Result};

/// The last option leaves out what the library's own kernels never use, which saves time.
const OPTIONS: [&str; 6] =
    ["--std=c++17", "-default-device", "--fmad=false", "--ftz=false", "--device-int128", "--minimal"];

/// Whose source is compiled.
#[derive(Clone, Copy, Debug)]
pub(in crate::cuda) enum Author {
    Library,
    User,
}

impl Author {
    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Library => &OPTIONS,
            Self::User => &OPTIONS[..OPTIONS.len() - 1],
        }
    }
}

/// Compiles CUDA C for one architecture.
#[derive(Debug)]
pub struct Compiler {
    architecture: u32,
    cache: Option<Cache>,
    cuda: Option<u32>,
    compiled: AtomicUsize,
}

impl Compiler {
    /// A compiler for a compute capability, such as 90 for sm_90, that uses [`Cache::from_env`].
    pub fn new(architecture: u32) -> Self {
        Self::with_cache(architecture, Cache::from_env())
    }

    /// A compiler with another cache, or with none.
    pub fn with_cache(architecture: u32, cache: Option<Cache>) -> Self {
        Self { architecture, cache, cuda: None, compiled: AtomicUsize::new(0) }
    }

    /// The same compiler for drivers of this major version of CUDA, such as 12, and later ones. Without it, kernels
    /// are for this machine's driver, or where there is none, for the newest NVRTC that is installed.
    #[must_use]
    pub fn for_cuda(self, major: u32) -> Self {
        Self { cuda: Some(major), ..self }
    }

    /// The compute capability.
    pub fn architecture(&self) -> u32 {
        self.architecture
    }

    /// How many times this compiler has run NVRTC.
    pub fn compilations(&self) -> usize {
        self.compiled.load(Ordering::Relaxed)
    }

    /// The cubin of your own source, from the cache if it is there.
    ///
    /// # Errors
    ///
    /// When NVRTC is needed and is missing, or refuses the source. A cache that cannot be written is no error.
    pub fn cubin(&self, source: &str) -> Result<Vec<u8>> {
        self.cached(source, Author::User).map_or_else(|| self.compile(source, Author::User), Ok)
    }

    /// Stores every kernel that a call of `M` on such `inputs` can need, so that a machine with a
    /// copy of the cache's folder needs no NVRTC. Views that keep more than six axes after adjacent
    /// ones merge are left out.
    ///
    /// # Errors
    ///
    /// As [`Self::cubin`], and when a kernel cannot be stored.
    pub fn precompile<M: ReduceOp>(&self, inputs: &Inputs) -> Result<()> {
        let no_cache =
            || Error::Cache("there is no cache to compile into; set REDUCE_CACHE_DIR to a folder".to_owned());
        let (cache, form) = (self.cache.as_ref().ok_or_else(no_cache)?, inputs.form());
        let sources = variants(Profile::of::<M>())?
            .into_iter()
            .map(|variant| source::kernel::<M>(&form, variant))
            .collect::<Result<Vec<_>>>()?;
        let failed =
            |cause: String| Error::Cache(format!("cannot store kernels in {}: {cause}", cache.folder().display()));
        let is_missing = |source: &&String| self.cached(source, Author::Library).is_none();
        sources.par_iter().filter(is_missing).try_for_each(|source| {
            let (key, cubin) = self.run_nvrtc(source, Author::Library)?;
            cache.write(&key, &cubin).map_err(|error| failed(error.to_string()))
        })?;
        sources.iter().find(is_missing).map_or(Ok(()), |_| Err(failed("they pass the cache's size limit".to_owned())))
    }

    /// Each major version of NVRTC has its own entries, since a driver cannot run a later one's.
    pub(in crate::cuda) fn key(&self, source: &str, author: Author, major: u32) -> Hash {
        blake3::hash(format!("sm_{} cuda_{major} {:?}\n{source}", self.architecture, author.options()).as_bytes())
    }

    fn newest(&self) -> u32 {
        self.cuda.or_else(|| driver::version().ok().map(|(major, _)| major)).unwrap_or(MAJORS[0])
    }

    pub(in crate::cuda) fn nvrtc(&self) -> Result<&'static Nvrtc> {
        Nvrtc::load(self.newest())
    }

    pub(in crate::cuda) fn cached(&self, source: &str, author: Author) -> Option<Vec<u8>> {
        let (cache, mut majors) = (self.cache.as_ref()?, MAJORS.into_iter().filter(|&major| major <= self.newest()));
        majors.find_map(|major| cache.read(&self.key(source, author, major)))
    }

    /// Compiles, and replaces any entry.
    pub(in crate::cuda) fn compile(&self, source: &str, author: Author) -> Result<Vec<u8>> {
        let (key, cubin) = self.run_nvrtc(source, author)?;
        // A full or read-only disk only costs the next process some time.
        let _ = self.cache.as_ref().map(|cache| cache.write(&key, &cubin));
        Ok(cubin)
    }

    fn run_nvrtc(&self, source: &str, author: Author) -> Result<(Hash, Vec<u8>)> {
        let nvrtc = self.nvrtc()?;
        self.compiled.fetch_add(1, Ordering::Relaxed);
        Ok((self.key(source, author, nvrtc.major()), nvrtc.cubin(source, author.options(), self.architecture)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_covers_the_options() {
        let compiler = Compiler::with_cache(90, None);
        assert_ne!(compiler.key("", Author::Library, 13), compiler.key("", Author::User, 13));
    }
}
