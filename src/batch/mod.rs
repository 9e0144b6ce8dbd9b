//! Many pairs in one process.
//!
//! A [`Batch`] puts pairs that share a reference into *groups*, and scores each group as one
//! comparison, several at once. Its caller's thread keeps the *books*: the entries so far, the
//! *journal* from which a later run resumes, and the summary files.

mod books;
mod delegate;
mod journal;
mod list;
mod pair;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use indexmap::IndexMap;

pub use delegate::{Delegate, Returned};
pub use pair::Pair;

use crate::compare::Machine;
use crate::memory::lock;
use crate::{Cancellation, Comparison, ComparisonError, EncodeResult, Error};
use crate::{Gate, Outcome, Results, Source, SummaryFormat};
use books::Books;
use journal::Stamp;

/// The most pairs in a group, and the fewest groups, so that an interruption loses little.
const GROUP_SIZE: usize = 8;
const LEAST_GROUPS: usize = 8;

type Setting<'a, T> = Box<dyn Fn(T) -> T + Send + Sync + 'a>;

/// A pair's place, with its outcome or the reason why it has none.
type Scored = (usize, Result<Outcome, String>);

/// Scores many pairs side by side, with one start of the GPU. A pair that fails does not stop the
/// others: its entry in the [`Results`] has the error.
///
/// ```no_run
/// use vmaf::{Batch, Pair, feature::Psnr};
///
/// let results = Batch::new(Pair::read_list("pairs.csv")?)
///     .comparisons(|comparison| comparison.feature(Psnr::default()))
///     .journal("pairs.resume", "")
///     .summary("summary.csv")
///     .run()?;
/// print!("{results}");
/// # Ok::<(), vmaf::ComparisonError>(())
/// ```
#[must_use]
pub struct Batch<'a> {
    pairs: Vec<Pair>,
    references: Setting<'a, Source>,
    encodes: Setting<'a, Source>,
    comparisons: Setting<'a, Comparison>,
    gates: Vec<Gate>,
    journal: Option<(PathBuf, String)>,
    summaries: Vec<PathBuf>,
    cancellation: Cancellation,
}

/// A pair that has had its turn, from [`Batch::run_with`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Finished<'a> {
    /// Its place among the batch's [`pairs`](Batch::pairs).
    pub place: usize,
    /// The pair.
    pub pair: &'a Pair,
    /// Its results, or its error. The hull is not known yet.
    pub entry: &'a EncodeResult,
    /// All its scores, unless it has failed or comes from the journal.
    pub outcome: Option<&'a Outcome>,
}

impl<'a> Batch<'a> {
    /// With the defaults of a [`Comparison`].
    pub fn new(pairs: impl IntoIterator<Item = Pair>) -> Self {
        Self {
            pairs: pairs.into_iter().collect(),
            references: Box::new(|source| source),
            encodes: Box::new(|source| source),
            comparisons: Box::new(|comparison| comparison),
            gates: Vec::new(),
            journal: None,
            summaries: Vec::new(),
            cancellation: Cancellation::new(),
        }
    }

    /// Says how each reference is read: its raw format, track, filter and so on.
    pub fn references(self, setting: impl Fn(Source) -> Source + Send + Sync + 'a) -> Self {
        Self { references: Box::new(setting), ..self }
    }

    /// The same for each encode.
    pub fn encodes(self, setting: impl Fn(Source) -> Source + Send + Sync + 'a) -> Self {
        Self { encodes: Box::new(setting), ..self }
    }

    /// Gives every comparison the same models and other settings, and must add no encode. The
    /// number of threads is that of the whole batch.
    pub fn comparisons(
        self,
        setting: impl Fn(Comparison) -> Comparison + Send + Sync + 'a,
    ) -> Self {
        Self { comparisons: Box::new(setting), ..self }
    }

    /// Adds gates, by which each encode is judged.
    pub fn gates(mut self, gates: impl IntoIterator<Item = Gate>) -> Self {
        self.gates.extend(gates);
        self
    }

    /// Keeps each pair's results in this file as it finishes, and takes those that are there already,
    /// if the videos, the settings and `purpose` are unchanged. `purpose` stands for whatever the
    /// caller makes of an outcome, such as a log. The file is removed once every pair is scored.
    pub fn journal(self, path: impl Into<PathBuf>, purpose: impl Into<String>) -> Self {
        Self { journal: Some((path.into(), purpose.into())), ..self }
    }

    /// Adds a file to which the results are [saved](Results::save), as they come and at the end.
    pub fn summary(mut self, path: impl Into<PathBuf>) -> Self {
        self.summaries.push(path.into());
        self
    }

    /// Lets `cancellation` stop it.
    pub fn cancellation(self, cancellation: &Cancellation) -> Self {
        Self { cancellation: cancellation.clone(), ..self }
    }

    /// Puts a pair for each [variant](Source::variants) in the place of a master playlist, as
    /// [`run`](Self::run) does.
    pub fn with_variants(mut self) -> Self {
        let spread = |pair: Pair| {
            // A playlist that cannot be read fails in its turn.
            let variants = self.sources(&pair)[1].variants().unwrap_or_default();
            pair.spread(&variants)
        };
        self.pairs = self.pairs.iter().cloned().flat_map(spread).collect();
        self
    }

    /// The pairs, in the order of their results.
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    /// Scores the pairs. It fails only for a cause that concerns them all, such as a bad model.
    pub fn run(self) -> Result<Results, ComparisonError> {
        self.run_with(|_| Ok(()))
    }

    /// The same, and shows `observer` each pair as it finishes, on this thread. An error of the
    /// observer's stops the batch, and that pair does not count as finished.
    pub fn run_with<E: From<ComparisonError>>(
        self,
        observer: impl FnMut(Finished) -> Result<(), E>,
    ) -> Result<Results, E> {
        self.run_on(None, observer)
    }

    /// The same, with the scoring left to `delegate` if there is one.
    pub fn run_on<E: From<ComparisonError>>(
        mut self,
        delegate: Option<&mut dyn Delegate>,
        mut observer: impl FnMut(Finished) -> Result<(), E>,
    ) -> Result<Results, E> {
        self = self.with_variants();
        let mut pattern = (self.comparisons)(Comparison::new("").encode(""));
        if delegate.is_some() {
            // Any GPU that is asked for is the delegate's.
            pattern = pattern.backend(crate::Backend::Cpu);
        }
        pattern.check_gates(&self.gates)?;
        let machine = Machine::new(&pattern)?;
        let mut books = self.books(&pattern)?;
        for (place, (pair, entry)) in self.pairs.iter().zip(&mut books.entries).enumerate() {
            if let Some(entry) = entry {
                *entry = pair.label(std::mem::take(entry));
                observer(Finished { place, pair, entry, outcome: None })?;
            }
        }
        let groups = self.groups(&books, delegate.is_none().then(|| machine.seats()));
        let mut take = |scored: Option<Scored>| -> Result<(), E> {
            if let Some((place, outcome)) = scored {
                let (pair, entry) = (&self.pairs[place], self.entry(place, &outcome));
                observer(Finished { place, pair, entry: &entry, outcome: outcome.as_ref().ok() })?;
                books.enter(place, entry)?;
            }
            Ok(books.save(false)?)
        };
        for (place, pair) in self.pairs.iter().enumerate() {
            take(pair.flaw.clone().map(|flaw| (place, Err(flaw))))?;
        }
        let ended = match delegate {
            Some(delegate) => self.hand_over(delegate, groups, take),
            None => self.score(&machine, groups, take),
        };
        match ended {
            Ok(()) => Ok(books.close()?),
            Err(error) => books.save(true).map_err(E::from).and(Err(error)),
        }
    }

    fn sources(&self, pair: &Pair) -> [Source; 2] {
        let [reference, encode] = pair.sources();
        let encode = (self.encodes)(encode);
        let track = pair.track.or(encode.chosen_track());
        [(self.references)(reference), encode.track(track)]
    }

    fn books(&self, pattern: &Comparison) -> Result<Books, ComparisonError> {
        let mut formats = self.summaries.iter().map(SummaryFormat::of_path);
        formats
            .try_for_each(|format| format.map(drop).map_err(ComparisonError::of("bad summary")))?;
        let (path, purpose) = self.journal.clone().unzip();
        let (version, settings) = (env!("CARGO_PKG_VERSION"), pattern.settings_in_full()?);
        let settings = format!("{version} {settings} {:?} {purpose:?}", self.gates);
        let stamp = |pair: &Pair| {
            (path.is_some() && pair.flaw.is_none())
                .then(|| Stamp::new(&settings, &self.sources(pair)))?
        };
        Books::open(self.pairs.iter().map(stamp).collect(), path.as_deref(), self.summaries.clone())
    }

    /// The places of the pairs that are still to be scored. A group decodes its reference once.
    /// Groups are kept small enough to fill any `seats`.
    fn groups(&self, books: &Books, seats: Option<usize>) -> Vec<Vec<usize>> {
        let is_due = |&at: &usize| books.entries[at].is_none() && self.pairs[at].flaw.is_none();
        let due: Vec<_> = (0..self.pairs.len()).filter(is_due).collect();
        let size = seats.map_or(GROUP_SIZE, |seats| due.len() / seats.max(LEAST_GROUPS));
        let size = size.clamp(1, GROUP_SIZE);
        let mut titles: IndexMap<_, Vec<_>> = IndexMap::new();
        for place in due {
            let [reference, _] = self.pairs[place].paths();
            titles.entry(reference).or_default().push(place);
        }
        titles.values().flat_map(|places| places.chunks(size)).map(Vec::from).collect()
    }

    /// Gives `take` each pair as it finishes, and nothing many times a second in between.
    fn score<E: From<ComparisonError>>(
        &self,
        machine: &Machine,
        groups: Vec<Vec<usize>>,
        mut take: impl FnMut(Option<Scored>) -> Result<(), E>,
    ) -> Result<(), E> {
        let workers = machine.seats().min(groups.len());
        machine.expect(groups.len());
        let (queue, stop) = (&Mutex::new(groups.into_iter()), &Cancellation::new());
        thread::scope(|scope| {
            let (sender, finished) = mpsc::sync_channel(workers);
            let start = |_| {
                let sender = sender.clone();
                let work = move || {
                    let next = || lock(queue).next().filter(|_| !stop.is_cancelled());
                    std::iter::from_fn(next)
                        .for_each(|g| self.score_group(machine, &g, stop, &sender));
                };
                thread::Builder::new().name("vmaf-batch".into()).spawn_scoped(scope, work).err()
            };
            // Any one worker can do it all.
            let mut refusals: Vec<_> = (0..workers).filter_map(start).collect();
            if let Some(cause) = refusals.pop().filter(|_| refusals.len() + 1 == workers) {
                let cause = Error::system("start a thread", cause);
                return Err(ComparisonError::of("cannot score the pairs")(cause).into());
            }
            drop(sender);
            let _stop = StopOnDrop(stop);
            while !self.cancellation.is_cancelled() {
                match finished.recv_timeout(Duration::from_millis(20)) {
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                    scored => take(scored.ok())?,
                }
            }
            Err(ComparisonError::Cancelled.into())
        })
    }

    /// If a group fails, each of its pairs is tried alone, to find which are at fault.
    fn score_group(
        &self,
        machine: &Machine,
        group: &[usize],
        stop: &Cancellation,
        finished: &SyncSender<Scored>,
    ) {
        let outcomes = catch_unwind(AssertUnwindSafe(|| self.compare(machine, group, stop)));
        let outcomes =
            outcomes.unwrap_or_else(|_| Err(Error::Internal("a panic".into()).to_string()));
        // Nobody listens once the batch has been stopped.
        let send = |scored| drop(finished.send(scored));
        match (outcomes, group) {
            (Ok(outcomes), _) => {
                group.iter().copied().zip(outcomes.into_iter().map(Ok)).for_each(send)
            }
            (Err(_), _) if stop.is_cancelled() => {}
            (Err(why), &[place]) => send((place, Err(why))),
            (Err(_), _) => {
                machine.expect(group.len());
                group.chunks(1).for_each(|alone| self.score_group(machine, alone, stop, finished));
            }
        }
    }

    fn compare(
        &self,
        machine: &Machine,
        group: &[usize],
        stop: &Cancellation,
    ) -> Result<Vec<Outcome>, String> {
        let comparison = self.comparison(&self.pairs_at(group));
        machine.run(comparison.cancellation(stop)).map_err(|error| error.to_string())
    }

    fn pairs_at(&self, places: &[usize]) -> Vec<Pair> {
        places.iter().map(|&place| self.pairs[place].clone()).collect()
    }

    /// The comparison, under the batch's settings, of some encodes with the first one's reference.
    ///
    /// # Panics
    /// If there are no pairs.
    pub fn comparison(&self, pairs: &[Pair]) -> Comparison {
        let [reference, _] = self.sources(&pairs[0]);
        let mut comparison = Comparison::new(reference);
        for pair in pairs {
            let [_, encode] = self.sources(pair);
            comparison = match &pair.ladder {
                Some(name) => comparison.ladder(name, [encode]),
                None => comparison.encode(encode),
            };
        }
        (self.comparisons)(comparison)
    }

    fn entry(&self, place: usize, outcome: &Result<Outcome, String>) -> EncodeResult {
        let judge = |outcome| EncodeResult::judged(outcome, &self.gates).map_err(|e| e.to_string());
        let entry = outcome.as_ref().map_err(String::clone).and_then(judge);
        let failed = |why| EncodeResult { error: Some(why), ..EncodeResult::default() };
        self.pairs[place].label(entry.unwrap_or_else(failed))
    }
}

/// Stops the workers however the caller's thread leaves, since it waits for them.
struct StopOnDrop<'a>(&'a Cancellation);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Batch").field("pairs", &self.pairs).finish_non_exhaustive()
    }
}
