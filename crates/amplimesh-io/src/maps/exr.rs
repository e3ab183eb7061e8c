//! OpenEXR: the first layer's data window, at its largest size.

use std::io::Seek;

use amplimesh::HeightMap;
use exr::meta::MetaData;
use exr::prelude::{ReadChannels, ReadLayers, ReadSpecificChannel, Vec2};

use super::{Channel, Decoded, Source, check_size, damaged};

/// The channel with the asked name, in any layer; else `Y`, or the only one that is not alpha.
fn choose(names: &[String], channel: Channel) -> Result<&String, String> {
    let is = |name: &str, letter: &str| name.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case(letter));
    let named = |letter: &str| names.iter().filter(|name| is(name, letter)).min_by_key(|name| name.len());
    let others: Vec<&String> = names.iter().filter(|name| !is(name, "A")).collect();
    let grey = named("Y")
        .or(others.first().copied().filter(|_| others.len() == 1))
        .or(names.first().filter(|_| names.len() == 1));
    let found = named(["R", "G", "B", "A"][channel as usize]).or(grey.filter(|_| channel != Channel::Alpha));
    found.ok_or_else(|| format!("none of its channels {names:?} is clearly the height: save that one alone"))
}

pub(super) fn read(mut source: Source, channel: Channel) -> Decoded {
    let meta = MetaData::read_from_buffered(&mut source, false).map_err(damaged)?;
    let header = meta.headers.first().ok_or_else(|| damaged("it has no layer"))?;
    let [width, height] =
        [header.layer_size.0, header.layer_size.1].map(|side| u32::try_from(side).unwrap_or(u32::MAX));
    check_size(width, height)?;
    let names: Vec<String> = header.channels.list.iter().map(|channel| channel.name.to_string()).collect();
    source.rewind().map_err(damaged)?;

    let image = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .specific_channels()
        .required(choose(&names, channel)?.as_str())
        .collect_pixels(
            |size: Vec2<usize>, _| (size.0, vec![0.0; size.area()]),
            |(width, texels): &mut (usize, Vec<f32>), at: Vec2<usize>, (value,): (f32,)| {
                texels[at.1 * *width + at.0] = value
            },
        )
        .first_valid_layer()
        .all_attributes()
        .from_buffered(source)
        .map_err(damaged)?;
    HeightMap::from_f32(width, height, image.layer_data.channel_data.pixels.1).map_err(|cause| cause.to_string())
}
