//! The topology that subdivision works on: faces, how they join, and how sharp the joins are.
//!
//! A net has no list of points. A point is a fan of corners, so every net is a manifold: where a cage is not, its net
//! falls apart along infinitely sharp edges, and the parts follow the same curves.

use std::sync::Arc;

use crate::mesh::NONE;
use crate::mesh::faces::Faces;

#[derive(Clone, Debug)]
pub(crate) struct Net {
    pub faces: Arc<Faces>,
    /// Per half-edge: the one opposite, or `NONE`.
    pub twins: Vec<u32>,
    /// Per half-edge. Infinite wherever there is no twin.
    pub edge_sharpness: Vec<f32>,
    /// Per corner; the same throughout a fan.
    pub point_sharpness: Vec<f32>,
    /// Per half-edge under Chaikin's rule, else empty: the sharpness that its first half has after refinement.
    pub chaikin: Vec<f32>,
}

/// An edge, seen from the point at one end.
#[derive(Clone, Copy)]
pub(crate) struct Spoke {
    /// A corner at the other end.
    pub far: u32,
    pub sharpness: f32,
    /// The sharpness at this end after refinement.
    pub refined_sharpness: f32,
}

pub(crate) fn decay(sharpness: f32) -> f32 {
    (sharpness - 1.0).max(0.0)
}

pub(crate) fn is_semi_sharp(sharpness: f32) -> bool {
    sharpness > 0.0 && sharpness.is_finite()
}

impl Net {
    #[inline]
    pub fn twin(&self, half: u32) -> Option<u32> {
        Some(self.twins[half as usize]).filter(|&twin| twin != NONE)
    }

    /// The next corner anticlockwise about the same point.
    #[inline]
    pub fn turn_left(&self, corner: u32) -> Option<u32> {
        self.twin(self.faces.previous(corner))
    }

    /// The next corner clockwise about the same point.
    #[inline]
    pub fn turn_right(&self, corner: u32) -> Option<u32> {
        self.twin(corner).map(|twin| self.faces.next(twin))
    }

    /// The corners about a point, anticlockwise, as far as `crossable` half-edges lead from `corner`.
    /// A closed ring starts at `corner`.
    #[inline]
    pub fn sector(&self, corner: u32, crossable: impl Fn(u32) -> bool + Clone) -> impl Iterator<Item = u32> + Clone {
        let mut first = corner;
        while let Some(right) = self.turn_right(first).filter(|_| crossable(first)) {
            first = right;
            if first == corner {
                break;
            }
        }
        std::iter::successors(Some(first), move |&at| {
            self.turn_left(at).filter(|&left| left != first && crossable(left))
        })
    }

    /// All the corners about a point.
    #[inline]
    pub fn fan(&self, corner: u32) -> impl Iterator<Item = u32> + Clone {
        self.sector(corner, |_| true)
    }

    /// The corners about a point between two infinitely sharp edges.
    pub fn smooth_sector(&self, corner: u32) -> impl Iterator<Item = u32> + Clone {
        self.sector(corner, |half| self.edge_sharpness[half as usize].is_finite())
    }

    /// The edges at a point.
    pub fn spokes(&self, corner: u32) -> impl Iterator<Item = Spoke> + Clone {
        self.fan(corner).flat_map(|at| {
            let sharpness = self.edge_sharpness[at as usize];
            let out = Spoke { far: self.faces.next(at), sharpness, refined_sharpness: self.refined_sharpness(at) };
            let previous = self.faces.previous(at);
            let last = Spoke { far: previous, sharpness: f32::INFINITY, refined_sharpness: f32::INFINITY };
            std::iter::once(out).chain(self.twin(previous).is_none().then_some(last))
        })
    }

    /// The sharpness of a half-edge's first half after refinement.
    #[inline]
    pub fn refined_sharpness(&self, half: u32) -> f32 {
        self.chaikin.get(half as usize).copied().unwrap_or_else(|| decay(self.edge_sharpness[half as usize]))
    }

    /// Whether just two faces surround the point, and so share both their edges there.
    pub fn is_between_two_faces(&self, corner: u32) -> bool {
        self.turn_left(corner).is_some_and(|left| self.turn_right(corner) == Some(left))
    }

    /// Makes each half-edge without a twin infinitely sharp.
    pub fn sharpen_unjoined_edges(&mut self) {
        for (half, _) in self.twins.iter().enumerate().filter(|&(_, &twin)| twin == NONE) {
            self.edge_sharpness[half] = f32::INFINITY;
            if let Some(refined) = self.chaikin.get_mut(half) {
                *refined = f32::INFINITY;
            }
        }
    }

    /// Switches to Chaikin's rule: a semi-sharp edge takes a quarter of its sharpness from the others at its end.
    pub fn use_chaikin(&mut self) {
        let blend = |half: u32| {
            let own = self.edge_sharpness[half as usize];
            if !is_semi_sharp(own) {
                return own;
            }
            let others = self.fan(half).filter(|&other| other != half).map(|other| self.edge_sharpness[other as usize]);
            let (sum, count) = others
                .filter(|&other| is_semi_sharp(other))
                .fold((0.0, 0.0), |(sum, count), other| (sum + other, count + 1.0));
            decay(if count > 0.0 { 0.75 * own + 0.25 * sum / count } else { own })
        };
        self.chaikin = self.faces.all_corners().map(blend).collect();
    }
}
