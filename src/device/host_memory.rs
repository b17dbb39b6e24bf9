use rustix::process::{Resource, getrlimit};
use sysinfo::{Pid, Process, ProcessesToUpdate, System};

use crate::error::{Error, Result};

/// What the machine, the process's control group and its own limits all leave.
pub fn free_host_bytes() -> Result<u64> {
    let mut system = System::new().map_err(|error| Error::Backend(error.to_string()))?;
    let id = Pid::from_u32(std::process::id());
    system.refresh_memory();
    system.refresh_processes(ProcessesToUpdate::Some(&[id]), false);
    let group = system.process(id).and_then(Process::cgroup_limits);
    let group = group.map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let own = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    Ok(own.into_iter().chain([group]).flatten().fold(system.available_memory(), u64::min))
}
