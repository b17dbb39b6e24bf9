//! 3MF: a zip archive of XML model parts. The root part's build places objects, which are meshes or
//! assemblies of other objects. With the production extension those may lie in other parts.

use std::collections::hash_map::{Entry, HashMap};
use std::io::{BufReader, Cursor, Read};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DVec3};
use percent_encoding::percent_decode;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::words::{Words, parse};
use super::{FileTriangle, MAX_BYTES, check_triangle_count, check_vertex_count, item, unmirrored};

const MAX_NESTING: usize = 64;

/// An object's part, as `part_name` gives it, and its id there.
type ObjectKey = (String, u64);

#[derive(Default)]
struct Object {
    vertices: Vec<DVec3>,
    faces: Vec<[usize; 3]>,
    components: Vec<Component>,
    /// False for a printer's supports and a slicer's modifiers.
    is_model: bool,
    /// Whether it is made with beams or booleans, which are not read.
    is_procedural: bool,
}

struct Component {
    object: ObjectKey,
    transform: DAffine3,
}

struct Part {
    /// The length of the unit of its coordinates, in metres.
    unit: f64,
    objects: HashMap<u64, Object>,
    build: Vec<Component>,
}

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// The archive's index of each part.
    entries: HashMap<String, usize>,
    /// How much more may be decompressed.
    bytes_left: u64,
}

/// The triangles of the build, and the length in metres of their unit.
pub fn read(bytes: &[u8]) -> Result<(Vec<FileTriangle>, f64)> {
    let mut package = Package::open(bytes)?;
    let root = package.root_name()?;
    let parts = package.read_parts(&root)?;
    let Part { unit, build, .. } = &parts[&root];
    ensure!(!build.is_empty(), "its build has no items");

    check_triangle_count(count(&parts, build, 0, &mut HashMap::new())?)?;
    let mut triangles = Vec::new();
    place(&parts, build, DAffine3::IDENTITY, *unit, &mut triangles)?;
    Ok((triangles, *unit))
}

fn find<'a>(parts: &'a HashMap<String, Part>, (part, id): &ObjectKey) -> Result<&'a Object> {
    let object = parts[part].objects.get(id);
    object.with_context(|| format!("it refers to object {id}, which it does not have"))
}

/// The triangles and objects that components expand to, found without expanding them.
fn count<'a>(
    parts: &'a HashMap<String, Part>,
    components: &'a [Component],
    depth: usize,
    known: &mut HashMap<(&'a ObjectKey, usize), usize>,
) -> Result<usize> {
    ensure!(depth <= MAX_NESTING, "an object contains itself, or nests over {MAX_NESTING} deep");
    let mut sum = 0_usize;
    for Component { object: key, .. } in components {
        if !known.contains_key(&(key, depth)) {
            let object = find(parts, key)?;
            let inner = count(parts, &object.components, depth + 1, known)?;
            known.insert((key, depth), inner.saturating_add(object.faces.len().max(1)));
        }
        sum = sum.saturating_add(known[&(key, depth)]);
    }
    Ok(sum)
}

/// `outer` takes coordinates in `outer_unit` to those of the build.
fn place(
    parts: &HashMap<String, Part>,
    components: &[Component],
    outer: DAffine3,
    outer_unit: f64,
    triangles: &mut Vec<FileTriangle>,
) -> Result<()> {
    for component in components {
        let (object, unit) = (find(parts, &component.object)?, parts[&component.object.0].unit);
        if !object.is_model {
            continue;
        }
        ensure!(!object.is_procedural, "it has beams or booleans; export it as plain triangles");
        let rescaling = DAffine3::from_scale(DVec3::splat(unit / outer_unit));
        let transform = outer * component.transform * rescaling;
        let is_mirrored = transform.matrix3.determinant() < 0.0;
        let corner = |index| {
            item(&object.vertices, index, "a vertex").map(|&at| transform.transform_point3(at))
        };
        for &[a, b, c] in &object.faces {
            triangles.push(unmirrored([corner(a)?, corner(b)?, corner(c)?], is_mirrored));
        }
        place(parts, &object.components, transform, unit, triangles)?;
    }
    Ok(())
}

impl<'a> Package<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut archive =
            ZipArchive::new(Cursor::new(bytes)).context("it is not a complete zip archive")?;
        let mut entries = HashMap::new();
        for index in 0..archive.len() {
            if let Ok(entry) = archive.by_index_raw(index) {
                entries.insert(part_name(entry.name_raw()), index);
            }
        }
        Ok(Self { archive, entries, bytes_left: MAX_BYTES })
    }

    /// Calls `visit` with each opening tag of a part.
    fn read_xml(
        &mut self,
        name: &str,
        mut visit: impl FnMut(&BytesStart) -> Result<()>,
    ) -> Result<()> {
        let index = self.entries.get(name).with_context(|| format!("it has no part {name}"))?;
        let unreadable = || format!("its part {name} cannot be read");
        let entry = self.archive.by_index(*index).with_context(unreadable)?;
        let size = entry.size();
        let left = self.bytes_left.checked_sub(size);
        self.bytes_left =
            left.context("it unpacks to more than the limit of 1 GiB; simplify it")?;
        // The byte beyond the end lets the archive compare its checksum.
        let mut reader = quick_xml::Reader::from_reader(BufReader::new(entry.take(size + 1)));
        let (mut buffer, mut open_tags) = (Vec::new(), 0);
        loop {
            buffer.clear();
            match reader.read_event_into(&mut buffer).with_context(unreadable)? {
                Event::Empty(tag) => visit(&tag)?,
                Event::Start(tag) => {
                    open_tags += 1;
                    visit(&tag)?;
                }
                Event::End(_) => open_tags -= 1,
                Event::Eof if open_tags == 0 => return Ok(()),
                Event::Eof => bail!("its part {name} ends too soon"),
                _ => {}
            }
        }
    }

    fn root_name(&mut self) -> Result<String> {
        let mut root = None;
        self.read_xml("_rels/.rels", |tag| {
            if attribute(tag, "Type").is_some_and(|kind| kind.ends_with(b"/3dmodel")) {
                root = attribute(tag, "Target").map(|target| part_name(&target));
            }
            Ok(())
        })?;
        root.context("it names no 3D model part")
    }

    /// The root part, and all that it refers to.
    fn read_parts(&mut self, root: &str) -> Result<HashMap<String, Part>> {
        let (mut parts, mut waiting) = (HashMap::new(), vec![root.to_owned()]);
        while let Some(name) = waiting.pop() {
            if let Entry::Vacant(entry) = parts.entry(name) {
                let part = self.read_part(entry.key())?;
                let used = part.objects.values().flat_map(|object| &object.components);
                waiting.extend(used.chain(&part.build).map(|used| used.object.0.clone()));
                entry.insert(part);
            }
        }
        Ok(parts)
    }

    fn read_part(&mut self, name: &str) -> Result<Part> {
        let (mut unit, mut objects, mut build) = (1e-3, Vec::<(u64, Object)>::new(), Vec::new());
        let mut is_in_slices = false;
        self.read_xml(name, |tag| {
            let object = objects.last_mut().filter(|_| !is_in_slices).map(|(_, object)| object);
            match (tag.local_name().as_ref(), object) {
                (b"vertex", Some(object)) => {
                    object.vertices.push(numbers(tag, ["x", "y", "z"])?.into());
                    check_vertex_count(object.vertices.len())?;
                }
                (b"triangle", Some(object)) => {
                    object.faces.push(numbers(tag, ["v1", "v2", "v3"])?);
                    check_triangle_count(object.faces.len())?;
                }
                (b"component", Some(object)) => object.components.push(component(tag, name)?),
                (b"beam" | b"booleanshape", Some(object)) => object.is_procedural = true,
                (b"object", _) => {
                    let [id] = numbers(tag, ["id"])?;
                    let kind = attribute(tag, "type").unwrap_or_default();
                    let is_model = !matches!(&kind[..], b"support" | b"solidsupport" | b"other");
                    objects.push((id, Object { is_model, ..Object::default() }));
                    is_in_slices = false;
                }
                // A slice has vertices of its own, in two dimensions.
                (b"slicestack", _) => is_in_slices = true,
                (b"item", _) if attribute(tag, "objectid").is_some() => {
                    build.push(component(tag, name)?);
                }
                (b"model", _) => unit = attribute(tag, "unit").map_or(Ok(unit), |u| metres(&u))?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(Part { unit, objects: objects.into_iter().collect(), build })
    }
}

/// Names of parts are equal whatever their case and their escapes.
fn part_name(name: &[u8]) -> String {
    let name = percent_decode(name).decode_utf8_lossy().replace('\\', "/");
    let name = unescape(&name).unwrap_or(name.as_str().into());
    name.trim_start_matches("./").trim_start_matches('/').to_ascii_lowercase()
}

fn metres(unit: &[u8]) -> Result<f64> {
    Ok(match unit {
        b"micron" => 1e-6,
        b"millimeter" => 1e-3,
        b"centimeter" => 1e-2,
        b"inch" => 0.0254,
        b"foot" => 0.3048,
        b"meter" => 1.0,
        _ => bail!("its unit `{}` is not one of 3MF's", String::from_utf8_lossy(unit)),
    })
}

/// An attribute's value, whatever its namespace.
fn attribute(tag: &BytesStart, name: &str) -> Option<Vec<u8>> {
    let mut attributes = tag.attributes();
    let found = attributes.with_checks(false).flatten();
    let mut found = found.filter(|found| found.key.local_name().as_ref() == name.as_bytes());
    found.next().map(|found| found.value.into_owned())
}

fn numbers<T, const N: usize>(tag: &BytesStart, names: [&str; N]) -> Result<[T; N]>
where
    T: FromStr + Copy + Default,
{
    let mut found = [None; N];
    for attribute in tag.attributes().with_checks(false).flatten() {
        if let Some(at) = names.iter().position(|name| name.as_bytes() == attribute.key.as_ref()) {
            found[at] = parse(attribute.value.trim_ascii());
        }
    }
    if let Some(at) = found.iter().position(Option::is_none) {
        let tag = String::from_utf8_lossy(tag.local_name().into_inner());
        bail!("one of its <{tag}> tags has no valid `{}`", names[at]);
    }
    Ok(found.map(Option::unwrap_or_default))
}

/// A component or a build item of the part `own_part`.
fn component(tag: &BytesStart, own_part: &str) -> Result<Component> {
    let [id] = numbers(tag, ["objectid"])?;
    let part = attribute(tag, "path").map_or_else(|| own_part.into(), |path| part_name(&path));
    let transform = match attribute(tag, "transform") {
        None => DAffine3::IDENTITY,
        Some(text) => {
            let numbers: Option<Vec<f64>> = Words::new(&text).map(parse).collect();
            let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
            DAffine3::from_cols_array(&numbers.context("a transform of it is not 12 numbers")?)
        }
    };
    Ok(Component { object: (part, id), transform })
}
