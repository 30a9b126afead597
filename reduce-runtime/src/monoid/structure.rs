//! What a monoid's own code shows about its state, for the schedules of large states and of groups.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{LazyLock, PoisonError, RwLock};

use super::callees::{Accumulate, Finish, FoldTile, Join};
use super::stack::with_room_to_describe;
use crate::ReduceOp;
use crate::translate::split::Split;
use crate::translate::{Callable, Translation};

#[derive(Debug)]
pub(crate) struct Structure {
    pub split: Split,
    /// It is false only where `accumulate` provably does not.
    pub reads_index: bool,
    /// The size of the largest value that any body holds.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "it sizes a GPU's scratch memory"))]
    pub largest_value: usize,
}

impl Structure {
    /// The first call for a monoid translates it.
    pub fn of<M: ReduceOp>() -> &'static Self {
        Self::cached(TypeId::of::<M>(), || Self::describe::<M>(&mut Translation::default()))
    }

    fn cached(monoid: TypeId, describe: fn() -> Self) -> &'static Self {
        static KNOWN: LazyLock<RwLock<HashMap<TypeId, &Structure>>> = LazyLock::new(RwLock::default);
        if let Some(known) = KNOWN.read().unwrap_or_else(PoisonError::into_inner).get(&monoid) {
            return known;
        }
        let found = with_room_to_describe(describe);
        KNOWN.write().unwrap_or_else(PoisonError::into_inner).entry(monoid).or_insert_with(|| Box::leak(found.into()))
    }

    /// Defines the methods that the schedules of large states call, and the split.
    pub fn describe<M: ReduceOp>(out: &mut Translation) -> Self {
        let state = M::c_type(out);
        let [accumulate, ..] =
            [Accumulate::<M>::c_name, Join::<M>::c_name, Finish::<M>::c_name].map(|name| name(out, ""));
        if M::__OWN_TILE {
            FoldTile::<M>::c_name(out, "");
        }
        Self {
            split: out.split(&state).unwrap_or_default(),
            reads_index: out.reads_index(&accumulate),
            largest_value: out.largest_value(),
        }
    }
}
