//! At a low fixed level a face has too few points to pay for growing its patches. So each class of plain face
//! evaluates them once, for each control point alone, and its faces just weigh their points by that table.

use bytemuck::Zeroable;
use glam::{Vec2, Vec3};

use super::class::{Library, Plain};
use super::face::DEGENERATE;
use super::patch::{POSITION, UV, Value};
use super::samples::Samples;
use super::tree::Tree;
use crate::lanes::*;

/// Above this a table would not stay in cache.
pub(crate) const MAX_TABLED_LEVEL: u32 = 4;
/// A tree carries this many numbers per control point through its patches.
const CHANNELS: usize = 5;

/// One control point's weight in sixteen points, and in their derivatives.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
struct Weights([[f32; WIDTH]; 3]);

pub(crate) struct Table {
    pub places: Vec<Vec2>,
    /// For each sixteen places, for each control point.
    weights: Vec<Weights>,
}

/// The points of a quad or triangle at a rate: round the border from the first corner, then row by row inside.
pub(crate) fn lattice_places(size: u32, rate: u32) -> Vec<Vec2> {
    let corners: &[Vec2] =
        if size == 4 { &[Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y] } else { &[Vec2::ZERO, Vec2::X, Vec2::Y] };
    let sides = corners.iter().zip(corners.iter().cycle().skip(1));
    let border = sides.flat_map(|(from, &to)| (0..rate).map(move |step| from.lerp(to, step as f32 / rate as f32)));
    let row = |row: u32| {
        (1..if size == 4 { rate } else { rate - row })
            .map(move |column| Vec2::new(column as f32, row as f32) / rate as f32)
    };
    border.chain((1..rate).flat_map(row)).collect()
}

impl Table {
    pub fn new(library: &Library, plain: &Plain, level: u32) -> Self {
        let (places, controls) = (lattice_places(library.class(plain.class).size(), 1 << level), plain.points.len());
        let mut weights = vec![Weights::zeroed(); places.len().div_ceil(WIDTH) * controls];
        let mut tree = Tree::default();
        dispatch!(simd => for first in (0..controls).step_by(CHANNELS) {
            let alone = |point: usize| std::array::from_fn(|channel| f32::from(point == first + channel));
            tree.plant(simd, library, plain.class, false, (0..controls).map(alone));
            for (places, weights) in places.chunks(WIDTH).zip(weights.chunks_mut(controls)) {
                let column = |axis: usize| std::array::from_fn::<f32, WIDTH, _>(|lane| places[lane.min(places.len() - 1)][axis]);
                let places = [Lanes::simd_from(simd, column(0)), Lanes::simd_from(simd, column(1))];
                tree.for_each_patch(library, 0, places, #[inline(always)] |patch, [u, v], held| {
                    // Only the normal is taken from the derivatives, so they may stay turned as the patch has them.
                    let scale = patch.from_face.0[0][0].abs().max(patch.from_face.0[0][1].abs());
                    for (channel, Weights(columns)) in weights[first..].iter_mut().take(CHANNELS).enumerate() {
                        let jet = patch.channel(patch.basis, channel, u, v);
                        for (column, found) in columns.iter_mut().zip([jet.value, jet.du * scale, jet.dv * scale]) {
                            *column = held.select(found, Lanes::simd_from(simd, *column)).into();
                        }
                    }
                });
            }
        });
        Self { places, weights }
    }

    /// Fills in the samples of a face with these control points, the first of them at the origin.
    /// Returns false if a point has no normal.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, simd: S, controls: &mut [Value], samples: &mut Samples) -> bool {
        let reach =
            controls.iter().fold(Vec3::ZERO, |reach, value| reach.max(Vec3::from_slice(&value[POSITION..]).abs()));
        let normal_scale = splat(simd, 1.0 / reach.length_squared().max(f32::MIN_POSITIVE));
        let first_uv = [controls[0][UV], controls[0][UV + 1]];
        for control in controls.iter_mut() {
            (0..2).for_each(|axis| control[UV + axis] -= first_uv[axis]);
        }
        let mut smallest = splat(simd, 1.0);
        for (batch, weights) in self.weights.chunks_exact(controls.len()).enumerate() {
            let mut sums = [Lanes3::splat(simd, Vec3::ZERO); 3];
            let mut uv = [splat(simd, 0.0); 2];
            for (Weights(columns), control) in weights.iter().zip(&*controls).skip(1) {
                for (sum, &column) in sums.iter_mut().zip(columns) {
                    let weight = Lanes::simd_from(simd, column);
                    sum.x = fma(weight, control[POSITION], sum.x);
                    sum.y = fma(weight, control[POSITION + 1], sum.y);
                    sum.z = fma(weight, control[POSITION + 2], sum.z);
                }
                for axis in 0..2 {
                    uv[axis] = fma(Lanes::simd_from(simd, columns[0]), control[UV + axis], uv[axis]);
                }
            }
            let (at, normal) = (batch * WIDTH, sums[1].cross(sums[2]) * normal_scale);
            let square = normal.dot(normal);
            smallest = smallest.min(square);
            sums[0].store(&mut samples.position, at);
            (normal * (splat(simd, 1.0) / square.sqrt())).store(&mut samples.normal, at);
            for axis in 0..2 {
                store(uv[axis] + first_uv[axis], &mut samples.uv[axis], at);
            }
        }
        samples.len = self.places.len();
        smallest.simd_gt(DEGENERATE).all_true()
    }
}
