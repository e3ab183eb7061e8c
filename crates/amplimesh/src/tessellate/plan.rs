use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::dice::Dicer;
use super::layout::{ChunkPlan, Layout};
use super::metric::{Metric, RESOLUTION};
use super::pool::Pool;
use super::view::View;
use super::writer::Writer;
use super::{defaults, split};
use crate::displace::{Relief, Reliefs};
use crate::error::{Result, ensure};
use crate::memory::{self, resize_for_overwrite};
use crate::mesh::cage::Cage;
use crate::mesh::output::{Mesh, Size};
use crate::settings::{Detail, Length, MAX_LEVEL, Settings};
use crate::surface::Surface;
use crate::surface::lattice::MAX_TABLED_LEVEL;

/// Every piece to dice, with its place in the output. It knows the mesh's exact size before a vertex exists.
///
/// Work runs on the current Rayon pool, and gives the same bytes for any number of threads.
pub struct Plan {
    pub(super) surface: Surface,
    pub(super) reliefs: Reliefs,
    pub(super) layout: Layout,
    /// The level of every face, if it is one that common faces have tables for.
    pub(super) tabled_level: Option<u32>,
    metric: Metric,
    detail: Detail,
    max_subdivisions: u32,
}

impl Plan {
    /// Checks the job, does the topology work and chooses the rates.
    pub fn new(cage: &Cage, settings: &Settings) -> Result<Self> {
        let mut plan = Self::with_detail(cage, settings, settings.detail)?;
        while settings.detail.is_none()
            && let Some(coarser) = defaults::coarser(plan.detail, plan.size(), cage)
        {
            plan = Self::with_detail(cage, settings, Some(coarser))?;
        }
        Ok(plan)
    }

    fn with_detail(cage: &Cage, settings: &Settings, detail: Option<Detail>) -> Result<Self> {
        settings.validate()?;
        let surface = Surface::new(cage, settings.surface)?;
        ensure!(
            surface.topology.has_surface.contains(&true),
            Cage,
            "no face has a surface: each is a hole, has no area, or touches an open edge under the boundary rule 'none'"
        );
        let reliefs = Reliefs::new(settings, cage)?;
        let detail = detail.unwrap_or_else(|| defaults::detail(settings, cage, &surface, &reliefs));
        let (length, usual_cap, level) = match detail {
            Detail::Level(level) => (Length::World(0.0), MAX_LEVEL, level),
            Detail::EdgeLength(length) => (length, if length.value() == 0.0 { 6 } else { MAX_LEVEL }, MAX_LEVEL),
        };
        let max_subdivisions = settings.max_subdivisions.unwrap_or(usual_cap).min(MAX_LEVEL);
        ensure!(
            level <= MAX_LEVEL || max_subdivisions < MAX_LEVEL,
            TooBig,
            "level {level} would make too many triangles: lower the level, which has a limit of {MAX_LEVEL}"
        );
        let segments = |level: u32| (1 << level.min(max_subdivisions)) as f32;
        let metric = Metric {
            length,
            cap: segments(level),
            outside_cap: segments(settings.out_of_frustum_max_subdivisions.unwrap_or(MAX_LEVEL)),
            view: settings.camera.as_ref().map(View::new),
            outside_factor: settings.out_of_frustum_factor,
            lacks_precision: AtomicBool::new(false),
        };
        let tabled_level = Some(level.min(max_subdivisions))
            .filter(|&level| metric.is_fixed() && level <= MAX_TABLED_LEVEL && !reliefs.any());
        let is_laid_out = AtomicBool::new(false);
        let lay_out = || {
            let layout = split::split(&surface, &reliefs, &metric)
                .and_then(|(pieces, lines)| Layout::new(&surface, pieces, lines));
            is_laid_out.store(true, Ordering::Relaxed);
            layout
        };
        // Laying out is mostly serial, so the other threads make a start on the tables.
        let prepare = || tabled_level.map(|level| surface.prepare_tables(level, &is_laid_out));
        let layout = rayon::join(lay_out, prepare).0?;
        Ok(Self { surface, reliefs, layout, tabled_level, metric, detail, max_subdivisions })
    }

    /// The exact size of the mesh.
    pub fn size(&self) -> Size {
        let (vertices, triangles) =
            self.layout.chunks.last().map_or((0, 0), |last| (last.vertices.end, last.triangles.end));
        Size { vertices, triangles, has_uvs: self.surface.uvs.is_some() }
    }

    /// The surface being diced.
    pub fn surface(&self) -> &Surface {
        &self.surface
    }

    /// The detail that was asked for, or chosen.
    pub fn detail(&self) -> Detail {
        self.detail
    }

    /// The cap that was asked for, or chosen.
    pub fn max_subdivisions(&self) -> u32 {
        self.max_subdivisions
    }

    /// Whether the detail is too fine for 32-bit positions this far from the origin. An edge length then gives way;
    /// a fixed level gives vertices that may coincide.
    pub fn lacks_precision(&self) -> bool {
        let (surface, faces) = (&self.surface, &self.surface.topology.net.faces);
        let is_too_fine = |&half: &u32| {
            let (from, to) = (surface.position(half), surface.position(faces.next(half)));
            from != to && from.distance(to) < self.metric.cap * RESOLUTION * from.abs().max_element()
        };
        match self.metric.length.value() == 0.0 {
            // A few stray short edges are the cage's own.
            true => {
                self.metric.cap > 1.0
                    && 10 * faces.all_corners().filter(is_too_fine).count() > faces.all_corners().len()
            }
            false => self.metric.lacks_precision.load(Ordering::Relaxed),
        }
    }

    /// The one displacement, or each material's, with the defaults that were chosen.
    pub fn reliefs(&self) -> &[Option<Relief>] {
        &self.reliefs.list
    }

    /// Moves the cage's points, for the next frame. The rates and the size stay as planned, and at a fixed level so
    /// do the triangles.
    pub fn set_points(&mut self, points: &[[f32; 3]]) -> Result<()> {
        self.surface.set_points(points)
    }

    /// Builds the mesh in memory.
    pub fn bake(&self) -> Result<Mesh> {
        let mut mesh = Mesh::default();
        self.bake_into(&mut mesh)?;
        Ok(mesh)
    }

    /// Builds the mesh in an earlier one's memory, which is faster than fresh memory.
    pub fn bake_into(&self, mesh: &mut Mesh) -> Result<()> {
        let size = self.size();
        let held =
            Size { vertices: mesh.positions.capacity() as u64, triangles: mesh.triangles.capacity() as u64, ..size };
        memory::reserve(size.bytes().saturating_sub(held.bytes()), || {
            format!("a mesh of {} triangles", size.triangles)
        })?;
        let vertices = size.vertices as usize;
        resize_for_overwrite(&mut mesh.positions, vertices)?;
        resize_for_overwrite(&mut mesh.normals, vertices)?;
        resize_for_overwrite(&mut mesh.uvs, if size.has_uvs { vertices } else { 0 })?;
        resize_for_overwrite(&mut mesh.triangles, size.triangles as usize)?;

        let mut rest = Writer::new(mesh);
        let parts: Vec<(&ChunkPlan, Writer)> =
            self.layout.chunks.iter().map(|chunk| (chunk, rest.split_off(chunk))).collect();
        let dicers = Pool::new(|| Dicer::new(self));
        // Short tasks even out the threads; each still works through memory of its own, so they fault no page twice.
        parts
            .into_par_iter()
            .with_max_len(2)
            .for_each_init(|| dicers.borrow(), |dicer, (chunk, mut out)| dicer.dice(chunk, &mut out));
        Ok(())
    }
}

/// Turns a cage into triangles, in one call.
pub fn bake(cage: &Cage, settings: &Settings) -> Result<Mesh> {
    Plan::new(cage, settings)?.bake()
}
