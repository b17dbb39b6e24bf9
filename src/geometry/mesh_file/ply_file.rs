//! Stanford PLY, as text or in either byte order: the `vertex`, `face` and `tristrips` elements.

use anyhow::{Context, Result, bail, ensure};
use glam::DVec3;

use super::polygons::Polygons;
use super::scalar::Scalar;
use super::words::Words;
use super::{FileTriangle, check_triangle_count, check_vertex_count, strip_corners, whole};

struct Element<'a> {
    name: &'a [u8],
    count: usize,
    properties: Vec<Property>,
}

struct Property {
    role: Role,
    /// The type of a list's length.
    length: Option<Scalar>,
    scalar: Scalar,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Coordinate(usize),
    Face,
    Strips,
    Unused,
}

/// What follows the header.
enum Body<'a> {
    Text(Words<'a>),
    Binary { rest: &'a [u8], is_big_endian: bool },
}

pub fn read(bytes: &[u8]) -> Result<Vec<FileTriangle>> {
    let (elements, mut body) = read_header(Words::new(bytes))?;
    ensure!(
        elements.iter().any(|element| element.has(Role::Face) || element.has(Role::Strips)),
        "it has points but no faces; make a surface from them first"
    );
    let has_axis = |axis| elements.iter().any(|element| element.has(Role::Coordinate(axis)));
    ensure!((0..3).all(has_axis), "its vertices do not have `x`, `y` and `z`");

    let mut polygons = Polygons::default();
    let needed = elements.iter().rposition(|element| element.used().is_some()).unwrap_or(0);
    for element in elements[..=needed].iter().filter(|element| !element.properties.is_empty()) {
        // Text has a line for each row, so the unused values that end it need not be well formed.
        let properties = match body {
            Body::Text(_) => element.used().unwrap_or(&element.properties[..1]),
            Body::Binary { .. } => &element.properties,
        };
        for _ in 0..element.count {
            let position = read_row(properties, &mut body, &mut polygons)?;
            if element.name == b"vertex" {
                polygons.add_vertex(position)?;
            }
        }
    }
    polygons.triangulate()
}

fn read_header(mut words: Words) -> Result<(Vec<Element>, Body)> {
    let is_ply = words.next().is_some_and(|word| word.eq_ignore_ascii_case(b"ply"));
    ensure!(is_ply, "it does not start with `ply`");
    let (mut elements, mut format) = (Vec::<Element>::new(), None);
    loop {
        words.skip_line();
        match words.next_uncommented().context("its header has no `end_header`")? {
            b"format" => format = format.or(words.next_on_line()),
            b"element" => {
                let name = words.next_on_line().unwrap_or_default();
                let count = words.number()?;
                match name {
                    b"vertex" => check_vertex_count(count)?,
                    b"face" => check_triangle_count(count)?,
                    _ => {}
                }
                elements.push(Element { name, count, properties: Vec::new() });
            }
            b"property" => {
                let element = elements
                    .last_mut()
                    .ok_or_else(|| words.error("this property belongs to no element"))?;
                let is_text = format == Some(b"ascii");
                element.properties.push(read_property(&mut words, element.name, is_text)?);
            }
            b"end_header" => break,
            _ => {}
        }
    }
    words.skip_line();
    let body = match format {
        Some(b"ascii") => Body::Text(words),
        Some(b"binary_little_endian") => Body::Binary { rest: words.rest(), is_big_endian: false },
        Some(b"binary_big_endian") => Body::Binary { rest: words.rest(), is_big_endian: true },
        _ => bail!("its format is not ascii, binary_little_endian or binary_big_endian"),
    };
    elements.retain(|element| element.count > 0);
    Ok((elements, body))
}

fn read_property(words: &mut Words, element: &[u8], is_text: bool) -> Result<Property> {
    let is_list = words.clone().next_on_line() == Some(b"list");
    if is_list {
        words.next_on_line();
    }
    let length_type = is_list.then(|| words.next_on_line().unwrap_or_default());
    let value_type = words.next_on_line().unwrap_or_default();
    let role = match (element, words.next_on_line().unwrap_or_default(), is_list) {
        (b"vertex", b"x" | b"X", false) => Role::Coordinate(0),
        (b"vertex", b"y" | b"Y", false) => Role::Coordinate(1),
        (b"vertex", b"z" | b"Z", false) => Role::Coordinate(2),
        (b"face", b"vertex_indices" | b"vertex_index", true) => Role::Face,
        (b"tristrips", b"vertex_indices" | b"vertex_index", true) => Role::Strips,
        _ => Role::Unused,
    };
    let scalar = |name| match scalar_named(name) {
        _ if is_text => Ok(Scalar::F64),
        Some(scalar) => Ok(scalar),
        // Only the size of an unused value matters.
        None if role == Role::Unused && matches!(name, b"half" | b"float16") => Ok(Scalar::U16),
        None => Err(words.error("this property's type is not one of PLY's")),
    };
    Ok(Property { role, length: length_type.map(scalar).transpose()?, scalar: scalar(value_type)? })
}

fn scalar_named(name: &[u8]) -> Option<Scalar> {
    Some(match name {
        b"char" | b"int8" => Scalar::I8,
        b"uchar" | b"uint8" | b"bool" => Scalar::U8,
        b"short" | b"int16" => Scalar::I16,
        b"ushort" | b"uint16" => Scalar::U16,
        b"int" | b"int32" => Scalar::I32,
        b"uint" | b"uint32" => Scalar::U32,
        b"int64" => Scalar::I64,
        b"uint64" => Scalar::U64,
        b"float" | b"float32" => Scalar::F32,
        b"double" | b"float64" => Scalar::F64,
        _ => return None,
    })
}

/// Adds the row's faces, and returns its coordinates.
fn read_row(properties: &[Property], body: &mut Body, polygons: &mut Polygons) -> Result<DVec3> {
    let mut position = DVec3::ZERO;
    for &Property { role, length, scalar } in properties {
        let count = length.map_or(Ok(1), |length| whole(body.number(length)?))?;
        match role {
            Role::Coordinate(axis) => position[axis] = body.number(scalar)?,
            Role::Face => {
                for _ in 0..count {
                    polygons.add_corner(whole(body.number(scalar)?)?)?;
                }
                polygons.end_face();
            }
            Role::Strips => add_strips((0..count).map(|_| body.number(scalar)), polygons)?,
            Role::Unused => (0..count).try_for_each(|_| body.skip(scalar))?,
        }
    }
    if let Body::Text(words) = body {
        words.skip_line();
    }
    Ok(position)
}

/// An index of -1, signed or not, starts a new strip.
fn add_strips(indices: impl Iterator<Item = Result<f64>>, polygons: &mut Polygons) -> Result<()> {
    let mut strip = Vec::new();
    for index in indices {
        let index = index?;
        if index == -1.0 || index == f64::from(u32::MAX) {
            strip.clear();
            continue;
        }
        strip.push(whole(index)?);
        if let Some(n) = strip.len().checked_sub(3) {
            strip_corners(n).into_iter().try_for_each(|at| polygons.add_corner(strip[at]))?;
            polygons.end_face();
        }
    }
    Ok(())
}

impl Element<'_> {
    fn has(&self, role: Role) -> bool {
        self.properties.iter().any(|property| property.role == role)
    }

    /// The properties as far as the last that is used.
    fn used(&self) -> Option<&[Property]> {
        let last = self.properties.iter().rposition(|property| property.role != Role::Unused)?;
        Some(&self.properties[..=last])
    }
}

impl Body<'_> {
    fn number(&mut self, scalar: Scalar) -> Result<f64> {
        match self {
            Self::Text(words) => words.number(),
            Self::Binary { rest, is_big_endian } => {
                let bytes = rest.split_off(..scalar.size()).context("it ends too soon")?;
                Ok(if *is_big_endian { scalar.read_be(bytes) } else { scalar.read_le(bytes) })
            }
        }
    }

    fn skip(&mut self, scalar: Scalar) -> Result<()> {
        let skipped = match self {
            Self::Text(words) => words.next(),
            Self::Binary { rest, .. } => rest.split_off(..scalar.size()),
        };
        skipped.map(drop).context("it ends too soon")
    }
}
