//! RAPL on a made-up sysfs tree.
