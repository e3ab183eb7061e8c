//! What the mesh writers share: running the plan, timing it, and reporting progress.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::time::{Duration, Instant};

use amplimesh::{Chunk, Plan, Size};

pub(crate) struct Streamer<'a> {
    pub plan: &'a Plan,
    /// Takes the share of the file that is done.
    pub progress: &'a (dyn Fn(f32) + Sync),
    /// The longest that any thread spent dicing.
    pub dicing: Duration,
}

/// One thread's encoded chunk, and its clock.
struct Buffer {
    bytes: Vec<u8>,
    dicing_since: Instant,
    dicing: Duration,
}

impl Default for Buffer {
    fn default() -> Self {
        Self { bytes: Vec::new(), dicing_since: Instant::now(), dicing: Duration::ZERO }
    }
}

impl Streamer<'_> {
    pub fn size(&self) -> Size {
        self.plan.size()
    }

    /// Goes through the mesh once, which takes the file through `share` of its progress.
    /// `encode` fills an empty buffer, on many chunks at once; `write` gets them in order.
    pub fn pass(
        &mut self,
        share: Range<f32>,
        encode: impl Fn(&Chunk, &mut Vec<u8>) + Sync,
        mut write: impl FnMut(&Chunk, &[u8]) -> io::Result<()> + Send,
    ) -> io::Result<()> {
        let total = self.size().triangles as f32;
        self.plan.stream_encoded(
            |chunk, buffer: &mut Buffer| {
                buffer.dicing += buffer.dicing_since.elapsed();
                buffer.bytes.clear();
                encode(chunk, &mut buffer.bytes);
            },
            |chunk, buffer| {
                write(chunk, &buffer.bytes)?;
                let done = (chunk.first_triangle + chunk.triangles.len() as u64) as f32 / total;
                (self.progress)(share.start + done * (share.end - share.start));
                (self.dicing, buffer.dicing_since) = (self.dicing.max(buffer.dicing), Instant::now());
                Ok(())
            },
        )
    }
}

pub(crate) fn write_at(file: &mut File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}
