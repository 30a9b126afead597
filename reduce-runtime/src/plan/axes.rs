//! The axes that a call reduces.

use ndarray::Axis;

/// One axis or several: an `Axis`, or an array, a slice or a `Vec` of them.
pub trait Axes {
    /// The axes, in any order.
    fn axes(&self) -> &[Axis];
}

impl Axes for Axis {
    fn axes(&self) -> &[Axis] {
        std::slice::from_ref(self)
    }
}

impl<const N: usize> Axes for [Axis; N] {
    fn axes(&self) -> &[Axis] {
        self
    }
}

impl Axes for Vec<Axis> {
    fn axes(&self) -> &[Axis] {
        self
    }
}

impl<S: AsRef<[Axis]> + ?Sized> Axes for &S {
    fn axes(&self) -> &[Axis] {
        (*self).as_ref()
    }
}
