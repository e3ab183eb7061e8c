//! One face's patches: a quadtree that grows only where points land.
//!
//! Each node keeps its control points relative to the first of them, so derivatives stay precise at any depth.

use fearless_simd::f32x8;

use super::class::{Body, Branch, ClassId, Library};
use super::patch::{Affine, Basis, COEFFICIENTS, NORMAL, POSITION, Patch, Region, UV, Value};
use crate::lanes::*;
use crate::mesh::NONE;

/// At this depth a node is as small as a 32-bit (u, v) can resolve.
const MAX_DEPTH: u32 = 23;
/// A node on a quad/triangle join ends as a flat patch: deep enough for its normal to be right, and once refining
/// would move it by no more than this share of the face's size.
const JOIN_DEPTH: u32 = 8;
const JOIN_FLATNESS: f32 = 2e-6;
/// Room for this many saves most irregular faces from moving their patches as they grow.
const USUAL_PATCHES: usize = 24;
/// Marks a link to a patch rather than to a node.
const PATCH: u32 = 1 << 31;

/// From a parent's (u, v) to each child's, which has its origin at the parent's corner.
const QUAD_CHILDREN: [Affine; 4] = [
    Affine([[2., 0., 0.], [0., 2., 0.]]),
    Affine([[0., 2., 0.], [-2., 0., 2.]]),
    Affine([[-2., 0., 2.], [0., -2., 2.]]),
    Affine([[0., -2., 2.], [2., 0., 0.]]),
];
const TRIANGLE_CHILDREN: [Affine; 4] = [
    Affine([[2., 0., 0.], [0., 2., 0.]]),
    Affine([[0., 2., 0.], [-2., -2., 2.]]),
    Affine([[-2., -2., 2.], [2., 0., 0.]]),
    Affine([[-2., 0., 1.], [0., -2., 1.]]),
];
/// The link after a node's four children leads to its limit point.
const LIMIT: usize = 4;

#[derive(Clone, Copy)]
struct Node<'a> {
    branch: &'a Branch,
    place: Place,
    is_triangle: bool,
    /// Where its control points start in `values`. The refined points follow them.
    controls: u32,
    refined: u32,
    links: u32,
}

#[derive(Clone, Copy)]
struct Place {
    origin: Value,
    from_face: Affine,
    depth: u32,
}

impl Place {
    const ROOT: Self = Self { origin: [0.0; 8], from_face: Affine::IDENTITY, depth: 0 };
}

#[derive(Default)]
pub(crate) struct Tree<'a> {
    nodes: Vec<Node<'a>>,
    /// Starts with one link per domain: the face itself, or each quad of a face that is split.
    links: Vec<u32>,
    values: Vec<Value>,
    patches: Vec<Patch>,
    /// The face's own size, per channel.
    reach: Value,
}

impl<'a> Tree<'a> {
    pub fn clear(&mut self, domains: usize) {
        self.nodes.clear();
        self.values.clear();
        self.patches.clear();
        self.links.clear();
        self.links.resize(domains, NONE);
    }

    pub fn patch_count(&self) -> usize {
        self.patches.len()
    }

    /// Becomes a smooth face with these control points.
    #[inline(always)]
    pub fn plant<S: Simd>(
        &mut self,
        simd: S,
        library: &'a Library,
        class: ClassId,
        split: bool,
        controls: impl Iterator<Item = Value>,
    ) {
        self.clear(if split { library.class(class).size() as usize } else { 1 });
        self.values.extend(controls);
        let link = self.grow(simd, library, class, 0, Place::ROOT);
        if link & PATCH == 0 {
            self.patches.reserve(USUAL_PATCHES);
        }
        if !split {
            self.links[0] = link;
        }
    }

    /// Becomes a face that is linear between its corners.
    #[inline(always)]
    pub fn plant_flat<S: Simd>(&mut self, simd: S, split: bool, corners: impl ExactSizeIterator<Item = Value>) {
        let size = corners.len();
        self.clear(if split { size } else { 1 });
        self.values.extend(corners);
        let mut centre = f32x8::splat(simd, 0.0);
        for &value in &self.values {
            centre += f32x8::simd_from(simd, value) / size as f32;
        }
        for domain in 0..self.links.len() {
            let corner = |step: usize| f32x8::simd_from(simd, self.values[(domain + step) % size]);
            let (own, next, previous) = (corner(0), corner(1), corner(size - 1));
            self.links[domain] = if split {
                self.add_flat([own, (own + next) * 0.5, centre, (own + previous) * 0.5], false, Place::ROOT)
            } else {
                self.add_flat([own, next, corner(2), previous], size == 3, Place::ROOT)
            };
        }
    }

    /// The domain's one patch, if it is a single polynomial.
    #[inline(always)]
    pub fn whole(&self, domain: usize) -> Option<&Patch> {
        let link = self.links[domain];
        (link != NONE && link & PATCH != 0).then(|| &self.patches[(link ^ PATCH) as usize])
    }

    /// Calls `visit` with the patch under the first lane still to do, the lanes' places in it, and which of those it
    /// holds, until none is left.
    #[inline(always)]
    pub fn for_each_patch<S: Simd>(
        &mut self,
        library: &'a Library,
        domain: usize,
        [u, v]: [Lanes<S>; 2],
        mut visit: impl FnMut(&Patch, [Lanes<S>; 2], Mask<S>),
    ) {
        let mut pending = (1u64 << WIDTH) - 1;
        while pending != 0 {
            let lane = pending.trailing_zeros() as usize % WIDTH;
            let patch = self.locate(u.simd, library, domain, u[lane], v[lane]);
            let (local_u, local_v) = patch.from_face.apply(u, v);
            let held = pending & (patch.contains(local_u, local_v).to_bitmask() | 1 << lane);
            visit(patch, [local_u, local_v], Mask::from_bitmask(u.simd, held));
            pending ^= held;
        }
    }

    /// The patch that holds a point of a domain.
    #[inline(always)]
    pub fn locate<S: Simd>(&mut self, simd: S, library: &'a Library, domain: usize, mut u: f32, mut v: f32) -> &Patch {
        if self.links[domain] == NONE {
            self.links[domain] = self.add_child(simd, library, 0, domain, Affine::IDENTITY);
        }
        let mut link = self.links[domain];
        while link & PATCH == 0 {
            let node = &self.nodes[link as usize];
            let (steps, child) = if node.is_triangle {
                (
                    &TRIANGLE_CHILDREN,
                    if u >= 0.5 {
                        1
                    } else if v >= 0.5 {
                        2
                    } else if u + v < 0.5 {
                        0
                    } else {
                        3
                    },
                )
            } else {
                (&QUAD_CHILDREN, usize::from(u >= 0.5) ^ (3 * usize::from(v >= 0.5)))
            };
            let is_limit = u <= 0.0 && v <= 0.0 && node.branch.limit.is_some();
            let slot = node.links as usize + if is_limit { LIMIT } else { child };
            let [a, b] = steps[child].0;
            (u, v) = (a[0] * u + a[1] * v + a[2], b[0] * u + b[1] * v + b[2]);
            if self.links[slot] == NONE {
                self.links[slot] = if is_limit {
                    self.add_limit(simd, link)
                } else {
                    self.add_child(simd, library, link, child, steps[child])
                };
            }
            link = self.links[slot];
        }
        &self.patches[(link ^ PATCH) as usize]
    }

    #[inline(never)]
    fn add_child<S: Simd>(&mut self, simd: S, library: &'a Library, parent: u32, child: usize, step: Affine) -> u32 {
        simd.vectorize(
            #[inline(always)]
            || {
                let Node { branch, place, refined, .. } = self.nodes[parent as usize];
                let (child, controls) = (&branch.children[child], self.values.len());
                self.values.resize(controls + child.points.len(), [0.0; 8]);
                let (earlier, own) = self.values.split_at_mut(controls);
                for (value, &point) in own.iter_mut().zip(&child.points) {
                    *value = earlier[(refined + point) as usize];
                }
                let place = Place { from_face: place.from_face.then(step), depth: place.depth + 1, ..place };
                self.grow(simd, library, child.class, controls, place)
            },
        )
    }

    /// Makes a node or a patch of the control points at the end of `values`, and returns the link to it.
    #[inline(always)]
    fn grow<S: Simd>(
        &mut self,
        simd: S,
        library: &'a Library,
        class: ClassId,
        controls: usize,
        mut place: Place,
    ) -> u32 {
        let first = f32x8::simd_from(simd, self.values[controls]);
        let mut reach = f32x8::splat(simd, 0.0);
        for value in &mut self.values[controls..] {
            let relative = f32x8::simd_from(simd, *value) - first;
            reach = reach.max(relative.abs());
            *value = relative.into();
        }
        place.origin = (first + f32x8::simd_from(simd, place.origin)).into();
        if place.depth == 0 {
            self.reach = reach.into();
        }

        let branch = match library.body(class) {
            Body::Branch(branch) => branch,
            Body::Polynomial(polynomial) => {
                let mut sums = [splat(simd, 0.0); 5];
                for (point, weights) in &polynomial.terms {
                    let (value, weights) = (&self.values[controls + *point as usize], Lanes::simd_from(simd, *weights));
                    for channel in 0..5 {
                        sums[channel] = fma(weights, value[channel], sums[channel]);
                    }
                }
                self.values.truncate(controls);
                let region = if polynomial.basis == Basis::Quartic { Region::Triangle } else { Region::Square };
                return self.add_patch(sums, polynomial.basis, region, place);
            }
        };
        let refined = self.values.len();
        self.values.resize(refined + branch.stencils.len(), [0.0; 8]);
        let (own, rows) = self.values[controls..].split_at_mut(refined - controls);
        for (index, row) in rows.iter_mut().enumerate() {
            let mut sum = f32x8::splat(simd, 0.0);
            for &(point, weight) in branch.stencils.row(index) {
                sum = f32x8::simd_from(simd, own[point as usize]).mul_add(weight, sum);
            }
            *row = sum.into();
        }

        let class = library.class(class);
        let is_triangle = class.size() == 3;
        if place.depth >= MAX_DEPTH || branch.is_join && place.depth >= JOIN_DEPTH {
            let corners =
                [0, 1, 2, class.size() - 1].map(|corner| own[class.points.of_corner[corner as usize] as usize]);
            if place.depth >= MAX_DEPTH || is_flat(branch, &corners[..class.size() as usize], rows, self.reach) {
                return self.add_flat(corners.map(|corner| f32x8::simd_from(simd, corner)), is_triangle, place);
            }
        }
        let links = self.links.len() as u32;
        self.links.extend([NONE; LIMIT + 1]);
        self.nodes.push(Node { branch, place, is_triangle, controls: controls as u32, refined: refined as u32, links });
        self.nodes.len() as u32 - 1
    }

    #[inline(never)]
    fn add_limit<S: Simd>(&mut self, simd: S, node: u32) -> u32 {
        simd.vectorize(
            #[inline(always)]
            || {
                let Node { branch, place, controls, .. } = self.nodes[node as usize];
                let mut sums = [f32x8::splat(simd, 0.0); 4];
                for (weights, &value) in branch.limit.iter().flatten().zip(&self.values[controls as usize..]) {
                    for index in 0..3 {
                        sums[index] = f32x8::simd_from(simd, value).mul_add(weights[index], sums[index]);
                    }
                }
                self.add_bilinear(sums, Region::Point, place)
            },
        )
    }

    /// The corners go round a quad; a triangle repeats its last.
    #[inline(always)]
    fn add_flat<S: Simd>(&mut self, [a, b, c, d]: [f32x8<S>; 4], is_triangle: bool, place: Place) -> u32 {
        let (twist, region) =
            if is_triangle { (a * 0.0, Region::Triangle) } else { ((c - d) - (b - a), Region::Square) };
        self.add_bilinear([a, b - a, d - a, twist], region, place)
    }

    #[inline(always)]
    fn add_bilinear<S: Simd>(&mut self, terms: [f32x8<S>; 4], region: Region, place: Place) -> u32 {
        let mut channels = [splat(terms[0].simd, 0.0); 8];
        for (channel, lanes) in channels.iter_mut().enumerate() {
            let mut coefficients = [0.0; COEFFICIENTS];
            for index in 0..4 {
                coefficients[index] = terms[index][channel];
            }
            *lanes = Lanes::simd_from(lanes.simd, coefficients);
        }
        self.add_patch(channels, Basis::Bilinear, region, place)
    }

    #[inline(always)]
    fn add_patch<S: Simd, const N: usize>(
        &mut self,
        channels: [Lanes<S>; N],
        basis: Basis,
        region: Region,
        place: Place,
    ) -> u32 {
        let simd = channels[0].simd;
        let constant = count_from(simd, 0).simd_eq(0.0);
        let reach = constant
            .select(splat(simd, 0.0), Lanes3 { x: channels[0], y: channels[1], z: channels[2] }.reach())
            .reduce_max();
        let mut coefficients = [[0.0; COEFFICIENTS]; 8];
        for channel in 0..N {
            coefficients[channel] =
                constant.select(channels[channel] + place.origin[channel], channels[channel]).into();
        }
        let normal_scale = 1.0 / (reach * reach).max(f32::MIN_POSITIVE);
        self.patches.push(Patch { coefficients, from_face: place.from_face, normal_scale, basis, region });
        (self.patches.len() as u32 - 1) | PATCH
    }
}

/// Whether refining leaves a face's corners and the middles of its edges where they are, in position and in UV.
fn is_flat(branch: &Branch, corners: &[Value], refined: &[Value], reach: Value) -> bool {
    [POSITION..UV, UV..NORMAL].into_iter().all(|mut channels| {
        let allowed = JOIN_FLATNESS * reach[channels.clone()].iter().fold(0.0f32, |largest, &value| largest.max(value));
        channels.all(|channel| {
            corners.iter().zip(corners.iter().cycle().skip(1)).zip(&branch.children).all(|((own, next), child)| {
                let [corner, middle] = [0, 1].map(|point| refined[child.points[point] as usize][channel]);
                (corner - own[channel]).abs().max((middle - own[channel].midpoint(next[channel])).abs()) <= allowed
            })
        })
    })
}
