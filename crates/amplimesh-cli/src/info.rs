//! `amplimesh info`.

use std::path::Path;

use amplimesh::SurfaceOptions;
use amplimesh_io::{Channel, Error, Result, is_map, read_map, read_model};
use serde_json::{Value, json};

use crate::summary::{Summary, number};

pub fn describe(path: &Path, options: SurfaceOptions) -> Result<Summary> {
    let (json, notices) = if is_map(path) { (describe_map(path)?, Vec::new()) } else { describe_model(path, options)? };
    let line = |(key, value): (&String, &Value)| {
        format!(
            "{:20}{}\n",
            key.replace('_', " "),
            value.as_str().map_or(value.to_string().replace(',', ", "), str::to_owned)
        )
    };
    Ok(Summary { text: json.as_object().into_iter().flatten().map(line).collect(), json, notices })
}

fn describe_map(path: &Path) -> Result<Value> {
    let map = read_map(path, Channel::default())?;
    let [width, height] = map.size();
    Ok(json!({"width": width, "height": height, "range": map.range().map(number)}))
}

fn describe_model(path: &Path, options: SurfaceOptions) -> Result<(Value, Vec<String>)> {
    let model = read_model(path)?;
    let (cage, materials) = (&model.cage, &model.materials);
    let info = cage.info(options).map_err(|cause| Error::new(path, cause))?;
    let maps = || materials.iter().filter_map(|material| material.displacement.as_ref());
    let json = json!({
        "vertices": cage.points.len(),
        "unused_vertices": info.unused_points,
        "edges": info.edges,
        "faces": cage.face_sizes.len(),
        "triangles": info.triangles,
        "quads": info.quads,
        "ngons": info.ngons,
        "box": info.bounds.map(|corner| corner.map(number)),
        "open_edges": info.open_edges,
        "nonmanifold_edges": info.non_manifold_edges,
        "uv_sets": usize::from(cage.uvs.is_some()),
        "normals": cage.normals.is_some(),
        "creases": cage.creases.len(),
        "corners": cage.sharp_points.len(),
        "holes": cage.holes.len(),
        "materials": materials.iter().map(|material| &material.name).collect::<Vec<_>>(),
        "displacement_maps": maps().flatten().map(|map| map.path.to_string_lossy()).collect::<Vec<_>>(),
        "surface": info.scheme.to_string(),
        "boundary": info.boundary.to_string(),
        "uv_linear": info.uv_linear.to_string(),
    });
    let faults = maps().filter_map(|map| map.as_ref().err()).map(Error::to_string);
    Ok((json, model.notices.iter().cloned().chain(faults).collect()))
}
