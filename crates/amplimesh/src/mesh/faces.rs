use std::ops::Range;

/// Which corners make up which face. A corner's index also names the half-edge that leaves it.
#[derive(Debug, Default)]
pub(crate) struct Faces {
    starts: Vec<u32>,
    face_of: Vec<u32>,
}

impl Faces {
    pub fn new(sizes: &[u32]) -> Self {
        let mut starts = Vec::with_capacity(sizes.len() + 1);
        let mut face_of = Vec::with_capacity(sizes.iter().sum::<u32>() as usize);
        for (face, &size) in (0..).zip(sizes) {
            starts.push(face_of.len() as u32);
            face_of.extend(std::iter::repeat_n(face, size as usize));
        }
        starts.push(face_of.len() as u32);
        Self { starts, face_of }
    }

    pub fn all(&self) -> Range<u32> {
        0..self.starts.len() as u32 - 1
    }

    pub fn all_corners(&self) -> Range<u32> {
        0..self.face_of.len() as u32
    }

    #[inline]
    pub fn corners(&self, face: u32) -> Range<u32> {
        self.starts[face as usize]..self.starts[face as usize + 1]
    }

    #[inline]
    pub fn size(&self, face: u32) -> u32 {
        let corners = self.corners(face);
        corners.end - corners.start
    }

    #[inline]
    pub fn face(&self, corner: u32) -> u32 {
        self.face_of[corner as usize]
    }

    #[inline]
    pub fn next(&self, corner: u32) -> u32 {
        let corners = self.corners(self.face(corner));
        if corner + 1 == corners.end { corners.start } else { corner + 1 }
    }

    #[inline]
    pub fn previous(&self, corner: u32) -> u32 {
        let corners = self.corners(self.face(corner));
        if corner == corners.start { corners.end - 1 } else { corner - 1 }
    }
}
