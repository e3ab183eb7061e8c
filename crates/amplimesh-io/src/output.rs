//! Chooses a writer, checks that the result will fit, and replaces the file in one step.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use amplimesh::{Cage, Plan, Scheme, Settings, Size};
use atomic_write_file::AtomicWriteFile;

use crate::error::{Error, Result};
use crate::model::{Material, ending};
use crate::stream::Streamer;
use crate::{glb, obj, ply};

/// A format that meshes are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary glTF.
    Glb,
    /// Wavefront OBJ.
    Obj,
    /// Binary PLY.
    Ply,
}

impl Format {
    /// The format that a path's ending names.
    pub fn of(path: &Path) -> Result<Self> {
        match ending(path).as_str() {
            "glb" => Ok(Self::Glb),
            "obj" => Ok(Self::Obj),
            "ply" => Ok(Self::Ply),
            _ => Err(Error::new(path, "the output's ending picks its format: end it in .glb, .obj or .ply")),
        }
    }
}

/// A finished file.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Written {
    /// Its size.
    pub bytes: u64,
    /// How much of the time went on dicing, which overlaps writing.
    pub dicing: Duration,
}

fn gib(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 30)
}

/// The size that a mesh's file would have: exact for the binary formats, and a low estimate for OBJ.
/// A mesh past the format's limit is refused.
pub fn file_size(path: &Path, size: Size) -> Result<u64> {
    match Format::of(path)? {
        Format::Obj => Ok(obj::least_bytes(size)),
        Format::Ply => Ok(ply::mesh_bytes(size)),
        Format::Glb if glb::mesh_bytes(size) <= glb::MAX_BYTES => Ok(glb::mesh_bytes(size)),
        Format::Glb => {
            let need = format!("{} triangles need {:.1} GiB", size.triangles, gib(glb::mesh_bytes(size)));
            Err(Error::new(path, need + ", and GLB holds 4 GiB: write a .ply, lower the level or ask for longer edges"))
        }
    }
}

/// Streams a plan's mesh to a file. `progress` is told the share that is done.
pub fn write_mesh(path: &Path, plan: &Plan, progress: &(dyn Fn(f32) + Sync)) -> Result<Written> {
    let least_bytes = file_size(path, plan.size())?;
    let write = match Format::of(path)? {
        Format::Glb => glb::write_mesh,
        Format::Obj => obj::write_mesh,
        Format::Ply => ply::write_mesh,
    };
    let mut streamer = Streamer { plan, progress, dicing: Duration::ZERO };
    let bytes = replace(path, least_bytes, |file| write(&mut streamer, file))?;
    Ok(Written { bytes, dicing: streamer.dicing })
}

/// Writes a cage, and returns the file's size. Only OBJ holds all of it: PLY has no creases, and GLB only triangles.
pub fn write_cage(path: &Path, cage: &Cage, materials: &[Material], libraries: &[PathBuf]) -> Result<u64> {
    cage.validate().map_err(|cause| Error::new(path, cause))?;
    let least_bytes = 4 * cage.indices.len() as u64 + 12 * cage.points.len() as u64;
    match Format::of(path)? {
        Format::Obj => replace(path, least_bytes, |file| {
            obj::write_cage(cage, materials, &obj::library_names(path, libraries), file)
        }),
        Format::Ply => replace(path, least_bytes, |file| ply::write_cage(cage, file)),
        Format::Glb => {
            let mut settings = Settings::level(0);
            settings.surface.scheme = Some(Scheme::Linear);
            let plan = Plan::new(cage, &settings).map_err(|cause| Error::new(path, cause))?;
            Ok(write_mesh(path, &plan, &|_| ())?.bytes)
        }
    }
}

fn replace(path: &Path, least_bytes: u64, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<u64> {
    let attempt = || {
        // Write through a link, rather than over it.
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        if let Ok(old) = target.metadata()
            && (!old.is_file() || old.permissions().readonly())
        {
            return Err(io::Error::other("it is read-only, or not an ordinary file: choose another name"));
        }
        let folder = target.parent().filter(|folder| folder.is_dir());
        let free = fs4::available_space(
            folder.ok_or_else(|| io::Error::other("its folder does not exist: create that first"))?,
        )?;
        if least_bytes > free {
            let sizes = format!("it needs {:.1} GiB, and the disk has {:.1} GiB free", gib(least_bytes), gib(free));
            return Err(io::Error::other(sizes + ": make room, lower the level or ask for longer edges"));
        }
        let mut file = AtomicWriteFile::open(&target)?;
        write(file.as_file_mut())?;
        let bytes = file.as_file().metadata()?.len();
        file.commit().map(|()| bytes)
    };
    attempt().map_err(|cause| Error::new(path, format_args!("cannot write it: {cause}")))
}
