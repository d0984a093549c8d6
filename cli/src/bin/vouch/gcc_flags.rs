//! The flags of gcc's that commands other than `vouch cc` take, in a form that clap can read.

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use std::ffi::OsString;
use std::path::Path;

/// gcc's own flags, in the order given, since that matters between `-D` and `-U`.
pub struct GccFlags(pub Vec<String>);

/// A flag to which a value is joined.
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
        command.args(with_values).arg(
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
        for ValueFlag { flag, .. } in VALUE_FLAGS {
            let values = matches
                .get_many::<String>(flag)
                .unwrap_or_default()
                .map(|value| format!("{flag}{value}"));
            flags.extend(matches.indices_of(flag).unwrap_or_default().zip(values));
        }
        flags.extend((matches.get_count("-w") > 0).then(|| (0, "-w".into())));
        flags.sort();
        Ok(GccFlags(flags.into_iter().map(|(_, flag)| flag).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// Respells the two flags of gcc's that clap cannot read, and the names of `vouch cc` that are one
/// word.
pub fn respell(mut args: Vec<OsString>) -> Vec<OsString> {
    let program = args.first().and_then(|path| Path::new(path).file_name());
    if program.is_some_and(|name| name == "vouch-cc" || name == "vouch cc") {
        args.splice(..1, ["vouch".into(), "cc".into()]);
    }
    for arg in args.iter_mut().take_while(|arg| *arg != "--") {
        match arg.to_str() {
            Some("-O") => *arg = "-O1".into(),
            Some(flag) if flag.starts_with("-std=") => *arg = format!("-{flag}").into(),
            _ => {}
        }
    }
    args
}
