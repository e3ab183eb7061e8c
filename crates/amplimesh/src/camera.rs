use glam::Vec3;

use crate::error::{Result, ensure};
use crate::mesh::cage::{MAX_COORDINATE, in_range};

/// A perspective camera with square pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it stands.
    pub eye: [f32; 3],
    /// The point in the middle of the picture.
    pub target: [f32; 3],
    /// The direction that points up in the picture.
    pub up: [f32; 3],
    /// The vertical field of view, in degrees.
    pub fov: f32,
    /// Width and height, in pixels.
    pub resolution: [u32; 2],
}

impl Camera {
    /// A camera with a 40 degree field of view and 1920 by 1080 pixels. Y is up, or -Z if it looks along Y.
    pub fn new(eye: [f32; 3], target: [f32; 3]) -> Self {
        let up = if eye[0] == target[0] && eye[2] == target[2] { [0.0, 0.0, -1.0] } else { [0.0, 1.0, 0.0] };
        Self { eye, target, up, fov: 40.0, resolution: [1920, 1080] }
    }

    /// The unit vectors to the right, up and forward.
    pub fn axes(&self) -> [[f32; 3]; 3] {
        let forward = (Vec3::from(self.target) - Vec3::from(self.eye)).normalize_or_zero();
        let right = forward.cross(Vec3::from(self.up).normalize_or_zero()).normalize_or_zero();
        [right, right.cross(forward), forward].map(Vec3::into)
    }

    /// The distance from the eye to the picture, in pixels.
    pub fn focal_length(&self) -> f32 {
        self.resolution[1] as f32 / 2.0 / libm::tanf(self.fov.to_radians() / 2.0)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let Self { eye, target, up, fov, resolution: [width, height] } = *self;
        ensure!(
            [eye, target, up].iter().all(in_range),
            Settings,
            "the camera's eye, target and up must be numbers no larger than {MAX_COORDINATE:e}"
        );
        ensure!(fov > 0.0 && fov < 180.0, Settings, "the field of view is {fov}: it must be between 0 and 180 degrees");
        ensure!(width > 0 && height > 0, Settings, "the resolution is {width}x{height}: both must be 1 or more");
        let [right, _, forward] = self.axes();
        ensure!(forward != [0.0; 3], Settings, "the camera's eye is at its target: move one of them");
        ensure!(
            right != [0.0; 3],
            Settings,
            "the camera looks along its up direction: give another up, such as 0,0,-1"
        );
        Ok(())
    }
}
