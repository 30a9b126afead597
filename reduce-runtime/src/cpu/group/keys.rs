//! Numbers the distinct keys in order of first appearance, which makes them the ids of groups.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashMap;
use rayon::prelude::*;

/// A thread takes at least so many keys.
const LEAST_SHARE: usize = 1 << 16;

/// A table starts with room for so many keys. A few of them then rarely collide, which keeps its branches predictable.
const SPARSE_KEYS: usize = 4096;

/// The ids of some keys, and the position at which each id first appears.
#[derive(Debug)]
pub struct Numbered {
    pub ids: Vec<u32>,
    pub firsts: Vec<usize>,
}

/// `key` gives what is compared for each of `len` positions, of which there are fewer than 2^32.
pub fn number<K: Hash + Eq>(len: usize, key: impl Fn(usize) -> K + Sync) -> Numbered {
    let (share, mut ids) = (len.div_ceil(rayon::current_num_threads()).max(LEAST_SHARE), vec![0; len]);
    crate::plan::ask_for_huge_pages(&mut ids);
    let number_share = |(number, ids): (usize, &mut [u32])| {
        let (mut known, mut firsts) =
            (HashMap::with_capacity_and_hasher(ids.len().min(SPARSE_KEYS), RandomState::default()), Vec::new());
        for (position, id) in (number * share..).zip(ids) {
            let key = key(position);
            *id = known.get(&key).copied().unwrap_or_else(|| {
                known.insert(key, firsts.len() as u32);
                firsts.push(position);
                firsts.len() as u32 - 1
            });
        }
        firsts
    };
    if len <= share {
        return Numbered { firsts: number_share((0, &mut ids)), ids };
    }
    // Each share numbers its own keys. Those are then numbered together, which gives each share a renaming.
    let own_firsts: Vec<Vec<usize>> = ids.par_chunks_mut(share).enumerate().map(number_share).collect();
    let candidates = own_firsts.concat();
    let (mut renamed, mut firsts) = (earliest_equals(&candidates, &key), Vec::new());
    for at in 0..renamed.len() {
        let earliest = renamed[at] as usize;
        renamed[at] = if earliest == at { firsts.len() as u32 } else { renamed[earliest] };
        firsts.extend((earliest == at).then_some(candidates[at]));
    }
    let mut rest = &renamed[..];
    let names: Vec<_> = own_firsts.iter().filter_map(|own| rest.split_off(..own.len())).collect();
    ids.par_chunks_mut(share)
        .zip(names)
        .for_each(|(ids, names)| ids.iter_mut().for_each(|id| *id = names[*id as usize]));
    Numbered { ids, firsts }
}

/// For each of these positions, the place among them of the first that has its key. Threads own parts of the hashes.
fn earliest_equals<K: Hash + Eq>(positions: &[usize], key: &(impl Fn(usize) -> K + Sync)) -> Vec<u32> {
    let (owners, hasher) =
        (rayon::current_num_threads().min(positions.len().div_ceil(LEAST_SHARE / 16)).min(256), RandomState::default());
    let owner_of: Vec<u8> = positions.par_iter().map(|&at| (hasher.hash_one(key(at)) % owners as u64) as u8).collect();
    let found = (0..owners).into_par_iter().map(|owner| {
        let mut known = HashMap::with_hasher(RandomState::default());
        let own = (0..positions.len()).filter(|&at| usize::from(owner_of[at]) == owner);
        own.map(|at| *known.entry(key(positions[at])).or_insert(at as u32)).collect::<Vec<_>>().into_iter()
    });
    let mut found: Vec<_> = found.collect();
    owner_of.iter().filter_map(|&owner| found[usize::from(owner)].next()).collect()
}
