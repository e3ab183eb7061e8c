//! Decides whether a piece can be diced evenly, and at what rates.
//!
//! The piece is probed on a lattice of sixteen cells. A side's rate comes from the lengths along that side alone.

use glam::Vec2;

use super::grid::Grid;
use super::piece::{Cut, Piece, Rates, Shape, longest_side};
use super::view::{Cells, View};
use crate::displace::{Displacer, Reliefs};
use crate::lanes::*;
use crate::settings::Length;
use crate::surface::Surface;
use crate::surface::sampler::Sampler;
use crate::surface::samples::{MAX_RATE, Samples};

/// Probes along each side, less one.
const STEPS: usize = 4;
/// A piece is split if a grid would waste more than such a share of its cells, and more than so many. A piece costs
/// about as much time as the first count of cells; the second pair keeps small pieces even all the same.
const TOLERATED_WASTE: [(f32, f32); 2] = [(0.4, 160.0), (0.6, 48.0)];
/// Displacement lengthens an edge at most this many times. Where the normal flips, no rate would close the jump.
const MAX_STRETCH: f32 = 8.0;
/// In asked lengths.
const LONGEST_DIAGONAL: f32 = 1.45;

#[derive(Debug)]
pub(crate) struct Metric {
    /// Zero divides up to the caps.
    pub length: Length,
    /// The most segments on a cage edge, in view and outside it.
    pub cap: f32,
    pub outside_cap: f32,
    pub view: Option<View>,
    pub outside_factor: f32,
}

pub(crate) enum Verdict {
    Dice(Rates),
    /// With an estimate of the triangles that the parts will have.
    Split(Cut, f32),
}

/// How many segments each cell's edges need, and so the piece's.
struct Needs {
    /// Per edge of a cell, in the order of a quad's sides. A triangle has edges 0, 1 and 3.
    edges: [[f32; WIDTH]; 4],
    /// The dot product of each cell's two directions, in the same units.
    shear: [f32; WIDTH],
}

/// The probe at each corner of each cell, and which cells lie along each side.
struct Lattice {
    corners: [[usize; WIDTH]; 4],
    sides: [[usize; STEPS]; 4],
}

const QUAD: Lattice = Lattice {
    corners: [
        [0, 1, 2, 3, 5, 6, 7, 8, 10, 11, 12, 13, 15, 16, 17, 18],
        [1, 2, 3, 4, 6, 7, 8, 9, 11, 12, 13, 14, 16, 17, 18, 19],
        [6, 7, 8, 9, 11, 12, 13, 14, 16, 17, 18, 19, 21, 22, 23, 24],
        [5, 6, 7, 8, 10, 11, 12, 13, 15, 16, 17, 18, 20, 21, 22, 23],
    ],
    sides: [[0, 1, 2, 3], [3, 7, 11, 15], [12, 13, 14, 15], [0, 4, 8, 12]],
};

/// Ten cells point up and six down. Each repeats its last corner.
const TRIANGLE: Lattice = Lattice {
    corners: [
        [0, 1, 2, 3, 5, 6, 7, 9, 10, 12, 6, 7, 8, 10, 11, 13],
        [1, 2, 3, 4, 6, 7, 8, 10, 11, 13, 5, 6, 7, 9, 10, 12],
        [5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 1, 2, 3, 6, 7, 10],
        [5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 1, 2, 3, 6, 7, 10],
    ],
    sides: [[0, 1, 2, 3], [3, 6, 8, 9], [0; STEPS], [0, 4, 7, 9]],
};

/// One thread's means of judging pieces.
pub(crate) struct Judge<'a> {
    metric: &'a Metric,
    surface: &'a Surface,
    reliefs: &'a Reliefs,
    /// Absent at a fixed level, where nothing is measured.
    probe: Option<(Sampler<'a>, Box<Samples>, Box<Displacer>)>,
}

impl Metric {
    pub fn is_fixed(&self) -> bool {
        self.length.value() == 0.0 && self.outside_cap >= self.cap
    }
}

impl<'a> Judge<'a> {
    pub fn new(metric: &'a Metric, surface: &'a Surface, reliefs: &'a Reliefs) -> Self {
        let probe = (!metric.is_fixed()).then(|| (Sampler::new(surface), Samples::new(), Displacer::new()));
        Self { metric, surface, reliefs, probe }
    }

    pub fn judge(&mut self, piece: &Piece) -> Verdict {
        let topology = &self.surface.topology;
        let face = topology.net.faces.face(piece.domain);
        // Each of the cell's edges, as a share of a cage edge.
        let whole = if topology.rules.splits(topology.net.faces.size(face)) { 0.5 } else { 1.0 };
        let is_triangle = piece.shape == Shape::Triangle;
        let extents = if is_triangle { [0, 1, 1, 2] } else { [0, 1, 2, 3] }
            .map(|side| whole * piece.along(side).abs().max_element());
        let Some((sampler, samples, displacer)) = &mut self.probe else {
            let rate = (self.metric.cap * extents[0]).max(1.0);
            return match rate > MAX_RATE as f32 {
                true => Verdict::Split(Cut::Quarters, rate * rate * if is_triangle { 1.0 } else { 2.0 }),
                false => Verdict::Dice(Rates { sides: [rate as u8; 4], inner: [rate as u8; 4], main_diagonal: false }),
            };
        };

        let lattice = if is_triangle { &TRIANGLE } else { &QUAD };
        let needs = dispatch!(simd => {
            let grid = Grid { is_triangle, columns: STEPS as u8, rows: STEPS as u8, ..Grid::default() };
            let corners = if is_triangle { [0, 1, 2, 2].map(|corner| piece.corners[corner]) } else { piece.corners };
            samples.len = 0;
            for row in 0..=STEPS {
                grid.push_row(simd, &corners, row, 0, STEPS + 1 - usize::from(is_triangle) * row, samples);
            }
            sampler.sample(piece.domain, samples);
            let base = cells(simd, lattice, samples);
            let relief = self.reliefs.of_material(self.surface.material(face));
            let moved = match relief {
                None => base,
                Some(relief) => {
                    displacer.displace_by_mean(simd, relief, 2.0 / STEPS as f32, samples);
                    cells(simd, lattice, samples)
                }
            };
            let reach = relief.map_or(0.0, |relief| relief.bound);
            self.metric.needs(simd, samples, [base, moved], reach, extents)
        });
        let caps = extents.map(|extent| (self.metric.cap * extent).floor().max(1.0));
        if is_triangle {
            needs.judge_triangle(caps)
        } else {
            needs.judge_quad(Vec2::new(caps[0].max(caps[2]), caps[1].max(caps[3])))
        }
    }
}

#[inline(always)]
fn cells<S: Simd>(simd: S, lattice: &Lattice, samples: &Samples) -> Cells<S> {
    let mut gathered = [[[0.0; WIDTH]; 3]; 4];
    for (corner, probes) in gathered.iter_mut().zip(&lattice.corners) {
        for (lanes, column) in corner.iter_mut().zip(&samples.position) {
            for (lane, &probe) in lanes.iter_mut().zip(probes) {
                *lane = column[probe % (2 * WIDTH)];
            }
        }
    }
    let [a, b, c, d] = &gathered;
    [Lanes3::load(simd, a, 0), Lanes3::load(simd, b, 0), Lanes3::load(simd, c, 0), Lanes3::load(simd, d, 0)]
}

impl Metric {
    /// `reach` bounds the displacement; `moved` are the cells moved by its local mean.
    #[inline(always)]
    fn needs<S: Simd>(
        &self,
        simd: S,
        samples: &Samples,
        [base, moved]: [Cells<S>; 2],
        reach: f32,
        extents: [f32; 4],
    ) -> Needs {
        let (mut measured, mut gap) = (moved, splat(simd, 0.0));
        if let Some(view) = &self.view {
            let size = (base[2] - base[0]).length().max((base[3] - base[1]).length());
            // The surface bulges from a cell by about its size times the turn of its normal, over eight.
            let first = Lanes3::splat(simd, samples.normal_at(0));
            let turns = [0, samples.len.saturating_sub(WIDTH)];
            let turn = (Lanes3::load(simd, &samples.normal, turns[0]) - first)
                .length()
                .max((Lanes3::load(simd, &samples.normal, turns[1]) - first).length());
            gap = view.gap(
                simd,
                &view.to_camera(simd, samples.origin, base),
                size,
                fma(size, turn.reduce_max() / 8.0, reach),
            );
            if matches!(self.length, Length::Pixels(_)) {
                measured = view.to_pixels(simd, view.to_camera(simd, samples.origin, moved), gap.simd_eq(0.0));
            }
        }
        let cap =
            gap.simd_eq(0.0).select(splat(simd, self.cap), splat(simd, self.outside_cap.min(self.cap))) / STEPS as f32;
        let per_length = splat(simd, 1.0) / (fma(gap, 4.0 * self.outside_factor, 1.0) * self.length.value().max(1e-18));
        // Closer points than this would round to one position.
        let resolution = (base[0].reach().max(base[2].reach()) + samples.origin.abs().max_element()).max(1e-18)
            * (4.0 * f32::EPSILON);

        let mut needs = Needs { edges: [[0.0; WIDTH]; 4], shear: [0.0; WIDTH] };
        let mut is_free = gap.simd_ge(0.0);
        for (edge, extent) in extents.into_iter().enumerate() {
            let (next, mut need) = ((edge + 1) % 4, cap * extent);
            if self.length.value() > 0.0 {
                let length = (moved[next] - moved[edge]).length();
                let counted = length.min((base[next] - base[edge]).length() * MAX_STRETCH);
                let asked = (measured[next] - measured[edge]).length() * per_length * (counted / length.max(1e-30));
                need = need.min(counted / resolution).min(asked);
                is_free &= need.simd_eq(asked);
            }
            needs.edges[edge] = need.into();
        }
        if self.length.value() > 0.0 {
            let (main, other) = ((measured[2] - measured[0]) * per_length, (measured[3] - measured[1]) * per_length);
            needs.shear = is_free.select((main.dot(main) - other.dot(other)) / 4.0, splat(simd, 0.0)).into();
        }
        needs
    }
}

/// The segments across a whole piece at a cell's need. Rounding error does not earn a segment.
fn rate(need: f32) -> f32 {
    (need * STEPS as f32 * 0.999).ceil().max(1.0)
}

fn largest(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(0.0, |largest, value| if value > largest { value } else { largest })
}

/// The cells that rates suited to each lattice cell would make.
fn ideal_cells(needs: impl Iterator<Item = (f32, f32)>) -> f32 {
    needs.map(|(u, v)| u.max(1.0 / STEPS as f32) * v.max(1.0 / STEPS as f32)).sum()
}

/// The longest diagonal of a grid, in asked lengths, from each lattice cell's two needs and their dot product.
/// `sign` is 1 for the main diagonal and -1 for the other.
fn diagonal(cells: impl Iterator<Item = (f32, f32, f32)>, rates: Vec2, sign: f32) -> f32 {
    let share = STEPS as f32 / rates;
    let square = |(u, v, dot)| (Vec2::new(u, v) * share).length_squared() + sign * 2.0 * dot * share.element_product();
    largest(cells.map(square)).sqrt()
}

fn is_wasteful(cells: f32, ideal: f32) -> bool {
    TOLERATED_WASTE.iter().any(|&(share, count)| cells - ideal > count.max(share * cells))
}

impl Needs {
    fn side_rate(&self, lattice: &Lattice, edge: usize) -> f32 {
        rate(largest(lattice.sides[edge].map(|cell| self.edges[edge][cell])))
    }

    fn judge_quad(&self, caps: Vec2) -> Verdict {
        let [u, v]: [[f32; WIDTH]; 2] =
            [0, 1].map(|edge| std::array::from_fn(|cell| self.edges[edge][cell].max(self.edges[edge + 2][cell])));
        let needs = Vec2::new(largest(u), largest(v));
        let mut rates = needs.map(rate);
        let ideal = ideal_cells(u.into_iter().zip(v));
        if rates.max_element() <= MAX_RATE as f32 && !is_wasteful(rates.element_product(), ideal) {
            let cells = (0..WIDTH).map(|cell| (u[cell], v[cell], self.shear[cell]));
            let (main, other) = (diagonal(cells.clone(), rates, 1.0), diagonal(cells, rates, -1.0));
            if main.min(other) > LONGEST_DIAGONAL && self.shear != [0.0; WIDTH] {
                rates = (rates * main.min(other) / LONGEST_DIAGONAL).ceil().min(caps).min(Vec2::splat(MAX_RATE as f32));
            }
            let sides = [0, 1, 2, 3].map(|side| self.side_rate(&QUAD, side) as u8);
            return Verdict::Dice(Rates {
                sides,
                inner: [0, 1, 0, 1].map(|axis| rates[axis] as u8),
                main_diagonal: main < other * 0.999,
            });
        }

        // The cells that a cut across each axis would save.
        let saving = |axis: usize| {
            let half = |half: usize| {
                let cells = (0..WIDTH).filter(|cell| [cell % STEPS, cell / STEPS][axis] / (STEPS / 2) == half);
                let mut needs =
                    Vec2::new(largest(cells.clone().map(|cell| u[cell])), largest(cells.map(|cell| v[cell])));
                needs[axis] /= 2.0;
                needs.map(rate).element_product()
            };
            if rates[axis] < 2.0 { f32::MIN } else { rates.element_product() - half(0) - half(1) }
        };
        let savings = Vec2::new(saving(0), saving(1));
        let cuts = if is_wasteful(rates.element_product(), ideal) && savings.max_element() > 0.0 {
            savings.cmpge(Vec2::splat(0.6 * savings.max_element()))
        } else {
            rates.cmpgt(Vec2::splat((0.6 * rates.max_element()).min(MAX_RATE as f32).max(1.0)))
        };
        let cut = if cuts.all() { Cut::Quarters } else { Cut::Across(usize::from(cuts.y)) };
        Verdict::Split(cut, 2.0 * ideal)
    }

    fn judge_triangle(&self, caps: [f32; 4]) -> Verdict {
        const EDGES: [usize; 4] = [0, 1, 3, 3];
        let mut rates = EDGES.map(|edge| rate(largest(self.edges[edge])));
        let long = longest_side(rates);
        let (a, b) = ((long + 1) % 3, (long + 2) % 3);
        let (short, middle) = if rates[a] < rates[b] { (a, b) } else { (b, a) };
        let ideal = ideal_cells(self.edges[EDGES[short]].into_iter().zip(self.edges[EDGES[middle]]));
        if rates[long] > MAX_RATE as f32 || is_wasteful(rates[short] * rates[middle], ideal) {
            return Verdict::Split(
                if 3.0 * rates[short] < rates[middle] { Cut::Tip((short + 2) % 3) } else { Cut::Quarters },
                ideal,
            );
        }
        // The grid's diagonals, and the steps along its long side, are longer than asked if the triangle is obtuse.
        let [u, v, w] = [short, middle, long].map(|side| &self.edges[EDGES[side]]);
        let cells =
            (0..WIDTH).map(|cell| (u[cell], v[cell], (u[cell].powi(2) + v[cell].powi(2) - w[cell].powi(2)) / 2.0));
        let excess = diagonal(cells, Vec2::new(rates[short], rates[middle]), -1.0) / LONGEST_DIAGONAL;
        if excess > 1.0 {
            for side in [short, middle] {
                rates[side] = (rates[side] * excess).ceil().min(rates[long]).min(caps[EDGES[side]]);
            }
        }
        let mut sides = EDGES.map(|edge| self.side_rate(&TRIANGLE, edge));
        // The long side needs a vertex beside each row of the grid, whichever side that now is.
        let long = longest_side(rates);
        sides[long] = sides[long].max(rates[(long + 1) % 3]).max(rates[(long + 2) % 3]);
        Verdict::Dice(Rates {
            sides: sides.map(|rate| rate as u8),
            inner: rates.map(|rate| rate as u8),
            main_diagonal: false,
        })
    }
}
