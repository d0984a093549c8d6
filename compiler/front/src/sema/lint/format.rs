//! `-Wformat`: checks the arguments of a call against its format.

use super::directive::{Demand, Expected, Stop, demands};
use crate::sema::Checker;
use crate::tree::{ExprId, ExprKind, Format, Global};
use crate::types::{IntKind, Quals, Ty, TypeKind};
use crate::warning::Topic;

/// The format of a function of the C library, whose headers leave that to the compiler.
fn library_format(name: &str) -> Option<Format> {
    let checked = name
        .strip_prefix("__")
        .and_then(|name| name.strip_suffix("_chk"));
    let plain = checked.unwrap_or(name.trim_start_matches("__isoc99_"));
    let stem = plain.strip_prefix('v').unwrap_or(plain);
    // A fortified function takes a flag before its format, and the size of any buffer.
    let (position, added) = match stem {
        "printf" | "scanf" => (0, 1),
        "fprintf" | "fscanf" | "sscanf" => (1, 1),
        "sprintf" => (1, 2),
        "snprintf" => (2, 2),
        _ => return None,
    };
    let position = position + checked.map_or(0, |_| added);
    Some(Format {
        scans: stem.ends_with("scanf"),
        position,
        first_argument: (stem == plain).then_some(position + 1),
    })
}

impl Checker<'_> {
    /// The arguments have been converted.
    pub fn check_format(&mut self, callee: ExprId, args: &[ExprId]) {
        let topics = [Topic::Format, Topic::FormatExtraArgs, Topic::FormatSecurity];
        if !topics.into_iter().any(|topic| self.topics.has(topic)) {
            return;
        }
        let Some(function) = self
            .program
            .addressed_global(callee)
            .map(|id| &self.program.globals[id])
        else {
            return;
        };
        let is_the_librarys = !function.internal && self.options.knows_library();
        let known = || library_format(&function.link_name).filter(|_| is_the_librarys);
        if let Some(format) = function.attributes.advice.format.or_else(known)
            && let Some(&string) = args.get(format.position)
        {
            let values = format
                .first_argument
                .map(|first| args.get(first..).unwrap_or_default());
            self.check_format_choice(string, format.scans, values, false);
        }
    }

    /// `is_one_of_several` says that another format may take more of the values.
    fn check_format_choice(
        &mut self,
        string: ExprId,
        scans: bool,
        values: Option<&[ExprId]>,
        is_one_of_several: bool,
    ) {
        if let Some(text) = self.string_value(string) {
            let (demands, stop) = demands(text, scans);
            return self.check_demands(string, &demands, stop, values, is_one_of_several);
        }
        match self.kind(string) {
            ExprKind::Convert(inner) => {
                self.check_format_choice(inner, scans, values, is_one_of_several)
            }
            ExprKind::Conditional(_, yes, no) => {
                self.check_format_choice(yes, scans, values, true);
                self.check_format_choice(no, scans, values, true);
            }
            ExprKind::Call(callee, args)
                if let Some(position) = self.translated_argument(callee) =>
            {
                if let Some(&original) = self.program.list(args).get(position) {
                    self.check_format_choice(original, scans, values, true);
                }
            }
            _ if values.is_some_and(<[ExprId]>::is_empty) && self.is_surely_variable(string) => {
                let message =
                    "the format is not a string literal, and there are no arguments for it";
                self.lint(Topic::FormatSecurity, self.span(string), message);
            }
            _ => {}
        }
    }

    fn translated_argument(&self, callee: ExprId) -> Option<usize> {
        let Global {
            attributes,
            link_name,
            ..
        } = &self.program.globals[self.program.addressed_global(callee)?];
        attributes
            .advice
            .format_argument
            .or(match link_name.as_str() {
                "gettext" => Some(0),
                "dgettext" | "dcgettext" => Some(1),
                _ => None,
            })
    }

    /// Whether no compiler could tell what the string is.
    fn is_surely_variable(&self, string: ExprId) -> bool {
        let is_fixed = |place: ExprId| {
            self.ty(place).has(Quals::CONST)
                && matches!(self.kind(place), ExprKind::Local(_) | ExprKind::Global(_))
        };
        let is_variable = match self.kind(string) {
            ExprKind::Load(place) | ExprKind::AddressOf(place) => !is_fixed(place),
            ExprKind::Offset(base, _) => self.is_surely_variable(base),
            ExprKind::Call(..) => true,
            _ => false,
        };
        is_variable
            && self
                .evaluator()
                .value(string)
                .is_none_or(|_| !self.is_in_literal(string))
    }

    fn is_in_literal(&self, pointer: ExprId) -> bool {
        let mut place = self.program.place_pointed_into(pointer);
        while let Some(ExprKind::Deref(inner)) = place.map(|place| self.kind(place)) {
            place = self.program.place_pointed_into(inner);
        }
        place
            .is_none_or(|place| self.as_string(place).is_some() || self.ty(place).has(Quals::CONST))
    }

    fn check_demands(
        &mut self,
        string: ExprId,
        demands: &[Demand],
        stop: Option<Stop>,
        values: Option<&[ExprId]>,
        may_leave_some: bool,
    ) {
        let span = self.span(string);
        if let Some(Stop::Malformed(message)) = &stop {
            self.lint(Topic::Format, span, message);
        }
        let Some(values) = values else {
            return;
        };
        for (index, demand) in demands.iter().enumerate() {
            let directive = &demand.directive;
            let wanted = self.show_demand(demand);
            let Some(&value) = values.get(demand.position.unwrap_or(index)) else {
                return self.lint(
                    Topic::Format,
                    span,
                    format!("'{directive}' takes '{wanted}', but has no argument"),
                );
            };
            if !self.meets(self.ty(value), demand.expected, demand.indirection) {
                let given = self.show(self.ty(value));
                self.lint(
                    Topic::Format,
                    span,
                    format!("'{directive}' takes '{wanted}', but its argument has type '{given}'"),
                );
            }
        }
        let is_counted = stop.is_none() && demands.iter().all(|demand| demand.position.is_none());
        if is_counted && !may_leave_some && values.len() > demands.len() {
            self.lint(
                Topic::FormatExtraArgs,
                span,
                "there are more arguments than the format takes",
            );
        }
    }

    fn meets(&self, ty: Ty, expected: Expected, indirection: u8) -> bool {
        let types = self.types();
        if indirection > 0 {
            return types
                .pointee(ty)
                .is_some_and(|target| self.meets(target, expected, indirection - 1));
        }
        match (expected, types.kind(ty)) {
            (_, TypeKind::Error) | (Expected::Integer(_), TypeKind::BitPrecise { .. }) => true,
            (Expected::Integer(wanted), _) => {
                types.int_kind(ty).map(IntKind::unsigned) == Some(wanted.unsigned())
            }
            (Expected::Float(wanted), _) => types.float_kind(ty) == Some(wanted),
            (Expected::AnyPointer, _) => types.is_pointer(ty),
        }
    }

    fn show_demand(&mut self, demand: &Demand) -> String {
        let target = match demand.expected {
            Expected::Integer(kind) => kind.ty(),
            Expected::Float(kind) => kind.ty(),
            Expected::AnyPointer => Ty::VOID_POINTER,
        };
        let ty = (0..demand.indirection).fold(target, |ty, _| self.program.types.pointer(ty));
        self.show(ty)
    }
}
