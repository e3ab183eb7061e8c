//! Reads cages and height maps, and writes meshes.
//!
//! A file is replaced only once its successor is complete, so a failed or killed run leaves the earlier one whole.

mod error;
mod glb;
mod maps;
mod model;
mod obj;
mod output;
mod ply;
mod stream;

pub use error::{Error, Result};
pub use maps::{Channel, is_map, read_map};
pub use model::{MapReference, Material, Model, read_model};
pub use output::{Format, Written, file_size, write_cage, write_mesh};

#[cfg(target_endian = "big")]
compile_error!("the binary writers copy numbers as they lie in memory, which must be little-endian");
