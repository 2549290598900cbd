//! SIGTERM and SIGINT on Unix: lets a thread write a report, then does what would have happened.
//!
//! signal-hook cannot serve here. It never restores a default action, and cannot tell whether the
//! program has a handler of its own.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::io::{self, ErrorKind, Read};
use std::os::fd::IntoRawFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicUsize};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{mem, process, ptr, thread};

use libc::{SA_RESETHAND, SA_RESTART, SA_SIGINFO, SIG_DFL, SIG_IGN, sigaction, siginfo_t};

use super::{Fate, is_hidden, lock, spawn};

/// How long the interrupted thread stands still. It may hold a lock that the report needs, such as
/// the allocator's, and so has to go on at some point: sooner than the recorder gives up on it.
const HOLD: Duration = Duration::from_millis(1500);
/// How long a report may take, whatever the disk, stderr or a driver does.
const PATIENCE: Duration = Duration::from_secs(10);

/// One signal, and what the handler needs to know of the action that it replaced.
struct Caught {
    signal: c_int,
    handler: AtomicUsize,
    takes_info: AtomicBool,
    /// That action, until it is back in place.
    replaced: Mutex<Option<sigaction>>,
}

static CAUGHT: [Caught; 2] = [Caught::new(libc::SIGTERM), Caught::new(libc::SIGINT)];
/// The process that wants a report, or 0. A forked child has the handler but no listener.
static WANTED_BY: AtomicU32 = AtomicU32::new(0);
/// The socket that wakes the listener.
static BELL: AtomicI32 = AtomicI32::new(-1);
static ASKED: AtomicU32 = AtomicU32::new(0);
static ANSWERED: AtomicU32 = AtomicU32::new(0);
/// The signal of which the process is to die, or 0.
static FATAL: AtomicI32 = AtomicI32::new(0);

/// Until [`release_signals`], a signal runs `report` on a thread of its own before it takes effect.
/// Calls must not overlap, and all must give the same function.
pub(crate) fn catch_signals(report: fn(Fate)) -> io::Result<()> {
    if BELL.load(SeqCst) < 0 {
        let (bell, ear) = UnixStream::pair()?;
        bell.set_nonblocking(true)?;
        spawn("jouletrace-signal", move || listen(ear, report))?;
        BELL.store(bell.into_raw_fd(), SeqCst);
    }
    WANTED_BY.store(process::id(), SeqCst);
    CAUGHT.iter().for_each(Caught::install);
    Ok(())
}

pub(crate) fn release_signals() {
    if WANTED_BY.swap(0, SeqCst) != 0 {
        CAUGHT.iter().for_each(Caught::restore);
    }
}

/// The program runs on while its report is written, but must not get to choose its exit status.
pub(crate) fn die_if_signalled() {
    match FATAL.load(SeqCst) {
        0 => {}
        _ if super::is_forked() => {}
        signal => die(signal),
    }
}

impl Caught {
    const fn new(signal: c_int) -> Self {
        Self {
            signal,
            handler: AtomicUsize::new(SIG_DFL),
            takes_info: AtomicBool::new(false),
            replaced: Mutex::new(None),
        }
    }

    fn install(&self) {
        let (mut replaced, found) = (lock(&self.replaced), action(self.signal));
        // A handler that came after an earlier profile's may call ours, which would call it again.
        let may_call_ours = replaced.is_some() && found.sa_sigaction != SIG_DFL;
        // Programs that this one starts inherit an ignored signal only if it stays ignored.
        if may_call_ours || found.sa_sigaction == SIG_IGN || found.sa_sigaction == ours() {
            return;
        }
        self.handler.store(found.sa_sigaction, SeqCst);
        self.takes_info
            .store(found.sa_flags & SA_SIGINFO != 0, SeqCst);
        let mut wrapped = found;
        wrapped.sa_sigaction = ours();
        wrapped.sa_flags = match found.sa_sigaction {
            SIG_DFL => SA_RESTART | SA_SIGINFO,
            _ => found.sa_flags | SA_SIGINFO,
        };
        set_action(self.signal, &wrapped);
        *replaced = Some(found);
    }

    /// A handler that the program has installed since stays.
    fn restore(&self) {
        let is_on_top = |_: &mut _| action(self.signal).sa_sigaction == ours();
        if let Some(before) = lock(&self.replaced).take_if(is_on_top) {
            set_action(self.signal, &before);
        }
    }
}

fn ours() -> usize {
    on_signal as *const () as usize
}

/// Allocates nothing and takes no lock.
extern "C" fn on_signal(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let errno = errno::errno();
    let Some(caught) = CAUGHT.iter().find(|caught| caught.signal == signal) else {
        return;
    };
    let (theirs, pid) = (caught.handler.load(SeqCst), process::id());
    // A later handler, such as tokio's, calls this one and then handles the signal. And by
    // default, no signal ends a container's first process.
    let on_top = action(signal);
    let is_handled = match on_top.sa_sigaction {
        // Linux leaves the flags of a one-shot handler as it resets the action.
        SIG_DFL => on_top.sa_flags & SA_RESETHAND != 0,
        handler => handler != ours(),
    };
    let is_fatal = theirs == SIG_DFL && !is_handled && pid != 1;
    if WANTED_BY.load(SeqCst) == pid {
        if is_fatal {
            let _ = FATAL.compare_exchange(0, signal, SeqCst, SeqCst);
        }
        ask_for_report(is_fatal);
    } else if is_fatal {
        die(signal);
    }
    errno::set_errno(errno);
    if theirs != SIG_DFL {
        type Plain = extern "C" fn(c_int);
        type WithInfo = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
        // SAFETY: this is the handler that the system would have called, in the way its flags say.
        unsafe {
            match caught.takes_info.load(SeqCst) {
                true => mem::transmute::<usize, WithInfo>(theirs)(signal, info, context),
                false => mem::transmute::<usize, Plain>(theirs)(signal),
            }
        }
    }
}

fn ask_for_report(is_fatal: bool) {
    let (ticket, began) = (ASKED.fetch_add(1, SeqCst), Instant::now());
    // SAFETY: the byte is live. A socket that is full has rung already.
    unsafe { libc::write(BELL.load(SeqCst), b"!".as_ptr().cast(), 1) };
    // A hidden thread is in our own code, and likely holds a lock.
    while (is_fatal || ANSWERED.load(SeqCst) <= ticket) && !is_hidden() && began.elapsed() < HOLD {
        thread::sleep(Duration::from_millis(1));
    }
}

fn listen(mut ear: UnixStream, report: fn(Fate)) {
    let mut rings = [0; 256];
    loop {
        match ear.read(&mut rings) {
            Ok(1..) => {}
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            // The program has closed our sockets, so signals must no longer wait for this thread.
            _ => {
                // Their numbers may be the program's own files by now.
                mem::forget(ear);
                BELL.store(-1, SeqCst);
                return release_signals();
            }
        }
        let (asked, fatal) = (ASKED.load(SeqCst), FATAL.load(SeqCst));
        let fate = if fatal == 0 {
            Fate::Unknown
        } else {
            Fate::Dies
        };
        let (done, wait) = mpsc::channel::<()>();
        let _ = spawn("jouletrace-end", move || (report(fate), drop(done)));
        let _ = wait.recv_timeout(PATIENCE);
        if fatal != 0 {
            die(fatal);
        }
        ANSWERED.store(asked, SeqCst);
    }
}

/// Takes the default action, so that the parent sees a death by `signal`.
fn die(signal: c_int) {
    // SAFETY: `set` is initialised before it is read, and the default action runs none of our code.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, signal);
        libc::signal(signal, SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, ptr::null_mut());
        libc::raise(signal);
    }
}

fn action(signal: c_int) -> sigaction {
    // SAFETY: all zeros is a valid action, and with a null new one the call only fills it in.
    unsafe {
        let mut found = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut found);
        found
    }
}

fn set_action(signal: c_int, action: &sigaction) {
    // SAFETY: the handler is `on_signal`, or one that the program had installed.
    unsafe { libc::sigaction(signal, action, ptr::null_mut()) };
}
