//! A body as CUDA C, in a template whose `$n` the runtime replaces with hole `n`.
//!
//! C++ leaves the order of operands open, so every effect becomes a statement and the expressions
//! that remain only read. Operators are functions of the prelude, where they get Rust's meaning.

mod control;
mod expr;
mod pattern;
mod sequence;
mod split;
mod warp;

use syn::ext::IdentExt;

pub use self::split::emit_steps;
use crate::analysis::updates::Updates;
use crate::tree::{Body, LabelId, Lambda, LocalId, Passing, Shape};

/// Who runs the function.
#[derive(Clone, Copy)]
pub enum Form<'a> {
    /// One thread.
    Thread,
    /// A whole warp, which keeps one copy of each large value. See warp.rs.
    Warp,
    /// One thread, whose `accumulate` shares some fields with others. See split.rs.
    Split(&'a Updates<'a>),
}

pub fn emit(body: &Body, form: Form<'_>) -> String {
    let mut writer = Writer::new(body, form);
    let head = writer.head(matches!(form, Form::Split(_)));
    writer.block(&body.block, &Sink::Return);
    if !writer.lines.last().is_some_and(|line| line.starts_with("return ")) {
        writer.leave();
    }
    format!("{head}{}}}\n", indented(&writer.lines))
}

fn indented(lines: &[String]) -> String {
    lines.iter().map(|line| format!("  {line}\n")).collect()
}

impl<'a> Writer<'a> {
    fn new(body: &'a Body, form: Form<'a>) -> Self {
        Self { body, form, lines: Vec::new(), names: 0, targets: Vec::new(), reducer: None, is_awaited: false }
    }

    /// Binds the parameters, and gives the text up to the opening brace. With `is_split`, each state is its `Kept` part.
    fn head(&mut self, is_split: bool) -> String {
        let (body, mut parameters) = (self.body, Vec::new());
        if self.is_warp() {
            return self.warp_head();
        }
        for (position, parameter) in body.parameters.iter().enumerate() {
            // A pattern such as `&mut x` copies from the reference that was passed.
            let is_alias =
                |id: LocalId| body.locals[id].access.is_reference() || matches!(parameter.passing, Passing::Value(_));
            let name = match &parameter.pattern.shape {
                Shape::Bind(id, inner) if matches!(**inner, Shape::Any) && is_alias(*id) => self.local(*id),
                shape => {
                    let name = self.fresh("argument");
                    self.bind(shape, &name);
                    name
                }
            };
            let has_sinks = matches!(self.form, Form::Split(_));
            parameters.push(match parameter.passing {
                _ if has_sinks && position == 0 => format!("Kept& {name}, Sinks& sinks, "),
                _ if is_split && !has_sinks => format!("Kept{} {name}, ", if position == 0 { "&" } else { "" }),
                Passing::Value(ty) => format!("${ty} {name}, "),
                Passing::Shared(ty) => format!("const ${ty}& {name}, "),
                Passing::Mutable(ty) => format!("${ty}& {name}, "),
                Passing::Slice(ty, _) => format!("rt::Slice<${ty}> {name}, "),
                Passing::Reducer => format!("Reducer& {}, ", self.reducer.insert(name)),
                Passing::Function(ref own) => callback_parameter(own),
            });
        }
        self.is_awaited = self.reducer.is_some();
        let template = if self.is_awaited { "template <class Reducer>\n".to_owned() } else { self.callback_types() };
        format!("{template}RT_FN ${} $name({}rt::Fault& fault) {{\n", body.output, parameters.concat())
    }

    /// The line that makes a function a template, if it takes closures.
    fn callback_types(&self) -> String {
        let types = self.body.parameters.iter().filter_map(|parameter| match &parameter.passing {
            Passing::Function(own) => Some(format!("class Of{}", callback_name(own))),
            _ => None,
        });
        let types = Vec::from_iter(types).join(", ");
        if types.is_empty() { types } else { format!("template <{types}>\n") }
    }

    /// Declares a closure, which a thread or a warp runs as it does the function around it.
    fn lambda(&mut self, lambda: &Lambda) -> String {
        let names: Vec<_> = lambda.parameters.iter().map(|_| self.fresh("argument")).collect();
        let parameters: String = names.iter().map(|name| format!("auto&& {name}, ")).collect();
        let (name, output) = (self.fresh("closure"), lambda.output);
        let end = if self.is_warp() {
            format!("rt::Warp& fault) -> rt::Held<${output}>")
        } else {
            format!("rt::Fault& fault) -> ${output}")
        };
        self.braced(&format!("auto {name} = [&]({parameters}{end}"), |writer| {
            if writer.is_warp() {
                writer.declare_warp_result(output);
            }
            for (parameter, name) in lambda.parameters.iter().zip(&names) {
                writer.bind(&Shape::Bind(parameter.local, Box::new(Shape::Any)), name);
            }
            writer.deliver(&lambda.body, &Sink::Return);
        });
        self.line(";");
        name
    }
}

/// The name in C of a parameter that is a closure. The macro made `own`, so its number keeps it apart.
fn callback_name(own: &syn::Ident) -> String {
    format!("callback{}", own.to_string().trim_start_matches(|letter: char| !letter.is_ascii_digit()))
}

fn callback_parameter(own: &syn::Ident) -> String {
    format!("Of{0} {0}, ", callback_name(own))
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

/// The same for a field of a struct or of a variant. In C, the fields of all variants lie side by side.
pub fn field_name(variant: Option<&syn::Ident>, member: &syn::Member) -> String {
    let prefix = variant.map(tag_name).map(|tag| format!("v{}{tag}_", tag.len()));
    prefix.unwrap_or_default() + &member_name(member)
}

/// The constant that an enum's `tag` equals when it holds this variant.
pub fn tag_name(variant: &syn::Ident) -> String {
    member_name(&variant.clone().into())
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
    form: Form<'a>,
    lines: Vec<String>,
    names: usize,
    targets: Vec<Target>,
    /// The parameter of `join_parallel`.
    reducer: Option<String>,
    /// Whether other threads wait for this one, so that a fault must not end the function early.
    is_awaited: bool,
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
        self.declare(declaration, &name, value);
        name
    }

    fn declare(&mut self, declaration: &str, name: &str, value: &str) {
        if self.is_warp() && !["auto&&", "bool"].contains(&declaration) {
            return self.declare_copy(declaration, name, value);
        }
        self.line(format!("{declaration} {name} = {value};"));
    }

    /// Declares a variable that is assigned later.
    fn declare_empty(&mut self, ty: usize, name: &str) {
        if self.is_warp() {
            return self.declare_held(name, &format!("rt::fresh<${ty}>(fault)"));
        }
        self.line(format!("${ty} {name}{{}};"));
    }

    /// Declares a variable that takes the result of a call.
    fn declare_result(&mut self, name: &str, call: &str) {
        if self.is_warp() { self.declare_held(name, call) } else { self.declare("auto", name, call) }
    }

    /// Returns with no value, or one that means nothing.
    fn leave(&mut self) {
        self.line(self.bare_return());
    }

    fn bare_return(&self) -> &'static str {
        if self.is_warp() { "return result;" } else { "return {};" }
    }
}
