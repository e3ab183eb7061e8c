use std::path::{Path, PathBuf};

use amplimesh::{Cage, Wrap};

use crate::error::{Error, Result};
use crate::maps::Channel;
use crate::obj;

/// What a model file holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// Its faces, all objects and groups together.
    pub cage: Cage<'static>,
    /// What [`Cage::materials`] refers to.
    pub materials: Vec<Material>,
    /// The files that define the materials.
    pub libraries: Vec<PathBuf>,
    /// What was left out or could not be found, for the user to read.
    pub notices: Vec<String>,
}

/// A named material.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Material {
    /// Empty for the faces that were given none.
    pub name: String,
    /// Its height map. An error here matters only to a job that uses the map.
    pub displacement: Option<Result<MapReference>>,
}

/// A height map that a file names, with what the file says about it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MapReference {
    /// The image.
    pub path: PathBuf,
    /// Where the heights are in it.
    pub channel: Channel,
    /// As in [`amplimesh::Displacement`].
    pub scale: Option<f32>,
    /// As in [`amplimesh::Displacement`].
    pub midlevel: Option<f32>,
    /// As in [`amplimesh::Displacement`].
    pub wrap: Option<Wrap>,
}

/// The file name's ending, in lower case.
pub(crate) fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Reads a model, in the format that its ending names.
pub fn read_model(path: &Path) -> Result<Model> {
    match ending(path).as_str() {
        "obj" => obj::read(path),
        _ => Err(Error::new(path, "a model must be an OBJ file, ending in .obj: export it as one")),
    }
}
