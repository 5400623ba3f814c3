//! Parses R's serialisation format, versions 2 and 3 ("R Internals", section 1.8).
//!
//! Each item starts with an integer that holds its type and flags. Vectors, lists and environments
//! are kept; code is parsed only to find its end.

use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use super::tokens::Tokens;
use crate::{Result, limits, read::source::make_corruption_error};

/// The recursion limit, which bounds stack usage.
const MAX_DEPTH: usize = 400;

const HAS_ATTRIBUTES: i32 = 1 << 9;
const HAS_TAG: i32 = 1 << 10;
const IS_LATIN1: i32 = 1 << 14;
const IS_UTF8: i32 = 1 << 15;

const SYMBOL: i32 = 1;
const PAIRLIST: i32 = 2;
const CLOSURE: i32 = 3;
const ENVIRONMENT: i32 = 4;
const PROMISE: i32 = 5;
const CALL: i32 = 6;
const SPECIAL: i32 = 7;
const BUILTIN: i32 = 8;
const LOGICAL: i32 = 10;
const INTEGER: i32 = 13;
const DOUBLE: i32 = 14;
const COMPLEX: i32 = 15;
const STRING: i32 = 16;
const DOTS: i32 = 17;
const LIST: i32 = 19;
const EXPRESSION: i32 = 20;
const BYTECODE: i32 = 21;
const POINTER: i32 = 22;
const WEAK_REFERENCE: i32 = 23;
const RAW: i32 = 24;
const S4: i32 = 25;
const ALTREP: i32 = 238;
const PAIRLIST_WITH_ATTRIBUTES: i32 = 239;
const CALL_WITH_ATTRIBUTES: i32 = 240;
const EMPTY_ENVIRONMENT: i32 = 241;
const BASE_ENVIRONMENT: i32 = 242;
const SHARED_CALL_REFERENCE: i32 = 243;
const SHARED_CALL: i32 = 244;
const PERSISTENT_NAME: i32 = 247;
const NAMESPACE: i32 = 249;
const BASE_NAMESPACE: i32 = 250;
const NULL: i32 = 254;
const REFERENCE: i32 = 255;

/// Named nodes: attributes, the items of a pairlist, or the bindings of an environment.
pub type Pairs = Vec<(Rc<str>, Node)>;

#[derive(Default)]
pub struct Node {
    pub value: Value,
    pub attributes: Pairs,
}

#[derive(Default)]
pub enum Value {
    /// `NULL`, code, or a type that cannot occur in a table.
    #[default]
    Other,
    Symbol(Rc<str>),
    Logicals(Vec<i32>),
    Integers(Vec<i32>),
    Doubles(Vec<f64>),
    Strings(Vec<String>),
    /// `start`, `start + step` and so on, as R stores `1:n`.
    Sequence {
        length: usize,
        start: f64,
        step: f64,
    },
    List(Vec<Node>),
    Pairs(Pairs),
    /// An index into [`Document::environments`], since environments can contain themselves.
    Environment(usize),
}

/// An .rds file, or the pairlist of the objects of an .RData file.
pub struct Document {
    pub root: Node,
    pub environments: Vec<Pairs>,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut tokens = Tokens::new(bytes)?;
        // The versions of the format, of the writer and of the oldest reader.
        let native_encoding = match tokens.read_integers(3)?[0] {
            2 => UTF_8,
            3 => Encoding::for_label(&tokens.read_string()?).unwrap_or(UTF_8),
            version => {
                return Err(make_corruption_error(format!(
                    "serialisation version {version} is unknown"
                )));
            }
        };
        let (references, environments) = (Vec::new(), Vec::new());
        let mut parser = Parser { tokens, native_encoding, references, environments };
        Ok(Self { root: parser.read_item(0)?, environments: parser.environments })
    }
}

/// An item that later items can refer to by its index.
enum Reference {
    Symbol(Rc<str>),
    Environment(usize),
    Other,
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    native_encoding: &'static Encoding,
    references: Vec<Reference>,
    environments: Vec<Pairs>,
}

impl Parser<'_> {
    fn read_item(&mut self, depth: usize) -> Result<Node> {
        let flags = self.tokens.read_integer()?;
        self.read_item_with_flags(flags, depth)
    }

    fn read_item_with_flags(&mut self, flags: i32, depth: usize) -> Result<Node> {
        limits::check_count(depth, MAX_DEPTH, "nested objects")?;
        let depth = depth + 1;
        let value = match flags & 0xff {
            EMPTY_ENVIRONMENT | BASE_ENVIRONMENT | BASE_NAMESPACE..=NULL => Value::Other,
            REFERENCE => self.read_reference(flags)?,
            SYMBOL => {
                let name: Rc<str> = self.read_string()?.into();
                self.references.push(Reference::Symbol(name.clone()));
                Value::Symbol(name)
            }
            PERSISTENT_NAME..=NAMESPACE => {
                self.tokens.read_integer()?;
                self.read_strings()?;
                self.references.push(Reference::Other);
                Value::Other
            }
            ENVIRONMENT => self.read_environment(depth)?,
            PAIRLIST => Value::Pairs(self.read_pairs(flags, depth)?),
            CLOSURE | PROMISE | CALL | DOTS => {
                self.read_pairs(flags, depth).map(|_| Value::Other)?
            }
            ALTREP => return self.read_altrep(depth),
            type_code => {
                let value = self.read_vector(type_code, depth)?;
                let has_attributes = flags & HAS_ATTRIBUTES != 0;
                let attributes = if has_attributes { self.read_attributes(depth)? } else { vec![] };
                return Ok(Node { value, attributes });
            }
        };
        Ok(Node { value, attributes: Vec::new() })
    }

    /// Reads one of the types whose attributes follow the value.
    fn read_vector(&mut self, type_code: i32, depth: usize) -> Result<Value> {
        match type_code {
            STRING => return self.read_strings().map(Value::Strings),
            LOGICAL | INTEGER | DOUBLE | COMPLEX | RAW | LIST | EXPRESSION => {
                let length = self.tokens.read_length()?;
                match type_code {
                    LOGICAL => return self.tokens.read_integers(length).map(Value::Logicals),
                    INTEGER => return self.tokens.read_integers(length).map(Value::Integers),
                    DOUBLE => return self.tokens.read_doubles(length).map(Value::Doubles),
                    COMPLEX => _ = self.tokens.read_doubles(length.saturating_mul(2))?,
                    RAW => self.tokens.skip_raw(length)?,
                    _ => return self.read_items(length, depth).map(Value::List),
                }
            }
            SPECIAL | BUILTIN => _ = self.tokens.read_string()?,
            POINTER | WEAK_REFERENCE => {
                self.references.push(Reference::Other);
                self.read_items(if type_code == POINTER { 2 } else { 0 }, depth)?;
            }
            BYTECODE => {
                self.tokens.read_integer()?;
                self.skip_bytecode(depth)?;
            }
            S4 => {}
            _ => return Err(make_corruption_error(format!("type {type_code} is unknown"))),
        }
        Ok(Value::Other)
    }

    fn read_items(&mut self, count: usize, depth: usize) -> Result<Vec<Node>> {
        let mut items = self.tokens.allocate(count)?;
        for _ in 0..count {
            items.push(self.read_item(depth)?);
        }
        Ok(items)
    }

    fn read_string(&mut self) -> Result<String> {
        let encoding = match self.tokens.read_integer()? {
            flags if flags & IS_UTF8 != 0 => UTF_8,
            flags if flags & IS_LATIN1 != 0 => WINDOWS_1252,
            _ => self.native_encoding,
        };
        Ok(encoding.decode_without_bom_handling(&self.tokens.read_string()?).0.into_owned())
    }

    fn read_strings(&mut self) -> Result<Vec<String>> {
        let count = self.tokens.read_length()?;
        let mut strings = self.tokens.allocate(count)?;
        limits::require_memory(count * limits::STRING_OVERHEAD_BYTES)?;
        for _ in 0..count {
            strings.push(self.read_string()?);
        }
        Ok(strings)
    }

    fn read_reference(&mut self, flags: i32) -> Result<Value> {
        let number = match flags as u32 >> 8 {
            0 => self.tokens.read_length()?,
            packed => packed as usize,
        };
        match self.references.get(number.wrapping_sub(1)) {
            Some(Reference::Symbol(name)) => Ok(Value::Symbol(name.clone())),
            Some(&Reference::Environment(index)) => Ok(Value::Environment(index)),
            Some(Reference::Other) => Ok(Value::Other),
            None => Err(make_corruption_error(format!("reference {number} is undefined"))),
        }
    }

    /// Reads a chain of cons cells. The terminating item is the last pair, unless it is `NULL`.
    fn read_pairs(&mut self, mut flags: i32, depth: usize) -> Result<Pairs> {
        let (mut pairs, empty_name) = (Vec::new(), Rc::<str>::default());
        while matches!(flags & 0xff, PAIRLIST | CLOSURE | PROMISE | CALL | DOTS) {
            if flags & HAS_ATTRIBUTES != 0 {
                self.read_item(depth)?;
            }
            let tag =
                if flags & HAS_TAG != 0 { self.read_item(depth)?.value } else { Value::Other };
            let name = if let Value::Symbol(name) = tag { name } else { empty_name.clone() };
            limits::reserve(&mut pairs, 1)?;
            pairs.push((name, self.read_item(depth)?));
            flags = self.tokens.read_integer()?;
        }
        if flags & 0xff != NULL {
            pairs.push((empty_name, self.read_item_with_flags(flags, depth)?));
        }
        Ok(pairs)
    }

    fn read_attributes(&mut self, depth: usize) -> Result<Pairs> {
        self.read_item(depth).map(into_pairs)
    }

    fn read_environment(&mut self, depth: usize) -> Result<Value> {
        let index = self.environments.len();
        self.environments.push(Vec::new());
        self.references.push(Reference::Environment(index));
        let _is_locked = self.tokens.read_integer()?;
        let _parent = self.read_item(depth)?;
        let mut bindings = into_pairs(self.read_item(depth)?);
        if let Value::List(buckets) = self.read_item(depth)?.value {
            bindings.extend(buckets.into_iter().flat_map(into_pairs));
        }
        self.read_attributes(depth)?;
        self.environments[index] = bindings;
        Ok(Value::Environment(index))
    }

    /// Reads a vector in an alternative representation: its class, its state and its attributes.
    fn read_altrep(&mut self, depth: usize) -> Result<Node> {
        let class = match into_pairs(self.read_item(depth)?).first() {
            Some((_, Node { value: Value::Symbol(name), .. })) => name.clone(),
            _ => return Err(make_corruption_error("a vector has no class")),
        };
        let value = match (&*class, self.read_item(depth)?.value) {
            ("compact_intseq" | "compact_realseq", Value::Doubles(state)) if state.len() == 3 => {
                Value::Sequence { length: state[0] as usize, start: state[1], step: state[2] }
            }
            // The state starts with the wrapped vector, or with the numbers that `as.character` received.
            (class, state) if class.starts_with("wrap_") || class == "deferred_string" => {
                let first_item = match state {
                    Value::List(items) => items.into_iter().next(),
                    Value::Pairs(pairs) => pairs.into_iter().next().map(|(_, node)| node),
                    _ => None,
                };
                first_item.unwrap_or_default().value
            }
            _ => Value::Other,
        };
        Ok(Node { value, attributes: self.read_attributes(depth)? })
    }

    /// Skips the instructions and the constants of a compiled function.
    fn skip_bytecode(&mut self, depth: usize) -> Result<()> {
        self.read_item(depth)?;
        for _ in 0..self.tokens.read_length()? {
            match self.tokens.read_integer()? {
                BYTECODE => self.skip_bytecode(depth + 1)?,
                type_code => self.skip_constant(type_code, depth)?,
            }
        }
        Ok(())
    }

    fn skip_constant(&mut self, mut type_code: i32, depth: usize) -> Result<()> {
        loop {
            match type_code {
                SHARED_CALL_REFERENCE => return self.tokens.read_integer().map(drop),
                SHARED_CALL => _ = self.tokens.read_integer()?,
                CALL | PAIRLIST | CALL_WITH_ATTRIBUTES | PAIRLIST_WITH_ATTRIBUTES => {
                    // The attributes, if any, and the tag; then the head. The tail continues the loop.
                    self.read_items(
                        if matches!(type_code, CALL | PAIRLIST) { 1 } else { 2 },
                        depth,
                    )?;
                    let head_type = self.tokens.read_integer()?;
                    self.skip_constant(head_type, depth + 1)?;
                }
                _ => return self.read_item(depth).map(drop),
            }
            type_code = self.tokens.read_integer()?;
        }
    }
}

fn into_pairs(node: Node) -> Pairs {
    if let Value::Pairs(pairs) = node.value { pairs } else { Vec::new() }
}
