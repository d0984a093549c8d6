//! Which warnings are shown and which are errors, by gcc's names for them.
//!
//! Build systems depend on these: a probe may count on `-Werror=NAME` to fail, and a build with
//! `-Werror` on `-Wno-NAME`.

use crate::{Severity, Warnings};
use strum::{EnumCount, EnumIter, IntoEnumIterator, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumCount, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Topic {
    AttributeWarning,
    Attributes,
    Cpp,
    DeprecatedDeclarations,
    DiscardedQualifiers,
    Format,
    FormatExtraArgs,
    FormatSecurity,
    ImplicitFunctionDeclaration,
    ImplicitInt,
    IncompatiblePointerTypes,
    IntConversion,
    /// The part of `return-type` that must be asked for.
    #[strum(serialize = "return-type")]
    MissingReturn,
    Multichar,
    Parentheses,
    Pragmas,
    ReturnType,
    Uninitialized,
    UnusedFunction,
    UnusedResult,
    UnusedVariable,
}

impl Topic {
    /// The flags, besides its own, that speak for it.
    fn groups(self) -> &'static [&'static str] {
        use Topic::*;
        match self {
            Format => &["all", "format=1", "format=2"],
            FormatExtraArgs => &["all", "format", "format=1", "format=2"],
            FormatSecurity => &["format=2"],
            ImplicitFunctionDeclaration | ImplicitInt => &["implicit"],
            MissingReturn | Parentheses => &["all"],
            Uninitialized => &["all", "extra"],
            UnusedFunction | UnusedVariable => &["all", "unused"],
            _ => &[],
        }
    }

    fn is_shown_by_default(self) -> bool {
        matches!(self.groups(), [] | ["implicit"])
    }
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
        let (negated, flag) = if flag == "format=0" {
            (true, "format")
        } else {
            (negated, flag)
        };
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

    /// The name of the warning that it makes an error, if we have none of that name.
    pub fn lacking_error(&self) -> Option<&str> {
        let is_known = Topic::iter().any(|topic| self.precedence(topic).is_some());
        (self.is_error == Some(true) && !is_known).then_some(&self.name)
    }

    /// How directly it names the topic, if it does.
    fn precedence(&self, topic: Topic) -> Option<Precedence> {
        match self.name.as_str() {
            name if name == <&str>::from(topic) => Some(Precedence::Own),
            name if !topic.groups().contains(&name) => None,
            "all" | "extra" => Some(Precedence::All),
            _ => Some(Precedence::Group),
        }
    }
}

/// As in gcc, a flag overrides a less direct one wherever that stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    All,
    Group,
    Own,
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
    /// That of the flag that last said whether it is shown.
    precedence: Precedence,
}

impl Treatment {
    fn usual(warnings: Warnings) -> Treatment {
        Treatment {
            shown: true,
            is_error: warnings == Warnings::AsErrors,
            precedence: Precedence::All,
        }
    }
}

/// The topics that are shown somewhere in a unit. No other need be looked for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Topics([bool; Topic::COUNT]);

impl Topics {
    /// Adds those that are shown under the policy.
    pub fn add(&mut self, policy: &Policy) {
        for topic in Topic::iter() {
            self.0[topic as usize] |= policy.severity(Some(topic)).is_some();
        }
    }

    pub fn has(self, topic: Topic) -> bool {
        self.0[topic as usize]
    }
}

impl Policy {
    pub fn new(warnings: Warnings, rules: &[WarningRule]) -> Policy {
        let mut current = [Treatment::usual(warnings); Topic::COUNT];
        for topic in Topic::iter() {
            current[topic as usize].shown = topic.is_shown_by_default();
        }
        let mut policy = Policy {
            warnings,
            current,
            saved: Vec::new(),
        };
        rules
            .iter()
            .for_each(|rule| policy.apply(rule, Precedence::All));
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
            Control::Rule(rule) => self.apply(rule, Precedence::Own),
        }
    }

    /// The rule counts as at least as direct as `least`.
    fn apply(&mut self, rule: &WarningRule, least: Precedence) {
        for topic in Topic::iter() {
            let Some(precedence) = rule.precedence(topic).map(|own| own.max(least)) else {
                continue;
            };
            let treatment = &mut self.current[topic as usize];
            treatment.is_error = rule.is_error.unwrap_or(treatment.is_error);
            if let Some(shown) = rule.shown.filter(|_| precedence >= treatment.precedence) {
                treatment.shown = shown;
                treatment.precedence = precedence;
            }
        }
    }

    /// Nothing, if the warning is not shown.
    pub fn severity(&self, topic: Option<Topic>) -> Option<Severity> {
        let unnamed = Treatment::usual(self.warnings);
        let Treatment {
            shown, is_error, ..
        } = topic.map_or(unnamed, |topic| self.current[topic as usize]);
        (shown && self.warnings != Warnings::Off).then_some(if is_error {
            Severity::Error
        } else {
            Severity::Warning
        })
    }
}
