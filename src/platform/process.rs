//! Signals, memory, and limits on child processes.

use std::{
    io,
    os::unix::process::{CommandExt, ExitStatusExt},
    path::PathBuf,
    process::{Command, ExitStatus},
    sync::Arc,
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGXFSZ},
    iterator::Signals,
};

/// This program. Through /proc, a daemon can still run it after an upgrade has replaced its file.
pub fn own_program() -> Option<PathBuf> {
    let own = PathBuf::from("/proc/self/exe");
    if own.exists() { Some(own) } else { std::env::current_exe().ok() }
}

/// Sets how long the program's allocator keeps freed pages before it returns them to the system.
pub fn keep_freed_memory_for(milliseconds: u16) {
    use libmimalloc_sys::{mi_option_purge_delay, mi_option_set};
    // SAFETY: this stores an integer option, which the allocator reads afresh at each purge.
    unsafe { mi_option_set(mi_option_purge_delay, milliseconds.into()) }
}

/// Lets the program's other threads go before this one. Only Linux has priorities for threads.
pub fn give_way() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(5);
}

/// Catches the signals that ask a program to end. Under `nohup`, a hang-up stays ignored.
pub fn stop_signals() -> io::Result<Signals> {
    Signals::new([SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP)))
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends this process as the signal would have.
pub fn die_of(signal: i32) {
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

/// Makes a write past `ulimit -f` fail, where it would have killed the program.
pub fn survive_file_size_limit() {
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
}

/// Keeps the terminal's Ctrl-C from reaching a child.
pub fn shield_from_terminal(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Whether a child was ended from outside, and not by a fault of its own.
pub fn was_killed(status: ExitStatus) -> bool {
    status.signal().is_some_and(|signal| [SIGTERM, SIGINT, SIGHUP, SIGKILL].contains(&signal))
}

/// Limits this process's memory, as far as the system allows, and has it leave no core dump.
pub fn limit_memory(bytes: u64) {
    for (resource, most) in [(Resource::Data, bytes), (Resource::Core, 0)] {
        let limit = getrlimit(resource);
        let current = Some(limit.current.map_or(most, |current| current.min(most)));
        let _ = setrlimit(resource, Rlimit { current, ..limit });
    }
}
