//! Inputs: where bytes come from, and how they become text.

mod folder;
mod format;
mod json_lines;
mod marks;
mod recognize;
mod records;
mod spelling;
mod text_form;

pub use format::{Format, UnknownFormat};
pub(crate) use json_lines::JsonLines;
pub use records::{ReadOptions, Record, Records, Unit};
pub(crate) use spelling::Spellings;

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use encoding_rs_io::DecodeReaderBytesBuilder;
use sha2::{Digest, Sha256};

use crate::{Document, InputError, Place};

const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

pub(crate) type Text = Box<dyn BufRead + Send>;

/// A named source of bytes that can be read more than once. It may be compressed.
#[derive(Clone, Debug)]
pub struct Input {
    name: String,
    origin: Origin,
    pub(crate) given_format: Option<Format>,
    found_format: OnceLock<Result<Format, InputError>>,
    on_warning: fn(&InputError),
}

#[derive(Clone, Debug)]
enum Origin {
    File(PathBuf),
    Memory(Bytes),
    Unreadable(String),
}

#[derive(Clone, Debug)]
struct Bytes(Arc<Cow<'static, [u8]>>);

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Input {
    /// The most bytes of text that are read, unless the format can be streamed.
    pub const MAX_TEXT: u64 = MAX_TEXT;

    fn new(name: String, origin: Origin) -> Self {
        Self { name, origin, given_format: None, found_format: OnceLock::new(), on_warning: |_| {} }
    }

    /// Bytes that are in memory.
    pub fn from_bytes(name: &str, bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        Self::new(name.into(), Origin::Memory(Bytes(Arc::new(bytes.into()))))
    }

    /// One file, or standard input for `-`. A fault is reported when it is read.
    pub fn from_path(path: &Path) -> Self {
        let name = path.display().to_string();
        // A pipe can be read only once.
        let read = match path.metadata() {
            _ if name == "-" => read_all(io::stdin()),
            Ok(kind) if !kind.is_file() => std::fs::File::open(path).and_then(read_all),
            _ => return Self::new(name, Origin::File(path.into())),
        };
        match read {
            Ok(bytes) => Self::from_bytes(&name, bytes),
            Err(error) => Self::new(name, Origin::Unreadable(error.to_string())),
        }
    }

    /// Its name: the path as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same input under another name.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), found_format: OnceLock::new(), ..self }
    }

    /// The same input, to be read as `format` whatever it looks like. An edge list and the text
    /// form are then read as release 0.1 read them.
    #[must_use]
    pub fn with_format(self, format: Format) -> Self {
        Self { given_format: Some(format), ..self }
    }

    /// The format that [`Self::with_format`] gave it, if any.
    pub fn given_format(&self) -> Option<Format> {
        self.given_format
    }

    /// The same input, which calls `listener` where it is read in a way that may not have been
    /// meant. Each reading repeats its warnings.
    #[must_use]
    pub fn on_warning(self, listener: fn(&InputError)) -> Self {
        Self { on_warning: listener, ..self }
    }

    /// Passes `warning` to its listener.
    pub fn warn(&self, warning: &InputError) {
        (self.on_warning)(warning);
    }

    /// Its path, if it is a file.
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(path) => Some(path),
            Origin::Memory(_) | Origin::Unreadable(_) => None,
        }
    }

    /// The SHA-256 of its bytes as they are stored, in hexadecimal.
    pub fn sha256(&self) -> io::Result<String> {
        let (mut reader, mut hasher) = (BufReader::new(self.bytes()?), Sha256::new());
        while let chunk @ [_, ..] = reader.fill_buf()? {
            hasher.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// All of its text, decompressed and decoded.
    pub fn document(&self) -> Result<Document, InputError> {
        let bytes = self.check_length().and_then(|()| read_all(self.text()?));
        let text = bytes.and_then(|bytes| String::from_utf8(bytes).map_err(io::Error::other));
        text.map(|text| Document::new(&self.name, text))
            .map_err(|error| Place::file(&self.name).error(error))
    }

    /// Its text, to be read as `format`. A format that another tool defines compares names by their
    /// bytes, as that tool does.
    pub(crate) fn document_as(&self, format: Format) -> Result<Document, InputError> {
        use Format::{Adjacency, Csv, Edges, Matrix, Text};
        let is_ours = matches!(format, Text | Edges | Csv | Adjacency | Matrix);
        self.document().map(|it| if is_ours { it.with_one_spelling() } else { it })
    }

    fn bytes(&self) -> io::Result<Box<dyn Read + Send>> {
        match &self.origin {
            Origin::File(path) => Ok(Box::new(std::fs::File::open(path)?)),
            Origin::Memory(bytes) => Ok(Box::new(io::Cursor::new(bytes.clone()))),
            Origin::Unreadable(cause) => Err(io::Error::other(cause.clone())),
        }
    }

    /// Its first few thousand bytes, decompressed.
    pub fn start(&self) -> io::Result<Vec<u8>> {
        read_all(self.plain()?.take(1 << 12))
    }

    /// All of its bytes, decompressed.
    pub fn plain_bytes(&self) -> io::Result<Vec<u8>> {
        self.check_length()?;
        read_all(self.plain()?)
    }

    fn plain(&self) -> io::Result<Box<dyn Read + Send>> {
        let mut stored = BufReader::new(self.bytes()?);
        Ok(match stored.fill_buf()? {
            start if start.starts_with(ZSTD_MAGIC) => Box::new(zstd::Decoder::with_buffer(stored)?),
            start if start.starts_with(GZIP_MAGIC) => {
                Box::new(flate2::bufread::MultiGzDecoder::new(stored))
            }
            _ => Box::new(stored),
        })
    }

    /// Measures it without keeping it, so that what is too long takes no memory.
    pub(crate) fn check_length(&self) -> io::Result<()> {
        let mut plain = BufReader::with_capacity(1 << 17, self.plain()?.take(MAX_TEXT));
        if io::copy(&mut plain, &mut io::sink())? < MAX_TEXT { Ok(()) } else { Err(too_long()) }
    }

    /// All of its bytes, decompressed, and as UTF-8 if a byte-order mark says what they are. Any
    /// others stay as they are, since a compiler may put them in a program's strings.
    pub fn source_bytes(&self) -> io::Result<Vec<u8>> {
        self.check_length()?;
        read_all(
            DecodeReaderBytesBuilder::new()
                .utf8_passthru(true)
                .strip_bom(true)
                .build(self.plain()?),
        )
    }

    /// Its text as a stream, which may be of any length.
    pub fn stream(&self) -> io::Result<BufReader<impl Read + use<>>> {
        self.text().map(BufReader::new)
    }

    pub(crate) fn text(&self) -> io::Result<Text> {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .strip_bom(true)
            .build(self.plain()?);
        Ok(Box::new(BufReader::with_capacity(1 << 16, decoded)))
    }
}

/// The most text that is held at once: a whole file, unless it is JSON Lines that are all short.
pub(crate) const MAX_TEXT: u64 = 1 << 28;

pub(crate) fn too_long() -> io::Error {
    io::Error::other(format!("the text is longer than the limit of {} MiB", MAX_TEXT >> 20))
}

fn read_all(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let is_cut = reader.take(MAX_TEXT).read_to_end(&mut bytes)? as u64 == MAX_TEXT;
    if is_cut { Err(too_long()) } else { Ok(bytes) }
}
