//! Draws well-typed bodies. In a template, `{T}` is an expression of type `T`, `{_}` is one of the
//! type being drawn, and `{int}` and `{number}` are of a type that is drawn once for the template.
//! `{leaf}` is of the type being drawn and has no effects, so a closure can hold it. `«` and `»` are angle brackets.

#![allow(dead_code, unused_imports, reason = "the build script and the test of refusals each use a part")]

mod items;

use fastrand::Rng;
pub use items::{ACCEPTED, COMPLEX, REFUSED};

/// Goes before a method whose meaning the language fixes where Rust leaves room.
const FIXED: &str = "§";

const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];
const FLOATS: [&str; 2] = ["f32", "f64"];

const ANY: &[&str] = &[
    "(if {bool} { {_} } else { {_} })",
    "(match {u8} { 0 | 3 => {_}, n @ 1..=99 if n % 2 == 1 => {_}, 200.. => {_}, _ => {_} })",
    "(match ({bool}, {i16}) { (true, -5..0) => {_}, (_, i16::MIN | 2) => {_}, _ => {_} })",
    "({ {statement} {_} })",
    "[{_}, {_}][{usize} % 2]",
    "({_}, {number}).0",
    "({bool}).then_some({_}).<or,xor>(({bool}).then_some({_})).unwrap_or({_})",
    "(if let Some(_) = ({int}).checked_add({int}) { {_} } else { {_} })",
    "({bool}).then_some({_}).<map(|x| if x COMPARE {leaf} { x } else { {leaf} }),filter(|x| *x COMPARE {leaf}),or_else(|| None),and_then(Some),as_ref().copied()>.unwrap_or_else(|| {leaf})",
    "({bool}).then(|| {leaf}).zip(({u8}).checked_sub(99)).map_or({_}, |(x, _)| x)",
    "(*[{_}, {_}, {_}].iter()<,.rev(),.skip(1),.chain(&[{leaf}])>.<find(|x| **x COMPARE {leaf}),last(),nth(2),next()>.unwrap_or(&{leaf}))",
    "[{_}, {_}, {_}][<..,1..,..=1,3..>].<first(),last(),get(1)>.copied().unwrap_or_default()",
    "({bool}).then_some({_}).ok_or({u8}).<map(|x| if x COMPARE {leaf} { x } else { {leaf} }),map_err(|k| k / 2),and_then(Ok),or(Err(7))>.unwrap_or_else(|k: u8| if k % 2 == 0 { {leaf} } else { {leaf} })",
    "({ let mut NEW = ({bool}).then_some({_}); let first = *NEW.get_or_insert({leaf}); Some(NEW).flatten().and(Some(first)).unwrap() })",
    "({ let mut NEW = [{_}, {_}, {_}].into_iter(); NEW.next(); NEW.<next(),last(),cycle().nth(5)>.unwrap() })",
    "({ let mut all = [{_}, {_}, {_}]; all.copy_within(<..2,1..,0..=1>, <0,1>); all[{usize} % 3] })",
    "({ let [_, rest @ ..] = [{_}, {_}, {_}]; rest[{usize} % 2] })",
];
const NUMBER: &[&str] = &[
    "({_} <+,-,*> {_})",
    "({_} <+,-,*> {_})",
    "({number} as TYPE)",
    "({number} as TYPE)",
    "(table[{usize} % 3] as TYPE)",
    "[{_}, {_}, {_}].into_iter()<,.rev(),.map(|x| x * {leaf}),.chain([{leaf}])><,.filter(|x| *x COMPARE {leaf}),.take_while(|&x| x COMPARE {leaf}),.skip_while(|&x| x COMPARE {leaf}),.filter_map(|x| (x COMPARE {leaf}).then_some(x - {leaf}))><,.skip(1),.take(2),.step_by(2)>.<sum,product>::«TYPE»()",
    "[{_}, {_}, {_}].iter()<,.filter(|x| **x COMPARE {leaf}),.rev()>.zip(<1..,(0..{u8}).rev()>).enumerate().fold({leaf}, |all, (k, (x, y))| all * {leaf} + x - (k + y as usize) as TYPE)",
    "[[{_}, {_}], [{_}, {_}]].iter().<flatten().copied(),flat_map(|row| row.iter().map(|x| x + {leaf}))><,.rev()>.reduce(|a, b| a - b).unwrap()",
    "[{_}, {_}, {_}].<windows,chunks,chunks_exact>({usize} % 4 + 1)<,.rev()>.map(|part| part[part.len() - 1] - part[0]).fold({leaf}, |a, b| a + a - b)",
    "[{_}, {_}].iter().scan({leaf}, |all, x| { *all -= x; Some(*all) }).try_fold({leaf}, |a, b| (a COMPARE b).then(|| a + b)).unwrap_or({leaf})",
    "std::array::from_fn::«_, 3, _»(|k| k as TYPE + {leaf}).map(|x| x * {leaf})[{usize} % 3]",
    "({ let NEW = {_}; let f = |x: TYPE| x - NEW; let NEW = {_}; f(f(NEW)) })",
    "([{number}, {number}, {number}].iter().<position,rposition>(|&x| (x as f64) COMPARE 0.0).unwrap_or(7) as TYPE)",
    "TYPE::from_<le,be,ne>_bytes(({u128}).to_<le,be,ne>_bytes()[..size_of::«TYPE»()].iter().enumerate().fold([0; size_of::«TYPE»()], |mut all, (k, &byte)| { all[k] = byte; all }))",
];
const INTEGER: &[&str] = &[
    "({_} <&,|,^> {_})",
    "(!{_})",
    "({_} SHIFT {int})",
    "({_} </,%> ({_} | 2))",
    "({bool} as TYPE)",
    "({_}).<min,max,midpoint,wrapping_add,wrapping_sub,wrapping_mul,saturating_add,saturating_sub,saturating_mul>({_})",
    "({_}).<wrapping_div,wrapping_rem,div_euclid,rem_euclid>({_} | 1)",
    "({_}).checked_<add,sub,mul,div,rem>({_}).unwrap_or({_})",
    "({ let (value, wrapped) = ({_}).overflowing_<add,sub,mul>({_}); value ^ wrapped as TYPE })",
    "({_}).<wrapping_shl,wrapping_shr,rotate_left,rotate_right,pow,wrapping_pow>({u32})",
    "({_}).checked_<shl,shr>({u32} % 140).unwrap_or({_})",
    "({_}).<wrapping_neg,swap_bytes,reverse_bits>()",
    "std::cmp::<min,max>({_}, {_})",
    "std::cmp::<min,max>(std::cmp::Reverse({_}), std::cmp::Reverse({_})).0",
    "(std::iter::successors(Some({u16}), |x| x.checked_sub(9999)).count() as TYPE)",
    "(({f32}, {u8}).partial_cmp(&({f32}, {u8})).map_or(7, |order| order as i8) as TYPE)",
    "TYPE::try_from({int}).unwrap_or({_})",
    "({_}).<checked_pow({u32} % 9).unwrap_or(1),saturating_pow({u32} % 9)>",
    "(({int}).checked_ilog<2,10>().unwrap_or(99) as TYPE)",
    "(match [3, 9, 9, 9, 200].binary_search(&({u8} % 12)) { Ok(k) => k, Err(k) => k + 9 } as TYPE)",
    "([{u8}, 32, {u8}, 9].<trim_ascii().len(),split(|x| x % 2 == 0).count()> as TYPE)",
    "(u16::from_le_bytes([{u8}, {u8}, 7][<..2,1..,..>].try_into().unwrap_or([1, 2])) as TYPE)",
    "(char::from_<u32({u32} % 0x11000),digit({u32} % 40 COMMA 36)>.unwrap_or('?') as TYPE)",
    "(\"aé€7\".<find({u8} as char),chars().position(|c| c.len_utf8() == 3),bytes().rposition(|b| b == 0xe2)>.unwrap_or(99) as TYPE)",
    "({u8} % 2, {_}).<min,max>(({u8} % 2, {_})).1",
    "(({_}).checked_add({_}).cmp(&({_}).checked_sub({_})) as TYPE)",
    "(({_}).max(1).<isqrt,ilog10>() as TYPE)",
    "[{_}, {_}, {_}].into_iter().<min(),max(),min_by_key(|x| x % 3),max_by_key(|x| x % 3),min_by(|a COMMA b| (a & 1).cmp(&(b & 1))),max_by(|a COMMA b| (a & 1).cmp(&(b & 1)))>.unwrap()",
    "({ let mut all = [{_}, {_}, {_}, {_}]; all[<..,1..>].<sort(),sort_by_key(|x| x % 3),sort_by(|a COMMA b| b.cmp(a)),reverse(),rotate_left(1),rotate_right(2),fill(7)>; all[{usize} % 4] })",
    "({ let NEW = {u8}; [3, 9, 9, 200].partition_point(|&edge| edge «= NEW) as TYPE })",
    "(({u8} as char).to_digit(<2,10,16,36>).unwrap_or(99) as TYPE)",
    "({_}).checked_neg().unwrap_or({_})",
    "(({int}).<count_ones,count_zeros,leading_zeros,trailing_zeros,leading_ones,trailing_ones>() as TYPE)",
    "(({int}).max(1).ilog2() as TYPE)",
    "(({int}).abs_diff({int}) as TYPE)",
    "({_}).clamp(3, 100)",
    "(({ {int} }).cmp(&{ {int} }).reverse() as TYPE)",
    "(settled(({f64}) as f64).to_bits() as TYPE)",
    "(settled({f64}).total_cmp(&settled({f64})) as TYPE)",
    "(({u8} as char).to_ascii_<uppercase,lowercase>() as TYPE)",
];
const ONLY_SIGNED: &[&str] =
    &["(-{_})", "({_}).<abs,wrapping_abs,saturating_abs,saturating_neg,signum>()", "(({_}).unsigned_abs() as TYPE)"];
const ONLY_UNSIGNED: &[&str] = &[
    "({_}).div_ceil({_} | 1)",
    "({_} / 2).next_multiple_of({_} % 9 + 1)",
    "({_}).<wrapping,saturating>_add_signed({i8} as _)",
    "({_} / 2).next_power_of_two()",
];
const FAULTING: &[&str] = &[
    "[{_}, {_}][{usize} % 3..{usize} % 4][0]",
    "({_} </,%> {_})",
    "(table[{usize} % 4] as TYPE)",
    "({_}).checked_add({_}).unwrap()",
    "({_}).clamp({_}, {_})",
];
const FLOAT: &[&str] = &[
    "({_} </,%,/> {_})",
    "(-{_})",
    "({_}).<abs,signum,floor,ceil,round,round_ties_even,trunc,fract,sqrt,recip>()",
    "({_}).§<exp,exp2,exp_m1,ln,log2,log10,ln_1p,tanh,sin,cos,tan,asin,acos,atan,sinh,cosh,cbrt,to_degrees,to_radians>()",
    "({_}).§<min,max,powf,hypot,log,atan2>({_})",
    "({_}).§powi({i8} as i32)",
    "({_}).<div_euclid,rem_euclid>({_})",
    "({_}).midpoint({_})",
    "({_}).mul_add({_}, {_})",
    "({_}).copysign(settled(({_}) as f64) as TYPE)",
    "({_}).clamp(-1.5, 1e9)",
    "(f32::from_bits({u32}) as TYPE)",
    "((f16::from_f32({f32}) <+,-,*,/> f16::from_bits({u16})).to_f32() as TYPE)",
    "((bf16::from_f32({f32}) <+,-,*,/> bf16::from_bits({u16})).to_f32() as TYPE)",
    "TYPE::from({i16})",
];
const BOOLEAN: &[&str] = &[
    "({number} COMPARE {number})",
    "({number} COMPARE {number})",
    "(({number}, {int}) COMPARE ({number}, {int}))",
    "({_} <&&,||,&,|,^,==> {_})",
    "(!{_})",
    "({f32}).<is_nan,is_finite,is_infinite,is_normal>()",
    "({u8}).is_ascii<,_digit,_hexdigit,_alphabetic,_alphanumeric,_whitespace,_punctuation,_graphic,_control>()",
    "({u16}).is_power_of_two()",
    "char::from_u32({u16} as u32).is_some_and(char::is_<alphabetic,alphanumeric,numeric,lowercase,uppercase,control>)",
    "[{int}, {int}, {int}].is_sorted()",
    "[{u8} % 2, 1].iter().<eq,ne>([1, {u8} % 2, 0][<..2,..>].iter())",
    "matches!(&[{u8} % 2 + 65, 66][<..,1..>], b\"AB\" | b\"B\")",
    "({u64}).is_multiple_of({u8} as u64)",
    "matches!({i8}, -3..=7 | 100)",
    "[{int}, {int}].iter().<any,all>(|x| x % 2 == 0)",
    "([{u8} % 2, 1, 0][<..2,1..>] <==,!=> [1, {u8} % 2])",
    "[{u8} % 2, 1, 0].<starts_with,ends_with>(&[{u8} % 2, 0][<..,1..>])",
];
const STATEMENTS: &[&str] = &[
    "PLACE = {_};",
    "PLACE <+=,-=,*=> {_};",
    "PLACE <+=,-=,*=> {_};",
    "table[{usize} % 3] <=,^=,+=> {i32};",
    "{ let NEW = {usize}; table.swap(NEW % 3, 1); }",
    "if {bool} { {statement} } else { {statement} }",
    "for NEW in <0..,1..=>({u8} % 5) { PLACE += NEW as TYPE; if {bool} { <break,continue>; } {statement} }",
    "for NEW in ({i8} / 16..{i8} / 16)<.rev(),.step_by(3),.rev().step_by(2).skip(1),.take(2)> { PLACE -= NEW as TYPE; {statement} }",
    "for (NEW, item) in table.into_iter().rev().enumerate() { table[NEW] ^= item / 3; {statement} }",
    "{ let mut NEW = {u8}; while NEW > 9 { NEW /= 7; {statement} } }",
    "{ let mut NEW = 0u8; PLACE = 'NEW: loop { NEW += 1; for _ in 0..2 { if NEW > 2 || {bool} { break 'NEW {_}; } {statement} } }; }",
    "{ let NEW = PLACE; let NEW = NEW + {_}; {statement} PLACE = NEW; }",
    "for (NEW, item) in (0..{u8} % 5).<filter(|k| k % 2 == 0),flat_map(|k| 1..k),chain(7..9)>.enumerate() { if {bool} { <break,continue>; } PLACE += (NEW as u8 ^ item) as TYPE; {statement} }",
    "table.iter_mut()<,.rev(),.filter(|slot| **slot % 2 == 0)>.zip([3, 5]).for_each(|(slot, by)| { *slot *= by; PLACE -= {leaf}; });",
    "{ let mut calls = 0; let NEW = table.iter().map(|x| { calls += 1; x / 2 })<.skip(1),.take(2),.step_by(2)>.any(|x| x % 2 == 0); PLACE += (calls + NEW as i32) as TYPE; }",
    "{ let NEW = {usize} % 4; if let Some(slot) = table.<get_mut(NEW),first_mut(),last_mut()> { *slot ^= 5; } }",
    "{ let (head, tail) = table.split_at(<0,1,3>); PLACE += (head.len() as i32 + tail.iter().sum::«i32»()) as TYPE; }",
    "{ let NEW = if {bool} { &mut table[0] } else { &mut table[2] }; *NEW ^= 9; }",
    "{ let NEW = std::mem::take(&mut PLACE); PLACE += std::iter::<once(NEW),repeat_n(NEW COMMA 2),repeat(NEW).take(3)>.sum::«TYPE»(); }",
    "{ let NEW = {usize} % 5; if let Some(part) = table.get(<NEW..,1..NEW,NEW..=2>) { PLACE += part.len() as TYPE; } }",
    "{ let NEW = {usize} % 4; if let Some((x, rest)) = table[NEW..].split_<first,last>() { PLACE += (x - rest.iter().sum::«i32»()) as TYPE; } }",
    "{ let NEW = {usize} % 4; if let Some(rest) = table[NEW..].strip_<prefix,suffix>(&[5]) { PLACE += (rest.len() + 1) as TYPE; } }",
    "if {bool} && {bool} && {bool} { return [{u64}; 8]; }",
];

struct Generator {
    random: Rng,
    variables: Vec<&'static str>,
    names: usize,
}

impl Generator {
    fn pick<'a>(&mut self, lists: &[&[&'a str]]) -> &'a str {
        self.random.choice(lists.concat()).expect("no list is empty")
    }

    fn number_type(&mut self) -> &'static str {
        self.pick(&[&UNSIGNED, &SIGNED, &FLOATS, &FLOATS, &FLOATS])
    }

    fn expression(&mut self, ty: &'static str, depth: u32) -> String {
        if depth == 0 || self.random.u8(..5) == 0 {
            return self.leaf(ty);
        }
        let template = match ty {
            "bool" => self.pick(&[ANY, BOOLEAN, BOOLEAN]),
            _ if FLOATS.contains(&ty) => self.pick(&[ANY, NUMBER, FLOAT, FLOAT]),
            _ if self.random.u8(..60) == 0 => self.pick(&[FAULTING]),
            _ => self.pick(&[ANY, NUMBER, INTEGER, if SIGNED.contains(&ty) { ONLY_SIGNED } else { ONLY_UNSIGNED }]),
        };
        self.filled(template, ty, "", depth - 1)
    }

    fn leaf(&mut self, ty: &'static str) -> String {
        let variable = self.random.usize(..self.variables.len());
        match self.random.u8(..6) {
            _ if ty == "bool" => format!("(input[{variable}] & 2 == 0)"),
            0 if FLOATS.contains(&ty) => {
                format!("({}{ty})", self.pick(&[&["0.1", "-0.0", "2.5", "1e30", "-7.0", "1e-40"]]))
            }
            0 => format!("{}{ty}", self.pick(&[&["0", "1", "7", "33", "127"]])),
            1 => format!("{ty}::{}", self.pick(&[&["MIN", "MAX"]])),
            2 | 3 => source(ty, self.random.usize(..2)),
            _ if self.variables[variable] == ty => format!("v{variable}"),
            _ => format!("(v{variable} as {ty})"),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let (variable, template) = (
            self.random.usize(..self.variables.len()),
            self.pick(&[&STATEMENTS[..if depth == 0 { 5 } else { STATEMENTS.len() }]]),
        );
        self.filled(template, self.variables[variable], &format!("v{variable}"), depth)
    }

    /// The items of a template in `items.rs`, and the statement that uses them.
    fn items(&mut self, template: &str) -> (String, String) {
        let variable = self.random.usize(..self.variables.len());
        let template = template.replace("SUM", items::SUM).replace("WRAPPER", items::WRAPPER);
        let text = self.filled(&template, self.variables[variable], &format!("v{variable}"), 1);
        let text = text.replace("NAME", self.pick(&[items::NAMES]));
        let (items, statement) = text.split_once("USE").expect("each template has both parts");
        (items.to_owned(), statement.to_owned())
    }

    fn filled(&mut self, template: &str, ty: &'static str, place: &str, depth: u32) -> String {
        self.names += 1;
        let (int, number) = (self.pick(&[&UNSIGNED, &SIGNED]), self.number_type());
        let mut text = String::new();
        let mut rest = template;
        while let Some((before, (choices, after))) =
            rest.split_once('<').and_then(|(before, tail)| Some((before, tail.split_once('>')?)))
        {
            text += before;
            text += self.pick(&[&choices.split(',').collect::<Vec<_>>()]);
            rest = after;
        }
        let text =
            (text + rest).replace("TYPE", ty).replace("PLACE", place).replace("NEW", &format!("n{}", self.names));
        let text = text
            .replace("SHIFT", self.pick(&[&["<<", ">>"]]))
            .replace("COMPARE", self.pick(&[&["<", "<=", "==", "!=", ">", ">="]]));
        let mut pieces = text.split('{');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| {
            let (hole, after) = piece.split_once('}').unwrap_or_default();
            let named = UNSIGNED.into_iter().chain(SIGNED).chain(FLOATS).chain(["bool"]).find(|&name| name == hole);
            text + &match (hole, named) {
                ("statement", _) => self.statement(depth.saturating_sub(1)) + after,
                ("_", _) => self.expression(ty, depth) + after,
                ("leaf", _) => self.leaf(ty) + after,
                ("int", _) => self.expression(int, depth) + after,
                ("number", _) => self.expression(number, depth) + after,
                (_, Some(named)) => self.expression(named, depth) + after,
                _ => format!("{{{piece}"),
            }
        })
    }
}

/// One of the input's two values of a type. Words 0 to 3 are integers, 4 and 5 are `f64`, and 6 and 7 are `f32`.
fn source(ty: &str, which: usize) -> String {
    match ty {
        "f64" => format!("f64::from_bits(input[{}])", 4 + which),
        "f32" => format!("f32::from_bits(input[{}] as u32)", 6 + which),
        "u128" | "i128" => format!("((input[{}] as {ty}) << 64 | input[{which}] as {ty})", 2 + which),
        _ => format!("(input[{which}] as {ty})"),
    }
}

/// A module's items, among them `fn body`.
pub struct Program(String);

impl Program {
    pub fn marked(&self) -> String {
        format!("use crate::*;\n{}", self.0.replace(FIXED, ""))
    }

    /// It has a `ReduceOp` of its own, with the same methods.
    pub fn plain(&self) -> String {
        let text = self.0.replace(FIXED, "fixed_").replace("#[monoid] #[cfg", "#[cfg");
        let data = ["struct", "pub struct", "enum", "#["];
        let text = data.iter().fold(text, |text, start| {
            text.replace(&format!("#[monoid] {start}"), &format!("#[derive(Clone, Copy)] {start}"))
        });
        format!(
            "use crate::*;\nuse crate::plain::ReduceOp;\n{}",
            text.replace("#[monoid]", "").replace("#[reduce_runtime::monoid]", "")
        )
    }
}

/// Statements on five variables and an array, which end in the bits of them all. One is that of `template`.
pub fn program(seed: u64, template: &str, statements: usize) -> Program {
    let mut generator = Generator { random: Rng::with_seed(seed), variables: Vec::new(), names: 0 };
    generator.variables = (0..5).map(|_| generator.number_type()).collect();
    let variables = generator.variables.clone().into_iter().enumerate();
    let mut lines: Vec<_> =
        variables.clone().map(|(number, ty)| format!("let mut v{number} = {};", source(ty, number % 2))).collect();
    lines.push("let mut table = [input[2] as i32, input[3] as i32, 5];".to_owned());
    lines.extend((0..statements).map(|_| generator.statement(2)));
    // It comes last, so that no statement overwrites what it computes.
    let (items, statement) = generator.items(template);
    lines.push(statement);
    let bits = |(number, ty)| {
        if FLOATS.contains(&ty) {
            format!("settled(v{number} as f64).to_bits()")
        } else {
            format!("folded(v{number} as u128)")
        }
    };
    lines.push(format!(
        "[{}, table[0] as u64, table[1] as u64, table[2] as u64]",
        variables.map(bits).collect::<Vec<_>>().join(", ")
    ));
    let body: String = lines.iter().map(|line| format!("    {line}\n")).collect();
    let text = format!("{items}\n#[monoid] pub fn body(input: Words) -> Words {{\n{body}}}\n");
    Program(text.replace(" COMMA", ",").replace('«', "<").replace('»', ">"))
}
