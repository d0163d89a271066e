//! Tests through the real program, the real store and the real file system.

mod backup;
mod basics;
mod clients;
mod corrections;
mod damage;
mod disk;
mod eval;
mod filing;
mod following;
mod format;
mod formats;
mod full_disk;
mod harness;
mod hot;
mod kills;
mod methods;
mod mirror;
mod model;
mod news;
mod privacy;
mod queries;
mod watching;
mod web;
