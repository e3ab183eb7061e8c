//! The detail that a job gets when it asks for none.

use glam::{Vec2, Vec3};

use crate::displace::Reliefs;
use crate::mesh::cage::{Cage, MAX_COORDINATE};
use crate::settings::{Detail, Length, Settings};
use crate::surface::Surface;

/// Without a camera, a smooth surface gets about this many grid cells.
const FEWEST_CELLS: f64 = 100_000.0;
/// A map adds more, up to one per texel or this many.
const MOST_CELLS: f64 = 1_000_000.0;

pub(crate) fn detail(settings: &Settings, cage: &Cage, surface: &Surface, reliefs: &Reliefs) -> Detail {
    match settings.camera.is_some() || surface.topology.rules.smooth || reliefs.any() {
        true => Detail::EdgeLength(length(settings, cage, reliefs)),
        false => Detail::Level(0),
    }
}

/// A length chosen from the area can give far too much, as it does on a wire.
pub(crate) fn budget(cage: &Cage) -> u64 {
    5 * MOST_CELLS as u64 + 16 * cage.indices.len() as u64
}

pub(crate) fn length(settings: &Settings, cage: &Cage, reliefs: &Reliefs) -> Length {
    if settings.camera.is_some() {
        return Length::Pixels(4.0);
    }
    let (mut area, mut texels) = (0.0, 0.0);
    for (face, corners) in cage.faces().enumerate() {
        let relief = reliefs.of_material(cage.materials.get(face).copied().unwrap_or(0));
        for last in corners.start + 2..corners.end {
            let triangle = [corners.start, last - 1, last];
            let [a, b, c] = triangle.map(|corner| Vec3::from(cage.points[cage.indices[corner] as usize]).as_dvec3());
            area += (b - a).cross(c - a).length() / 2.0;
            if let Some((relief, uvs)) = relief.zip(cage.uvs.as_ref()) {
                let [a, b, c] = triangle.map(|corner| Vec2::from(uvs.at(corner as u32)).as_dvec2());
                texels +=
                    (b - a).perp_dot(c - a).abs() / 2.0 * relief.map.size().map(f64::from).iter().product::<f64>();
            }
        }
    }
    let length = (area / texels.clamp(FEWEST_CELLS, MOST_CELLS)).sqrt();
    // To two digits, so that the user can type it back in. With no area, any length will do.
    Length::World(format!("{length:.1e}").parse().ok().filter(|&length| length > 0.0).unwrap_or(MAX_COORDINATE))
}
