//! One face with its control points gathered, ready to be evaluated.

use glam::Vec3;

use super::Surface;
use super::class::{Library, Plain};
use super::neighbourhood::{Neighbourhood, gather_plain};
use super::net::Net;
use super::patch::{Basis, NORMAL, POSITION, Patch, UV, Value};
use super::samples::Samples;
use super::topology::PointKind;
use super::tree::Tree;
use crate::lanes::*;

/// A face that has grown more patches than this, per corner, starts afresh. That bounds memory at very high rates.
const MAX_PATCHES: usize = 256;
/// A scaled normal whose square is less than this is rounding noise.
pub(super) const DEGENERATE: f32 = 1e-11;

#[derive(Default)]
pub(super) struct LoadedFace<'a> {
    face: Option<u32>,
    pub geometry: Tree<'a>,
    /// Used if `separate_uvs`; otherwise UVs ride on the geometry's patches.
    uvs: Tree<'a>,
    separate_uvs: bool,
}

#[derive(Default)]
pub(super) struct Scratch {
    neighbourhood: Neighbourhood,
    ring: Vec<u32>,
    controls: Vec<Value>,
}

/// Sixteen points of the surface. The normal is not of unit length.
#[derive(Clone, Copy)]
struct Points<S: Simd> {
    position: Lanes3<S>,
    normal: Lanes3<S>,
    uv: [Lanes<S>; 2],
}

#[derive(Clone, Copy)]
struct Wanted {
    geometry: bool,
    uvs: bool,
    /// Normals come from their own channels, not from the derivatives.
    shading_normals: bool,
}

/// What the cage has at a corner, with its position relative to `origin`.
#[inline(always)]
fn value_at(surface: &Surface, origin: Vec3, corner: u32) -> Value {
    let position = surface.position(corner) - origin;
    let [s, t] = surface.uvs.as_ref().map_or([0.0; 2], |uvs| uvs.attribute.at(corner));
    let normal = surface.normals.get(corner as usize).unwrap_or(&Vec3::ZERO);
    [position.x, position.y, position.z, s, t, normal.x, normal.y, normal.z]
}

impl Scratch {
    /// The class and the control points of a face, if its points are all plain.
    pub fn plain_controls<'a>(&mut self, surface: &'a Surface, face: u32) -> Option<(&'a Plain, &mut [Value])> {
        let topology = &surface.topology;
        let (corners, mut valences) = (topology.net.faces.corners(face), [0; 4]);
        for (valence, corner) in valences.iter_mut().zip(corners.clone()) {
            let PointKind::Plain(count) = topology.kinds[topology.point(corner) as usize] else { return None };
            *valence = count;
        }
        let (valences, origin) = (&valences[..corners.len()], surface.position(corners.start));
        let plain = topology.rules.smooth.then(|| surface.library.plain(valences))??;
        gather_plain(&topology.net, face, valences, &mut self.ring);
        self.controls.resize(plain.points.len(), Value::default());
        for (control, &place) in self.controls.iter_mut().zip(&plain.points) {
            *control = value_at(surface, origin, self.ring[place as usize]);
        }
        Some((plain, &mut self.controls))
    }

    /// Gathers the control points of any face of `net`, and returns its class.
    fn any_controls(&mut self, surface: &Surface, net: &Net, face: u32) -> u32 {
        let origin = surface.position(net.faces.corners(face).start);
        let (class, corners) = surface.library.classify(net, face, &mut self.neighbourhood);
        self.controls.clear();
        self.controls.extend(corners.map(|corner| value_at(surface, origin, corner)));
        class
    }
}

impl<'a> LoadedFace<'a> {
    #[inline(always)]
    pub fn holds(&self, face: u32, size: u32) -> bool {
        self.face == Some(face) && self.geometry.patch_count() + self.uvs.patch_count() <= MAX_PATCHES * size as usize
    }

    #[inline(never)]
    pub fn load<S: Simd>(&mut self, simd: S, surface: &'a Surface, face: u32, scratch: &mut Scratch) {
        let (topology, library) = (&surface.topology, &surface.library);
        let corners = topology.net.faces.corners(face);
        let (split, origin) = (topology.rules.splits(corners.len() as u32), surface.position(corners.start));
        let own = corners.map(|corner| value_at(surface, origin, corner));
        (self.face, self.separate_uvs) = (Some(face), surface.has_separate_uvs(face));
        self.uvs.clear(0);
        simd.vectorize(
            #[inline(always)]
            || {
                if !topology.rules.smooth {
                    return self.geometry.plant_flat(simd, split, own);
                }
                let plain = scratch.plain_controls(surface, face).map(|(plain, _)| plain.class);
                let class = plain.unwrap_or_else(|| scratch.any_controls(surface, &topology.net, face));
                self.geometry.plant(simd, library, class, split, scratch.controls.iter().copied());
                match surface.uvs.as_ref().filter(|_| self.separate_uvs) {
                    Some(uvs) if uvs.smooth => {
                        let class = scratch.any_controls(surface, &uvs.net, face);
                        scratch.controls.iter_mut().for_each(|control| control[POSITION..UV].fill(0.0));
                        self.uvs.plant(simd, library, class, split, scratch.controls.iter().copied());
                    }
                    Some(_) => self.uvs.plant_flat(simd, split, own),
                    None => {}
                }
            },
        );
    }

    /// Fills in positions and unit normals, and the UVs unless they are separate.
    #[inline(always)]
    pub fn sample_geometry<S: Simd>(&mut self, simd: S, surface: &'a Surface, part: usize, samples: &mut Samples) {
        let (tree, library, shading_normals) = (&mut self.geometry, &surface.library, !surface.topology.rules.smooth);
        let wanted = Wanted { geometry: true, uvs: surface.uvs.is_some() && !self.separate_uvs, shading_normals };
        for at in (0..samples.len).step_by(WIDTH) {
            let places = [load(simd, &samples.u, at), load(simd, &samples.v, at)];
            let points = points_at(tree, library, part, wanted, places);
            let square = points.normal.dot(points.normal);
            points.position.store(&mut samples.position, at);
            (points.normal * (splat(simd, 1.0) / square.sqrt())).store(&mut samples.normal, at);
            samples.store_uvs(points.uv, at);
            if !square.simd_gt(DEGENERATE).all_true() {
                borrow_normals(tree, library, part, wanted, square.simd_gt(DEGENERATE), samples, at);
            }
        }
    }

    #[inline(always)]
    pub fn sample_separate_uvs<S: Simd>(&mut self, simd: S, surface: &'a Surface, part: usize, samples: &mut Samples) {
        let wanted = Wanted { geometry: false, uvs: true, shading_normals: false };
        for at in (0..if self.separate_uvs { samples.len } else { 0 }).step_by(WIDTH) {
            let places = [load(simd, &samples.u, at), load(simd, &samples.v, at)];
            samples.store_uvs(points_at(&mut self.uvs, &surface.library, part, wanted, places).uv, at);
        }
    }
}

impl<S: Simd> Points<S> {
    #[inline(always)]
    fn zero(simd: S) -> Self {
        let zero = Lanes3::splat(simd, Vec3::ZERO);
        Self { position: zero, normal: zero, uv: [zero.x; 2] }
    }
}

#[inline(always)]
fn points_at<'a, S: Simd>(
    tree: &mut Tree<'a>,
    library: &'a Library,
    part: usize,
    wanted: Wanted,
    places: [Lanes<S>; 2],
) -> Points<S> {
    if let Some(patch) = tree.whole(part) {
        return on_patch(patch, wanted, places);
    }
    let mut points = Points::zero(places[0].simd);
    tree.for_each_patch(
        library,
        part,
        places,
        #[inline(always)]
        |patch, places, held| {
            let found = on_patch(patch, wanted, places);
            points.position = found.position.or_else(held, points.position);
            points.normal = found.normal.or_else(held, points.normal);
            points.uv = [held.select(found.uv[0], points.uv[0]), held.select(found.uv[1], points.uv[1])];
        },
    );
    points
}

#[inline(always)]
fn on_patch<S: Simd>(patch: &Patch, wanted: Wanted, places: [Lanes<S>; 2]) -> Points<S> {
    // Each arm compiles for a known basis.
    match patch.basis {
        Basis::Bilinear => in_basis(patch, Basis::Bilinear, wanted, places),
        Basis::Bicubic => in_basis(patch, Basis::Bicubic, wanted, places),
        Basis::Quartic => in_basis(patch, Basis::Quartic, wanted, places),
    }
}

#[inline(always)]
fn in_basis<S: Simd>(patch: &Patch, basis: Basis, wanted: Wanted, [u, v]: [Lanes<S>; 2]) -> Points<S> {
    let mut points = Points::zero(u.simd);
    if wanted.geometry {
        let jet = patch.vector(basis, POSITION, u, v);
        points.position = jet.value;
        points.normal = if basis == Basis::Bilinear && wanted.shading_normals {
            patch.vector(basis, NORMAL, u, v).value
        } else {
            jet.du.cross(jet.dv) * splat(u.simd, patch.normal_scale)
        };
    }
    if wanted.uvs {
        points.uv = [patch.channel(basis, UV, u, v).value, patch.channel(basis, UV + 1, u, v).value];
    }
    points
}

/// Where an edge has collapsed to a point there is no tangent plane; the one just inside the face stands in.
#[cold]
#[inline(never)]
fn borrow_normals<'a, S: Simd>(
    tree: &mut Tree<'a>,
    library: &'a Library,
    part: usize,
    wanted: Wanted,
    sound: Mask<S>,
    samples: &mut Samples,
    at: usize,
) {
    const STEP: f32 = 1.0 / 256.0;
    let simd = sound.to_vector().simd;
    simd.vectorize(
        #[inline(always)]
        || {
            let (u, v) = (load(simd, &samples.u, at), load(simd, &samples.v, at));
            let inside = [fma(u, 1.0 - STEP, STEP / 3.0), fma(v, 1.0 - STEP, STEP / 3.0)];
            let nearby = points_at(tree, library, part, Wanted { uvs: false, ..wanted }, inside).normal;
            let own = Lanes3::load(simd, &samples.normal, at);
            own.or_else(sound, nearby.unit_or(Lanes3::splat(simd, Vec3::Z))).store(&mut samples.normal, at);
        },
    );
}
