//! Numbers in as few bytes as they need, some with a flag in the lowest bit.

#[inline]
pub fn write(bytes: &mut Vec<u8>, number: u32, flag: bool) {
    write_long(bytes, u64::from(number) << 1 | u64::from(flag));
}

/// Takes a number off the front; none if the bytes are damaged.
#[inline]
pub fn read(bytes: &mut &[u8]) -> Option<(u32, bool)> {
    let value = read_long(bytes)?;
    Some((u32::try_from(value >> 1).ok()?, value & 1 == 1))
}

/// With no flag.
#[inline]
pub fn write_long(bytes: &mut Vec<u8>, mut rest: u64) {
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
}

#[inline]
pub fn read_long(bytes: &mut &[u8]) -> Option<u64> {
    // Most take one byte or two, and which cannot be predicted.
    if let &[first, second, ..] = *bytes
        && first & second < 0x80
    {
        let more = first >> 7;
        *bytes = &bytes[1 + usize::from(more)..];
        return Some(u64::from(first & 0x7f) | u64::from(second * more) << 7);
    }
    let mut value = 0u64;
    for shift in (0..64).step_by(7) {
        let byte = bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(value);
        }
    }
    None
}

/// A number that may be negative, as one that is the smaller the nearer it is to 0.
#[inline]
pub fn zigzag(number: i64) -> u64 {
    (number << 1 ^ number >> 63).cast_unsigned()
}

#[inline]
pub fn unzigzag(number: u64) -> i64 {
    (number >> 1).cast_signed() ^ -(number & 1).cast_signed()
}
