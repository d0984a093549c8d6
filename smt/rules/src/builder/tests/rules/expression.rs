//! The S-expressions that rules are written in.

use std::iter::Peekable;
use std::str::SplitWhitespace;

pub enum Expression {
    /// A symbol, a placeholder or a number.
    Atom(String),
    Operation {
        operator: String,
        operands: Vec<Expression>,
    },
}

impl Expression {
    pub fn parse(text: &str) -> Expression {
        let spaced = text.replace('(', " ( ").replace(')', " ) ");
        let mut tokens = spaced.split_whitespace().peekable();
        let expression = parse_tokens(&mut tokens);
        assert_eq!(tokens.next(), None, "after the end of {text}");
        expression
    }

    pub fn mentions(&self, name: &str) -> bool {
        match self {
            Expression::Atom(atom) => atom == name,
            Expression::Operation { operands, .. } => {
                operands.iter().any(|operand| operand.mentions(name))
            }
        }
    }
}

fn parse_tokens(tokens: &mut Peekable<SplitWhitespace>) -> Expression {
    let first = tokens.next().expect("every bracket is closed");
    if first != "(" {
        return Expression::Atom(first.to_owned());
    }
    let operator = tokens.next().expect("an operator").to_owned();
    let mut operands = Vec::new();
    while tokens.next_if_eq(&")").is_none() {
        operands.push(parse_tokens(tokens));
    }
    Expression::Operation { operator, operands }
}
