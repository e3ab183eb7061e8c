/// Why a job was refused. Each message names the cause and the way out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The cage is malformed, or does not suit the surface.
    #[error("{0}")]
    Cage(String),
    /// A setting is out of range, or needs another that is missing.
    #[error("{0}")]
    Settings(String),
    /// A height map is malformed, or the cage cannot take it.
    #[error("{0}")]
    Map(String),
    /// The result would not fit its indices or the machine's memory.
    #[error("{0}")]
    TooBig(String),
}

/// The result of anything that can refuse its input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns early with an error of the given kind unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::$kind(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
