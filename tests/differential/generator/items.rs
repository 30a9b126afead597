//! Items around a body, which could make a name or a piece of syntax mean something else.
//!
//! A template is items, then `USE`, then a statement of the body. `«` and `»` stand for angle brackets,
//! `NAME` for a name that the items or the macro's own code also use, and `SUM` for a sum of `TYPE`.

/// A monoid whose methods other items can hide.
pub const SUM: &str = "#[monoid] struct Sum_NEW(TYPE);
    #[monoid] impl ReduceOp for Sum_NEW {
        type Input = TYPE; type Output = TYPE;
        fn identity() -> Self { Self(0 as TYPE) }
        fn accumulate(&mut self, x: TYPE, _: u64) { self.0 += x; }
        fn join(&mut self, later: Self) { self.0 += later.0; }
        fn finish(self) -> TYPE { self.0 }
    }";

/// A struct that dereferences to another.
pub const WRAPPER: &str = "#[monoid] #[derive(PartialEq)] pub struct Inner_NEW { pub x: TYPE, pub all: [TYPE; 2] }
    #[monoid] impl Inner_NEW { fn get(&self) -> TYPE { self.x } }
    #[monoid] #[derive(PartialEq)] struct Outer_NEW { tag: u8, inner: Inner_NEW }
    impl std::ops::Deref for Outer_NEW { type Target = Inner_NEW; fn deref(&self) -> &Inner_NEW { &self.inner } }
    #[monoid] fn outer_NEW(x: TYPE, tag: u8) -> Outer_NEW { Outer_NEW { tag, inner: Inner_NEW { x, all: [x; 2] } } }";

pub const NAMES: &[&str] =
    &["v", "v", "a", "this", "call", "out", "left", "result", "slot1", "input", "index", "fault"];

/// These compile, and mean what they do in plain Rust.
pub const ACCEPTED: &[&str] = &[
    // Bodies that `macro_rules!` makes
    "macro_rules! make_NEW { (|$x:ident| $e:expr) => {
        #[monoid] fn f_NEW(a: TYPE, b: TYPE) -> TYPE { let $x = a; let v = b; let this = v + v; $e * v + this }
    } } make_NEW!(|NAME| NAME <+,-,*> NAME); USE PLACE = f_NEW({_}, {_});",
    "macro_rules! make_NEW { ($x:ident) => {
        #[monoid] fn f_NEW($x: TYPE, v: TYPE) -> TYPE { let (mut v, mut $x) = ($x, v); v += $x; $x *= v; $x - v }
    } } make_NEW!(NAME); USE PLACE = f_NEW({_}, {_});",
    "macro_rules! make_NEW { ($n:expr) => {
        #[monoid] fn f_NEW(a: TYPE) -> TYPE {
            const K: usize = $n * 2;
            assert!($n * 2 == K);
            a + (K + [0u8; $n * 3].len() + const { 20 - $n } + $n.pow(2)) as TYPE
        }
    } } make_NEW!(<3usize + 1,7usize - 2,5usize,1usize | 4>); USE PLACE = f_NEW({_});",
    "macro_rules! make_NEW { ($n:expr) => {
        #[monoid] #[repr(i8)] enum Mode_NEW { A = $n * 2, B }
        #[monoid] struct Row_NEW([u8; $n * 2]);
        #[monoid] impl Row_NEW { const LAST: usize = 20 - $n; fn last() -> usize { Self::LAST + Mode_NEW::B as usize } }
    } } make_NEW!(2 + 1); USE PLACE += (Row_NEW::last() + Row_NEW([1; 6]).0.len()) as TYPE;",
    "macro_rules! make_NEW { ($p:pat, $t:ty) => {
        #[monoid] fn f_NEW(k: u8) -> $t { match k % 8 { n @ $p => n as $t, _ => «$t»::MAX } }
    } } make_NEW!(<1 | 2,3..=5,0 | 6..>, TYPE); USE PLACE = f_NEW({u8});",
    "macro_rules! make_NEW { ($l:lifetime) => {
        #[monoid] fn f_NEW(k: u8) -> u8 {
            let mut turns = 0;
            'turn: for _ in 0..3 { $l: for j in 0..k % 4 { turns += 1; if j == 1 { break $l; } } }
            turns
        }
    } } make_NEW!(<'turn,'other>); USE PLACE += f_NEW({u8}) as TYPE;",
    // Inherent methods that hide a trait's
    "SUM #[monoid] impl Sum_NEW { fn join(&mut self, later: Self) { «Self as ReduceOp»::join(self, later); self.0 *= 2 as TYPE; } }
     USE { let mut s = Sum_NEW(PLACE); s.join(Sum_NEW({_})); ReduceOp::join(&mut s, Sum_NEW({_})); PLACE = s.finish(); }",
    "SUM #[monoid] impl Sum_NEW { fn identity() -> Self { Self(7 as TYPE) } }
     USE PLACE += «Sum_NEW as ReduceOp»::identity().0 - Sum_NEW::identity().0 * 3 as TYPE;",
    "SUM impl Sum_NEW { fn finish«W»(self, _: W) -> u8 { 9 } fn identity() -> u8 { 1 } }
     USE PLACE = «Sum_NEW as ReduceOp»::finish(Sum_NEW({_})) + «Sum_NEW as ReduceOp»::identity().0;",
    "SUM impl Sum_NEW { fn finish(self) -> TYPE { 9 as TYPE } }
     #[monoid] fn f_NEW«M: ReduceOp»(x: M::Input) -> M::Output { let mut m = M::identity(); m.accumulate(x, 0); m.finish() }
     USE PLACE = f_NEW::«Sum_NEW»({_});",
    "SUM #[monoid] impl Sum_NEW { fn finish(&self) -> TYPE { self.0 * 3 as TYPE } fn clone(&self) -> Self { Self(self.0 + 1 as TYPE) } }
     USE { let s = Sum_NEW({_}); let r = &s; PLACE = r.finish() + r.clone().0 + «Sum_NEW as Clone»::clone(r).0; }",
    // Traits whose methods are not the ones called
    "trait Extra_NEW { fn count_ones(&self) -> u32 { 99 } fn join(&mut self) {} } impl Extra_NEW for u32 {}
     USE PLACE += ({u32}).count_ones() as TYPE;",
    "#[monoid] struct Count_NEW(TYPE); #[monoid] impl Count_NEW { fn add(&mut self, x: TYPE) { self.0 += x; } fn twice(&mut self) { self.add(self.0); } }
     use std::ops::Add as _; impl std::ops::Add for Count_NEW { type Output = Self; fn add(self, _: Self) -> Self { self } }
     USE { let mut c = Count_NEW({_}); c.twice(); PLACE = c.0; }",
    "USE PLACE += «u16 as Ord»::<min,max>({u16}, {u16}) as TYPE + «i64 as From«u8»»::from({u8}) as TYPE;",
    "WRAPPER USE { let o = outer_NEW({_}, {u8}); PLACE = o.inner.x + o.inner.all[1] + o.tag as TYPE + o.inner.get(); }",
    // Imports and renames
    "mod m_NEW { use crate::*; #[monoid] pub fn twice(x: TYPE) -> TYPE { x + x } #[monoid] pub fn square(x: TYPE) -> TYPE { x * x } }
     use m_NEW::{square as twice_NEW, twice as square_NEW}; USE PLACE = twice_NEW({_}) - square_NEW({_});",
    "#[monoid] enum Mode_NEW { Any, None, All = 5 }
     #[monoid] fn f_NEW(k: u8) -> u8 {
        use Mode_NEW::*;
        match (if k % 3 == 0 { None } else if k % 3 == 1 { Any } else { All }) { None => 1, Any | All => 2 }
     } USE PLACE += f_NEW({u8}) as TYPE;",
    "use std::option::Option::None as Nothing_NEW;
     USE PLACE += match ({u8}).checked_add({u8}) { Nothing_NEW => 1, Some(..) => 2 } as TYPE;",
    "USE PLACE += (std::matches!({f64}, <0.0..=1e100,-1e300..0.0,1e-300..>) as u8 + core::matches!({u8}, 0..9) as u8) as TYPE;",
    // Shadowed names
    "const K_NEW: usize = 3; type Word_NEW = TYPE;
     #[monoid] fn f_NEW(all: [Word_NEW; K_NEW]) -> Word_NEW { const K_NEW: usize = 1; type Word_NEW = bool; all[K_NEW] + all[2] }
     USE PLACE = f_NEW([{_}, {_}, {_}]);",
    "#[monoid] fn f_NEW(NAME: &TYPE) -> TYPE { let NAME = *NAME + *NAME; let NAME = &NAME; let late; late = *NAME; late * NAME }
     USE PLACE = f_NEW(&{_});",
    "USE if let Some(NEW) = ({u8}).checked_sub(9) && let Some(NEW) = NEW.checked_sub(9) && let NEW = &NEW { PLACE += *NEW as TYPE; }",
    // `cfg` where rustc resolves it
    "#[cfg(any())] #[monoid] fn f_NEW() -> u8 { 1 }
     #[monoid] #[cfg(all())] fn f_NEW() -> u8 { #[cfg(any())] const K: u8 = 2; #[cfg(all())] const K: u8 = 3; if cfg!(any()) { 4 } else { K } }
     USE #[cfg_attr(all(), allow(unused))] { PLACE += f_NEW() as TYPE; }",
    // Reference patterns
    "#[monoid] fn f_NEW(&mut mut v: &mut TYPE, &w: &TYPE) -> TYPE { v += w; v } USE { let w = {_}; let got = f_NEW(&mut PLACE, &w); PLACE += got; }",
    "#[monoid] fn f_NEW((a, b): &mut (TYPE, TYPE), &(c, _): &(TYPE, u8)) { *a += *b; *b = c; }
     USE { let mut pair = (PLACE, {_}); f_NEW(&mut pair, &({_}, 1)); PLACE = pair.0 - pair.1; }",
    "const PAIR_NEW: (TYPE, TYPE) = (1 as TYPE, 2 as TYPE);
     USE { let (ref mut a, b) = PAIR_NEW; *a += {_}; let c: &TYPE = &mut *a; PLACE = *c + b + PAIR_NEW.0; }",
    "USE for (&item, slot) in [{i32}, {i32}].iter().zip(&mut table) { let &mut old = slot; *slot = item - old; }",
    // Operators, conversions and traits on users' types
    "#[monoid] #[derive(Default)] struct Pair_NEW(TYPE, TYPE);
     #[monoid] impl std::ops::Sub for Pair_NEW { type Output = Self; fn sub(self, b: Self) -> Self { Self(self.0 - b.1, self.1 * b.0) } }
     #[monoid] impl std::ops::SubAssign«TYPE» for Pair_NEW { fn sub_assign(&mut self, b: TYPE) { self.1 += b; } }
     #[monoid] impl std::ops::Shl«Pair_NEW» for TYPE { type Output = TYPE; fn shl(self, b: Pair_NEW) -> TYPE { self * b.0 - b.1 } }
     #[monoid] impl std::ops::Not for Pair_NEW { type Output = Self; fn not(self) -> Self { Self(self.1, self.0) } }
     #[monoid] impl From«TYPE» for Pair_NEW { fn from(x: TYPE) -> Self { Self { 1: x, ..Self::default() } } }
     USE { let mut p = Pair_NEW({_}, {_}) - !Pair_NEW::from({_}); p -= {_}; PLACE = PLACE «« p; }",
    "#[monoid] trait Sized_NEW { fn size(&self) -> TYPE; fn twice(&self) -> TYPE { self.size() + self.size() } fn grow(&mut self); }
     #[monoid] struct Rod_NEW(TYPE);
     #[monoid] impl Sized_NEW for Rod_NEW { fn size(&self) -> TYPE { self.0 } fn grow(&mut self) { self.0 *= self.twice(); } }
     #[monoid] impl Sized_NEW for u8 { fn size(&self) -> TYPE { *self as TYPE } fn twice(&self) -> TYPE { 9 as TYPE } fn grow(&mut self) {} }
     #[monoid] fn f_NEW«S: Sized_NEW»(mut s: S) -> TYPE { s.grow(); s.twice() }
     USE { let mut r = Rod_NEW({_}); r.grow(); PLACE = r.size() - f_NEW(r) + f_NEW({u8}); }",
    // Enums with fields
    "#[monoid] #[derive(PartialEq, PartialOrd)] enum Event_NEW { Idle, One(TYPE), Two { a: u8, b: Option«TYPE» } }
     #[monoid] fn f_NEW(k: u8, x: TYPE) -> Event_NEW {
        match k % 4 { 0 => Event_NEW::Idle, 1 => Event_NEW::One(x), _ => Event_NEW::Two { b: (k % 4 == 2).then_some(x), a: k / 100 } }
     }
     USE { let (mut e, other) = (f_NEW({u8}, {_}), f_NEW({u8}, {_})); if let Event_NEW::One(x) = &mut e { *x += {_}; }
        PLACE = match e { Event_NEW::One(x) | Event_NEW::Two { a: 0..2, b: Some(x) } if e COMPARE other => x, Event_NEW::Idle => 1 as TYPE, _ => 2 as TYPE }; }",
    // Slices, tables and `const fn`
    "const ALL_NEW: &[u8] = &[<,3,3 COMMA 1 COMMA 4>]; const TWO_NEW: &[u8; 2] = b\"hi\"; static LAST_NEW: [u8; 2] = [half_NEW(9), 7];
     #[monoid] const fn half_NEW(x: u8) -> u8 { x / 2 }
     #[monoid] fn f_NEW(to: &mut [u8], from: &[u8]) -> u8 { match from { [first, rest @ ..] => { to[..rest.len()].copy_from_slice(rest); *first } [] => 9 } }
     USE { let mut all = [{u8}; 3]; let got = f_NEW(&mut all, ALL_NEW) + half_NEW(LAST_NEW[{usize} % 2]) + TWO_NEW[1];
        PLACE += (got + all.iter().zip(ALL_NEW.iter()).map(|(a, b)| a * b).sum::«u8»() + (&all[..2] == TWO_NEW) as u8) as TYPE; }",
    "const LISTS_NEW: &[&[u8]] = &[&[1], &[], &[0, 1]]; const PAIRS_NEW: [&[u8; 2]; 2] = [&[0, 0], &[1, 0]]; const SEEDS_NEW: &[i32] = &[3, 5];
     #[monoid] fn f_NEW(all: &[u8], k: usize) -> &[u8] { match k % 4 { 0 => PAIRS_NEW[0], 1 => LISTS_NEW[k / 4 % 3], n => &all[n - 2..] } }
     USE { let all = [{u8} % 2, {u8} % 2]; let part = f_NEW(&all, {usize});
        for (slot, seed) in table.iter_mut().zip(SEEDS_NEW) { *slot ^= seed * part.len() as i32; }
        PLACE += (LISTS_NEW.contains(&part) as u8 + 2 * PAIRS_NEW.contains(&&all) as u8 + part.iter().sum::«u8»()) as TYPE; }",
    // `Result`, and orders that are derived
    "#[monoid] #[derive(PartialEq, Eq, PartialOrd, Ord)] struct Odd_NEW(u8, i16);
     #[monoid] impl From«std::num::TryFromIntError» for Odd_NEW { fn from(_: std::num::TryFromIntError) -> Self { Self(0, 0) } }
     #[monoid] impl TryFrom«u8» for Odd_NEW { type Error = Self; fn try_from(x: u8) -> Result«Self, Self» { if x % 2 == 1 { Ok(Self(x % 4, 1)) } else { Err(Self(x, 2)) } } }
     #[monoid] fn f_NEW(x: i16) -> Result«Odd_NEW, Odd_NEW» { Ok(Odd_NEW::try_from(u8::try_from(x)?)?.<min,max>(Odd_NEW(1, x))) }
     USE { let (a, b) = (f_NEW({i16} % 300), f_NEW({i16} % 300)); PLACE += (match a { Ok(odd) | Err(odd) => odd.0 as i16 + odd.1 } + (a COMPARE b) as i16) as TYPE; }",
    // Closures as parameters
    "#[monoid] fn f_NEW«F: FnMut(TYPE, &TYPE) -> TYPE»(all: [TYPE; 2], mut step: F) -> TYPE { let first = step(all[0], &all[1]); step(first, &all[0]) }
     #[monoid] fn g_NEW(x: TYPE, f: impl Fn(TYPE) -> TYPE) -> TYPE { f_NEW([x, f(x)], |a, <b,&b>| f(a) - b) }
     USE { let (mut calls, NEW) = (0u8, {_}); PLACE = f_NEW([{_}, {_}], |a, b| { calls += 1; if a COMPARE *b { return NEW; } a * b }) - g_NEW(PLACE, |x| x + NEW); PLACE += calls as TYPE; }",
    // Closures whose names are hidden where they run
    "macro_rules! make_NEW { ($x:ident) => {
        #[monoid] fn f_NEW($x: TYPE, b: TYPE) -> TYPE { let f = |w: TYPE| w - $x; let v = b * b; [b, v].iter().map(|&$x| f($x)).fold(v, |v, a| v * a) }
    } } make_NEW!(NAME); USE PLACE = f_NEW({_}, {_});",
    // Ranges as consts and locals
    "const BAND_NEW: std::ops::RangeInclusive«f64» = -1.5..=1e9; const SOME_NEW: std::ops::Range«u8» = 7..127;
     USE { let band = {i16}..{i16}; let inside = [BAND_NEW.contains(&{f64}), SOME_NEW.contains(&{u8}), band.contains(&{i16})];
        for k in SOME_NEW.start..SOME_NEW.end / 9 { PLACE += (inside[k as usize % 3] as u8 * k) as TYPE; } PLACE -= *BAND_NEW.start() as TYPE; }",
    // A `&mut` or a slice that plain Rust has inside another value
    "USE { let mut held = ({bool}).then_some(({_}, {u8})); let pair = held.<get_or_insert(({leaf} COMMA 1)),get_or_insert_with(|| ({leaf} COMMA 2))>;
        pair.0 -= pair.1 as TYPE; let mut other = ({bool}).then_some({_}); *other.get_or_insert(TYPE::MAX) -= held.unwrap().0; PLACE = other.unwrap(); }",
    "USE PLACE = [{_}, {_}, {_}, {_}, {_}].<windows,chunks,chunks_exact>({usize} % 3 + 1)<,.rev(),.skip(1)>.enumerate()
        .<find(|(_ COMMA w)| w[0] COMPARE {leaf}),last(),nth(1),max_by_key(|(_ COMMA w)| w[0] as u8),min_by(|(_ COMMA a) COMMA (_ COMMA b)| a.len().cmp(&b.len()))>
        .map_or({leaf}, |(k, w)| w[w.len() - 1] - k as TYPE);",
    "USE { let (mut grid, some) = ([[{_}, {_}], [{_}, {_}]], [({bool}).then_some({_}), None, Some({_})]); let rows = [[{_}], [{_}], [{_}]];
        for (a, b) in grid.<iter_mut().flatten(),as_flattened_mut().iter_mut()>.zip(some.iter().flatten()) { *a -= *b; }
        PLACE = grid.as_flattened().iter().zip(rows.<into_iter().flatten(),as_flattened().iter().copied()>).fold({leaf}, |all, (a, b)| all + all + a - b); }",
    // Iterators as arguments
    "#[monoid] fn f_NEW(mut a: impl Iterator«Item = TYPE», b: impl IntoIterator«Item = u8») -> Option«TYPE» {
        let first = a.next()?; Some(a<,.skip(1),.take(2)>.zip(b).fold(first, |all, (x, k)| all + all - x * k as TYPE)) }
     USE { let mut calls = 0u8; let all = [{_}, {_}, {_}, {_}];
        let found = f_NEW(all.iter()<,.rev(),.filter(|x| **x COMPARE {leaf})>.map(|x| { calls += 1; *x }), 1..{u8} % 5 + 9);
        PLACE = found.unwrap_or({leaf}) + calls as TYPE; }",
    // Ranges with more turns than can be counted
    "USE for NEW in (<0,1>..=u128::MAX)<,.rev(),.rev().rev(),.rev().skip(2),.step_by(3)> { PLACE += NEW as u16 as TYPE; if NEW % 4 == 1 { break; } }",
];

/// More of the same, with the feature `complex`.
pub const COMPLEX: &[&str] = &["use reduce_runtime::num_complex::Complex;
     USE { let (mut z, w) = (Complex::new({f64}, {f64}), Complex::new({f64}, {f64})); z <+=,-=,*=,/=> w.<conj(),inv(),scale(0.3)>;
        z = {f64} <+,-,*,/> z <+,-,*,/> {f64}; PLACE = (z.<re,im,norm_sqr(),l1_norm()>) as TYPE; }"];

/// These are valid Rust that the GPU could not follow, and are refused.
pub const REFUSED: &[&str] = &[
    // `cfg` in every position
    "USE PLACE += [1, #[cfg(any())] 2].len() as TYPE;",
    "USE PLACE += (1, #[cfg(any())] 2, 3).1 as TYPE;",
    "#[monoid] fn f_NEW(a: u8) -> u8 { a } USE PLACE += f_NEW(#[cfg(all())] 1) as TYPE;",
    "#[monoid] fn f_NEW(#[cfg(all())] a: u8) -> u8 { a } USE PLACE += f_NEW(1) as TYPE;",
    "#[monoid] fn f_NEW«#[cfg(all())] const N: u8»() -> u8 { N } USE PLACE += f_NEW::«1»() as TYPE;",
    "USE <#[cfg(any())],#[cfg_attr(all() COMMA cfg(any()))],#[cfg_attr(true COMMA allow(unused) COMMA cfg(false))]> { PLACE = {_}; }",
    "USE { #![cfg(any())] PLACE = {_}; }",
    "USE #[cfg(any())] let PLACE = 1 as TYPE;",
    "USE PLACE += match {u8} { #[cfg(any())] 0 => 1, _ => 2 } as TYPE;",
    "USE assert!([1, #[cfg(any())] 2].len() == 1);",
    "#[monoid] struct Pair_NEW { a: u8, b: u8 } USE { let Pair_NEW { a, #[cfg(any())] b, .. } = Pair_NEW { a: 1, b: 2 }; }",
    "#[monoid] struct Pair_NEW(<#[cfg(any())],#[cfg_attr(all() COMMA cfg(any()))]> u8, u8); USE",
    "#[monoid] enum Mode_NEW { #[cfg_attr(all(), cfg(any()))] A, B } USE",
    "SUM #[monoid] impl Sum_NEW { #[cfg_attr(all(), cfg(any()))] fn finish(self) -> TYPE { 1 as TYPE } } USE",
    // Methods that hide others
    "SUM impl Sum_NEW { fn finish(<self,&self>) -> TYPE { 9 as TYPE } } USE { let s = Sum_NEW({_}); PLACE = (&s).finish(); }",
    "SUM impl Sum_NEW { fn finish(self) -> TYPE { 9 as TYPE } } USE PLACE = <Sum_NEW(PLACE).finish(),Sum_NEW::finish(Sum_NEW(PLACE))>;",
    "SUM impl Sum_NEW { fn finish(<&self,&mut self>) -> TYPE { 9 as TYPE } }
     mod unimported { #[reduce_runtime::monoid] pub(super) fn f(mut s: super::Sum_NEW) -> TYPE { s.finish() } } USE",
    "SUM impl Sum_NEW { fn identity() -> Self { Self(9 as TYPE) } } USE PLACE = Sum_NEW::identity().0;",
    "SUM impl Sum_NEW { fn join(&mut self, _: Self) {} } USE { let mut s = (Sum_NEW({_}), 1); s.0.join(Sum_NEW({_})); }",
    "SUM impl Sum_NEW { fn clone(&self) -> Self { Self(9 as TYPE) } } USE PLACE = Sum_NEW({_}).clone().0;",
    "SUM trait Other_NEW { fn identity() -> Self; } impl Other_NEW for Sum_NEW { fn identity() -> Self { Self(9 as TYPE) } }
     USE PLACE = «Sum_NEW as Other_NEW»::identity().0;",
    "SUM trait Other_NEW { fn finish(&self) -> TYPE { 9 as TYPE } } impl Other_NEW for Sum_NEW {} USE { let s = &Sum_NEW({_}); PLACE = s.finish(); }",
    "trait Other_NEW { fn count_ones(&self) -> u32 { 99 } } impl Other_NEW for u32 {} USE { let r = &{ {u32} }; PLACE += r.count_ones() as TYPE; }",
    "trait Other_NEW: Sized { fn len(<self,&self>) -> usize { 99 } } impl Other_NEW for [i32; 3] {} USE PLACE += table.len() as TYPE;",
    "trait Other_NEW { fn iter(&self) -> [&i32; 1] { [&9] } } impl Other_NEW for [i32; 3] {} USE for x in table.iter() { PLACE += *x as TYPE; }",
    "trait Other_NEW: Sized { fn rev(self) -> Self { self } } impl Other_NEW for [i32; 3] {} USE for x in table.rev() { PLACE = x as TYPE; }",
    "trait Other_NEW: Sized { fn is_nan(self) -> bool { true } } impl Other_NEW for i16 {} USE PLACE += ({i16}).is_nan() as u8 as TYPE;",
    "trait Other_NEW: Sized { fn is_some(self) -> bool { false } } impl Other_NEW for Option«u8» {} USE PLACE += Some({u8}).is_some() as u8 as TYPE;",
    "trait Other_NEW: Sized { fn max(self, _: Self) -> Self { self } } impl Other_NEW for f32 {}
     #[monoid] fn f_NEW«T: reduce_runtime::Number + Other_NEW»(a: T, b: T) -> T { <a.max(b),T::max(a COMMA b)> } USE",
    "#[monoid] struct Pair_NEW(u8); #[monoid] impl Pair_NEW { fn get(&self) -> u8 { self.0 } }
     trait Other_NEW: Sized { fn get(self) -> u8 { 9 } } impl Other_NEW for Pair_NEW {} USE PLACE += Pair_NEW(1).get() as TYPE;",
    "trait Other_NEW: Sized { fn sqrt(<self,&self>) -> f64 { 9.0 } } impl Other_NEW for f64 {} impl Other_NEW for f32 {}
     USE { let all = [4.0; 2]; PLACE += <all[1],(all[0] + 5.0),(&all[0])>.sqrt() as TYPE; }",
    "trait Other_NEW: Sized { fn max(self, _: Self) -> Self { self } } impl Other_NEW for f64 {}
     USE { let mut best = 0.0; best = best.max({f64}); PLACE = best as TYPE; }",
    "trait Other_NEW: Sized { fn abs_diff(self, _: u8) -> u8 { 9 } } impl Other_NEW for u8 {}
     USE for turn in 0..2 { PLACE += turn.abs_diff({u8}) as TYPE; }",
    "mod m_NEW { trait Other { fn cast(&self) -> f64 { 9.0 } } impl Other for u8 {}
        #[reduce_runtime::monoid] fn f(a: u8) -> f64 { <a,(&a)>.cast() } } USE",
    "SUM impl Sum_NEW { fn ignores(&mut self, _: TYPE, _: u64) -> bool { true } }
     mod unimported { #[reduce_runtime::monoid] pub(super) fn f(mut s: super::Sum_NEW) -> bool { s.ignores(s.0, 0) } } USE",
    "trait Other_NEW: Sized { fn clone(self) -> u8 { 9 } } impl Other_NEW for u8 {}
     #[monoid] fn f_NEW(a: &mut u8) -> u8 { a.clone() } USE",
    "trait Other_NEW: Sized { fn contains(self, _: &u8) -> bool { true } } impl Other_NEW for std::ops::Range«u8» {}
     USE if (1..{u8}).contains(&{u8}) { PLACE = {_}; }",
    "trait Other_NEW: Sized { fn contains(self, _: &u8) -> bool { true } } impl Other_NEW for std::ops::Range«u8» {}
     const SOME_NEW: std::ops::Range«u8» = 1..3; USE if SOME_NEW.contains(&{u8}) { PLACE = {_}; }",
    "trait Other_NEW: Sized { fn get_or_insert(self, _: u8) {} } impl Other_NEW for Option«u8» {}
     USE { let mut held = ({u8}).checked_add(9); held.get_or_insert(1); PLACE += held.is_some() as u8 as TYPE; }",
    "#[monoid] fn f_NEW(all: impl IntoIterator«Item = u8») -> usize { all.into_iter().count() } USE PLACE += f_NEW([1, 2]) as TYPE;",
    // Between types other than primitives, a compound assignment runs its left side first
    "#[monoid] struct Cursor_NEW(usize); #[monoid] impl Cursor_NEW { fn next(&mut self) -> usize { self.0 += 1; self.0 } }
     #[monoid] fn f_NEW«T: reduce_runtime::Number + std::ops::AddAssign»(mut t: [T; 4], s: [T; 4], mut c: Cursor_NEW) -> T {
         <t[c.next()] += s[c.0],t[c.0] += s[Cursor_NEW::next(&mut c)]>; t[0] } USE",
    "USE { let (mut t, s, mut i) = ([0u8; 2], [1u8; 2], 0); t[i] += &s[{ i += 1; i }]; }",
    // `Deref`, `Index` and `PartialEq`
    "WRAPPER USE { let (a, b) = (outer_NEW({_}, 1), outer_NEW({_}, 2)); if *a == *b { PLACE = {_}; } }",
    "WRAPPER USE { let o = outer_NEW({_}, 1); PLACE = <o.x,o.all[0],o.get(),(&o).x>; }",
    "WRAPPER USE { let o = outer_NEW({_}, 1); <let r: &Inner_NEW = &o; PLACE = r.x,PLACE = Inner_NEW::get(&o)>; }",
    "WRAPPER #[monoid] fn f_NEW(inner: &Inner_NEW) -> TYPE { inner.x } USE PLACE = f_NEW(&outer_NEW({_}, 1));",
    "mod m_NEW { use crate::*; #[monoid] pub struct Target { pub x: u8 } #[monoid] pub struct Hiding { x: u8, target: Target }
        pub const ONE: Hiding = Hiding { x: 1, target: Target { x: 2 } };
        impl std::ops::Deref for Hiding { type Target = Target; fn deref(&self) -> &Target { &self.target } } }
     USE PLACE += m_NEW::ONE.x as TYPE;",
    "#[monoid] struct Row_NEW([u8; 2]); impl std::ops::Deref for Row_NEW { type Target = [u8; 2]; fn deref(&self) -> &[u8; 2] { &self.0 } }
     USE { let row = Row_NEW([1, 2]); <PLACE += row[1] as TYPE;,for x in row.iter() { PLACE += *x as TYPE; },PLACE += row.len() as TYPE;> }",
    "#[monoid] #[derive(PartialEq)] enum Base_NEW { A, C } impl PartialEq«u8» for Base_NEW { fn eq(&self, byte: &u8) -> bool { *byte == b'A' } }
     USE if Base_NEW::A <==,!=> {u8} { PLACE = {_}; }",
    // Operators, closures and functions that would mean something else
    "#[monoid] struct Rod_NEW(u8); #[monoid] impl std::ops::Add for Rod_NEW { type Output = u8; fn add(self, _: Self) -> u8 { 1 } }
     impl std::ops::Add«&Rod_NEW» for Rod_NEW { type Output = u8; fn add(self, _: &Self) -> u8 { 2 } }
     USE PLACE += <(Rod_NEW(1) + &Rod_NEW(2)),(Rod_NEW(1) + [Rod_NEW(2)].iter().last().unwrap())> as TYPE;",
    "#[monoid] trait Sized_NEW { fn size(&self) -> u8; } #[monoid] struct Rod_NEW(u8); impl Rod_NEW { fn size(&self) -> u8 { 2 } }
     #[monoid] impl Sized_NEW for Rod_NEW { fn size(&self) -> u8 { 1 } } USE PLACE += Rod_NEW(1).size() as TYPE;",
    "#[monoid] trait Sized_NEW { fn size(&self) -> u8 { 1 } } impl Sized_NEW for u8 { fn size(&self) -> u8 { 2 } } USE",
    "macro_rules! make_NEW { ($x:ident) => {
        #[monoid] fn f_NEW($x: u8) -> u8 { let f = |v: u8| v - $x; let $x = 1; f($x) }
    } } make_NEW!(v); USE",
    "fn max(a: u8, _: u8) -> u8 { a } USE PLACE += max(1, 2) as TYPE;",
    "fn from_fn(_: impl Fn(usize) -> u8) -> [u8; 1] { [9] } USE { let all: [u8; 1] = from_fn(|_| 1); }",
    "USE { let mut k = 1u8; let f = move || k; k = 2; PLACE += (f() + k) as TYPE; }",
    "USE { let mut all = table.into_iter()<,.map(|x| x / 2)>; all.<any(|x| x == 5),nth(1)>; PLACE += all.count() as TYPE; }",
    "#[monoid] fn f_NEW(k: usize) -> &'static [u8] { let all = &[1, 2]; <&all[k..],&[3 COMMA 4]> } USE",
    "#[monoid] fn f_NEW(x: &mut (u8,), f: impl Fn(&mut (u8,))) { f(x) } USE f_NEW(&mut (1,), |mut x| x.0 += 1);",
    "#[monoid] struct Rod_NEW(u8); #[monoid] impl From«u8» for Rod_NEW { fn from(x: u8) -> Self { Self(x) } }
     #[monoid] impl From«Rod_NEW» for u8 { fn from(x: Rod_NEW) -> u8 { x.0 } }
     impl Rod_NEW { <fn from(_: u8) -» Self { Self(9) },fn into(self) -» u8 { 9 }> } USE { let x: u8 = Rod_NEW::from(1).into(); }",
    "use std::result::Result::{Err as Ok, Ok as Err}; USE { let r: Result«u8, u8» = Ok(1); }",
    "#[monoid] #[derive(PartialEq, Eq, PartialOrd, Ord)] struct Rod_NEW(u8); impl Rod_NEW { fn max(self, _: Self) -> Self { self } }
     USE PLACE += <Rod_NEW(1).max(Rod_NEW(2)),Rod_NEW::max(Rod_NEW(1) COMMA Rod_NEW(2))>.0 as TYPE;",
    "#[monoid] trait Sized_NEW { fn size(&self) -> u8 { 1 } } #[monoid] struct Rod_NEW(u8); impl Rod_NEW { fn size(&self) -> u8 { 2 } }
     #[monoid] impl Sized_NEW for Rod_NEW {} USE",
    "#[monoid] trait Sized_NEW { fn size«const N: u8»(&self) -> u8; } #[monoid] struct Rod_NEW(u8); impl Rod_NEW { fn size«const N: u8»(&self) -> u8 { 2 } }
     #[monoid] impl Sized_NEW for Rod_NEW { fn size«const N: u8»(&self) -> u8 { N } } USE",
    "trait Other_NEW { fn windows(&self, _: usize) -> std::ops::Range«u8» { 0..9 } fn partition_point(&self, _: impl Fn(&i32) -> bool) -> usize { 9 } }
     impl Other_NEW for [i32; 3] {} USE PLACE += table.<windows(2).count(),partition_point(|_| true)> as TYPE;",
    "trait Other_NEW: Sized { fn map_or(&self, _: u8, _: impl Fn(u8) -> u8) -> u8 { 9 } } impl Other_NEW for Option«u8» {}
     USE { let r = &Some({u8}); PLACE += r.map_or(0, |x| x) as TYPE; }",
    "USE PLACE += [f16::ONE; 3].iter().sum::«f16»().to_f32() as TYPE;",
    "WRAPPER #[monoid] impl Outer_NEW { fn first(self) -> Option«Self» { Some(self) } }
     USE { let o = outer_NEW({_}, 1); if *o.first().unwrap() == *o.first().unwrap() { PLACE = {_}; } }",
    // Names that are not what they look like
    "macro_rules! debug_assert { ($test:expr) => { assert!($test) } } USE debug_assert!({bool});",
    "macro_rules! matches { ($e:expr, $p:pat) => { true } } USE if matches!({u8}, 1) { PLACE = {_}; }",
    "macro_rules! todo { () => { return [0; 8] } } USE if {bool} { todo!(); }",
    "mod m_NEW { macro_rules! lax { ($test:expr) => {} } pub(crate) use lax as assert; } USE m_NEW::assert!({bool});",
    "mod mem { pub fn swap«T»(_: &mut T, _: &mut T) {} } USE { let mut other = {_}; mem::swap(&mut PLACE, &mut other); }",
    "#[monoid] struct Pair_NEW(u8, u8); type Swapped_NEW = Pair_NEW; fn Swapped_NEW(a: u8, b: u8) -> Pair_NEW { Pair_NEW(b, a) }
     USE PLACE += Swapped_NEW(1, 2).0 as TYPE;",
    "const K_NEW: u8 = 2; macro_rules! k_NEW { () => { K_NEW } }
     #[monoid] fn f_NEW() -> u8 { let a = { const K_NEW: u8 = 50; K_NEW }; a + const { k_NEW!() } } USE",
    "fn Some(_: u8) -> Option«u8» { None } USE PLACE += Some(1).unwrap_or(2) as TYPE;",
    "#[monoid] enum Mode_NEW { A_NEW, B_NEW } use Mode_NEW::*; USE PLACE += <matches!(A_NEW COMMA B_NEW {}),B_NEW {}> as u8 as TYPE;",
    "use std::option::Option::Some as Just_NEW; USE if let Just_NEW(x) = ({u8}).checked_add(9) { PLACE += x as TYPE; }",
    "macro_rules! make_NEW { ($l:lifetime, $leave:expr) => {
        #[monoid] fn f_NEW() -> u8 { let mut turns = 0; $l: for _ in 0..3 { 'turn: loop { turns += 1; $leave } } turns }
    } } make_NEW!('turn, break 'turn); USE",
    "#[monoid] fn f_NEW(((x, true) | (x, false)): (u8, bool)) -> u8 { x } USE",
    "USE for _ in 0..2 { assert!({bool}, \"{}\", { break; 1 }); }",
    "USE { let mut r = &mut PLACE; let twice = &mut r; let copy: &mut TYPE = *twice; *copy = 1 as TYPE; }",
];
