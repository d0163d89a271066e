//! Numbers in as few bytes as they need, each with a flag in its lowest bit.

#[inline]
pub fn write(bytes: &mut Vec<u8>, number: u32, flag: bool) {
    let mut rest = u64::from(number) << 1 | u64::from(flag);
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
}

/// Takes a number off the front; none if the bytes are damaged.
#[inline]
pub fn read(bytes: &mut &[u8]) -> Option<(u32, bool)> {
    let mut value = 0u64;
    for shift in [0, 7, 14, 21, 28] {
        let byte = bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some((u32::try_from(value >> 1).ok()?, value & 1 == 1));
        }
    }
    None
}
