use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use amplimesh::{HeightMap, MAX_MAP_SIDE, MAX_TEXELS};
use image::{DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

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
    let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format);
    let reader = reader.map_err(|cause| Error::reading(path, cause))?;
    let image = match reader.format() {
        Some(ImageFormat::Png) => decode_png(reader),
        Some(ImageFormat::Jpeg) => decode_jpeg(reader),
        _ => Err("a height map must be a PNG or a JPEG: save it as a 16-bit PNG".into()),
    };
    image.and_then(|image| heights(image, channel)).map_err(|message| Error::new(path, message))
}

type Reader = ImageReader<BufReader<File>>;

fn damaged(cause: impl Display) -> String {
    format!("the image is damaged or cut short ({}): save it again", cause.to_string().trim())
}

fn check_size(width: u32, height: u32) -> Result<(), String> {
    if u64::from(width) * u64::from(height) <= MAX_TEXELS && width.max(height) <= MAX_MAP_SIDE {
        return Ok(());
    }
    Err(format!(
        "the image is {width}x{height}, and the limit is {MAX_TEXELS} texels, and {MAX_MAP_SIDE} on a side: scale it down"
    ))
}

fn decode_png(mut reader: Reader) -> Result<DynamicImage, String> {
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(8 * MAX_TEXELS);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(damaged)?;
    check_size(decoder.dimensions().0, decoder.dimensions().1)?;
    DynamicImage::from_decoder(decoder).map_err(damaged)
}

/// `image` fills the missing part of a JPEG with grey, which would bake as a plateau.
fn decode_jpeg(reader: Reader) -> Result<DynamicImage, String> {
    let options = DecoderOptions::default().set_strict_mode(true).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(reader.into_inner(), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().map_or((0, 0), |(width, height)| (width as u32, height as u32));
    check_size(width, height)?;
    let is_grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    decoder.set_options(options.jpeg_set_out_colorspace(if is_grey { ColorSpace::Luma } else { ColorSpace::RGB }));
    let bytes = decoder.decode().map_err(damaged)?;
    let image = match is_grey {
        true => GrayImage::from_raw(width, height, bytes).map(DynamicImage::from),
        false => RgbImage::from_raw(width, height, bytes).map(DynamicImage::from),
    };
    image.ok_or_else(|| damaged("it has too few pixels"))
}

fn heights(image: DynamicImage, channel: Channel) -> Result<HeightMap, String> {
    let (width, height, color) = (image.width(), image.height(), image.color());
    let channels = usize::from(color.channel_count());
    let index = match channel {
        Channel::Alpha if color.has_alpha() => channels - 1,
        Channel::Alpha => return Err("the heights are to come from alpha, and the image has none".into()),
        _ if color.has_color() => channel as usize,
        _ => 0,
    };
    let texels = match image {
        DynamicImage::ImageLuma16(grey) => grey.into_raw(),
        image => match image.as_flat_samples_u16() {
            Some(wide) => wide.samples.chunks_exact(channels).map(|pixel| pixel[index]).collect(),
            None => image.as_bytes().chunks_exact(channels).map(|pixel| u16::from(pixel[index]) * 257).collect(),
        },
    };
    HeightMap::from_u16(width, height, texels).map_err(|cause| cause.to_string())
}
