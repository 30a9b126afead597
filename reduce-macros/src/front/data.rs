//! Structs and enums: the types that states, inputs and locals are made of.

use quote::{ToTokens, format_ident};
use syn::parse_quote;
use syn::visit::Visit;

use super::attributes::{Unknown, listed, refuse_conditions};
use super::{last_name, types};
use crate::report::Report;
use crate::tree::{Comparisons, Item};

pub fn check_struct(mut item: syn::ItemStruct, report: &mut Report) -> Item {
    let comparisons = take_derives(&mut item.attrs);
    Unknown(report).visit_generics(&item.generics);
    check_fields(&mut item.fields, report);
    if let Some(packed) = representations(&item.attrs).find(|name| name == "packed") {
        report.refuse(packed, "a packed struct's fields cannot be borrowed; remove `packed`");
    }
    Item::Struct(item, comparisons)
}

fn check_fields(fields: &mut syn::Fields, report: &mut Report) {
    for field in fields {
        refuse_conditions(&mut field.attrs, report);
        if let Some(error) = types::refusal(&field.ty) {
            field.ty = types::refused(error);
        }
    }
}

pub fn check_enum(mut item: syn::ItemEnum, report: &mut Report) -> Item {
    if item.variants.is_empty() {
        report.refuse(&item.ident, "an enum with no variants has no value; add a variant");
        return Item::Refused(item.into_token_stream());
    }
    item.variants.iter_mut().for_each(|variant| refuse_conditions(&mut variant.attrs, report));
    let comparisons = take_derives(&mut item.attrs);
    if item.variants.iter().any(|variant| !matches!(variant.fields, syn::Fields::Unit)) {
        Unknown(report).visit_generics(&item.generics);
        item.variants.iter_mut().for_each(|variant| check_fields(&mut variant.fields, report));
        if let Some((_, number)) = item.variants.iter().find_map(|variant| variant.discriminant.as_ref()) {
            report.refuse(number, "a monoid numbers the variants of an enum with fields itself; remove this");
        } else if item.variants.iter().all(|variant| variant.fields.is_empty()) {
            report.refuse(&item.ident, "this enum has no fields; remove its variants' empty brackets");
        }
        return Item::Variants(item, comparisons);
    }
    let is_small = item.variants.len() <= 256 && item.variants.iter().all(|variant| variant.discriminant.is_none());
    let integer = representations(&item.attrs)
        .find(|name| name.to_string().starts_with(['i', 'u']))
        .unwrap_or_else(|| format_ident!("{}", if is_small { "u8" } else { "i64" }));
    Item::Enum(item, comparisons, integer)
}

fn representations(attributes: &[syn::Attribute]) -> impl Iterator<Item = syn::Ident> {
    let attributes = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    attributes.flat_map(|attribute| listed(&attribute.meta)).map(|meta| last_name(meta.path()).clone())
}

/// Drops `Clone` and `Copy`, which the attribute implements, and notes the derived comparisons.
fn take_derives(attributes: &mut [syn::Attribute]) -> Comparisons {
    let mut comparisons = Comparisons::default();
    for attribute in attributes.iter_mut().filter(|attribute| attribute.path().is_ident("derive")) {
        let mut kept = Vec::new();
        for derived in listed(&attribute.meta) {
            let name = last_name(derived.path());
            if name == "PartialEq" {
                comparisons.equality = Some(derived.path().clone());
            } else if name == "PartialOrd" {
                comparisons.order = Some(derived.path().clone());
            } else if name == "Ord" {
                comparisons.total_order = Some(derived.path().clone());
            }
            if name != "Clone" && name != "Copy" {
                kept.push(derived);
            }
        }
        *attribute = parse_quote!(#[derive(#(#kept),*)]);
    }
    comparisons
}
