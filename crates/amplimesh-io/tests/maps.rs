//! Reading height maps.

use std::io::Cursor;

use amplimesh::HeightMap;
use amplimesh_io::{Channel, Result, read_map};
use image::{DynamicImage, ImageBuffer, ImageFormat, Luma, Rgba};

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// The ending is wrong on purpose for JPEGs: the contents decide.
fn read(bytes: &[u8], channel: Channel) -> Result<HeightMap> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("map.png"), bytes).unwrap();
    read_map(&folder.path().join("map.png"), channel)
}

#[test]
fn values_keep_their_precision_and_get_no_gamma() {
    let grey = encode(ImageBuffer::from_fn(2, 1, |x, _| Luma([1 + 30_000 * x as u16])), ImageFormat::Png);
    assert_eq!(read(&grey, Channel::Green).unwrap().range(), [1.0 / 65535.0, 30_001.0 / 65535.0]);
    let wide = encode(ImageBuffer::from_pixel(1, 1, Rgba([1u16, 2, 3, 4])), ImageFormat::Png);
    let narrow = encode(ImageBuffer::from_pixel(1, 1, Rgba([1u8, 2, 3, 4])), ImageFormat::Png);
    for (value, channel) in (1u8..).map(f32::from).zip([Channel::Red, Channel::Green, Channel::Blue, Channel::Alpha]) {
        assert_eq!(read(&wide, channel).unwrap().range()[0], value / 65535.0);
        assert_eq!(read(&narrow, channel).unwrap().range()[0], value / 255.0);
    }
    let jpeg = encode(ImageBuffer::from_pixel(9, 5, Luma([64u8])), ImageFormat::Jpeg);
    let map = read(&jpeg, Channel::Red).unwrap();
    assert_eq!((map.size(), map.range()), ([9, 5], [64.0 / 255.0; 2]));
}

#[test]
fn files_cut_short_are_refused() {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise = ImageBuffer::from_fn(64, 64, |_, _| Luma([rng.u8(..)]));
    for format in [ImageFormat::Png, ImageFormat::Jpeg] {
        let bytes = encode(noise.clone(), format);
        for tenths in 0..10 {
            assert!(read(&bytes[..bytes.len() * tenths / 10], Channel::Red).is_err(), "{format:?} at {tenths} tenths");
        }
    }
}

#[test]
fn an_image_past_the_limit_is_refused_from_its_header() {
    let mut jpeg = encode(ImageBuffer::from_pixel(8, 8, Luma([0u8])), ImageFormat::Jpeg);
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..frame + 9].fill(0xf0);
    assert!(read(&jpeg, Channel::Red).unwrap_err().message.contains("61680x61680"));
}
