//! Scratch memory that outlives Rayon's many short tasks, so that each thread builds and warms it once.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};

pub(crate) struct Pool<T, F> {
    spare: Mutex<Vec<T>>,
    make: F,
}

/// Goes back to its pool when dropped.
pub(crate) struct Borrowed<'a, T> {
    item: Option<T>,
    spare: &'a Mutex<Vec<T>>,
}

impl<T, F: Fn() -> T> Pool<T, F> {
    pub fn new(make: F) -> Self {
        Self { spare: Mutex::default(), make }
    }

    pub fn borrow(&self) -> Borrowed<'_, T> {
        let item = self.spare.lock().unwrap_or_else(PoisonError::into_inner).pop();
        Borrowed { item: item.or_else(|| Some((self.make)())), spare: &self.spare }
    }
}

impl<T> Deref for Borrowed<'_, T> {
    type Target = T;
    fn deref(&self) -> &T {
        self.item.as_ref().expect("it is present until dropped")
    }
}

impl<T> DerefMut for Borrowed<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.item.as_mut().expect("it is present until dropped")
    }
}

impl<T> Drop for Borrowed<'_, T> {
    fn drop(&mut self) {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner).extend(self.item.take());
    }
}
