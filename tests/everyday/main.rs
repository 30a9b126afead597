//! Everyday Rust, written as it would be without the attribute: jobs from five fields, and the constructs that they need.

#[macro_use]
#[path = "../common/bodies.rs"]
mod bodies;
#[path = "../common/mod.rs"]
mod common;

mod closures;
mod finance;
mod genomics;
mod graphics;
mod lending;
mod library;
mod references;
mod signals;
mod text;
