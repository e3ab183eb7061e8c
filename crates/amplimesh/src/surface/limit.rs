//! The point and the tangent plane that an irregular corner converges to.
//!
//! They are the leading left eigenvectors of the class's refinement matrix. Iterating finds them under every rule,
//! darts and quad/triangle joins included, where closed forms exist for only some.

use std::f64::consts::{PI, TAU};

use super::class::Stencils;
use super::net::Net;
use super::refine::Labels;

/// Per control point: its weight in the position, and in two tangents whose cross product points outward.
pub(crate) type Limit = Vec<[f32; 3]>;

const MAX_PASSES: usize = 64;

/// For corner 0 of a class whose first child, with the control points `child`, is of the same class.
pub(crate) fn limit_weights(net: &Net, points: &Labels, stencils: &Stencils, child: &[u32]) -> Limit {
    let mut weights = starting_weights(net, points);
    let mut coarser = weights.clone();
    for _ in 0..MAX_PASSES {
        coarser.fill([0.0; 3]);
        for (weight, &row) in weights.iter().zip(child).filter(|(weight, _)| **weight != [0.0; 3]) {
            for &(point, share) in stencils.row(row as usize) {
                (0..3).for_each(|index| coarser[point as usize][index] += weight[index] * f64::from(share));
            }
        }
        normalise(&mut coarser);
        let pairs = weights.as_flattened().iter().zip(coarser.as_flattened());
        let settled = pairs.into_iter().all(|(before, after)| (before - after).abs() < 1e-8);
        std::mem::swap(&mut weights, &mut coarser);
        if settled {
            break;
        }
    }
    weights.into_iter().map(|weight| weight.map(|share| share as f32)).collect()
}

/// The point itself, and one wave around it. That has the symmetry of the answer, so the waves of higher frequency,
/// which at high valence shrink almost as slowly, never enter.
fn starting_weights(net: &Net, points: &Labels) -> Vec<[f64; 3]> {
    let faces = &net.faces;
    let mut weights = vec![[0.0; 3]; points.count()];
    let centre = points.of_corner[0] as usize;
    weights[centre][0] = 1.0;
    let mut add = |corner: u32, along: f64, across: f64| {
        for (point, sign) in [(points.of_corner[corner as usize] as usize, 1.0), (centre, -1.0)] {
            weights[point][1] += sign * along;
            weights[point][2] += sign * across;
        }
    };
    let sector: Vec<u32> = net.smooth_sector(0).collect();
    let (first, last) = (sector[0], sector[sector.len() - 1]);
    let is_closed = net.turn_left(last) == Some(first);
    let step = if is_closed { TAU } else { PI } / sector.len() as f64;
    for (index, &corner) in sector.iter().enumerate() {
        let (far, opposite) = (faces.next(corner), faces.next(faces.next(corner)));
        let diagonal = (opposite != faces.previous(corner)).then_some((opposite, index as f64 + 0.5));
        for (corner, place) in [(far, index as f64)].into_iter().chain(diagonal) {
            add(corner, if is_closed { libm::cos(step * place) } else { 0.0 }, libm::sin(step * place));
        }
    }
    if !is_closed {
        let across = if sector.len() == 1 { 1.0 } else { 0.0 };
        add(faces.next(first), 1.0, across);
        add(faces.previous(last), -1.0, across);
    }
    weights
}

/// Makes the position's weights sum to one, and the tangents' weights sum to zero and be orthonormal.
fn normalise(weights: &mut [[f64; 3]]) {
    let sums = [0, 1, 2].map(|index| weights.iter().map(|weight| weight[index]).sum::<f64>());
    for weight in weights.iter_mut() {
        let position = weight[0] / sums[0];
        *weight = [position, weight[1] - sums[1] * position, weight[2] - sums[2] * position];
    }
    let dot =
        |weights: &[[f64; 3]], a: usize, b: usize| weights.iter().map(|weight| weight[a] * weight[b]).sum::<f64>();
    for tangent in [1, 2] {
        let overlap = if tangent == 2 { dot(weights, 1, 2) } else { 0.0 };
        weights.iter_mut().for_each(|weight| weight[tangent] -= overlap * weight[1]);
        let length = dot(weights, tangent, tangent).sqrt().max(f64::MIN_POSITIVE);
        weights.iter_mut().for_each(|weight| weight[tangent] /= length);
    }
}
