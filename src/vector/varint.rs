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

/// Any 64-bit number, in fewer bytes the nearer it is to 0.
#[inline]
pub fn write_signed(bytes: &mut Vec<u8>, number: i64) {
    let mut rest = (number << 1 ^ number >> 63).cast_unsigned();
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
}

#[inline]
pub fn read_signed(bytes: &mut &[u8]) -> Option<i64> {
    let mut value = 0u64;
    for shift in (0..64).step_by(7) {
        let byte = bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some((value >> 1).cast_signed() ^ -(value & 1).cast_signed());
        }
    }
    None
}
