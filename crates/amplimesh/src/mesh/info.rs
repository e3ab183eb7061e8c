use super::NONE;
use super::adjacency::Adjacency;
use super::cage::Cage;
use super::faces::Faces;
use crate::error::Result;
use crate::settings::{Boundary, Scheme, SurfaceOptions, UvLinear};

/// A description of a cage.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CageInfo {
    /// Points that no face uses.
    pub unused_points: usize,
    /// Faces with 3 corners.
    pub triangles: usize,
    /// Faces with 4 corners.
    pub quads: usize,
    /// Faces with more.
    pub ngons: usize,
    /// Distinct edges.
    pub edges: usize,
    /// Edges that have one face.
    pub open_edges: usize,
    /// Edges that have more than two faces, or two that disagree on the winding.
    pub non_manifold_edges: usize,
    /// The lowest and highest corner of the box around the faces.
    pub bounds: [[f32; 3]; 2],
    /// The surface it would get.
    pub scheme: Scheme,
    /// The boundary rule it would get.
    pub boundary: Boundary,
    /// The UV rule it would get.
    pub uv_linear: UvLinear,
}

impl Cage<'_> {
    /// Describes the cage, and the surface that it would get with these options.
    pub fn info(&self, options: SurfaceOptions) -> Result<CageInfo> {
        self.validate()?;
        let faces = Faces::new(&self.face_sizes);
        let (adjacency, twins) = Adjacency::new(&faces, &self.indices, self.points.len());
        let edges = || faces.all_corners().filter(|&half| adjacency.first_on_edge[half as usize] == half);
        let open_edges = edges().filter(|&half| adjacency.is_open(half)).count();
        let with_size = |wanted: u32| self.face_sizes.iter().filter(|&&size| size.min(5) == wanted).count();
        let (scheme, boundary, uv_linear) = self.resolve(options);
        Ok(CageInfo {
            unused_points: adjacency.first_at_point.iter().filter(|&&corner| corner == NONE).count(),
            triangles: with_size(3),
            quads: with_size(4),
            ngons: with_size(5),
            edges: edges().count(),
            open_edges,
            non_manifold_edges: edges().filter(|&half| twins[half as usize] == NONE).count() - open_edges,
            bounds: self.bounds().map(Into::into),
            scheme,
            boundary,
            uv_linear,
        })
    }
}
