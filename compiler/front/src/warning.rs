//! Which warnings are shown and which are errors, by gcc's names for them.
//!
//! Build systems depend on these: a probe may count on `-Werror=NAME` to fail, and a build with
//! `-Werror` on `-Wno-NAME`.

use crate::{Severity, Warnings};
use strum::{EnumCount, EnumIter, IntoEnumIterator, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Topic {
    AttributeWarning,
    Attributes,
    Cpp,
    DiscardedQualifiers,
    ImplicitFunctionDeclaration,
    ImplicitInt,
    IncompatiblePointerTypes,
    IntConversion,
    Multichar,
    Pragmas,
    ReturnType,
}

/// `-WNAME`, `-Wno-NAME`, `-Werror=NAME` or `-Wno-error=NAME`. What it leaves as `None` stays as it
/// was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WarningRule {
    name: String,
    shown: Option<bool>,
    is_error: Option<bool>,
}

impl WarningRule {
    /// From what follows `-W`.
    pub fn of_flag(flag: &str) -> WarningRule {
        let (negated, flag) = flag
            .strip_prefix("no-")
            .map_or((false, flag), |rest| (true, rest));
        match flag.strip_prefix("error=").or(flag.strip_prefix("error-")) {
            Some(name) => WarningRule {
                name: name.into(),
                shown: (!negated).then_some(true),
                is_error: Some(!negated),
            },
            None => WarningRule {
                name: flag.into(),
                shown: Some(!negated),
                is_error: None,
            },
        }
    }

    fn covers(&self, topic: Topic) -> bool {
        self.name == <&str>::from(topic)
            || self.name == "implicit"
                && matches!(
                    topic,
                    Topic::ImplicitInt | Topic::ImplicitFunctionDeclaration
                )
    }
}

/// `#pragma GCC diagnostic`
#[derive(Clone, Debug)]
pub(crate) enum Control {
    Push,
    Pop,
    Rule(WarningRule),
}

impl Control {
    pub fn of_pragma(words: &[&str]) -> Option<Control> {
        match *words {
            ["push"] => Some(Control::Push),
            ["pop"] => Some(Control::Pop),
            [kind @ ("ignored" | "warning" | "error"), flag] => Some(Control::Rule(WarningRule {
                name: flag.trim_matches('"').strip_prefix("-W")?.into(),
                shown: Some(kind != "ignored"),
                is_error: Some(kind == "error"),
            })),
            _ => None,
        }
    }
}

/// The severity of each warning at one point of the source.
pub(crate) struct Policy {
    warnings: Warnings,
    current: [Treatment; Topic::COUNT],
    /// The first is the command line's, and is never popped.
    saved: Vec<[Treatment; Topic::COUNT]>,
}

#[derive(Clone, Copy)]
struct Treatment {
    shown: bool,
    is_error: bool,
}

impl Policy {
    pub fn new(warnings: Warnings, rules: &[WarningRule]) -> Policy {
        let current = [Treatment {
            shown: true,
            is_error: warnings == Warnings::AsErrors,
        }; Topic::COUNT];
        let mut policy = Policy {
            warnings,
            current,
            saved: Vec::new(),
        };
        rules.iter().for_each(|rule| policy.apply(rule));
        policy.obey(&Control::Push);
        policy
    }

    pub fn obey(&mut self, control: &Control) {
        match control {
            Control::Push => self.saved.push(self.current),
            Control::Pop => {
                let last = self.saved.len() - 1;
                self.current = self.saved[last];
                self.saved.truncate(last.max(1));
            }
            Control::Rule(rule) => self.apply(rule),
        }
    }

    fn apply(&mut self, rule: &WarningRule) {
        for topic in Topic::iter().filter(|&topic| rule.covers(topic)) {
            let Treatment { shown, is_error } = &mut self.current[topic as usize];
            *shown = rule.shown.unwrap_or(*shown);
            *is_error = rule.is_error.unwrap_or(*is_error);
        }
    }

    /// Nothing, if the warning is not shown.
    pub fn severity(&self, topic: Option<Topic>) -> Option<Severity> {
        let unnamed = Treatment {
            shown: true,
            is_error: self.warnings == Warnings::AsErrors,
        };
        let Treatment { shown, is_error } =
            topic.map_or(unnamed, |topic| self.current[topic as usize]);
        (shown && self.warnings != Warnings::Off).then_some(if is_error {
            Severity::Error
        } else {
            Severity::Warning
        })
    }
}
