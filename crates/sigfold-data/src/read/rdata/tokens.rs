//! The integers, doubles and strings of a serialised R object, in its binary or its ASCII form.

use crate::{Result, limits, read::source::make_corruption_error};

/// R's `NA_integer_`.
pub const MISSING_INTEGER: i32 = i32::MIN;

pub struct Tokens<'a> {
    remaining: &'a [u8],
    is_ascii: bool,
}

impl<'a> Tokens<'a> {
    /// Skips the lines that name the format: `RDX3` in an .RData file, then `X` or `A`.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let mut tokens = Self { remaining: bytes, is_ascii: false };
        if bytes.starts_with(b"RD") {
            tokens.read_word()?;
        }
        tokens.is_ascii = tokens.read_word()? == b"A";
        tokens.read_bytes(1)?;
        Ok(tokens)
    }

    fn read_bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.remaining
            .split_off(..count)
            .ok_or_else(|| make_corruption_error("the object is incomplete"))
    }

    fn read_word(&mut self) -> Result<&'a [u8]> {
        self.remaining = self.remaining.trim_ascii_start();
        // Every word ends with a line break, so a word without one is truncated.
        self.read_bytes(
            self.remaining.iter().position(u8::is_ascii_whitespace).unwrap_or(usize::MAX),
        )
    }

    /// Reads `count` numbers of `N` bytes each; `missing` is the value of `NA` in an ASCII file.
    fn read_numbers<T: Copy + std::str::FromStr, const N: usize>(
        &mut self,
        count: usize,
        from_bytes: impl Fn([u8; N]) -> T,
        missing: T,
    ) -> Result<Vec<T>> {
        let mut numbers = self.allocate(count)?;
        if self.is_ascii {
            for _ in 0..count {
                numbers.push(self.parse_word(missing)?);
            }
        } else {
            let chunks = self.read_bytes(count.saturating_mul(N))?.as_chunks().0;
            numbers.extend(chunks.iter().map(|&chunk| from_bytes(chunk)));
        }
        Ok(numbers)
    }

    fn parse_word<T: std::str::FromStr>(&mut self, missing: T) -> Result<T> {
        match String::from_utf8_lossy(self.read_word()?) {
            word if word == "NA" => Ok(missing),
            word => word
                .parse()
                .map_err(|_| make_corruption_error(format!("`{word}` is not a decimal number"))),
        }
    }

    /// Allocates an empty vector for `count` items, each of which needs at least one input byte.
    pub fn allocate<T>(&self, count: usize) -> Result<Vec<T>> {
        if count > self.remaining.len() {
            return Err(make_corruption_error("a vector is longer than the file"));
        }
        let mut items = Vec::new();
        limits::reserve(&mut items, count)?;
        Ok(items)
    }

    pub fn read_integer(&mut self) -> Result<i32> {
        if self.is_ascii {
            return self.parse_word(MISSING_INTEGER);
        }
        Ok(i32::from_be_bytes(self.read_bytes(4)?.as_chunks().0[0]))
    }

    /// Reads a vector length. The value −1 indicates that a 64-bit length follows.
    pub fn read_length(&mut self) -> Result<usize> {
        let length = match self.read_integer()? {
            -1 => i64::from(self.read_integer()?) << 32 | i64::from(self.read_integer()? as u32),
            length => length.into(),
        };
        usize::try_from(length).map_err(|_| make_corruption_error("a vector has a negative length"))
    }

    pub fn read_integers(&mut self, count: usize) -> Result<Vec<i32>> {
        self.read_numbers(count, i32::from_be_bytes, MISSING_INTEGER)
    }

    pub fn read_doubles(&mut self, count: usize) -> Result<Vec<f64>> {
        self.read_numbers(count, f64::from_be_bytes, f64::NAN)
    }

    pub fn skip_raw(&mut self, count: usize) -> Result<()> {
        match self.is_ascii {
            true => (0..count).try_for_each(|_| self.read_word().map(drop)),
            false => self.read_bytes(count).map(drop),
        }
    }

    /// Reads a length and that many bytes. `NA` is empty.
    pub fn read_string(&mut self) -> Result<Vec<u8>> {
        let length = self.read_integer()?.max(0) as usize;
        let mut bytes = self.allocate(length)?;
        if !self.is_ascii || length == 0 {
            bytes.extend(self.read_bytes(length)?);
            return Ok(bytes);
        }
        // An ASCII file has C's escapes, and three octal digits for a space or a byte above 126.
        let mut word = self.read_word()?;
        loop {
            let (byte, consumed_count) = match *word {
                [] => return Ok(bytes),
                [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                    ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), 4)
                }
                [b'\\', escape, ..] => {
                    let control_index = b"abtnvfr".iter().position(|&letter| letter == escape);
                    (control_index.map_or(escape, |index| 7 + index as u8), 2)
                }
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            word = &word[consumed_count..];
        }
    }
}
