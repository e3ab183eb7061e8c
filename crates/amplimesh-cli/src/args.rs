//! The command line, and the job that it describes.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::str::FromStr;

use amplimesh::{Boundary, Camera, Detail, Length, Scheme, Settings, SurfaceOptions, UvLinear, Wrap};
use amplimesh_scene::{Displace, MapSource, Object, Output};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

/// Turns coarse cages into watertight, adaptive, displaced meshes.
#[derive(Parser)]
#[command(name = "amplimesh", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as one JSON object on standard output
    #[arg(long, global = true, help_heading = "Running")]
    pub json: bool,
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "Running")]
    pub threads: Option<NonZeroU16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Bake a model to finished triangles
    Bake(Box<Bake>),
    /// Write the refined cage itself: quads stay quads, and creases and UVs carry over
    Subdivide(Subdivide),
    /// Describe a model or a height map
    Info(Info),
}

#[derive(Args)]
pub struct Bake {
    /// The cage, an OBJ file
    input: PathBuf,
    /// The file to write: .glb, .ply or .obj [default: build the mesh in memory and report on it]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Give the exact counts, and the size in memory and of OUT, without making the mesh
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    surface: SurfaceArgs,
    #[command(flatten)]
    detail: DetailArgs,
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    displacement: DisplacementArgs,
}

#[derive(Args)]
pub struct Subdivide {
    /// The cage, an OBJ file
    pub model: PathBuf,
    /// The number of refinement passes
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub level: u32,
    /// The file to write: .obj, .ply or .glb. Only OBJ keeps creases
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    #[command(flatten)]
    pub surface: SurfaceArgs,
}

#[derive(Args)]
pub struct Info {
    /// An OBJ file, or a height map
    pub input: PathBuf,
    #[command(flatten)]
    pub surface: SurfaceArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Surface")]
pub struct SurfaceArgs {
    /// The surface that the cage stands for [default: the file's; else catmull-clark, or on triangles alone, loop if
    /// there are creases and otherwise linear]
    #[arg(long, ignore_case = true, value_parser = choice::<Scheme>(Scheme::NAMES))]
    surface: Option<Scheme>,
    /// How the surface ends at open edges [default: the file's, else edge-and-corner]
    #[arg(long, value_name = "RULE", ignore_case = true, value_parser = choice::<Boundary>(Boundary::NAMES))]
    boundary: Option<Boundary>,
    /// Which UVs are kept from smoothing [default: the file's, else boundaries]
    #[arg(long, value_name = "MODE", ignore_case = true, value_parser = choice::<UvLinear>(UvLinear::NAMES))]
    uv_linear: Option<UvLinear>,
}

#[derive(Args)]
#[command(next_help_heading = "Detail")]
struct DetailArgs {
    /// A fixed rate of 2^N segments on each cage edge; 0 only triangulates
    #[arg(long, value_name = "N", allow_negative_numbers = true, conflicts_with = "edge_length")]
    level: Option<u32>,
    /// Adapt to this length: 4px on screen, or 0.01 in world units; 0 divides until --max-subdivisions [default: 4px
    /// with a camera, else a length that suits the model and its map]
    #[arg(long, value_name = "L", allow_hyphen_values = true)]
    edge_length: Option<Length>,
    /// At most 2^N segments on a cage edge [default: 20; with --edge-length 0, 6]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_subdivisions: Option<u32>,
    /// Coarsen evenly until there are at most this many triangles; with no level or edge length, refine up to it too
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_triangles: Option<u64>,
}

#[derive(Args)]
#[command(next_help_heading = "Camera")]
struct CameraArgs {
    /// Where the camera stands
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true, requires = "target")]
    eye: Option<[f32; 3]>,
    /// The point in the middle of the picture
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true, requires = "eye")]
    target: Option<[f32; 3]>,
    /// The direction that points up in the picture [default: 0,1,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true, requires = "eye")]
    up: Option<[f32; 3]>,
    /// The vertical field of view [default: 40]
    #[arg(long, value_name = "DEG", allow_negative_numbers = true, requires = "eye")]
    fov: Option<f32>,
    /// The picture's size in pixels [default: 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = resolution, requires = "eye")]
    resolution: Option<[u32; 2]>,
    /// Outside the view the asked length grows by 1 + 4·F·d/r (d: distance to the frustum, r: to the eye); 0 turns
    /// that off [default: 4]
    #[arg(long, value_name = "F", allow_negative_numbers = true, requires = "eye")]
    out_of_frustum_factor: Option<f32>,
    /// As --max-subdivisions, for what lies outside the view
    #[arg(long, value_name = "N", requires = "eye")]
    out_of_frustum_max_subdivisions: Option<u32>,
}

#[derive(Args)]
#[command(next_help_heading = "Displacement")]
struct DisplacementArgs {
    /// A PNG, JPEG, EXR or TIFF of heights: the offset along the normal is scale * (value - midlevel) [default: the maps that the
    /// model's materials name]
    #[arg(long, value_name = "MAP")]
    displace: Option<PathBuf>,
    /// Leave out the maps that the model's materials name
    #[arg(long, conflicts_with_all = ["displace", "scale", "midlevel", "max_displacement", "wrap"])]
    no_displace: bool,
    /// The offset between values 0 and 1 [default: 1% of the model's diagonal; for a float map, 1]
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    scale: Option<f32>,
    /// The value that does not move, where black is 0 and white is 1 [default: 0.5; for a float map, 0]
    #[arg(long, value_name = "M", allow_hyphen_values = true)]
    midlevel: Option<f32>,
    /// Clamp the offset's length
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    max_displacement: Option<f32>,
    /// What the map holds outside the unit square [default: the file's; else clamp if all UVs lie in it, or repeat]
    #[arg(long, value_name = "MODE", ignore_case = true, value_parser = choice::<Wrap>(Wrap::NAMES))]
    wrap: Option<Wrap>,
}

fn choice<T: FromStr<Err = amplimesh::Error> + Clone + Send + Sync + 'static>(
    names: &'static [&'static str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

fn numbers<T: FromStr, const N: usize>(text: &str, separators: &[char]) -> Option<[T; N]> {
    text.split(separators).map(|part| part.trim().parse().ok()).collect::<Option<Vec<T>>>()?.try_into().ok()
}

fn vector(text: &str) -> Result<[f32; 3], &'static str> {
    numbers(text, &[',']).ok_or("write three numbers with commas between them, like 0,1.5,3")
}

fn resolution(text: &str) -> Result<[u32; 2], &'static str> {
    numbers(text, &['x', 'X', '×']).ok_or("write the width and height like 1920x1080")
}

impl SurfaceArgs {
    pub fn options(&self) -> SurfaceOptions {
        SurfaceOptions { scheme: self.surface, boundary: self.boundary, uv_linear: self.uv_linear }
    }
}

impl CameraArgs {
    fn camera(&self) -> Option<Camera> {
        let usual = Camera::new(self.eye?, self.target?);
        Some(Camera {
            up: self.up.unwrap_or(usual.up),
            fov: self.fov.unwrap_or(usual.fov),
            resolution: self.resolution.unwrap_or(usual.resolution),
            ..usual
        })
    }
}

impl Bake {
    pub fn output(&self) -> Output<'_> {
        Output { path: self.output.as_deref(), dry_run: self.dry_run }
    }

    pub fn object(&self) -> Object {
        let (usual, DisplacementArgs { displace, no_displace, scale, midlevel, max_displacement, wrap }) =
            (Settings::default(), &self.displacement);
        let settings = Settings {
            surface: self.surface.options(),
            detail: self.detail.level.map(Detail::Level).or(self.detail.edge_length.map(Detail::EdgeLength)),
            max_subdivisions: self.detail.max_subdivisions,
            max_triangles: self.detail.max_triangles,
            camera: self.camera.camera(),
            out_of_frustum_factor: self.camera.out_of_frustum_factor.unwrap_or(usual.out_of_frustum_factor),
            out_of_frustum_max_subdivisions: self.camera.out_of_frustum_max_subdivisions,
            ..usual
        };
        let map = match displace {
            Some(path) => MapSource::File(path.clone()),
            None if *no_displace => MapSource::None,
            None => MapSource::Model,
        };
        let displace =
            Displace { map, scale: *scale, midlevel: *midlevel, max_displacement: *max_displacement, wrap: *wrap };
        Object { mesh: self.input.clone(), settings, displace }
    }
}
