//! A colour as scenes give it.

use std::borrow::Cow;

use glam::{U8Vec3, Vec3};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// In sRGB.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rgb(pub [u8; 3]);

impl Rgb {
    pub fn linear(self) -> Vec3 {
        (U8Vec3::from(self.0).as_vec3() / 255.0).powf(2.2)
    }

    /// With red in the lowest byte.
    pub fn packed(self) -> u32 {
        u32::from_le_bytes([self.0[0], self.0[1], self.0[2], 0])
    }
}

impl TryFrom<String> for Rgb {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits = text.trim().trim_start_matches('#').chars().map(|digit| digit.to_digit(16));
        let channels = match digits.collect::<Option<Vec<u32>>>().as_deref() {
            Some(&[red, green, blue]) => [red, green, blue].map(|digit| 17 * digit),
            Some(digits @ [_, _, _, _, _, _]) => [0, 2, 4].map(|n| 16 * digits[n] + digits[n + 1]),
            _ => return Err(format!("`{text}` is not a colour, such as \"#f4f1ea\"")),
        };
        Ok(Self(channels.map(|channel| channel as u8)))
    }
}

impl From<Rgb> for String {
    fn from(Rgb([red, green, blue]): Rgb) -> Self {
        format!("#{red:02x}{green:02x}{blue:02x}")
    }
}

impl JsonSchema for Rgb {
    fn schema_name() -> Cow<'static, str> {
        "Colour".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A colour is a string of six or three hexadecimal digits that give its \
                red, green and blue in sRGB, such as `\"#f4f1ea\"`.",
            "type": "string",
        })
    }
}
