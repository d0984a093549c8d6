//! The flags of gcc's that commands other than `vouch cc` take, in a form that clap can read.

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};

/// gcc's own flags, in the order given, since that matters between `-D` and `-U`.
pub struct GccFlags(pub Vec<String>);

/// The hidden option that carries any flag of a [pasted line](crate::pasted_line).
pub const CARRIER: &str = "gcc-flag";

/// A flag to which a value is joined, as help and completions show it.
struct ValueFlag {
    /// As gcc spells it.
    flag: &'static str,
    value_name: &'static str,
    help: &'static str,
}

const VALUE_FLAGS: [ValueFlag; 7] = [
    ValueFlag {
        flag: "-I",
        value_name: "DIR",
        help: "Search this folder for headers",
    },
    ValueFlag {
        flag: "-D",
        value_name: "NAME[=BODY]",
        help: "Define a macro",
    },
    ValueFlag {
        flag: "-U",
        value_name: "NAME",
        help: "Undefine a macro",
    },
    ValueFlag {
        flag: "-O",
        value_name: "LEVEL",
        help: "-O0 to -O3, or -Os [default: -O2; diff and fuzz build at -O0 too]",
    },
    ValueFlag {
        flag: "-f",
        value_name: "FLAG",
        help: "Any that `vouch cc` takes, such as -fwrapv, -fno-strict-aliasing, -fno-PASS or -ftime-report",
    },
    ValueFlag {
        flag: "-m",
        value_name: "FLAG",
        help: "Any that `vouch cc` takes, such as -mno-strict-align",
    },
    ValueFlag {
        flag: "-std=",
        value_name: "STANDARD",
        help: "The C standard, also as -std=STANDARD [default: gnu17]",
    },
];

impl Args for GccFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        let with_values = VALUE_FLAGS.map(
            |ValueFlag {
                 flag,
                 value_name,
                 help,
             }| {
                let arg = Arg::new(flag)
                    .value_name(value_name)
                    .help(help)
                    .action(ArgAction::Append);
                let arg = arg.value_parser(NonEmptyStringValueParser::new());
                if flag == "-std=" {
                    arg.long("std")
                } else {
                    arg.short(flag.chars().nth(1))
                }
            },
        );
        let carrier = Arg::new(CARRIER)
            .long(CARRIER)
            .hide(true)
            .action(ArgAction::Append);
        command.args(with_values).arg(carrier).arg(
            Arg::new("-w")
                .short('w')
                .help("Show no warnings")
                .action(ArgAction::Count),
        )
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for GccFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<GccFlags, clap::Error> {
        let mut flags = Vec::new();
        // Of the flags that clap knows by name, only `--std` reaches it in that form.
        for (id, prefix) in [(CARRIER, ""), ("-std=", "-std=")] {
            let values = matches
                .get_many::<String>(id)
                .unwrap_or_default()
                .map(|value| format!("{prefix}{value}"));
            flags.extend(matches.indices_of(id).unwrap_or_default().zip(values));
        }
        flags.sort();
        Ok(GccFlags(flags.into_iter().map(|(_, flag)| flag).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
