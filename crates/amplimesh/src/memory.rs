//! Large output buffers: checked against the machine first, then backed by huge pages.

use bytemuck::Zeroable;

use crate::error::{Error, Result, ensure};

/// Below this, asking the system what it has costs more than it could save.
const ALWAYS_FITS: u64 = 512 << 20;
const HUGE_PAGE: usize = 2 << 20;
const WAY_OUT: &str = "lower the level, ask for longer edges, or stream it to a file";

/// Refuses `what` if its `bytes` would not fit in the memory that is free now.
pub(crate) fn reserve(bytes: u64, what: impl Fn() -> String) -> Result<()> {
    if bytes <= ALWAYS_FITS {
        return Ok(());
    }
    // Where the system cannot say, the allocation itself decides.
    let Ok(mut system) = sysinfo::System::new() else { return Ok(()) };
    system.refresh_memory();
    let free = system.available_memory().min(system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory));
    let gib = |bytes: u64| bytes as f64 / f64::from(1 << 30);
    ensure!(
        bytes <= free,
        TooBig,
        "{} needs {:.1} GiB of memory and {:.1} GiB is free: {WAY_OUT}",
        what(),
        gib(bytes),
        gib(free)
    );
    Ok(())
}

/// Gives `buffer` the length `len`, for a caller who will overwrite all of it. Fresh pages stay untouched.
pub(crate) fn resize_for_overwrite<T: Zeroable + Copy>(buffer: &mut Vec<T>, len: usize) -> Result<()> {
    if len <= buffer.capacity() {
        buffer.resize(len, T::zeroed());
        return Ok(());
    }
    *buffer = Vec::new();
    // Spare room at the end lets the last of the data lie in a huge page too.
    let spare = if len * size_of::<T>() < HUGE_PAGE { 0 } else { HUGE_PAGE / size_of::<T>() };
    *buffer = bytemuck::allocation::try_zeroed_vec(len + spare).map_err(|()| {
        Error::TooBig(format!("the system refused {} MiB of memory: {WAY_OUT}", (len * size_of::<T>()) >> 20))
    })?;
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(buffer);
    buffer.truncate(len);
    Ok(())
}

/// Faulting in 4 KiB pages one by one takes several times as long as computing what goes in them.
/// Those before the first huge page come in one call.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_huge_pages<T>(buffer: &mut [T]) {
    const PAGE: usize = 4 << 10;
    let start = buffer.as_mut_ptr().cast::<u8>();
    let skip = start.align_offset(HUGE_PAGE);
    let len = size_of_val(buffer).saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        let head = start.align_offset(PAGE).min(skip);
        // SAFETY: both ranges lie inside `buffer`, and neither advice changes its contents or its validity.
        // A refusal only costs speed.
        unsafe {
            libc::madvise(start.wrapping_add(skip).cast(), len, libc::MADV_HUGEPAGE);
            libc::madvise(start.wrapping_add(head).cast(), skip - head, libc::MADV_POPULATE_WRITE);
        }
    }
}
