//! A file as a UTF-8 stream, split into blocks of complete lines.

use std::{
    io::Read,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::source::{make_corruption_error, open_decompressed};
use crate::{Error, ReadContext, Result, limits};

/// Large enough to keep threads busy, small enough to stay in cache.
const BLOCK_BYTES: usize = 1 << 20;

/// The encoding of text files without a byte-order mark, where it is not UTF-8.
#[derive(Clone, Copy, Debug)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Encoding {
    /// Looks up the encoding that has `label` in the WHATWG Encoding Standard.
    pub fn from_label(label: &str) -> Result<Self> {
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).map(Self).ok_or_else(
            || {
                let hint = "Give a label such as windows-1252, gbk, shift_jis, euc-kr or utf-16le.";
                Error::new(format!("`{label}` is not an encoding"), hint)
                    .with_location("--encoding")
            },
        )
    }
}

fn decode_stream<R: Read>(bytes: R, encoding: Option<Encoding>) -> DecodeReaderBytes<R, Vec<u8>> {
    let encoding = encoding.map(|encoding| encoding.0);
    DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .strip_bom(true)
        .build(bytes)
}

/// An open file, decoded.
pub struct TextStream {
    /// The lines that were buffered for format detection, and are still to be parsed.
    pub start: Vec<u8>,
    /// Whether the text was made from typed cells, whose numbers have no thousands separators.
    pub has_typed_numbers: bool,
    /// Cancels reading once it is set.
    pub cancellation: Arc<AtomicBool>,
    start_line_count: usize,
    stream: Box<dyn Read + Send>,
    partial_line: Vec<u8>,
    byte_count: u64,
}

impl TextStream {
    pub fn new(bytes: impl Read + Send + 'static, encoding: Option<Encoding>) -> Result<Self> {
        let mut text = Self {
            start: Vec::new(),
            has_typed_numbers: false,
            cancellation: Arc::default(),
            start_line_count: 0,
            stream: Box::new(decode_stream(bytes, encoding)),
            partial_line: Vec::new(),
            byte_count: 0,
        };
        text.require_lines(40)?;
        if text.start.iter().take(1024).any(|&byte| byte == 0) {
            return Err(if text.start.get(257..262) == Some(b"ustar") {
                Error::new(
                    "this is a tar archive",
                    "Unpack it, and name the file or the directory.",
                )
            } else {
                Error::new("this is not a text file", "Save the table as TSV, CSV or xlsx.")
            });
        }
        Ok(text)
    }

    /// Extends `start` to at least `line_count` lines, or to the end of the file.
    pub fn require_lines(&mut self, line_count: usize) -> Result<()> {
        while self.start_line_count < line_count && self.extend_start()? {}
        Ok(())
    }

    /// Appends a block to `start`. Returns false at the end of the file.
    pub fn extend_start(&mut self) -> Result<bool> {
        let mut block = Vec::new();
        self.read_next_block(&mut block)?;
        for line in iter_lines(&block) {
            self.start_line_count += 1;
            for &separator in b"\t,;| ".iter().filter(|_| line.len() > limits::MAX_COLUMNS) {
                limits::check_count(
                    memchr::memchr_iter(separator, line).count(),
                    limits::MAX_COLUMNS,
                    "columns",
                )?;
            }
        }
        limits::check_count(self.start_line_count, limits::MAX_ROWS, "rows")?;
        limits::check_count(
            self.start.len() + block.len(),
            limits::MAX_TABLE_BYTES,
            "bytes of a table",
        )?;
        limits::reserve(&mut self.start, block.len())?;
        self.start.extend(&block);
        Ok(!block.is_empty())
    }

    /// Removes from `start` the lines up to and including the first that `is_last` accepts. They
    /// are replaced by empty lines, so that later lines keep their line numbers.
    pub fn take_lines_through(
        &mut self,
        mut is_last: impl FnMut(&[u8]) -> bool,
    ) -> Result<Option<String>> {
        let (mut end, mut line_count) = (0, 0);
        loop {
            let mut rest = &self.start[end..];
            while let Some(line) = take_line(&mut rest) {
                (end, line_count) = (self.start.len() - rest.len(), line_count + 1);
                if is_last(line) {
                    limits::check_string_memory(0, end)?;
                    let removed_bytes: Vec<u8> =
                        self.start.splice(..end, vec![b'\n'; line_count]).collect();
                    return Ok(Some(normalise_line_endings(removed_bytes)));
                }
            }
            if !self.extend_start()? {
                return Ok(None);
            }
        }
    }

    /// Replaces `block` with the next complete lines after `start`; it is empty at the end of file.
    pub fn read_next_block(&mut self, block: &mut Vec<u8>) -> Result<()> {
        if self.cancellation.load(Ordering::Relaxed) {
            return Err(Error::new("the reading was interrupted", "Run the command again."));
        }
        block.clear();
        block.append(&mut self.partial_line);
        loop {
            let start = block.len();
            limits::check_count(start, limits::MAX_LINE_BYTES, "bytes in a line")?;
            limits::reserve(block, BLOCK_BYTES)?;
            let mut block_reader = self.stream.by_ref().take(BLOCK_BYTES as u64);
            let read_count = block_reader.read_to_end(block).map_err(make_corruption_error)?;
            self.byte_count += read_count as u64;
            if self.byte_count > limits::MAX_FILE_BYTES {
                return Err(limits::make_limit_error(limits::MAX_FILE_BYTES, "bytes"));
            }
            if read_count < BLOCK_BYTES {
                return Ok(());
            }
            // The last byte is skipped: if it is a carriage return, its line feed may be unread.
            if let Some(end) = memchr::memrchr2(b'\n', b'\r', &block[start..block.len() - 1]) {
                let end = start + end + 1;
                let end = end + usize::from(block[end - 1] == b'\r' && block[end] == b'\n');
                self.partial_line.extend(block.drain(end..));
                return Ok(());
            }
        }
    }

    /// Reads the entire file, with line endings normalised to line feeds.
    pub fn read_to_end(mut self) -> Result<String> {
        while self.extend_start()? {}
        limits::check_string_memory(0, self.start.len())?;
        Ok(normalise_line_endings(self.start))
    }
}

fn normalise_line_endings(bytes: Vec<u8>) -> String {
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// Reads an entire UTF-8 file, with line endings normalised to line feeds.
pub fn read_to_string(path: &Path, context: &mut ReadContext) -> Result<String> {
    let mut read_file = || {
        let mut bytes = Vec::new();
        let stream = decode_stream(open_decompressed(path, context)?, None);
        stream
            .take(limits::MAX_TABLE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(make_corruption_error)?;
        limits::check_count(bytes.len(), limits::MAX_TABLE_BYTES, "bytes")?;
        Ok(normalise_line_endings(bytes))
    };
    read_file().map_err(|error: Error| error.with_location(path.display()))
}

/// Iterates over the lines of `block`, which may end in LF, CR or CRLF.
pub fn iter_lines(mut block: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || take_line(&mut block))
}

fn take_line<'a>(block: &mut &'a [u8]) -> Option<&'a [u8]> {
    if block.is_empty() {
        return None;
    }
    let (line, rest) = block.split_at(memchr::memchr2(b'\n', b'\r', block).unwrap_or(block.len()));
    *block = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
    Some(line)
}
