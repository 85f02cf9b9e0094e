//! Kills, full disks, other agents and servers that misbehave.

#[cfg(target_os = "linux")]
mod blows;
mod clients;
#[cfg(target_os = "linux")]
mod disks;
mod inputs;
mod neighbours;
#[cfg(target_os = "linux")]
mod operations;
mod servers;
mod surroundings;
#[cfg(target_os = "linux")]
mod tap;
