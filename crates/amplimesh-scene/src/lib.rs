//! Runs a job: reads an object's files, bakes it, and writes the result.

mod object;
mod run;

pub use object::{Displace, MapSource, Object};
pub use run::{Baked, Output, Seconds, Stage, Subdivided, bake, subdivide};

/// Why a job failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings are wrong, whatever the files hold.
    #[error(transparent)]
    Settings(amplimesh::Error),
    /// A file is wrong, or the job that it makes is refused.
    #[error(transparent)]
    File(#[from] amplimesh_io::Error),
}

/// The result of a job.
pub type Result<T> = std::result::Result<T, Error>;
