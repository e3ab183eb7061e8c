//! Reads a map under a list of samples, and moves them.

use bytemuck::Zeroable;
use fearless_simd::i32x16;

use super::Relief;
use super::map::{Image, MEAN_BLOCK, Texels, stride};
use crate::lanes::*;
use crate::settings::Wrap;
use crate::surface::samples::Samples;

/// Addresses, texels and blending each get a pass over this many samples, so that the loads overlap.
const STRIP: usize = 256;

/// Scratch memory for displacing.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Displacer {
    /// Of the left texel, in the rows above and below each sample.
    addresses: [[i32; STRIP]; 2],
    integers: [[[u16; 2]; STRIP]; 2],
    floats: [[[f32; 2]; STRIP]; 2],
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
                    match &image.texels {
                        Texels::Integer(texels) => fetch(texels, &self.addresses, count, &mut self.integers),
                        Texels::Float(texels) => fetch(texels, &self.addresses, count, &mut self.floats),
                    }
                    for at in (0..count).step_by(WIDTH) {
                        let offset = (self.blend(simd, &image.texels, at) - relief.midlevel) * relief.scale;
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
            for (addresses, row) in self.addresses.iter_mut().zip([y.low, y.high]) {
                (row * stride(image.width) as i32 + x.low).store_slice(&mut addresses[at..at + WIDTH]);
            }
            store(x.fraction, &mut self.fractions[0], at);
            store(y.fraction, &mut self.fractions[1], at);
        }
    }

    #[inline(always)]
    fn blend<S: Simd>(&self, simd: S, texels: &Texels, at: usize) -> Lanes<S> {
        let is_integer = matches!(texels, Texels::Integer(_));
        let mut rows = [splat(simd, 0.0); 2];
        for (index, row) in rows.iter_mut().enumerate() {
            let (left, right) = if is_integer {
                let pairs = i32x16::from_slice(simd, bytemuck::cast_slice(&self.integers[index][at..at + WIDTH]));
                let (low, high) = ((pairs & 0xffff).to_float(), ((pairs >> 16) & 0xffff).to_float());
                if cfg!(target_endian = "little") { (low, high) } else { (high, low) }
            } else {
                let pairs = self.floats[index].as_flattened();
                load(simd, pairs, 2 * at).deinterleave(load(simd, pairs, 2 * at + WIDTH))
            };
            *row = fma(right - left, load(simd, &self.fractions[0], at), left);
        }
        let value = fma(rows[1] - rows[0], load(simd, &self.fractions[1], at), rows[0]);
        if is_integer { value / 65535.0 } else { value }
    }
}

#[inline(never)]
fn fetch<T: Copy>(texels: &[T], addresses: &[[i32; STRIP]; 2], count: usize, pairs: &mut [[[T; 2]; STRIP]; 2]) {
    for index in 0..count.min(STRIP) {
        for row in 0..2 {
            let address = addresses[row][index] as u32 as usize;
            pairs[row][index].copy_from_slice(&texels[address..address + 2]);
        }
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
    let mut place = fma(inside, size as f32, -0.5);
    if wrap != Wrap::Repeat {
        place = place.max(0.0).min(last);
    }
    let low = place.floor();
    Taps {
        low: low.simd_ge(0.0).select(low, splat(simd, last)).to_int(),
        high: low.simd_lt(last).select(low + 1.0, splat(simd, 0.0)).to_int(),
        fraction: place - low,
    }
}
