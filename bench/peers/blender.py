"""Blender as the bpy module. Crease tags in the OBJ are ignored; UVs are carried through.

blender.py subsurf CAGE.obj LEVEL THREADS
blender.py displace|job-ply|job-glb CAGE.obj HEIGHT.png AMPLITUDE LEVEL THREADS
blender.py cycles CAGE.obj HEIGHT.png AMPLITUDE PIXELS THREADS
blender.py scatter-random|scatter-poisson GROUND.obj HEIGHT.png AMPLITUDE COUNT THREADS
"""

import ctypes
import math
import os
import re
import sys
import tempfile
from collections.abc import Callable
from itertools import pairwise
from time import perf_counter as now
from typing import Any

from result import limit_threads, peak_rss_mib, report, runs

if len(sys.argv) != (5 if sys.argv[1:2] == ["subsurf"] else 7):
    sys.exit(__doc__)
WORKLOAD, CAGE, THREADS = sys.argv[1], os.path.abspath(sys.argv[2]), int(sys.argv[-1])
limit_threads(THREADS)

import bpy  # after the thread limit

Run = tuple[float, dict[str, float]]  # timed seconds, and fields for the result line
Event = tuple[float, str, int]


def reset() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)


def import_cage() -> Any:
    bpy.ops.wm.obj_import(filepath=CAGE, forward_axis="Y", up_axis="Z")
    obj = bpy.context.selected_objects[0]
    obj.data.shade_smooth()
    return obj


def load_height(path: str) -> Any:
    image = bpy.data.images.load(os.path.abspath(path))
    image.colorspace_settings.name = "Non-Color"
    return image


def add_subsurf(obj: Any, level: int | str) -> Any:
    modifier = obj.modifiers.new("subsurf", "SUBSURF")
    modifier.levels = modifier.render_levels = int(level)
    return modifier


def add_displace(obj: Any, height: str, amplitude: str) -> None:
    texture = bpy.data.textures.new("height", "IMAGE")
    texture.image, texture.extension = load_height(height), "EXTEND"
    modifier = obj.modifiers.new("displace", "DISPLACE")
    modifier.texture, modifier.texture_coords, modifier.strength = texture, "UV", float(amplitude)


def evaluated(obj: Any) -> Any:
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def triangle_count(mesh: Any) -> int:
    return len(mesh.loops) - 2 * len(mesh.polygons)


def subsurf(level: str) -> Run:
    """Modifier evaluation alone, with default settings: limit positions and UVs, no normals."""
    reset()
    obj, start = import_cage(), now()
    add_subsurf(obj, level)
    triangles = triangle_count(evaluated(obj).data)
    return now() - start, {"level": int(level), "triangles": triangles}


def job(height: str, amplitude: str, level: str) -> Run:
    """Import, subdivide and displace (PNG decoding included), then export with normals and UVs if asked."""
    reset()
    start = now()
    obj = import_cage()
    add_subsurf(obj, level)
    add_displace(obj, height, amplitude)
    extra = {
        "level": int(level),
        "triangles": triangle_count(evaluated(obj).data),
        "before_export_seconds": now() - start,
    }
    if WORKLOAD == "displace":
        return extra.pop("before_export_seconds"), extra
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "out." + WORKLOAD[-3:])
        if WORKLOAD == "job-ply":  # quads are kept, which is Blender's faster path
            bpy.ops.wm.ply_export(filepath=path, ascii_format=False, export_normals=True, export_uv=True)
        else:
            bpy.ops.export_scene.gltf(filepath=path, export_format="GLB", export_apply=True, export_materials="NONE")
        return now() - start, {**extra, "file_mib": os.path.getsize(path) / 2**20}


def cycles_scene(height: str, amplitude: str, pixels: str) -> None:
    reset()
    scene, obj = bpy.context.scene, import_cage()
    scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "CYCLES", 1920, 1080
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 1, 0, False
    modifier = add_subsurf(obj, 0)
    modifier.use_adaptive_subdivision, modifier.adaptive_pixel_size = True, float(pixels)

    material = bpy.data.materials.new("displaced")
    material.displacement_method = "DISPLACEMENT"
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    image, displacement = nodes.new("ShaderNodeTexImage"), nodes.new("ShaderNodeDisplacement")
    image.image, image.extension = load_height(height), "EXTEND"
    displacement.inputs["Scale"].default_value = float(amplitude)
    link(image.outputs["Color"], displacement.inputs["Height"])
    link(displacement.outputs[0], nodes["Material Output"].inputs["Displacement"])
    obj.data.materials.append(material)

    scene.camera = camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(camera)
    ground = obj.dimensions.z == 0
    camera.data.lens = 35
    camera.location = (0, -100, 20) if ground else (0, -3.5, 0)
    camera.rotation_euler = (math.radians(70 if ground else 90), 0, 0)


def render() -> tuple[list[Event], int]:
    """Returns [(time, status line, peak RSS so far)] and the bytes of diced geometry from the render statistics."""
    import _cycles

    _cycles.enable_print_stats()
    events: list[Event] = []
    bpy.app.handlers.render_stats.append(lambda status: events.append((now(), status, peak_rss_mib())))
    with tempfile.TemporaryFile("w+") as log:
        os.dup2(log.fileno(), 1)
        bpy.ops.render.render()
        ctypes.CDLL(None).fflush(None)
        os.dup2(2, 1)
        log.seek(0)
        size = re.search(r"Mesh statistics:\s+Geometry:\s+Total memory: \S+ \(([\d,]+)\)", log.read())
    if size is None:
        sys.exit("Cycles printed no mesh statistics")
    return events, int(size[1].replace(",", ""))


def cycles(height: str, amplitude: str, pixels: str) -> Run:
    """Only the tessellation and displacement phases count: no image loading, mesh copies, normals, BVH or rendering."""
    cycles_scene(height, amplitude, pixels)
    events, geometry_bytes = render()

    def phase(name: str) -> float:
        return sum(after[0] - event[0] for event, after in pairwise(events) if name in event[1])

    def first(name: str) -> Event:
        return next(event for event in events if name in event[1])

    tessellation, displacement = phase("Tessellating"), phase("Computing Displacement")
    return tessellation + displacement, {
        "pixels": float(pixels),
        # Cycles does not print a count. It stores 17 bytes a triangle and 16 a vertex, two triangles to a vertex.
        "triangles": geometry_bytes // 25,
        "tessellation_seconds": tessellation,
        "displacement_seconds": displacement,
        "until_bvh_seconds": first("BVH")[0] - first("Tessellating")[0],
        "rss_before_bvh_mib": first("BVH")[2],
    }


def scatter(height: str, amplitude: str, count: str) -> Run:
    """Instances with random spin and scale, aligned to a prebuilt terrain (the cage at level 3, displaced)."""
    reset()
    obj = import_cage()
    add_subsurf(obj, 3)
    add_displace(obj, height, amplitude)
    obj.data = bpy.data.meshes.new_from_object(evaluated(obj))
    obj.modifiers.clear()
    density = int(count) / sum(face.area for face in evaluated(obj).data.polygons)

    tree = bpy.data.node_groups.new("scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")

    def node(kind: str, inputs: dict[str, Any], **properties: str) -> list[Any]:
        made = tree.nodes.new(kind)
        for key, value in properties.items():
            setattr(made, key, value)
        for key, value in inputs.items():
            socket = next(s for s in made.inputs if s.name == key and s.enabled)
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, socket)
            else:
                socket.default_value = value
        return [s for s in made.outputs if s.enabled]

    poisson = WORKLOAD == "scatter-poisson"
    spacing = 0.6 / math.sqrt(density)  # with twice COUNT candidates, about COUNT survive
    settings = {"Distance Min": spacing, "Density Max": 2 * density} if poisson else {"Density": density}
    points, _, rotation = node(
        "GeometryNodeDistributePointsOnFaces",
        {"Mesh": node("NodeGroupInput", {})[0], **settings},
        distribute_method="POISSON" if poisson else "RANDOM",
    )
    spin = node("FunctionNodeRandomValue", {"Max": (0, 0, math.tau)}, data_type="FLOAT_VECTOR")[0]
    instances = node(
        "GeometryNodeInstanceOnPoints",
        {
            "Points": points,
            "Instance": node("GeometryNodeMeshCube", {})[0],
            "Rotation": node(
                "FunctionNodeRotateRotation", {"Rotation": rotation, "Rotate By": spin}, rotation_space="LOCAL"
            )[0],
            "Scale": node("FunctionNodeRandomValue", {"Min": 0.5, "Max": 1.5, "Seed": 1})[0],
        },
    )[0]
    node("NodeGroupOutput", {"Geometry": instances})

    start = now()
    obj.modifiers.new("scatter", "NODES").node_group = tree
    result = evaluated(obj)
    seconds = now() - start
    geometry = result.evaluated_geometry()
    return seconds, {
        "instances": len(geometry.instances_pointcloud().points),
        "terrain_triangles": triangle_count(obj.data),
        "min_distance": spacing if poisson else 0,
    }


if __name__ == "__main__":
    workloads: dict[str, Callable[..., Run]] = {
        "subsurf": subsurf,
        "displace": job,
        "job-ply": job,
        "job-glb": job,
        "cycles": cycles,
        "scatter-random": scatter,
        "scatter-poisson": scatter,
    }
    work = workloads.get(WORKLOAD) or sys.exit(__doc__)
    idle = peak_rss_mib()
    results = [work(*sys.argv[3:-1]) for _ in runs()]
    details = min(results, key=lambda r: r[0])[1]
    if WORKLOAD == "cycles":  # later runs inherit the first one's peak
        details["rss_before_bvh_mib"] = results[0][1]["rss_before_bvh_mib"]
    report(
        "blender " + bpy.app.version_string,
        WORKLOAD,
        CAGE,
        THREADS,
        [r[0] for r in results],
        idle_rss_mib=idle,
        **details,
    )
