//! One value of a table.

use std::{borrow::Cow, fmt, sync::Arc};

use crate::format_number;

/// One value of a table. It displays as on the page, with numbers rounded.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    /// A missing value; converted from `None` and from NaN.
    Missing,
    /// Text; `true` and `false` become `yes` and `no`.
    Text(Cow<'a, str>),
    /// A count or an index.
    Integer(i64),
    /// Any other number.
    Number(f64),
}

/// Builds a row of [`Cell`]s from values of mixed types.
#[macro_export]
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::Cell::from($value)),*] };
}

impl Cell<'_> {
    /// Returns the value, if this is an integer or a number.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Number(value) => Some(value),
            _ => None,
        }
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.pad("NA"),
            Self::Text(text) => f.pad(text),
            Self::Integer(value) => value.fmt(f),
            Self::Number(value) => f.pad(&format_number(*value)),
        }
    }
}

macro_rules! cells_from {
    ($($source:ty => |$value:ident| $cell:expr;)*) => {$(
        impl<'a> From<$source> for Cell<'a> {
            fn from($value: $source) -> Self {
                $cell
            }
        }
    )*};
}

cells_from! {
    &'a str => |text| Self::Text(text.into());
    &'a String => |text| Self::Text(text.into());
    &'a Arc<str> => |text| Self::Text(Cow::Borrowed(text));
    String => |text| Self::Text(text.into());
    bool => |flag| Self::Text(if flag { "yes" } else { "no" }.into());
    i32 => |value| Self::Integer(value.into());
    u32 => |value| Self::Integer(value.into());
    i64 => |value| Self::Integer(value);
    u64 => |value| value.try_into().map_or_else(|_| value.to_string().into(), Self::Integer);
    usize => |value| (value as u64).into();
    f64 => |value| if value.is_nan() { Self::Missing } else { Self::Number(value) };
    &f64 => |value| (*value).into();
    &usize => |value| (*value).into();
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}
