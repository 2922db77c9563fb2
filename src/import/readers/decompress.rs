//! Compressed text that arrives in pieces. Streams may follow each other, as `cat a.gz b.gz` leaves them.

use std::io;

use brotli::enc::StandardAlloc;
use brotli::{BrotliDecompressStream, BrotliResult, BrotliState};
use flate2::{Decompress, FlushDecompress, Status};
use zstd::stream::raw::{Decoder, Operation};

use crate::error::{Error, Result, fail};
use crate::import::file_kind::Compression;

const OUTPUT_BYTES: usize = 64 << 10;
const GZIP_WINDOW_BITS: u8 = 15;

pub struct Decompressor {
    compression: Compression,
    /// `None` between streams.
    stream: Option<Stream>,
    output: Vec<u8>,
}

enum Stream {
    Gzip(Decompress),
    Zstd(Decoder<'static>),
    Brotli(Box<BrotliState<StandardAlloc, StandardAlloc, StandardAlloc>>),
}

struct Step {
    read: usize,
    written: usize,
    ended: bool,
}

impl Decompressor {
    pub fn new(compression: Compression) -> Self {
        Self { compression, stream: None, output: vec![0; OUTPUT_BYTES] }
    }

    /// Hands `take` all the text that `input` completes, a buffer at a time.
    pub fn push(&mut self, mut input: &[u8], take: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let compression = self.compression;
        let damaged = |cause| {
            Error::Invalid(format!(
                "the file is damaged, or is not compressed with {compression} as its name says: {cause}"
            ))
        };
        let mut has_more_output = false;
        while has_more_output || !input.is_empty() {
            let stream = match &mut self.stream {
                Some(stream) => stream,
                none => none.insert(Stream::new(compression).map_err(damaged)?),
            };
            let step = stream.step(input, &mut self.output).map_err(damaged)?;
            take(&self.output[..step.written])?;
            input = &input[step.read..];
            has_more_output = step.written == OUTPUT_BYTES && !step.ended;
            self.stream.take_if(|_| step.ended);
        }
        Ok(())
    }

    pub fn check_ended(&self) -> Result<()> {
        if self.stream.is_some() {
            fail!(Invalid, "the {} stream is cut short: copy the whole file again", self.compression);
        }
        Ok(())
    }
}

impl Stream {
    fn new(compression: Compression) -> io::Result<Self> {
        Ok(match compression {
            Compression::Gzip => Self::Gzip(Decompress::new_gzip(GZIP_WINDOW_BITS)),
            Compression::Zstd => Self::Zstd(Decoder::new()?),
            Compression::Brotli => {
                let (bytes, words, codes) = Default::default();
                Self::Brotli(Box::new(BrotliState::new_strict(bytes, words, codes)))
            }
        })
    }

    fn step(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<Step> {
        match self {
            Self::Gzip(state) => {
                let (read_before, written_before) = (state.total_in(), state.total_out());
                let status = state.decompress(input, output, FlushDecompress::None)?;
                Ok(Step {
                    read: (state.total_in() - read_before) as usize,
                    written: (state.total_out() - written_before) as usize,
                    ended: status == Status::StreamEnd,
                })
            }
            Self::Zstd(state) => {
                let status = state.run_on_buffers(input, output)?;
                Ok(Step {
                    read: status.bytes_read,
                    written: status.bytes_written,
                    ended: status.remaining == 0,
                })
            }
            Self::Brotli(state) => {
                let (mut read, mut written) = (0, 0);
                let result = BrotliDecompressStream(
                    &mut input.len(),
                    &mut read,
                    input,
                    &mut output.len(),
                    &mut written,
                    output,
                    &mut 0,
                    state,
                );
                match result {
                    BrotliResult::ResultFailure => Err(io::ErrorKind::InvalidData.into()),
                    _ => Ok(Step { read, written, ended: matches!(result, BrotliResult::ResultSuccess) }),
                }
            }
        }
    }
}
