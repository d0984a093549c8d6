//! Gives each branch and jump the shortest form that reaches its target.
//!
//! Each starts in its shortest form, and one that does not reach takes the next, until all do. No
//! form is ever given up for a shorter one, so this ends (Szymanski, "Assembling Code for Machines
//! with Span-Dependent Instructions", 1978).

use super::compress;
use crate::emit::listing::{Listing, Statement};

/// The form of a jump, or of a branch.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Form {
    /// `c.j`, `c.beqz` or `c.bnez`.
    Compressed,
    /// A branch of 32 bits.
    Branch,
    /// `jal`. A branch becomes the opposite branch over it.
    Jal,
    /// Likewise `auipc` and `jalr`, through `t6`.
    Far,
}

/// Where a function's statements lie.
pub struct Layout {
    /// Of each branch and jump, in order.
    pub forms: Vec<Form>,
    /// The offset of each label.
    pub labels: Vec<u32>,
    pub size: u32,
}

/// A branch or a jump.
struct Span {
    /// The bytes before it that are in no branch or jump.
    fixed: u32,
    target: usize,
    /// The size of the test that guards the jump in its long forms, or 0 if there is no condition.
    test: u32,
}

impl Span {
    fn size(&self, form: Form) -> u32 {
        match form {
            Form::Compressed => 2,
            Form::Branch => 4,
            Form::Jal => self.test + 4,
            Form::Far => self.test + 8,
        }
    }

    fn form_to_reach(&self, distance: i64) -> Form {
        let within = |bits: u32, distance: i64| (-(1 << bits)..1 << bits).contains(&distance);
        match self.test {
            0 if within(11, distance) => Form::Compressed,
            2 if within(8, distance) => Form::Compressed,
            2 | 4 if within(12, distance) => Form::Branch,
            test if within(20, distance - i64::from(test)) => Form::Jal,
            _ => Form::Far,
        }
    }
}

/// `sizes` are those of the statements, but for the branches and jumps.
pub fn lay_out(listing: &Listing, sizes: impl Iterator<Item = u32>, compresses: bool) -> Layout {
    let mut spans = Vec::new();
    let mut forms = Vec::new();
    // For each label, the fixed bytes and the spans before it.
    let mut places = vec![(0, 0); listing.label_count];
    let mut fixed = 0;
    for (statement, size) in listing.statements.iter().zip(sizes) {
        let (target, test, form) = match *statement {
            Statement::Label(label) => {
                places[label.0] = (fixed, spans.len());
                continue;
            }
            Statement::Branch(cond, a, b, target) => match compress::branch(cond, a, b, 0) {
                Some(_) if compresses => (target.0, 2, Form::Compressed),
                _ => (target.0, 4, Form::Branch),
            },
            Statement::Jump(target) if compresses => (target.0, 0, Form::Compressed),
            Statement::Jump(target) => (target.0, 0, Form::Jal),
            _ => {
                fixed += size;
                continue;
            }
        };
        spans.push(Span {
            fixed,
            target,
            test,
        });
        forms.push(form);
    }
    // The bytes of all the spans before each.
    let mut grown = vec![0; spans.len() + 1];
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (index, span) in spans.iter().enumerate() {
            grown[index + 1] = grown[index] + span.size(forms[index]);
        }
        for (index, span) in spans.iter().enumerate() {
            let (fixed, before) = places[span.target];
            let distance = i64::from(fixed + grown[before]) - i64::from(span.fixed + grown[index]);
            let needed = span.form_to_reach(distance);
            if needed > forms[index] {
                forms[index] = needed;
                has_grown = true;
            }
        }
    }
    Layout {
        forms,
        labels: Vec::from_iter(places.iter().map(|&(fixed, before)| fixed + grown[before])),
        size: fixed + grown[spans.len()],
    }
}
