//! Runs `ffmpeg` or `ffprobe` as a child that cannot outlive us, and hears its complaints.

use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::process::{self, ChildStderr, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use super::Fault;
use super::bytes::widen_pipe;

/// A damaged stream draws a complaint for each frame. The first few tell the story.
const MAX_COMPLAINTS: usize = 4;
const MAX_LINE: u64 = 4096;

/// Errors that decoders report of sound streams, such as those cut at an open GOP.
const HARMLESS: [&str; 5] = [
    "mmco: unref short failure",
    "co located POCs unavailable",
    "number of reference frames",
    "illegal short term buffer state",
    "SEI",
];

/// Writes a child's input.
pub type Feed = Box<dyn FnOnce(&mut ChildStdin) -> Result<(), Fault> + Send>;

/// What a child's log holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Log {
    /// Errors alone.
    Errors,
    /// Also what FFmpeg logs as information. Before 6.1, that is its only sure sign of concealed
    /// damage: the flag that `-xerror` looks at is set in a race between threads.
    Decoding,
}

struct Complaint {
    text: String,
    is_damage: bool,
}

pub struct Child {
    process: process::Child,
    feeder: Option<JoinHandle<Result<(), Fault>>>,
    complaints: Receiver<Complaint>,
    heard: Vec<Complaint>,
    /// How many of those have been passed on.
    told: usize,
}

impl Child {
    /// `program`, with no input, and with no way to the network for a playlist.
    pub fn command(program: &str, log: Log) -> Command {
        let mut command = Command::new(program);
        let level = if log == Log::Errors { "level+error" } else { "level+info" };
        command.args(["-hide_banner", "-loglevel", level, "-protocol_whitelist", "file,pipe"]);
        command.env("AV_LOG_FORCE_NOCOLOR", "1").env_remove("AV_LOG_FORCE_COLOR");
        // Huge pages spare a decoder most of its page faults. Other C libraries ignore this.
        if std::env::var_os("GLIBC_TUNABLES").is_none() {
            command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        }
        command.stdin(Stdio::null()).stderr(Stdio::piped());
        die_with_this_thread(&mut command);
        command
    }

    /// Starts a [`Self::command`], and gives its output.
    pub fn spawn(
        mut command: Command,
        log: Log,
        feed: Option<Feed>,
    ) -> Result<(Self, PipeReader), Fault> {
        if feed.is_some() {
            command.stdin(Stdio::piped());
        }
        let output = redirect_output(&mut command)?;
        let ((started, start), (complain, complaints)) = (mpsc::channel(), mpsc::channel());
        // The thread that reads the log lasts as long as the child, so it is the parent.
        thread::Builder::new().name("vmaf-log".into()).spawn(move || {
            let mut process = command.spawn();
            // It holds the child's end of the output, which would then never end.
            drop(command);
            let stderr = process.as_mut().ok().and_then(|process| process.stderr.take());
            let id = process.as_ref().map_or(0, process::Child::id);
            if let (Ok(()), Some(stderr)) = (started.send(process), stderr) {
                follow_log(stderr, log, &complain);
                drop(complain);
                await_exit(id);
            }
        })?;
        let mut process = start.recv().map_err(io::Error::other)?.map_err(Fault::NoFfmpeg)?;
        let input = process.stdin.take();
        let mut child = Self { process, feeder: None, complaints, heard: Vec::new(), told: 0 };
        if let Some((feed, mut pipe)) = feed.zip(input) {
            widen_pipe(&pipe);
            child.feeder = Some(thread::Builder::new().spawn(move || feed(&mut pipe))?);
        }
        Ok((child, output))
    }

    /// Runs a [`Self::command`] to its end, and gives all that it wrote.
    pub fn output(command: Command, feed: Option<Feed>) -> Result<Vec<u8>, Fault> {
        let ((mut child, mut output), mut bytes) =
            (Self::spawn(command, Log::Errors, feed)?, vec![]);
        output.read_to_end(&mut bytes)?;
        child.wait()?;
        // Matroska's demuxer takes a cut in mid-frame for the end, and logs it just once.
        let is_cut = child.heard.iter().any(|said| said.text.starts_with("File ended prematurely"));
        if is_cut { Err(Fault::Damaged(child.said())) } else { Ok(bytes) }
    }

    /// The harmless errors that it has logged since the last call.
    pub fn new_warnings(&mut self) -> Vec<String> {
        let new = &self.heard[std::mem::replace(&mut self.told, self.heard.len())..];
        new.iter().filter(|said| !said.is_damage).map(|said| said.text.clone()).collect()
    }

    /// Fails if it has reported damage so far.
    pub fn check(&mut self) -> Result<(), Fault> {
        self.heard.extend(self.complaints.try_iter());
        match self.heard.iter().any(|said| said.is_damage) {
            true => Err(Fault::Damaged(self.said())),
            false => Ok(()),
        }
    }

    /// Says whether all went well. Its output must have ended.
    pub fn finish(&mut self) -> Result<(), Fault> {
        self.wait()?;
        self.check()
    }

    /// Ends it early, and says whether all was well with the frames that it wrote.
    pub fn stop(&mut self) -> Result<(), Fault> {
        if self.process.try_wait()?.is_none() {
            self.process.kill()?;
        }
        self.heard.extend(self.complaints.iter());
        self.check()
    }

    fn wait(&mut self) -> Result<(), Fault> {
        self.heard.extend(self.complaints.iter());
        let status = self.process.wait()?;
        // One that failed may have left its feeder waiting for input.
        let feeder = self.feeder.take().filter(|feeder| status.success() || feeder.is_finished());
        match feeder.map(JoinHandle::join) {
            // It may stop reading once it has what it needs, as it does with an image.
            Some(Ok(Err(Fault::Io(error)))) if error.kind() == io::ErrorKind::BrokenPipe => {}
            Some(Ok(fed)) => fed?,
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            None => {}
        }
        match self.said() {
            _ if status.success() => Ok(()),
            said if said.is_empty() => Err(Fault::Ffmpeg(status.to_string())),
            said if said.contains("corrupt") => Err(Fault::Damaged(said)),
            said => Err(Fault::Ffmpeg(said)),
        }
    }

    fn said(&self) -> String {
        self.heard.iter().map(|said| said.text.as_str()).collect::<Vec<_>>().join("; ")
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A socket moves frames for a third less than a pipe, whose two ends copy under one lock.
#[cfg(target_os = "linux")]
fn redirect_output(command: &mut Command) -> io::Result<PipeReader> {
    use std::os::{fd::OwnedFd, unix::net::UnixStream};
    let (ours, theirs) = UnixStream::pair()?;
    command.stdout(OwnedFd::from(theirs));
    Ok(OwnedFd::from(ours).into())
}

#[cfg(not(target_os = "linux"))]
fn redirect_output(command: &mut Command) -> io::Result<PipeReader> {
    let (ours, theirs) = io::pipe()?;
    command.stdout(theirs);
    Ok(ours)
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn die_with_this_thread(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    let arrange = || Ok(set_parent_process_death_signal(Some(Signal::KILL))?);
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, arrange) };
}

/// Elsewhere a child ends at its next write.
#[cfg(not(target_os = "linux"))]
fn die_with_this_thread(_: &mut Command) {}

/// Keeps the parent thread until the child has its own exit status, and leaves that unread.
#[cfg(target_os = "linux")]
fn await_exit(id: u32) {
    use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
    if let Some(pid) = Pid::from_raw(id.cast_signed()) {
        let _ = waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    }
}

#[cfg(not(target_os = "linux"))]
fn await_exit(_: u32) {}

fn follow_log(stderr: ChildStderr, log: Log, complaints: &Sender<Complaint>) {
    let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
    // The file's name and tags come first, and could imitate any line. So until decoding starts,
    // a line can explain a failure, but is never the cause of one.
    let (mut is_decoding, mut before) = (false, Vec::new());
    let mut room = [MAX_COMPLAINTS; 2];
    while stderr.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).is_ok_and(|len| len > 0) {
        let text = String::from_utf8_lossy(&line);
        if log == Log::Decoding && text.trim_end() == "[info] Stream mapping:" {
            (is_decoding, before) = (true, Vec::new());
        } else if let Some(text) = complaint_in(&text, is_decoding) {
            let is_damage = is_decoding && !HARMLESS.iter().any(|words| text.contains(words));
            let (complaint, room) =
                (Complaint { text: text.to_owned(), is_damage }, &mut room[usize::from(is_damage)]);
            if !is_decoding {
                before.extend((before.len() < MAX_COMPLAINTS).then_some(complaint));
            } else if *room > 0 {
                *room -= 1;
                let _ = complaints.send(complaint);
            }
        }
        line.clear();
    }
    before.into_iter().for_each(|complaint| drop(complaints.send(complaint)));
}

/// A line is any number of `[speaker]`, then `[level]`, then text.
fn complaint_in(line: &str, is_decoding: bool) -> Option<&str> {
    let mut rest = line.trim_end();
    while let Some((label, text)) = rest.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
        match label {
            "error" | "fatal" | "panic" => return Some(text.trim()),
            "info" => {
                return Some(text).filter(|text| is_decoding && text.starts_with("concealing "));
            }
            "warning" => return None,
            _ => rest = text,
        }
    }
    // A line with no level is not FFmpeg's own: it comes from the loader or from a wrapper script.
    Some(rest).filter(|text| !is_decoding && !text.is_empty() && !text.starts_with([' ', '[']))
}

#[cfg(test)]
mod tests {
    use super::complaint_in;

    #[test]
    fn only_a_lines_own_level_counts() {
        for (line, complaint) in [
            ("[h264 @ 0x5] [error] bad block\n", Some("bad block")),
            ("[vist#0:0 @ 0x1] [dec @ 0x2] [fatal] corrupt\n", Some("corrupt")),
            ("[h264 @ 0x5] [info] concealing 9 DC errors\n", Some("concealing 9 DC errors")),
            ("[info]     title : [error] File ended prematurely\n", None),
            ("[warning] [error] in a name\n", None),
        ] {
            assert_eq!(complaint_in(line, true), complaint, "{line}");
        }
    }
}
