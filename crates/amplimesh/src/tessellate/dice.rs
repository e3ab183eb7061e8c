//! Turns one chunk's pieces into vertices and triangles.

use glam::Vec2;

use super::border::{Bank, HubCopy};
use super::grid::Grid;
use super::layout::{ChunkPlan, Layout};
use super::lines::Span;
use super::piece::{Anchor, Frame, Piece, Shape};
use super::plan::Plan;
use super::rim::{Outline, Rim, Stretch};
use super::writer::Writer;
use crate::displace::{Displacer, Reliefs};
use crate::lanes::*;
use crate::surface::Surface;
use crate::surface::sampler::Sampler;
use crate::surface::samples::{CAPACITY, MAX_RATE, Samples};

/// One thread's scratch memory for dicing.
pub(crate) struct Dicer<'a> {
    pub(super) surface: &'a Surface,
    pub(super) layout: &'a Layout,
    reliefs: &'a Reliefs,
    pub(super) is_displaced: bool,
    sampler: Sampler<'a>,
    displacer: Box<Displacer>,
    /// Between pieces it is empty. Within one, it queues the vertices that need nothing but evaluating.
    pub(super) samples: Box<Samples>,
    pub(super) banks: Vec<Bank>,
    pub(super) hub_copies: Vec<HubCopy>,
    outline: Outline,
    rim: Rim,
    /// The vertex at each place on the piece's border, then the first inside it.
    border: Vec<u32>,
}

impl<'a> Dicer<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self {
            surface: &plan.surface,
            layout: &plan.layout,
            reliefs: &plan.reliefs,
            is_displaced: plan.reliefs.any(),
            sampler: Sampler::new(&plan.surface),
            displacer: Displacer::new(),
            samples: Samples::new(),
            banks: Vec::new(),
            hub_copies: Vec::new(),
            outline: Outline::default(),
            rim: Rim::default(),
            border: Vec::new(),
        }
    }

    pub fn dice(&mut self, chunk: &ChunkPlan, out: &mut Writer) {
        let pieces = &self.layout.pieces[chunk.pieces.clone()];
        dispatch!(simd => {
            for piece in pieces {
                let frame = piece.frame();
                self.write_vertices(simd, piece, &frame, chunk.vertices.start as usize, out);
                self.write_triangles(simd, piece, &frame, out);
            }
        });
        debug_assert_eq!((out.vertices_done, out.triangles_done), (out.positions.len(), out.triangles.len()));
    }

    /// Evaluates and displaces the samples.
    #[inline(always)]
    pub(super) fn evaluate<S: Simd>(&mut self, simd: S, domain: u32) {
        self.sampler.sample(domain, &mut self.samples);
        if self.is_displaced
            && let Some(relief) =
                self.reliefs.of_material(self.surface.material(self.surface.topology.net.faces.face(domain)))
        {
            self.displacer.displace(simd, relief, &mut self.samples);
        }
    }

    #[inline(always)]
    fn write_vertices<S: Simd>(
        &mut self,
        simd: S,
        piece: &Piece,
        frame: &Frame,
        first_vertex: usize,
        out: &mut Writer,
    ) {
        let (layout, topology) = (self.layout, &self.surface.topology);
        // A hub or a span is this piece's if its vertices are still to come.
        let is_owned = |vertex: u32, out: &Writer, queued: &Samples| {
            vertex as usize >= first_vertex + out.vertices_done + queued.len
        };
        for (number, &side) in piece.sides().iter().enumerate() {
            if layout.lines.is_hub(side.start()) {
                let hub = &layout.hubs[side.line as usize];
                if is_owned(hub.vertex, out, &self.samples) {
                    if self.is_displaced || hub.copies > 1 || !topology.rules.smooth {
                        self.flush(simd, piece, out);
                        self.write_hub(simd, side.line, out);
                    } else {
                        self.samples.push(
                            splat(simd, piece.corners[number].x),
                            splat(simd, piece.corners[number].y),
                            1,
                        );
                    }
                }
            }
            for span in &layout.spans.list[layout.spans.under(layout.lines.shared(topology, side))] {
                if !is_owned(span.first_vertex, out, &self.samples) || span.vertex_count() == 0 {
                    continue;
                }
                if self.is_displaced || span.copies() > 1 || self.samples.len > CAPACITY / 2 {
                    self.flush(simd, piece, out);
                    self.write_span(simd, span, out);
                } else {
                    self.push_span(
                        simd,
                        (piece, number),
                        span,
                        span.first_owned() as f32,
                        span.vertex_count() as usize,
                        Vec2::ZERO,
                    );
                }
            }
        }

        let (grid, corners) = (frame.grid, frame.corners.map(|corner| piece.corners[corner]));
        if self.is_displaced {
            return self.write_displaced_grid(simd, piece.domain, grid, &corners, out);
        }
        for (row, length) in grid.row_lengths().enumerate() {
            if self.samples.len > CAPACITY - 2 * MAX_RATE {
                self.flush(simd, piece, out);
            }
            grid.push_row(simd, &corners, row + 1, 1, length, &mut self.samples);
        }
        self.flush(simd, piece, out);
    }

    /// Appends the places of `count` of a span's vertices from number `first` on, moved by `shift`, as one of its
    /// flanks sees them. Any outside the domain land on its border.
    #[inline(always)]
    pub(super) fn push_span<S: Simd>(
        &mut self,
        simd: S,
        (piece, number): (&Piece, usize),
        span: &Span,
        first: f32,
        count: usize,
        shift: Vec2,
    ) {
        let topology = &self.surface.topology;
        let side = self.layout.lines.shared(topology, piece.sides[number]);
        let along = piece.along(number) / (side.to - side.from);
        let start = piece.corners[number] + along * (span.from - side.from) + shift;
        let step = along * ((span.to - span.from) / f32::from(span.segments));
        let is_triangle = topology.rules.keeps(topology.net.faces.size(topology.net.faces.face(piece.domain)));
        for done in (0..count).step_by(WIDTH) {
            let index = count_from(simd, done) + first;
            let v = fma(index, step.y, start.y).max(0.0).min(1.0);
            let end = if is_triangle { splat(simd, 1.0) - v } else { splat(simd, 1.0) };
            self.samples.push(fma(index, step.x, start.x).max(0.0).min(end), v, count - done);
        }
    }

    /// Evaluates and writes the queued vertices.
    #[inline(never)]
    fn flush<S: Simd>(&mut self, simd: S, piece: &Piece, out: &mut Writer) {
        if self.samples.len == 0 {
            return;
        }
        self.sampler.sample(piece.domain, &mut self.samples);
        let samples = &mut *self.samples;
        simd.vectorize(
            #[inline(always)]
            || {
                let origin = Lanes3::splat(simd, samples.origin);
                for at in (0..samples.len).step_by(WIDTH) {
                    let (position, normal) =
                        (Lanes3::load(simd, &samples.position, at), Lanes3::load(simd, &samples.normal, at));
                    out.push_vertices(position + origin, normal, samples.uv_lanes(simd, at), samples.len - at);
                }
            },
        );
        samples.len = 0;
    }

    /// Normals are central differences, so the grid is evaluated out to the piece's border.
    #[inline(always)]
    fn write_displaced_grid<S: Simd>(
        &mut self,
        simd: S,
        domain: u32,
        grid: Grid,
        corners: &[Vec2; 4],
        out: &mut Writer,
    ) {
        let Some(first_length) = grid.row_lengths().next() else { return };
        // Each row reaches one point past both ends of the row below it.
        let mut starts = [0; MAX_RATE + 2];
        for (row, length) in [first_length; 2].into_iter().chain(grid.row_lengths()).enumerate() {
            starts[row] = self.samples.len;
            grid.push_row(simd, corners, row, 0, length + 2, &mut self.samples);
        }
        self.evaluate(simd, domain);

        let samples = &*self.samples;
        let (origin, position) = (Lanes3::splat(simd, samples.origin), &samples.position);
        for (length, &[below, own, above]) in grid.row_lengths().zip(starts.array_windows()) {
            let (below, above) = if grid.mirrored { (above, below) } else { (below, above) };
            for column in (1..=length).step_by(WIDTH) {
                let at = own + column;
                let across = Lanes3::load(simd, position, at + 1) - Lanes3::load(simd, position, at - 1);
                let up = Lanes3::load(simd, position, above + column) - Lanes3::load(simd, position, below + column);
                let normal = across.cross(up).unit_or(Lanes3::load(simd, &samples.normal, at));
                out.push_vertices(
                    Lanes3::load(simd, position, at) + origin,
                    normal,
                    samples.uv_lanes(simd, at),
                    length + 1 - column,
                );
            }
        }
        self.samples.len = 0;
    }

    #[inline(always)]
    fn write_triangles<S: Simd>(&mut self, simd: S, piece: &Piece, frame: &Frame, out: &mut Writer) {
        let layout = self.layout;
        if piece.shape == Shape::Corner {
            if let Some(corners) = layout.corner_triangles[piece.domain as usize] {
                out.push_triangle(corners.map(|corner| layout.hubs[corner as usize].vertex));
            }
            return;
        }
        frame.grid.write_triangles(simd, piece.first_inner_vertex, out);
        self.trace_border(piece, frame);
        let inside = self.border.len() as u32;
        self.border.push(piece.first_inner_vertex);
        let rim = self.rim.triangles(&self.outline);
        for (index, &local) in out.next_triangles(rim.len()).as_flattened_mut().iter_mut().zip(rim.as_flattened()) {
            *index = self.border[local.min(inside) as usize] + local.saturating_sub(inside);
        }
    }

    /// Lists the border's vertices, and how they are spaced, in the order of the piece's frame.
    #[inline(always)]
    fn trace_border(&mut self, piece: &Piece, frame: &Frame) {
        let (layout, topology) = (self.layout, &self.surface.topology);
        self.border.clear();
        self.outline.stretches.clear();
        self.outline.grid = frame.grid;
        for (number, &corner) in frame.corners[..piece.sides().len()].iter().enumerate() {
            let start = piece.sides[corner].start();
            self.outline.keep[number] = start.at == 0.0
                && layout.lines.is_half_edge(start.line)
                && topology.net.is_between_two_faces(start.line);
            let side =
                if frame.grid.mirrored { piece.sides[piece.previous(corner)].reversed() } else { piece.sides[corner] };
            let shared = layout.lines.shared(topology, side);
            let (spans, forward) = (&layout.spans.list[layout.spans.under(shared)], shared.from < shared.to);
            let scale = 1.0 / (shared.to - shared.from);
            for index in 0..spans.len() {
                let span = &spans[if forward { index } else { spans.len() - 1 - index }];
                let [a, b] = [span.from, span.to].map(|place| ((place - shared.from) * scale).abs());
                let stretch = Stretch { side: number as u8, segments: span.segments, from: a.min(b), to: a.max(b) };
                let anchor = if index == 0 {
                    start
                } else {
                    Anchor { line: side.line, at: side.from + stretch.from * (side.to - side.from) }
                };
                self.border.push(layout.vertex_at(topology, anchor));
                let first = layout.first_vertex(topology, span, side.line) + 1 - span.first_owned();
                let inside = first..first + u32::from(span.segments) - 1;
                if forward {
                    self.border.extend(inside)
                } else {
                    self.border.extend(inside.rev())
                }
                self.outline.stretches.push(stretch);
            }
        }
    }
}
