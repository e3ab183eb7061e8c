//! Binary glTF 2.0, with one mesh of one primitive.

use std::fs::File;
use std::io;

use amplimesh::{Chunk, Size};
use bytemuck::{cast_slice, pod_read_unaligned};
use serde_json::{Value, json};

use crate::stream::{Streamer, write_at};

/// The format's lengths are 32-bit.
pub(crate) const MAX_BYTES: u64 = u32::MAX as u64;
/// The JSON needs the positions' box, so it is written last, into this much room.
const JSON_BYTES: usize = 2020;
/// The file's header, the JSON chunk, and the binary chunk's header.
const PREFIX_BYTES: u64 = 12 + 8 + JSON_BYTES as u64 + 8;

type Bounds = [[f32; 3]; 2];
const NO_BOUNDS: Bounds = [[f32::INFINITY; 3], [f32::NEG_INFINITY; 3]];

pub(crate) fn mesh_bytes(size: Size) -> u64 {
    PREFIX_BYTES + size.bytes()
}

/// Where the positions, normals, indices and UVs start in the binary chunk, and where it ends.
fn offsets(size: Size) -> [u64; 5] {
    [0, 12 * size.vertices, 24 * size.vertices, 24 * size.vertices + 12 * size.triangles, size.bytes()]
}

fn widen([mut low, mut high]: Bounds, points: &[[f32; 3]]) -> Bounds {
    for point in points {
        for axis in 0..3 {
            low[axis] = if point[axis] < low[axis] { point[axis] } else { low[axis] };
            high[axis] = if point[axis] > high[axis] { point[axis] } else { high[axis] };
        }
    }
    [low, high]
}

fn document(size: Size, [low, high]: Bounds) -> Value {
    const FLOAT: u32 = 5126;
    const UNSIGNED_INT: u32 = 5125;
    const VERTICES: u32 = 34962;
    const INDICES: u32 = 34963;
    let arrays = [
        ("VEC3", FLOAT, size.vertices, VERTICES),
        ("VEC3", FLOAT, size.vertices, VERTICES),
        ("SCALAR", UNSIGNED_INT, 3 * size.triangles, INDICES),
        ("VEC2", FLOAT, size.vertices, VERTICES),
    ];
    let (mut views, mut accessors, offsets) = (Vec::new(), Vec::new(), offsets(size));
    for (index, (kind, component, count, target)) in arrays.into_iter().take(3 + usize::from(size.has_uvs)).enumerate()
    {
        views.push(json!({"buffer": 0, "byteOffset": offsets[index], "byteLength": offsets[index + 1] - offsets[index], "target": target}));
        accessors.push(json!({"bufferView": index, "type": kind, "componentType": component, "count": count}));
    }
    accessors[0]["min"] = json!(low.map(f64::from));
    accessors[0]["max"] = json!(high.map(f64::from));
    let mut attributes = json!({"POSITION": 0, "NORMAL": 1});
    if size.has_uvs {
        attributes["TEXCOORD_0"] = json!(3);
    }
    json!({
        "asset": {"version": "2.0", "generator": "amplimesh"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 2}]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": size.bytes()}],
    })
}

/// The chunk's box, then its UVs with V pointing down the image, as glTF has it.
fn encode(chunk: &Chunk, bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(cast_slice(&widen(NO_BOUNDS, chunk.positions)));
    bytes.extend(chunk.uvs.iter().flat_map(|&[u, v]| bytemuck::cast::<_, [u8; 8]>([u, 1.0 - v])));
}

pub(crate) fn write_mesh(streamer: &mut Streamer, file: &mut File) -> io::Result<()> {
    let (size, mut bounds) = (streamer.size(), NO_BOUNDS);
    let [positions, normals, indices, uvs, _] = offsets(size).map(|offset| PREFIX_BYTES + offset);
    streamer.pass(0.0..1.0, encode, |chunk, bytes| {
        let (corners, flipped) = bytes.split_at(size_of::<Bounds>());
        if !chunk.positions.is_empty() {
            bounds = widen(bounds, &pod_read_unaligned::<Bounds>(corners));
        }
        write_at(file, positions + 12 * chunk.first_vertex, cast_slice(chunk.positions))?;
        write_at(file, normals + 12 * chunk.first_vertex, cast_slice(chunk.normals))?;
        write_at(file, indices + 12 * chunk.first_triangle, cast_slice(chunk.triangles))?;
        write_at(file, uvs + 8 * chunk.first_vertex, flipped)
    })?;

    let json = format!("{:JSON_BYTES$}", document(size, bounds).to_string());
    assert_eq!(json.len(), JSON_BYTES, "the JSON has a fixed shape, far smaller than its room");
    let [total, json_bytes, binary] =
        [mesh_bytes(size), JSON_BYTES as u64, size.bytes()].map(|length| (length as u32).to_le_bytes());
    let prefix: [&[u8]; 8] =
        [b"glTF", &2u32.to_le_bytes(), &total, &json_bytes, b"JSON", json.as_bytes(), &binary, b"BIN\0"];
    write_at(file, 0, &prefix.concat())
}
