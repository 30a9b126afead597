//! The ids of groups.

use crate::{Error, Integer, Result};

/// The group that an id names. A negative or a huge one gives more than any number of groups.
#[inline(always)]
pub(crate) fn group_of<Id: Integer>(id: Id) -> usize {
    if Id::BITS > usize::BITS { id.cast::<u128>().try_into().unwrap_or(usize::MAX) } else { id.cast() }
}

/// Checks that each id names one of so many groups.
pub(crate) fn check_ids<Id: Integer>(ids: &[Id], groups: usize) -> Result<()> {
    ids.iter().position(|&id| group_of(id) >= groups).map_or(Ok(()), |at| {
        Err(Error::Input(format!("id {:?} at position {at} is not one of the {groups} groups", ids[at])))
    })
}
