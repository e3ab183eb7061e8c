//! Reads a map under a list of samples, and moves them.

use bytemuck::Zeroable;
use fearless_simd::i32x16;

use super::Relief;
use super::map::{Image, MEAN_BLOCK, Texels};
use crate::lanes::*;
use crate::settings::Wrap;
use crate::surface::samples::Samples;

/// Addresses, texels and blending each get a pass over this many samples, so that the loads overlap.
const STRIP: usize = 256;

/// Scratch memory for displacing.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Displacer {
    addresses: [[i32; STRIP]; 4],
    texels: [[f32; STRIP]; 4],
    fractions: [[f32; STRIP]; 2],
}

/// The two texels either side of a coordinate, and how far it lies between them.
struct Taps<S: Simd> {
    low: i32x16<S>,
    high: i32x16<S>,
    fraction: Lanes<S>,
}

impl Displacer {
    pub fn new() -> Box<Self> {
        bytemuck::allocation::zeroed_box()
    }

    #[inline(always)]
    pub fn displace<S: Simd>(&mut self, simd: S, relief: &Relief, samples: &mut Samples) {
        self.displace_by(simd, relief, &relief.map.levels[0], samples);
    }

    /// Moves the samples by the map's mean over about `share` of the UV box that they span.
    #[inline(always)]
    pub fn displace_by_mean<S: Simd>(&mut self, simd: S, relief: &Relief, share: f32, samples: &mut Samples) {
        let extent = |column: &[f32]| {
            column.iter().fold(f32::MIN, |a, &b| a.max(b)) - column.iter().fold(f32::MAX, |a, &b| a.min(b))
        };
        let [width, height] = relief.map.size().map(|side| side as f32);
        let texels =
            share * (width * extent(&samples.uv[0][..samples.len])).max(height * extent(&samples.uv[1][..samples.len]));
        let level = (texels as usize).max(1).ilog(MEAN_BLOCK) as usize;
        self.displace_by(simd, relief, &relief.map.levels[level.min(relief.map.levels.len() - 1)], samples);
    }

    #[inline(never)]
    fn displace_by<S: Simd>(&mut self, simd: S, relief: &Relief, image: &Image, samples: &mut Samples) {
        simd.vectorize(
            #[inline(always)]
            || {
                for start in (0..samples.len).step_by(STRIP) {
                    let count = (samples.len - start).min(STRIP);
                    self.address(simd, relief.wrap, image, samples, start, count);
                    let full_scale = match &image.texels {
                        Texels::Integer(texels) => self.fetch(texels, count, 65535.0),
                        Texels::Float(texels) => self.fetch(texels, count, 1.0),
                    };
                    for at in (0..count).step_by(WIDTH) {
                        let offset = (self.blend(simd, at) / full_scale - relief.midlevel) * relief.scale;
                        let along = Lanes3::load(simd, &samples.normal, start + at)
                            * offset.max(-relief.bound).min(relief.bound);
                        (Lanes3::load(simd, &samples.position, start + at) + along)
                            .store(&mut samples.position, start + at);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn address<S: Simd>(&mut self, simd: S, wrap: Wrap, image: &Image, samples: &Samples, start: usize, count: usize) {
        for at in (0..count).step_by(WIDTH) {
            let x = taps(load(simd, &samples.uv[0], start + at), image.width, wrap);
            // V points up, and rows are stored from the top.
            let y = taps(splat(simd, 1.0) - load(simd, &samples.uv[1], start + at), image.height, wrap);
            let (above, below) = (y.low * image.width as i32, y.high * image.width as i32);
            for (column, address) in
                self.addresses.iter_mut().zip([above + x.low, above + x.high, below + x.low, below + x.high])
            {
                address.store_slice(&mut column[at..at + WIDTH]);
            }
            store(x.fraction, &mut self.fractions[0], at);
            store(y.fraction, &mut self.fractions[1], at);
        }
    }

    /// Returns `full_scale`, the texel value that stands for 1.
    #[inline(always)]
    fn fetch<T: Copy + Into<f32>>(&mut self, texels: &[T], count: usize, full_scale: f32) -> f32 {
        for index in 0..count.min(STRIP) {
            for tap in 0..4 {
                self.texels[tap][index] = texels[self.addresses[tap][index] as u32 as usize].into();
            }
        }
        full_scale
    }

    #[inline(always)]
    fn blend<S: Simd>(&self, simd: S, at: usize) -> Lanes<S> {
        let [a, b, c, d] = &self.texels;
        let (a, b, c, d) = (load(simd, a, at), load(simd, b, at), load(simd, c, at), load(simd, d, at));
        let across = load(simd, &self.fractions[0], at);
        let (above, below) = (fma(b - a, across, a), fma(d - c, across, c));
        fma(below - above, load(simd, &self.fractions[1], at), above)
    }
}

#[inline(always)]
fn taps<S: Simd>(coordinate: Lanes<S>, size: usize, wrap: Wrap) -> Taps<S> {
    let (simd, last) = (coordinate.simd, size as f32 - 1.0);
    let inside = match wrap {
        Wrap::Clamp => coordinate.max(0.0).min(1.0),
        Wrap::Repeat => coordinate - coordinate.floor(),
        Wrap::Mirror => (coordinate - (coordinate * 0.5).round_ties_even() * 2.0).abs(),
    };
    let place = fma(inside, size as f32, -0.5);
    let low = place.floor();
    let (before_first, after_last) = if wrap == Wrap::Repeat { (last, 0.0) } else { (0.0, last) };
    Taps {
        low: low.simd_ge(0.0).select(low, splat(simd, before_first)).to_int(),
        high: low.simd_lt(last).select(low + 1.0, splat(simd, after_last)).to_int(),
        fraction: place - low,
    }
}
