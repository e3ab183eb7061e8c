//! The faces that shape one face, numbered so that like neighbourhoods come out the same.

use rustc_hash::FxHashMap;

use super::net::Net;
use crate::mesh::NONE;
use crate::mesh::adjacency::Adjacency;
use crate::mesh::faces::Faces;

/// Words per corner in a key: twin, edge sharpness, point sharpness, and sharpness after Chaikin's rule.
const STRIDE: usize = 4;
const UNJOINED: [u32; STRIDE] = [NONE, f32::INFINITY.to_bits(), 0, f32::INFINITY.to_bits()];

/// A face and the fans at its corners. It keeps its buffers from one face to the next.
#[derive(Default)]
pub(crate) struct Neighbourhood {
    /// The small net, written out: the face count, whether Chaikin's rule applies, the face sizes, then the corners.
    pub key: Vec<u32>,
    /// Each of the small net's corners in the net that it came from. The face's own come first.
    pub corners: Vec<u32>,
    /// For each face: the corner that was reached first, and that corner's number here.
    entries: FxHashMap<u32, (u32, u32)>,
    around: Vec<u32>,
}

impl Neighbourhood {
    pub fn gather(&mut self, net: &Net, face: u32) {
        let faces = &net.faces;
        self.around.clear();
        faces.corners(face).for_each(|corner| self.around.extend(net.fan(corner)));
        self.key.clear();
        self.key.extend([0, u32::from(!net.chaikin.is_empty())]);
        self.corners.clear();
        self.entries.clear();
        for &entry in std::iter::once(&faces.corners(face).start).chain(&self.around) {
            self.entries.entry(faces.face(entry)).or_insert_with(|| {
                let (corners, number) = (faces.corners(faces.face(entry)), self.corners.len() as u32);
                self.key.push(corners.end - corners.start);
                self.corners.extend((entry..corners.end).chain(corners.start..entry));
                (entry, number)
            });
        }
        self.key[0] = self.entries.len() as u32;

        let header = self.key.len();
        self.key.extend(std::iter::repeat_n(UNJOINED, self.corners.len()).flatten());
        let (words, _) = self.key[header..].as_chunks_mut::<STRIDE>();
        let local = |corner: u32| {
            let (entry, number) = self.entries[&faces.face(corner)];
            number + corner + if corner < entry { faces.size(faces.face(corner)) } else { 0 } - entry
        };
        for &corner in &self.around {
            let here = local(corner);
            words[here as usize][2] = net.point_sharpness[corner as usize].to_bits();
            if let Some(twin) = net.twin(corner) {
                let there = local(twin);
                for (half, from, to) in [(corner, here, there), (twin, there, here)] {
                    let word = &mut words[from as usize];
                    (word[0], word[1]) = (to, net.edge_sharpness[half as usize].to_bits());
                    word[3] = net.refined_sharpness(half).to_bits();
                }
            }
        }
    }
}

/// The small net that a key describes. Face 0 is the one in the middle.
pub(crate) fn net_from_key(key: &[u32]) -> Net {
    let (sizes, words) = key[2..].split_at(key[0] as usize);
    let column = |index: usize| words.iter().skip(index).step_by(STRIDE).copied();
    Net {
        faces: Faces::new(sizes).into(),
        twins: column(0).collect(),
        edge_sharpness: column(1).map(f32::from_bits).collect(),
        point_sharpness: column(2).map(f32::from_bits).collect(),
        chaikin: column(3).filter(|_| key[1] != 0).map(f32::from_bits).collect(),
    }
}

/// Room for the points around a quad whose corners have the highest tabled valence.
pub(crate) const MAX_RING: usize = 64;

/// Lists a corner for each point around a face whose points are all plain: its own, then the ring about them.
#[inline(always)]
pub(crate) fn gather_plain(net: &Net, face: u32, valences: &[u8]) -> [u32; MAX_RING] {
    // Each arm compiles for a known kind of faces.
    match *net.faces {
        Faces::Triangles(count) => walk_ring(&Faces::Triangles(count), &net.twins, face, valences),
        Faces::Quads(count) => walk_ring(&Faces::Quads(count), &net.twins, face, valences),
        ref faces => walk_ring(faces, &net.twins, face, valences),
    }
}

#[inline(always)]
fn walk_ring(faces: &Faces, twins: &[u32], face: u32, valences: &[u8]) -> [u32; MAX_RING] {
    let (mut ring, mut len, is_quad) = ([0; MAX_RING], 0, faces.size(face) == 4);
    let mut push = |corner: u32| {
        ring[len % MAX_RING] = corner;
        len += 1;
    };
    let left = |corner: u32| twins[faces.previous(corner) as usize];
    faces.corners(face).for_each(&mut push);
    for (corner, &valence) in faces.corners(face).zip(valences) {
        let mut at = left(left(corner));
        for _ in 3..valence {
            push(faces.next(at));
            if is_quad {
                push(faces.next(faces.next(at)));
            }
            at = left(at);
        }
        if is_quad {
            push(faces.next(at));
        }
    }
    ring
}

/// The net around a plain face, and each corner's place in what [`gather_plain`] lists.
pub(crate) fn plain_net(valences: &[u8]) -> (Net, Vec<u32>) {
    let size = valences.len() as u32;
    let step = size - 2;
    let share = |valence: u8| step * (u32::from(valence) - 3) + size - 3;
    let ring: u32 = valences.iter().map(|&valence| share(valence)).sum();
    let mut places: Vec<u32> = (0..size).collect();
    let mut at = 0;
    for (corner, &valence) in (0..).zip(valences) {
        for _ in 3..valence {
            places.push(corner);
            places.extend((at..=at + step).map(|place| size + place % ring));
            at += step;
        }
        places.push(corner);
        places.extend((at..at + step).map(|place| size + place % ring));
        places.push((corner + 1) % size);
        at += size - 3;
    }
    let faces = Faces::new(&vec![size; places.len() / size as usize]);
    let twins = Adjacency::new(&faces, &places, (size + ring) as usize).1;
    let smooth = vec![0.0; places.len()];
    (
        Net {
            faces: faces.into(),
            twins,
            edge_sharpness: smooth.clone(),
            point_sharpness: smooth,
            chaikin: Vec::new(),
        },
        places,
    )
}
