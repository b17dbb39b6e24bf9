//! Puts a user's mesh in the place of a scene's first body.

use std::path::Path;

use glam::{Vec3, Vec3Swizzles};

use crate::error::BadInput;
use crate::geometry::{Bounds, MeshFormat, read_mesh};
use crate::model::Plan;
use crate::scene::units::exact_vector;
use crate::scene::{Source, quoted};

/// The furthest that the mesh reaches sideways, over the longest side of the body it replaces.
const MAX_MESH_RADIUS: f32 = 0.58;

/// How a mesh is changed so that it starts inside the container.
struct Fit {
    scale: f32,
    lift: f32,
}

impl Fit {
    /// `half` is half of the mesh's bounding box. The container and the height of the replaced
    /// body's underside are measured from the mesh's centre.
    fn new(half: Vec3, container: Bounds, underside: f32) -> Self {
        let clear = container.max.min(-container.min);
        // The body's own position is beside the container, which the scene's checks will judge.
        if clear.xy().min_element() <= 0.0 {
            return Self { scale: 1.0, lift: 0.0 };
        }
        let scale = (clear / half).xy().min_element().min(1.0);
        if scale * half.z <= clear.z {
            return Self { scale, lift: 0.0 };
        }
        let scale = scale.min((container.max.z - underside) / (2.0 * half.z));
        Self { scale, lift: underside + scale * half.z }
    }
}

pub fn put_mesh(source: &mut Source, path: &Path) -> Result<(), BadInput> {
    let origin = format!("--mesh {}", path.display());
    let refuse = |cause: String| BadInput(format!("{origin}: {cause}"));
    let mesh =
        read_mesh(path).map_err(|error| refuse(format!("cannot read the mesh: {error:#}")))?;
    let file = std::path::absolute(path).map_err(|error| refuse(error.to_string()))?;
    let original = Plan::from_source(source)?;
    let given = original.scene.body.first();
    let given = given.ok_or_else(|| refuse("the scene has no body to replace".into()))?;
    let replaced = &original.geometry.bodies[0].shape;

    let z_up = MeshFormat::of(path).is_ok_and(MeshFormat::is_usually_z_up);
    let upright = |point: Vec3| if z_up { point } else { point.xzy() };
    let radius = mesh.corners().map(|corner| upright(corner).xy().length()).fold(0.0, f32::max);
    let size = replaced.bounds().size().max_element() * (MAX_MESH_RADIUS / radius).min(1.0);
    let (file, up) = (quoted(&file.to_string_lossy()), quoted(if z_up { "z" } else { "y" }));
    let shape = |size: f32| format!("{{ mesh = {{ file = {file}, size = {size:e}, up = {up} }} }}");
    let name = quoted(&path.file_stem().unwrap_or_default().to_string_lossy());
    source.set("body.0.shape", &shape(size), &origin);
    source.set("body.0.name", &name, &origin);
    source.set("body.0.rotate_deg", "[0, 0, 0]", &origin);
    source.set("body.0.scale", "1", &origin);
    source.set("body.0.grip", "[0, 0, 0]", &origin);

    let sides = match given.mass {
        None => upright(mesh.bounds().size()) * size,
        Some(_) => Plan::from_source(source)?.geometry.bodies[0].shape.bounds().size(),
    };
    let centre = replaced.placement.position;
    let container = original.geometry.container.bounds().moved(-centre);
    let fit = Fit::new(sides / 2.0, container, replaced.bounds().min.z - centre.z);
    source.set("body.0.shape", &shape(fit.scale * size), &origin);
    if fit.lift != 0.0 {
        let [x, y, z] = exact_vector(given.position).to_array();
        let z = z + f64::from(fit.lift);
        source.set("body.0.position", &format!("[{x:e}, {y:e}, {z:e}]"), &origin);
    }
    Ok(())
}
