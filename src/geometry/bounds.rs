use glam::Vec3;

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn centred(half: Vec3) -> Self {
        Self { min: -half, max: half }
    }

    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, min| all.union(Self { min, max: min }))
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn padded(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn moved(self, offset: Vec3) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    pub fn is_empty(self) -> bool {
        !self.min.cmplt(self.max).all()
    }

    pub fn size(self) -> Vec3 {
        (self.max - self.min).max(Vec3::ZERO)
    }

    pub fn centre(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    /// The furthest that the box gets from the origin along each axis.
    pub fn reach(self) -> Vec3 {
        self.min.abs().max(self.max.abs())
    }

    /// The radius of the ball about the origin that holds the box.
    pub fn radius(self) -> f32 {
        self.reach().length()
    }

    pub fn volume(self) -> f64 {
        self.size().as_dvec3().element_product()
    }

    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|n| {
            Vec3::select(glam::BVec3::new(n & 1 != 0, n & 2 != 0, n & 4 != 0), self.max, self.min)
        })
    }

    /// Zero inside.
    pub fn distance_squared(self, point: Vec3) -> f32 {
        (self.min - point).max(point - self.max).max(Vec3::ZERO).length_squared()
    }

    /// The least and the greatest of `point · axis` over the box.
    pub fn extent_along(self, axis: Vec3) -> (f32, f32) {
        let (middle, reach) = (self.centre().dot(axis), self.size().dot(axis.abs()) / 2.0);
        (middle - reach, middle + reach)
    }
}
