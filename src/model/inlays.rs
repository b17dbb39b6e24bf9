//! Reads the shapes of a body's regions and openings, and sizes the body to its mass.

use glam::DVec3;

use super::makeup::{Inlays, materials_of};
use super::reader::Reader;
use super::{lattices, millimetres};
use crate::geometry::{Placement, Shape};
use crate::scene::{self, Part, Placed, Scene, SceneError, require};

const MAX_INLAYS: usize = 64;

/// Returns the body's core where it starts, and the shapes that are set into it.
pub fn read(
    reader: &mut Reader,
    scene: &Scene,
    index: usize,
    origin: DVec3,
) -> Result<(Shape, Inlays), SceneError> {
    let (body, key) = (&scene.body[index], format!("body.{index}"));
    let mut shape = reader.shape(body.pivoted(), &key, origin)?;
    let to_own_frame = Placement { scale: 1.0, ..shape.placement }.inverse();
    let openings = body.coat.iter().flat_map(|coat| &coat.openings);
    require!(
        body.regions.len() + openings.clone().count() <= MAX_INLAYS,
        "{key}",
        "a body may have {MAX_INLAYS} regions and openings"
    );
    let mut read = |placed: Placed, key: String| {
        reader.shape(placed, &key, DVec3::ZERO)?;
        let Placed { position, rotate_deg, scale, .. } = placed;
        let part = Part { shape: placed.shape.clone(), position, rotate_deg, scale };
        let within = Placed { shape: &scene::Shape::Union(vec![part]), ..body.pivoted() };
        let Shape { form, placement } = reader.shape(within, &key, origin)?;
        Ok(Shape { form, placement: to_own_frame.of(placement) })
    };
    let regions = body.regions.iter().enumerate();
    let regions = regions.map(|(n, it)| read(it.placed(), format!("{key}.regions.{n}")));
    let regions = regions.collect::<Result<_, SceneError>>()?;
    let openings =
        openings.enumerate().map(|(n, it)| read(it.placed(), format!("{key}.coat.openings.{n}")));
    let mut inlays = Inlays { regions, openings: openings.collect::<Result<_, _>>()? };

    if let Some(mass) = body.mass {
        let core = in_own_frame(&shape);
        let volume = lattices::volume(&core);
        require!(volume > 0.0, "{key}.shape", "it encloses no volume");
        let volumes =
            if body.regions.is_empty() { vec![volume] } else { inlays.volumes(&core, volume) };
        let masses = materials_of(body).zip(volumes);
        let found: f64 =
            masses.map(|(name, volume)| volume * scene.materials[name].density.0).sum();
        let factor = (mass.0 / found).cbrt() as f32;
        shape.placement.scale *= factor;
        for region in &mut inlays.regions {
            region.placement =
                Placement { scale: factor, ..Placement::IDENTITY }.of(region.placement);
        }
        // An opening keeps its size, as the coat keeps its thickness.
        for opening in &mut inlays.openings {
            opening.placement.position += opening.bounds().centre() * (factor - 1.0);
        }
    }
    if let Some(coat) = &body.coat {
        let thinnest = in_own_frame(&shape).bounds().size().min_element();
        require!(coat.thickness.0 > 0.0, "{key}.coat.thickness", "it must be more than zero");
        require!(
            coat.thickness.f32() < thinnest,
            "{key}.coat.thickness",
            "the coat is {} thick, and must be thinner than its body, which is {} thick",
            millimetres(coat.thickness.f32()),
            millimetres(thinnest)
        );
    }
    Ok((shape, inlays))
}

/// A body's shape in the frame of its field.
pub fn in_own_frame(shape: &Shape) -> Shape {
    Shape {
        form: shape.form.clone(),
        placement: Placement { scale: shape.placement.scale, ..Placement::IDENTITY },
    }
}
