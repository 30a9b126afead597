//! The CPU meaning of what a body can do, beyond the methods of numbers. `cuda/kernels` holds the GPU's.

#![allow(missing_docs, reason = "each twin is documented by the method that it stands for")]

pub mod checks;
pub mod containers;
pub mod copies;
pub mod extremes;
pub mod fallible;
pub mod field;
pub mod library;
pub mod loops;
pub mod monoids;
pub mod overloads;
pub mod resolution;
pub mod steps;
