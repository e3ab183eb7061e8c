use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::error::{Result, ensure};
use crate::memory::resize_for_overwrite;

/// The most texels in a map: four times a 16k square.
pub const MAX_TEXELS: u64 = 1 << 30;
/// The most texels along one side of a map.
pub const MAX_MAP_SIDE: u32 = 1 << 20;
/// Each level of local means averages blocks this wide.
pub(crate) const MEAN_BLOCK: usize = 4;

pub(crate) enum Texels {
    /// 0 to 65535 stand for 0 to 1.
    Integer(Vec<u16>),
    Float(Vec<f32>),
}

/// After each row comes its first texel again, so that the two texels either side of any point lie together.
pub(crate) struct Image {
    pub width: usize,
    pub height: usize,
    pub texels: Texels,
}

/// A one-channel image of heights, top row first. It is data: no gamma is ever applied.
pub struct HeightMap {
    /// The image, then ever coarser means of it.
    pub(crate) levels: Vec<Image>,
    range: [f32; 2],
}

impl HeightMap {
    /// Refuses a size past the limits, so that a reader need not decode the image to find out.
    pub fn check_size(width: u32, height: u32) -> Result<()> {
        ensure!(
            (1..=MAX_TEXELS).contains(&(u64::from(width) * u64::from(height))) && width.max(height) <= MAX_MAP_SIDE,
            Map,
            "the map is {width}x{height}: scale it to have 1 to {MAX_TEXELS} texels, and at most {MAX_MAP_SIDE} on a side"
        );
        Ok(())
    }

    /// From 8-bit values, where 255 stands for 1.
    pub fn from_u8(width: u32, height: u32, texels: &[u8]) -> Result<Self> {
        Self::from_u16(width, height, texels.iter().map(|&texel| u16::from(texel) * 257).collect())
    }

    /// From 16-bit values, where 65535 stands for 1.
    pub fn from_u16(width: u32, height: u32, texels: Vec<u16>) -> Result<Self> {
        check_texels(width, height, texels.len())?;
        let (low, high) = texels.iter().fold((u16::MAX, 0), |(low, high), &texel| (low.min(texel), high.max(texel)));
        let range = [low, high].map(|texel| f32::from(texel) / 65535.0);
        Self::new(width, height, Texels::Integer(pad_rows(texels, width as usize)?), range)
    }

    /// From floats, which are taken as they are.
    pub fn from_f32(width: u32, height: u32, texels: Vec<f32>) -> Result<Self> {
        check_texels(width, height, texels.len())?;
        ensure!(
            texels.iter().all(|texel| texel.is_finite()),
            Map,
            "the map holds NaN or infinity: replace those texels"
        );
        let range = texels.iter().fold([f32::MAX, f32::MIN], |[low, high], &texel| [low.min(texel), high.max(texel)]);
        Self::new(width, height, Texels::Float(pad_rows(texels, width as usize)?), range)
    }

    fn new(width: u32, height: u32, texels: Texels, range: [f32; 2]) -> Result<Self> {
        let mut levels = vec![Image { width: width as usize, height: height as usize, texels }];
        while let Some(image) = levels.last().filter(|image| image.width * image.height > 1) {
            levels.push(image.means()?);
        }
        Ok(Self { levels, range })
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.levels[0].width as u32, self.levels[0].height as u32]
    }

    /// The lowest and highest value.
    pub fn range(&self) -> [f32; 2] {
        self.range
    }

    pub(crate) fn is_float(&self) -> bool {
        matches!(self.levels[0].texels, Texels::Float(_))
    }
}

impl std::fmt::Debug for HeightMap {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("HeightMap").field("size", &self.size()).field("range", &self.range).finish_non_exhaustive()
    }
}

fn check_texels(width: u32, height: u32, given: usize) -> Result<()> {
    HeightMap::check_size(width, height)?;
    let count = u64::from(width) * u64::from(height);
    ensure!(count == given as u64, Map, "a {width}x{height} map needs {count} values, and there are {given}");
    Ok(())
}

/// The texels from one row to the next. Rows a power of two apart would compete for the same few cache lines.
pub(crate) fn stride(width: usize) -> usize {
    width + if width < 256 { 1 } else { 32 }
}

/// The copy also gets huge pages, which lookups from all over a map need.
fn pad_rows<T: Copy + Zeroable>(texels: Vec<T>, width: usize) -> Result<Vec<T>> {
    let mut padded = Vec::new();
    resize_for_overwrite(&mut padded, texels.len() / width * stride(width))?;
    for (padded, row) in padded.chunks_mut(stride(width)).zip(texels.chunks(width)) {
        padded[..width].copy_from_slice(row);
        padded[width] = row[0];
    }
    Ok(padded)
}

impl Image {
    fn means(&self) -> Result<Self> {
        let (width, height) = (self.width.div_ceil(MEAN_BLOCK), self.height.div_ceil(MEAN_BLOCK));
        let mut means = vec![0.0; width * height];
        match &self.texels {
            Texels::Integer(texels) => block_means(texels, self.width, 1.0 / 65535.0, &mut means),
            Texels::Float(texels) => block_means(texels, self.width, 1.0, &mut means),
        }
        Ok(Self { width, height, texels: Texels::Float(pad_rows(means, width)?) })
    }
}

fn block_means<T: Copy + Into<f32> + Sync>(texels: &[T], width: usize, unit: f32, means: &mut [f32]) {
    let bands = texels.par_chunks(stride(width) * MEAN_BLOCK);
    means.par_chunks_mut(width.div_ceil(MEAN_BLOCK)).zip(bands).for_each(|(means, band)| {
        let mut columns = vec![0.0; width];
        let share = unit / (band.len() / stride(width)) as f32;
        for row in band.chunks(stride(width)) {
            columns.iter_mut().zip(row).for_each(|(column, &texel)| *column += texel.into() * share);
        }
        for (mean, block) in means.iter_mut().zip(columns.chunks(MEAN_BLOCK)) {
            *mean = block.iter().sum::<f32>() / block.len() as f32;
        }
    });
}
