//! Comparing short byte strings. Keys are compared at every step of a read or a write, and for most of them the call
//! that `==` and `cmp` make costs more than the comparing.

use std::cmp::Ordering;

/// The number of leading bytes that are equal.
#[inline(always)]
pub fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    let length = left.len().min(right.len());
    let (left, right) = (&left[..length], &right[..length]);
    let in_word = |left: &[u8; 8], right: &[u8; 8]| u64::from_le_bytes(*left) ^ u64::from_le_bytes(*right);
    let in_half = |left: &[u8; 4], right: &[u8; 4]| u32::from_le_bytes(*left) ^ u32::from_le_bytes(*right);
    // The last word may overlap the one before.
    if let Some((left_end, right_end)) = left.last_chunk().zip(right.last_chunk()) {
        for (word, (left, right)) in left.as_chunks().0.iter().zip(right.as_chunks().0).enumerate() {
            if let difference @ 1.. = in_word(left, right) {
                return 8 * word + difference.trailing_zeros() as usize / 8;
            }
        }
        length - 8 + in_word(left_end, right_end).trailing_zeros() as usize / 8
    } else if let Some((left_start, right_start)) = left.first_chunk().zip(right.first_chunk())
        && let Some((left_end, right_end)) = left.last_chunk().zip(right.last_chunk())
    {
        match in_half(left_start, right_start) {
            0 => length - 4 + in_half(left_end, right_end).trailing_zeros() as usize / 8,
            difference => difference.trailing_zeros() as usize / 8,
        }
    } else {
        left.iter().zip(right).take_while(|(left, right)| left == right).count()
    }
}

#[inline(always)]
pub fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && common_prefix(left, right) == left.len()
}

#[inline(always)]
pub fn compare_bytes(left: &[u8], right: &[u8]) -> Ordering {
    let shared = common_prefix(left, right);
    left.get(shared).cmp(&right.get(shared))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_of_any_length_compare_as_slices_do() {
        for (length, other_length) in (0..27).flat_map(|length| (0..27).map(move |other| (length, other))) {
            for odd in 0..=length {
                let left = Vec::from_iter((0..length).map(|at| if at == odd { 0xff } else { 7 }));
                let right = vec![7; other_length];
                assert_eq!(common_prefix(&left, &right), odd.min(other_length));
                assert_eq!(same_bytes(&left, &right), left == right);
                assert_eq!(compare_bytes(&left, &right), left.cmp(&right));
                assert_eq!(compare_bytes(&right, &left), right.cmp(&left));
            }
        }
    }
}
