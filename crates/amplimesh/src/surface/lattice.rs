//! At a low fixed level a face has too few points to pay for growing its patches. So each common class
//! has a table of every control point's weight in every point of the lattice, which all its faces share.

use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::Zeroable;
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::Surface;
use super::class::{Body, Child, ClassId, Library, Stencils};
use super::face::DEGENERATE;
use super::patch::{POSITION, Patch, UV, Value, centre, child_at};
use super::regular::Polynomial;
use super::samples::Samples;
use crate::lanes::*;

/// Above these a table would not stay in cache.
pub(crate) const MAX_TABLED_LEVEL: u32 = 4;
pub(crate) const MAX_TABLED_POINTS: usize = 40;

/// One control point's weight in sixteen points, and in their derivatives.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
struct Weights([[f32; WIDTH]; 3]);

impl Weights {
    fn set(&mut self, lane: usize, values: [f32; 3]) {
        self.0.iter_mut().zip(values).for_each(|(column, value)| column[lane] = value);
    }
}

pub(crate) struct Table {
    pub places: Vec<Vec2>,
    controls: usize,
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

/// Where [`lattice_places`] lists a place.
fn lattice_index(size: u32, rate: u32, u: f32, v: f32) -> usize {
    let (i, j, is_quad) = ((u * rate as f32) as u32, (v * rate as f32) as u32, size == 4);
    (match () {
        () if j == 0 => i,
        () if i == 0 => size * rate - j,
        () if i + if is_quad { 0 } else { j } == rate => rate + j,
        () if j == rate => 3 * rate - i,
        () => size * rate + (j - 1) * (rate - 1) - if is_quad { 0 } else { j * (j - 1) / 2 } + i - 1,
    }) as usize
}

impl Surface {
    /// Builds the tables that plain faces will need, until told to stop.
    pub(crate) fn prepare_tables(&self, level: u32, stop: &AtomicBool) {
        self.topology.net.faces.all().into_par_iter().with_max_len(256).any(|face| {
            self.plain(face).map(|(plain, _)| self.library.table(plain.class, level));
            stop.load(Ordering::Relaxed)
        });
    }
}

impl Table {
    /// A regular class evaluates its polynomial. Any other is put together from its children's tables, one level down.
    pub fn new(library: &Library, class: ClassId, level: u32) -> Self {
        let (size, controls) = (library.class(class).size(), library.class(class).points.count());
        let places = lattice_places(size, 1 << level);
        let mut table =
            Self { weights: vec![Weights::zeroed(); places.len().div_ceil(WIDTH) * controls], places, controls };
        let branch = match library.body(class) {
            Body::Branch(branch) => branch,
            Body::Polynomial(polynomial) => {
                table.evaluate(polynomial);
                return table;
            }
        };

        let lower = level.saturating_sub(1);
        let mut parts: [Vec<Weights>; 4] = Default::default();
        for index in 0..table.places.len() {
            let Vec2 { x: u, y: v } = table.places[index];
            let own = &mut table.weights[index / WIDTH * controls..][..controls];
            if let Some(limit) = branch.limit.as_ref().filter(|_| index == 0) {
                own.iter_mut().zip(limit).for_each(|(weights, &shares)| weights.set(0, shares));
                continue;
            }
            let (child, step) = child_at(size == 3, u, v);
            if parts[child].is_empty() {
                let Child { class, points } = &branch.children[child];
                parts[child] = library.any_table(*class, lower).on_parent(&branch.stencils, points, controls);
            }
            let (u, v) = step.apply_to_one(u, v);
            let at = lattice_index(size, 1 << lower, u, v);
            for (weights, part) in own.iter_mut().zip(&parts[child][at / WIDTH * controls..]) {
                // Only the normal is taken from the derivatives, so they may stay turned as the child has them.
                let Weights([value, du, dv]) = part;
                weights.set(index % WIDTH, [value[at % WIDTH], 2.0 * du[at % WIDTH], 2.0 * dv[at % WIDTH]]);
            }
        }
        table
    }

    fn evaluate(&mut self, polynomial: &Polynomial) {
        let mut patch = Patch::EMPTY;
        for (places, weights) in self.places.chunks(WIDTH).zip(self.weights.chunks_mut(self.controls)) {
            let [u, v]: [[f32; WIDTH]; 2] =
                [0, 1].map(|axis| std::array::from_fn(|lane| places[lane % places.len()][axis]));
            dispatch!(simd => for &(point, coefficients) in &polynomial.terms {
                patch.coefficients[0] = coefficients;
                let jet = patch.channel(polynomial.basis, 0, Lanes::simd_from(simd, u), Lanes::simd_from(simd, v));
                weights[point as usize] = Weights([jet.value.into(), jet.du.into(), jet.dv.into()]);
            });
        }
    }

    /// The same weights, moved from this class's control points to the `controls` that `stencils` make them from.
    fn on_parent(&self, stencils: &Stencils, points: &[u32], controls: usize) -> Vec<Weights> {
        let mut moved = vec![Weights::zeroed(); self.weights.len() / self.controls * controls];
        dispatch!(simd => for (moved, own) in moved.chunks_mut(controls).zip(self.weights.chunks(self.controls)) {
            for (Weights(columns), &point) in own.iter().zip(points) {
                for &(control, share) in stencils.row(point as usize) {
                    for (sum, &column) in moved[control as usize].0.iter_mut().zip(columns) {
                        *sum = fma(Lanes::simd_from(simd, column), share, *sum).into();
                    }
                }
            }
        });
        moved
    }

    /// Fills in the samples of a face with these control points, the first of them at the origin.
    /// Returns false if a point has no normal.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, simd: S, controls: &mut [Value], samples: &mut Samples) -> bool {
        let (first, reach) = centre(simd, controls);
        let normal_scale =
            splat(simd, 1.0 / Vec3::from_slice(&reach[POSITION..]).length_squared().max(f32::MIN_POSITIVE));
        let mut smallest = splat(simd, 1.0);
        for (batch, weights) in self.weights.chunks_exact(controls.len()).enumerate() {
            let mut sums = [Lanes3::splat(simd, Vec3::ZERO); 3];
            let mut uv = [splat(simd, 0.0); 2];
            for (Weights(columns), control) in weights[1..].iter().zip(&controls[1..]) {
                for (sum, &column) in sums.iter_mut().zip(columns) {
                    let weight = Lanes::simd_from(simd, column);
                    sum.x = fma(weight, control[POSITION], sum.x);
                    sum.y = fma(weight, control[POSITION + 1], sum.y);
                    sum.z = fma(weight, control[POSITION + 2], sum.z);
                }
                add_uv(simd, &mut uv, columns[0], control);
            }
            let (at, normal) = (batch * WIDTH, sums[1].cross(sums[2]) * normal_scale);
            let square = normal.dot(normal);
            // The last vector's spare lanes may be empty.
            smallest = count_from(simd, at).simd_lt(self.places.len() as f32).select(smallest.min(square), smallest);
            sums[0].store(&mut samples.position, at);
            (normal * (splat(simd, 1.0) / square.sqrt())).store(&mut samples.normal, at);
            samples.store_uvs([uv[0] + first[UV], uv[1] + first[UV + 1]], at);
        }
        samples.len = self.places.len();
        smallest.simd_gt(DEGENERATE).all_true()
    }

    /// As `sample`, for the UVs alone.
    #[inline(always)]
    pub fn sample_uvs<S: Simd>(&self, simd: S, controls: &mut [Value], samples: &mut Samples) {
        let first = centre(simd, controls).0;
        for (batch, weights) in self.weights.chunks_exact(controls.len()).enumerate() {
            let mut uv = [splat(simd, 0.0); 2];
            for (Weights(columns), control) in weights.iter().zip(&*controls) {
                add_uv(simd, &mut uv, columns[0], control);
            }
            samples.store_uvs([uv[0] + first[UV], uv[1] + first[UV + 1]], batch * WIDTH);
        }
    }
}

#[inline(always)]
fn add_uv<S: Simd>(simd: S, [s, t]: &mut [Lanes<S>; 2], weight: [f32; WIDTH], control: &Value) {
    let weight = Lanes::simd_from(simd, weight);
    (*s, *t) = (fma(weight, control[UV], *s), fma(weight, control[UV + 1], *t));
}
