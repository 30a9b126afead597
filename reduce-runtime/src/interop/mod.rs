//! Other libraries' data and transports, each behind its feature.

#[cfg(feature = "arrow")]
pub mod arrow;
#[cfg(feature = "candle")]
pub mod candle;
#[cfg(feature = "cuda")]
mod cust;
#[cfg(feature = "datafusion")]
pub mod datafusion;
#[cfg(feature = "mpi")]
pub mod mpi;
#[cfg(feature = "serde")]
pub mod saved;
