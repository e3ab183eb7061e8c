//! PNG and JPEG.

use amplimesh::{HeightMap, MAX_TEXELS};
use image::{DynamicImage, GrayImage, ImageDecoder, ImageReader, RgbImage};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Channel, Decoded, Source, check_size, damaged};

pub(super) fn read_png(mut reader: ImageReader<Source>, channel: Channel) -> Decoded {
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(8 * MAX_TEXELS);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(damaged)?;
    check_size(decoder.dimensions().0, decoder.dimensions().1)?;
    heights(DynamicImage::from_decoder(decoder).map_err(damaged)?, channel)
}

/// `image` fills the missing part of a JPEG with grey, which would bake as a plateau.
pub(super) fn read_jpeg(source: Source, channel: Channel) -> Decoded {
    let options = DecoderOptions::default().set_strict_mode(true).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(source, options);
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
    heights(image.ok_or_else(|| damaged("it has too few pixels"))?, channel)
}

fn heights(image: DynamicImage, channel: Channel) -> Decoded {
    let (width, height, color) = (image.width(), image.height(), image.color());
    let channels = usize::from(color.channel_count());
    let index = channel.index(channels)?;
    let texels = match image {
        DynamicImage::ImageLuma16(grey) => grey.into_raw(),
        image => match image.as_flat_samples_u16() {
            Some(wide) => wide.samples.chunks_exact(channels).map(|pixel| pixel[index]).collect(),
            None => image.as_bytes().chunks_exact(channels).map(|pixel| u16::from(pixel[index]) * 257).collect(),
        },
    };
    HeightMap::from_u16(width, height, texels).map_err(|cause| cause.to_string())
}
