//! Evaluates a surface at lists of points.

use glam::{Mat2, Vec2, Vec3};

use super::Surface;
use super::class::Library;
use super::neighbourhood::{Neighbourhood, gather_plain};
use super::net::Net;
use super::patch::{Basis, NORMAL, POSITION, Patch, Region, UV, Value};
use super::samples::Samples;
use super::topology::PointKind;
use super::tree::Tree;
use crate::lanes::*;

/// Dicing a face also reads its neighbours, which come up again soon after.
const CACHED_FACES: usize = 64;
/// A face that has grown more patches than this starts afresh, to bound memory at very high rates.
const MAX_PATCHES: usize = 1024;
/// A scaled normal shorter than this is rounding noise.
const DEGENERATE: f32 = 1e-11;

#[derive(Default)]
struct LoadedFace<'a> {
    face: Option<u32>,
    geometry: Tree<'a>,
    /// Used if `separate_uvs`; otherwise UVs ride on the geometry's patches.
    uvs: Tree<'a>,
    separate_uvs: bool,
}

/// One thread's view of a surface. What it has cached never changes a result.
pub(crate) struct Sampler<'a> {
    surface: &'a Surface,
    faces: Vec<LoadedFace<'a>>,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    neighbourhood: Neighbourhood,
    ring: Vec<u32>,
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

impl<'a> Sampler<'a> {
    pub fn new(surface: &'a Surface) -> Self {
        let faces = std::iter::repeat_with(LoadedFace::default)
            .take(CACHED_FACES.min(surface.topology.has_surface.len()))
            .collect();
        Self { surface, faces, scratch: Scratch::default() }
    }

    /// Fills in the position, unit normal and UV of each of the samples' points in `domain`.
    pub fn sample(&mut self, domain: u32, samples: &mut Samples) {
        samples.pad();
        samples.origin = self.surface.origin(domain);
        dispatch!(simd => self.sample_with(simd, domain, samples));
    }

    /// The derivatives of position along the domain's u and v.
    pub fn derivatives(&mut self, domain: u32, at: Vec2) -> [Vec3; 2] {
        const STEP: f32 = 1.0 / 65536.0;
        let (slopes, limit) = self.slopes(domain, at);
        let Some(from_face) = limit else { return slopes };
        // An irregular corner takes the derivatives along its two edges from just beside it.
        let to_face = from_face.inverse();
        let [first, second] = [to_face.x_axis, to_face.y_axis].map(|edge| {
            let [du, dv] = self.slopes(domain, at + edge * (STEP / edge.abs().max_element()).min(0.5)).0;
            du * edge.x + dv * edge.y
        });
        [from_face.x_axis, from_face.y_axis].map(|axis| first * axis.x + second * axis.y)
    }

    /// Also returns the map into the patch, if that is a limit point.
    fn slopes(&mut self, domain: u32, at: Vec2) -> ([Vec3; 2], Option<Mat2>) {
        let library = &self.surface.library;
        dispatch!(simd => {
            let (face, part) = self.load(simd, domain);
            let patch = face.geometry.locate(simd, library, part, at.x, at.y);
            let (u, v) = patch.from_face.apply(splat(simd, at.x), splat(simd, at.y));
            let jet = patch.vector(patch.basis, POSITION, u, v);
            let [du, dv] = [jet.du, jet.dv].map(|slope| Vec3::new(slope.x[0], slope.y[0], slope.z[0]));
            let [a, b] = patch.from_face.0;
            let limit = (patch.region == Region::Point).then(|| Mat2::from_cols_array(&[a[0], b[0], a[1], b[1]]));
            ([du * a[0] + dv * b[0], du * a[1] + dv * b[1]], limit)
        })
    }

    #[inline(always)]
    fn sample_with<S: Simd>(&mut self, simd: S, domain: u32, samples: &mut Samples) {
        let surface = self.surface;
        let (face, part) = self.load(simd, domain);
        let shading_normals = !surface.topology.rules.smooth;
        let wanted = Wanted { geometry: true, uvs: surface.uvs.is_some() && !face.separate_uvs, shading_normals };
        for at in (0..samples.len).step_by(WIDTH) {
            let (u, v) = (load(simd, &samples.u, at), load(simd, &samples.v, at));
            let points = points_at(&mut face.geometry, &surface.library, part, wanted, u, v);
            let square = points.normal.dot(points.normal);
            let mut normal = points.normal * (splat(simd, 1.0) / square.sqrt());
            let sound = square.simd_gt(DEGENERATE);
            if !sound.all_true() {
                normal =
                    normal.or_else(sound, normals_nearby(&mut face.geometry, &surface.library, part, wanted, u, v));
            }
            points.position.store(&mut samples.position, at);
            normal.store(&mut samples.normal, at);
            store(points.uv[0], &mut samples.uv[0], at);
            store(points.uv[1], &mut samples.uv[1], at);
        }
        if face.separate_uvs {
            let wanted = Wanted { geometry: false, uvs: true, shading_normals: false };
            for at in (0..samples.len).step_by(WIDTH) {
                let (u, v) = (load(simd, &samples.u, at), load(simd, &samples.v, at));
                let points = points_at(&mut face.uvs, &surface.library, part, wanted, u, v);
                store(points.uv[0], &mut samples.uv[0], at);
                store(points.uv[1], &mut samples.uv[1], at);
            }
        }
    }

    /// The domain's face, and which of its domains that is.
    #[inline(always)]
    fn load<S: Simd>(&mut self, simd: S, domain: u32) -> (&mut LoadedFace<'a>, usize) {
        let faces = &self.surface.topology.net.faces;
        let face = faces.face(domain);
        let loaded = &mut self.faces[face as usize % CACHED_FACES];
        if loaded.face != Some(face)
            || loaded.geometry.patch_count() + loaded.uvs.patch_count() > MAX_PATCHES + 64 * faces.size(face) as usize
        {
            loaded.load(simd, self.surface, face, &mut self.scratch);
        }
        (loaded, (domain - faces.corners(face).start) as usize)
    }
}

impl<'a> LoadedFace<'a> {
    #[inline(never)]
    fn load<S: Simd>(&mut self, simd: S, surface: &'a Surface, face: u32, scratch: &mut Scratch) {
        simd.vectorize(
            #[inline(always)]
            || {
                let topology = &surface.topology;
                let corners = topology.net.faces.corners(face);
                let split = topology.rules.splits(corners.len() as u32);
                let origin = surface.origin(corners.start);
                let value = |corner: u32| {
                    let position = surface.position(corner) - origin;
                    let [s, t] = surface.uvs.as_ref().map_or([0.0; 2], |uvs| uvs.attribute.at(corner));
                    let normal = surface.normals.get(corner as usize).unwrap_or(&Vec3::ZERO);
                    [position.x, position.y, position.z, s, t, normal.x, normal.y, normal.z]
                };
                let uv_only = |corner: u32| {
                    let mut value = value(corner);
                    value[POSITION..UV].fill(0.0);
                    value
                };
                (self.face, self.separate_uvs) = (Some(face), false);
                self.uvs.clear(0);
                if !topology.rules.smooth {
                    return self.geometry.plant_flat(simd, split, corners.map(value));
                }

                let mut valences = [0; 4];
                for (valence, corner) in valences.iter_mut().zip(corners.clone()) {
                    if let PointKind::Plain(count) = topology.kinds[topology.point(corner) as usize] {
                        *valence = count;
                    }
                }
                let valences = &valences[..corners.len().min(4)];
                if let Some(plain) = surface.library.plain(valences) {
                    gather_plain(&topology.net, face, valences, &mut scratch.ring);
                    let controls = plain.points.iter().map(|&place| value(scratch.ring[place as usize]));
                    self.geometry.plant(simd, &surface.library, plain.class, false, controls);
                } else {
                    plant_any(simd, &mut self.geometry, surface, &topology.net, face, scratch, &value);
                }

                let Some(uvs) = &surface.uvs else { return };
                self.separate_uvs =
                    !uvs.smooth || corners.clone().any(|corner| uvs.differs[topology.point(corner) as usize]);
                if !uvs.smooth {
                    self.uvs.plant_flat(simd, split, corners.map(uv_only));
                } else if self.separate_uvs {
                    plant_any(simd, &mut self.uvs, surface, &uvs.net, face, scratch, &uv_only);
                }
            },
        );
    }
}

#[inline(never)]
fn plant_any<'a, S: Simd>(
    simd: S,
    tree: &mut Tree<'a>,
    surface: &'a Surface,
    net: &Net,
    face: u32,
    scratch: &mut Scratch,
    value: &dyn Fn(u32) -> Value,
) {
    let (class, corners) = surface.library.classify(net, face, &mut scratch.neighbourhood);
    let split = surface.topology.rules.splits(net.faces.size(face));
    simd.vectorize(
        #[inline(always)]
        || tree.plant(simd, &surface.library, class, split, corners.map(value)),
    );
}

/// Evaluates the patch under the first lane still to do, in all the lanes that it holds, until none is left.
#[inline(always)]
fn points_at<'a, S: Simd>(
    tree: &mut Tree<'a>,
    library: &'a Library,
    part: usize,
    wanted: Wanted,
    u: Lanes<S>,
    v: Lanes<S>,
) -> Points<S> {
    if let Some(patch) = tree.whole(part) {
        return on_patch(patch, wanted, u, v);
    }
    let simd = u.simd;
    let zero = Lanes3::splat(simd, Vec3::ZERO);
    let mut points = Points { position: zero, normal: zero, uv: [zero.x; 2] };
    let mut pending = (1u64 << WIDTH) - 1;
    while pending != 0 {
        let lane = pending.trailing_zeros() as usize % WIDTH;
        let patch = tree.locate(simd, library, part, u[lane], v[lane]);
        let (local_u, local_v) = patch.from_face.apply(u, v);
        let held = pending & (patch.contains(local_u, local_v).to_bitmask() | 1 << lane);
        let (found, mask) = (on_patch(patch, wanted, local_u, local_v), Mask::from_bitmask(simd, held));
        points.position = found.position.or_else(mask, points.position);
        points.normal = found.normal.or_else(mask, points.normal);
        points.uv = [mask.select(found.uv[0], points.uv[0]), mask.select(found.uv[1], points.uv[1])];
        pending ^= held;
    }
    points
}

#[inline(always)]
fn on_patch<S: Simd>(patch: &Patch, wanted: Wanted, u: Lanes<S>, v: Lanes<S>) -> Points<S> {
    // Each arm compiles for a known basis.
    match patch.basis {
        Basis::Bilinear => in_basis(patch, Basis::Bilinear, wanted, u, v),
        Basis::Bicubic => in_basis(patch, Basis::Bicubic, wanted, u, v),
        Basis::Quartic => in_basis(patch, Basis::Quartic, wanted, u, v),
    }
}

#[inline(always)]
fn in_basis<S: Simd>(patch: &Patch, basis: Basis, wanted: Wanted, u: Lanes<S>, v: Lanes<S>) -> Points<S> {
    let zero = Lanes3::splat(u.simd, Vec3::ZERO);
    let mut points = Points { position: zero, normal: zero, uv: [zero.x; 2] };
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
fn normals_nearby<'a, S: Simd>(
    tree: &mut Tree<'a>,
    library: &'a Library,
    part: usize,
    wanted: Wanted,
    u: Lanes<S>,
    v: Lanes<S>,
) -> Lanes3<S> {
    const STEP: f32 = 1.0 / 256.0;
    u.simd.vectorize(
        #[inline(always)]
        || {
            let (u, v) = (fma(u, 1.0 - STEP, STEP / 3.0), fma(v, 1.0 - STEP, STEP / 3.0));
            points_at(tree, library, part, Wanted { uvs: false, ..wanted }, u, v)
                .normal
                .unit_or(Lanes3::splat(u.simd, Vec3::Z))
        },
    )
}
