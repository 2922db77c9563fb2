//! A B+ tree whose order is the caller's.
//!
//! The standard library's trees need items that can compare themselves, which an offset into an arena cannot. Here
//! each call names a place by a test that holds for just the items before it.

/// A node is split when it has this many items.
const FULL: usize = 32;

pub struct Tree<T> {
    root: Node<T>,
    splits: usize,
}

/// A leaf has no children. In any other node, item `n` parts child `n` from the next: it was that one's first.
struct Node<T> {
    items: Vec<T>,
    children: Vec<Node<T>>,
    /// Where an item just after the last one inserted would go. The cells of a row mostly come so, as do rising keys.
    likely: usize,
}

impl<T: Copy> Tree<T> {
    pub fn new() -> Self {
        Self { root: Node { items: Vec::new(), children: Vec::new(), likely: 0 }, splits: 0 }
    }

    pub fn memory_bytes(&self) -> usize {
        self.root.items.capacity() * size_of::<T>()
            + self.splits * (FULL * size_of::<T>() + 2 * size_of::<Node<T>>())
    }

    /// The place is after any equal item, which may live on as a parting one when it has been removed.
    #[inline]
    pub fn insert(&mut self, item: T, is_before: impl Fn(&T) -> bool) {
        if let Some((first, right)) = self.root.insert(item, &is_before, &mut self.splits) {
            let left = std::mem::replace(
                &mut self.root,
                Node { items: vec![first], children: Vec::new(), likely: 0 },
            );
            self.root.children = vec![left, right];
        }
    }

    /// Removes the item just before the place. Nodes are never joined, since this is rare.
    pub fn remove_before(&mut self, is_before: impl Fn(&T) -> bool) {
        let mut node = &mut self.root;
        while !node.children.is_empty() {
            node = &mut node.children[node.items.partition_point(&is_before)];
        }
        node.items.remove(node.items.partition_point(is_before) - 1);
    }

    /// Offers the items from the place on, until `take` returns false. Returns whether it took them all.
    #[inline]
    pub fn forwards(&self, is_before: impl Fn(&T) -> bool, mut take: impl FnMut(&T) -> bool) -> bool {
        self.root.forwards(Some(&is_before), &mut take)
    }

    /// As [`forwards`](Self::forwards), for the items before the place.
    pub fn backwards(&self, is_before: impl Fn(&T) -> bool, mut take: impl FnMut(&T) -> bool) -> bool {
        self.root.backwards(Some(&is_before), &mut take)
    }
}

impl<T: Copy> Node<T> {
    /// A search of a leaf would wait for one cache line after another. Asked for together, they come together.
    #[inline(always)]
    fn fetch(&self) {
        if self.children.is_empty() {
            self.items.iter().step_by(3).for_each(|item| _ = std::hint::black_box(*item));
        }
    }

    /// If this node has to split, returns the new one after it, and the item that parts the two.
    fn insert(&mut self, item: T, is_before: &impl Fn(&T) -> bool, splits: &mut usize) -> Option<(T, Self)> {
        self.fetch();
        let (before, after) = self.items.split_at(self.likely.min(self.items.len()));
        let is_likely = before.last().is_none_or(is_before) && !after.first().is_some_and(is_before);
        let place = if is_likely { before.len() } else { self.items.partition_point(is_before) };
        self.likely = place + usize::from(self.children.is_empty());
        if let Some(child) = self.children.get_mut(place) {
            let (first, right) = child.insert(item, is_before, splits)?;
            self.items.insert(place, first);
            self.children.insert(place + 1, right);
        } else {
            self.items.insert(place, item);
        }
        (self.items.len() == FULL).then(|| {
            *splits += 1;
            let mut right = Self { items: Vec::with_capacity(FULL), children: Vec::new(), likely: 0 };
            right.items.extend(self.items.drain(FULL / 2..));
            if self.children.is_empty() {
                return (right.items[0], right);
            }
            right.children = self.children.split_off(FULL / 2 + 1);
            (right.items.remove(0), right)
        })
    }

    fn forwards<B: Fn(&T) -> bool>(&self, is_before: Option<&B>, take: &mut impl FnMut(&T) -> bool) -> bool {
        self.fetch();
        let place = is_before.map_or(0, |is_before| self.items.partition_point(is_before));
        match self.children.get(place..) {
            Some([first, rest @ ..]) => {
                first.forwards(is_before, take) && rest.iter().all(|child| child.forwards::<B>(None, take))
            }
            _ => self.items[place..].iter().all(take),
        }
    }

    fn backwards<B: Fn(&T) -> bool>(&self, is_before: Option<&B>, take: &mut impl FnMut(&T) -> bool) -> bool {
        let place = is_before.map_or(self.items.len(), |is_before| self.items.partition_point(is_before));
        match self.children.get(..=place) {
            Some([rest @ .., last]) => {
                last.backwards(is_before, take)
                    && rest.iter().rev().all(|child| child.backwards::<B>(None, take))
            }
            _ => self.items[..place].iter().rev().all(take),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_the_standard_tree() {
        let (mut random, mut tree, mut model) = (fastrand::Rng::with_seed(1), Tree::new(), BTreeSet::new());
        for _ in 0..40_000 {
            let item = random.u16(..6000);
            if model.insert(item) {
                tree.insert(item, |other| *other <= item);
            } else {
                model.remove(&item);
                tree.remove_before(|other| *other <= item);
            }
            let (place, mut after, mut before) = (random.u16(..6100), Vec::new(), Vec::new());
            let gather = |found: &mut Vec<u16>, item: &u16| {
                found.push(*item);
                found.len() < 40
            };
            let has_ended = tree.forwards(|other| *other < place, |item| gather(&mut after, item));
            tree.backwards(|other| *other < place, |item| gather(&mut before, item));
            assert!(after.iter().eq(model.range(place..).take(40)) && has_ended == (after.len() < 40));
            assert!(before.iter().eq(model.range(..place).rev().take(40)));
        }
    }
}
