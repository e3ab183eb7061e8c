//! Height maps. A file's contents decide its format, not its ending.

mod exr;
mod raster;
mod tiff;

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use amplimesh::HeightMap;
use image::{ImageFormat, ImageReader};

use crate::error::{Error, Result};
use crate::model::ending;

/// Which of an image's channels holds the heights. In a grey image the three colours are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Channel {
    #[default]
    Red,
    Green,
    Blue,
    Alpha,
}

/// Whether the path's ending names an image that [`read_map`] reads.
pub fn is_map(path: &Path) -> bool {
    matches!(ending(path).as_str(), "png" | "jpg" | "jpeg" | "exr" | "tif" | "tiff")
}

/// Reads a PNG, JPEG, EXR or TIFF as data, at its full precision and with no gamma.
pub fn read_map(path: &Path, channel: Channel) -> Result<HeightMap> {
    let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format);
    let reader = reader.map_err(|cause| Error::reading(path, cause))?;
    let map = match reader.format() {
        Some(ImageFormat::Png) => raster::read_png(reader, channel),
        Some(ImageFormat::Jpeg) => raster::read_jpeg(reader.into_inner(), channel),
        Some(ImageFormat::OpenExr) => exr::read(reader.into_inner(), channel),
        Some(ImageFormat::Tiff) => tiff::read(reader.into_inner(), channel),
        _ => Err("a height map must be a PNG, JPEG, EXR or TIFF: save it as a 16-bit PNG or an EXR".into()),
    };
    map.map_err(|message| Error::new(path, message))
}

type Source = BufReader<File>;
/// A map, or what is wrong with its file.
type Decoded = Result<HeightMap, String>;

impl Channel {
    /// Its place among a pixel's samples, which are grey or red, green and blue, and then perhaps alpha.
    fn index(self, samples: usize) -> Result<usize, String> {
        match (self, samples) {
            (Self::Alpha, 1 | 3) => Err("the heights are to come from alpha, and the image has none".into()),
            (Self::Alpha, 2) => Ok(1),
            (_, 1 | 2) => Ok(0),
            _ => Ok(self as usize),
        }
    }
}

fn damaged(cause: impl Display) -> String {
    format!("the image is damaged or cut short ({}): save it again", cause.to_string().trim())
}

fn check_size(width: u32, height: u32) -> Result<(), String> {
    HeightMap::check_size(width, height).map_err(|cause| cause.to_string())
}
