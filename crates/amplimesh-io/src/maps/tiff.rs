//! TIFF: the first image.

use amplimesh::{HeightMap, MAX_TEXELS};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::{ColorType, TiffError};

use super::{Channel, Decoded, Source, check_size, damaged};

fn explain(cause: TiffError) -> String {
    match cause {
        TiffError::UnsupportedError(kind) => {
            format!("this kind of TIFF is not supported ({kind}): save it as an EXR or a PNG")
        }
        _ => damaged(cause),
    }
}

pub(super) fn read(source: Source, channel: Channel) -> Decoded {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = usize::try_from(16 * MAX_TEXELS).unwrap_or(usize::MAX);
    limits.intermediate_buffer_size = limits.decoding_buffer_size;
    let mut decoder = Decoder::new(source).map_err(explain)?.with_limits(limits);
    let (width, height) = decoder.dimensions().map_err(explain)?;
    check_size(width, height)?;
    let color = decoder.colortype().map_err(explain)?;
    let is_plain = matches!(
        color,
        ColorType::Gray(_) | ColorType::GrayA(_) | ColorType::RGB(_) | ColorType::RGBA(_) | ColorType::Multiband { .. }
    );
    if !is_plain || ![8, 16, 32, 64].contains(&color.bit_depth()) {
        return Err(format!("its pixels are {color:?}: save it as grey or RGB, with 8, 16 or 32 bits"));
    }

    let mut samples = DecodingResult::U8(Vec::new());
    let layout = decoder.read_image_to_buffer(&mut samples).map_err(explain)?;
    let (count, per_pixel) = (width as usize * height as usize, usize::from(color.num_samples()));
    let index = channel.index(per_pixel)?;
    let (first, step) = if layout.planes > 1 { (index * count, 1) } else { (index, per_pixel) };
    macro_rules! pick {
        ($samples:expr, $convert:expr) => {
            $samples.into_iter().skip(first).step_by(step).take(count).map($convert).collect()
        };
    }
    // Signed and wide integers are elevations, not shades of grey.
    let floats = match samples {
        DecodingResult::U8(samples) => return integers(width, height, pick!(samples, |value| u16::from(value) * 257)),
        DecodingResult::U16(samples) => return integers(width, height, pick!(samples, |value| value)),
        DecodingResult::U32(samples) => pick!(samples, |value| value as f32),
        DecodingResult::U64(samples) => pick!(samples, |value| value as f32),
        DecodingResult::I8(samples) => pick!(samples, f32::from),
        DecodingResult::I16(samples) => pick!(samples, f32::from),
        DecodingResult::I32(samples) => pick!(samples, |value| value as f32),
        DecodingResult::I64(samples) => pick!(samples, |value| value as f32),
        DecodingResult::F16(samples) => pick!(samples, f32::from),
        DecodingResult::F32(samples) => pick!(samples, |value| value),
        DecodingResult::F64(samples) => pick!(samples, |value| value as f32),
    };
    HeightMap::from_f32(width, height, floats).map_err(|cause| cause.to_string())
}

fn integers(width: u32, height: u32, texels: Vec<u16>) -> Decoded {
    HeightMap::from_u16(width, height, texels).map_err(|cause| cause.to_string())
}
