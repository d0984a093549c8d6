//! Reduced ordered binary decision diagrams with complement edges (Brace, Rudell and Bryant, "Efficient implementation of
//! a BDD package", 1990). Equal functions are one value, so a formula is unsatisfiable just if it is [`Bit::FALSE`].

use rustc_hash::FxHashMap;

/// A Boolean function: twice the index of a node, plus one for its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

impl Bit {
    pub const TRUE: Bit = Bit(0);
    pub const FALSE: Bit = Bit(1);

    pub fn of(truth: bool) -> Bit {
        Bit(u32::from(!truth))
    }

    fn is_complement(self) -> bool {
        self.0 & 1 == 1
    }

    fn negated_if(self, is_negated: bool) -> Bit {
        Bit(self.0 ^ u32::from(is_negated))
    }
}

impl std::ops::Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        self.negated_if(true)
    }
}

/// Names a variable. Greater ones are tested first, and 0 is the constants'.
pub type Level = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    level: Level,
    /// Never a complement.
    then: Bit,
    otherwise: Bit,
}

/// A store of functions. Each operation gives nothing once the steps have run out.
pub struct Diagrams {
    nodes: Vec<Node>,
    unique: FxHashMap<Node, Bit>,
    choices: FxHashMap<[Bit; 3], Bit>,
    pub steps_left: u64,
}

impl Diagrams {
    pub fn new(steps: u64) -> Diagrams {
        let truth = Node {
            level: 0,
            then: Bit::TRUE,
            otherwise: Bit::TRUE,
        };
        Diagrams {
            nodes: vec![truth],
            unique: FxHashMap::default(),
            choices: FxHashMap::default(),
            steps_left: steps,
        }
    }

    pub fn variable(&mut self, level: Level) -> Bit {
        self.node(level, Bit::TRUE, Bit::FALSE)
    }

    fn node(&mut self, level: Level, then: Bit, otherwise: Bit) -> Bit {
        if then == otherwise {
            return then;
        }
        let is_negated = then.is_complement();
        let node = Node {
            level,
            then: then.negated_if(is_negated),
            otherwise: otherwise.negated_if(is_negated),
        };
        let bit = *self.unique.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Bit(2 * (self.nodes.len() as u32 - 1))
        });
        bit.negated_if(is_negated)
    }

    fn level(&self, bit: Bit) -> Level {
        self.nodes[bit.0 as usize / 2].level
    }

    /// The function with the variable true, and with it false. It tests no greater variable.
    fn cofactors(&self, bit: Bit, level: Level) -> [Bit; 2] {
        let node = self.nodes[bit.0 as usize / 2];
        if node.level != level {
            return [bit; 2];
        }
        [node.then, node.otherwise].map(|it| it.negated_if(bit.is_complement()))
    }

    pub fn ite(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Option<Bit> {
        if condition.is_complement() {
            return self.ite(!condition, otherwise, then);
        }
        let given = |arm: Bit, holds: bool| match arm {
            _ if arm == condition => Bit::of(holds),
            _ if arm == !condition => Bit::of(!holds),
            _ => arm,
        };
        let [then, otherwise] = [given(then, true), given(otherwise, false)];
        if condition == Bit::TRUE || then == otherwise {
            return Some(then);
        }
        let is_negated = then.is_complement();
        let key = [
            condition,
            then.negated_if(is_negated),
            otherwise.negated_if(is_negated),
        ];
        if key[1..] == [Bit::TRUE, Bit::FALSE] {
            return Some(condition.negated_if(is_negated));
        }
        if let Some(known) = self.choices.get(&key) {
            return Some(known.negated_if(is_negated));
        }
        self.steps_left = self.steps_left.checked_sub(1)?;
        let level = key.map(|bit| self.level(bit)).into_iter().max()?;
        let [a, b, c] = key.map(|bit| self.cofactors(bit, level));
        let if_set = self.ite(a[0], b[0], c[0])?;
        let if_clear = self.ite(a[1], b[1], c[1])?;
        let result = self.node(level, if_set, if_clear);
        self.choices.insert(key, result);
        Some(result.negated_if(is_negated))
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        self.ite(a.min(b), a.max(b), Bit::FALSE)
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        Some(!self.and(!a, !b)?)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        self.ite(a.min(b), !a.max(b), a.max(b))
    }

    /// The variables that are set in one solution of a satisfiable function, greatest first.
    pub fn solution(&self, mut bit: Bit) -> Vec<Level> {
        let mut set = Vec::new();
        while let level @ 1.. = self.level(bit) {
            let [then, otherwise] = self.cofactors(bit, level);
            let must_be_set = otherwise == Bit::FALSE;
            set.extend(must_be_set.then_some(level));
            bit = if must_be_set { then } else { otherwise };
        }
        set
    }

    /// The function's value in such a solution.
    pub fn value(&self, mut bit: Bit, solution: &[Level]) -> bool {
        while let level @ 1.. = self.level(bit) {
            bit = self.cofactors(bit, level)[usize::from(!solution.contains(&level))];
        }
        bit == Bit::TRUE
    }
}
