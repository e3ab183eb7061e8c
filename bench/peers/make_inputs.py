#!/usr/bin/env python3
"""Write the benchmark inputs: make_inputs.py FOLDER [SEED]. Needs numpy and pillow."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Edge = tuple[int, int]


def unit(p: Floats) -> Floats:
    length: Floats = np.linalg.norm(p, axis=-1, keepdims=True)
    return p / length


def sides(face: list[int]) -> Iterator[Edge]:
    return zip(face, face[1:] + face[:1])


class SphereCage:
    """A quad mesh on the unit sphere, edited the way a modeller would: insets and edge spins."""

    def __init__(self, n: int) -> None:
        ids: dict[tuple[int, ...], int] = {}
        self.faces: list[list[int]] = []
        self.face_of: dict[Edge, int] = {}
        for axis in range(3):
            for far in (0, 1):
                for i in range(n):
                    for j in range(n):
                        corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)][:: 1 if far else -1]
                        keys = [tuple(np.roll((far * n, a, b), axis)) for a, b in corners]
                        self.faces.append([ids.setdefault(k, len(ids)) for k in keys])
        self.points = list(unit(np.tan((np.array(list(ids)) / n - 0.5) * np.pi / 2)))
        self.link(range(len(self.faces)))

    def link(self, faces: Iterable[int]) -> None:
        for f in faces:
            for edge in sides(self.faces[f]):
                self.face_of[edge] = f

    def unlink(self, faces: Iterable[int]) -> None:
        for f in faces:
            for edge in sides(self.faces[f]):
                del self.face_of[edge]

    def valences(self) -> Ints:
        return np.bincount(np.ravel(self.faces))

    def across(self, f: int, side: int) -> tuple[int, int]:
        """The face across one side of f, and its side that leads straight on."""
        a, b = self.faces[f][side], self.faces[f][(side + 1) % 4]
        g = self.face_of[b, a]
        return g, (self.faces[g].index(b) + 2) % 4

    def block(self, f: int, width: int, height: int) -> list[int]:
        region, side = set(), 0
        for _ in range(height):
            g, s = f, (side + 1) % 4
            for _ in range(width):
                region.add(g)
                g, s = self.across(g, s)
            f, side = self.across(f, side)
        return sorted(region)

    def inset(self, region: list[int]) -> None:
        rim = [(a, b) for f in region for a, b in sides(self.faces[f]) if self.face_of[b, a] not in region]
        centre = np.mean([self.points[a] for a, _ in rim], axis=0)
        inner = {a: len(self.points) + i for i, (a, _) in enumerate(rim)}
        self.points += [unit(0.8 * self.points[a] + 0.2 * centre) for a in inner]
        self.unlink(region)
        for f in region:
            self.faces[f] = [inner.get(v, v) for v in self.faces[f]]
        first = len(self.faces)
        self.faces += [[a, b, inner[b], inner[a]] for a, b in rim]
        self.link(region + list(range(first, len(self.faces))))

    def spin(self, f: int, side: int) -> None:
        g, s = self.across(f, side)
        _, b, c, d = np.roll(self.faces[f], -side).tolist()
        e, h, _, a = np.roll(self.faces[g], -s).tolist()
        self.unlink([f, g])
        self.faces[f], self.faces[g] = [c, d, a, e], [e, h, b, c]
        self.link([f, g])

    def relax(self, steps: int) -> Floats:
        p, (a, b) = np.array(self.points), np.array(list(self.face_of)).T
        for _ in range(steps):
            p = unit(p + unit(np.stack([np.bincount(a, p[b, k]) for k in range(3)], axis=1)))
        return p


def organic(rng: np.random.Generator, n: int, extraordinary: float = 0.09) -> tuple[SphereCage, Floats, Floats]:
    """A lumpy closed cage: (cage, points on the sphere, final points)."""
    cage = SphereCage(n)
    valence = cage.valences()
    while np.mean(valence != 4) < extraordinary:
        f, side = int(rng.integers(len(cage.faces))), int(rng.integers(4))
        spin = rng.random() < 0.5
        width, height = rng.integers(1, 5, 2)
        region = [f, cage.across(f, side)[0]] if spin else cage.block(f, width, height)
        touched = list({v for g in region for v in cage.faces[g]})
        if spin and valence[touched].min() >= 4 and valence[touched].max() <= 5:
            cage.spin(f, side)
        elif not spin and (valence[touched] == 4).all() and len(touched) == (width + 1) * (height + 1):
            cage.inset(region)
        else:
            continue
        valence = cage.valences()
    sphere = cage.relax(12)
    radius = np.full(len(sphere), 0.8)
    for count, tightness, size in ((7, 14, 0.45), (40, 70, 0.08)):
        radius += np.exp(tightness * (sphere @ unit(rng.normal(size=(count, 3))).T - 1)) @ rng.uniform(
            0.3 * size, size, count
        )
    points = sphere * radius[:, None]
    return cage, sphere, points / np.linalg.norm(points, axis=1).max()


def atlas(sphere: Floats, faces: Ints) -> Floats:
    """Per-corner UVs: six cube charts with seams between them."""
    corners = sphere[faces]
    centre = corners.mean(axis=1)
    rows, axis = np.arange(len(faces)), np.abs(centre).argmax(axis=1)
    depth = np.abs(corners[rows, :, axis])
    u, v = (np.arctan2(corners[rows, :, (axis + k) % 3], depth) / 2 + 0.5 for k in (1, 2))
    return np.stack([(u + axis[:, None]) / 3, (v + (centre[rows, axis] > 0)[:, None]) / 2], axis=-1)


def creases(rng: np.random.Generator, cage: SphereCage, count: int) -> dict[Edge, float]:
    """Runs of semi-sharp edges along edge loops."""
    tagged: dict[Edge, float] = {}
    while len(tagged) < count:
        f, side = int(rng.integers(len(cage.faces))), int(rng.integers(4))
        sharpness = rng.choice([0.5, 1.0, 1.5, 2.0, 3.0, 4.5])
        for _ in range(rng.integers(6, 24)):
            a, b = sorted((cage.faces[f][(side + 1) % 4], cage.faces[f][(side + 2) % 4]))
            tagged[a, b] = sharpness
            f, side = cage.across(f, side)
    return tagged


def write_obj(
    path: Path, points: Floats, faces: Ints, corner_uvs: Floats, tagged: dict[Edge, float] | None = None
) -> None:
    uvs, uv_ids = np.unique(corner_uvs.reshape(-1, 2).round(6), axis=0, return_inverse=True)
    with open(path, "w") as out:
        out.writelines(f"v {x:.6f} {y:.6f} {z:.6f}\n" for x, y, z in points)
        out.writelines(f"vt {u:.6f} {v:.6f}\n" for u, v in uvs)
        out.writelines(
            "f " + " ".join(f"{v}/{t}" for v, t in zip(face, ids)) + "\n"
            for face, ids in zip(faces + 1, uv_ids.reshape(faces.shape) + 1)
        )
        out.writelines(f"t crease 2/1/0 {a} {b} {s}\n" for (a, b), s in (tagged or {}).items())
    valences = {k: int(c) for k, c in enumerate(np.bincount(np.bincount(faces.ravel()))) if c}
    print(
        json.dumps(
            {
                "file": path.name,
                "vertices": len(points),
                "faces": len(faces),
                "vertices_by_face_count": valences,
                "creases": len(tagged or {}),
            }
        )
    )


def write_height(rng: np.random.Generator, path: Path, size: int = 2048) -> None:
    """Tileable fractal noise over the full 16-bit range."""
    frequency = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)) * size
    height = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(size, size))) / np.maximum(frequency, 2) ** 1.9)
    Image.fromarray(np.rint((height - height.min()) / np.ptp(height) * 65535).astype(np.uint16)).save(path)


def main(folder: Path, seed: int = 1) -> None:
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for name, n in (("organic_1k5", 15), ("organic_25k", 61), ("tris_20k", 39), ("creased_1k5", 15)):
        cage, sphere, points = organic(rng, n)
        faces = np.array(cage.faces)
        if name == "tris_20k":  # split each quad along its shorter diagonal
            diagonal = np.linalg.norm(points[faces[:, :2]] - points[faces[:, 2:]], axis=2)
            faces = np.where(diagonal[:, :1] <= diagonal[:, 1:], faces, np.roll(faces, 1, axis=1))
            faces = faces[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        tagged = creases(rng, cage, 300) if name == "creased_1k5" else None
        write_obj(folder / f"{name}.obj", points, faces, atlas(sphere, faces), tagged)

    uv = np.stack(np.meshgrid(*[np.linspace(0, 1, 65)] * 2), axis=-1).reshape(-1, 2)
    faces = (np.arange(64)[:, None] * 65 + np.arange(64)).reshape(-1, 1) + [0, 1, 66, 65]
    write_obj(folder / "ground_64.obj", np.c_[(uv - 0.5) * 200, np.zeros(len(uv))], faces, uv[faces])
    write_height(rng, folder / "height_2048.png")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
