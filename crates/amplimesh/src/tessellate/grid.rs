//! The vertices inside a piece, and the triangles among them.
//!
//! They stand at `(i / columns, j / rows)` for `i` and `j` from 1. A triangle keeps those clear of its long side.

use fearless_simd::u32x16;
use glam::Vec2;

use super::writer::Writer;
use crate::lanes::*;
use crate::surface::samples::Samples;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Grid {
    /// A triangle has no more columns than rows, so each row is at most one vertex shorter than the one below.
    pub is_triangle: bool,
    pub columns: u8,
    pub rows: u8,
    /// Only on a quad.
    pub main_diagonal: bool,
    /// Only on a triangle: the grid's axes run clockwise on the surface.
    pub mirrored: bool,
}

impl Grid {
    /// The number of vertices in each row, from the bottom.
    #[inline]
    pub fn row_lengths(self) -> impl Iterator<Item = usize> + Clone {
        let (columns, rows) = (u32::from(self.columns), u32::from(self.rows));
        let length = move |row: u32| match self.is_triangle {
            false => columns - 1,
            true if columns == rows => rows - row - 1,
            // At least 0.35 of a cell from the long side.
            true => (20 * columns * (rows - row)).saturating_sub(7 * rows) / (20 * rows),
        };
        (1..rows).map(move |row| length(row) as usize).take_while(|&length| length > 0)
    }

    #[inline]
    pub fn vertex_count(self) -> usize {
        let (columns, rows) = (usize::from(self.columns), usize::from(self.rows));
        match self.is_triangle {
            false => (columns - 1) * (rows - 1),
            true if columns == rows => (rows - 1) * rows.saturating_sub(2) / 2,
            true => self.row_lengths().sum(),
        }
    }

    /// Appends the places of `count` points of a row, from column `first`. Any past the border land on it.
    #[inline(always)]
    pub fn push_row<S: Simd>(
        self,
        simd: S,
        corners: &[Vec2; 4],
        row: usize,
        first: usize,
        count: usize,
        samples: &mut Samples,
    ) {
        let v = row as u32 as f32 / f32::from(self.rows);
        let [a, b, c, d] = *corners;
        let start = a + (d - a) * v;
        let (direction, end) = if self.is_triangle { (b - a, 1.0 - v) } else { (b + (c - b) * v - start, 1.0) };
        let step = 1.0 / f32::from(self.columns);
        for done in (0..count).step_by(WIDTH) {
            let u = (count_from(simd, first + done) * step).min(end);
            samples.push(fma(u, direction.x, start.x), fma(u, direction.y, start.y), count - done);
        }
    }

    /// Writes the triangles whose corners are all inside the piece.
    #[inline(always)]
    pub fn write_triangles<S: Simd>(self, simd: S, first_vertex: u32, out: &mut Writer) {
        let (right, up) = &CELLS[if self.main_diagonal { 2 } else { usize::from(self.mirrored) }];
        let mut lengths = self.row_lengths();
        let (mut start, mut below) = (first_vertex, lengths.next().unwrap_or(0));
        for above in lengths {
            let mut pattern = [u32x16::splat(simd, 0); 3];
            for part in 0..3 {
                pattern[part] =
                    u32x16::simd_from(simd, right[part]) + (u32x16::simd_from(simd, up[part]) & below as u32);
            }
            for cell in (0..above - 1).step_by(CELLS_AT_ONCE) {
                let first = start + cell as u32;
                let indices = [(pattern[0] + first).into(), (pattern[1] + first).into(), (pattern[2] + first).into()];
                out.push_triangles(indices, 2 * (above - 1 - cell).min(CELLS_AT_ONCE));
            }
            start += below as u32;
            if above < below {
                out.push_triangle(self.wind([start - 2, start - 1, start + above as u32 - 1]));
            }
            below = above;
        }
    }

    /// From anticlockwise in the grid to anticlockwise on the surface.
    #[inline]
    pub fn wind(self, [a, b, c]: [u32; 3]) -> [u32; 3] {
        if self.mirrored { [a, c, b] } else { [a, b, c] }
    }
}

const CELLS_AT_ONCE: usize = 8;
type Indices = [[u32; WIDTH]; 3];

/// The corners of a run of cells, as steps to the right and a mask for one step up: usual, mirrored, main diagonal.
static CELLS: [(Indices, Indices); 3] =
    [cells([0, 1, 2, 1, 3, 2]), cells([0, 2, 1, 1, 2, 3]), cells([0, 1, 3, 0, 3, 2])];

const fn cells(corners: [u32; 6]) -> (Indices, Indices) {
    let (mut right, mut up) = ([[0; WIDTH]; 3], [[0; WIDTH]; 3]);
    let mut index = 0;
    while index < 6 * CELLS_AT_ONCE {
        right[index / WIDTH][index % WIDTH] = index as u32 / 6 + corners[index % 6] % 2;
        up[index / WIDTH][index % WIDTH] = corners[index % 6] / 2 * u32::MAX;
        index += 1;
    }
    (right, up)
}
