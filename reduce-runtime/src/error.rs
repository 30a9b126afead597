//! The one error type.

/// What went wrong, with what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is wrong: an axis, a length, a shape, an offset or a name.
    #[error("{0}")]
    Input(String),

    /// The monoid has a mistake that rustc cannot see, such as two functions that call each other.
    #[error("the monoid cannot be translated to CUDA: {0}")]
    Untranslatable(String),

    /// On the GPU, a body did what panics on the CPU. The GPU stays usable.
    #[error("the monoid faulted on the GPU: {0}; run it on the CPU to see the line")]
    Fault(&'static str),

    /// NVRTC is missing, or does not fit the GPU or the driver.
    #[error("{0}")]
    Nvrtc(String),

    /// NVRTC refused the source.
    #[error("NVRTC could not compile the kernel:\n{log}")]
    Compile {
        /// NVRTC's own messages.
        log: String,
    },

    /// This machine has no NVIDIA driver, or one that is too old.
    #[error("{0}")]
    NoDriver(String),

    /// A call to the CUDA driver failed.
    #[error("{call} failed with CUDA error {code} ({name}): {advice}")]
    Driver {
        /// The driver's function.
        call: &'static str,
        /// The raw `CUresult`.
        code: u32,
        /// The driver's name for the code.
        name: String,
        /// What to do.
        advice: String,
    },

    /// A kernel that was compiled ahead of time could not be stored.
    #[error("{0}")]
    Cache(String),
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;
