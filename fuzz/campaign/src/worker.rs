//! Worker processes, from both ends of their pipes: a job goes in and a reply comes out, each a line of JSON.
//!
//! A worker lives through many jobs, to keep its caches. If vouch crashes or hangs in one, that is
//! the finding of the program in hand, and another worker takes its place.

use crate::Plan;
use crate::compile::Provers;
use crate::job::{Job, Reply};
use crate::outcome::{FAILED, GENERATOR_FAILED, SeedOutcome};
use crate::seed_test::SeedTest;
use rustix::process::{self as sys, Pid, Resource, Rlimit, Signal};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::Sender;
use std::time::Duration;
use vouch_driver::{Error, OUT_OF_MEMORY, Scratch, TrackedChild};
use vouch_finding::{Finding, FindingKind, Record};

/// For vouch's own work on one program.
const CPU_TIME: Duration = Duration::from_secs(600);
const WRITABLE_MEMORY: u64 = 8 << 30;
/// How many jobs a worker does, which bounds its caches.
const LIFETIME: u32 = 2000;
/// In a worker's scratch folder: the folder of the program in hand, and what the worker has
/// printed.
const IN_HAND: &str = "program";
const MESSAGES: &str = "messages.txt";

/// An error is the machine's fault.
type Answer = Result<Reply, String>;

/// Makes this process a worker of the campaign whose process id is `parent`. It does each job
/// that comes on standard input, and returns when that closes. It is killed if the campaign dies.
pub fn serve(plan: &Plan, parent: i32) -> Result<(), vouch_prove::Error> {
    let provers = plan.proved.as_deref().map(Provers::new).transpose()?;
    Ok(serve_with(plan, provers.as_ref(), parent)?)
}

fn serve_with(plan: &Plan, provers: Option<&Provers>, parent: i32) -> Result<(), Error> {
    let failed = |cause: io::Error| Error::io("worker", cause);
    sys::set_parent_process_death_signal(Some(Signal::KILL))
        .map_err(|cause| failed(cause.into()))?;
    if sys::getppid() != Pid::from_raw(parent) {
        return Err(Error::Usage("a worker's campaign has ended".into()));
    }
    for (resource, most) in [(Resource::Data, WRITABLE_MEMORY), (Resource::Core, 0)] {
        let old = sys::getrlimit(resource);
        let current = Some(old.current.map_or(most, |current| current.min(most)));
        sys::setrlimit(resource, Rlimit { current, ..old })
            .map_err(|cause| failed(cause.into()))?;
    }
    let scratch = std::env::temp_dir().join(IN_HAND);
    for line in io::stdin().lines() {
        let job: Job = line
            .and_then(|line| Ok(serde_json::from_str(&line)?))
            .map_err(failed)?;
        vouch_process::start_cpu_timer(CPU_TIME).map_err(failed)?;
        fs::create_dir(&scratch).map_err(|cause| Error::io(&scratch, cause))?;
        let answer: Answer = match job.run(plan, provers, &scratch) {
            // The machine's load is no reason to end a campaign.
            Err(error @ vouch_prove::Error::OutOfTime(_)) => {
                Ok(Reply::Undecided(error.to_string()))
            }
            reply => reply.map_err(|error| error.to_string()),
        };
        fs::remove_dir_all(&scratch).map_err(|cause| Error::io(&scratch, cause))?;
        let json = serde_json::to_string(&answer).expect("every key is a string");
        writeln!(io::stdout(), "{json}").map_err(failed)?;
    }
    Ok(())
}

/// A worker has answered, or has died.
pub(crate) struct Event {
    /// Its [`Worker::id`].
    pub worker: u32,
    /// Its line of JSON, or none if it died.
    pub reply: Option<String>,
}

/// A worker process, as the campaign sees it.
pub(crate) struct Worker {
    /// Before the folder, so that it has ended when that is removed.
    child: TrackedChild,
    jobs: ChildStdin,
    scratch: Scratch,
    done: u32,
}

impl Worker {
    /// `command` must come to [`serve`]. The worker's events carry its [`Worker::id`].
    pub fn spawn(
        mut command: Command,
        scratch: &Path,
        events: Sender<Event>,
    ) -> Result<Worker, Error> {
        let failed = |cause| Error::io(scratch, cause);
        let scratch = Scratch::within(scratch, "worker-")?;
        let messages = File::create(scratch.path().join(MESSAGES)).map_err(failed)?;
        // Its own group keeps Ctrl-C from it. The locale keeps tools' complaints of a full disk
        // recognisable.
        command
            .env("TMPDIR", scratch.path())
            .env("LC_ALL", "C")
            .process_group(0);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(messages);
        let mut child = TrackedChild::spawn(&mut command)
            .map_err(|cause| Error::io(command.get_program(), cause))?;
        let id = child.id();
        let (jobs, replies) = child.take_pipes().expect("both are piped");
        let mut replies = BufReader::new(replies);
        let relay = move || {
            let mut line = String::new();
            while replies.read_line(&mut line).is_ok() && line.ends_with('\n') {
                let _ = events.send(Event {
                    worker: id,
                    reply: Some(std::mem::take(&mut line)),
                });
            }
            let _ = events.send(Event {
                worker: id,
                reply: None,
            });
        };
        let started = std::thread::Builder::new().spawn(relay);
        started.map_err(|cause| Error::Usage(format!("cannot start a thread: {cause}")))?;
        Ok(Worker {
            child,
            jobs,
            scratch,
            done: 0,
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn assign(&mut self, job: &Job) {
        let json = serde_json::to_string(job).expect("every key is a string");
        // If it has died, an event will say so.
        let _ = self.jobs.write_all(format!("{json}\n").as_bytes());
    }

    /// What came of its job, and the worker itself if it can take another.
    pub fn finish(
        mut self,
        job: &Job,
        reply: Option<String>,
        plan: &Plan,
    ) -> Result<(Reply, Option<Worker>), Error> {
        let Some(reply) = reply else {
            return Ok((self.after_death(job, plan)?, None));
        };
        let answer: Answer =
            serde_json::from_str(&reply).map_err(|cause| Error::io("worker", cause.into()))?;
        self.done += 1;
        Ok((
            answer.map_err(Error::Usage)?,
            (self.done < LIFETIME).then_some(self),
        ))
    }

    fn after_death(&mut self, job: &Job, plan: &Plan) -> Result<Reply, Error> {
        let finding = self.post_mortem()?;
        let Job::Test(recipe) = job else {
            return Ok(Reply::Undecided(finding.detail));
        };
        let outcome = match fs::read(self.scratch.path().join(IN_HAND).join(Record::PROGRAM)) {
            Ok(program) => {
                let record = SeedTest { plan, recipe }.setup().record(&finding)?;
                SeedOutcome::new(recipe, FAILED, String::new()).with_finding(record, program)
            }
            Err(_) => SeedOutcome::new(recipe, GENERATOR_FAILED, finding.detail),
        };
        Ok(Reply::Tested(outcome.into()))
    }

    /// What the worker died of.
    fn post_mortem(&mut self) -> Result<Finding, Error> {
        const CRASHES: [Signal; 5] = [
            Signal::ABORT,
            Signal::SEGV,
            Signal::BUS,
            Signal::ILL,
            Signal::FPE,
        ];
        const PANICKED: i32 = 101;
        let status = self
            .child
            .wait()
            .map_err(|cause| Error::io("worker", cause))?;
        let messages = fs::read(self.scratch.path().join(MESSAGES)).unwrap_or_default();
        let messages = String::from_utf8_lossy(&messages);
        let last_words = Vec::from_iter(messages.lines());
        let last_words = last_words[last_words.len().saturating_sub(5)..].join("\n");
        let is = |signal: &Signal| status.signal() == Some(signal.as_raw());
        let finding = if is(&Signal::PROF) {
            let seconds = CPU_TIME.as_secs();
            let detail = format!("vouch itself took over {seconds} seconds of CPU time");
            Finding::fatal(FindingKind::Hang, detail)
        } else if messages.ends_with(OUT_OF_MEMORY) {
            Finding::fatal(
                FindingKind::InternalError,
                "vouch itself ran out of memory".into(),
            )
        } else if CRASHES.iter().any(is) || status.code() == Some(PANICKED) {
            let detail = format!("vouch itself crashed with {status}\n{last_words}");
            Finding::fatal(FindingKind::InternalError, detail.trim_end().into())
        } else {
            // Someone else ended it, which says nothing of the program.
            let message = format!("a worker ended with {status}\n{last_words}");
            return Err(Error::Usage(message.trim_end().into()));
        };
        Ok(finding)
    }
}
