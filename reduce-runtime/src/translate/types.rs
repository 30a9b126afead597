//! The C types of values, and what each is made of.

use std::any::TypeId;

use super::Translation;

/// Gives the C type of a field.
type TypeWriter = fn(&mut Translation) -> String;

/// Each member's name and type.
pub type Members<'a> = &'a [(&'a str, TypeWriter)];

#[derive(Clone, Debug)]
pub(super) struct Type {
    pub size: usize,
    pub parts: Parts,
}

/// Each type is given by its name.
#[derive(Clone, Debug)]
pub(super) enum Parts {
    Scalar,
    Members(Vec<(String, String)>),
    Elements(String, usize),
    Payload,
}

/// Each is given the size of the type.
impl Translation {
    fn declare(&mut self, name: String, size: usize, parts: Parts) -> String {
        self.types.insert(name.clone(), Type { size, parts });
        name
    }

    pub(crate) fn scalar(&mut self, name: &str, size: usize) -> String {
        self.declare(name.to_owned(), size, Parts::Scalar)
    }

    pub(crate) fn tuple(&mut self, members: &[String], size: usize) -> String {
        let named = members.iter().enumerate().map(|(position, ty)| (format!("m_{position}"), ty.clone()));
        self.declare(self.prelude("Tuple", members), size, Parts::Members(named.collect()))
    }

    pub(crate) fn array(&mut self, element: String, len: usize, size: usize) -> String {
        self.declare(self.prelude("Array", &[element.clone(), len.to_string()]), size, Parts::Elements(element, len))
    }

    pub(crate) fn option(&mut self, payload: String, size: usize) -> String {
        self.declare(self.prelude("Option", &[payload]), size, Parts::Payload)
    }

    pub(crate) fn slice(&mut self, element: String, size: usize) -> String {
        self.declare(self.prelude("Slice", &[element]), size, Parts::Payload)
    }

    /// Defines a struct once. For an enum, its one member is the tag, and `variants` names the tag's values.
    pub(crate) fn record<T: 'static>(
        &mut self,
        name: &str,
        members: Members<'_>,
        variants: &[(&str, Members<'_>)],
        size: usize,
    ) -> String {
        if let Some(Some(known)) = self.names.get(&TypeId::of::<T>()) {
            return known.clone();
        }
        let all = members.iter().chain(variants.iter().flat_map(|(_, members)| *members));
        let all: Vec<_> = all.map(|(member, ty)| ((*member).to_owned(), ty(self))).collect();
        let order_by = |members: Members<'_>| members.iter().map(|(member, _)| format!(" RT_BY({member})")).collect();
        let mut fields: String = all.iter().map(|(member, ty)| format!("  {ty} {member};\n")).collect();
        let mut order: String = order_by(members);
        for (number, (tag, members)) in variants.iter().enumerate() {
            fields += &format!("  enum {{ {tag} = {number} }};\n");
            order += &format!(" if (tag == {tag}) {{{} }}", order_by(members));
        }
        self.define_struct::<T>(name, &fields, &order, all, size)
    }

    /// A struct of one member, whose order is the opposite of that member's.
    pub(crate) fn reversed<T: 'static>(&mut self, member: String, size: usize) -> String {
        if let Some(Some(known)) = self.names.get(&TypeId::of::<T>()) {
            return known.clone();
        }
        let order = " if (int by = rt::order(other.m_0, m_0)) return by;";
        self.define_struct::<T>("Reverse", &format!("  {member} m_0;\n"), order, vec![("m_0".to_owned(), member)], size)
    }

    fn define_struct<T: 'static>(
        &mut self,
        name: &str,
        fields: &str,
        order: &str,
        all: Vec<(String, String)>,
        size: usize,
    ) -> String {
        let name = self.fresh(name, 't');
        self.text += &format!("struct {name} {{\n{fields}  RT_ORDER({order} )\n}};\n\n");
        self.names.insert(TypeId::of::<T>(), Some(name.clone()));
        self.declare(name, size, Parts::Members(all))
    }

    /// The size of the largest value that any body holds.
    pub(crate) fn largest_value(&self) -> usize {
        self.types.values().map(|ty| ty.size).max().unwrap_or(1)
    }

    /// For a scalar or arrays of them: the scalar, how many there are, and how many indices lead to one.
    pub(super) fn slots<'a>(&'a self, ty: &'a str) -> Option<(&'a str, usize, usize)> {
        match &self.types[ty].parts {
            Parts::Scalar => Some((ty, 1, 0)),
            Parts::Elements(element, len) => {
                self.slots(element).map(|(scalar, count, depth)| (scalar, count * len, depth + 1))
            }
            Parts::Members(_) | Parts::Payload => None,
        }
    }
}
