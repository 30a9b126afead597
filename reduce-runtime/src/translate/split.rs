//! Splits a state into *sinks*, which the threads of a block share, and the fields that each thread keeps.
//!
//! A sink is a table of slots that only get blind updates, or a selection of the best few elements. Either gives the
//! same bits whatever the order of its updates. `table.cuh` and `selection.cuh` implement them.

use super::facts::{Accumulate, Noted, Operator, Step, Usage};
use super::types::Parts;
use super::{Fill, Translation, expanded};

/// A smaller array does as well in each thread's registers.
const LEAST_TABLE_BYTES: usize = 33;

/// With a word for each, more bytes would not fit in shared memory.
const MOST_WIDENED_SLOTS: usize = 48 << 10;

/// The largest element that a selection's buffer holds.
const MOST_SELECTED_BYTES: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Split {
    /// A C struct with `Kept`, `Sinks`, `accumulate`, `join`, `each_kept` and `each_sink`. Empty where there is no sink.
    pub name: String,
    pub sinks: Vec<Sink>,
    /// At least the size of `Kept`, and zero if that has no field.
    pub kept_bytes: usize,
    /// Whether the kept fields too are the same in any order, so that the whole state is.
    pub is_exact: bool,
    /// Whether an element updates one slot of an array, which then cannot be in registers.
    pub is_indexed: bool,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "only a GPU's schedules need the sizes"))]
pub(crate) enum Sink {
    /// The 32-bit words of all its slots, and of a block's copy of them. Where slots are sums, a block has several copies.
    Table {
        words: usize,
        replica_words: usize,
        is_replicated: bool,
    },
    Selection {
        count: usize,
        input_bytes: usize,
    },
}

/// A field that `accumulate` uses.
struct Field {
    member: &'static str,
    ty: String,
    kind: Kind,
}

enum Kind {
    /// Its updates are exact, by this operator of `table.cuh`.
    Blind(&'static str),
    /// It is a monoid, and this hole is its `accumulate`.
    Nested(Split, usize),
    Other,
}

impl Translation {
    /// For a state whose `accumulate` and `join` have been defined. It defines the struct that the split names.
    pub(crate) fn split(&mut self, state: &str) -> Option<Split> {
        let by_fields = self.split_fields(state);
        if by_fields.as_ref().is_some_and(|split| !split.sinks.is_empty()) {
            return by_fields;
        }
        self.split_selection(state).or(by_fields)
    }

    fn split_selection(&self, state: &str) -> Option<Split> {
        let selection = self.selections.get(state)?;
        let (count, input_bytes) = (selection.count, self.types[&selection.input].size);
        let is_slotwise = self.slotwise.contains(&selection.store);
        let name = format!(
            "rt::Selecting<{state}, {}, {count}, {}, {}, {is_slotwise}>",
            selection.input, selection.key, selection.store
        );
        let sinks =
            if input_bytes <= MOST_SELECTED_BYTES { vec![Sink::Selection { count, input_bytes }] } else { vec![] };
        Some(Split { name, sinks, is_exact: true, ..Split::default() })
    }

    fn split_fields(&mut self, state: &str) -> Option<Split> {
        let accumulate = self.accumulates.get(state)?.clone();
        let Parts::Members(members) = self.types[state].parts.clone() else { return None };
        let mut fields = Vec::new();
        for &(member, usage) in accumulate.facts.fields {
            let ty = members.iter().find(|(name, _)| name == member)?.1.clone();
            fields.push(Field { member, kind: self.kind(&ty, usage, &accumulate.fills), ty });
        }
        let is_exact = fields.iter().all(|field| match &field.kind {
            Kind::Blind(_) => true,
            Kind::Nested(inner, _) => inner.is_exact,
            Kind::Other => false,
        });
        let sinks_from = |least: usize| -> Vec<bool> {
            let is_sink = |field: &Field| match &field.kind {
                Kind::Blind(_) => self.types[&field.ty].size >= least,
                Kind::Nested(inner, _) => !inner.sinks.is_empty(),
                Kind::Other => false,
            };
            fields.iter().map(is_sink).collect()
        };
        // Small counters stay with their threads, unless `join` ties them to a table.
        let choices = [sinks_from(LEAST_TABLE_BYTES), sinks_from(0)];
        let choices = choices.iter().filter(|_| choices[0].contains(&true));
        let chosen =
            choices.filter_map(|are_sinks| Some((are_sinks, self.kept_join(state, &fields, are_sinks)?))).next();
        let is_indexed =
            fields.iter().zip(accumulate.facts.fields).any(|(field, (_, usage))| match (&field.kind, usage) {
                (Kind::Nested(inner, _), _) => inner.is_indexed,
                (_, Usage::Updated(updates)) => {
                    updates.iter().any(|&(_, depth)| depth > 0) && accumulate.facts.is_straight
                }
                _ => false,
            });
        let split = chosen.map(|(are_sinks, join)| self.define_split(&members, (&fields, are_sinks), accumulate, join));
        Some(Split { is_exact, is_indexed, ..split.unwrap_or_default() })
    }

    fn kind(&mut self, ty: &str, usage: Usage, fills: &[Fill]) -> Kind {
        match usage {
            Usage::Updated(updates) => self.exact_operator(ty, updates, fills).map_or(Kind::Other, Kind::Blind),
            Usage::Delegated(hole) => {
                let known = [
                    self.accumulates.get(ty).map(|noted| &noted.name),
                    self.selections.get(ty).map(|own| &own.accumulate),
                ];
                let is_the_traits = known.contains(&Some(&fills[hole].text));
                is_the_traits.then(|| self.split(ty)).flatten().map_or(Kind::Other, |inner| Kind::Nested(inner, hole))
            }
            Usage::Other => Kind::Other,
        }
    }

    /// The one operator of all the updates, if their order cannot matter.
    fn exact_operator(&self, ty: &str, updates: &[(Operator, usize)], fills: &[Fill]) -> Option<&'static str> {
        let (scalar, count, depth) = self.slots(ty)?;
        let is_float = scalar.contains('f');
        let operator = |&(operator, own_depth): &(Operator, usize)| {
            let name = match operator {
                Operator::Named(name) => name,
                Operator::Callee(hole) => &fills[hole].text,
            };
            let operator = match (name, is_float) {
                ("count", false) => "COUNT",
                ("add" | "sub" | "rt::wrapping_add" | "rt::combine<rt::Add>", false) => "ADD",
                ("bit_or" | "rt::combine<rt::Or>", _) => "OR",
                ("bit_and" | "rt::combine<rt::And>", _) => "AND",
                ("bit_xor" | "rt::combine<rt::Xor>", _) => "XOR",
                ("rt::max", true) => "MAX_NUMBER",
                ("rt::min", true) => "MIN_NUMBER",
                ("raise" | "rt::max" | "rt::greatest", false) | ("rt::max_or_nan" | "rt::combine<rt::Max>", _) => "MAX",
                ("lower" | "rt::min" | "rt::least", false) | ("rt::min_or_nan" | "rt::combine<rt::Min>", _) => "MIN",
                _ => return None,
            };
            (own_depth == depth).then_some(operator)
        };
        let merged = |a, b| match (a, b) {
            ("COUNT", "ADD") | ("ADD", "COUNT") => Some("ADD"),
            _ => (a == b).then_some(a),
        };
        let first = operator(updates.first().filter(|_| count > 0 && self.types[scalar].size <= 8)?)?;
        // A block counts in 32 bits, which so many updates of its share of the elements cannot overflow.
        let first = if updates.len() > 64 && first == "COUNT" { "ADD" } else { first };
        updates.iter().try_fold(first, |all, update| merged(all, operator(update)?))
    }

    /// The steps of `join` that are left for the kept fields, with their fills, unless one also uses a sink.
    fn kept_join(&self, state: &str, fields: &[Field], are_sinks: &[bool]) -> Option<(Vec<Step>, Vec<Fill>)> {
        let inner = |field: &Field| match &field.kind {
            Kind::Nested(inner, _) if inner.kept_bytes > 0 => Some(inner.name.clone()),
            _ => None,
        };
        if fields.iter().zip(are_sinks).all(|(field, &is_sink)| is_sink && inner(field).is_none()) {
            return Some((Vec::new(), Vec::new()));
        }
        let join = self.joins.get(state)?;
        let (mut kept, mut fills) = (Vec::new(), join.fills.clone());
        for step in join.facts.steps {
            let used: Vec<_> =
                fields.iter().zip(are_sinks).filter(|(field, _)| step.members.contains(&field.member)).collect();
            if used.iter().all(|(_, is_sink)| !**is_sink) {
                kept.push(*step);
            } else if let ([(field, true)], Some(hole)) = (&used[..], step.delegation)
                && let Some(name) = inner(field)
            {
                self.joins.get(&field.ty).filter(|noted| noted.name == fills[hole].text)?;
                fills[hole] = format!("{name}::join").into();
                kept.push(*step);
            } else if used.iter().any(|(field, is_sink)| !**is_sink || inner(field).is_some()) {
                return None;
            }
        }
        Some((kept, fills))
    }

    fn define_split(
        &mut self,
        members: &[(String, String)],
        (fields, are_sinks): (&[Field], &[bool]),
        Noted { facts, fills: mut accumulate_fills, .. }: Noted<Accumulate>,
        (steps, join_fills): (Vec<Step>, Vec<Fill>),
    ) -> Split {
        let mut split = Split { name: self.fresh("Split", 's'), ..Split::default() };
        let [mut kept, mut sinks, mut each_kept, mut each_sink] = [const { String::new() }; 4];
        for (member, ty) in members {
            let used = fields.iter().zip(are_sinks).find(|(field, _)| field.member == member);
            match used.filter(|(_, is_sink)| **is_sink).map(|(field, _)| &field.kind) {
                Some(Kind::Nested(inner, hole)) => {
                    let name = &inner.name;
                    accumulate_fills[*hole] = format!("{name}::accumulate").into();
                    kept += &format!(" {name}::Kept {member};");
                    sinks += &format!(" {name}::Sinks {member};");
                    each_kept += &format!(" {name}::each_kept(kept.{member}, state.{member}, visit);");
                    each_sink += &format!(" {name}::each_sink(sinks.{member}, state.{member}, visit);");
                    split.sinks.extend(&inner.sinks);
                    split.kept_bytes += inner.kept_bytes;
                }
                Some(Kind::Blind(operator)) => {
                    let (scalar, count, _) = self.slots(ty).expect("blind updates are of scalars");
                    let (size, is_replicated) = (self.types[scalar].size, ["COUNT", "ADD", "XOR"].contains(operator));
                    let (words, is_packed) =
                        (count * size.div_ceil(4), size == 1 && count > MOST_WIDENED_SLOTS && !is_replicated);
                    let replica_words = if is_packed {
                        count.div_ceil(4)
                    } else if *operator == "COUNT" {
                        count
                    } else {
                        words
                    };
                    sinks += &format!(" rt::Table<rt::Update::{operator}, {ty}, {is_packed}> {member};");
                    each_sink += &format!(" visit(sinks.{member}, state.{member});");
                    split.sinks.push(Sink::Table { words, replica_words, is_replicated });
                }
                _ if used.is_some() || steps.iter().any(|step| step.members.contains(&member.as_str())) => {
                    kept += &format!(" {ty} {member};");
                    each_kept += &format!(" visit(kept.{member}, state.{member});");
                    split.kept_bytes += self.types[ty].size.next_multiple_of(8);
                }
                _ => {}
            }
        }
        let state = &accumulate_fills[facts.state].text;
        let join = match self.joins.get(state).filter(|_| !steps.is_empty()) {
            Some(join) => {
                let steps: String = steps.iter().map(|step| step.text).collect();
                expanded(&format!("{}{steps}  return {{}};\n}}\n", join.facts.head), "join", &join_fills)
            }
            None => "RT_FN void join(Kept&, const Kept&, rt::Fault&) {}\n".to_owned(),
        };
        let accumulate = expanded(&chosen(facts.template, are_sinks), "accumulate", &accumulate_fills);
        self.text += &format!(
            "struct {} {{
struct Kept {{{kept} }};
struct Sinks {{{sinks} }};
template <class State, class Visit> static RT_FN void each_kept(Kept& kept, State& state, Visit visit) {{{each_kept} }}
template <class State, class Visit> static RT_FN void each_sink(Sinks& sinks, State& state, Visit visit) {{{each_sink} }}
static {accumulate}static {join}}};

",
            split.name
        );
        split
    }
}

/// Picks one form of each use of a field.
fn chosen(template: &str, are_sinks: &[bool]) -> String {
    let pieces: Vec<_> = template.split('@').collect();
    let pick = |pieces: &[&str]| match *pieces {
        [before, field, kept, sink] => {
            before.to_owned()
                + if are_sinks[field.parse::<usize>().expect("the macro numbers each field")] { sink } else { kept }
        }
        _ => pieces.concat(),
    };
    pieces.chunks(4).map(pick).collect()
}
