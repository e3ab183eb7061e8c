//! Moves points of a surface along their normals.

pub(crate) mod map;
mod sample;

use std::sync::Arc;

use self::map::HeightMap;
pub(crate) use self::sample::Displacer;
use crate::error::{Result, ensure};
use crate::mesh::cage::{Cage, MAX_COORDINATE};
use crate::settings::{Settings, Wrap};

/// An offset of `scale * (value - midlevel)` along the normal, read bilinearly from a map through the cage's UVs.
#[derive(Clone, Debug)]
pub struct Displacement {
    /// The heights.
    pub map: Arc<HeightMap>,
    /// By default 1% of the cage's diagonal for an integer map, and 1 for a float map.
    pub scale: Option<f32>,
    /// By default 0.5 for an integer map, and 0 for a float map.
    pub midlevel: Option<f32>,
    /// Clamps the offset's length.
    pub max_displacement: Option<f32>,
    /// By default clamp if all UVs lie in the unit square, else repeat.
    pub wrap: Option<Wrap>,
}

impl Displacement {
    /// The map, with every default.
    pub fn new(map: impl Into<Arc<HeightMap>>) -> Self {
        Self { map: map.into(), scale: None, midlevel: None, max_displacement: None, wrap: None }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        for (name, value) in [("scale", self.scale), ("midlevel", self.midlevel)] {
            let value = value.unwrap_or(0.0);
            ensure!(value.is_finite(), Settings, "the {name} is {value}: it must be a finite number");
        }
        let limit = self.max_displacement.unwrap_or(0.0);
        ensure!(limit >= 0.0, Settings, "the maximum displacement is {limit}: it must be 0 or more");
        Ok(())
    }
}

/// A [`Displacement`] with its defaults filled in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Relief {
    /// The heights.
    pub map: Arc<HeightMap>,
    /// The scale in use.
    pub scale: f32,
    /// The midlevel in use.
    pub midlevel: f32,
    /// The wrap mode in use.
    pub wrap: Wrap,
    /// No offset is longer than this.
    pub bound: f32,
}

impl Relief {
    fn new(asked: &Displacement, cage: &Cage) -> Result<Self> {
        let Some(uvs) = &cage.uvs else {
            return Err(crate::Error::Map("a height map needs UVs, and the cage has none: unwrap it first".into()));
        };
        let is_float = asked.map.is_float();
        let scale = asked.scale.unwrap_or_else(|| {
            let [low, high] = cage.bounds();
            if is_float { 1.0 } else { 0.01 * low.distance(high) }
        });
        let midlevel = asked.midlevel.unwrap_or(if is_float { 0.0 } else { 0.5 });
        let wrap = asked.wrap.unwrap_or_else(|| {
            let in_square = uvs
                .indices
                .iter()
                .flat_map(|&index| uvs.values[index as usize])
                .all(|value| (0.0..=1.0).contains(&value));
            if in_square { Wrap::Clamp } else { Wrap::Repeat }
        });
        let [low, high] = asked.map.range().map(|value| (scale * (value - midlevel)).abs());
        ensure!(
            low <= MAX_COORDINATE && high <= MAX_COORDINATE,
            Settings,
            "offsets would pass {MAX_COORDINATE:e}: lower the scale"
        );
        let bound = low.max(high).min(asked.max_displacement.unwrap_or(f32::INFINITY));
        Ok(Self { map: asked.map.clone(), scale, midlevel, wrap, bound })
    }
}

/// Which faces are displaced, and how.
#[derive(Debug)]
pub(crate) struct Reliefs {
    pub list: Vec<Option<Relief>>,
    by_material: bool,
}

impl Reliefs {
    pub fn new(settings: &Settings, cage: &Cage) -> Result<Self> {
        let by_material = settings.displacement.is_none();
        let asked =
            if by_material { &settings.material_displacements } else { std::slice::from_ref(&settings.displacement) };
        let list = asked.iter().map(|asked| asked.as_ref().map(|asked| Relief::new(asked, cage)).transpose());
        Ok(Self { list: list.collect::<Result<_>>()?, by_material })
    }

    #[inline]
    pub fn of_material(&self, material: u32) -> Option<&Relief> {
        self.list.get(if self.by_material { material as usize } else { 0 })?.as_ref()
    }

    pub fn any(&self) -> bool {
        self.list.iter().any(Option::is_some)
    }
}
