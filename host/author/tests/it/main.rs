//! What needs no compiler. The black-box tests build projects.

#![allow(clippy::unwrap_used)]

mod freshness;
mod wit;
