//! The cases, by the family of rules that they aim at.

mod arithmetic;
mod bits;
mod circuits;
mod definitions;
mod division;
mod memories;
mod permissions;
mod pointers;
mod restating;

pub use division::Division;

use crate::case::Case;

/// What a case is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Operators,
    Ranges,
    Orders,
    Equalities,
    Wiring,
    Chains,
    Objects,
    Memories,
    Definitions,
    Permissions,
    Alignments,
    Precedents,
    Addresses,
    Extensions,
    Divisions,
    Circuits,
}

impl Subject {
    pub const ALL: [Subject; 16] = {
        use Subject::*;
        [
            Operators,
            Ranges,
            Orders,
            Equalities,
            Wiring,
            Chains,
            Objects,
            Memories,
            Definitions,
            Permissions,
            Alignments,
            Precedents,
            Addresses,
            Extensions,
            Divisions,
            Circuits,
        ]
    };

    pub fn check(self, case: &mut Case) {
        match self {
            Subject::Operators => arithmetic::operators(case),
            Subject::Ranges => arithmetic::ranges(case),
            Subject::Orders => arithmetic::orders(case),
            Subject::Equalities => arithmetic::equalities(case),
            Subject::Wiring => bits::wiring(case),
            Subject::Chains => bits::chains(case),
            Subject::Objects => pointers::objects(case),
            Subject::Memories => memories::memories(case),
            Subject::Definitions => definitions::definitions(case),
            Subject::Permissions => permissions::accesses(case),
            Subject::Alignments => permissions::alignments(case),
            Subject::Precedents => permissions::precedents(case),
            Subject::Addresses => restating::addresses(case),
            Subject::Extensions => restating::extensions(case),
            Subject::Circuits => circuits::circuits(case),
            Subject::Divisions => unreachable!("a division has its own functions"),
        }
    }
}
