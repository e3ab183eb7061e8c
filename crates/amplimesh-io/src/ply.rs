//! Binary little-endian PLY.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use amplimesh::{Cage, Chunk, Size};
use bytemuck::{bytes_of, cast_slice};

use crate::stream::{Streamer, write_at};

/// A count, and three indices.
const FACE_BYTES: usize = 13;

fn header(vertices: u64, floats: &[&str], faces: u64, lists: &str) -> String {
    let floats: String = floats.iter().flat_map(|name| ["property float ", name, "\n"]).collect();
    format!(
        "ply\nformat binary_little_endian 1.0\nelement vertex {vertices}\n{floats}element face {faces}\n{lists}end_header\n"
    )
}

fn vertex_properties(size: Size) -> &'static [&'static str] {
    &["x", "y", "z", "nx", "ny", "nz", "s", "t"][..if size.has_uvs { 8 } else { 6 }]
}

fn mesh_header(size: Size) -> String {
    header(size.vertices, vertex_properties(size), size.triangles, "property list uchar uint vertex_indices\n")
}

pub(crate) fn mesh_bytes(size: Size) -> u64 {
    mesh_header(size).len() as u64 + size.bytes() + size.triangles
}

fn encode(chunk: &Chunk, stride: usize, bytes: &mut Vec<u8>) {
    bytes.resize(chunk.positions.len() * stride + chunk.triangles.len() * FACE_BYTES, 3);
    let (vertices, faces) = bytes.split_at_mut(chunk.positions.len() * stride);
    for (index, (record, (position, normal))) in
        vertices.chunks_exact_mut(stride).zip(chunk.positions.iter().zip(chunk.normals)).enumerate()
    {
        record[..12].copy_from_slice(bytes_of(position));
        record[12..24].copy_from_slice(bytes_of(normal));
        if let Some(uv) = chunk.uvs.get(index) {
            record[24..32].copy_from_slice(bytes_of(uv));
        }
    }
    for (record, triangle) in faces.as_chunks_mut::<FACE_BYTES>().0.iter_mut().zip(chunk.triangles) {
        record[1..].copy_from_slice(bytes_of(triangle));
    }
}

pub(crate) fn write_mesh(streamer: &mut Streamer, file: &mut File) -> io::Result<()> {
    let size = streamer.size();
    let (header, stride) = (mesh_header(size), 4 * vertex_properties(size).len());
    file.write_all(header.as_bytes())?;
    let vertex_offset = |vertex: u64| header.len() as u64 + vertex * stride as u64;
    streamer.pass(
        0.0..1.0,
        |chunk, bytes| encode(chunk, stride, bytes),
        |chunk, bytes| {
            let (vertices, faces) = bytes.split_at(chunk.positions.len() * stride);
            write_at(file, vertex_offset(chunk.first_vertex), vertices)?;
            write_at(file, vertex_offset(size.vertices) + chunk.first_triangle * FACE_BYTES as u64, faces)
        },
    )
}

/// Polygons stay whole, with their UVs per corner. Holes are left out.
pub(crate) fn write_cage(cage: &Cage, file: &mut File) -> io::Result<()> {
    let mut is_hole = vec![false; cage.face_sizes.len()];
    cage.holes.iter().for_each(|&face| is_hole[face as usize] = true);
    let faces = || cage.faces().zip(&is_hole).filter(|(_, is_hole)| !**is_hole).map(|(corners, _)| corners);
    // Some readers know only one-byte counts.
    let (count, width) = if cage.face_sizes.iter().all(|&size| size < 128) { ("uchar", 1) } else { ("uint", 4) };
    let mut lists = format!("property list {count} uint vertex_indices\n");
    lists.extend(cage.uvs.as_ref().map(|_| format!("property list {count} float texcoord\n")));

    let mut out = BufWriter::with_capacity(1 << 20, file);
    out.write_all(header(cage.points.len() as u64, &["x", "y", "z"], faces().count() as u64, &lists).as_bytes())?;
    out.write_all(cast_slice(&cage.points))?;
    for corners in faces() {
        out.write_all(&corners.len().to_le_bytes()[..width])?;
        out.write_all(cast_slice(&cage.indices[corners.clone()]))?;
        if let Some(uvs) = &cage.uvs {
            out.write_all(&(2 * corners.len()).to_le_bytes()[..width])?;
            corners.into_iter().try_for_each(|corner| out.write_all(bytes_of(&uvs.at(corner as u32))))?;
        }
    }
    out.flush()
}
