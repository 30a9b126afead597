//! The input that gives every element one list to look things up in.

use std::marker::PhantomData;

#[cfg(feature = "gpu")]
use super::DeviceSource;
use super::nulls::without_nulls;
#[cfg(feature = "gpu")]
use super::stored::OnDevice;
use super::stored::{OnHost, Place, Stored};
use super::{Input, Source};
use crate::cpu::reader::{Elements, Repeated};
#[cfg(feature = "gpu")]
use crate::cuda::{DeviceView, Operands};
use crate::plan::{Extent, Extents};
use crate::{Error, Result, Table, Value};

/// The input that [`table`] makes.
#[derive(Debug)]
pub struct TableInput<'a, T, S: ?Sized> {
    items: Result<Items<'a, T>>,
    container: PhantomData<&'a S>,
}

#[derive(Debug)]
enum Items<'a, T> {
    /// A copy, and the table that points at it.
    Host(Vec<T>, Table<T>, PhantomData<&'a T>),
    #[cfg(feature = "gpu")]
    Device(DeviceView<'a, T>),
}

/// An input that has the same [`Table`] at every element: bin edges, centroids or a codebook, of any length.
///
/// `items` is a list on the host, which is copied, or on the GPU, which is read where it is.
///
/// ```
/// use reduce_runtime::{Table, monoid, reduce, table};
///
/// #[monoid(input = (u8, Table<f32>))]
/// struct Decoded(#[reduce(add, map = |(code, book)| book[usize::from(code)])] f32);
///
/// let book = vec![0.5, 2.0, 8.0];
/// assert_eq!(reduce::<Decoded>((&[2u8, 0, 2], table(&book))).0, 16.5);
/// ```
pub fn table<T: Value, S: Stored<T> + ?Sized>(items: &S) -> TableInput<'_, T, S> {
    let place = without_nulls(&items, "`table`").and_then(|()| items.place());
    TableInput { items: place.and_then(Items::of), container: PhantomData }
}

impl<'a, T: Value> Items<'a, T> {
    fn of(place: Place<'a, T, impl ndarray::Dimension>) -> Result<Self> {
        let list = match place {
            #[cfg(feature = "gpu")]
            Place::Device(view) => return Ok(Self::Device(view)),
            place => place.on_host()?,
        };
        if list.ndim() != 1 {
            return Err(Error::Input(format!("a table has one axis, not {}; make each row an array", list.ndim())));
        }
        let copy: Vec<T> = list.iter().copied().collect();
        // SAFETY: a call keeps its input until it ends, and no state or result holds a table. See also `drop`.
        let table = unsafe { Table::new(copy.as_ptr().expose_provenance(), copy.len()) };
        Ok(Self::Host(copy, table, PhantomData))
    }
}

/// The arguments of a body's `panic!` are plain Rust, and could keep the table. So a panic leaks the copy.
impl<T, S: ?Sized> Drop for TableInput<'_, T, S> {
    fn drop(&mut self) {
        if let (Ok(Items::Host(copy, ..)), true) = (&mut self.items, std::thread::panicking()) {
            std::mem::forget(std::mem::take(copy));
        }
    }
}

// SAFETY: the reader reads only the table, which the input holds.
unsafe impl<T: Value, S: ?Sized> Input<Table<T>> for TableInput<'_, T, S> {
    type Reader = Repeated<Table<T>>;

    fn push_extents(&self, extents: &mut Extents) -> Result<()> {
        self.items.as_ref().map(|_| extents.push(Extent::splat())).map_err(Error::clone)
    }

    fn reader(&self) -> Result<Self::Reader> {
        match self.items.as_ref().map_err(Error::clone)? {
            Items::Host(_, table, _) => Ok(Repeated(Elements(table))),
            #[cfg(feature = "gpu")]
            Items::Device(_) => Err(super::stored::not_on_host()),
        }
    }

    fn flat_reader(&self, _: &mut Option<usize>, _: bool) -> Option<Self::Reader> {
        self.reader().ok()
    }

    #[cfg(feature = "gpu")]
    fn push_operands(&self, operands: &mut Operands<'_>) -> Result<()> {
        match self.items.as_ref().map_err(Error::clone)? {
            Items::Host(copy, ..) => operands.push_host_table(copy),
            Items::Device(view) => operands.push_table(view),
        }
    }
}

impl<T: Value, S: OnHost + ?Sized> Source<Table<T>> for TableInput<'_, T, S> {}

#[cfg(feature = "gpu")]
impl<T: Value, S: OnDevice + ?Sized> DeviceSource<Table<T>> for TableInput<'_, T, S> {}
