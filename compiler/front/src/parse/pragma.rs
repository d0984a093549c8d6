//! The pragmas that reach the parser. One that changes meaning is honoured or rejected, and never
//! dropped.

use crate::ast::{Ident, Pragma, PragmaKind};
use crate::token::{Token, TokenKind};
use crate::warning::Control;
use crate::{Session, lexer};

/// Nothing, if the pragma changes no meaning or is an error.
pub fn interpret(pragma: Token, session: &mut Session) -> Option<Pragma> {
    let Session { names, sink, .. } = session;
    let span = pragma.span;
    let text = names.bytes(pragma.name).to_vec();
    let tokens = lexer::tokenize(&text, span, names);
    let words: Vec<&str> = tokens
        .iter()
        .map(|token| str::from_utf8(token.spelling(names)).unwrap_or(""))
        .collect();
    let ident = |index: usize| {
        (tokens[index].kind == TokenKind::Ident).then(|| Ident {
            name: tokens[index].name,
            span,
        })
    };
    let kind = match words[..] {
        ["pack", "(", ref operands @ .., ")"] => pack(operands, &tokens[2..]),
        ["weak", _] => ident(1).map(|name| PragmaKind::Weak { name, target: None }),
        ["weak", _, "=", _] => ident(1).zip(ident(3)).map(|(name, to)| PragmaKind::Weak {
            name,
            target: Some(to),
        }),
        ["redefine_extname", _, _] => ident(1)
            .zip(ident(2))
            .map(|(old, new)| PragmaKind::RedefineExtname { old, new }),
        ["GCC", "visibility", "push", "(", _, ")"] => ident(4).map(PragmaKind::VisibilityPush),
        ["GCC", "visibility", "pop"] => Some(PragmaKind::VisibilityPop),
        ["GCC", "diagnostic", ref operands @ ..] => {
            Control::of_pragma(operands)
                .into_iter()
                .for_each(|control| sink.control(span, control));
            return None;
        }
        ["GCC", "optimize", ref operands @ ..] => optimize(operands),
        ["GCC", "push_options"] => Some(PragmaKind::PushOptions),
        ["GCC", "pop_options"] => Some(PragmaKind::PopOptions),
        ["GCC", "reset_options"] => Some(PragmaKind::ResetOptions),
        ["STDC", "FENV_ACCESS", switch @ ("ON" | "OFF" | "DEFAULT")] => {
            Some(PragmaKind::FenvAccess(switch == "ON"))
        }
        ["pack" | "weak" | "redefine_extname", ..]
        | ["GCC", "visibility", ..]
        | ["STDC", "FENV_ACCESS", ..] => None,
        _ => {
            if is_unsupported(&words) {
                sink.error(
                    span,
                    format!(
                        "'#pragma {}' is not supported",
                        String::from_utf8_lossy(&text)
                    ),
                );
            }
            return None;
        }
    };
    if kind.is_none() {
        sink.error(
            span,
            format!("malformed '#pragma {}'", String::from_utf8_lossy(&text)),
        );
    }
    kind.map(|kind| Pragma { kind, span })
}

/// Those that gcc obeys and that change meaning. It ignores unknown ones too, and OpenMP's unless
/// asked.
fn is_unsupported(words: &[&str]) -> bool {
    match words {
        ["scalar_storage_order", order, ..] => !matches!(*order, "default" | "little"),
        ["STDC", "FENV_ROUND", direction] => *direction != "FE_DYNAMIC",
        ["GCC", "target", ..] | ["STDC", "FLOAT_CONST_DECIMAL64", "ON"] => true,
        _ => false,
    }
}

/// Strings and numbers, with or without parentheses and commas.
fn optimize(operands: &[&str]) -> Option<PragmaKind> {
    let unquote = |word: &&str| {
        let number = word.parse::<u32>().is_ok().then_some(*word);
        number
            .or_else(|| word.strip_prefix('"')?.strip_suffix('"'))
            .map(String::from)
    };
    let words = operands
        .iter()
        .filter(|word| !matches!(**word, "(" | ")" | ","));
    words
        .map(unquote)
        .collect::<Option<Vec<String>>>()
        .map(PragmaKind::Optimize)
}

fn pack(words: &[&str], tokens: &[Token]) -> Option<PragmaKind> {
    let align = |word: &str| {
        word.parse()
            .ok()
            .filter(|align| matches!(align, 0 | 1 | 2 | 4 | 8 | 16))
    };
    let label = || (tokens[2].kind == TokenKind::Ident).then(|| tokens[2].name);
    Some(match *words {
        [] => PragmaKind::Pack(None),
        ["push"] => PragmaKind::PackPush {
            label: None,
            align: None,
        },
        ["push", ",", _] if label().is_some() => PragmaKind::PackPush {
            label: label(),
            align: None,
        },
        ["push", ",", number] => PragmaKind::PackPush {
            label: None,
            align: Some(align(number)?),
        },
        ["push", ",", _, ",", number] => PragmaKind::PackPush {
            label: Some(label()?),
            align: Some(align(number)?),
        },
        ["pop"] => PragmaKind::PackPop { label: None },
        ["pop", ",", _] => PragmaKind::PackPop {
            label: Some(label()?),
        },
        [number] => PragmaKind::Pack(Some(align(number)?)),
        _ => return None,
    })
}
