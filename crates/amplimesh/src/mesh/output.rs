/// Finished triangles.
///
/// Where UVs, normals or materials differ across an edge, its vertices are repeated with the same position bits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// One per vertex.
    pub positions: Vec<[f32; 3]>,
    /// One unit vector per vertex.
    pub normals: Vec<[f32; 3]>,
    /// One per vertex, or none if the cage has none.
    pub uvs: Vec<[f32; 2]>,
    /// Vertex indices, anticlockwise seen from outside.
    pub triangles: Vec<[u32; 3]>,
}

/// The exact size of a mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// The number of vertices.
    pub vertices: u64,
    /// The number of triangles.
    pub triangles: u64,
    /// Whether the vertices have UVs.
    pub has_uvs: bool,
}

impl Size {
    /// The memory that a [`Mesh`] of this size takes.
    pub fn bytes(&self) -> u64 {
        self.vertices * if self.has_uvs { 32 } else { 24 } + self.triangles * 12
    }
}

/// A run of a mesh's vertices and a run of its triangles. The triangles may use vertices of any chunk.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Chunk<'a> {
    /// The index in the whole mesh of this chunk's first vertex.
    pub first_vertex: u64,
    /// The index in the whole mesh of this chunk's first triangle.
    pub first_triangle: u64,
    /// As in [`Mesh`].
    pub positions: &'a [[f32; 3]],
    /// As in [`Mesh`].
    pub normals: &'a [[f32; 3]],
    /// As in [`Mesh`].
    pub uvs: &'a [[f32; 2]],
    /// Indices into the whole mesh's vertices.
    pub triangles: &'a [[u32; 3]],
}
