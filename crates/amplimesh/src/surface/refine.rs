//! One pass of refinement on topology alone.
//!
//! A face has one child per corner, which starts at that corner; a kept triangle has a fourth in its middle. Either
//! way the children of a face have four corners for each of its own, in the same order as the faces.

use std::sync::Arc;

use super::net::{Net, decay};
use super::rules::{Rules, Source};
use crate::mesh::NONE;
use crate::mesh::faces::Faces;

/// The first and last corner of the child face at `corner`.
#[inline]
fn child_corners(faces: &Faces, rules: Rules, corner: u32) -> (u32, u32) {
    let corners = faces.corners(faces.face(corner));
    if rules.keeps(corners.end - corners.start) {
        let first = 3 * corner + corners.start;
        (first, first + 2)
    } else {
        (4 * corner, 4 * corner + 3)
    }
}

/// The sizes of a face's children.
pub(crate) fn child_sizes(rules: Rules, size: u32) -> impl ExactSizeIterator<Item = u32> {
    if rules.keeps(size) { std::iter::repeat_n(3, 4) } else { std::iter::repeat_n(4, size as usize) }
}

/// What the refined net's corner `child` stands for in the coarse net.
#[inline]
pub(crate) fn source_of(faces: &Faces, rules: Rules, child: u32) -> Source {
    let face = faces.face(child / 4);
    let corners = faces.corners(face);
    let (corner, place) = if rules.keeps(corners.end - corners.start) {
        let offset = child - 4 * corners.start;
        if offset >= 9 {
            return Source::HalfEdge(corners.start + (offset + 1) % 3);
        }
        (corners.start + offset / 3, [0, 1, 3][offset as usize % 3])
    } else {
        (child / 4, child % 4)
    };
    match place {
        0 => Source::Corner(corner),
        1 => Source::HalfEdge(corner),
        2 => Source::Face(face),
        _ => Source::HalfEdge(faces.previous(corner)),
    }
}

impl Net {
    pub fn refine(&self, rules: Rules) -> Net {
        let faces = &self.faces;
        let sizes: Vec<u32> = faces.all().flat_map(|face| child_sizes(rules, faces.size(face))).collect();
        let count = 4 * faces.all_corners().len();
        let mut child = Net {
            faces: Arc::new(Faces::new(&sizes)),
            twins: vec![NONE; count],
            edge_sharpness: vec![0.0; count],
            point_sharpness: vec![0.0; count],
            chaikin: Vec::new(),
        };
        for half in faces.all_corners() {
            let first = child_corners(faces, rules, half).0 as usize;
            let second = child_corners(faces, rules, faces.next(half)).1 as usize;
            child.point_sharpness[first] = decay(self.point_sharpness[half as usize]);
            child.edge_sharpness[first] = self.refined_sharpness(half);
            child.edge_sharpness[second] = self.twin(half).map_or(f32::INFINITY, |twin| self.refined_sharpness(twin));
            let mut join = |a: usize, b: usize| (child.twins[a], child.twins[b]) = (b as u32, a as u32);
            if let Some(twin) = self.twin(half) {
                join(second, child_corners(faces, rules, twin).0 as usize);
            }
            let corners = faces.corners(faces.face(half));
            let middle = 4 * corners.start + 9 + (half - corners.start + 1) % 3;
            join(first + 1, if rules.keeps(corners.end - corners.start) { middle as usize } else { second - 1 });
        }
        if !self.chaikin.is_empty() {
            child.use_chaikin();
        }
        child
    }
}

/// Numbers for things that several corners share.
#[derive(Debug, Default)]
pub(crate) struct Labels {
    pub of_corner: Vec<u32>,
    /// The lowest corner with each label, or `NONE` if it has none.
    pub first_corner: Vec<u32>,
}

impl Labels {
    /// One label for each group that `members` lists, in the order of their lowest corners.
    pub fn of_groups<I: Iterator<Item = u32>>(faces: &Faces, members: impl Fn(u32) -> I) -> Self {
        let mut labels = Self { of_corner: vec![NONE; faces.all_corners().len()], first_corner: Vec::new() };
        for corner in faces.all_corners() {
            if labels.of_corner[corner as usize] == NONE {
                let label = labels.first_corner.len() as u32;
                members(corner).for_each(|member| labels.of_corner[member as usize] = label);
                labels.first_corner.push(corner);
            }
        }
        labels
    }

    pub fn of_points(net: &Net) -> Self {
        Self::of_groups(&net.faces, |corner| net.fan(corner))
    }

    pub fn of_edges(net: &Net) -> Self {
        Self::of_groups(&net.faces, |half| std::iter::once(half).chain(net.twin(half)))
    }

    /// Takes labels below `count` as they are.
    pub fn given(of_corner: Vec<u32>, count: usize) -> Self {
        let mut first_corner = vec![NONE; count];
        for (corner, &label) in of_corner.iter().enumerate().rev() {
            first_corner[label as usize] = corner as u32;
        }
        Self { of_corner, first_corner }
    }

    pub fn count(&self) -> usize {
        self.first_corner.len()
    }

    /// The refined net's edges: two for each of these, then those inside the faces.
    pub fn refine_edges(&self, points: &Labels, coarse: &Faces, refined: &Net, rules: Rules) -> Self {
        let mut of_corner = vec![NONE; refined.twins.len()];
        for half in coarse.all_corners() {
            let edge = self.of_corner[half as usize];
            let reversed =
                points.of_corner[half as usize] != points.of_corner[self.first_corner[edge as usize] as usize];
            let first = child_corners(coarse, rules, half).0 as usize;
            of_corner[first] = 2 * edge + u32::from(reversed);
            of_corner[child_corners(coarse, rules, coarse.next(half)).1 as usize] = 2 * edge + u32::from(!reversed);
            for inner in [first + 1, refined.twins[first + 1] as usize] {
                of_corner[inner] = 2 * self.count() as u32 + half;
            }
        }
        Self::given(of_corner, 2 * self.count() + coarse.all_corners().len())
    }
}
