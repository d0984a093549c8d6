//! Compatible and composite types (C17 6.2.7).

use super::{Length, Prototype, Ty, TypeKind, Types};

impl Types {
    pub fn compatible(&self, a: Ty, b: Ty) -> bool {
        a.quals == b.quals && self.compatible_unqualified(a, b)
    }

    /// Compatibility, but for the outermost qualifiers.
    pub fn compatible_unqualified(&self, a: Ty, b: Ty) -> bool {
        a.is(b)
            || match (self.kind(a), self.kind(b)) {
                (TypeKind::Error, _) | (_, TypeKind::Error) => true,
                (TypeKind::Enum(id), TypeKind::Int(kind))
                | (TypeKind::Int(kind), TypeKind::Enum(id)) => {
                    self.enums[id].underlying == Some(kind)
                }
                (TypeKind::Pointer(a), TypeKind::Pointer(b)) => self.compatible(a, b),
                (TypeKind::Array(a, a_length), TypeKind::Array(b, b_length)) => {
                    !matches!((a_length, b_length), (Length::Fixed(a), Length::Fixed(b)) if a != b)
                        && self.compatible_unqualified(a, b)
                }
                (TypeKind::Function(a), TypeKind::Function(b)) => {
                    self.compatible_prototypes(&self.prototypes[a], &self.prototypes[b])
                }
                _ => false,
            }
    }

    fn compatible_prototypes(&self, a: &Prototype, b: &Prototype) -> bool {
        let survives_promotion =
            |&ty: &Ty| self.compatible_unqualified(ty, self.promoted_argument(ty));
        self.compatible_unqualified(a.result, b.result)
            && a.variadic == b.variadic
            && match (&a.params, &b.params) {
                (Some(a), Some(b)) => {
                    a.len() == b.len()
                        && a.iter()
                            .zip(b.iter())
                            .all(|(&a, &b)| self.compatible_params(a, b))
                }
                (Some(params), None) | (None, Some(params)) => {
                    params.iter().all(survives_promotion)
                }
                (None, None) => true,
            }
    }

    fn compatible_params(&self, a: Ty, b: Ty) -> bool {
        let is_member = |union: Ty, ty: Ty| {
            self.transparent_members(union)
                .any(|member| self.compatible_unqualified(member, ty))
        };
        self.compatible_unqualified(a, b) || is_member(a, b) || is_member(b, a)
    }

    /// The types of the members, if it is a transparent union.
    pub fn transparent_members(&self, ty: Ty) -> impl Iterator<Item = Ty> + use<'_> {
        let body = self
            .record(ty)
            .filter(|record| record.transparent)
            .and_then(|record| record.body.as_ref());
        body.into_iter()
            .flat_map(|body| &body.fields)
            .map(|field| field.ty)
    }

    /// All that two compatible types say together, with the qualifiers of the first.
    pub fn composite(&mut self, a: Ty, b: Ty) -> Ty {
        if a.is(b) {
            return a;
        }
        let merged = match (self.kind(a), self.kind(b)) {
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => {
                let target = self.composite(a, b);
                self.pointer(target)
            }
            (TypeKind::Array(a, a_length), TypeKind::Array(b, b_length)) => {
                let length = match (a_length, b_length) {
                    (Length::Unknown, length) | (_, length @ Length::Fixed(_)) | (length, _) => {
                        length
                    }
                };
                let element = self.composite(a, b);
                self.array(element, length)
            }
            (TypeKind::Function(a), TypeKind::Function(b)) => {
                let a = self.prototypes[a].clone();
                let b = self.prototypes[b].clone();
                let params = match (a.params, b.params) {
                    (Some(a), Some(b)) => Some(
                        a.iter()
                            .zip(b.iter())
                            .map(|(&a, &b)| self.composite(a, b))
                            .collect(),
                    ),
                    (a, b) => a.or(b),
                };
                let result = self.composite(a.result, b.result);
                self.function(Prototype {
                    result,
                    params,
                    variadic: a.variadic || b.variadic,
                })
            }
            _ => a,
        };
        Ty { id: merged.id, ..a }
    }
}
