use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::dice::Dicer;
use super::draft::{Draft, Drafter};
use super::layout::{ChunkPlan, Layout};
use super::metric::{Dither, Metric, RESOLUTION};
use super::pool::Pool;
use super::writer::Writer;
use super::{budget, defaults};
use crate::displace::{Relief, Reliefs};
use crate::error::{Result, ensure};
use crate::memory::{self, resize_for_overwrite};
use crate::mesh::cage::Cage;
use crate::mesh::output::{Mesh, Size};
use crate::settings::{Detail, MAX_LEVEL, Settings};
use crate::surface::Surface;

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
        settings.validate()?;
        let surface = Surface::new(cage, settings.surface)?;
        ensure!(
            surface.topology.has_surface.contains(&true),
            Cage,
            "no face has a surface: each is a hole, has no area, or touches an open edge under the boundary rule 'none'"
        );
        let reliefs = Reliefs::new(settings, cage)?;
        let asked = settings.detail.unwrap_or_else(|| defaults::detail(settings, cage, &surface, &reliefs));
        let is_endless = matches!(asked, Detail::EdgeLength(length) if length.value() == 0.0);
        let max_subdivisions =
            settings.max_subdivisions.unwrap_or(if is_endless { 6 } else { MAX_LEVEL }).min(MAX_LEVEL);
        if let Detail::Level(level) = asked {
            ensure!(
                level <= MAX_LEVEL || max_subdivisions < MAX_LEVEL || settings.max_triangles.is_some(),
                TooBig,
                "level {level} would make too many triangles: lower the level, which has a limit of {MAX_LEVEL}"
            );
        }

        let drafter = Drafter { surface: &surface, reliefs: &reliefs, settings, max_subdivisions };
        let Draft { detail, metric, layout, tabled_level } = match settings.max_triangles {
            // With no length of its own to stop at, a budget is there to be filled.
            Some(budget) if is_endless || settings.detail.is_none() => {
                budget::fit(&drafter, budget, asked, Some(defaults::length(settings, cage, &reliefs)))?
            }
            Some(budget) => budget::fit(&drafter, budget, asked, None)?,
            None if settings.detail.is_none() && settings.camera.is_none() => {
                budget::fit(&drafter, defaults::budget(cage), asked, None)?
            }
            None => drafter.draft(asked, Dither::NONE, u64::MAX)?,
        };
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

    /// The detail that was asked for, chosen, or found to fit the budget.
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
