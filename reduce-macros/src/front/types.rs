//! Refusals of types that can be told from their syntax. rustc refuses the rest through `Value`.

use syn::visit::Visit;

use super::last_name;

/// The first part of `ty` that no device can hold.
pub fn refusal(ty: &syn::Type) -> Option<syn::Error> {
    let mut finder = Finder(None);
    finder.visit_type(ty);
    finder.0
}

/// The same, where a slice may stand.
pub fn refusal_behind_reference(ty: &syn::Type) -> Option<syn::Error> {
    refusal(if let syn::Type::Slice(slice) = bare(ty) { &slice.elem } else { ty })
}

pub fn bare(mut ty: &syn::Type) -> &syn::Type {
    loop {
        ty = match ty {
            syn::Type::Paren(inner) => &inner.elem,
            syn::Type::Group(inner) => &inner.elem,
            _ => return ty,
        };
    }
}

pub fn is_string(ty: &syn::Type) -> bool {
    matches!(bare(ty), syn::Type::Path(path) if last_name(&path.path) == "str")
}

/// Stands for a type that is refused. rustc says nothing more about a type whose length is an error.
pub fn refused(error: syn::Error) -> syn::Type {
    let error = error.into_compile_error();
    syn::Type::Verbatim(quote::quote!([[(); #error]; 1]))
}

pub fn heap_type_in(path: &syn::Path) -> Option<&syn::Ident> {
    path.segments.iter().map(|segment| &segment.ident).find(|name| is_heap_type(name))
}

fn is_heap_type(name: &syn::Ident) -> bool {
    const HEAP: [&str; 11] =
        ["Vec", "String", "Box", "Rc", "Arc", "VecDeque", "BinaryHeap", "HashMap", "HashSet", "BTreeMap", "BTreeSet"];
    HEAP.iter().any(|heap| name == heap)
}

pub fn heap_message(name: &syn::Ident) -> String {
    format!("`{name}` lives on the heap, which a monoid cannot use; use a fixed-size array")
}

fn is_iterator(bound: &syn::TypeParamBound) -> bool {
    matches!(bound, syn::TypeParamBound::Trait(bound) if last_name(&bound.path).to_string().ends_with("Iterator"))
}

struct Finder(Option<syn::Error>);

impl Visit<'_> for Finder {
    fn visit_type(&mut self, ty: &syn::Type) {
        let message = match ty {
            syn::Type::Path(path) if last_name(&path.path) == "PhantomData" => return,
            syn::Type::Path(path) if is_heap_type(last_name(&path.path)) => heap_message(last_name(&path.path)),
            syn::Type::Reference(_) | syn::Type::Ptr(_) => {
                "a monoid stores no reference or pointer, and returns none but a `&[T]` or a `&str`; use the value itself".to_owned()
            }
            syn::Type::Slice(_) => {
                "a slice has no fixed size; use an array, `[T; N]`, or a parameter `&[T]`".to_owned()
            }
            syn::Type::ImplTrait(ty) if ty.bounds.iter().any(is_iterator) => {
                "in a monoid, an iterator's type is a parameter's `impl Iterator<Item = T>`, with no other bound; use a slice or an array"
                    .to_owned()
            }
            syn::Type::BareFn(_) | syn::Type::TraitObject(_) | syn::Type::ImplTrait(_) => {
                "in a monoid, function pointers, `dyn` and `impl` types are only for parameters that are closures; use a type parameter with a `#[monoid]` trait"
                    .to_owned()
            }
            _ => return syn::visit::visit_type(self, ty),
        };
        self.0.get_or_insert_with(|| syn::Error::new_spanned(ty, message));
    }

    fn visit_expr(&mut self, _length: &syn::Expr) {}
}
