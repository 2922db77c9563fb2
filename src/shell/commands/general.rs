//! Commands about the shell and the store as a whole.

use jiff::tz::TimeZone;
use nix::unistd::{Group, User};

use crate::error::{Result, fail};
use crate::model::text::Printable;
use crate::model::{Filter, Scope};
use crate::shell::Value;
use crate::shell::session::Call;

const HELP: &str = include_str!("help.txt");
const INTRODUCTION: &str = "Commands take Ruby's literals, between commas: 'text', \"\\xFF\", 12, true, [arrays] and {KEY => value}.\n\
    For more about a command or a group, type such as: help 'scan'\n";

pub fn help(call: &mut Call<'_>) -> Result<()> {
    let topic = call.arguments.optional("the topic", Value::into_string)?;
    call.arguments.finish()?;
    call.reply.started = None;
    let groups = || HELP.split("# ").filter_map(|group| group.trim_end().split_once("\n\n"));
    let name_of = |paragraph: &'static str| paragraph.split([' ', ';', '\n']).next().unwrap_or_default();
    match topic {
        Some(topic) if let Some((_, paragraphs)) = groups().find(|(group, _)| *group == topic) => {
            call.reply.line(paragraphs)
        }
        Some(topic) => {
            let name = super::find(&Printable(topic.as_bytes()).to_string())?.name;
            HELP.trim_end()
                .split("\n\n")
                .filter(|paragraph| name_of(paragraph) == name)
                .for_each(|paragraph| call.reply.line(paragraph));
        }
        None => {
            call.reply.line(format_args!("{INTRODUCTION}\nCOMMAND GROUPS:"));
            for (group, paragraphs) in groups() {
                let names: Vec<_> = paragraphs.split("\n\n").map(name_of).collect();
                call.reply.line(format_args!("  Group name: {group}\n  Commands: {}\n", names.join(", ")));
            }
        }
    }
    Ok(())
}

pub fn status(call: &mut Call<'_>) -> Result<()> {
    let format = call.arguments.optional("the format", Value::into_string)?;
    call.arguments.finish()?;
    let metrics = match format.as_deref() {
        None | Some("summary") => Vec::new(),
        Some("simple" | "detailed") => call.db.metrics(),
        Some(_) => fail!(Unsupported, "status takes 'summary', 'simple' or 'detailed'"),
    };
    let regions = call.db.regions(&Scope::default())?.len();
    call.reply.line(format_args!(
        "1 active master, 0 backup masters, 1 servers, 0 dead, {regions}.0000 average load"
    ));
    metrics.iter().for_each(|metric| call.reply.line(format_args!("    {}={}", metric.name, metric.value)));
    Ok(())
}

pub fn version(call: &mut Call<'_>) -> Result<()> {
    call.arguments.finish().map(|()| call.reply.line(concat!("2.6, cellfs ", env!("CARGO_PKG_VERSION"))))
}

pub fn whoami(call: &mut Call<'_>) -> Result<()> {
    call.arguments.finish()?;
    let user = User::from_uid(call.session.uid.into()).ok().flatten();
    let group = user.as_ref().and_then(|user| Group::from_gid(user.gid).ok()?);
    call.reply
        .line(format_args!("{} (auth:SIMPLE)", user.map_or(call.session.uid.to_string(), |user| user.name)));
    group.into_iter().for_each(|group| call.reply.line(format_args!("    groups: {}", group.name)));
    Ok(())
}

pub fn show_filters(call: &mut Call<'_>) -> Result<()> {
    call.arguments.finish().map(|()| Filter::names().for_each(|name| call.reply.line(name)))
}

pub fn set_output(call: &mut Call<'_>) -> Result<()> {
    let (mut options, mut printer) = (call.arguments.options()?, call.session.printer.clone());
    printer.epoch = options.take("EPOCH", Value::into_flag)?.unwrap_or(printer.epoch);
    printer.width = options
        .take("WIDTH", Value::into_integer)?
        .map_or(printer.width, |width| width.clamp(0, 10_000) as usize);
    if let Some(name) = options.take("TIME_ZONE", Value::into_string)? {
        let Ok(zone) = TimeZone::get(&name).or_else(|_| TimeZone::posix(&name)) else {
            fail!(Invalid, "unknown time zone '{}'", Printable(name.as_bytes()));
        };
        printer.zone = Some(zone);
    }
    options.finish(&[])?;
    (call.session.printer, call.reply.started) = (printer, None);
    Ok(())
}

/// It is for whoever reads the script to stop.
pub fn exit(call: &mut Call<'_>) -> Result<()> {
    call.reply.started = None;
    match call.arguments.optional("the exit status", Value::into_integer)? {
        None | Some(0) => Ok(()),
        Some(status) => fail!(Cancelled, "the script ended with exit {status}"),
    }
}
