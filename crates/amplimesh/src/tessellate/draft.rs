//! Lays a surface out at one detail.

use std::sync::atomic::{AtomicBool, Ordering};

use super::layout::Layout;
use super::metric::{Dither, Metric};
use super::split::split;
use super::view::View;
use crate::displace::Reliefs;
use crate::error::Result;
use crate::settings::{Detail, Length, MAX_LEVEL, Settings};
use crate::surface::Surface;
use crate::surface::lattice::MAX_TABLED_LEVEL;

pub(crate) struct Draft {
    pub detail: Detail,
    pub metric: Metric,
    pub layout: Layout,
    /// The level of every face, if it is one that common faces have tables for.
    pub tabled_level: Option<u32>,
}

impl Draft {
    pub fn triangles(&self) -> u64 {
        self.layout.chunks.last().map_or(0, |last| last.triangles.end)
    }
}

pub(crate) struct Drafter<'a> {
    pub surface: &'a Surface,
    pub reliefs: &'a Reliefs,
    pub settings: &'a Settings,
    pub max_subdivisions: u32,
}

impl Drafter<'_> {
    /// Gives up as soon as it is clear that there would be far more than `enough` triangles.
    pub fn draft(&self, detail: Detail, dither: Dither, enough: u64) -> Result<Draft> {
        let Self { surface, reliefs, settings, max_subdivisions } = *self;
        let (length, level) = match detail {
            Detail::Level(level) => (Length::World(0.0), level.min(max_subdivisions)),
            Detail::EdgeLength(length) => (length, max_subdivisions),
        };
        let metric = Metric {
            length,
            dither,
            cap: (1 << level) as f32,
            outside_cap: (1 << settings.out_of_frustum_max_subdivisions.unwrap_or(MAX_LEVEL).min(max_subdivisions))
                as f32,
            view: settings.camera.as_ref().map(View::new),
            outside_factor: settings.out_of_frustum_factor,
            lacks_precision: AtomicBool::new(false),
        };
        let tabled_level = (metric.is_fixed() && level <= MAX_TABLED_LEVEL && !reliefs.any()).then_some(level);
        let is_laid_out = AtomicBool::new(false);
        let lay_out = || {
            let layout = split(surface, reliefs, &metric, enough)
                .and_then(|(pieces, lines)| Layout::new(surface, pieces, lines));
            is_laid_out.store(true, Ordering::Relaxed);
            layout
        };
        // Laying out is mostly serial, so the other threads make a start on the tables.
        let prepare = || tabled_level.map(|level| surface.prepare_tables(level, &is_laid_out));
        let layout = rayon::join(lay_out, prepare).0?;
        Ok(Draft { detail, metric, layout, tabled_level })
    }
}
