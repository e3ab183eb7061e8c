//! Ear clipping that keeps every corner, so that neighbouring faces still meet.

use glam::{DVec2, DVec3, Vec3};

/// The polygon seen along its mean normal, anticlockwise.
fn flatten(polygon: &[Vec3]) -> Vec<DVec2> {
    let local = |index: usize| polygon[index % polygon.len()].as_dvec3() - polygon[0].as_dvec3();
    let normal: DVec3 = (0..polygon.len()).map(|index| local(index).cross(local(index + 1))).sum();
    let normal = normal.normalize_or(DVec3::Z);
    let x = normal.any_orthonormal_vector();
    (0..polygon.len()).map(|index| DVec2::new(local(index).dot(x), local(index).dot(normal.cross(x)))).collect()
}

/// Whether every corner of a quad turns the same way, so that a bilinear patch on it does not fold.
pub(crate) fn is_convex(quad: [Vec3; 4]) -> bool {
    let [a, b, c, d] = quad.map(Vec3::as_dvec3);
    let normal = (c - a).cross(d - b);
    [[a, b, c], [b, c, d], [c, d, a], [d, a, b]].iter().all(|&[p, q, r]| (q - p).cross(r - q).dot(normal) > 0.0)
}

/// Cuts a polygon into `len - 2` triangles, best shaped first, that stay within its outline if it does not cross
/// itself. Two corners for which `avoid` is true are joined only as a last resort.
pub(crate) fn triangulate(polygon: &[Vec3], avoid: impl Fn(usize, usize) -> bool) -> Vec<[usize; 3]> {
    let flat = flatten(polygon);
    let count = flat.len();
    let mut previous: Vec<usize> = (0..count).map(|index| (index + count - 1) % count).collect();
    let mut next: Vec<usize> = (0..count).map(|index| (index + 1) % count).collect();
    let turn = |a: DVec2, b: DVec2, c: DVec2| (b - a).perp_dot(c - a);
    // Only a corner that is not convex can lie inside an ear.
    let dents: Vec<DVec2> = (0..count)
        .filter(|&index| shape([flat[previous[index]], flat[index], flat[next[index]]]) <= SLIVER)
        .map(|index| flat[index])
        .collect();
    let score = |corners: [usize; 3]| {
        let [a, b, c] = corners.map(|index| flat[index]);
        let slack = -SLIVER * a.distance_squared(c);
        let covers = |&p: &DVec2| {
            ![a, b, c].contains(&p) && turn(a, b, p) >= 0.0 && turn(b, c, p) >= 0.0 && turn(c, a, p) >= slack
        };
        let shape = shape([a, b, c]);
        let penalty = if shape <= SLIVER {
            2.0
        } else if dents.iter().any(covers) {
            4.0
        } else {
            f64::from(avoid(corners[0], corners[2]))
        };
        shape - penalty
    };

    let mut scores: Vec<f64> = (0..count).map(|index| score([previous[index], index, next[index]])).collect();
    let mut triangles = Vec::with_capacity(count - 2);
    for _ in 2..count {
        let best = (0..count).fold(0, |best, index| if scores[index] > scores[best] { index } else { best });
        let (before, after) = (previous[best], next[best]);
        triangles.push([before, best, after]);
        (next[before], previous[after], scores[best]) = (after, before, f64::NEG_INFINITY);
        for index in [before, after] {
            scores[index] = score([previous[index], index, next[index]]);
        }
    }
    triangles
}

/// A triangle this thin is three points in a line, but for rounding.
const SLIVER: f64 = 1e-6;

/// Signed area over squared sides: about 0.29 for an equilateral triangle, negative for a clockwise one.
fn shape([a, b, c]: [DVec2; 3]) -> f64 {
    (b - a).perp_dot(c - a)
        / (a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a)).max(f64::MIN_POSITIVE)
}
