//! Refines a whole cage, by the same rules that build its patches.

use rayon::prelude::*;

use super::Surface;
use super::net::Net;
use super::refine::{Labels, child_sizes, source_of};
use super::rules::{Rules, Source};
use crate::error::{Result, ensure};
use crate::memory;
use crate::mesh::NONE;
use crate::mesh::cage::{Attribute, Cage, Crease, INFINITELY_SHARP, MAX_CORNERS, SharpPoint};
use crate::settings::{Boundary, SurfaceOptions};

/// The working memory per corner of the result.
const BYTES_PER_CORNER: u64 = 96;

/// Values on the points of a net.
struct Channel<const N: usize> {
    rules: Rules,
    net: Net,
    points: Labels,
    edges: Labels,
    values: Vec<[f32; N]>,
}

impl<const N: usize> Channel<N> {
    /// The refined points are the old ones, then one per edge, then one per face that is not a kept triangle.
    fn refine(&self) -> Self {
        let Self { rules, net, points, edges, values } = self;
        let faces = &net.faces;
        let centred: Vec<u32> = faces.all().filter(|&face| !rules.keeps(faces.size(face))).collect();
        let (first_edge, first_face) = (points.count(), points.count() + edges.count());
        let mut centre_of = vec![NONE; faces.all().len()];
        (first_face as u32..).zip(&centred).for_each(|(label, &face)| centre_of[face as usize] = label);

        let value = |index: usize| {
            let source = match index {
                _ if index >= first_face => Source::Face(centred[index - first_face]),
                _ if index >= first_edge => Source::HalfEdge(edges.first_corner[index - first_edge]),
                _ if points.first_corner[index] == NONE => return values[index],
                _ => Source::Corner(points.first_corner[index]),
            };
            let mut sum = [0.0; N];
            rules.weights(net, source, &mut |corner, weight| {
                let value = values[points.of_corner[corner as usize] as usize];
                (0..N).for_each(|axis| sum[axis] += weight * f64::from(value[axis]));
            });
            sum.map(|coordinate| coordinate as f32)
        };
        let label = |corner: u32| match source_of(faces, *rules, corner) {
            Source::Corner(corner) => points.of_corner[corner as usize],
            Source::HalfEdge(half) => first_edge as u32 + edges.of_corner[half as usize],
            Source::Face(face) => centre_of[face as usize],
        };
        let count = first_face + centred.len();
        let ((refined, refined_edges), (refined_points, refined_values)) = rayon::join(
            || {
                let refined = net.refine(*rules);
                let refined_edges = edges.refine_edges(points, faces, &refined, *rules);
                (refined, refined_edges)
            },
            || {
                let labels = (0..4 * faces.all_corners().end).into_par_iter().map(label).collect();
                (Labels::given(labels, count), (0..count).into_par_iter().map(value).collect())
            },
        );
        Self { rules: *rules, net: refined, points: refined_points, edges: refined_edges, values: refined_values }
    }

    fn refined(self, level: u32) -> Self {
        (0..level).fold(self, |channel, _| channel.refine())
    }
}

/// The cage after `level` passes of refinement. It has the same limit surface: creases, holes, materials, UVs and
/// options carry over. The cage's own points keep their indices.
pub fn subdivide(cage: &Cage, level: u32, options: SurfaceOptions) -> Result<Cage<'static>> {
    let surface = Surface::new(cage, options)?;
    let (topology, rules) = (&surface.topology, surface.topology.rules);
    let corners = topology.indices.len() as f64 * 4f64.powf(level.into());
    ensure!(
        corners <= MAX_CORNERS as f64,
        TooBig,
        "level {level} makes {corners:.3e} corners, over the limit of {MAX_CORNERS}: lower the level"
    );
    memory::reserve(corners as u64 * BYTES_PER_CORNER, || format!("subdividing to level {level}"))?;

    let uvs = surface.uvs.as_ref().map(|uvs| {
        let index = |corner: u32| uvs.attribute.indices[corner as usize];
        let points = Labels::of_groups(&uvs.net.faces, |corner| {
            topology.adjacency.corners_at(topology.point(corner)).filter(move |&other| index(other) == index(corner))
        });
        let values = points.first_corner.iter().map(|&corner| uvs.attribute.at(corner)).collect();
        let rules = Rules { smooth: uvs.smooth, ..rules };
        let refined =
            Channel { rules, net: uvs.net.clone(), points, edges: Labels::of_edges(&uvs.net), values }.refined(level);
        Attribute { values: refined.values.into(), indices: refined.points.of_corner.into() }
    });
    // As in OpenSubdiv, a face that doubles back along an edge that it shares makes a new edge.
    let stands_alone = |half: u32| topology.doubles_back(half) && topology.adjacency.halves_with(half).count() > 2;
    let Channel { net, points, edges, values, .. } = Channel {
        rules,
        net: topology.net.clone(),
        points: Labels::given(topology.indices.clone(), surface.points.len()),
        edges: Labels::of_groups(&topology.net.faces, |half| {
            topology
                .adjacency
                .halves_with(half)
                .filter(move |&other| other == half || !stands_alone(half) && !stands_alone(other))
        }),
        values: surface.points.clone(),
    }
    .refined(level);

    let coarse = &topology.net.faces;
    let descendants =
        |face: u32| if level == 0 { 1 } else { child_sizes(rules, coarse.size(face)).len() << (2 * level - 2) };
    let ancestors = || coarse.all().flat_map(|face| std::iter::repeat_n(face, descendants(face)));
    let point = |corner: u32| points.of_corner[corner as usize];
    let creases = edges.first_corner.iter().filter(|&&half| net.twin(half).is_some()).map(|&half| Crease {
        points: [point(half), point(net.faces.next(half))],
        sharpness: net.edge_sharpness[half as usize].min(INFINITELY_SHARP),
    });
    let is_implied = |corner: u32| {
        surface.boundary == Boundary::EdgeAndCorner && topology.adjacency.corners_at(point(corner)).count() == 1
    };
    let sharp =
        points.first_corner.iter().filter(|&&corner| corner != NONE && net.point_sharpness[corner as usize] > 0.0);
    let sharp_points = sharp.filter(|&&corner| !is_implied(corner)).map(|&corner| SharpPoint {
        point: point(corner),
        sharpness: net.point_sharpness[corner as usize].min(INFINITELY_SHARP),
    });
    // The faces that `None` leaves out are now holes.
    let boundary = if surface.boundary == Boundary::None { Boundary::EdgeOnly } else { surface.boundary };
    Ok(Cage {
        uvs,
        normals: None,
        materials: ancestors().map_while(|face| surface.materials.get(face as usize).copied()).collect(),
        creases: creases.filter(|crease| crease.sharpness > 0.0).collect(),
        sharp_points: sharp_points.collect(),
        holes: (0..)
            .zip(ancestors())
            .filter(|&(_, face)| !topology.has_surface[face as usize])
            .map(|(hole, _)| hole)
            .collect(),
        chaikin_creases: cage.chaikin_creases,
        smooth_triangles: cage.smooth_triangles,
        options: SurfaceOptions {
            scheme: Some(surface.scheme),
            boundary: Some(boundary),
            uv_linear: Some(surface.uv_linear),
        },
        face_sizes: net.faces.all().map(|face| net.faces.size(face)).collect(),
        points: values.into(),
        indices: points.of_corner.into(),
    })
}
