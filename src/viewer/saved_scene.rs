//! A scene as the viewer saves it.

use glam::Vec3;

use crate::model::Model;
use crate::render::{Camera, CameraMotion};
use crate::scene::Scene;
use crate::scene::units::{Angle, Length, Spin};

/// `model` was built from the scene.
pub fn scene_with_camera(
    mut scene: Scene,
    model: &Model,
    camera: &Camera,
    motion: CameraMotion,
) -> Scene {
    let followed = motion.follow.map(|index| &model.bodies[index]);
    // The camera keeps its distance and direction from a body that it follows.
    let target = followed.map_or(camera.target, |body| body.trajectory.position);
    let place = |point: Vec3| Some(model.to_scene(point).to_array().map(Length));
    scene.camera.position = place(target + camera.eye() - camera.target);
    scene.camera.target = place(target);
    scene.camera.fov_deg = Some(Angle(camera.field_of_view.to_degrees().into()));
    scene.camera.follow = followed.map(|body| body.name.clone());
    scene.camera.orbit = Spin(motion.orbit.into());
    scene
}
