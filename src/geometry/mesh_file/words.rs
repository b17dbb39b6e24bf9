//! Splits a text file into words, as bytes, so that names and comments may be in any encoding.

use std::str::FromStr;

use anyhow::{Error, Result, anyhow};

/// Lines end in LF, CR or both. Every other control character counts as a space.
#[derive(Clone)]
pub struct Words<'a> {
    text: &'a [u8],
    rest: &'a [u8],
}

fn ends_line(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl<'a> Words<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, rest: text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text) }
    }

    /// What has not been read.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    fn take_while(&mut self, is_taken: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().position(|&byte| !is_taken(byte)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// The next word, unless the line ends or a `#` comment starts first.
    pub fn next_on_line(&mut self) -> Option<&'a [u8]> {
        self.take_while(|byte| byte <= b' ' && !ends_line(byte));
        Some(self.take_while(|byte| byte > b' ' && byte != b'#')).filter(|word| !word.is_empty())
    }

    /// The next word on this line or a later one, passing over `#` comments.
    pub fn next_uncommented(&mut self) -> Option<&'a [u8]> {
        while !self.rest.is_empty() {
            match self.next_on_line() {
                None => self.skip_line(),
                word => return word,
            }
        }
        None
    }

    /// Moves to the start of the next line.
    pub fn skip_line(&mut self) {
        self.take_while(|byte| !ends_line(byte));
        let ending = if self.rest.starts_with(b"\r\n") { 2 } else { self.rest.len().min(1) };
        self.rest = &self.rest[ending..];
    }

    /// Reads the next word that is not in a comment as a number.
    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        let word = self.next_uncommented().ok_or_else(|| anyhow!("it ends too soon"))?;
        self.parse(word)
    }

    /// Reads a word of the current line as a number.
    pub fn parse<T: FromStr>(&self, word: &[u8]) -> Result<T> {
        parse(word).ok_or_else(|| {
            let shown = String::from_utf8_lossy(&word[..word.len().min(24)]);
            self.error(&format!("`{shown}` is not a valid number here"))
        })
    }

    /// An error on the current line.
    pub fn error(&self, cause: &str) -> Error {
        let mut before = Self::new(&self.text[..self.text.len() - self.rest.len()]);
        let mut line = 0;
        while !before.rest.is_empty() {
            before.skip_line();
            line += 1;
        }
        anyhow!("line {line}: {cause}")
    }
}

/// Every word, for a format that has no comments and is not laid out in lines.
impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        self.take_while(|byte| byte <= b' ');
        Some(self.take_while(|byte| byte > b' ')).filter(|word| !word.is_empty())
    }
}

pub fn parse<T: FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}
