//! Which corners share a point, and which half-edges share an edge.

use super::NONE;
use super::faces::Faces;

/// Disjoint groups of corners, each a list in ascending order.
#[derive(Debug, Default)]
pub(crate) struct Groups {
    next: Vec<u32>,
}

impl Groups {
    /// The members of a group from `first` on.
    #[inline]
    pub fn from(&self, first: u32) -> impl Iterator<Item = u32> + Clone {
        let some = |corner: u32| (corner != NONE).then_some(corner);
        std::iter::successors(some(first), move |&corner| some(self.next[corner as usize]))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Adjacency {
    /// For each point its lowest corner, or `NONE` if no face uses it.
    pub first_at_point: Vec<u32>,
    pub at_point: Groups,
    /// For each half-edge the lowest one on the same edge. An edge from a point to itself is never shared.
    pub first_on_edge: Vec<u32>,
    pub on_edge: Groups,
}

impl Adjacency {
    /// Also returns each half-edge's twin: the one opposite, where exactly two faces meet and agree on the winding.
    pub fn new(faces: &Faces, indices: &[u32], point_count: usize) -> (Self, Vec<u32>) {
        let mut first_at_point = vec![NONE; point_count];
        let mut next_at_point = vec![NONE; indices.len()];
        for (corner, &point) in indices.iter().enumerate().rev() {
            next_at_point[corner] = std::mem::replace(&mut first_at_point[point as usize], corner as u32);
        }

        let mut first_on_edge: Vec<u32> = faces.all_corners().collect();
        let mut next_on_edge = vec![NONE; indices.len()];
        let mut twins = vec![NONE; indices.len()];
        let at_point = Groups { next: next_at_point };
        // Each edge is settled at its lower end, where `seen` holds the newest half-edge towards each higher point.
        let mut seen = vec![(NONE, NONE); point_count];
        let mut edges = Vec::new();
        for (point, &first) in (0..).zip(&first_at_point) {
            edges.clear();
            for corner in at_point.from(first) {
                let previous = faces.previous(corner);
                let (ahead, behind) = (indices[faces.next(corner) as usize], indices[previous as usize]);
                let out = (ahead, corner);
                let pair = if corner < previous { [out, (behind, previous)] } else { [(behind, previous), out] };
                edges.extend(pair.into_iter().filter(|&(far, _)| far > point));
            }
            if !edges.is_sorted_by_key(|&(_, half)| half) {
                edges.sort_unstable_by_key(|&(_, half)| half);
            }
            for &(far, half) in &edges {
                let (near, earlier) = std::mem::replace(&mut seen[far as usize], (point, half));
                if near != point {
                    continue;
                }
                let first = first_on_edge[earlier as usize];
                (first_on_edge[half as usize], next_on_edge[earlier as usize]) = (first, half);
                if first != earlier {
                    (twins[first as usize], twins[earlier as usize]) = (NONE, NONE);
                } else if indices[half as usize] != indices[first as usize] && faces.face(half) != faces.face(first) {
                    (twins[first as usize], twins[half as usize]) = (half, first);
                }
            }
        }
        (Self { first_at_point, at_point, first_on_edge, on_edge: Groups { next: next_on_edge } }, twins)
    }

    /// Every corner at a point.
    #[inline]
    pub fn corners_at(&self, point: u32) -> impl Iterator<Item = u32> + Clone {
        self.at_point.from(self.first_at_point[point as usize])
    }

    /// Every half-edge on the same edge as `half`.
    #[inline]
    pub fn halves_with(&self, half: u32) -> impl Iterator<Item = u32> + Clone {
        self.on_edge.from(self.first_on_edge[half as usize])
    }

    /// Whether two points are in more than one face together, so that another might join them too.
    pub fn share_faces(&self, faces: &Faces, a: u32, b: u32) -> bool {
        let has_b = |corner: &u32| self.corners_at(b).any(|other| faces.face(other) == faces.face(*corner));
        self.corners_at(a).filter(has_b).nth(1).is_some()
    }

    /// Whether one face alone uses the edge.
    pub fn is_open(&self, half: u32) -> bool {
        self.halves_with(half).nth(1).is_none()
    }
}
