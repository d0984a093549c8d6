//! Random structs and unions. Most are tiny, since only those of up to two scalars or sixteen bytes
//! have rules of their own.

use crate::scalar::Scalar;
use fastrand::Rng;
use vouch_generate::{Feature, Features};

const MAX_DEPTH: u32 = 3;

#[derive(Clone)]
pub enum Shape {
    Scalar(Scalar),
    Array(Box<Shape>, usize),
    /// Its members are those that hold a value, by name.
    Record {
        name: String,
        is_union: bool,
        may_be_aligned: bool,
        members: Vec<(String, Shape)>,
    },
}

/// One scalar of a value.
pub struct Leaf {
    /// Its designator, such as `.m0[1]`, which is empty if it is the whole value.
    pub path: String,
    pub constant: String,
}

impl Shape {
    /// The name of the type, or of an array's element.
    pub fn name(&self) -> &str {
        match self {
            Shape::Scalar(scalar) => scalar.name,
            Shape::Array(element, _) => element.name(),
            Shape::Record { name, .. } => name,
        }
    }

    pub fn promoted(&self) -> Option<&'static str> {
        if let Shape::Scalar(scalar) = self {
            scalar.promoted()
        } else {
            None
        }
    }

    pub fn random_value(&self, rng: &mut Rng) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.add_leaves(rng, "", &mut leaves);
        leaves
    }

    fn add_leaves(&self, rng: &mut Rng, path: &str, leaves: &mut Vec<Leaf>) {
        match self {
            Shape::Scalar(scalar) => leaves.push(Leaf {
                path: path.into(),
                constant: scalar.constant(rng),
            }),
            Shape::Array(element, length) => {
                for index in 0..*length {
                    element.add_leaves(rng, &format!("{path}[{index}]"), leaves);
                }
            }
            Shape::Record {
                is_union, members, ..
            } => {
                let held = if *is_union {
                    Vec::from_iter(rng.choice(members))
                } else {
                    members.iter().collect()
                };
                for (name, member) in held {
                    member.add_leaves(rng, &format!("{path}.{name}"), leaves);
                }
            }
        }
    }
}

/// Makes the types of one signature.
pub struct Shapes {
    rng: Rng,
    prefix: String,
    features: Features,
    percent_floats: u8,
    percent_records: u8,
    /// The name of each struct and union so far, and its definition.
    pub records: Vec<(String, String)>,
}

impl Shapes {
    /// The mix varies by signature, so that each class of register runs out in some.
    pub fn new(mut rng: Rng, prefix: String, features: Features) -> Shapes {
        Shapes {
            percent_floats: rng.u8(10..90),
            percent_records: rng.u8(20..90),
            rng,
            prefix,
            features,
            records: Vec::new(),
        }
    }

    pub fn random(&mut self) -> Shape {
        if self.chance(self.percent_records) {
            self.record(1)
        } else {
            self.scalar()
        }
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn chance_with(&mut self, feature: Feature, percent: u8) -> bool {
        self.features.contains(feature) && self.chance(percent)
    }

    /// How few members a record may have, and how few elements an array.
    fn fewest(&self) -> usize {
        usize::from(!self.features.contains(Feature::EmptyAggregates))
    }

    fn scalar(&mut self) -> Shape {
        Shape::Scalar(Scalar::random(
            &mut self.rng,
            self.percent_floats,
            self.features,
        ))
    }

    fn record(&mut self, depth: u32) -> Shape {
        const MEMBER_COUNTS: [usize; 12] = [0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 6];
        let is_union = self.chance(12);
        let mut body = String::new();
        let mut members = Vec::new();
        for index in 0..MEMBER_COUNTS[self.rng.usize(self.fewest()..MEMBER_COUNTS.len())] {
            let name = format!("m{index}");
            let (declaration, member) = self.member(&name, depth);
            body += &format!(" {declaration}{};", self.attributes(3));
            members.extend(member.map(|member| (name, member)));
        }
        if depth == 1 && !is_union && !members.is_empty() && self.chance(3) {
            body += &format!(" {} rest[];", self.scalar().name());
        }
        let name = format!(
            "{} {}_{}",
            if is_union { "union" } else { "struct" },
            self.prefix,
            self.records.len()
        );
        let mut definition = format!("{name} {{{body} }}{};\n", self.attributes(9));
        if self.chance_with(Feature::PragmaPack, 6) {
            definition = format!(
                "#pragma pack(push, {})\n{definition}#pragma pack(pop)\n",
                1 << self.rng.u8(..4)
            );
        }
        let may_be_aligned = !body.is_empty() || definition.contains("aligned");
        self.records.push((name.clone(), definition));
        Shape::Record {
            name,
            is_union,
            may_be_aligned,
            members,
        }
    }

    /// A declaration, and what it holds unless it is padding.
    fn member(&mut self, name: &str, depth: u32) -> (String, Option<Shape>) {
        if self.chance_with(Feature::BitFields, 18) {
            let (scalar, width) = Scalar::random_bit_field(&mut self.rng, self.features);
            // Padding alone would make a record with no member.
            return match self.rng.usize(2 * self.fewest()..6) {
                0 => (format!("{} : 0", scalar.name), None),
                1 => (format!("{} : {width}", scalar.name), None),
                _ => (
                    format!("{} {name} : {width}", scalar.name),
                    Some(Shape::Scalar(scalar)),
                ),
            };
        }
        let mut shape = if depth < MAX_DEPTH && self.chance(20) {
            self.record(depth + 1)
        } else {
            self.scalar()
        };
        let mut declaration = format!("{} {name}", shape.name());
        if self.chance(15) {
            let length = self.rng.usize(self.fewest()..4);
            declaration += &format!("[{length}]");
            shape = Shape::Array(Box::new(shape), length);
        }
        (declaration, Some(shape))
    }

    fn attributes(&mut self, percent_each: u8) -> String {
        let mut text = String::new();
        if self.chance_with(Feature::Packed, percent_each) {
            text += " __attribute__((packed))";
        }
        if self.chance_with(Feature::Alignas, percent_each) {
            text += &format!(" __attribute__((aligned({})))", 1 << self.rng.u8(..7));
        }
        text
    }
}
