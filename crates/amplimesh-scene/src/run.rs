use std::path::Path;
use std::time::{Duration, Instant};

use amplimesh::{Cage, Plan, SurfaceOptions};
use amplimesh_io::{Format, MapReference, Model, file_size, read_model, write_cage, write_mesh};

use crate::{Error, Object, Result};

const HUGE_MESH: u64 = 100_000_000;

/// What a job is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Reading the model and its maps.
    Reading,
    /// Working in memory.
    Building,
    /// Writing the output, of which this share is done.
    Writing(f32),
}

/// Where a job's time went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seconds {
    /// From files to a cage and maps in memory.
    pub read: f64,
    /// From there to finished geometry, topology set-up included.
    pub geometry: f64,
    /// What writing the file added to that.
    pub write: f64,
}

/// A finished bake.
#[non_exhaustive]
pub struct Baked {
    /// The model, with notices about reading it and about what the output lacks.
    pub model: Model,
    /// The plan, which knows the size and the defaults that were chosen.
    pub plan: Plan,
    /// The file behind each of [`Plan::reliefs`].
    pub maps: Vec<Option<MapReference>>,
    /// The size of the file or, without one, of the mesh in memory.
    pub bytes: u64,
    /// The time taken.
    pub seconds: Seconds,
}

/// A finished refinement.
#[non_exhaustive]
pub struct Subdivided {
    /// The model that was read, with notices about reading it and about what the output lacks.
    pub model: Model,
    /// The refined cage.
    pub cage: Cage<'static>,
    /// The size of the file.
    pub bytes: u64,
    /// The time taken.
    pub seconds: Seconds,
}

/// The time since the last lap.
fn lap(clock: &mut Instant) -> Duration {
    let start = std::mem::replace(clock, Instant::now());
    *clock - start
}

fn check_output(input: &Path, output: &Path) -> Result<Format> {
    if output.canonicalize().is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output)) {
        return Err(amplimesh_io::Error::new(
            output,
            "the output would replace the cage that it is made from: choose another name",
        )
        .into());
    }
    Ok(Format::of(output)?)
}

fn refused(model: &Path, cause: amplimesh::Error) -> Error {
    match cause {
        amplimesh::Error::Settings(_) => Error::Settings(cause),
        _ => amplimesh_io::Error::new(model, cause).into(),
    }
}

/// Where a bake goes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Output<'a> {
    /// The file; without one, the mesh is built in memory.
    pub path: Option<&'a Path>,
    /// Only plan, which gives the exact counts and the size.
    pub dry_run: bool,
}

/// Bakes an object.
pub fn bake(
    object: &Object,
    Output { path: output, dry_run }: Output,
    progress: &(dyn Fn(Stage) + Sync),
) -> Result<Baked> {
    object.settings.validate().map_err(Error::Settings)?;
    output.map(|output| check_output(&object.mesh, output)).transpose()?;
    progress(Stage::Reading);
    let mut clock = Instant::now();
    let mut model = read_model(&object.mesh)?;
    let (settings, maps) = object.load_maps(&model)?;
    let read = lap(&mut clock);

    progress(Stage::Building);
    let plan = Plan::new(&model.cage, &settings).map_err(|cause| refused(&object.mesh, cause))?;
    // A default scale is a share of the whole model, which on a large ground towers over the camera.
    let default_scale = plan.reliefs().iter().zip(&maps).find_map(|(relief, map)| {
        let is_default = object.displace.scale.or(map.as_ref()?.scale).is_none() && settings.camera.is_some();
        is_default.then_some(relief.as_ref()?.scale)
    });
    let with_hint = |mut cause: amplimesh_io::Error| {
        if let Some(scale) = default_scale.filter(|_| plan.size().triangles > HUGE_MESH) {
            cause.message += &format!(" (--scale was left at {scale}; a lower relief needs fewer triangles)");
        }
        cause
    };
    let (bytes, geometry, write) = if dry_run {
        let bytes = output.map_or(Ok(plan.size().bytes()), |output| file_size(output, plan.size()));
        (bytes.map_err(with_hint)?, lap(&mut clock), Duration::ZERO)
    } else if let Some(output) = output {
        let planning = lap(&mut clock);
        let written = write_mesh(output, &plan, &|share| progress(Stage::Writing(share))).map_err(with_hint)?;
        model.notices.extend((!model.materials.is_empty()).then(|| "the output has no materials".to_owned()));
        (written.bytes, planning + written.dicing, lap(&mut clock).saturating_sub(written.dicing))
    } else {
        let _mesh = plan.bake().map_err(|cause| with_hint(amplimesh_io::Error::new(&object.mesh, cause)))?;
        (plan.size().bytes(), lap(&mut clock), Duration::ZERO)
    };
    let seconds = Seconds { read: read.as_secs_f64(), geometry: geometry.as_secs_f64(), write: write.as_secs_f64() };
    if plan.lacks_precision() {
        let notice = "32-bit positions cannot hold the asked detail everywhere: move the model nearer the origin, or ask for less";
        model.notices.push(notice.to_owned());
    }
    Ok(Baked { model, plan, maps, bytes, seconds })
}

/// Refines a model's cage, and writes that.
pub fn subdivide(
    input: &Path,
    level: u32,
    options: SurfaceOptions,
    output: &Path,
    progress: &dyn Fn(Stage),
) -> Result<Subdivided> {
    let format = check_output(input, output)?;
    progress(Stage::Reading);
    let mut clock = Instant::now();
    let mut model = read_model(input)?;
    let read = lap(&mut clock).as_secs_f64();

    progress(Stage::Building);
    let cage = amplimesh::subdivide(&model.cage, level, options).map_err(|cause| refused(input, cause))?;
    let geometry = lap(&mut clock).as_secs_f64();
    let bytes = write_cage(output, &cage, &model.materials, &model.libraries)?;

    let has_tags = !(cage.creases.is_empty() && cage.sharp_points.is_empty() && cage.holes.is_empty());
    let losses = [
        (format == Format::Glb, "GLB holds only triangles: write .obj to keep the polygons"),
        (format != Format::Obj && has_tags, "the output has no creases or hole faces: write .obj to keep them"),
        (format != Format::Obj && !model.materials.is_empty(), "the output has no materials: write .obj to keep them"),
    ];
    model.notices.extend(losses.into_iter().filter(|&(is_lost, _)| is_lost).map(|(_, notice)| notice.to_owned()));
    Ok(Subdivided { model, cage, bytes, seconds: Seconds { read, geometry, write: lap(&mut clock).as_secs_f64() } })
}
