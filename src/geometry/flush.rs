//! Opens the mouths of a difference.
//!
//! The distance to A less B is max(φ_A, -φ_B). Where a face of the cutter B is flush with A, or just
//! clear of it, that is near zero right across the mouth, and acts as a lid. So each face of a
//! cutter is moved outwards through whatever is empty already. The solid stays the same.

use std::collections::HashSet;

use glam::{Vec3, Vec3Swizzles, vec3};

use super::bounds::Bounds;
use super::mesh::Mesh;
use super::shape::{Form, Placement, Shape};

/// Faces are flush if they are this near, as a share of the coordinates that place them.
const ROUNDING: f32 = 4e-6;
/// The points round a cylinder's rim that are tested.
const RIM_POINTS: u16 = 64;
/// A face is moved into another cutter by the solid's size, halved up to this many times.
const HALVINGS: i32 = 12;

impl Form {
    /// The first part less the others.
    pub fn difference(mut parts: Vec<Shape>) -> Self {
        let (mut material, mut voids) = (Vec::new(), Vec::new());
        gather(&parts[0], Placement::IDENTITY, &mut material, &mut voids);
        for cutter in &parts[1..] {
            gather_voids(cutter, Placement::IDENTITY, &mut voids);
        }
        let cut = Cut { material, voids, bounds: parts[0].bounds() };
        if !cut.bounds.is_empty() {
            parts[1..].iter_mut().for_each(|cutter| cut.extend(cutter, Placement::IDENTITY));
        }
        Self::Difference(parts)
    }
}

/// Lists primitives that together hold all of a shape, and convex ones that are cut out of all of it.
fn gather(shape: &Shape, outer: Placement, material: &mut Vec<Shape>, voids: &mut Vec<Shape>) {
    let placement = outer.of(shape.placement);
    match &shape.form {
        Form::Union(parts) => {
            parts.iter().for_each(|part| gather(part, placement, material, &mut Vec::new()))
        }
        Form::Difference(parts) => {
            gather(&parts[0], placement, material, voids);
            parts[1..].iter().for_each(|part| gather_voids(part, placement, voids));
        }
        form => material.push(Shape { form: form.clone(), placement }),
    }
}

fn gather_voids(cutter: &Shape, outer: Placement, voids: &mut Vec<Shape>) {
    let placement = outer.of(cutter.placement);
    match &cutter.form {
        Form::Union(parts) => parts.iter().for_each(|part| gather_voids(part, placement, voids)),
        form if form.is_convex() => voids.push(Shape { form: form.clone(), placement }),
        _ => {}
    }
}

/// What a difference cuts, in the difference's frame.
struct Cut {
    material: Vec<Shape>,
    voids: Vec<Shape>,
    bounds: Bounds,
}

/// A `Cut` in a cutter's frame.
struct Surroundings<'cut> {
    cut: &'cut Cut,
    placement: Placement,
    /// The bounds of each part of the material.
    boxes: Vec<Bounds>,
    /// The furthest that a face moves.
    reach: f32,
    tolerance: f32,
}

impl Cut {
    fn extend(&self, cutter: &mut Shape, outer: Placement) {
        let placement = outer.of(cutter.placement);
        let around = || Surroundings::new(self, placement);
        let shift = match &mut cutter.form {
            Form::Union(parts) => {
                return parts.iter_mut().for_each(|part| self.extend(part, placement));
            }
            Form::Box { half } => around().extend_box(half),
            Form::Cylinder { radius, half_height } => around().extend_cylinder(radius, half_height),
            Form::Mesh(mesh) => {
                if let Some(Shape { form, placement }) = around().extend_mesh(mesh) {
                    *cutter = Shape { form, placement: cutter.placement.of(placement) };
                }
                return;
            }
            _ => return,
        };
        cutter.placement.position = cutter.placement.apply(shift);
    }
}

/// The outward normals of a box's faces.
const NORMALS: [Vec3; 6] = [Vec3::Z, Vec3::NEG_Z, Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y];

impl<'cut> Surroundings<'cut> {
    fn new(cut: &'cut Cut, placement: Placement) -> Self {
        let inverse = placement.inverse();
        let boxes =
            cut.material.iter().map(|part| tight_bounds(&part.form, inverse.of(part.placement)));
        let furthest = cut.bounds.reach().max(placement.position.abs());
        Self {
            cut,
            placement,
            boxes: boxes.collect(),
            reach: cut.bounds.size().max_element() / placement.scale,
            tolerance: ROUNDING * furthest.max_element() / placement.scale,
        }
    }

    /// Returns how far its centre moves.
    fn extend_box(&self, half: &mut Vec3) -> Vec3 {
        let mut own = Bounds::centred(*half);
        for normal in NORMALS {
            let face = face_of(own, normal);
            own = push_face(own, normal * self.clearance(face, &face.corners(), normal));
        }
        if own != Bounds::centred(*half) {
            *half = own.size() / 2.0;
        }
        own.centre()
    }

    /// Returns how far its centre moves.
    fn extend_cylinder(&self, radius: &mut f32, half_height: &mut f32) -> Vec3 {
        let mut own = Bounds::centred(vec3(*radius, *radius, *half_height));
        for normal in [Vec3::Z, Vec3::NEG_Z] {
            let face = face_of(own, normal);
            let on_rim = |n| {
                let angle = std::f32::consts::TAU * f32::from(n) / f32::from(RIM_POINTS);
                (glam::Vec2::from_angle(angle) * *radius).extend(face.min.z)
            };
            let rim: Vec<Vec3> = (0..RIM_POINTS).map(on_rim).collect();
            own = push_face(own, normal * self.clearance(face, &rim, normal));
        }
        let inverse = self.placement.inverse();
        let is_within = |(part, bounds): (&Shape, &Bounds)| {
            bounds.min.z >= own.max.z - self.tolerance
                || bounds.max.z <= own.min.z + self.tolerance
                || radius_about_z(&part.form, inverse.of(part.placement))
                    <= *radius + self.tolerance
        };
        if self.cut.material.iter().zip(&self.boxes).all(is_within) {
            *radius += self.reach;
        }
        *half_height = own.size().z / 2.0;
        own.centre()
    }

    /// Draws out the flat faces that lie in the sides of its bounding box, if any has room.
    fn extend_mesh(&self, mesh: &Mesh) -> Option<Shape> {
        let (mut triangles, mut is_changed) = (mesh.triangles().to_vec(), false);
        for normal in NORMALS {
            let level = triangles.iter().flatten().map(|p| p.dot(normal)).fold(f32::MIN, f32::max);
            let is_cap =
                |triangle: &[Vec3; 3]| triangle.iter().all(|p| p.dot(normal) >= level - ROUNDING);
            let cap: Vec<[Vec3; 3]> = triangles.iter().copied().filter(is_cap).collect();
            if cap.is_empty() {
                continue;
            }
            let outline = cap.as_flattened();
            let clearance =
                self.clearance(Bounds::around(outline.iter().copied()), outline, normal);
            if clearance == 0.0 {
                continue;
            }
            let shift = normal * clearance;
            let edges = || cap.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
            let key = |ends: [Vec3; 2]| ends.map(|end| (end + 0.0).to_array().map(f32::to_bits));
            let all: HashSet<_> = edges().map(key).collect();
            let rim = edges().filter(|&[a, b]| !all.contains(&key([b, a])));
            triangles.retain(|triangle| !is_cap(triangle));
            triangles.extend(rim.flat_map(|[a, b]| [[a, b, b + shift], [a, b + shift, a + shift]]));
            triangles.extend(cap.iter().map(|triangle| triangle.map(|corner| corner + shift)));
            is_changed = true;
        }
        is_changed.then(|| Shape::of_triangles(triangles).ok()).flatten()
    }

    /// How far a flat face can move along its normal and cut nothing more. It lies in the box
    /// `face`, and within the points of `outline`.
    fn clearance(&self, face: Bounds, outline: &[Vec3], normal: Vec3) -> f32 {
        let level = face.centre().dot(normal);
        let swept = push_face(face, normal * self.reach).padded(-self.tolerance);
        let in_the_way = self.boxes.iter().filter(|part| !part.intersection(swept).is_empty());
        // A face stops half way to the next material, so as not to be flush with that.
        let gaps = in_the_way.map(|part| (part.extent_along(normal).0 - level) / 2.0);
        let outside = gaps.fold(self.reach, f32::min);

        let holds = |void: &Shape, depth: f32| {
            let distance =
                |&point: &Vec3| void.distance(self.placement.apply(point + normal * depth));
            outline.iter().all(|point| distance(point) <= self.tolerance * self.placement.scale)
        };
        let inside = self.cut.voids.iter().filter(|void| holds(void, 0.0)).filter_map(|void| {
            let depths = (0..=HALVINGS).map(|n| self.reach * 0.5_f32.powi(n));
            depths.into_iter().find(|&depth| holds(void, depth))
        });
        let clearance = inside.fold(outside, f32::max);
        if clearance > 2.0 * self.tolerance { clearance } else { 0.0 }
    }
}

fn face_of(bounds: Bounds, normal: Vec3) -> Bounds {
    Bounds {
        min: Vec3::select(normal.cmpgt(Vec3::ZERO), bounds.max, bounds.min),
        max: Vec3::select(normal.cmplt(Vec3::ZERO), bounds.min, bounds.max),
    }
}

fn push_face(bounds: Bounds, shift: Vec3) -> Bounds {
    Bounds { min: bounds.min + shift.min(Vec3::ZERO), max: bounds.max + shift.max(Vec3::ZERO) }
}

/// As `Form::bounds`, but exact to rounding for a round shape that is all but along an axis.
fn tight_bounds(form: &Form, placement: Placement) -> Bounds {
    let axis = placement.rotation * Vec3::Z;
    let disc = vec3(axis.yz().length(), axis.xz().length(), axis.xy().length());
    let half = match form {
        Form::Cylinder { radius, half_height } => disc * radius + axis.abs() * half_height,
        Form::Torus { major_radius, minor_radius } => disc * major_radius + minor_radius,
        Form::Intersection(parts) => {
            let all =
                parts.iter().map(|part| tight_bounds(&part.form, placement.of(part.placement)));
            return all.reduce(Bounds::intersection).unwrap_or(Bounds::EMPTY);
        }
        _ => return form.bounds(placement),
    } * placement.scale;
    Bounds { min: placement.position - half, max: placement.position + half }
}

/// A bound on how far a shape reaches from the z axis.
fn radius_about_z(form: &Form, placement: Placement) -> f32 {
    let tilt = (placement.rotation * Vec3::Z).xy().length();
    let own = match *form {
        Form::Sphere { radius } => radius,
        Form::Cylinder { radius, half_height: half }
        | Form::Capsule { radius, half_length: half } => radius + tilt * half,
        Form::Torus { major_radius, minor_radius } => major_radius + minor_radius,
        _ => {
            let corners = form.bounds(placement).corners();
            return corners.iter().map(|corner| corner.xy().length()).fold(0.0, f32::max);
        }
    };
    placement.position.xy().length() + own * placement.scale
}
