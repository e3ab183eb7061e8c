use std::path::Path;

use amplimesh::{HeightMap, MAX_MAP_SIDE, MAX_TEXELS};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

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
    matches!(ending(path).as_str(), "png" | "jpg" | "jpeg")
}

/// Reads a PNG or JPEG as data, at its full precision and with no gamma.
pub fn read_map(path: &Path, channel: Channel) -> Result<HeightMap> {
    let damaged = |cause| Error::new(path, format_args!("the image is damaged or cut short ({cause}): save it again"));
    let mut reader = ImageReader::open(path)
        .and_then(ImageReader::with_guessed_format)
        .map_err(|cause| Error::reading(path, cause))?;
    if !matches!(reader.format(), Some(ImageFormat::Png | ImageFormat::Jpeg)) {
        return Err(Error::new(path, "a height map must be a PNG or a JPEG: save it as a 16-bit PNG"));
    }
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(8 * MAX_TEXELS);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_TEXELS || width.max(height) > MAX_MAP_SIDE {
        let limit = format_args!("the limit is {MAX_TEXELS} texels, and {MAX_MAP_SIDE} on a side");
        return Err(Error::new(path, format_args!("the image is {width}x{height}, and {limit}: scale it down")));
    }

    let image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    let color = image.color();
    let channels = usize::from(color.channel_count());
    let index = match channel {
        Channel::Alpha if color.has_alpha() => channels - 1,
        Channel::Alpha => return Err(Error::new(path, "the heights are to come from alpha, and the image has none")),
        _ if color.has_color() => channel as usize,
        _ => 0,
    };
    let texels = match image {
        DynamicImage::ImageLuma16(grey) => grey.into_raw(),
        _ => match image.as_flat_samples_u16() {
            Some(wide) => wide.samples.chunks_exact(channels).map(|pixel| pixel[index]).collect(),
            None => image.as_bytes().chunks_exact(channels).map(|pixel| u16::from(pixel[index]) * 257).collect(),
        },
    };
    HeightMap::from_u16(width, height, texels).map_err(|cause| Error::new(path, cause))
}
