use std::ops::Range;

/// Which corners make up which face. A corner's index also names the half-edge that leaves it.
#[derive(Debug)]
pub(crate) enum Faces {
    /// This many, and nothing else: walking them takes arithmetic, not memory.
    Triangles(u32),
    Quads(u32),
    Mixed {
        starts: Vec<u32>,
        face_of: Vec<u32>,
    },
}

impl Faces {
    pub fn new(sizes: &[u32]) -> Self {
        if sizes.iter().all(|&size| size == 4) {
            return Self::Quads(sizes.len() as u32);
        }
        if sizes.iter().all(|&size| size == 3) {
            return Self::Triangles(sizes.len() as u32);
        }
        let mut starts = Vec::with_capacity(sizes.len() + 1);
        let mut face_of = Vec::with_capacity(sizes.iter().sum::<u32>() as usize);
        for (face, &size) in (0..).zip(sizes) {
            starts.push(face_of.len() as u32);
            face_of.extend(std::iter::repeat_n(face, size as usize));
        }
        starts.push(face_of.len() as u32);
        Self::Mixed { starts, face_of }
    }

    pub fn all(&self) -> Range<u32> {
        match self {
            Self::Triangles(count) | Self::Quads(count) => 0..*count,
            Self::Mixed { starts, .. } => 0..starts.len() as u32 - 1,
        }
    }

    pub fn all_corners(&self) -> Range<u32> {
        match self {
            Self::Triangles(count) => 0..3 * count,
            Self::Quads(count) => 0..4 * count,
            Self::Mixed { face_of, .. } => 0..face_of.len() as u32,
        }
    }

    #[inline(always)]
    pub fn corners(&self, face: u32) -> Range<u32> {
        match self {
            Self::Triangles(_) => 3 * face..3 * face + 3,
            Self::Quads(_) => 4 * face..4 * face + 4,
            Self::Mixed { starts, .. } => starts[face as usize]..starts[face as usize + 1],
        }
    }

    #[inline(always)]
    pub fn size(&self, face: u32) -> u32 {
        let corners = self.corners(face);
        corners.end - corners.start
    }

    #[inline(always)]
    pub fn face(&self, corner: u32) -> u32 {
        match self {
            Self::Triangles(_) => corner / 3,
            Self::Quads(_) => corner / 4,
            Self::Mixed { face_of, .. } => face_of[corner as usize],
        }
    }

    #[inline(always)]
    pub fn next(&self, corner: u32) -> u32 {
        let corners = self.corners(self.face(corner));
        std::hint::select_unpredictable(corner + 1 == corners.end, corners.start, corner + 1)
    }

    #[inline(always)]
    pub fn previous(&self, corner: u32) -> u32 {
        let corners = self.corners(self.face(corner));
        std::hint::select_unpredictable(corner == corners.start, corners.end, corner) - 1
    }
}
