//! A body as CUDA C, in a template whose `$n` the runtime replaces with hole `n`.
//!
//! C++ leaves the order of operands open, so every effect becomes a statement and the expressions
//! that remain only read. Operators are functions of the prelude, where they get Rust's meaning.

mod control;
mod expr;
mod pattern;
mod sequence;

use syn::ext::IdentExt;

use crate::tree::{Body, LabelId, LocalId, Passing, Shape};

pub fn emit(body: &Body) -> String {
    let mut writer = Writer { body, lines: Vec::new(), names: 0, targets: Vec::new(), reducer: None };
    let mut parameters = Vec::new();
    for parameter in &body.parameters {
        // A pattern such as `&mut x` copies from the reference that was passed.
        let is_alias =
            |id: LocalId| body.locals[id].access.is_reference() || matches!(parameter.passing, Passing::Value(_));
        let name = match &parameter.pattern.shape {
            Shape::Bind(id, inner) if matches!(**inner, Shape::Any) && is_alias(*id) => writer.local(*id),
            shape => {
                let name = writer.fresh("argument");
                writer.bind(shape, &name);
                name
            }
        };
        parameters.push(match parameter.passing {
            Passing::Value(ty) => format!("${ty} {name}, "),
            Passing::Shared(ty) => format!("const ${ty}& {name}, "),
            Passing::Mutable(ty) => format!("${ty}& {name}, "),
            Passing::Reducer => format!("Reducer& {}, ", writer.reducer.insert(name)),
        });
    }
    writer.block(&body.block, &Sink::Return);
    if !writer.lines.last().is_some_and(|line| line.starts_with("return ")) {
        writer.line("return {};");
    }
    let template = if writer.reducer.is_some() { "template <class Reducer>\n" } else { "" };
    let lines: String = writer.lines.iter().map(|line| format!("  {line}\n")).collect();
    format!("{template}RT_FN ${} $name({}rt::Fault& fault) {{\n{lines}}}\n", body.output, parameters.concat())
}

/// A local's name in C. Only letters and digits of the user's name survive, and the number keeps names apart.
pub fn local_name(body: &Body, id: LocalId) -> String {
    let name = body.locals[id].name.unraw().to_string().to_ascii_lowercase();
    let name: String = name.chars().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_').collect();
    let name = name.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic());
    format!("{}_{id}", if name.is_empty() { "local" } else { name })
}

/// A field's name in C. The prefix keeps it apart from every keyword, macro and other field.
pub fn member_name(member: &syn::Member) -> String {
    let name = match member {
        syn::Member::Named(name) => name.unraw().to_string(),
        syn::Member::Unnamed(position) => position.index.to_string(),
    };
    if name.is_ascii() {
        return format!("m_{name}");
    }
    name.bytes().fold("u_".to_owned(), |spelled, byte| format!("{spelled}{byte:02x}"))
}

/// Where the value of an expression goes.
#[derive(Clone)]
enum Sink {
    Discard,
    Assign(String),
    Return,
}

/// A loop or a labelled block that is being written.
struct Target {
    id: LabelId,
    is_loop: bool,
    sink: Sink,
    /// The C labels after it and at the end of its body, once something jumps there.
    exit: Option<String>,
    next: Option<String>,
}

struct Writer<'a> {
    body: &'a Body,
    lines: Vec<String>,
    names: usize,
    targets: Vec<Target>,
    /// In `join_parallel`, where other threads wait for this one, so that a fault must not end it early.
    reducer: Option<String>,
}

impl Writer<'_> {
    fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    /// Runs `write`, and hands back the lines that it wrote.
    fn aside<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Vec<String>, T) {
        let outer = std::mem::take(&mut self.lines);
        let result = write(self);
        (std::mem::replace(&mut self.lines, outer), result)
    }

    fn braced(&mut self, head: &str, write: impl FnOnce(&mut Self)) {
        let (lines, ()) = self.aside(write);
        self.line(format!("{head} {{").trim_start());
        self.lines.extend(lines.iter().map(|line| format!("  {line}")));
        self.line("}");
    }

    /// Temporaries have no underscore, and locals end in one and a number, so they never meet.
    fn fresh(&mut self, role: &str) -> String {
        self.names += 1;
        format!("{role}{}", self.names)
    }

    fn local(&self, id: LocalId) -> String {
        local_name(self.body, id)
    }

    /// Declares a temporary, with `auto` for a copy or `auto&&` for an alias.
    fn hold(&mut self, declaration: &str, value: &str) -> String {
        let name = self.fresh("t");
        self.line(format!("{declaration} {name} = {value};"));
        name
    }
}
