"""others.py igl-loop|open3d-loop|pymeshlab-loop|pymeshlab-catmull-clark CAGE.obj LEVEL THREADS

Cage in memory to refined positions and faces, in double precision or whatever the library uses; no UVs or creases.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from time import perf_counter as now
from typing import TYPE_CHECKING

from result import limit_threads, peak_rss_mib, report, runs

if TYPE_CHECKING:  # numpy must not load before the thread limit
    import numpy as np
    from numpy.typing import NDArray

    Points = NDArray[np.float64]
    Faces = NDArray[np.int64]

# Each peer is set up untimed and returns the timed step, which returns its triangle count.
Step = Callable[[], int]


def igl_loop(points: Points, faces: Faces, level: int) -> Step:
    import igl

    return lambda: len(igl.loop(points, faces, level)[1])


def open3d_loop(points: Points, faces: Faces, level: int) -> Step:
    import open3d

    mesh = open3d.geometry.TriangleMesh(open3d.utility.Vector3dVector(points), open3d.utility.Vector3iVector(faces))
    return lambda: len(mesh.subdivide_loop(level).triangles)


def pymeshlab_loop(points: Points, faces: Faces, level: int) -> Step:
    import pymeshlab

    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(points, faces))

    def step() -> int:
        meshes.meshing_surface_subdivision_loop(iterations=level, threshold=pymeshlab.PercentageValue(0))
        return int(meshes.current_mesh().face_number())

    return step


def pymeshlab_catmull_clark(points: Points, faces: Faces, level: int) -> Step:
    import pymeshlab

    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(vertex_matrix=points, face_list_of_indices=list(faces.astype("uint32"))))

    def step() -> int:
        meshes.meshing_surface_subdivision_catmull_clark(iterations=level)
        return int(meshes.current_mesh().face_number())

    return step


def main(workload: str, path: str, level: str, threads: str) -> None:
    limit_threads(int(threads))
    import numpy as np

    with open(path) as file:
        rows = [line.split() for line in file]
    points = np.array([r[1:4] for r in rows if r[:1] == ["v"]], dtype=float)
    faces = np.array([[int(w.split("/")[0]) - 1 for w in r[1:]] for r in rows if r[:1] == ["f"]])
    peer = {
        "igl-loop": igl_loop,
        "open3d-loop": open3d_loop,
        "pymeshlab-loop": pymeshlab_loop,
        "pymeshlab-catmull-clark": pymeshlab_catmull_clark,
    }.get(workload) or sys.exit(__doc__)
    if workload.endswith("loop") and faces.shape[1] != 3:
        sys.exit("Loop needs a triangle cage")
    seconds, idle = [], 0
    for _ in runs():
        step = peer(points, faces, int(level))
        idle, start = idle or peak_rss_mib(), now()
        triangles = step()
        seconds.append(now() - start)
        del step
    library, scheme = workload.split("-", 1)
    report(library, scheme, path, int(threads), seconds, level=int(level), triangles=triangles, idle_rss_mib=idle)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
