//! Tells packets that an MPEG transport stream has lost from the joins between its pieces.
//!
//! Both break the continuity counter, and FFmpeg calls both corrupt.

use std::collections::HashMap;
use std::io::{self, Read};

use super::Fault;

const PACKET: usize = 188;
const SYNC: u8 = 0x47;
/// How many bytes [`packet_size`] needs.
pub const HEAD: usize = 3 * (PACKET + 4);

/// The distance between packets, if this is a transport stream. Blu-ray puts four bytes before each.
pub fn packet_size(head: &[u8]) -> Option<usize> {
    let fits = |&size: &usize| (1..=3).all(|count| head.get(count * size - PACKET) == Some(&SYNC));
    [PACKET, PACKET + 4].into_iter().find(fits)
}

/// Passes a stream through, and fails where its video has lost packets.
pub struct Continuity<R> {
    input: R,
    size: usize,
    /// The bytes after the last whole packet, and where they start.
    pending: Vec<u8>,
    position: u64,
    /// The last counter of each video stream.
    counters: HashMap<u16, u8>,
    /// Whether the program table has come since the last video packet, as it does at a join.
    after_table: bool,
}

impl<R: Read> Continuity<R> {
    pub fn new(input: R, size: usize) -> Self {
        let (pending, counters) = Default::default();
        Self { input, size, pending, position: 0, counters, after_table: false }
    }

    pub fn check(mut self) -> Result<(), Fault> {
        Ok(io::copy(&mut self, &mut io::sink()).map(drop)?)
    }

    fn follows(&mut self, packet: &[u8]) -> bool {
        let id = u16::from_be_bytes([packet[1] & 0x1f, packet[2]]);
        let (starts_frame, counter) = (packet[1] & 0x40 > 0, packet[3] & 0x0f);
        let (has_field, has_payload) = (packet[3] & 0x20 > 0, packet[3] & 0x10 > 0);
        let payload = packet.get(if has_field { 5 + usize::from(packet[4]) } else { 4 }..);
        let is_video = starts_frame && matches!(payload, Some([0, 0, 1, 0xe0..=0xef, ..]));
        self.after_table |= id == 0;
        if packet[0] != SYNC || !has_payload || !(is_video || self.counters.contains_key(&id)) {
            return true;
        }
        let is_declared = has_field && packet[4] > 0 && packet[5] & 0x80 > 0;
        let is_join = std::mem::take(&mut self.after_table) && starts_frame;
        let step = self.counters.insert(id, counter).map(|last| counter.wrapping_sub(last) & 0x0f);
        // A packet may be sent twice.
        step.is_none_or(|step| step <= 1) || is_declared || is_join
    }
}

impl<R: Read> Read for Continuity<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        let (mut pending, size) = (std::mem::take(&mut self.pending), self.size);
        pending.extend(&buffer[..count]);
        for packet in pending.chunks_exact(size) {
            if !self.follows(&packet[size - PACKET..]) {
                let loss = format!("packets are missing before byte {}", self.position);
                return Err(io::Error::other(Fault::Damaged(loss)));
            }
            self.position += size as u64;
        }
        pending.drain(..pending.len() / size * size);
        self.pending = pending;
        Ok(count)
    }
}
