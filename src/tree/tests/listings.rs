//! Offsets into a listing, and the life of inodes.

use super::{CALLER, Kernel, TABLE};
use crate::disk::SimDisk;

fn with_rows(count: usize) -> Kernel {
    let mut kernel = Kernel::with_table(&SimDisk::default());
    let records: String = (0..count).map(|row| format!("r{row:05},v\n")).collect();
    kernel.write(&format!("{TABLE}/import/rows.csv"), &format!("id,q\n{records}"), false).unwrap();
    kernel
}

#[test]
fn a_listing_resumes_at_any_offset_and_is_not_shifted_by_deletes() {
    let mut kernel = with_rows(9000);
    let ino = kernel.walk(&format!("{TABLE}/rows")).unwrap();
    let handle = kernel.tree.opendir(CALLER, ino).unwrap().unwrap();
    let check = |kernel: &Kernel, offset: u64| {
        let mut names = Vec::new();
        let mut add = |name: &[u8], next, _| {
            names.push((String::from_utf8(name.to_vec()).unwrap(), next));
            names.len() < 50
        };
        kernel.tree.readdir(CALLER, ino, handle, offset, &mut add).unwrap();
        let expected: Vec<_> =
            (offset..9002).take(50).map(|at| (format!("r{:05}", at - 2), at + 1)).collect();
        assert_eq!(names, expected, "from {offset}");
    };
    [2, 30, 8000, 9002, 9500, 17, 5000].into_iter().for_each(|offset| check(&kernel, offset));
    kernel.remove(&format!("{TABLE}/rows/r00003/f:q"), false).unwrap();
    [5050, 8990].into_iter().for_each(|offset| check(&kernel, offset));
}

#[test]
fn inodes_go_when_the_kernel_forgets_them_and_the_oldest_are_shed_first() {
    let mut kernel = with_rows(3000);
    let rows = kernel.walk(&format!("{TABLE}/rows")).unwrap();
    let before = kernel.tree.inodes.count();
    let inodes: Vec<_> = (0..3000).map(|row| kernel.lookup(rows, &format!("r{row:05}")).unwrap()).collect();
    let surplus: Vec<_> = kernel.tree.inodes.surplus(1 << 20).into_iter().map(|inode| inode.0).collect();
    assert!(surplus.contains(&inodes[0]) && !surplus.contains(&inodes[2999]));
    inodes.iter().for_each(|&ino| kernel.tree.forget(ino, 1));
    assert_eq!(kernel.tree.inodes.count(), before);
    assert!(kernel.lookup(rows, "r00000").unwrap() > inodes[2999]);
}
